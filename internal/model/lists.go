package model

import (
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// ThreadsOf returns the threads of the operations, without repeats.
func ThreadsOf(ops []*trace.Op) []*trace.Thread {
	var threads []*trace.Thread
	seen := map[*trace.Thread]bool{}
	for _, op := range ops {
		if !seen[op.Thread] {
			seen[op.Thread], threads = true, append(threads, op.Thread)
		}
	}
	return threads
}

// Among matches the given operations.
func Among(ops []*trace.Op) trace.Match {
	set := make(map[*trace.Op]bool, len(ops))
	for _, op := range ops {
		set[op] = true
	}
	return func(op *trace.Op) bool { return set[op] }
}

// In matches the operations of t that are among ops, or that start the thread of one.
func In(t *trace.Thread, ops []*trace.Op) trace.Match {
	var links []*trace.Op
	for _, op := range ops {
		links = append(links, op.In(t))
	}
	return Among(links)
}

// Either matches what any of the matches does.
func Either(matches ...trace.Match) trace.Match {
	return func(op *trace.Op) bool {
		return slices.ContainsFunc(matches, func(match trace.Match) bool { return match != nil && match(op) })
	}
}

// All reports whether every element passes the test.
func All[T any](list []T, test func(T) bool) bool {
	return !slices.ContainsFunc(list, func(x T) bool { return !test(x) })
}

// Filter returns the elements that pass the test.
func Filter[T any](list []T, test func(T) bool) []T {
	var passed []T
	for _, x := range list {
		if test(x) {
			passed = append(passed, x)
		}
	}
	return passed
}

// First returns the first element that passes the test, or the zero value.
func First[T any](list []T, test func(T) bool) T {
	var first T
	if i := slices.IndexFunc(list, test); i >= 0 {
		first = list[i]
	}
	return first
}

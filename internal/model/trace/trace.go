// Package trace lays out what each goroutine of a package does, in order.
//
// Starting from every function that unseen code can call, it follows calls into
// the functions that matter, runs defers at the exits, and starts a new Thread at
// each spawn. The result is a small graph of operations for each thread, in which
// operands are Objects that keep their identity across calls and goroutines.
package trace

import (
	"iter"

	"golang.org/x/tools/go/ssa"
)

// A Role says how a thread comes to run.
type Role uint8

// The roles.
const (
	Entry     Role = iota // unseen code calls it
	Goroutine             // a go statement, or a library's Go method
	Timer                 // an AfterFunc: it runs at most once, and may not run at all
	Callback              // it is passed to unseen code, which may run it at any time, any number of times
)

// A Thread is one run of a function from start to end, with all that it calls.
type Thread struct {
	Role Role
	// Spawn is the operation that starts the thread. It is nil for an entry.
	Spawn *Op
	// Frame is the function that the thread runs. It is nil if that is unseen.
	Frame *Frame
	// Group is the group whose Go method started the thread, or nil.
	Group *Object
	Ops   []*Op
	// Cut is set for an entry that is laid out only because some caller did not follow it, and for a slice that is not whole.
	Cut bool

	program *Program
	isSlice bool
	funcs   map[*ssa.Function]bool
	graph
	locks *lockTable // nil until it is needed
	// premises are the tests of settings without which the thread is not started. It is nil until they are needed.
	premises []*Op
}

// Parent returns the thread that starts t, or nil.
func (t *Thread) Parent() *Thread {
	if t.Spawn == nil {
		return nil
	}
	return t.Spawn.Thread
}

// IsCallback reports whether t is a closure that unseen code runs.
func (t *Thread) IsCallback() bool {
	return t.Role == Callback || t.Role == Entry && t.Frame.Func.Parent() != nil
}

// Root returns the entry from which t descends.
func (t *Thread) Root() *Thread {
	for t.Spawn != nil {
		t = t.Spawn.Thread
	}
	return t
}

// SpawnIn returns the operation of ancestor that leads to the start of t, or nil.
func (t *Thread) SpawnIn(ancestor *Thread) *Op {
	for ; t.Spawn != nil; t = t.Spawn.Thread {
		if t.Spawn.Thread == ancestor {
			return t.Spawn
		}
	}
	return nil
}

// Within reports whether t is ancestor or descends from it.
func (t *Thread) Within(ancestor *Thread) bool { return t == ancestor || t.SpawnIn(ancestor) != nil }

// Family yields t and its descendants.
func (t *Thread) Family() iter.Seq[*Thread] {
	return func(yield func(*Thread) bool) {
		for queue := []*Thread{t}; len(queue) > 0 && yield(queue[0]); queue = queue[1:] {
			for _, op := range queue[0].Ops {
				if op.Child != nil {
					queue = append(queue, op.Child)
				}
			}
		}
	}
}

func (t *Thread) countOps() int {
	count := 0
	for member := range t.Family() {
		count += len(member.Ops)
	}
	return count
}

// InSlice reports whether t belongs to a Slice, which is laid out for one question.
func (t *Thread) InSlice() bool { return t.Root().isSlice }

// Find returns the first operation of t that matches, or nil.
func (t *Thread) Find(match Match) *Op {
	for _, op := range t.Ops {
		if match(op) {
			return op
		}
	}
	return nil
}

// Has reports whether one of t's operations matches.
func (t *Thread) Has(match Match) bool { return t.Find(match) != nil }

// Runs reports whether fn is among the functions that t was seen to run.
func (t *Thread) Runs(fn *ssa.Function) bool { return t.funcs[fn] }

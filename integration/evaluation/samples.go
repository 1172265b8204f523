package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
)

// scores holds all that a run measured.
type scores struct {
	precision precision
	bugs      []bugResult
	faults    []faultResult
}

// printFaults counts the tuned faults by kind, and lists every fault.
func printFaults(w io.Writer, results []faultResult) {
	if tuned := filter(results, func(r faultResult) bool { return r.Sample == "" }); len(tuned) > 0 {
		fmt.Fprint(w, "## Recall of the planted faults where the rules were tuned\n\n")
		printKinds(w, tuned)
	}
	fmt.Fprint(w, "## Each planted fault\n\n")
	rows := [][]string{{"fault", "rules", "default", "-strict"}}
	for _, r := range results {
		rows = append(rows, []string{r.Name, strings.Join(r.Rules, ", "), string(r.byDefault), string(r.byStrict)})
	}
	printTable(w, rows)
}

func printKinds(w io.Writer, results []faultResult) {
	rows := [][]string{{"kind", "faults", "found", "found with -strict"}}
	for kind, group := range groups(results, func(r faultResult) string { return r.Kind }) {
		rows = append(rows, kindRow(kind, group))
	}
	printTable(w, append(rows, kindRow("all", results)))
}

func kindRow(name string, results []faultResult) []string {
	return row(name, len(results),
		count(results, func(r faultResult) bool { return r.byDefault == outcomeFound }),
		count(results, func(r faultResult) bool { return r.byStrict == outcomeFound }))
}

// printSamples gives each sample a table of its own, at the default level.
func (s scores) printSamples(w io.Writer) {
	var names []string
	for _, r := range s.precision.repositories {
		names = append(names, r.Sample)
	}
	for _, b := range s.bugs {
		names = append(names, b.Sample)
	}
	for _, f := range s.faults {
		names = append(names, f.Sample)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if name != "" {
			s.printSample(w, name)
		}
	}
}

func (s scores) printSample(w io.Writer, name string) {
	faults := filter(s.faults, func(r faultResult) bool { return r.Sample == name })
	bugs := filter(s.bugs, func(r bugResult) bool { return r.Sample == name })
	labels := filter(s.precision.reported, func(l label) bool {
		return slices.ContainsFunc(s.precision.repositories, func(r repository) bool {
			return r.Repository == l.Repository && r.Sample == name
		})
	})
	rows := [][]string{{"measure", "count", "of", "share"}}
	add := func(measure string, n, of int) { rows = append(rows, append(row(measure, n, of), share(n, of))) }
	add("planted faults found", count(faults, func(r faultResult) bool { return r.byDefault == outcomeFound }), len(faults))
	add("real bugs found", count(bugs, func(r bugResult) bool { return r.byDefault == outcomeFound }), len(bugs))
	for _, v := range []verdict{verdictTrue, verdictHarmless, verdictFalse, verdictNone} {
		labelled := count(labels, func(l label) bool { return l.Verdict == v })
		add("findings "+string(cmp.Or(v, "unlabelled")), labelled, len(labels))
	}
	fmt.Fprintf(w, "## Sample %s\n\n", name)
	printTable(w, rows)
	if len(faults) > 0 {
		printKinds(w, faults)
	}
}

func count[T any](items []T, test func(T) bool) int { return len(filter(items, test)) }

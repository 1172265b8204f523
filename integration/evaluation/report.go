package main

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
)

func (p *precision) print(w io.Writer) {
	fmt.Fprint(w, "## Differences from the labels\n\n")
	if len(p.changes) == 0 {
		fmt.Fprintf(w, "None in %d findings.\n\n", len(p.reported))
	} else {
		rows := [][]string{{"change", "finding", "label", "message, or reason if gone"}}
		for _, c := range p.changes {
			rows = append(rows, []string{string(c.kind), c.String(), string(c.Verdict), cmp.Or(c.message, c.Reason)})
		}
		printTable(w, rows)
	}

	var tuned, others []survey
	for _, r := range p.repositories {
		s := survey{r.Repository, r.Lines, filter(p.reported, func(l label) bool { return l.Repository == r.Repository })}
		if r.Tuned {
			tuned = append(tuned, s)
		} else {
			others = append(others, s)
		}
	}
	printPrecision(w, "Precision where the rules were tuned", tuned)
	printPrecision(w, "Precision where the rules were not tuned", others)
}

// printUntuned keeps the measurements of different builds apart.
func printUntuned(w io.Writer, records []measurement) {
	for linter, group := range groups(records, func(m measurement) string { return m.Linter }) {
		var surveys []survey
		for _, m := range group {
			surveys = append(surveys, survey{m.Repository, m.Lines, m.Findings})
		}
		printPrecision(w, "Precision before tuning, as recorded at "+linter, surveys)
	}
}

// A survey is the findings in one repository.
type survey struct {
	name     string
	lines    int
	findings []label
}

func printPrecision(w io.Writer, title string, surveys []survey) {
	if len(surveys) == 0 {
		return
	}
	fmt.Fprintf(w, "## %s\n\n", title)
	total := survey{name: "all"}
	for _, s := range surveys {
		total.lines += s.lines
		total.findings = append(total.findings, s.findings...)
	}
	columns := []string{"findings", "true", "harmless", "false", "unlabelled", "share true"}

	rows := [][]string{append([]string{"rule"}, columns...)}
	for rule, group := range groups(total.findings, func(l label) string { return l.Rule }) {
		rows = append(rows, precisionRow(rule, group))
	}
	printTable(w, append(rows, precisionRow("all", total.findings)))

	rows = [][]string{slices.Concat([]string{"repository"}, columns, []string{"lines", "findings per 100,000"})}
	for _, s := range slices.Concat(surveys, []survey{total}) {
		rate := float64(len(s.findings)) * 100_000 / float64(s.lines)
		rows = append(rows, append(precisionRow(s.name, s.findings), strconv.Itoa(s.lines), fmt.Sprintf("%.1f", rate)))
	}
	printTable(w, rows)
}

// precisionRow counts unlabelled findings against the share, so that it is never flattered.
func precisionRow(name string, labels []label) []string {
	counts := map[verdict]int{}
	for _, l := range labels {
		counts[l.Verdict]++
	}
	cells := row(name, len(labels), counts[verdictTrue], counts[verdictHarmless], counts[verdictFalse], counts[verdictNone])
	return append(cells, share(counts[verdictTrue], len(labels)))
}

func share(n, of int) string {
	if of == 0 {
		return "-"
	}
	return fmt.Sprintf("%.0f%%", 100*float64(n)/float64(of))
}

func printRecall(w io.Writer, results []bugResult) {
	tuned := filter(results, func(r bugResult) bool { return r.Sample == "" })
	printRecallByRule(w, "Recall of the founding bugs", filter(tuned, func(r bugResult) bool { return r.Founding }))
	printRecallByRule(w, "Recall of the other bugs", filter(tuned, func(r bugResult) bool { return !r.Founding }))
	fmt.Fprint(w, "## Each bug\n\n")
	rows := [][]string{{"bug", "rules", "default", "-strict"}}
	for _, r := range results {
		rows = append(rows, []string{r.Name, strings.Join(r.Rules, ", "), string(r.byDefault), string(r.byStrict)})
	}
	printTable(w, rows)
}

func printRecallByRule(w io.Writer, title string, results []bugResult) {
	if len(results) == 0 {
		return
	}
	fmt.Fprintf(w, "## %s\n\n", title)
	rows := [][]string{{"rule", "bugs", "found", "found with -strict", "still reported after the fix", "the same with -strict"}}
	for rule, group := range groups(results, func(r bugResult) string { return r.Rules[0] }) {
		rows = append(rows, recallRow(rule, group))
	}
	printTable(w, append(rows, recallRow("all", results)))
}

func recallRow(name string, results []bugResult) []string {
	byDefault, byStrict := map[outcome]int{}, map[outcome]int{}
	for _, r := range results {
		byDefault[r.byDefault]++
		byStrict[r.byStrict]++
	}
	return row(name, len(results), byDefault[outcomeFound], byStrict[outcomeFound], byDefault[outcomeLingers], byStrict[outcomeLingers])
}

func row(name string, counts ...int) []string {
	cells := []string{name}
	for _, n := range counts {
		cells = append(cells, strconv.Itoa(n))
	}
	return cells
}

// cellEscaper keeps messages, which quote Go code, from being read as Markdown.
var cellEscaper = strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", `\<`, "*", `\*`, "[", `\[`, "`", "\\`", "\n", " ")

// printTable writes a Markdown table whose first row is the header.
func printTable(w io.Writer, rows [][]string) {
	for i, cells := range rows {
		for _, cell := range cells {
			fmt.Fprintf(w, "| %s ", cellEscaper.Replace(cell))
		}
		fmt.Fprintln(w, "|")
		if i == 0 {
			fmt.Fprintln(w, strings.Repeat("| --- ", len(cells))+"|")
		}
	}
	fmt.Fprintln(w)
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// groups yields the items that share a name, in the order of the names.
func groups[T any](items []T, name func(T) string) iter.Seq2[string, []T] {
	byName := map[string][]T{}
	for _, item := range items {
		byName[name(item)] = append(byName[name(item)], item)
	}
	return func(yield func(string, []T) bool) {
		for _, n := range slices.Sorted(maps.Keys(byName)) {
			if !yield(n, byName[n]) {
				return
			}
		}
	}
}

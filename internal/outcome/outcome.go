// Package outcome holds the result of a run as plain data, which outlives the
// syntax trees and types that it was made from.
package outcome

import (
	"cmp"
	"go/token"
	"slices"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// An Outcome is all that one run learned.
type Outcome struct {
	Findings []Finding
	// Unreported holds what was found but not asked for. It keeps baseline entries in use.
	Unreported []Finding
	Failures   []Failure
	Skips      []Skip
	// Verdicts answers a question about one line, in the order of the rules.
	Verdicts []Verdict
	// Files holds the paths of the files that the rules ran on.
	Files []string
	// Analysed holds each Site.Package whose code every requested rule has seen.
	Analysed map[string]bool
	// Declared holds the top-level names of each package and its tests, as Site.Function spells them.
	Declared map[string][]string
	// LeftOut holds the directories of the nested modules at which a wildcard stopped.
	LeftOut []string
}

// Add joins the outcome of other packages to o.
func (o *Outcome) Add(other *Outcome) {
	o.Findings = append(o.Findings, other.Findings...)
	o.Unreported = append(o.Unreported, other.Unreported...)
	o.Failures = append(o.Failures, other.Failures...)
	o.Skips = append(o.Skips, other.Skips...)
	o.Verdicts = append(o.Verdicts, other.Verdicts...)
	o.Files = append(o.Files, other.Files...)
	o.LeftOut = append(o.LeftOut, other.LeftOut...)
	if o.Analysed == nil {
		o.Analysed = map[string]bool{}
	}
	for path, analysed := range other.Analysed {
		o.Analysed[path] = o.Analysed[path] || analysed
	}
	if o.Declared == nil {
		o.Declared = map[string][]string{}
	}
	for path, names := range other.Declared {
		o.Declared[path] = append(o.Declared[path], names...)
	}
}

// Judged reports whether every requested rule has seen a function, which is named as in a Site.
func (o *Outcome) Judged(pkg, function string) bool {
	return o.Analysed[pkg] &&
		!slices.ContainsFunc(o.Skips, func(skip Skip) bool { return skip.Package == pkg && skip.Function == function })
}

// A Finding is a diagnostic with its positions resolved.
type Finding struct {
	Span
	Package  string
	Rule     string
	Category string
	// Message ends with the rule's name in parentheses.
	Message string
	Steps   []Step
	// Fix may be unsafe, whatever the settings of the rule.
	Fix  *Fix
	Site Site
	Harm verdict.Harm
	// StrictOnly marks a finding that is not reported by default.
	StrictOnly bool
	// Nearby holds the names in the enclosing declaration and, each after a dot, the members
	// of what the statement selects from. A name that is still there has not been renamed.
	Nearby []string
}

// A Span is a range of source text, as //line directives name it.
type Span struct {
	Start, End token.Position
	// Line is the text of the line of Start, or empty if it is not known.
	Line string
}

// A Step is one place that takes part in a finding.
type Step struct {
	Span
	Text string
}

// A Site identifies a finding in terms that survive moves and reformatting.
type Site struct {
	// Package is the import path, with the suffix "_test" for any test file.
	Package string
	// Function is the enclosing declaration: "Run" or "Server.Run".
	Function string
	// Code is the start of the faulty statement, without comments or line breaks.
	Code string
}

// A Fix is a set of edits to one file.
type Fix struct {
	Message string
	// Assumption is empty for a safe fix. Otherwise it is a clause that begins with "assumes".
	Assumption string
	File       string
	// Content is the file as it was analysed. The edits refer to it.
	Content string
	Edits   []Edit
}

// IsSafe reports whether the fix rests on no assumption.
func (f *Fix) IsSafe() bool { return f.Assumption == "" }

// String says what the fix does and, if it is unsafe, what it assumes.
func (f *Fix) String() string {
	if f.IsSafe() {
		return f.Message
	}
	return f.Message + "; " + f.Assumption
}

// An Edit replaces the bytes from Start up to End.
type Edit struct {
	Start, End int
	New        string
}

// LoadStage is the stage of a package that does not list, parse or type-check.
const LoadStage = "load"

// A Failure says why a package was not analysed, or not by every rule.
type Failure struct {
	Package string
	// Stage is LoadStage or the name of the analyzer that failed.
	Stage string
	// Causes has one entry for each error, with its position if it has one.
	Causes []string
	// BrokenImport is set if the only fault is that of this imported package.
	BrokenImport string
	// OnlyTests is set if the fault is in tests, and the package's other files were analysed.
	OnlyTests bool
}

// A Skip is a function that was not judged, because it exceeds a budget.
type Skip struct {
	Position token.Position
	// Package and Function are named as in a Site.
	Package, Function string
}

// Summary returns the message without the name of the rule.
func (f *Finding) Summary() string {
	return strings.TrimSuffix(f.Message, " ("+f.Rule+")")
}

// Normalize sorts the outcome and drops what several variants of a package repeat.
func (o *Outcome) Normalize() {
	o.Findings = sortedSet(o.Findings, compareFindings)
	o.Unreported = slices.DeleteFunc(sortedSet(o.Unreported, compareFindings), func(finding Finding) bool {
		_, reported := slices.BinarySearchFunc(o.Findings, finding, compareFindings)
		return reported
	})
	o.LeftOut = sortedSet(o.LeftOut, strings.Compare)
	for path, names := range o.Declared {
		o.Declared[path] = sortedSet(names, strings.Compare)
	}
	o.Files = sortedSet(o.Files, strings.Compare)
	o.Failures = sortedSet(o.Failures, func(a, b Failure) int {
		return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.Stage, b.Stage), slices.Compare(a.Causes, b.Causes))
	})
	o.Skips = sortedSet(o.Skips, func(a, b Skip) int {
		return cmp.Or(comparePositions(a.Position, b.Position), cmp.Compare(a.Function, b.Function))
	})
}

func sortedSet[T any](items []T, compare func(a, b T) int) []T {
	slices.SortStableFunc(items, compare)
	return slices.CompactFunc(items, func(a, b T) bool { return compare(a, b) == 0 })
}

func compareFindings(a, b Finding) int {
	return cmp.Or(comparePositions(a.Start, b.Start), cmp.Compare(a.Rule, b.Rule),
		cmp.Compare(a.Message, b.Message), cmp.Compare(a.Package, b.Package))
}

func comparePositions(a, b token.Position) int {
	return cmp.Or(cmp.Compare(a.Filename, b.Filename), cmp.Compare(a.Line, b.Line),
		cmp.Compare(a.Column, b.Column), cmp.Compare(a.Offset, b.Offset))
}

// CompareEdits orders edits by place, with an insertion before a replacement that starts there.
func CompareEdits(a, b Edit) int {
	return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
}

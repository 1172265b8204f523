// Package report turns the verdicts of a rule into diagnostics.
package report

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/directive"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// Options says what is reported.
type Options struct {
	// Strict adds the findings of that level.
	Strict bool
	// UnsafeFixes attaches the fixes that rest on an assumption too.
	UnsafeFixes bool
}

// A Result is what the analyzer of a rule returns, for drivers that show more than diagnostics can hold.
type Result struct {
	// Findings has one verdict for each diagnostic, at its position, and the strict ones whatever the options.
	// Each has its fix, safe or not.
	Findings []verdict.Verdict
	// Why returns every verdict, silent ones too, on the operations whose position is accepted.
	// It needs the package's syntax, so call it before that is dropped.
	Why func(accept func(token.Pos) bool) []verdict.Verdict
}

// A Judgement is all that one rule has concluded about a package.
type Judgement struct {
	Findings []verdict.Verdict
	// Explain returns the verdicts, silent ones too, on the operations whose position is accepted. It may be nil.
	Explain func(accept func(token.Pos) bool) []verdict.Verdict
	// IsGap reports whether pos is in a function that was not judged in full. It may be nil.
	IsGap func(pos token.Pos) bool
}

var (
	staleIgnore = verdict.Default.Reason("stale-ignore", "")
	ignored     = verdict.Safe.Reason("ignored", "")
)

// Emit reports the findings of the rule that pass runs, and the ignore directives
// for that rule which hide nothing. Strict findings are reported only if options say so,
// but always keep an ignore in use, so that one source passes with either setting.
func Emit(pass *analysis.Pass, j Judgement, options Options) *Result {
	result := &Result{Why: func(accept func(token.Pos) bool) []verdict.Verdict { return j.why(pass, accept) }}
	for _, file := range filesByName(pass) {
		origin := originOf(pass.Fset, file)
		if origin == generated {
			continue
		}
		for _, finding := range distinct(j.applyIgnores(pass, file)) {
			if origin == translated {
				finding.Fix = nil // its edits would land in the build cache
			}
			result.Findings = append(result.Findings, finding)
			if finding.Reason.Level == verdict.Default || options.Strict {
				pass.Report(diagnostic(finding, pass.Analyzer.Name, options))
			}
		}
	}
	return result
}

func (j Judgement) why(pass *analysis.Pass, accept func(token.Pos) bool) []verdict.Verdict {
	if j.Explain == nil {
		return slices.DeleteFunc(slices.Clone(j.Findings), func(v verdict.Verdict) bool { return !accept(v.Pos) })
	}
	verdicts := distinct(j.Explain(accept))
	for _, file := range pass.Files {
		for _, ignore := range directive.Ignores(pass.Fset, file, pass.Analyzer.Name) {
			for i, v := range verdicts {
				if v.IsFinding() && isOnLine(pass.Fset, file, ignore.Line)(v.Pos) {
					verdicts[i] = verdict.Verdict{Pos: v.Pos, Reason: ignored, Message: "a directive hides the finding: " + v.Message}
				}
			}
		}
	}
	return verdicts
}

func isOnLine(fset *token.FileSet, file *ast.File, line int) func(token.Pos) bool {
	return func(pos token.Pos) bool {
		return file.FileStart <= pos && pos <= file.FileEnd && fset.PositionFor(pos, false).Line == line
	}
}

// filesByName gives an order that does not depend on which file was parsed first.
func filesByName(pass *analysis.Pass) []*ast.File {
	return slices.SortedStableFunc(slices.Values(pass.Files), func(a, b *ast.File) int {
		return cmp.Compare(pass.Fset.Position(a.Package).Filename, pass.Fset.Position(b.Package).Filename)
	})
}

// applyIgnores returns the findings in a file, less those that a directive hides, and with one for
// each directive that hides none. Such a finding cannot itself be ignored.
func (j Judgement) applyIgnores(pass *analysis.Pass, file *ast.File) []verdict.Verdict {
	findings := slices.DeleteFunc(slices.Clone(j.Findings), func(v verdict.Verdict) bool { return v.Pos < file.FileStart || v.Pos > file.FileEnd })
	var stale []verdict.Verdict
	for _, ignore := range directive.Ignores(pass.Fset, file, pass.Analyzer.Name) {
		before, isHidden := len(findings), isOnLine(pass.Fset, file, ignore.Line)
		findings = slices.DeleteFunc(findings, func(v verdict.Verdict) bool { return isHidden(v.Pos) })
		if len(findings) == before && !j.keepsIgnore(ignore.Pos, isHidden) {
			stale = append(stale, verdict.Verdict{
				Pos:     ignore.Pos,
				Reason:  staleIgnore,
				Message: "this ignore directive hides no finding",
				Advice:  "remove it, or move it to the line of the finding or the line above",
			})
		}
	}
	return append(findings, stale...)
}

// keepsIgnore reports whether the rule's silence on a line is no sign that the line is right.
func (j Judgement) keepsIgnore(directive token.Pos, onLine func(token.Pos) bool) bool {
	return j.IsGap != nil && j.IsGap(directive) ||
		j.Explain != nil && slices.ContainsFunc(j.Explain(onLine), func(v verdict.Verdict) bool { return v.Reason.KeepsIgnore })
}

// distinct sorts verdicts and keeps the gravest for each position.
func distinct(verdicts []verdict.Verdict) []verdict.Verdict {
	slices.SortStableFunc(verdicts, func(a, b verdict.Verdict) int {
		return cmp.Or(cmp.Compare(a.Pos, b.Pos), cmp.Compare(a.Reason.Level, b.Reason.Level))
	})
	return slices.CompactFunc(verdicts, func(a, b verdict.Verdict) bool { return a.Pos == b.Pos })
}

// diagnostic puts the rule's name in the message, because go vet prints it nowhere else.
func diagnostic(v verdict.Verdict, rule string, options Options) analysis.Diagnostic {
	d := analysis.Diagnostic{Pos: v.Pos, Message: v.Message + " (" + rule + ")"}
	for _, step := range v.Steps {
		related := analysis.RelatedInformation{Pos: step.Pos, Message: step.Text}
		if step.Pos.IsValid() && !slices.Contains(d.Related, related) {
			d.Related = append(d.Related, related)
		}
	}
	remedy := analysis.RelatedInformation{Pos: v.Pos}
	switch {
	case v.Fix != nil && v.Fix.IsSafe():
		remedy.Message = "fix: " + v.Fix.Message
	case v.Fix != nil:
		remedy.Message = "unsafe fix: " + v.Fix.Message + "; " + v.Fix.Assumption
	case v.Advice != "":
		remedy.Message = "to fix: " + v.Advice
	default:
		return d
	}
	if v.Fix != nil && (v.Fix.IsSafe() || options.UnsafeFixes) {
		d.SuggestedFixes = []analysis.SuggestedFix{v.Fix.SuggestedFix}
	}
	d.Related = append(d.Related, remedy)
	return d
}

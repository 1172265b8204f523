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

// Emit reports the findings of the rule that pass runs, and the ignore directives
// for that rule which hide nothing. Strict findings are reported only if options say so,
// but always keep an ignore in use, so that one source passes with either setting.
func Emit(pass *analysis.Pass, findings []Finding, options Options) *Result {
	result := &Result{}
	result.Why = func(accept func(token.Pos) bool) []verdict.Verdict {
		return slices.DeleteFunc(slices.Clone(result.Findings), func(v verdict.Verdict) bool { return !accept(v.Pos) })
	}
	for _, file := range filesByName(pass) {
		origin := originOf(pass.Fset, file)
		if origin == generated {
			continue
		}
		for _, finding := range distinct(applyIgnores(pass, file, findingsIn(file, findings))) {
			if origin == translated {
				finding.Fix = nil // its edits would land in the build cache
			}
			result.Findings = append(result.Findings, finding.verdict())
			if !finding.Strict || options.Strict {
				pass.Report(finding.diagnostic(pass.Analyzer.Name))
			}
		}
	}
	return result
}

// filesByName gives an order that does not depend on which file was parsed first.
func filesByName(pass *analysis.Pass) []*ast.File {
	return slices.SortedStableFunc(slices.Values(pass.Files), func(a, b *ast.File) int {
		return cmp.Compare(pass.Fset.Position(a.Package).Filename, pass.Fset.Position(b.Package).Filename)
	})
}

func findingsIn(file *ast.File, findings []Finding) []Finding {
	var inside []Finding
	for _, finding := range findings {
		if file.FileStart <= finding.Pos && finding.Pos <= file.FileEnd {
			inside = append(inside, finding)
		}
	}
	return inside
}

// applyIgnores drops the findings that a directive hides, and adds one for each
// directive that hides none. Such a finding cannot itself be ignored.
func applyIgnores(pass *analysis.Pass, file *ast.File, findings []Finding) []Finding {
	var stale []Finding
	for _, ignore := range directive.Ignores(pass.Fset, file, pass.Analyzer.Name) {
		before := len(findings)
		findings = slices.DeleteFunc(findings, func(finding Finding) bool {
			return pass.Fset.PositionFor(finding.Pos, false).Line == ignore.Line
		})
		if len(findings) == before {
			stale = append(stale, Finding{
				Pos:     ignore.Pos,
				Message: "this ignore directive hides no finding",
				Advice:  "remove it, or move it to the line of the finding or the line above",
			})
		}
	}
	return append(findings, stale...)
}

// distinct sorts findings and keeps one for each position: the first default one, or else the first.
func distinct(findings []Finding) []Finding {
	rank := func(finding Finding) int {
		if finding.Strict {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Pos, b.Pos), cmp.Compare(rank(a), rank(b)))
	})
	return slices.CompactFunc(findings, func(a, b Finding) bool { return a.Pos == b.Pos })
}

// diagnostic puts the rule's name in the message, because go vet prints it nowhere else.
func (f Finding) diagnostic(rule string) analysis.Diagnostic {
	diagnostic := analysis.Diagnostic{Pos: f.Pos, Message: f.Message + " (" + rule + ")"}
	for _, step := range f.Steps {
		related := analysis.RelatedInformation{Pos: step.Pos, Message: step.Text}
		if step.Pos.IsValid() && !slices.Contains(diagnostic.Related, related) {
			diagnostic.Related = append(diagnostic.Related, related)
		}
	}
	remedy := analysis.RelatedInformation{Pos: f.Pos}
	switch {
	case f.Fix != nil:
		diagnostic.SuggestedFixes = []analysis.SuggestedFix{*f.Fix}
		remedy.Message = "fix: " + f.Fix.Message
	case f.Advice != "":
		remedy.Message = "to fix: " + f.Advice
	default:
		return diagnostic
	}
	diagnostic.Related = append(diagnostic.Related, remedy)
	return diagnostic
}

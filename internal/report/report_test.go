package report_test

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"slices"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/lifecyclelint/lifecyclelint/internal/report"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// toy finds every call of a function named bug, and as a strict finding every call of doubt.
var toy = &analysis.Analyzer{
	Name: "toy",
	Doc:  "report calls of bug",
	Run: func(pass *analysis.Pass) (any, error) {
		var findings []verdict.Verdict
		for ident, object := range pass.TypesInfo.Uses {
			if name := object.Name(); name == "bug" || name == "doubt" {
				findings = append(findings, verdict.Verdict{
					Pos:     ident.Pos(),
					Message: name,
					Reason:  map[string]verdict.Reason{"bug": sure, "doubt": doubt}[name],
					Advice:  "remove it",
					Fix:     &verdict.Fix{SuggestedFix: analysis.SuggestedFix{Message: "rename it"}},
				})
			}
		}
		report.Emit(pass, report.Judgement{Findings: findings}, report.Options{})
		return nil, nil
	},
}

var sure, doubt = verdict.Reason{Name: "sure"}, verdict.Reason{Level: verdict.Strict, Name: "doubt"}

func TestIgnores(t *testing.T) {
	analysistest.Run(t, analysistest.TestData(), toy, "ignores")
}

func TestGeneratedFilesAreSilent(t *testing.T) {
	analysistest.Run(t, analysistest.TestData(), toy, "generated")
}

func TestCgoFilesAreReportedWithoutFixes(t *testing.T) {
	if !build.Default.CgoEnabled {
		t.Skip("needs cgo")
	}
	diagnostics := analysistest.Run(t, analysistest.TestData(), toy, "cgo")[0].Action.Diagnostics
	if len(diagnostics) != 1 {
		t.Fatalf("got %d diagnostics, want 1", len(diagnostics))
	}
	if got := diagnostics[0]; got.SuggestedFixes != nil || got.Related[0].Message != "to fix: remove it" {
		t.Errorf("got %+v, want advice in place of the fix", got)
	}
}

// emit reports findings in two files of 100 bytes: b.go from position 1, and a.go from 102.
func emit(t *testing.T, strict bool, findings ...verdict.Verdict) []string {
	t.Helper()
	var got []string
	pass := &analysis.Pass{Analyzer: toy, Fset: token.NewFileSet(), Report: func(d analysis.Diagnostic) {
		got = append(got, fmt.Sprintf("%d %s, %d fixes", d.Pos, d.Message, len(d.SuggestedFixes)))
		for _, related := range d.Related {
			got = append(got, fmt.Sprintf("\t%d %s", related.Pos, related.Message))
		}
	}}
	pass.Files = make([]*ast.File, 2)
	for i, name := range []string{"b.go", "a.go"} {
		var err error
		if pass.Files[i], err = parser.ParseFile(pass.Fset, name, fmt.Sprintf("%-100s", "package p"), 0); err != nil {
			t.Fatal(err)
		}
	}
	report.Emit(pass, report.Judgement{Findings: findings}, report.Options{Strict: strict})
	return got
}

func TestEmit(t *testing.T) {
	crowd := []verdict.Verdict{
		{Pos: 30, Message: "strict", Reason: doubt},
		{Pos: 30, Message: "first"},
		{Pos: 30, Message: "second"},
		{Pos: 20, Message: "only strict", Reason: doubt},
		{Pos: 150, Message: "in a.go"},
		{Pos: 500, Message: "in another package"},
		{Message: "nowhere"},
	}
	steps := []verdict.Step{{Pos: 9, Text: "made"}, {Text: "nowhere"}, {Pos: 5, Text: "leaves"}, {Pos: 9, Text: "made"}}
	edit := analysis.SuggestedFix{Message: "edit"}
	tests := []struct {
		name     string
		strict   bool
		findings []verdict.Verdict
		want     []string
	}{
		{"one for each position, in order", false, crowd, []string{
			"150 in a.go (toy), 0 fixes", "30 first (toy), 0 fixes",
		}},
		{"strict only adds", true, crowd, []string{
			"150 in a.go (toy), 0 fixes", "20 only strict (toy), 0 fixes", "30 first (toy), 0 fixes",
		}},
		{"steps, then advice", false, []verdict.Verdict{{Pos: 7, Message: "m", Steps: steps, Advice: "think"}}, []string{
			"7 m (toy), 0 fixes", "\t9 made", "\t5 leaves", "\t7 to fix: think",
		}},
		{"a fix replaces advice", false, []verdict.Verdict{
			{Pos: 7, Message: "m", Advice: "think", Fix: &verdict.Fix{SuggestedFix: edit}},
		}, []string{"7 m (toy), 1 fixes", "\t7 fix: edit"}},
		{"an unsafe fix is shown, and not attached", false, []verdict.Verdict{
			{Pos: 7, Message: "m", Fix: &verdict.Fix{SuggestedFix: edit, Assumption: "assumes luck"}},
		}, []string{"7 m (toy), 0 fixes", "\t7 unsafe fix: edit; assumes luck"}},
	}
	for _, test := range tests {
		if got := emit(t, test.strict, test.findings...); !slices.Equal(got, test.want) {
			t.Errorf("%s:\n got %q\nwant %q", test.name, got, test.want)
		}
	}
}

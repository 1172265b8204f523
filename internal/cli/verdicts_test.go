package cli

import (
	"cmp"
	"go/ast"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/report"
	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// judging returns a rule that passes the verdict v on each use of name. A fix in v replaces the name with "good".
// Like a real rule by default, it makes diagnostics of default findings only, and attaches no unsafe fix.
func judging(name string, v verdict.Verdict) *analysis.Analyzer {
	return &analysis.Analyzer{Name: name, Doc: "judge " + name, Run: func(pass *analysis.Pass) (any, error) {
		var all []verdict.Verdict
		for ident, object := range pass.TypesInfo.Uses {
			if ident.Name == name {
				all = append(all, placed(v, ident, object.Pos()))
			}
		}
		result := &report.Result{Why: func(accept func(token.Pos) bool) []verdict.Verdict {
			return slices.DeleteFunc(slices.Clone(all), func(v verdict.Verdict) bool { return !accept(v.Pos) })
		}}
		for _, v := range all {
			if v.IsFinding() {
				result.Findings = append(result.Findings, v)
			}
			if v.Reason.Level == verdict.Default {
				pass.Report(analysis.Diagnostic{Pos: v.Pos, Message: v.Message + " (" + name + ")"})
			}
		}
		return result, nil
	}}
}

func placed(v verdict.Verdict, use *ast.Ident, declaration token.Pos) verdict.Verdict {
	v.Pos, v.Message = use.Pos(), use.Name+" is used"
	v.Reason.Name = cmp.Or(v.Reason.Name, "used")
	v.Steps = []verdict.Step{{Pos: declaration, Text: "declared here"}}
	if v.Fix != nil {
		edits := []analysis.TextEdit{{Pos: use.Pos(), End: use.End(), NewText: []byte("good")}}
		fix := analysis.SuggestedFix{Message: "use good", TextEdits: edits}
		v.Fix = &verdict.Fix{SuggestedFix: fix, Assumption: v.Fix.Assumption}
	}
	return v
}

func TestWhy(t *testing.T) {
	f := newFixture(t,
		judging("bad", verdict.Verdict{Reason: verdict.Reason{Level: verdict.Safe, Name: "under-once"}}),
		judging("worse", verdict.Verdict{}))
	f.expect("-why a.go:8", 0, "^bad: safe: bad is used\n\treason: under-once\n\ta.go:3:6: declared here\n$", "^$")
	f.expect("-why a.go:9:2:", 0, "^worse: reported: worse is used\n\treason: used\n\ta.go:4:6: declared here\n$", "^$")
	f.expect("-why a.go:7", 0, "^no rule has an operation to judge on line 7 of a.go\n$", "^$")

	testtree.Write(t, filepath.Join(f.module, "a_test.go"), "package m\n\nfunc _() { worse() }\n")
	f.expect("-why a_test.go:3", 0, "^worse: reported", "^$")
	f.expect("-why a_test.go:3 -test=false", 2, "^$", "a_test.go is not part of this build")
	f.expect("-why a.go", 2, "^$", "want a Go file and a line")
	f.expect("-why a.go:0", 2, "^$", "no line 0")
	f.expect("-why a.go:11", 2, "^$", "a.go has 10 lines")
	f.expect("-why absent.go:1", 2, "^$", "absent.go")
	f.expect("-why a.go:8 ./...", 2, "^$", "takes no packages")
	f.expect("-why a.go:8 -fix", 2, "^$", "cannot be combined")

	testtree.Write(t, filepath.Join(f.module, "b.go"), "package m\n\nvar _ = missing\n")
	f.expect("-why a.go:8", 2, "^$", "undefined: missing")
}

func TestUnsafeFixesAreOfferedButAppliedOnlyOnRequest(t *testing.T) {
	f := newFixture(t,
		judging("bad", verdict.Verdict{Harm: verdict.Panic, Fix: &verdict.Fix{}}),
		judging("worse", verdict.Verdict{Harm: verdict.Leak, Fix: &verdict.Fix{Assumption: "assumes the best"}}))
	f.expect("", 1, "\tunsafe fix: use good; assumes the best\n$",
		"2 findings, 1 fixable with -fix, 1 fixable only with -fix -unsafe-fixes\n$")
	f.expect("-format sarif", 1,
		`(?s)"level": "error".*"text": "use good".*"level": "warning".*"text": "use good; assumes the best"`, "^$")
	for flags, want := range map[string]int{"-json": 1, "-json -unsafe-fixes": 2} {
		f.expect(flags, 1, "", "^$")
		if got := strings.Count(f.out.String(), "suggested_fixes"); got != want {
			t.Errorf("%s attaches %d fixes, want %d", flags, got, want)
		}
	}

	f.expect("-fix", 1, "^a.go:9:2: worse", "fixed 1 finding")
	f.expectSource(strings.Replace(source, "\tbad()", "\tgood()", 1))
	f.expect("-fix -diff", 1, "^$", "unsafe fix")
	f.expect("-fix -diff -unsafe-fixes", 1, `-\tworse\(\)\n\+\tgood`, "assumes the best")
	f.expect("-fix -unsafe-fixes", 0, "^$", `a.go:9:2: use good; assumes the best \(worse\)`)
	f.expectSource(strings.Replace(source, "\tbad()\n\tworse()", "\tgood()\n\tgood()", 1))
}

func TestAnEntryWhoseFindingIsNowStrictOrGonePassesTheGate(t *testing.T) {
	before := newFixture(t, judging("bad", verdict.Verdict{}), judging("worse", verdict.Verdict{}))
	before.expect("-write-baseline known", 0, "^$", "recorded 2 findings")
	after := newFixture(t,
		judging("bad", verdict.Verdict{Reason: verdict.Reason{Level: verdict.Strict}}),
		judging("worse", verdict.Verdict{Reason: verdict.Reason{Level: verdict.Safe}}))
	after.module = before.module
	after.expect("-baseline known", 0, "^$", `1 entry matches no finding.*\n\tm F worse "worse\(\)"\n$`)
}

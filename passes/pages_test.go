package passes_test

import (
	"cmp"
	"fmt"
	"go/doc/comment"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
	"github.com/lifecyclelint/lifecyclelint/passes"
)

// preamble makes a file of an example.
const preamble = `package example

import ("context"; "errors"; "sync"; "time")

var _, _, _, _ = context.Background, errors.New, sync.OnceFunc, time.Sleep

`

var (
	// shownMessage is how a page shows the finding on the line above.
	shownMessage = regexp.MustCompile(`\n\t*// \^ (.+)`)
	wantComment  = regexp.MustCompile(` // want .+`)
)

// TestPages holds each rule to the two examples on its page. The first is reported by default with
// the message shown, the fix turns it into the second, and no rule reports that even with -strict.
func TestPages(t *testing.T) {
	dir := testtree.New(t, "-- go.mod --\nmodule pages\n\ngo 1.26\n")
	rights := map[string]string{}
	for _, rule := range analyzers(t, passes.Config{}) {
		if rule.Name == "directive" {
			continue // its page shows single lines
		}
		wrong, right := examples(t, rule)
		rights[rule.Name] = right
		testtree.Write(t, filepath.Join(dir, "wrong", rule.Name, "example.go"), preamble+withWant(rule.Name, wrong))
		testtree.Write(t, filepath.Join(dir, "right", rule.Name, "example.go"), preamble+right+helpers(wrong, right))
	}

	for _, result := range analysistest.Run(t, dir, allRules(t), "./...") {
		side, rule := filepath.Split(result.Action.Package.PkgPath)
		if side != "pages/wrong/" {
			continue
		}
		t.Run(rule, func(t *testing.T) {
			diagnostics := result.Action.Diagnostics
			if len(diagnostics) != 1 || len(diagnostics[0].SuggestedFixes) != 1 {
				t.Fatalf("got %+v, want one finding with one fix", diagnostics)
			}
			file := result.Action.Package.Fset.File(diagnostics[0].Pos)
			fixed := applied(testtree.Read(t, file.Name()), file.Base(), diagnostics[0].SuggestedFixes[0])
			fixed = strings.TrimPrefix(wantComment.ReplaceAllString(fixed, ""), preamble)
			if !strings.HasPrefix(fixed, rights[rule]) {
				t.Errorf("the fix gives\n%s\nbut the page shows\n%s", fixed, rights[rule])
			}
		})
	}
}

func analyzers(t *testing.T, config passes.Config) []*analysis.Analyzer {
	t.Helper()
	list, err := passes.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return list
}

// allRules runs every rule as one analyzer, since analysistest loads the standard library anew for each.
func allRules(t *testing.T) *analysis.Analyzer {
	t.Helper()
	byDefault, strict := analyzers(t, passes.Config{UnsafeFixes: true}), analyzers(t, passes.Config{Strict: true})
	return &analysis.Analyzer{
		Name:     "all",
		Doc:      "run every rule",
		Requires: byDefault[0].Requires,
		Run: func(pass *analysis.Pass) (any, error) {
			rules := byDefault
			if strings.HasPrefix(pass.Pkg.Path(), "pages/right/") {
				rules = strict
			}
			for _, rule := range rules {
				own := *pass
				own.Analyzer = rule
				if _, err := rule.Run(&own); err != nil {
					return nil, err
				}
			}
			return nil, nil
		},
	}
}

func examples(t *testing.T, rule *analysis.Analyzer) (wrong, right string) {
	t.Helper()
	var blocks []string
	for _, block := range new(comment.Parser).Parse(rule.Doc).Content {
		if code, ok := block.(*comment.Code); ok {
			blocks = append(blocks, code.Text)
		}
	}
	if len(blocks) != 2 || !shownMessage.MatchString(blocks[0]) {
		t.Fatalf("the page of %s must show wrong code with its message, and then right code; got %q", rule.Name, blocks)
	}
	return blocks[0], blocks[1]
}

// withWant turns the message that an example shows into an expectation of exactly that.
func withWant(rule, example string) string {
	return shownMessage.ReplaceAllStringFunc(example, func(shown string) string {
		message := shownMessage.FindStringSubmatch(shown)[1] + " (" + rule + ")"
		return fmt.Sprintf(" // want %q", "^"+regexp.QuoteMeta(message)+"$")
	})
}

// helpers returns the last functions of the wrong example, which the right one need not repeat.
func helpers(wrong, right string) string {
	const start = "\nfunc "
	var rest strings.Builder
	for _, fn := range strings.Split("\n"+wrong, start)[1+strings.Count("\n"+right, start):] {
		rest.WriteString(start + fn)
	}
	return rest.String()
}

// applied returns source with a fix, given the position of its first byte.
func applied(source string, base int, fix analysis.SuggestedFix) string {
	edits := slices.SortedStableFunc(slices.Values(fix.TextEdits), func(a, b analysis.TextEdit) int { return cmp.Compare(a.Pos, b.Pos) })
	for _, edit := range slices.Backward(edits) {
		source = source[:int(edit.Pos)-base] + string(edit.NewText) + source[int(max(edit.Pos, edit.End))-base:]
	}
	return source
}

package golangci

import (
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
)

// golangci-lint applies whatever fix is attached to a diagnostic.
func TestUnsafeFixesNeedTheSetting(t *testing.T) {
	dir := testtree.New(t, testtree.Read(t, filepath.Join("..", "internal", "fixtest", "testdata", "kinds.txtar")))
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax | packages.NeedModule, Dir: dir}, ".")
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		settings map[string]any
		want     []string
	}{
		{nil, []string{"give got a buffer of 1"}},
		{map[string]any{"unsafe-fixes": true}, []string{"give got a buffer of 1", "leave the loop with return"}},
	} {
		linter, err := newPlugin(test.settings)
		if err != nil {
			t.Fatal(err)
		}
		analyzers, err := linter.BuildAnalyzers()
		if err != nil {
			t.Fatal(err)
		}
		graph, err := checker.Analyze(analyzers, loaded, nil)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, diagnostic := range graph.Roots[0].Diagnostics {
			for _, fix := range diagnostic.SuggestedFixes {
				got = append(got, fix.Message)
			}
		}
		if slices.Sort(got); !slices.Equal(got, test.want) {
			t.Errorf("with %v the fixes are %q, want %q", test.settings, got, test.want)
		}
	}
}

package passes_test

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/passes"
)

func names(t *testing.T, config passes.Config) []string {
	t.Helper()
	analyzers, err := passes.New(config)
	if err != nil {
		t.Fatal(err)
	}
	// This also fails for a rule whose page is not laid out as it should be.
	if err := analysis.Validate(analyzers); err != nil {
		t.Fatal(err)
	}
	list := make([]string, len(analyzers))
	for i, analyzer := range analyzers {
		list[i] = analyzer.Name
	}
	return list
}

func TestRulesSelectAnalyzers(t *testing.T) {
	all := names(t, passes.Config{})
	for _, name := range all {
		if got := names(t, passes.Config{Rules: []string{name, name}}); !slices.Equal(got, []string{name}) {
			t.Errorf("asked for %s, got %q", name, got)
		}
	}
	reversed := slices.Clone(all)
	slices.Reverse(reversed)
	if got := names(t, passes.Config{Rules: reversed}); !slices.Equal(got, all) {
		t.Errorf("got %q, want the fixed order %q", got, all)
	}
	if got := names(t, passes.Config{Rules: []string{}}); len(got) != 0 {
		t.Errorf("asked for nothing, got %q", got)
	}
}

func TestUnknownRule(t *testing.T) {
	_, err := passes.New(passes.Config{Rules: []string{"directive", "tyo"}})
	want := `unknown rule "tyo": want one of ` + strings.Join(names(t, passes.Config{}), ", ")
	if err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

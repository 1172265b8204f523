package golangci

import (
	"strings"
	"testing"

	"github.com/golangci/plugin-module-register/register"
	"golang.org/x/tools/go/analysis"
)

func TestBadSettingsAreNamed(t *testing.T) {
	tests := []struct {
		settings map[string]any
		want     string
	}{
		{map[string]any{"strikt": true}, `unknown field "strikt" (the settings are strict, unsafe-fixes, rules and disable)`},
		{map[string]any{"strict": "yes"}, "strict of type bool"},
		{map[string]any{"unsafe-fixes": "yes"}, "unsafe-fixes of type bool"},
		{map[string]any{"rules": "directive"}, "rules of type []string"},
		{map[string]any{"rules": []any{"tyo"}}, `rules: unknown rule "tyo": want one of`},
		{map[string]any{"disable": []any{"tyo"}}, `disable: unknown rule "tyo": want one of`},
		{map[string]any{"rules": []any{}}, "no rule to run"},
		{map[string]any{"rules": []any{"directive"}, "disable": []any{"directive"}}, "no rule to run"},
	}
	for _, test := range tests {
		if _, err := newPlugin(test.settings); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%v: got %v, want an error with %q", test.settings, err, test.want)
		}
	}
}

func TestRegisteredPluginIsOneAnalyzerWithTheLintersName(t *testing.T) {
	construct, err := register.GetPlugin("lifecyclelint")
	if err != nil {
		t.Fatal(err)
	}
	registered, err := construct(nil)
	if err != nil {
		t.Fatal(err)
	}
	analyzers, err := registered.BuildAnalyzers()
	if err != nil || len(analyzers) != 1 || analyzers[0].Name != "lifecyclelint" {
		t.Fatalf("got %v, %v", analyzers, err)
	}
	if err := analysis.Validate(analyzers); err != nil {
		t.Error(err)
	}
}

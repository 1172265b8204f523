package rule

import (
	"errors"
	"go/types"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/lifecyclelint/lifecyclelint/internal/report"
)

func TestDocIsThePageWithItsSummaryFirst(t *testing.T) {
	const source = `// Package toy defines a rule.
//
// # Analyzer toy
//
// toy: report a thing, in a summary
// of two lines
//
// Prose.
//
//	code()
package toy
`
	const want = "report a thing, in a summary of two lines\n\nProse.\n\n\tcode()"
	if got := (Rule{Name: "toy", Source: source}).Analyzer(report.Options{}).Doc; got != want {
		t.Errorf("Doc = %q, want %q", got, want)
	}
	misnamed := Rule{Name: "other", Source: source}.Analyzer(report.Options{})
	if analysis.Validate([]*analysis.Analyzer{misnamed}) == nil {
		t.Errorf("a rule with another rule's page is valid, with Doc %q", misnamed.Doc)
	}
}

func TestAFailureIsAnErrorThatNamesThePackage(t *testing.T) {
	tests := map[string]func(*analysis.Pass) (report.Judgement, error){
		"internal error in package example.com/p: panic: boom\ngoroutine ": func(*analysis.Pass) (report.Judgement, error) {
			panic("boom")
		},
		"internal error in package example.com/p: no model": func(*analysis.Pass) (report.Judgement, error) {
			return report.Judgement{}, errors.New("no model")
		},
	}
	for want, find := range tests {
		_, err := reporting(report.Options{}, find)(&analysis.Pass{Pkg: types.NewPackage("example.com/p", "p")})
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want an error that starts with %q", err, want)
		}
	}
}

func TestDirectiveAnalyzer(t *testing.T) {
	analysistest.Run(t, analysistest.TestData(), DirectiveAnalyzer([]Rule{{Name: "toy"}}), "directives")
}

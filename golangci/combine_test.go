package golangci

import (
	"errors"
	"go/token"
	"reflect"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"
)

// fragileModel panics in the package named broken.
var fragileModel = &analysis.Analyzer{
	Name:       "model",
	Doc:        "find the function F",
	ResultType: reflect.TypeFor[token.Pos](),
	Run: func(pass *analysis.Pass) (any, error) {
		if pass.Pkg.Name() == "broken" {
			panic("boom")
		}
		return pass.Pkg.Scope().Lookup("F").Pos(), nil
	},
}

var soundRule = &analysis.Analyzer{Name: "sound", Run: func(pass *analysis.Pass) (any, error) {
	pos := pass.ResultOf[fragileModel].(token.Pos)
	pass.Report(analysis.Diagnostic{Pos: pos, Message: "found by " + pass.Analyzer.Name, Related: []analysis.RelatedInformation{
		{Pos: pass.Files[0].Package, Message: "a step"},
		{Pos: pos, Message: "fix: edit"},
	}})
	return nil, nil
}}

func TestAFailedModelIsAnIssueInItsPackageAndInAllThatDependOnIt(t *testing.T) {
	combined := combine(fragileModel, []*analysis.Analyzer{soundRule})
	analysistest.Run(t, analysistest.TestData(), combined, "broken", "importer", "indirect")
}

func TestAFailedRuleIsAnIssueAndTheOthersRun(t *testing.T) {
	combined := combine(fragileModel, []*analysis.Analyzer{
		{Name: "panics", Run: func(*analysis.Pass) (any, error) { panic("boom") }},
		{Name: "fails", Run: func(*analysis.Pass) (any, error) { return nil, errors.New("no luck\nand a stack") }},
		soundRule,
	})
	for _, diagnostic := range analysistest.Run(t, analysistest.TestData(), combined, "healthy")[0].Action.Diagnostics {
		if diagnostic.Related != nil {
			t.Errorf("%q would become several issues", diagnostic.Message)
		}
	}
}

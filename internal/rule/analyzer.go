package rule

import (
	"fmt"
	"go/token"
	"reflect"
	"runtime/debug"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/directive"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
)

// Analyzer returns a new analyzer for the rule. Its result is a *report.Result.
func (r Rule) Analyzer(options report.Options) *analysis.Analyzer {
	return &analysis.Analyzer{
		Name:       r.Name,
		Doc:        page(r.Name, r.Source),
		Requires:   []*analysis.Analyzer{model.Analyzer},
		Run:        reporting(options, r.findings),
		ResultType: reflect.TypeFor[*report.Result](),
	}
}

func (r Rule) findings(pass *analysis.Pass) ([]report.Finding, error) {
	var findings []report.Finding
	err := pass.ResultOf[model.Analyzer].(*model.Result).Inspect(func(m *model.Model, owns func(token.Pos) bool) {
		for _, finding := range r.Check(m) {
			if owns(finding.Pos) {
				findings = append(findings, finding)
			}
		}
	})
	return findings, err
}

// DirectiveAnalyzer returns a new analyzer that reports malformed directives.
// An ignore may name any of rules, whether or not that rule is switched on.
func DirectiveAnalyzer(rules []Rule) *analysis.Analyzer {
	const name = "directive"
	names := make([]string, len(rules))
	for i, r := range rules {
		names[i] = r.Name
	}
	find := func(pass *analysis.Pass) ([]report.Finding, error) {
		var findings []report.Finding
		for _, problem := range directive.Problems(pass.Pkg, pass.TypesInfo, pass.Files, names) {
			findings = append(findings, report.Finding{
				Pos:     problem.Pos,
				Message: "this directive has no effect: " + problem.Err.Error(),
			})
		}
		return findings, nil
	}
	return &analysis.Analyzer{Name: name, Doc: page(name, directive.Source), Run: reporting(report.Options{}, find), ResultType: reflect.TypeFor[*report.Result]()}
}

// reporting makes the Run function of an analyzer. After a failure it reports
// nothing, since ignores would look stale, and returns an error that names the package.
func reporting(options report.Options, find func(*analysis.Pass) ([]report.Finding, error)) func(*analysis.Pass) (any, error) {
	return func(pass *analysis.Pass) (_ any, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
			if err != nil {
				err = fmt.Errorf("internal error in package %s: %w", pass.Pkg.Path(), err)
			}
		}()
		findings, err := find(pass)
		if err != nil {
			return nil, err
		}
		return report.Emit(pass, findings, options), nil
	}
}

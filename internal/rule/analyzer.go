package rule

import (
	"fmt"
	"go/token"
	"reflect"
	"runtime/debug"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/directive"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// Analyzer returns a new analyzer for the rule. Its result is a *report.Result.
func (r Rule) Analyzer(options report.Options) *analysis.Analyzer {
	return &analysis.Analyzer{
		Name:       r.Name,
		Doc:        page(r.Name, r.Source),
		Requires:   []*analysis.Analyzer{model.Analyzer},
		Run:        reporting(options, r.judge),
		ResultType: reflect.TypeFor[*report.Result](),
	}
}

func (r Rule) judge(pass *analysis.Pass) (report.Judgement, error) {
	result := pass.ResultOf[model.Analyzer].(*model.Result)
	findings, err := r.verdicts(result, nil)
	return report.Judgement{
		Findings: findings,
		Explain: func(accept func(token.Pos) bool) []verdict.Verdict {
			verdicts, _ := r.verdicts(result, accept) // a failure is the same as the one above
			return slices.DeleteFunc(verdicts, func(v verdict.Verdict) bool { return !accept(v.Pos) })
		},
		IsGap: func(pos token.Pos) bool {
			return slices.ContainsFunc(result.Skipped(), func(skip model.Skip) bool { return skip.Pos <= pos && pos < skip.End })
		},
	}, err
}

func (r Rule) verdicts(result *model.Result, explained func(token.Pos) bool) ([]verdict.Verdict, error) {
	var verdicts []verdict.Verdict
	err := result.Explain(explained, func(m *model.Model, owns func(token.Pos) bool) {
		verdicts = append(verdicts, model.Filter(r.Check(m), func(v verdict.Verdict) bool { return owns(v.Pos) })...)
	})
	return verdicts, err
}

var malformed = verdict.Default.Reason("malformed-directive", "")

// DirectiveAnalyzer returns a new analyzer that reports malformed directives.
// An ignore may name any of rules, whether or not that rule is switched on.
func DirectiveAnalyzer(rules []Rule) *analysis.Analyzer {
	const name = "directive"
	names := make([]string, len(rules))
	for i, r := range rules {
		names[i] = r.Name
	}
	find := func(pass *analysis.Pass) (report.Judgement, error) {
		var findings []verdict.Verdict
		for _, problem := range directive.Problems(pass.Pkg, pass.TypesInfo, pass.Files, names) {
			findings = append(findings, verdict.Verdict{
				Reason:  malformed,
				Pos:     problem.Pos,
				Message: "this directive has no effect: " + problem.Err.Error(),
			})
		}
		return report.Judgement{Findings: findings}, nil
	}
	return &analysis.Analyzer{Name: name, Doc: page(name, directive.Source), Run: reporting(report.Options{}, find), ResultType: reflect.TypeFor[*report.Result]()}
}

// reporting makes the Run function of an analyzer. After a failure it reports
// nothing, since ignores would look stale, and returns an error that names the package.
func reporting(options report.Options, find func(*analysis.Pass) (report.Judgement, error)) func(*analysis.Pass) (any, error) {
	return func(pass *analysis.Pass) (_ any, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
			if err != nil {
				err = fmt.Errorf("internal error in package %s: %w", pass.Pkg.Path(), err)
			}
		}()
		judgement, err := find(pass)
		if err != nil {
			return nil, err
		}
		return report.Emit(pass, judgement, options), nil
	}
}

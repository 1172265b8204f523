package golangci

import (
	"fmt"
	"go/ast"
	"go/token"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// combine runs rules, which require nothing but model, as one analyzer. It has
// the linter's own name, so golangci-lint puts no prefix on its messages. It
// reports a failure as an issue, because an error would abort every other linter.
func combine(model *analysis.Analyzer, rules []*analysis.Analyzer) *analysis.Analyzer {
	shielded := shield(model)
	run := func(pass *analysis.Pass) (any, error) {
		built := pass.ResultOf[shielded].(*outcome)
		if built.failure != nil {
			reportFailure(pass, built.failure.Cause)
		}
		if built.result == nil {
			return nil, nil
		}
		for _, rule := range rules {
			inner := *pass
			inner.Analyzer = rule
			inner.ResultOf = map[*analysis.Analyzer]any{model: built.result}
			inner.Report = func(diagnostic analysis.Diagnostic) { pass.Report(fold(pass.Fset, diagnostic)) }
			if _, err := runRecovering(rule, &inner); err != nil {
				reportFailure(pass, rule.Name+": "+firstLine(err))
			}
		}
		return nil, nil
	}
	return &analysis.Analyzer{
		Name:     linterName,
		Doc:      "find goroutines that can get stuck, panic or outlive their owner",
		Requires: []*analysis.Analyzer{shielded},
		Run:      run,
	}
}

// fold moves the steps into the message. golangci-lint would make an issue of
// each, and those on other lines would survive both //nolint and --fix.
func fold(fset *token.FileSet, diagnostic analysis.Diagnostic) analysis.Diagnostic {
	steps := make([]string, len(diagnostic.Related))
	for i, related := range diagnostic.Related {
		steps[i] = related.Message
		if related.Pos != diagnostic.Pos {
			at := fset.Position(related.Pos)
			steps[i] = fmt.Sprintf("%s:%d: %s", filepath.Base(at.Filename), at.Line, related.Message)
		}
	}
	if len(steps) > 0 {
		diagnostic.Message += " [" + strings.Join(steps, "; ") + "]"
	}
	diagnostic.Related = nil
	return diagnostic
}

// reportFailure reports on every package clause outside generated code, so that
// a configuration which excludes some of the files does not hide the failure.
func reportFailure(pass *analysis.Pass, cause string) {
	for _, file := range pass.Files {
		// The header of a file that cgo translated says nothing about its source.
		translated := pass.Fset.Position(file.Package).Filename != pass.Fset.File(file.Package).Name()
		if translated || !ast.IsGenerated(file) {
			pass.Reportf(file.Package, "lifecyclelint could not check all of package %s: %s (the lifecyclelint command prints the details)",
				pass.Pkg.Path(), cause)
		}
	}
}

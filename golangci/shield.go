package golangci

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// A failure is a package fact: the analysis of this package, or of one that it
// depends on, broke off. Nothing is reported in a dependency, so its importers must speak for it.
type failure struct{ Cause string }

func (*failure) AFact() {}

// An outcome is the result of a shielded analyzer.
type outcome struct {
	result  any // nil if the analyzer failed in this very package
	failure *failure
}

// shield returns a copy of analyzer that neither panics nor returns an error.
func shield(analyzer *analysis.Analyzer) *analysis.Analyzer {
	return &analysis.Analyzer{
		Name:       analyzer.Name,
		Doc:        analyzer.Doc,
		Requires:   analyzer.Requires,
		FactTypes:  append(slices.Clone(analyzer.FactTypes), new(failure)),
		ResultType: reflect.TypeFor[*outcome](),
		Run: func(pass *analysis.Pass) (any, error) {
			result, err := runRecovering(analyzer, pass)
			out := &outcome{result: result, failure: inheritedFailure(pass)}
			if err != nil {
				out = &outcome{failure: &failure{fmt.Sprintf("in %s: %s", pass.Pkg.Path(), firstLine(err))}}
			}
			if out.failure != nil {
				pass.ExportPackageFact(out.failure)
			}
			return out, nil
		},
	}
}

func inheritedFailure(pass *analysis.Pass) *failure {
	for _, imported := range pass.Pkg.Imports() {
		if inherited := new(failure); pass.ImportPackageFact(imported, inherited) {
			return inherited
		}
	}
	return nil
}

func runRecovering(analyzer *analysis.Analyzer, pass *analysis.Pass) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return analyzer.Run(pass)
}

// firstLine leaves out the stack trace, which does not fit in an issue.
func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

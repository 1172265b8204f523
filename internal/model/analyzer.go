package model

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis"
)

// Analyzer builds the model. It has no settings, so its facts suit every configuration.
var Analyzer = &analysis.Analyzer{
	Name:       "lifecyclemodel",
	Doc:        "describe the goroutines, channels and guards of a package",
	Run:        run,
	ResultType: reflect.TypeFor[*Result](),
	FactTypes:  []analysis.Fact{new(Facts)},
}

// A Result holds the models of one package, which are built on first use:
// one of the non-test files alone, and one of all files if there are tests.
type Result struct {
	mu         sync.Mutex
	fset       *token.FileSet
	pkg        *types.Package
	info       *types.Info
	files      []*ast.File
	imported   map[string]*Facts
	production *Model
	tests      *Model
	err        error
}

func run(pass *analysis.Pass) (any, error) {
	r := &Result{fset: pass.Fset, pkg: pass.Pkg, info: pass.TypesInfo, files: pass.Files, imported: map[string]*Facts{}}
	for _, imported := range pass.Pkg.Imports() {
		if facts := new(Facts); pass.ImportPackageFact(imported, facts) {
			r.imported[imported.Path()] = facts
		}
	}
	if isStandard(pass) || !NeedsBodies(r.productionFiles(), func(path string) *Facts { return r.imported[path] }) {
		return r, nil
	}
	r.guard(func() {
		if facts := r.productionModel().facts(r.importedBodies()); !facts.isEmpty() {
			pass.ExportPackageFact(facts)
		}
	})
	return r, r.err
}

// guard turns a panic into the result's error. The models cannot be trusted after one.
func (r *Result) guard(work func()) {
	defer func() {
		if cause := recover(); cause != nil {
			r.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if r.err == nil {
		work()
	}
}

// Inspect calls visit with each model of the package, one caller at a time.
// A finding counts only if owns accepts its position. The error is an internal failure.
func (r *Result) Inspect(visit func(m *Model, owns func(token.Pos) bool)) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.guard(func() {
		files := r.productionFiles()
		if len(files) > 0 {
			r.productionModel().renew()
			visit(r.production, func(pos token.Pos) bool { return pos.IsValid() && !isTest(r.fset, pos) })
		}
		if len(files) < len(r.files) {
			if r.tests == nil {
				r.tests = r.newModel(r.files, true)
			}
			r.tests.renew()
			visit(r.tests, func(pos token.Pos) bool { return isTest(r.fset, pos) })
		}
	})
	return r.err
}

// A Skip is a function that was left out, whole or in part, for exceeding a budget.
type Skip struct {
	Pos      token.Pos
	Function string
}

// Skipped lists the functions that exceeded a budget.
func (r *Result) Skipped() []Skip {
	r.mu.Lock()
	defer r.mu.Unlock()
	var skips []Skip
	for _, m := range []*Model{r.production, r.tests} {
		if m == nil {
			continue
		}
		for _, fn := range m.program.Skipped {
			if skip := (Skip{fn.Pos(), fn.RelString(r.pkg)}); !slices.Contains(skips, skip) {
				skips = append(skips, skip)
			}
		}
	}
	return skips
}

func (r *Result) productionModel() *Model {
	if r.production == nil {
		r.production = r.newModel(r.productionFiles(), false)
	}
	return r.production
}

func (r *Result) productionFiles() []*ast.File {
	return slices.DeleteFunc(slices.Clone(r.files), func(file *ast.File) bool { return isTest(r.fset, file.FileStart) })
}

func isTest(fset *token.FileSet, pos token.Pos) bool {
	return pos.IsValid() && strings.HasSuffix(fset.File(pos).Name(), "_test.go")
}

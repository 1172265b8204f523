package model

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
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
	ignored    []string
	readFile   func(string) ([]byte, error)
	imported   map[string]*Facts
	production *Model
	tests      *Model
	err        error
	part       part
	// skips holds those of the models that Parts has let go of.
	skips []Skip
}

func run(pass *analysis.Pass) (any, error) {
	r := &Result{fset: pass.Fset, pkg: pass.Pkg, info: pass.TypesInfo, files: pass.Files, imported: map[string]*Facts{}}
	r.ignored, r.readFile = pass.IgnoredFiles, pass.ReadFile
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
// A verdict counts only if owns accepts its position. The error is an internal failure.
func (r *Result) Inspect(visit func(m *Model, owns func(token.Pos) bool)) error {
	return r.Explain(nil, visit)
}

// Explain is Inspect, with the silent verdicts for the positions that wanted accepts.
func (r *Result) Explain(wanted func(token.Pos) bool, visit func(m *Model, owns func(token.Pos) bool)) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.guard(func() {
		files := r.productionFiles()
		if len(files) > 0 && r.part != testPart {
			r.productionModel().explained = wanted
			visit(r.production, func(pos token.Pos) bool { return r.production.File(pos) != nil })
		}
		if len(files) < len(r.files) && r.part != productionPart {
			if r.tests == nil {
				r.tests = r.newModel(r.files, true)
			}
			r.tests.explained = wanted
			visit(r.tests, func(pos token.Pos) bool { return isTest(r.fset, pos) })
		}
	})
	return r.err
}

// A Skip is a function in which something was not judged, for exceeding a budget.
type Skip struct {
	Pos, End token.Pos
	// Function is the name in the source: "Run" or "Server.Run".
	Function string
}

// Skipped lists the functions in which something was not judged.
func (r *Result) Skipped() []Skip {
	r.mu.Lock()
	defer r.mu.Unlock()
	skips := slices.Clone(r.skips)
	for _, m := range []*Model{r.production, r.tests} {
		if m == nil {
			continue
		}
		gaps := slices.Clone(m.gaps)
		for _, fn := range m.program.Skipped {
			gaps = append(gaps, fn.Pos())
		}
		for _, gap := range gaps {
			if skip := m.skipAt(gap); skip.Pos.IsValid() && !slices.Contains(skips, skip) {
				skips = append(skips, skip)
			}
		}
	}
	return skips
}

func (m *Model) noteGap(pos token.Pos) { m.gaps = append(m.gaps, pos) }

func (m *Model) skipAt(pos token.Pos) Skip {
	if spec := Innermost[*ast.ValueSpec](m, pos); spec != nil && Innermost[*ast.FuncDecl](m, pos) == nil {
		return Skip{spec.Pos(), spec.End(), spec.Names[0].Name}
	}
	decl := Innermost[*ast.FuncDecl](m, pos)
	if decl == nil {
		return Skip{}
	}
	fn, _ := m.Info.Defs[decl.Name].(*types.Func)
	return Skip{decl.Name.Pos(), decl.End(), known.Name(fn)}
}

// filesBeside returns the package's files other than the given ones: its tests, and those that build constraints leave out.
func (r *Result) filesBeside(files []*ast.File) []*ast.File {
	others := Filter(r.files, func(file *ast.File) bool { return !slices.Contains(files, file) })
	for _, name := range Filter(r.ignored, func(name string) bool { return strings.HasSuffix(name, ".go") }) {
		source, _ := r.readFile(name) // one that cannot be read or parsed builds nothing
		if file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution); err == nil && file.Name.Name == r.pkg.Name() {
			others = append(others, file)
		}
	}
	return others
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

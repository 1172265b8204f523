package driver

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
)

// An analysisRun runs analyzers on one package, each at most once on each file.
type analysisRun struct {
	*session
	unit *unit
	pkg  *loaded
	// files are those of pkg that the analyzers are given.
	files   []*ast.File
	results map[*analysis.Analyzer]any
	failed  map[*analysis.Analyzer]bool
	// namesIn holds the names in each declaration that has a finding, as it may have hundreds.
	namesIn map[ast.Node][]string
}

// analyse works out the facts of u and, if it is a root, its findings.
func (s *session) analyse(u *unit, pkg *loaded) {
	r := &analysisRun{
		session: s, unit: u, pkg: pkg, files: pkg.files,
		results: map[*analysis.Analyzer]any{}, failed: map[*analysis.Analyzer]bool{}, namesIn: map[ast.Node][]string{},
	}
	if !r.ensure(model.Analyzer) {
		return
	}
	result := r.results[model.Analyzer].(*model.Result)
	if u.root {
		for _, file := range pkg.files {
			// The second name is that of the source, if cgo translated it.
			u.found.Files = append(u.found.Files, s.fset.File(file.Package).Name(), s.fset.Position(file.Package).Filename)
		}
		u.found.Declared = map[string][]string{u.subject(): r.declaredNames()}
		for files := range result.Parts() {
			r.files, r.results = files, map[*analysis.Analyzer]any{model.Analyzer: result}
			for _, analyzer := range s.Analyzers {
				r.ensure(analyzer)
			}
		}
		for _, skip := range result.Skipped() {
			u.found.Skips = append(u.found.Skips, outcome.Skip{
				Position: s.fset.Position(skip.Pos), Package: r.sitePackage(skip.Pos), Function: skip.Function,
			})
		}
	} else if err := result.Inspect(func(*model.Model, func(token.Pos) bool) {}); err != nil {
		r.fail(model.Analyzer, err) // with the facts lost, importers would look cleaner than they are
	}
}

func (r *analysisRun) fail(analyzer *analysis.Analyzer, err error) {
	r.failed[analyzer] = true
	r.unit.fail(outcome.Failure{Stage: analyzer.Name, Causes: []string{err.Error()}})
	r.unit.unrepeatable = true
}

// ensure runs analyzer after those it requires, and reports whether all succeeded.
func (r *analysisRun) ensure(analyzer *analysis.Analyzer) bool {
	if _, done := r.results[analyzer]; done || r.failed[analyzer] {
		return done
	}
	for _, required := range analyzer.Requires {
		if !r.ensure(required) {
			return false
		}
	}
	result, err := r.run(analyzer)
	if err != nil {
		r.fail(analyzer, err)
		return false
	}
	r.results[analyzer] = result
	return true
}

func (r *analysisRun) run(analyzer *analysis.Analyzer) (result any, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = panicError(value)
		}
	}()
	var diagnostics []analysis.Diagnostic
	result, err = analyzer.Run(&analysis.Pass{
		Analyzer:          analyzer,
		Fset:              r.fset,
		Files:             r.files,
		Pkg:               r.unit.types,
		TypesInfo:         r.pkg.info,
		TypesSizes:        r.sizes,
		Module:            r.unit.module(),
		IgnoredFiles:      r.unit.ignoredFiles(),
		ResultOf:          r.results,
		ReadFile:          r.source,
		Report:            func(diagnostic analysis.Diagnostic) { diagnostics = append(diagnostics, diagnostic) },
		ImportPackageFact: r.importFact,
		ExportPackageFact: func(fact analysis.Fact) { r.unit.facts = fact.(*model.Facts) },
	})
	if r.unit.root {
		judged, ok := result.(*report.Result)
		if !ok || judged == nil {
			judged = &report.Result{} // any analyzer may run, not only a rule
		}
		r.record(analyzer.Name, diagnostics, judged.Findings)
		r.explain(analyzer.Name, judged)
	}
	return result, err
}

// importFact gives the facts of the package itself and of its direct imports, as go vet does.
func (r *analysisRun) importFact(pkg *types.Package, fact analysis.Fact) bool {
	var facts *model.Facts
	if pkg == r.unit.types {
		facts = r.unit.facts
	}
	for _, imported := range r.unit.imports {
		if imported.types == pkg {
			facts = imported.facts
		}
	}
	if facts != nil {
		*fact.(*model.Facts) = *facts
	}
	return facts != nil
}

// source returns an ignored file, or else a file as it was parsed, so that offsets into it hold.
func (r *analysisRun) source(name string) ([]byte, error) {
	for file, source := range r.pkg.sources {
		if file.Name() == name {
			return []byte(source), nil
		}
	}
	if slices.Contains(r.unit.ignoredFiles(), name) {
		return r.read(r.unit, name)
	}
	return nil, fmt.Errorf("%s is not a file of package %s", name, r.unit.path)
}

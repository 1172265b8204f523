package model

import (
	"cmp"
	"go/ast"
	"go/types"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/directive"
	"github.com/lifecyclelint/lifecyclelint/internal/known"
)

// Facts is the only fact of Analyzer: a package fact, read from direct imports
// only. Those are the facts that every driver delivers, so all drivers agree.
type Facts struct {
	// Funcs is sorted by key.
	Funcs []FuncFact
}

// A FuncFact is the summary of a function of the package, or of one that it has a pair directive for.
type FuncFact struct {
	// Key is the import path, a space, and Func or Type.Method.
	Key     string
	Summary known.Summary
}

// AFact marks Facts as an analysis fact.
func (*Facts) AFact() {}

func (f *Facts) String() string {
	keys := make([]string, len(f.Funcs))
	for i, fact := range f.Funcs {
		keys[i] = fact.Key
	}
	return "summaries of " + strings.Join(keys, ", ")
}

func factKey(fn *types.Func) string { return fn.Pkg().Path() + " " + known.Name(fn) }

// summaries returns what imports and pair directives say about functions.
func (r *Result) summaries(pairs []directive.Pair) func(*types.Func) known.Summary {
	taught := map[string]*known.Start{}
	for _, imported := range r.pkg.Imports() {
		for _, fact := range cmp.Or(r.imported[imported.Path()], &Facts{}).Funcs {
			if !strings.HasPrefix(fact.Key, imported.Path()+" ") {
				taught[fact.Key] = fact.Summary.Start
			}
		}
	}
	for _, pair := range pairs {
		taught[factKey(pair.Start)] = &known.Start{Result: pair.Result, Stops: []string{pair.Stop}}
	}
	return func(fn *types.Func) known.Summary {
		var summary known.Summary
		key := factKey(fn)
		if facts := r.imported[fn.Pkg().Path()]; facts != nil {
			if i, ok := slices.BinarySearchFunc(facts.Funcs, key, func(f FuncFact, key string) int { return cmp.Compare(f.Key, key) }); ok {
				summary = facts.Funcs[i].Summary
			}
		}
		summary.Start = cmp.Or(taught[key], summary.Start)
		return summary
	}
}

func (m *Model) facts() *Facts {
	facts := &Facts{}
	for _, pair := range m.pairs {
		facts.Funcs = append(facts.Funcs, FuncFact{factKey(pair.Start), m.Code.SummaryOf(pair.Start)})
	}
	for _, fn := range m.Code.Funcs {
		if obj, ok := fn.Object().(*types.Func); ok && obj.Exported() && fn.Syntax() != nil && m.Flow.Open(fn) {
			if summary := m.summarise(fn); !summary.IsZero() {
				facts.Funcs = append(facts.Funcs, FuncFact{factKey(obj), summary})
			}
		}
	}
	slices.SortStableFunc(facts.Funcs, func(a, b FuncFact) int { return cmp.Compare(a.Key, b.Key) })
	facts.Funcs = slices.CompactFunc(facts.Funcs, func(a, b FuncFact) bool { return a.Key == b.Key })
	return facts
}

// isStandard reports whether the package is part of the standard library, which has no facts.
// A path tells most packages apart, but a module may have no dot in its name either.
func (r *Result) isStandard() bool {
	first, _, _ := strings.Cut(r.pkg.Path(), "/")
	return !strings.Contains(first, ".") && known.IsStandardRoot(first)
}

// NeedsBodies reports whether a package can have facts, from syntax alone.
// The files must have their comments. imported returns nil for an import without facts.
func NeedsBodies(files []*ast.File, imported func(path string) *Facts) bool {
	return slices.ContainsFunc(files, func(file *ast.File) bool {
		return directive.HasPair(file) || newGate(file, imported).opens(file)
	})
}

// A gate recognises the syntax that can lead to a summary in one file.
type gate struct {
	// paths maps the likely name of an import to its path.
	paths map[string]string
	// summarised holds the names of the imports' functions and methods that start something.
	summarised map[string]bool
}

func newGate(file *ast.File, imported func(path string) *Facts) gate {
	g := gate{map[string]string{}, map[string]bool{}}
	for _, spec := range file.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		if spec.Name != nil {
			g.paths[spec.Name.Name] = importPath
		} else {
			g.paths[path.Base(importPath)] = importPath
		}
		for _, fact := range cmp.Or(imported(importPath), &Facts{}).Funcs {
			if fact.Summary.Start != nil || fact.Summary.Result != (known.Stream{}) {
				g.summarised[fact.Key[strings.LastIndexAny(fact.Key, " .")+1:]] = true
			}
		}
	}
	return g
}

func (g gate) opens(file *ast.File) bool {
	found := false
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.GoStmt:
			found = true
		case *ast.FuncDecl:
			found = found || n.Name.IsExported() && slices.ContainsFunc(n.Type.Params.List, g.isSummarisable)
		case *ast.CallExpr:
			found = found || g.starts(n.Fun)
		}
		return !found
	})
	return found
}

func (g gate) isSummarisable(param *ast.Field) bool {
	if ch, ok := param.Type.(*ast.ChanType); ok {
		_, isSignal := ch.Value.(*ast.StructType)
		return ch.Dir != ast.RECV || !isSignal
	}
	pkg, name := g.qualified(param.Type)
	return known.HandleStops(pkg, name) != nil
}

func (g gate) starts(fun ast.Expr) bool {
	if instance, ok := fun.(*ast.IndexExpr); ok {
		fun = instance.X
	}
	pkg, name := g.qualified(fun)
	return name == "Go" || g.summarised[name] || known.StartsIn(pkg, name)
}

func (g gate) qualified(expr ast.Expr) (pkgPath, name string) {
	selector, ok := expr.(*ast.SelectorExpr)
	if !ok {
		return "", ""
	}
	if pkg, ok := selector.X.(*ast.Ident); ok {
		pkgPath = g.paths[pkg.Name]
	}
	return pkgPath, selector.Sel.Name
}

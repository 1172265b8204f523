package model

import (
	"cmp"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/directive"
	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/summary"
)

// Facts is the only fact of Analyzer: a package fact, read from direct imports
// only. Those are the facts that every driver delivers, so all drivers agree.
type Facts struct {
	// Funcs is sorted by key.
	Funcs []FuncFact
	// Bodies holds the summaries that importers replay.
	Bodies summary.Library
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
		taught[factKey(pair.Start)] = pair.Summary()
	}
	return func(fn *types.Func) known.Summary {
		var abstract known.Summary
		key := factKey(fn)
		if facts := r.imported[fn.Pkg().Path()]; facts != nil {
			byKey := func(f FuncFact, key string) int { return cmp.Compare(f.Key, key) }
			if i, ok := slices.BinarySearchFunc(facts.Funcs, key, byKey); ok {
				abstract = facts.Funcs[i].Summary
			}
		}
		abstract.Start = cmp.Or(taught[key], abstract.Start)
		return abstract
	}
}

// importedBodies returns the summaries that the package can replay.
func (r *Result) importedBodies() *summary.Imports {
	var libraries []summary.Library
	for _, path := range slices.Sorted(maps.Keys(r.imported)) {
		if bodies := r.imported[path].Bodies; len(bodies) > 0 {
			libraries = append(libraries, bodies)
		}
	}
	return summary.NewImports(libraries)
}

func (f *Facts) isEmpty() bool { return len(f.Funcs)+len(f.Bodies) == 0 }

func (m *Model) facts(imports *summary.Imports) *Facts {
	facts := &Facts{}
	for _, pair := range m.pairs {
		facts.Funcs = append(facts.Funcs, FuncFact{factKey(pair.Start), m.Code.SummaryOf(pair.Start)})
	}
	var exported []*types.Func
	abstracts := map[*types.Func]known.Summary{}
	for _, fn := range m.Code.Funcs {
		obj, ok := fn.Object().(*types.Func)
		if ok && obj.Exported() && fn.Syntax() != nil && !code.IsForeign(fn) && m.Flow.Open(fn) {
			exported, abstracts[obj] = append(exported, obj), m.summarise(fn)
		}
	}
	facts.Bodies = summary.Export(m.Code, imports, exported, func(fn *types.Func) known.Summary {
		if abstract := abstracts[fn]; !abstract.IsZero() {
			return abstract
		}
		return m.Code.SummaryOf(fn)
	})
	for _, fn := range exported {
		abstract := abstracts[fn]
		if !facts.Bodies.Has(fn) {
			abstract.Stream = m.closesResult(m.Code.Method(fn))
		}
		if !abstract.IsZero() {
			facts.Funcs = append(facts.Funcs, FuncFact{factKey(fn), abstract})
		}
	}
	slices.SortStableFunc(facts.Funcs, func(a, b FuncFact) int { return cmp.Compare(a.Key, b.Key) })
	facts.Funcs = slices.CompactFunc(facts.Funcs, func(a, b FuncFact) bool { return a.Key == b.Key })
	return facts
}

// isStandard reports whether the package is part of the standard library, which has no facts.
// The path alone does not tell: a module may be named like a standard package.
func isStandard(pass *analysis.Pass) bool {
	first, _, _ := strings.Cut(pass.Pkg.Path(), "/")
	return known.IsStandardRoot(first) && (pass.Module == nil || pass.Module.Path == "" || pass.Module.Path == "std")
}

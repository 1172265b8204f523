package model

import (
	"cmp"
	"go/ast"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/directive"
	"github.com/lifecyclelint/lifecyclelint/internal/known"
)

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
		case *ast.TypeSpec:
			_, namesChannel := n.Type.(*ast.ChanType)
			found = found || namesChannel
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

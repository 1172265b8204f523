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
//
// In a body it looks for go statements and selected names. It looks closer only at one of at most MaxHelperBytes
// that has an arrow, a call for which IsHelperCall holds, or a loop and a call of a parameter or of yield;
// and at one of at most MaxForwarderBytes that calls a selected name.
func NeedsBodies(files []*ast.File, imported func(path string) *Facts) bool {
	isSmall := countFuncs(files) <= maxUtilityFuncs
	return slices.ContainsFunc(files, func(file *ast.File) bool {
		g := newGate(file, imported)
		g.isSmall = isSmall
		return directive.HasPair(file) || g.opens(file)
	})
}

// maxUtilityFuncs bounds the packages that are loaded just for an iterator or a lock's wrapper.
// Most large libraries have one, and loading them all would add half to the cost of a run.
const maxUtilityFuncs = 100

func countFuncs(files []*ast.File) int {
	count := 0
	for _, file := range files {
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Name.Name != "_" {
				count++
			}
		}
	}
	return count
}

// A gate recognises the syntax that can lead to a summary in one file.
type gate struct {
	// paths maps the likely name of an import to its path.
	paths map[string]string
	// starters holds the names of the imports' functions and methods that start something.
	starters map[string]bool
	// replayed holds the names of those whose summaries give one to their callers.
	replayed map[string]bool
	// isSmall is set for a package of at most maxUtilityFuncs functions.
	isSmall bool
}

func newGate(file *ast.File, imported func(path string) *Facts) gate {
	g := gate{paths: map[string]string{}, starters: map[string]bool{}, replayed: map[string]bool{}}
	for _, spec := range file.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		if spec.Name != nil {
			g.paths[spec.Name.Name] = importPath
		} else {
			g.paths[path.Base(importPath)] = importPath
		}
		facts := cmp.Or(imported(importPath), &Facts{})
		for _, fact := range facts.Funcs {
			if fact.Summary.Start != nil || fact.Summary.Stream {
				g.starters[fact.Key[strings.LastIndexAny(fact.Key, " .")+1:]] = true
			}
		}
		for i := range facts.Bodies {
			if decl := &facts.Bodies[i]; decl.Concurrent && decl.Path == importPath {
				g.replayed[decl.Name] = true
			}
		}
	}
	return g
}

func (g gate) opens(file *ast.File) bool {
	return contains(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.GoStmt:
			return true
		case *ast.TypeSpec:
			return holdsChannel(n.Type)
		case *ast.FuncDecl:
			return n.Name.IsExported() && g.sharesSignal(n.Type) || g.isHelper(n)
		case *ast.CallExpr:
			return g.starts(n.Fun)
		}
		return false
	})
}

func contains(root ast.Node, match func(ast.Node) bool) bool {
	found := false
	ast.Inspect(root, func(n ast.Node) bool {
		found = found || match(n)
		return !found
	})
	return found
}

// holdsChannel reports whether a type is a channel, or a struct with one. A range over that looks like any other.
func holdsChannel(t ast.Expr) bool {
	if s, ok := t.(*ast.StructType); ok {
		return slices.ContainsFunc(s.Fields.List, func(field *ast.Field) bool { return holdsChannel(field.Type) })
	}
	_, ok := t.(*ast.ChanType)
	return ok
}

// sharesSignal reports whether a function takes a channel of values, a lock or a handle, or returns a channel.
func (g gate) sharesSignal(fn *ast.FuncType) bool {
	for _, param := range fn.Params.List {
		if ch, ok := param.Type.(*ast.ChanType); ok {
			if _, isSignal := ch.Value.(*ast.StructType); ch.Dir != ast.RECV || !isSignal {
				return true
			}
		} else if pointer, ok := param.Type.(*ast.StarExpr); ok {
			if pkg, name := g.qualified(pointer.X); pkg == "sync" && name != "Map" && name != "Pool" {
				return true
			}
		} else if known.HandleStops(g.qualified(param.Type)) != nil {
			return true
		}
	}
	return slices.ContainsFunc(fieldsOf(fn.Results), func(result *ast.Field) bool { return holdsChannel(result.Type) })
}

func fieldsOf(list *ast.FieldList) []*ast.Field { return cmp.Or(list, &ast.FieldList{}).List }

func (g gate) starts(fun ast.Expr) bool {
	pkg, name := g.qualified(fun)
	return name == "Go" || g.starters[name] || known.StartsIn(pkg, name)
}

func (g gate) qualified(expr ast.Expr) (pkgPath, name string) {
	switch instance := expr.(type) {
	case *ast.IndexExpr:
		expr = instance.X
	case *ast.IndexListExpr:
		expr = instance.X
	}
	selector, ok := expr.(*ast.SelectorExpr)
	if !ok {
		return "", ""
	}
	if pkg, ok := selector.X.(*ast.Ident); ok {
		pkgPath = g.paths[pkg.Name]
	}
	return pkgPath, selector.Sel.Name
}

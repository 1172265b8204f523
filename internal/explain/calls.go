package explain

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/analysis"
)

// maxCallDepth is how many calls may lie between a finding and the start of a goroutine that it explains.
const maxCallDepth = 4

// A functionID names a declaration, closures included: "Run" or "Server.Run".
type functionID struct{ pkg, name string }

// A callGraph says which functions the linted code calls or passes on. To make a
// value counts as calling its methods, since that is all that an interface shows.
type callGraph struct {
	fromLine     map[place][]functionID
	fromFunction map[functionID][]functionID
}

func newCallGraph() callGraph {
	return callGraph{map[place][]functionID{}, map[functionID][]functionID{}}
}

func (g callGraph) addFile(pass *analysis.Pass, file *ast.File) {
	for _, decl := range file.Decls {
		caller := declaredBy(pass, decl)
		ast.PreorderStack(decl, nil, func(node ast.Node, parents []ast.Node) bool {
			callees := mentionedBy(pass.TypesInfo, node)
			if len(callees) == 0 {
				return true
			}
			if selector, ok := parents[len(parents)-1].(*ast.SelectorExpr); ok {
				node = selector // a finding is at the start of a chain of calls
			}
			position := pass.Fset.Position(node.Pos())
			at := place{position.Filename, position.Line}
			g.fromLine[at] = append(g.fromLine[at], callees...)
			g.fromFunction[caller] = append(g.fromFunction[caller], callees...)
			return true
		})
	}
}

func mentionedBy(info *types.Info, node ast.Node) []functionID {
	var ids []functionID
	switch node := node.(type) {
	case *ast.Ident:
		if function, ok := info.Uses[node].(*types.Func); ok && function.Pkg() != nil {
			ids = append(ids, idOf(function))
		}
	case *ast.CompositeLit:
		if named, ok := types.Unalias(info.TypeOf(node)).(*types.Named); ok {
			for method := range named.Origin().Methods() {
				ids = append(ids, idOf(method))
			}
		}
	}
	return ids
}

func declaredBy(pass *analysis.Pass, decl ast.Node) functionID {
	if decl, ok := decl.(*ast.FuncDecl); ok {
		if function, ok := pass.TypesInfo.Defs[decl.Name].(*types.Func); ok {
			return idOf(function)
		}
	}
	return functionID{pkg: pass.Pkg.Path()}
}

func idOf(function *types.Func) functionID {
	id := functionID{function.Pkg().Path(), function.Name()}
	if receiver := function.Signature().Recv(); receiver != nil {
		owner := types.Unalias(receiver.Type())
		if pointer, ok := owner.(*types.Pointer); ok {
			owner = types.Unalias(pointer.Elem())
		}
		if named, ok := owner.(*types.Named); ok {
			id.name = named.Obj().Name() + "." + id.name
		}
	}
	return id
}

// reach returns the functions to which a line leads.
func (g callGraph) reach(from place) map[functionID]bool {
	reached := map[functionID]bool{}
	level := g.fromLine[from]
	for range maxCallDepth + 1 {
		var next []functionID
		for _, id := range level {
			if !reached[id] {
				reached[id], next = true, append(next, g.fromFunction[id]...)
			}
		}
		level = next
	}
	return reached
}

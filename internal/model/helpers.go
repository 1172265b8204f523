package model

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
)

// The sizes up to which the gate takes a function's body, with its braces, for each kind of helper.
const (
	MaxHelperBytes    = 1500
	maxWrapperBytes   = 300
	MaxForwarderBytes = 100
)

// IsHelperCall reports whether the gate looks for calls of this name in the bodies of helpers.
func IsHelperCall(name string) bool {
	return name == "close" || name == "Wait" || name == "Done" || name == "Do" || isCancel(name) || isGuard(name)
}

func isCancel(name string) bool { return strings.HasPrefix(name, "cancel") }

// isGuard reports whether a call of this name looks like the use of a lock or an atomic flag.
func isGuard(name string) bool {
	switch strings.TrimSuffix(strings.TrimSuffix(name, "Int32"), "Uint32") {
	case "Lock", "RLock", "Unlock", "RUnlock", "Load", "Store", "Swap", "CompareAndSwap":
		return true
	}
	return false
}

// isHelper reports whether fn looks like a function that gets a summary, or that gives one to its callers.
func (g gate) isHelper(fn *ast.FuncDecl) bool {
	if fn.Body == nil || fn.Body.End()-fn.Body.Pos() > MaxHelperBytes {
		return false
	}
	if contains(fn.Body, func(n ast.Node) bool { return synchronises(fn, n) }) {
		return true
	}
	if !fn.Name.IsExported() {
		return false
	}
	size := fn.Body.End() - fn.Body.Pos()
	return size <= MaxForwarderBytes && g.forwards(fn) ||
		g.isSmall && (g.iterates(fn) || size <= maxWrapperBytes && (wrapsGuard(fn) || g.returnsContext(fn)))
}

// synchronises reports whether n looks like an operation on a channel, WaitGroup or cancel function.
func synchronises(fn *ast.FuncDecl, n ast.Node) bool {
	switch n := n.(type) {
	case *ast.SendStmt:
		return true
	case *ast.UnaryExpr:
		return n.Op == token.ARROW
	case *ast.CallExpr:
		switch fun := n.Fun.(type) {
		case *ast.Ident:
			return fun.Name == "close" && len(n.Args) == 1 || isCancel(fun.Name) && isParam(fn, fun)
		case *ast.SelectorExpr:
			name := fun.Sel.Name
			isOperation := len(n.Args) == 0 && (name == "Wait" || name == "Done") || isCancel(name)
			return isOperation && fn.Name.IsExported() && isParam(fn, rootOf(fun))
		}
	}
	return false
}

func rootOf(expr ast.Expr) ast.Expr {
	for {
		selector, ok := expr.(*ast.SelectorExpr)
		if !ok {
			return expr
		}
		expr = selector.X
	}
}

// isParam reports whether expr has the name of fn's receiver or of one of its parameters.
func isParam(fn *ast.FuncDecl, expr ast.Expr) bool {
	ident, ok := expr.(*ast.Ident)
	declares := func(field *ast.Field) bool {
		return slices.ContainsFunc(field.Names, func(name *ast.Ident) bool { return name.Name == ident.Name })
	}
	return ok && slices.ContainsFunc(slices.Concat(fieldsOf(fn.Recv), fn.Type.Params.List), declares)
}

// iterates reports whether fn calls a parameter or an iterator's yield, in a loop or beside a lock or Once.
func (g gate) iterates(fn *ast.FuncDecl) bool {
	takesFunc := slices.ContainsFunc(fn.Type.Params.List, func(param *ast.Field) bool {
		_, ok := param.Type.(*ast.FuncType)
		return ok
	})
	callsParam := func(n ast.Node) bool {
		call, ok := n.(*ast.CallExpr)
		if !ok {
			return false
		}
		ident, ok := call.Fun.(*ast.Ident)
		return ok && (ident.Name == "yield" || isParam(fn, ident))
	}
	return contains(fn.Body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			return contains(n, callsParam)
		case *ast.CallExpr:
			switch _, name := g.qualified(n.Fun); name {
			case "Lock", "RLock":
				return contains(fn.Body, callsParam)
			case "Do":
				return len(n.Args) == 1 && takesFunc && (isParam(fn, n.Args[0]) || contains(n, callsParam))
			}
		}
		return false
	})
}

// wrapsGuard reports whether fn is a method that takes and returns only flags, and calls only locks and atomics.
func wrapsGuard(fn *ast.FuncDecl) bool {
	isFlag := func(field *ast.Field) bool {
		name, ok := field.Type.(*ast.Ident)
		return ok && !(known.Vocabulary{"string", "any", "float64"}).In(name.Name)
	}
	if fn.Recv == nil || !All(fn.Type.Params.List, isFlag) || !All(fieldsOf(fn.Type.Results), isFlag) {
		return false
	}
	guards := false
	doesMore := contains(fn.Body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.IndexExpr, *ast.RangeStmt:
			return true
		case *ast.CallExpr:
			if fun, ok := n.Fun.(*ast.SelectorExpr); ok {
				guards = true
				return !isGuard(fun.Sel.Name)
			}
		}
		return false
	})
	return guards && !doesMore
}

// returnsContext reports whether fn is a getter for a context.
func (g gate) returnsContext(fn *ast.FuncDecl) bool {
	if fn.Recv == nil || fn.Type.Results.NumFields() != 1 || fn.Type.Params.NumFields() > 0 {
		return false
	}
	pkg, name := g.qualified(fn.Type.Results.List[0].Type)
	return pkg == "context" && name == "Context"
}

// forwards reports whether fn passes what it is given to what may be an import's function with a summary.
func (g gate) forwards(fn *ast.FuncDecl) bool {
	isGiven := func(expr ast.Expr) bool { return isParam(fn, rootOf(expr)) }
	return len(g.replayed) > 0 && contains(fn.Body, func(n ast.Node) bool {
		call, ok := n.(*ast.CallExpr)
		if !ok {
			return false
		}
		_, name := g.qualified(call.Fun)
		return g.replayed[name] && (isGiven(call.Fun) || slices.ContainsFunc(call.Args, isGiven))
	})
}

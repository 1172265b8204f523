package unjoined

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// enrol counts the goroutine in a WaitGroup, and reports whether it could.
func (w worker) enrol(m *model.Model, e *edit.Editor, group string) bool {
	stmt, ok := m.Syntax(w.thread.Spawn).(*ast.GoStmt)
	if !ok {
		return false
	}
	call := stmt.Call
	literal, isLiteral := call.Fun.(*ast.FuncLit)
	switch {
	case isLiteral && e.HasGo("go1.25") && len(call.Args) == 0 && literal.Type.Results == nil:
		e.ReplaceRange(stmt.Pos(), literal.Pos(), group+".Go(")
		e.ReplaceRange(literal.End(), call.End(), ")")
	case isLiteral:
		e.Before(stmt, group+".Add(1)")
		e.AtStart(literal.Body, "defer "+group+".Done()")
		return !slices.ContainsFunc(literal.Type.Params.List, func(param *ast.Field) bool {
			return hides(param, group)
		})
	case !isFixedCall(m, e, call):
		return false // its operands would be read later than they are now
	case e.HasGo("go1.25") && len(call.Args) == 0 && m.Info.Types[call].IsVoid():
		e.Replace(stmt, group+".Go("+e.Text(call.Fun)+")")
	case e.HasGo("go1.25"):
		e.Replace(stmt, group+".Go(func() { "+e.Text(call)+" })")
	default:
		e.Replace(stmt,
			e.Lines(stmt, group+".Add(1)", "go func() {", "\tdefer "+group+".Done()", "\t"+e.Text(call), "}()"))
	}
	return true
}

func hides(param *ast.Field, expr string) bool {
	root, _, _ := strings.Cut(expr, ".")
	return slices.ContainsFunc(param.Names, func(name *ast.Ident) bool { return name.Name == root })
}

// isFixedCall reports whether the function and the arguments of a call are the same whenever they are evaluated.
func isFixedCall(m *model.Model, e *edit.Editor, call *ast.CallExpr) bool {
	isCallee := e.IsFixed(call.Fun)
	switch fun := call.Fun.(type) {
	case *ast.Ident:
		_, isFunc := m.Info.Uses[fun].(*types.Func)
		isCallee = isCallee || isFunc
	case *ast.SelectorExpr:
		if method, ok := m.Info.Uses[fun.Sel].(*types.Func); ok {
			receiver := method.Signature().Recv()
			isCallee = receiver == nil || code.Pointee(receiver.Type()) != nil && e.IsFixed(fun.X)
		}
	}
	return isCallee &&
		model.All(call.Args, func(arg ast.Expr) bool { return e.IsFixed(arg) && !code.IsStruct(m.Info.TypeOf(arg)) })
}

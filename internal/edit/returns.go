package edit

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// Fails reports whether the last result of a return is plainly an error: a new one, a sentinel,
// or one that has just been tested.
func (e *Editor) Fails(ret *ast.ReturnStmt) bool {
	if len(ret.Results) == 0 {
		return false
	}
	err := ast.Unparen(ret.Results[len(ret.Results)-1])
	if call, ok := err.(*ast.CallExpr); ok {
		callee, _ := typeutil.Callee(e.m.Info, call).(*types.Func)
		if callee == nil {
			return false
		}
		if effect := e.m.Code.SummaryOf(callee.Origin()).Effect; effect != known.Wrap {
			return effect == known.NewError
		}
		err = call.Args[0]
	}
	check := model.Innermost[*ast.IfStmt](e.m, ret.Pos())
	isChecked := check != nil && check.Body == e.Parent(ret) && e.ChecksError(check, err) &&
		!Has[*ast.AssignStmt](check.Body, nil)
	return isChecked || e.isSentinel(err)
}

// isSentinel reports whether expr names an error that is a package variable, such as io.EOF.
func (e *Editor) isSentinel(expr ast.Expr) bool {
	if selector, ok := expr.(*ast.SelectorExpr); ok {
		expr = selector.Sel
	}
	v := e.Root(expr)
	return v != nil && v.Kind() == types.PackageVar && known.IsError(v.Type())
}

// ChecksError reports whether stmt is "if err != nil { ...; return }".
func (e *Editor) ChecksError(stmt ast.Stmt, err ast.Expr) bool {
	check, ok := stmt.(*ast.IfStmt)
	if !ok || check.Else != nil || len(check.Body.List) == 0 || e.Root(err) == nil {
		return false
	}
	cond, ok := check.Cond.(*ast.BinaryExpr)
	_, returns := check.Body.List[len(check.Body.List)-1].(*ast.ReturnStmt)
	return ok && returns && cond.Op == token.NEQ && e.Root(cond.X) == e.Root(err) &&
		e.Text(cond.X) == e.Text(err) && e.m.Info.Types[cond.Y].IsNil()
}

// OwnClose returns the first of the closes, if they are all that close a channel, are plain statements of the
// function that makes it, and use a name that keeps its value; or nil.
func (e *Editor) OwnClose(closes []*trace.Op) *ast.CallExpr {
	ch := closes[0].Object
	made := e.m.SoleMake(ch)
	isOwn := func(op *trace.Op) bool {
		call, _ := e.Call(op.Pos())
		return call != nil && trace.Does(trace.Close, ch)(op) && op.Callee() == nil && op.Frame == made.Frame &&
			!op.Deferred() && e.IsFixed(call.Args[0])
	}
	if made == nil || !model.All(closes, isOwn) || len(ch.Origins()[0].Returned) > 0 {
		return nil
	}
	call, _ := e.Call(closes[0].Pos())
	return call
}

// ReturnsWithout returns the returns of its function that start can reach without passing one of the closes.
func ReturnsWithout(start *trace.Op, closes []*trace.Op) []*trace.Op {
	return trace.Path{From: start, Avoid: model.Among(closes)}.All(start.Frame.Returns)
}

// CloseBefore repeats the OwnClose of a channel above some returns.
// The fix is spoiled if the channel may be closed already there, or if the results may need it open.
func (e *Editor) CloseBefore(returns, closes []*trace.Op) {
	call := e.OwnClose(closes)
	for _, leave := range returns {
		stmt, ok := e.Statement(leave.Pos()).(*ast.ReturnStmt)
		precedes := func(op *trace.Op) bool { return trace.Path{From: op, Keep: op.Object}.Reaches(leave) }
		if call == nil || !ok || !e.IsInert(stmt) || !e.IsVisible(call, stmt.Pos()) ||
			slices.ContainsFunc(closes, precedes) {
			e.spoiled = true
			return
		}
		e.Before(stmt, e.Text(call))
	}
}

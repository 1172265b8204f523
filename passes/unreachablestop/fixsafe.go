package unreachablestop

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// skipAssumes returns what a stop before some returns rests on. It is safe if each of them reports a failure, nobody
// else has seen the handle, and the stop only ends goroutines that have nothing to finish: all that goes is the leak.
func (s started) skipAssumes(m *model.Model, e *edit.Editor, h *namedHandle, leaves []*ssa.Return) string {
	who := model.FuncName(s.Site.Parent())
	switch {
	case !model.All(leaves, func(leave *ssa.Return) bool { return isFailure(m, e, leave) }):
		return endsWith(s.Site)
	case !s.isUnseen(m, e, h, leaves) || !s.servesNothingShared(m):
		return "nothing needs the work once " + who + " has failed"
	case !s.stopOnlySignals(m, h):
		return "the stop does no harm, and does not wait for long, where " + who + " fails"
	}
	return edit.Safe
}

// isFailure reports whether a return gives up because a step has failed.
// An error of the function's own may be a status.
func isFailure(m *model.Model, e *edit.Editor, leave *ssa.Return) bool {
	stmt, ok := e.Statement(leave.Pos()).(*ast.ReturnStmt)
	check := model.Innermost[*ast.IfStmt](m, leave.Pos())
	if !ok || check == nil || !givesUp(m, stmt) || !e.Fails(stmt) {
		return false
	}
	test, ok := check.Cond.(*ast.BinaryExpr)
	return ok && known.IsError(m.Info.TypeOf(test.X)) && e.ChecksError(check, test.X)
}

// isUnseen reports whether the handle is new, and is used for nothing but its start on the way to the returns.
func (s started) isUnseen(m *model.Model, e *edit.Editor, h *namedHandle, leaves []*ssa.Return) bool {
	variable := e.Root(h.base)
	declaration, _ := e.Statement(variable.Pos()).(*ast.AssignStmt)
	if declaration == nil || !edit.Spans(declaration, s.Site.Pos()) && !isNewThroughout(m, declaration.Rhs[0]) {
		return false
	}
	_, body := e.Func(s.Site.Pos())
	var end token.Pos // of the last statement that holds one of the returns, since that may be a loop
	for _, stmt := range body.List {
		if slices.ContainsFunc(leaves, func(leave *ssa.Return) bool { return edit.Spans(stmt, leave.Pos()) }) {
			end = stmt.End()
		}
	}
	return edit.Spans(body, variable.Pos()) && model.All(e.Uses(variable), func(use *ast.Ident) bool {
		stmt := e.Statement(use.Pos())
		isStop := slices.ContainsFunc(s.through(m, s.Handle.Fate.Stops), func(stop ssa.Instruction) bool {
			_, own := e.Call(stop.Pos())
			return own == stmt
		})
		return use.Pos() > end || edit.Spans(h.base, use.Pos()) || isStop
	})
}

// isNewThroughout reports whether expr is a literal that refers to nothing which was there before, but for functions.
func isNewThroughout(m *model.Model, expr ast.Expr) bool {
	switch expr := expr.(type) {
	case *ast.UnaryExpr:
		return expr.Op == token.AND && isNewThroughout(m, expr.X)
	case *ast.KeyValueExpr:
		return isNewThroughout(m, expr.Value) || isInput(m.Info.TypeOf(expr.Value))
	case *ast.CompositeLit:
		return model.All(expr.Elts, func(element ast.Expr) bool { return isNewThroughout(m, element) })
	case *ast.CallExpr:
		return m.Info.Types[expr.Fun].IsBuiltin()
	}
	return false
}

// isInput reports whether a value of type t is no state that some work could look after for others.
func isInput(t types.Type) bool { return isScalar(t) || code.IsFunc(t) || known.IsContext(t) }

// servesNothingShared reports whether the goroutines of the start are in sight, use only inputs,
// talk to nobody, and do nothing more once they are told to end.
func (s started) servesNothingShared(m *model.Model) bool {
	args := s.Site.Common().Args
	if s.result() == known.Receiver && len(args) > 0 {
		args = args[1:]
	}
	spawns := model.Filter(m.Ops(trace.Spawn), func(spawn *trace.Op) bool {
		for _, site := range spawn.Sites() {
			if site == s.Site {
				return true
			}
		}
		return false
	})
	isBusy := func(op *trace.Op) bool {
		if m.WaitsForSignal(op) || m.Notices(op) != nil {
			return (trace.Path{From: op}).Meets(trace.OfKind(trace.Call, trace.Store, trace.Put, trace.Delete))
		}
		isTalk := trace.OfKind(trace.Send, trace.Recv, trace.Close, trace.Cancel, trace.Done,
			trace.Spawn, trace.Hidden)(op)
		return isTalk && (op.Kind != trace.Recv || !code.IsClock(op.Object.Type()))
	}
	return len(spawns) > 0 && model.All(args, func(arg ssa.Value) bool { return isInput(arg.Type()) }) &&
		model.All(spawns, func(spawn *trace.Op) bool {
			t := spawn.Child
			return t.Frame != nil && !t.Has(isBusy) && !m.UsesGlobals(t.Frame.Func)
		})
}

// stopOnlySignals reports whether each way to stop the handle that a fix may write is in sight,
// and only gives a signal.
func (s started) stopOnlySignals(m *model.Model, h *namedHandle) bool {
	stops := s.stops(m)
	return len(stops) > 0 && model.All(stops, func(name string) bool {
		obj, _, _ := types.LookupFieldOrMethod(h.typ, true, m.Code.Types, name)
		method, _ := obj.(*types.Func)
		return method != nil && m.OnlySignals(m.Code.Method(method.Origin()))
	})
}

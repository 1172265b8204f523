package unreachablestop

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// fixOrphan defers the close of a local stop channel, where the work is only there to accompany its function.
func fixOrphan(m *model.Model, op *trace.Op, signals []*trace.Object) *verdict.Fix {
	e, made := edit.New(m, op.Pos()), m.SoleMake(signals[0])
	if made == nil || made.Object != signals[0] || made.Frame != op.Frame || len(made.Loops()) > 0 || !model.All(signals, signals[0].MayBe) {
		return nil
	}
	ch, declaration := e.VariableOf(signals[0].Value), e.Statement(made.Pos())
	if ch == nil || !edit.Declares(declaration) || code.Chan(ch.Type()).Dir() == types.RecvOnly || !e.IsBuiltin("close", declaration.End()) {
		return nil
	}
	site, _ := op.Instr.(ssa.CallInstruction)
	if !isErrand(m, site) || leavesBehind(op.Frame.Func) || len(signals[0].Origins()[0].Returned) > 0 {
		return nil // the work may be meant to go on after the function returns
	}
	if op.Kind == trace.Call && op.Object != nil && (op.Object.Value == nil || !model.IsLocal(op.Object.Value) || !isConfined(m, op.Object.Value)) {
		return nil // what is started belongs to others too
	}
	isOther := func(other *trace.Op) bool {
		return other.Kind == trace.Spawn && other.Frame == op.Frame && other != op && !slices.Contains(other.Args(), signals[0])
	}
	if op.Thread.Has(isOther) {
		return nil // another goroutine may need it
	}
	e.After(declaration, "defer close("+ch.Name()+")")
	return e.Fix("close "+ch.Name()+" when "+code.Outermost(op.Frame.Func).Name()+" returns", endsWith(op.Instr))
}

// fixUnclosed defers the close of a stop channel if the function always means to close it last,
// and otherwise adds it before each failure that lacks it.
func fixUnclosed(m *model.Model, op *trace.Op, firers []*trace.Op) *verdict.Fix {
	e, ch := edit.New(m, op.Pos()), firers[0].Object
	isOwnClose := func(firer *trace.Op) bool {
		call, _ := e.Call(firer.Pos())
		return call != nil && firer.Kind == trace.Close && firer.Callee() == nil && firer.Object == ch && firer.Frame == op.Frame && !firer.Deferred()
	}
	made := m.SoleMake(ch)
	if made == nil || made.Frame != op.Frame || len(made.Loops()) > 0 || !model.All(firers, isOwnClose) || len(ch.Origins()[0].Returned) > 0 {
		return nil // something else may close it
	}
	closing, _ := e.Call(firers[0].Pos())
	if !e.IsFixed(closing.Args[0]) {
		return nil
	}
	isFinal := func(firer *trace.Op) bool {
		list, _ := e.Siblings(e.Statement(firer.Pos()))
		return len(list) > 1 && e.IsLast(e.Statement(firer.Pos())) && !(trace.Path{From: firer}).Meets(func(next *trace.Op) bool {
			return next.Frame.Within(op.Frame) && (*trace.Op).Waits(next)
		})

	}
	unclosed := trace.Path{From: op, Avoid: model.Among(firers)}
	leaves := unclosed.All(func(other *trace.Op) bool { return other.Kind == trace.Return && other.Frame == op.Frame })
	if !model.All(leaves, func(leave *trace.Op) bool {
		stmt, ok := e.Statement(leave.Pos()).(*ast.ReturnStmt)
		return ok && (givesUp(m, stmt) || !leavesBehind(op.Frame.Func)) && e.IsInert(stmt) && e.IsVisible(closing, stmt.Pos())
	}) {
		return nil // the work may be meant to go on after one of those returns
	}
	if declaration := e.Statement(made.Pos()); model.All(firers, isFinal) && e.IsVisible(closing, declaration.End()) {
		for _, firer := range firers {
			e.Delete(e.Statement(firer.Pos()))
		}
		e.After(declaration, "defer "+e.Text(closing))
		return e.Fix("defer "+e.Text(closing), endsWith(op.Instr))
	}
	for _, leave := range leaves {
		if len(leave.Before(model.Among(firers), nil)) > 0 {
			return nil // on some paths it would be closed twice
		}
		e.Before(e.Statement(leave.Pos()), e.Text(closing))
	}
	return e.Fix("call "+e.Text(closing)+" before the returns that lack it", endsWith(op.Instr))
}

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
	if made == nil || made.Object != signals[0] || made.Frame != op.Frame || len(made.Loops()) > 0 ||
		!model.All(signals, signals[0].MayBe) {
		return nil
	}
	ch, declaration := e.VariableOf(signals[0].Value), e.Statement(made.Pos())
	if ch == nil || !edit.Declares(declaration) || code.Chan(ch.Type()).Dir() == types.RecvOnly ||
		!e.IsBuiltin("close", declaration.End()) {
		return nil
	}
	site, _ := op.Instr.(ssa.CallInstruction)
	if !isErrand(m, site) || leavesBehind(op.Frame.Func) || len(signals[0].Origins()[0].Returned) > 0 {
		return nil // the work may be meant to go on after the function returns
	}
	if op.Kind == trace.Call && op.Object != nil &&
		(op.Object.Value == nil || !model.IsLocal(op.Object.Value) || !isConfined(m, op.Object.Value)) {
		return nil // what is started belongs to others too
	}
	isOther := func(other *trace.Op) bool {
		return other.Kind == trace.Spawn && other.Frame == op.Frame && other != op &&
			!slices.Contains(other.Args(), signals[0])
	}
	if op.Thread.Has(isOther) {
		return nil // another goroutine may need it
	}
	e.After(declaration, "defer close("+ch.Name()+")")
	return e.Fix("close "+ch.Name()+" when "+code.Outermost(op.Frame.Func).Name()+" returns", endsWith(op.Instr))
}

// fixUnclosed defers the close of a stop channel if the function always means to close it last,
// and otherwise adds it before each failure that lacks it.
func fixUnclosed(m *model.Model, op *trace.Op, closes []*trace.Op) *verdict.Fix {
	e := edit.New(m, op.Pos())
	closing, made := e.OwnClose(closes), m.SoleMake(closes[0].Object)
	if closing == nil || made.Frame != op.Frame || len(made.Loops()) > 0 {
		return nil // something else may close it
	}
	leaves := edit.ReturnsWithout(op, closes)
	if !model.All(leaves, func(leave *trace.Op) bool {
		stmt, ok := e.Statement(leave.Pos()).(*ast.ReturnStmt)
		return ok && (givesUp(m, stmt) || !leavesBehind(op.Frame.Func)) && !isChosen(m, leave.Instr)
	}) {
		return nil // the work may be meant to go on after one of those returns
	}
	isFinal := func(own *trace.Op) bool {
		list, _ := e.Siblings(e.Statement(own.Pos()))
		waits := func(next *trace.Op) bool { return next.Frame.Within(op.Frame) && next.Waits() }
		return len(list) > 1 && e.IsLast(e.Statement(own.Pos())) && !(trace.Path{From: own}).Meets(waits)
	}
	if declaration := e.Statement(made.Pos()); model.All(closes, isFinal) && e.IsVisible(closing, declaration.End()) {
		for _, own := range closes {
			e.Delete(e.Statement(own.Pos()))
		}
		e.After(declaration, "defer "+e.Text(closing))
		return e.Fix("defer "+e.Text(closing), endsWith(op.Instr))
	}
	e.CloseBefore(leaves, closes)
	return e.Fix("call "+e.Text(closing)+" before the returns that lack it", endsWith(op.Instr))
}

package donespin

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// No fix of this rule is safe. Leaving a loop also ends the work of its other arms,
// and an arm that is switched off may have been meant to end it.

// fixArm makes a Done arm leave its loop, or switches it off if the loop is meant to go on.
func fixArm(m *model.Model, recv *trace.Op) *verdict.Fix {
	e := edit.New(m, recv.Pos())
	arm := e.Arm(recv)
	if arm == nil {
		return nil
	}
	body, stray := arm.Body, lastJump(arm.Body)
	if stray != nil {
		body = body[:len(body)-1]
	}
	breaks := stray != nil && stray.Tok == token.BREAK
	if !breaks && outlastsSignal(m, e, recv) {
		return fixOff(m, e, recv)
	}
	loop := loopToLeave(m, e, recv)
	if loop == nil || slices.ContainsFunc(body, edit.Jumps) {
		return nil // with a jump, the arm chooses to stay in some cases
	}
	if windsUpInside(m, recv, loop) {
		return nil // a new way out would skip what ends the input
	}
	// A break, or an outcome that the arm records, shows that the code after the loop is ready for this.
	goesOn := breaks || edit.Has(arm, func(assign *ast.AssignStmt) bool { return assign.Tok == token.ASSIGN })
	exit := exitFrom(e, loop, goesOn, contextOf(m, e, recv))
	switch {
	case exit == "":
		return nil
	case stray != nil:
		e.Replace(stray, exit)
	default:
		e.AtEndOfArm(arm, exit)
	}
	return e.Fix("leave the loop with "+exit, "the loop has nothing left to do once "+m.Name(recv)+" is ready")
}

// windsUpInside reports whether the loop has work of its own to do when it finds its input closed.
func windsUpInside(m *model.Model, recv *trace.Op, loop ast.Stmt) bool {
	isWork := func(op *trace.Op) bool {
		return trace.OfKind(trace.Call, trace.Send, trace.Close)(op) && !op.Deferred() && edit.Runs(loop, op)
	}
	return recv.Thread.Has(func(closed *trace.Op) bool {
		return closed.Kind == trace.Branch && closed.Frame == recv.Frame && m.Notices(closed) != nil &&
			(trace.Path{From: closed, Avoid: recv.Select.Is}).Meets(isWork)
	})
}

// lastJump returns the break or continue, with no label, that ends a list; or nil.
func lastJump(list []ast.Stmt) *ast.BranchStmt {
	if len(list) > 0 {
		if jump, ok := list[len(list)-1].(*ast.BranchStmt); ok && jump.Label == nil {
			return jump
		}
	}
	return nil
}

// contextOf returns the source of the context whose Done channel recv reads, or "".
func contextOf(m *model.Model, e *edit.Editor, recv *trace.Op) string {
	if call, ok := m.Operand(recv).(*ast.CallExpr); ok {
		if done, ok := call.Fun.(*ast.SelectorExpr); ok &&
			known.IsContext(m.Info.TypeOf(done.X)) && e.Root(done.X) != nil {
			return e.Text(done.X)
		}
	}
	return ""
}

// exitFrom returns the statement that leaves a loop, or "" if that would take a result which has to be invented.
// With goesOn, the code after the loop may run.
func exitFrom(e *edit.Editor, loop ast.Stmt, goesOn bool, ctx string) string {
	signature, body := e.Func(loop.Pos())
	results, stmt := signature.Results(), e.Statement(loop.Pos())
	isFinal := body.List[len(body.List)-1] == stmt
	switch {
	case results.Len() == 0 && e.IsLast(stmt):
		return "return"
	case isEndless(loop) &&
		slices.ContainsFunc(e.Following(stmt), func(next ast.Stmt) bool { return isRisky(e, next, loop) }):
		return ""
	case !isFinal && (goesOn || results.Len() == 0 && isEndless(loop)):
		if labelled, ok := stmt.(*ast.LabeledStmt); ok {
			return "break " + labelled.Label.Name
		}
		label := edit.FreshAmong(e, "loop", loop, receivesInLoop)
		e.Insert(loop.Pos(), e.Lines(loop, label+":", ""))
		return "break " + label
	case ctx != "" && results.Len() == 1 && known.IsError(results.At(0).Type()) && e.IsLast(stmt) &&
		(!goesOn || results.At(0).Name() == ""):
		return "return " + ctx + ".Err()"
	}
	return ""
}

// isRisky reports whether a statement after an endless loop could go wrong in ways of its own.
// It may never have run, and the model does not see dead code.
func isRisky(e *edit.Editor, stmt, loop ast.Stmt) bool {
	closesInput := func(call *ast.CallExpr) bool {
		return e.Text(call.Fun) == "close" &&
			edit.Has(loop, func(receive *ast.UnaryExpr) bool { return e.Text(receive.X) == e.Text(call.Args[0]) })
	}
	return edit.Has[*ast.SelectStmt](stmt, nil) || edit.Has(stmt, closesInput)
}

func receivesInLoop(stmt ast.Stmt) bool {
	return isLoop(stmt) && edit.Has(stmt, func(receive *ast.UnaryExpr) bool { return receive.Op == token.ARROW })
}

func isLoop(node ast.Node) bool {
	_, isFor := node.(*ast.ForStmt)
	_, isRange := node.(*ast.RangeStmt)
	return isFor || isRange
}

func isEndless(loop ast.Stmt) bool {
	plain, ok := loop.(*ast.ForStmt)
	return ok && plain.Cond == nil
}

// loopToLeave returns the loop around recv, if leaving it harms nobody; or nil.
func loopToLeave(m *model.Model, e *edit.Editor, recv *trace.Op) ast.Stmt {
	if !model.All(m.Copies(recv), func(op *trace.Op) bool { return mayLeave(m, op) }) {
		return nil
	}
	return loopAround(m, e, recv)
}

// loopAround returns the innermost loop around recv in its own function, or nil.
func loopAround(m *model.Model, e *edit.Editor, recv *trace.Op) ast.Stmt {
	loop, _ := model.First(m.Enclosing(recv.Pos()), isLoop).(ast.Stmt)
	if _, body := e.Func(recv.Pos()); loop == nil || !edit.Spans(body, loop.Pos()) {
		return nil
	}
	return loop
}

func mayLeave(m *model.Model, recv *trace.Op) bool {
	loops := recv.Loops()
	if len(loops) != 1 || loops[0].Frame != recv.Frame {
		return false // an outer loop would spin instead
	}
	for _, op := range model.Filter(recv.Thread.Ops, loops[0].Has) {
		isOwed := op.Kind == trace.Unlock && slices.ContainsFunc(recv.Held(), func(lock *trace.Op) bool {
			return lock.Object == op.Object && loops[0].Has(lock)
		})
		if isOwed || op.Kind == trace.Hidden {
			return false // the rest of the round must run
		}
		if op.Kind == trace.Recv && op.Object != recv.Object && !m.Outlives(op) {
			return false // even a spinning loop keeps its senders from blocking
		}
	}
	return !m.ClosesUnderSender(recv)
}

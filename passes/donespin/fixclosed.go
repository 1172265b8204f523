package donespin

import (
	"go/ast"
	"go/token"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// fixClosed tests whether a channel is closed, and then leaves the loop or switches the arm off.
func fixClosed(m *model.Model, recv *trace.Op) *verdict.Fix {
	e := edit.New(m, recv.Pos())
	arm := e.Arm(recv)
	receive, _ := e.Statement(recv.Pos()).(*ast.AssignStmt)
	if arm != nil {
		receive, _ = arm.Comm.(*ast.AssignStmt)
	}
	if receive == nil || receive.Tok != token.DEFINE || len(receive.Rhs) != 1 || receive.Rhs[0].Pos() != recv.Pos() {
		return nil // there is no place for an ok
	}
	lines, assumption := onClose(m, e, recv)
	if lines == nil {
		return nil
	}
	message := "stop receiving from " + m.Name(recv) + " once it is closed"
	if len(receive.Lhs) == 2 {
		if !mendTest(e, arm, receive, lines) {
			return nil
		}
		return e.Fix(message, assumption)
	}
	ok := e.FreshLocal("ok", recv.Pos())
	e.Insert(receive.Lhs[0].End(), ", "+ok)
	test := []string{"if !" + ok + " {"}
	for _, line := range lines {
		test = append(test, "\t"+line)
	}
	if test = append(test, "}"); arm != nil {
		e.AtStartOfArm(arm, test...)
	} else {
		e.After(receive, test...)
	}
	return e.Fix(message, assumption)
}

// mendTest mends "if !ok { continue }", or a break there that leaves only the select, and reports whether it could.
func mendTest(e *edit.Editor, arm *ast.CommClause, receive *ast.AssignStmt, lines []string) bool {
	next := e.Next(receive)
	if arm != nil && len(arm.Body) > 0 {
		next = arm.Body[0]
	}
	test, ok := next.(*ast.IfStmt)
	if !ok || e.Text(test.Cond) != "!"+e.Text(receive.Lhs[1]) || lastJump(test.Body.List) == nil {
		return false
	}
	jump := lastJump(test.Body.List)
	e.Replace(jump, e.Lines(jump, lines...))
	return true
}

// onClose returns what the loop should do when the channel of recv is closed, or nil; and what that assumes.
func onClose(m *model.Model, e *edit.Editor, recv *trace.Op) (lines []string, assumption string) {
	hasExit := slices.ContainsFunc(recv.OtherCases(), func(rival *trace.Op) bool {
		return m.WaitsForSignal(rival) && !m.NeverReady(rival.Object) && !(trace.Path{From: rival}).Reaches(recv.Select)
	})
	// If no other arm brings work or cleans up, the loop is over.
	isOver := model.All(recv.OtherCases(), func(rival *trace.Op) bool { return onlyLeaves(m, e, rival, recv) })
	if loop := loopToLeave(m, e, recv); loop != nil && isOver && (!hasExit || !keepsSomethingUp(recv)) {
		assumption = "the loop has nothing left to do once " + m.Name(recv) + " is closed"
		if exit := exitFrom(e, loop, true, ""); exit != "" {
			return []string{exit}, assumption
		}
		if lines := outcome(m, e, recv, loop); lines != nil {
			return lines, assumption
		}
	}
	if !hasExit || e.Next(e.Statement(recv.Pos())) != nil {
		return nil, "" // the loop could be left waiting on nothing, or a continue would skip something
	}
	if off := switchOff(m, e, recv); off != "" {
		return []string{off, "continue"}, "the loop is meant to go on without " + m.Name(recv)
	}
	return nil, ""
}

// onlyLeaves reports whether an arm waits for a signal, and then does nothing but stop the source of recv.
func onlyLeaves(m *model.Model, e *edit.Editor, rival, recv *trace.Op) bool {
	return m.WaitsForSignal(rival) && model.All(e.Arm(rival).Body, func(stmt ast.Stmt) bool {
		stopsSource := recv.Thread.Has(func(op *trace.Op) bool {
			return model.CallsStop(op) && op.Object == m.Source(recv.Object) && edit.Runs(stmt, op)
		})
		return stopsSource ||
			e.IsInert(stmt) && !edit.Has[*ast.SendStmt](stmt, nil) && !edit.Has[*ast.AssignStmt](stmt, nil)
	})
}

// keepsSomethingUp reports whether the function of a loop defers the stop of something that its caller gives it.
func keepsSomethingUp(recv *trace.Op) bool {
	return recv.Thread.Has(func(op *trace.Op) bool {
		if !model.CallsStop(op) || !op.Deferred() || op.Frame != recv.Frame || op.Object == nil {
			return false
		}
		_, isGiven := op.Object.Root().Value.(*ssa.Parameter)
		return isGiven && !known.IsWatch(op.Object.Type())
	})
}

// outcome returns the lines that end a function which is all one loop, and returns just an error; or nil.
// The end of the input is a success only if the function has no other.
func outcome(m *model.Model, e *edit.Editor, recv *trace.Op, loop ast.Stmt) []string {
	signature, body := e.Func(loop.Pos())
	results := signature.Results()
	if results.Len() != 1 || !known.IsError(results.At(0).Type()) || body.List[len(body.List)-1] != loop {
		return nil
	}
	var lines []string
	var cancelled *ast.ReturnStmt
	for _, rival := range recv.OtherCases() {
		if ctx, arm := contextOf(m, e, rival), e.Arm(rival).Body; ctx != "" && len(arm) > 0 {
			if ret, ok := arm[len(arm)-1].(*ast.ReturnStmt); ok && e.IsVisible(ret, recv.Pos()) {
				// Cancellation may be what closed it, and then the result stays what it was.
				cancelled, lines = ret, []string{"if " + ctx + ".Err() != nil {", "\t" + e.Text(ret), "}"}
			}
		}
	}
	maySucceed := func(ret *ast.ReturnStmt) bool {
		return !e.Fails(ret) && (ret != cancelled || !edit.Has[*ast.CallExpr](ret, nil))
	}
	if !edit.Has(loop, maySucceed) && !m.IsStream(recv.Object) {
		return append(lines, "return nil")
	}
	text := strconv.Quote(m.Name(recv) + " was closed")
	return append(lines, "return "+e.Qualified("errors", "New", recv.Pos())+"("+text+")")
}

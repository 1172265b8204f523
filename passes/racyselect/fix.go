package racyselect

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// fixDropped drops the Done arm where the send cannot block for ever, or can be given a slot.
func fixDropped(m *model.Model, send, done *trace.Op) *verdict.Fix {
	e := edit.New(m, send.Pos())
	sendArm, doneArm := e.Arm(send), e.Arm(done)
	sel, _ := e.Statement(send.Pos()).(*ast.SelectStmt)
	if sel == nil || sendArm == nil || doneArm == nil || len(send.OtherCases()) > 1 {
		return nil
	}
	if !givesUp(e, doneArm) || e.Orphans(doneArm) {
		return nil // the arm does more than give up, or is the last use of a variable
	}
	if slices.ContainsFunc(sendArm.Body, edit.Declares) || edit.Has[*ast.BranchStmt](sendArm, nil) {
		return nil // the body would mean something else outside the select
	}
	copies, message := m.Copies(send), "send without the "+m.Name(done)+" arm"
	if !model.All(copies, m.ClosesAfter) {
		return nil
	}
	// Safe if there is room, or a reader on its way: the select could always have chosen the send.
	assumption := edit.Safe
	if !model.All(copies, func(op *trace.Op) bool { return m.HasRoom(op.Object) || m.IsAwaited(op) }) {
		made := m.SoleMake(send.Object)
		if made == nil || len(copies) > 1 || len(m.Copies(made)) > 1 ||
			len(m.On(send.Object, trace.Send)) > 1 || m.NeedsHandshake(send) {
			return nil // a buffer would change more than this send
		}
		message += ", into a buffer of " + e.Resize(made, m.MostSends(send.Object))
		assumption = "the sender may go on before its value is read"
	}
	inSight := func(op *trace.Op) bool { return m.IsOnlyUsedInSight(op.Object) }
	if !model.All(copies, inSight) || !e.IsInert(m.Operand(done)) {
		assumption = cmp.Or(assumption, "the send never has to wait for a reader that has left")
	}
	e.Unwrap(sel, sendArm)
	return e.Fix(message, assumption)
}

// givesUp reports whether an arm does nothing but log and return.
func givesUp(e *edit.Editor, arm *ast.CommClause) bool {
	_, isBare := arm.Comm.(*ast.ExprStmt)
	return isBare && model.All(arm.Body, func(stmt ast.Stmt) bool {
		_, isCall := stmt.(*ast.ExprStmt)
		_, isReturn := stmt.(*ast.ReturnStmt)
		return (isCall || isReturn) && e.IsInert(stmt)
	})
}

// fixAccepted looks at the signal on its own: after a semaphore is acquired, or before a value is queued.
func fixAccepted(m *model.Model, send, done *trace.Op) *verdict.Fix {
	e := edit.New(m, send.Pos())
	sendArm, doneArm := e.Arm(send), e.Arm(done)
	sel, _ := e.Statement(send.Pos()).(*ast.SelectStmt)
	if sel == nil || sendArm == nil || doneArm == nil || !refuses(e, doneArm) {
		return nil // the arm is too much to repeat
	}
	if edit.Has(doneArm.Comm, func(call *ast.CallExpr) bool { return len(call.Args) > 0 }) {
		return nil // a second evaluation may give another signal
	}
	check := []string{"select {", "case " + e.Text(doneArm.Comm) + ":"}
	var refusal []string
	for _, stmt := range doneArm.Body {
		refusal = append(refusal, "\t"+e.Text(stmt))
	}
	refusal = append(refusal, "default:", "}")
	if !isSemaphore(m, send) {
		e.Before(sel, slices.Concat(check, refusal)...)
		// Safe if the test skips no work: it refuses only where the select could have done so.
		assumption := edit.Safe
		if !model.All(sel.Body.List, func(arm ast.Stmt) bool { return hasPlainOperands(e, arm) }) {
			assumption = "the operands of the select need not be evaluated when it refuses"
		}
		return e.Fix("test "+m.Name(done)+" on its own before the select", assumption)
	}
	semaphore := m.Operand(send)
	if ch := code.Chan(m.Info.TypeOf(semaphore)); ch == nil || ch.Dir() != types.SendRecv || e.Root(semaphore) == nil {
		return nil // the slot cannot be given back from here
	}
	e.AtStartOfArm(sendArm, slices.Concat(check, []string{"\t<-" + e.Text(semaphore)}, refusal)...)
	return e.Fix("test "+m.Name(done)+" again after the send, and give the slot back",
		"only the holder of a slot in "+m.Name(send)+" ever frees it")
}

// hasPlainOperands reports whether nothing happens when the operands of a select's arm are evaluated.
func hasPlainOperands(e *edit.Editor, arm ast.Stmt) bool {
	clause, _ := arm.(*ast.CommClause)
	switch comm := clause.Comm.(type) {
	case *ast.SendStmt:
		return e.IsInert(comm)
	case *ast.ExprStmt:
		receive, ok := comm.X.(*ast.UnaryExpr)
		return ok && e.IsInert(receive.X)
	}
	return clause.Comm == nil
}

// refuses reports whether an arm only gives up, and ends by returning.
func refuses(e *edit.Editor, arm *ast.CommClause) bool {
	return givesUp(e, arm) && len(arm.Body) > 0 && edit.Returns(arm.Body[len(arm.Body)-1])
}

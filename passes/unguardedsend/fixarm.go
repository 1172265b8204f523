package unguardedsend

import (
	"go/ast"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// fixOwnArm gives a send the arm with which its goroutine already ends on a signal, so that it ends in its author's way.
func fixOwnArm(m *model.Model, send, watch *trace.Op) *verdict.Fix {
	if watch == nil || watch.Kind != trace.Recv || watch.Frame != send.Frame || send.Select != nil || !m.ClosesAfter(send) {
		return nil
	}
	e := edit.New(m, send.Pos())
	stmt, isSend := e.Statement(send.Pos()).(*ast.SendStmt)
	arm := e.Arm(watch)
	if !isSend || stmt.Arrow != send.Pos() || arm == nil || !canReturn(e, send, stmt) || len(send.Held()) > 0 || len(watch.Held()) > 0 {
		return nil
	}
	_, isBare := arm.Comm.(*ast.ExprStmt)
	if !isBare || len(arm.Body) == 0 || e.Text(arm.Body[len(arm.Body)-1]) != "return" || edit.Has[*ast.BranchStmt](arm, nil) ||
		!e.IsInert(m.Operand(watch)) || !e.IsVisible(arm, stmt.Pos()) {
		return nil
	}
	var body []string
	for _, step := range arm.Body {
		body = append(body, "\t"+e.Text(step))
	}
	return giveUpOn(e, stmt, e.Text(m.Operand(watch)), body)
}

// sharedWatch returns where the sender watches the signal that keeps every reader away, if those are methods
// that callers would otherwise call again; or nil.
func sharedWatch(m *model.Model, s *model.Stranding) *trace.Op {
	return s.Send.Thread.Find(func(watch *trace.Op) bool {
		return m.WaitsForSignal(watch) && len(s.Exits) > 0 && !slices.ContainsFunc(s.Exits, func(exit model.ReaderExit) bool {
			return exit.Owns || exit.Branch.Thread.Role != trace.Entry || !m.WaitsForSignal(exit.Branch) || !exit.Branch.Object.MayBe(watch.Object)
		})
	})
}

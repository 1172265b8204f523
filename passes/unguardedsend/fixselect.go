package unguardedsend

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// fixSelect lets the send give up on the signal on which its reader leaves.
func fixSelect(m *model.Model, s *model.Stranding) *verdict.Fix {
	e, send := edit.New(m, s.Send.Pos()), s.Send
	signal := ""
	for _, copied := range m.Copies(send) {
		previous := signal
		if signal = escapeFor(m, e, copied); signal == "" || previous != "" && signal != previous {
			return nil // no one signal suits every caller
		}
	}
	if send.Select != nil {
		return fixEscape(m, e, send, signal)
	}
	stmt, ok := e.Statement(send.Pos()).(*ast.SendStmt)
	if !ok || stmt.Arrow != send.Pos() {
		return nil // the send is in a dependency, or has a label
	}
	var body []string
	switch after := (trace.Path{From: send}); {
	case after.Reaches(send) && canReturn(e, send, stmt), leavesAnyway(m, e, send, signal):
		body = []string{"\treturn"}
	case after.Reaches(send):
		return nil // the loop must be left, and a return would skip something
	case after.Meets((*trace.Op).Waits) || !e.IsLast(stmt) || hasResults(send):
		return nil // what follows may count on the value having been taken
	}
	return giveUpOn(e, stmt, signal, body)
}

// giveUpOn puts a send in a select, whose other arm runs body on the signal.
func giveUpOn(e *edit.Editor, send *ast.SendStmt, signal string, body []string) *verdict.Fix {
	e.Insert(send.Pos(), e.Lines(send, "select {", "case "))
	e.Insert(send.End(), e.Lines(send, slices.Concat([]string{":", "case <-" + signal + ":"}, body, []string{"}"})...))
	return e.Fix("give up the send on "+signal, dropsValue(signal))
}

// fixEscape has a select watch the reader's signal, in place of the context from which that is derived.
func fixEscape(m *model.Model, e *edit.Editor, send *trace.Op, signal string) *verdict.Fix {
	escape := send.OtherCases()[0]
	arm := e.Arm(escape)
	if len(send.OtherCases()) > 1 || arm == nil || e.Orphans(arm) {
		return nil
	}
	if _, isBare := arm.Comm.(*ast.ExprStmt); !isBare || m.ReportsEnd(escape, escape.Object) {
		return nil // the arm asks the old context for its error, which would be nil
	}
	e.Replace(m.Operand(escape), signal)
	return e.Fix("select on "+signal+", as the reader does", dropsValue(signal))
}

// dropsValue is the assumption of a new way out. It is never safe: it can win while the reader would still have read.
func dropsValue(signal string) string { return "the value is of no use once " + signal + " is ready" }

// escapeFor returns the words, at the send, for the one signal on which all of its readers leave; or "".
func escapeFor(m *model.Model, e *edit.Editor, send *trace.Op) string {
	s, _ := m.Stranded(send)
	if s == nil || len(s.Exits) != 1 || !m.ClosesAfter(send) {
		return ""
	}
	if !s.Capacity.IsZero() && send.Thread.Role == trace.Entry {
		return "" // the send could win against a signal that has fired
	}
	turn := s.Readers[0].Thread.Find(func(op *trace.Op) bool {
		isCue := m.WaitsForSignal(op) && op.Select == s.Readers[0].Select || isFire(op) && m.IsSignal(op.Object)
		return isCue && leavesOnlyOn(m, s, op.Object)
	})
	if turn == nil || m.WaitsForSignal(turn) && passesForComplete(m, s, turn.Object) {
		return ""
	}
	if own := ownWords(m, e, send, turn.Object); own != "" {
		return own
	}
	signal, t := e.Spell(turn.Object, send.Frame, send.Pos())
	if signal == "" {
		signal, t = sibling(m, e, turn, s.Readers[0], send)
	}
	switch {
	case signal == "" || turn.Object.Writes().Changes():
		return ""
	case known.IsContext(t):
		return signal + ".Done()"
	case code.Chan(t) != nil:
		return signal
	}
	return ""
}

// ownWords returns the operand with which the sender's function watches a signal in some other place, or "".
func ownWords(m *model.Model, e *edit.Editor, send *trace.Op, signal *trace.Object) string {
	watch := send.Thread.Find(func(op *trace.Op) bool {
		return op.Frame == send.Frame && m.WaitsForSignal(op) && op.Object == signal && m.Operand(op) != nil
	})
	if watch == nil || !e.IsInert(m.Operand(watch)) || !e.IsVisible(m.Operand(watch), send.Pos()) {
		return ""
	}
	return e.Text(m.Operand(watch))
}

// passesForComplete reports whether a sender that gives up would close the channel, and the reader could then see
// the close before the signal, and return what it has as if that were all.
func passesForComplete(m *model.Model, s *model.Stranding, signal *trace.Object) bool {
	reader := s.Readers[0]
	if !hasResults(reader) || !(trace.Path{From: s.Send}).Meets(trace.Does(trace.Close, s.Send.Object)) {
		return false
	}
	return reader.Thread.Has(func(closed *trace.Op) bool {
		checks := func(op *trace.Op) bool { return m.Probed(op) == signal }
		succeeds := func(op *trace.Op) bool {
			ret := model.Innermost[*ast.ReturnStmt](m, op.Pos())
			return reader.Frame.Returns(op) && ret != nil && !edit.Has[*ast.CallExpr](ret, nil)
		}
		return closed.Kind == trace.Branch && m.Notices(closed) == reader.Object &&
			(trace.Path{From: closed, Avoid: model.Either(checks, reader.Choice().Is)}).Meets(succeeds)
	})
}

// leavesAnyway reports whether the next thing that the goroutine does after a send is a select,
// in which it simply returns on the signal.
func leavesAnyway(m *model.Model, e *edit.Editor, send *trace.Op, signal string) bool {
	next := (trace.Path{From: send}).To(func(op *trace.Op) bool { return op.Kind != trace.Defer })
	if next == nil || next.Frame != send.Frame || hasResults(send) || send.Repeats() {
		return false
	}
	return slices.ContainsFunc(next.Cases, func(done *trace.Op) bool {
		if !m.WaitsForSignal(done) || m.Operand(done) == nil || e.Text(m.Operand(done)) != signal {
			return false
		}
		body := e.Arm(done).Body
		return len(body) == 1 && e.Text(body[0]) == "return"
	})
}

// sibling returns the signal as a field of the sender's struct,
// if the reader has it and the channel from one struct; or "".
func sibling(m *model.Model, e *edit.Editor, turn, read, send *trace.Op) (string, types.Type) {
	operand := m.Operand(turn)
	if done, ok := operand.(*ast.CallExpr); ok {
		if method, ok := done.Fun.(*ast.SelectorExpr); ok && known.IsContext(m.Info.TypeOf(method.X)) {
			operand = method.X
		}
	}
	signal, _ := operand.(*ast.SelectorExpr)
	from, _ := m.Operand(read).(*ast.SelectorExpr)
	to, _ := m.Operand(send).(*ast.SelectorExpr)
	if signal == nil || from == nil || to == nil || !e.IsFixed(signal) || !e.IsFixed(to) ||
		e.Text(signal.X) != e.Text(from.X) {
		return "", nil
	}
	if !types.Identical(m.Info.TypeOf(from.X), m.Info.TypeOf(to.X)) || from.Sel.Name != to.Sel.Name {
		return "", nil
	}
	return e.Text(to.X) + "." + signal.Sel.Name, m.Info.TypeOf(signal)
}

// leavesOnlyOn reports whether the reader reads on for as long as a value can come,
// until it sees or gives the signal, and no longer.
func leavesOnlyOn(m *model.Model, s *model.Stranding, signal *trace.Object) bool {
	isRead, reader := model.Among(s.Readers), s.Readers[0]
	isSignal := func(op *trace.Op) bool { return m.Notices(op) == signal || isFire(op) && op.Object == signal }
	isWatched := model.All(s.Readers, func(read *trace.Op) bool {
		return slices.ContainsFunc(read.OtherCases(), isSignal)
	})
	isReadersOwn := !m.ReleasedUnseen(signal) &&
		model.All(m.Releases(signal), func(firer *trace.Op) bool { return firer.Thread == reader.Thread })
	if !isWatched && !isReadersOwn {
		return false // the sender could give up on a reader that still waits
	}
	isSingle := isOne(m.MostSends(s.Send.Object))
	mayLeave := func(op *trace.Op) bool {
		return isSignal(op) || m.Notices(op) == reader.Object || isSingle && isRead(op)
	}
	stays := trace.Path{From: s.Send.Thread.SpawnIn(reader.Thread), Thread: reader.Thread, Avoid: mayLeave}
	if stays.Meets(trace.OfKind(trace.Exit, trace.Wait, trace.Hidden)) {
		return false
	}
	return !slices.ContainsFunc(model.Filter(reader.Thread.Ops, isSignal), func(op *trace.Op) bool {
		return (trace.Path{From: op, Keep: reader.Object}).Meets(isRead)
	})
}

func isFire(op *trace.Op) bool { return op.Kind == trace.Close || op.Kind == trace.Cancel }

// canReturn reports whether a return at the send ends the goroutine, and skips nothing but more rounds of its loop.
func canReturn(e *edit.Editor, send *trace.Op, stmt ast.Stmt) bool {
	_, body := e.Func(stmt.Pos())
	if send.Thread.Role != trace.Goroutine || send.Frame != send.Thread.Frame || hasResults(send) {
		return false
	}
	if edit.IndexOf(body.List, send) != len(body.List)-1 {
		return false
	}
	return !(trace.Path{From: send}).Meets(func(op *trace.Op) bool {
		return !op.Deferred() && trace.OfKind(trace.Unlock, trace.Done, trace.Close, trace.Cancel, trace.Hidden)(op)
	})

}

func hasResults(op *trace.Op) bool { return op.Frame.Func.Signature.Results().Len() > 0 }

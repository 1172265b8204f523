package stuckwait

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// fixDone defers the goroutine's Done.
func fixDone(m *model.Model, wait *trace.Op, dones []*trace.Op) *verdict.Fix {
	if slices.ContainsFunc(dones[0].Thread.Ops, trace.OfKind(trace.Spawn)) {
		return nil // it may hand its Done to another goroutine
	}
	return deferAll(m, wait.Pos(), dones, m.Who(wait)+" may go on without the work that the goroutine gives up")
}

// endWords name a channel whose close says that something is over, whether or not it went well.
var endWords = slices.Concat(known.SignalWords, known.Vocabulary{"finished", "exited", "ended"})

// fixClose defers the goroutine's close, or adds the close that its starter skips.
func fixClose(m *model.Model, reported token.Pos, firers []*trace.Op) *verdict.Fix {
	if !model.All(firers, trace.OfKind(trace.Close)) {
		return nil // a zero value would pass for an answer
	}
	closing := firers[0]
	ch, t := closing.Object, closing.Thread
	if ch.Maker() == t && len(ch.Origins()) == 1 && len(ch.Origins()[0].Returned) == 0 {
		return closeOnFailures(m, reported, firers)
	}
	switch sends := m.Near(closing, trace.Send); {
	case len(sends) == 0 && !endWords.In(m.Name(closing)):
		return nil // the close may say that all went well
	case !model.All(sends, func(send *trace.Op) bool { return send.Thread == t && !send.Deferred() }):
		return nil // a sender may come later
	case m.SoleMake(ch) == nil || len(ch.Origins().Closers()) > len(firers) || m.Multiple(t, ch):
		return nil // something else may close it
	case ch.Maker() == nil:
		return nil // a retry may be meant to use the same channel
	}
	return deferAll(m, reported, firers, "no reader takes the close of "+m.Name(closing)+" to mean that all went well")
}

// closeOnFailures has a function that feeds its own workers close their channel also where it fails.
func closeOnFailures(m *model.Model, reported token.Pos, closes []*trace.Op) *verdict.Fix {
	e, closing := edit.New(m, reported), closes[0]
	isFeeder := func(send *trace.Op) bool { return send.Thread == closing.Thread || send.Thread.IsCallback() }
	readers := m.Near(closing, trace.Recv)
	call := e.OwnClose(closes)
	if call == nil || len(readers) == 0 || !model.All(m.Near(closing, trace.Send), isFeeder) {
		return nil // a sender may come later
	}
	start := readers[0].Thread.SpawnIn(closing.Thread)
	if start == nil || start.Frame != closing.Frame {
		return nil
	}
	e.CloseBefore(edit.ReturnsWithout(start, closes), closes)
	return e.Fix("call "+e.Text(call)+" before the returns that lack it",
		"no reader takes the close of "+m.Name(closing)+" to mean that all went well")
}

// fixUnstarted closes the channel in an else branch of the test that starts its goroutine.
func fixUnstarted(m *model.Model, recv *trace.Op, firers []*trace.Op, turn *trace.Op) *verdict.Fix {
	e, closing := edit.New(m, recv.Pos()), firers[0]
	spawn, origins := closing.Thread.Spawn, closing.Object.Origins()
	isStartedHere := func(op *trace.Op) bool { return op.Thread.Spawn != nil && op.Thread.Spawn.IsCopy(spawn) }
	isArm := func(reader *trace.Op) bool { return reader.Select != nil }
	test, ok := e.Statement(turn.Pos()).(*ast.IfStmt)
	switch {
	case !ok || test.Else != nil || e.InLoop(test) || edit.Jumps(test),
		!slices.Contains(test.Body.List, e.Statement(spawn.Pos())):
		return nil // the test is not all that decides
	case closing.Kind != trace.Close || !closing.Deferred() && !endWords.In(m.Name(recv)):
		return nil // the close may say that all went well
	case m.SoleMake(closing.Object) == nil || len(origins.Closers()) > 1 || len(origins.Senders()) > 0:
		return nil
	case !model.All(m.Copies(closing), isStartedHere):
		return nil // the goroutine may be started later
	case slices.ContainsFunc(m.On(closing.Object, trace.Recv), isArm):
		return nil // a select may be watching for the goroutine's death
	}
	ch := spellInStarter(m, e, closing, test.End())
	if ch == "" || !e.IsBuiltin("close", test.End()) {
		return nil
	}
	e.Insert(test.End(), e.Lines(test, " else {", "\tclose("+ch+")", "}"))
	return e.Fix("close "+ch+" where the goroutine is not started",
		"no reader takes the close to mean that the goroutine has run")
}

// spellInStarter returns the words, at pos in the function that starts a goroutine, for what that closes; or "".
func spellInStarter(m *model.Model, e *edit.Editor, closing *trace.Op, pos token.Pos) string {
	starter, method := closing.Thread.Spawn.Frame, closing.Thread.Frame
	ch, _ := e.Spell(closing.Object, starter, pos)
	field, isField := m.Operand(closing).(*ast.SelectorExpr)
	if ch != "" || !isField || method.Receiver() == nil || e.Root(field) != method.Func.Params[0].Object() {
		return ch
	}
	if owner, _ := e.Spell(method.Receiver(), starter, pos); owner != "" {
		return owner + strings.TrimPrefix(e.Text(field), e.Root(field).Name())
	}
	return ""
}

// deferAll replaces calls that each end a goroutine by one defer at its top.
// It is never safe: the waiter goes on as if the work were done, and that can be worse than a hang.
func deferAll(m *model.Model, reported token.Pos, ops []*trace.Op, assumption string) *verdict.Fix {
	e, t := edit.New(m, reported), ops[0].Thread
	_, body := e.Func(ops[0].Pos())
	if t.Has(func(op *trace.Op) bool { return op.Kind == trace.Hidden || op.Deferred() && op.Waits() }) {
		return nil // a deferred call may wait for what now comes after it
	}
	var text string
	for _, op := range ops {
		call, stmt := e.Call(op.Pos())
		if call == nil || op.Deferred() || !e.IsLast(stmt) || text != "" && text != e.Text(call) {
			return nil // it is meant to come before something else
		}
		if !model.All(m.Copies(op), isWholeGoroutine) {
			return nil // the function may be called again after it gives up
		}
		if list, _ := e.Siblings(stmt); len(list) == 1 || op.Frame != ops[0].Frame {
			return nil // an empty block would be left
		}
		if !e.IsFixed(m.Operand(op)) || !e.IsVisible(call, body.List[0].Pos()) ||
			op.Kind == trace.Close && op.Callee() != nil {
			return nil
		}
		text = e.Text(call)
		e.Delete(stmt)
	}
	e.AtStart(body, "defer "+text)
	return e.Fix("defer "+text, assumption)
}

// isWholeGoroutine reports whether the function of op is all that its goroutine runs.
func isWholeGoroutine(op *trace.Op) bool {
	return op.Thread.Role == trace.Goroutine && op.Frame == op.Thread.Frame
}

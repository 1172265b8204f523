package sendonclosed

import (
	"go/ast"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

func fix(m *model.Model, send, closing *trace.Op) *verdict.Fix {
	ch := send.Object
	if ch != closing.Object || m.SoleMake(ch) == nil || len(ch.Origins().Closers()) > 1 || len(m.Copies(closing)) > 1 ||
		closing.Callee() != nil {
		return nil // there is more to the channel than these two
	}
	return edit.Best(closeAfterWait(m, send, closing), leaveOpen(m, send, closing))
}

// closeAfterWait swaps the close with the Wait for the senders that follows it.
func closeAfterWait(m *model.Model, send, closing *trace.Op) *verdict.Fix {
	e := edit.New(m, send.Pos())
	_, stmt := e.Call(closing.Pos())
	wait := (trace.Path{From: closing}).To(trace.OfKind(trace.Wait))
	if stmt == nil || closing.Deferred() || wait == nil || wait.Deferred() {
		return nil
	}
	if _, next := e.Call(wait.Pos()); next == nil || next != e.Next(stmt) {
		return nil
	}
	if !model.All(m.On(send.Object, trace.Send), func(op *trace.Op) bool { return m.Joins(op)(wait) }) {
		return nil // it does not wait for every sender
	}
	readers := model.ThreadsOf(m.On(send.Object, trace.Recv))
	isMember := func(t *trace.Thread) bool { return slices.Contains(m.Members(wait), t) }
	lendsChannel := func(t *trace.Thread) bool {
		return t.Has(func(op *trace.Op) bool {
			return op.Kind == trace.Call && slices.Contains(op.Args(), send.Object)
		})
	}
	if slices.ContainsFunc(readers, isMember) || slices.ContainsFunc(m.Members(wait), lendsChannel) {
		return nil // it waits for a reader too, which needs the close
	}
	if !m.HasRoom(send.Object) && !m.IsAwaited(send) {
		return nil // the senders, and so the Wait, could block
	}
	e.After(e.Next(stmt), e.Move(stmt))
	name := m.Name(closing)
	assumption := "nothing that " + m.Name(wait) + " waits for needs " + name + " to be closed first"
	if isOwnQueue(m, closing) {
		assumption = edit.Safe // the only reader is in the Wait, so nobody can tell that the close comes later
	}
	return e.Fix("close "+name+" after the wait for its senders", assumption)
}

// leaveOpen removes a close that nothing can notice.
func leaveOpen(m *model.Model, send, closing *trace.Op) *verdict.Fix {
	e, readers := edit.New(m, send.Pos()), m.On(send.Object, trace.Recv)
	_, stmt := e.Call(closing.Pos())
	if stmt == nil || send.Object.Origins().Exposed(flow.Any) || len(readers) == 0 {
		return nil
	}
	if !model.All(readers, func(reader *trace.Op) bool {
		return reader.Thread == closing.Thread && !(trace.Path{From: closing, Keep: send.Object}).Reaches(reader)
	}) {
		return nil // a reader may be waiting for it
	}
	if !m.Outlives(readers[0]) {
		return nil // a late sender would block instead
	}
	list, _ := e.Siblings(stmt)
	if _, isDeferred := stmt.(*ast.DeferStmt); len(list) == 1 && !isDeferred {
		return nil
	}
	e.Delete(stmt)
	assumption := "a late sender leaves by another case of its select"
	if isOwnQueue(m, closing) {
		assumption = edit.Safe // no receive comes after the close, and a send that met it now finds room
	}
	return e.Fix("leave "+m.Name(closing)+" open, since nothing waits for the close", assumption)
}

// isOwnQueue reports whether a channel has room for every value, and is read by its closer alone.
func isOwnQueue(m *model.Model, closing *trace.Op) bool {
	ch := closing.Object
	return m.HasRoom(ch) && m.IsOnlyUsedInSight(ch) && !m.Multiple(closing.Thread, ch) &&
		model.All(m.On(ch, trace.Recv), func(reader *trace.Op) bool { return reader.Thread == closing.Thread }) &&
		!slices.ContainsFunc(m.On(ch, trace.Send), m.Recovers)
}

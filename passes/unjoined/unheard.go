package unjoined

import (
	"fmt"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
)

// unheard reports a goroutine that announces its end, when nobody listens:
// the join was planned, and the function that ends its life does not make it.
func unheard(m *model.Model, spawn *trace.Op) *report.Finding {
	t := spawn.Child
	isAnnouncement := func(op *trace.Op) bool {
		return op.Kind == trace.Done || op.Kind == trace.Close && op.Deferred() && code.IsSignal(op.Object.Type())
	}
	announcement := t.Find(func(op *trace.Op) bool { return isAnnouncement(op) && op.Frame == t.Frame })
	if announcement == nil || isAwaited(m, announcement.Object, nil) || announcement.Object.Field == nil || isAwaitedAtEnd(m, t) {
		return nil
	}
	who, ending := "", (trace.Path{From: spawn}).To(func(op *trace.Op) bool {
		return m.WaitsForSignal(op) && isCancellation(m, op, spawn.Thread.Frame)
	})
	if stoppers := m.Stoppers(model.ThreadOwner(t)); ending != nil {
		who = m.ThreadName(spawn.Thread)
	} else if len(stoppers) > 0 {
		who, ending = m.ThreadName(stoppers[0]), stoppers[0].Find(trace.OfKind(trace.Return))
	} else {
		return nil
	}
	name := m.Name(announcement)
	return &report.Finding{
		Pos:     m.At(spawn),
		Message: fmt.Sprintf("%s returns without waiting for %s: it signals %s when it ends, but nothing waits for that", who, m.ThreadName(t), name),
		Steps:   []report.Step{m.Step(announcement, "the goroutine signals its end here"), m.Step(ending, who+" goes on from here without it")},
		Advice:  "wait for " + name + " before " + who + " returns",
		// Tests may be what waits for a stopped goroutine.
		Strict: ending.Thread != spawn.Thread,
	}
}

// isAwaited reports whether a thread other than except may wait for a WaitGroup or channel.
func isAwaited(m *model.Model, o *trace.Object, except *trace.Thread) bool {
	return o.Origins().Exposed(flow.Receive) ||
		slices.ContainsFunc(m.On(o, trace.Wait, trace.Recv), func(op *trace.Op) bool { return op.Thread != except })
}

// isAwaitedAtEnd reports whether t is joined in some other way.
func isAwaitedAtEnd(m *model.Model, t *trace.Thread) bool {
	return t.Group != nil && isAwaited(m, t.Group, nil) || t.Find(func(op *trace.Op) bool {
		isLast := op.Kind == trace.Done || op.Kind == trace.Close || op.Kind == trace.Send
		return isLast && op.Frame == t.Frame && op.Object.Maker() != t && isAwaited(m, op.Object, t)
	}) != nil
}

// detachedStop reports a goroutine that stops a part of its owner, when the owner's own stop method does not wait for it.
func detachedStop(m *model.Model, spawn *trace.Op) *report.Finding {
	t, stoppers := spawn.Child, m.Stoppers(model.ThreadOwner(spawn.Child))
	stop := t.Find(func(op *trace.Op) bool {
		return op.Kind == trace.Call && op.Callee() != nil && model.IsStopName(op.Callee().Name())
	})
	if stop == nil || len(stoppers) == 0 || t.Group != nil || t.Find(model.Either(
		trace.OfKind(trace.Done), trace.OfKind(trace.Close), trace.OfKind(trace.Send), trace.OfKind(trace.Recv),
	)) != nil {
		return nil
	}
	who := m.ThreadName(stoppers[0])
	finding := worker{thread: t, cleanup: stop}.finding(m, who, report.Step{Pos: stoppers[0].Frame.Func.Pos(), Text: who + " does not wait for it"})
	finding.Strict = true
	return finding
}

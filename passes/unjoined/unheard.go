package unjoined

import (
	"fmt"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
)

// unheard reports a goroutine that announces its end, when nobody listens:
// the join was planned, and the function that ends its life does not make it.
func unheard(m *model.Model, spawn *trace.Op) *report.Finding {
	t := spawn.Child
	announcement := t.Find(func(op *trace.Op) bool {
		isLast := op.Kind == trace.Done || op.Kind == trace.Close && op.Deferred() && code.IsSignal(op.Object.Type())
		return isLast && op.Frame == t.Frame && op.Object.Field != nil
	})
	if announcement == nil || isAwaited(m, announcement.Object, nil) || isJoinedOtherwise(m, t) {
		return nil
	}
	ending := (trace.Path{From: spawn}).To(func(op *trace.Op) bool { return isCancellation(m, op, spawn.Thread.Frame) })
	if stoppers := m.Stoppers(model.ThreadOwner(t)); ending == nil && len(stoppers) > 0 {
		ending = stoppers[0].Find(stoppers[0].Frame.Returns)
	}
	if ending == nil {
		return nil
	}
	who, name := m.ThreadName(ending.Thread), m.Name(announcement)
	return &report.Finding{
		Pos: m.At(spawn),
		Message: fmt.Sprintf("%s returns without waiting for %s: it signals %s when it ends, but nothing waits for that",
			who, m.ThreadName(t), name),
		Steps: []report.Step{
			m.Step(announcement, "the goroutine signals its end here"), m.Step(ending, who+" goes on from here without it"),
		},
		Advice: "wait for " + name + " before " + who + " returns",
		// Tests may be what waits for a stopped goroutine.
		Strict: ending.Thread != spawn.Thread,
	}
}

func isJoinedOtherwise(m *model.Model, t *trace.Thread) bool {
	return t.Group != nil && isAwaited(m, t.Group, nil) || t.Has(func(op *trace.Op) bool {
		return isAnnouncement(op) && op.Frame == t.Frame && op.Object.Maker() != t && isAwaited(m, op.Object, t)
	})
}

// detachedStop reports a goroutine that stops a part of its owner, when the owner's own stop method does not wait for it.
func detachedStop(m *model.Model, spawn *trace.Op) *report.Finding {
	t := spawn.Child
	w := worker{thread: t, cleanup: t.Find(model.CallsStop)}
	if w.cleanup == nil || t.Group != nil || t.Has(model.Either(isAnnouncement, trace.OfKind(trace.Recv))) {
		return nil
	}
	stop := m.StopMethod(model.ThreadOwner(t))
	if stop == nil {
		return nil
	}
	finding := w.finding(m, stop.Name(), nil, report.Step{Pos: stop.Pos(), Text: stop.Name() + " does not wait for it"})
	finding.Strict = true
	return finding
}

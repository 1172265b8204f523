package unjoined

import (
	"fmt"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

var (
	joinForgotten = verdict.Default.Reason("join-forgotten", "")

	maybeForTests = verdict.Strict.Reason("maybe-for-tests", "it matters only if {name} is there for more than tests to wait on")
	stopMayLast   = verdict.Strict.Reason("stop-may-last", "it matters only if callers count on that part being stopped too")
)

// unheard reports a goroutine that announces its end, when nobody listens:
// the join was planned, and the function that ends its life does not make it.
func unheard(m *model.Model, spawn *trace.Op) verdict.Verdict {
	t := spawn.Child
	announcement := t.Find(func(op *trace.Op) bool {
		return (op.Kind == trace.Done || closesLast(m, op)) && !op.Repeats()
	})
	if t.Group != nil && spawn.Summary().Effect == known.Go && (t.Group.IsOwned() || known.Is(t.Group.Type(), "sync", "WaitGroup")) {
		announcement = spawn
	}
	if announcement == nil || isAwaited(m, announcement.Object, nil) || len(announcement.Object.Origins().Receivers()) > 0 || isJoinedOtherwise(m, t) {
		return verdict.Verdict{}
	}
	if announcement.Object.Maker() != nil && announcement.Object.IsReturned() { // each caller decides whether to wait
		return verdict.Verdict{}
	}
	ending := (trace.Path{From: spawn}).To(func(op *trace.Op) bool { return m.AwaitsCancellation(op, spawn.Thread.Frame) })
	if group := announcement.Object; ending == nil && !group.IsOwned() && group.Maker() == spawn.Thread {
		ending = (trace.Path{From: spawn}).To(group.Frame.Returns)
	}
	if stops := m.Stops(model.ThreadOwner(t)); ending == nil && len(stops) > 0 {
		ending = stops[0].Find(stops[0].Frame.Returns)
	}
	if ending == nil {
		return verdict.Verdict{}
	}
	who, name := m.Who(ending), m.Name(announcement)
	v := verdict.Verdict{
		Pos:     m.At(spawn),
		Reason:  joinForgotten,
		Harm:    verdict.Loss,
		Message: fmt.Sprintf("%s returns without waiting for %s: it signals %s when it ends, but nothing waits for that", who, m.ThreadName(t), name),
		Steps:   []verdict.Step{m.Step(announcement, "the goroutine signals its end here"), m.Step(ending, who+" goes on from here without it")},
		Advice:  "wait for " + name + " before " + who + " returns",
	}
	if ending.Thread != spawn.Thread && announcement.Kind == trace.Close && !t.Has(trace.OfKind(trace.Call)) {
		return m.Demote(v, model.Evidence{Reason: maybeForTests, At: announcement})
	}
	return v
}

// closesLast reports whether op closes a signal when its goroutine has nothing more to do.
func closesLast(m *model.Model, op *trace.Op) bool {
	if op.Kind != trace.Close || !code.IsSignal(op.Object.Type()) || m.IsLibrarys(op) {
		return false
	}
	return op.DeferredIn(op.Thread.Frame) || op.Frame == op.Thread.Frame && !(trace.Path{From: op}).Meets((*trace.Op).Waits)
}

func isJoinedOtherwise(m *model.Model, t *trace.Thread) bool {
	return t.Group != nil && isAwaited(m, t.Group, nil) || t.Has(func(op *trace.Op) bool {
		return isAnnouncement(op) && op.Frame == t.Frame && op.Object.Maker() != t && isAwaited(m, op.Object, t)
	})
}

// detachedStop reports a goroutine that stops a part of its owner, when the owner's own stop method does not wait for it.
func detachedStop(m *model.Model, spawn *trace.Op) verdict.Verdict {
	t := spawn.Child
	w := worker{thread: t, cleanup: t.Find(model.CallsStop)}
	stop := m.StopMethod(model.ThreadOwner(t))
	if stop == nil || w.cleanup == nil || t.Group != nil || t.Has(model.Either(isAnnouncement, trace.OfKind(trace.Recv))) {
		return verdict.Verdict{}
	}
	return m.Demote(w.finding(m, stop.Name(), nil, verdict.Step{Pos: stop.Pos(), Text: stop.Name() + " does not wait for it"}), model.Evidence{Reason: stopMayLast})
}

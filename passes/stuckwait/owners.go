package stuckwait

import (
	"fmt"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

var clockStopped = verdict.Default.Reason("clock-stopped", "")

// stoppedClock reports a goroutine that waits on a timer or ticker as if stopping it closed its channel.
func stoppedClock(m *model.Model, recv *trace.Op) verdict.Verdict {
	if recv.Select != nil || !code.IsClock(recv.Object.Type()) || recv.Thread.Role != trace.Goroutine || len(recv.Held()) > 0 {
		return verdict.Verdict{}
	}
	drains := slices.ContainsFunc(recv.Conditions(), func(cond *trace.Op) bool { return cond.Kind == trace.Branch && cond.Cond.Subject().Name() == "Stop" })
	stop := m.ClockStop(recv)
	if !stop.IsValid() || drains {
		return verdict.Verdict{}
	}
	return rate(m, verdict.Verdict{
		Pos:     m.At(recv),
		Reason:  clockStopped,
		Message: fmt.Sprintf("receive from %s blocks forever once it is stopped: Stop does not close the channel", m.Name(recv)),
		Steps:   []verdict.Step{m.Started(recv.Thread), {Pos: m.Start(stop), Text: "it is stopped, or handed out to be stopped, here"}},
		Advice:  "select on a done channel as well, and close that where the timer is stopped",
	}, recv)
}

// skippedClose reports a goroutine that closes the channel which it hands out on some of its ways out only.
func skippedClose(m *model.Model, closing *trace.Op) verdict.Verdict {
	t, origins := closing.Thread, closing.Object.Origins()
	if t.Role != trace.Goroutine || len(origins) != 1 || len(origins[0].Returned) == 0 || origins[0].Leaked&flow.Fire != 0 || code.IsForeign(t.Frame.Func) {
		return verdict.Verdict{}
	}
	closes, sends := m.Near(closing, trace.Close), t.Find(trace.Does(trace.Send, closing.Object))
	if len(model.ThreadsOf(closes)) > 1 || sends == nil || !sends.Repeats() {
		return verdict.Verdict{}
	}
	o, why := omission(m, t, model.Among(closes), nil)
	if why.Found() {
		return m.SpareFor(why)
	}
	isMake := func(op *trace.Op) bool { return op.Kind == trace.Make && op.Object.Origins().Meets(origins) }
	if made := t.Find(isMake); made != nil && !(trace.Path{From: made}).Reaches(o.Branch) {
		return verdict.Verdict{} // it has no consumer yet
	}
	// A consumer that has cancelled, or that is sent an error, need not wait for the close.
	if o.Return == nil || m.WaitsForSignal(o.Branch) || (trace.Path{From: o.Branch}).Meets(trace.OfKind(trace.Send)) ||
		o.Branch.Kind == trace.Branch && o.Branch.Cond.Context() != nil {
		return verdict.Verdict{}
	}
	return verdict.Verdict{
		Pos:     m.At(o.Return),
		Reason:  skipsRelease,
		Harm:    verdict.Hang,
		Message: fmt.Sprintf("consumers of %s can wait forever: %s returns here without closing it", m.Name(closing), m.ThreadName(t)),
		Steps:   []verdict.Step{m.Started(t), m.Step(closing, "it is closed here, on another way out")},
		Advice:  "defer the close",
		Fix:     fixClose(m, o.Return.Pos(), closes),
	}
}

// endlessLoops reports the methods that run as goroutines with no way out, though their owner has a stop.
func endlessLoops(m *model.Model) []verdict.Verdict {
	var verdicts []verdict.Verdict
	for _, leak := range model.Filter(m.Leaks(), m.IsUnstoppableMethod) {
		stop := leak.End.Name()
		verdicts = append(verdicts, m.Rate(verdict.Verdict{
			Pos:     m.Start(leak.Pos()),
			Reason:  neverReleased,
			Message: fmt.Sprintf("the goroutine that runs %s has no way out, so %s cannot end it", m.ThreadName(leak.Goroutine), stop),
			Steps:   []verdict.Step{{Pos: leak.End.Pos(), Text: stop + " leaves it running"}},
			Advice:  "leave the loop on a context or channel that " + stop + " ends",
		}, leak))
	}
	return m.Wanted(verdicts)
}

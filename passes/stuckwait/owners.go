package stuckwait

import (
	"cmp"
	"fmt"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
)

// stoppedClock reports a goroutine that waits on a timer or ticker as if stopping it closed its channel.
func stoppedClock(m *model.Model, recv *trace.Op) *report.Finding {
	clock := cmp.Or(recv.Object.Owner, m.Source(recv.Object))
	if !code.IsClock(recv.Object.Type()) || !known.HasMethod(clock.Type(), "Stop") || recv.Thread.Role != trace.Goroutine {
		return nil
	}
	drains := slices.ContainsFunc(recv.Conditions(), func(cond *trace.Op) bool { return cond.Kind == trace.Branch && cond.Test.Subject().Name() == "Stop" })
	stop := stopOf(m, clock, recv)
	if holdsOffStop := len(recv.Held()) > 0; stop == nil || drains || holdsOffStop {
		return nil
	}
	name := m.Name(recv)
	return &report.Finding{
		Pos:     m.At(recv),
		Message: fmt.Sprintf("receive from %s blocks forever once it is stopped: Stop does not close the channel", name),
		Steps:   []report.Step{m.Started(recv.Thread), {Pos: m.Start(stop.Pos()), Text: "it is stopped, or handed out to be stopped, here"}},
		Advice:  "select on a done channel as well, and close that where the timer is stopped",
		Strict:  m.OncePerProcess(recv.Thread.Spawn),
	}
}

// stopOf returns a call that stops clock from outside the goroutine that receives, or nil.
func stopOf(m *model.Model, clock *trace.Object, recv *trace.Op) ssa.Instruction {
	var custody *model.Custody
	switch {
	case clock.Field != nil:
		custody = m.KeptIn(clock.Field, []string{"Stop"})
	case clock.Call() != nil && clock.Frame.Thread != recv.Thread:
		custody = m.Follow(clock.Value, []string{"Stop"})
	default:
		return nil
	}
	for _, stop := range slices.Concat(custody.Stops, custody.Handovers) {
		if _, isReturned := stop.(*ssa.Return); isReturned && clock.Field == nil {
			return stop
		}
		if code.CalleeName(stop) == "Stop" && !recv.Thread.Runs(stop.Parent()) && !resets(stop.Parent()) {
			return stop
		}
	}
	return nil
}

func resets(fn *ssa.Function) bool {
	for instr := range code.Instrs(fn) {
		if code.CalleeName(instr) == "Reset" {
			return true
		}
	}
	return false
}

// skippedClose reports a goroutine that closes the channel which it hands out on some of its ways out only.
func skippedClose(m *model.Model, closing *trace.Op) *report.Finding {
	t, origins := closing.Thread, closing.Object.Origins()
	if t.Role != trace.Goroutine || len(origins) != 1 || len(origins[0].Returned) == 0 || origins[0].Leaked&flow.Fire != 0 {
		return nil
	}
	closes := m.Near(closing, trace.Close)
	sends := t.Find(trace.Does(trace.Send, closing.Object))
	if len(model.ThreadsOf(closes)) > 1 || sends == nil || len(sends.Loops()) == 0 {
		return nil
	}
	s, ok := skip(m, t, model.Among(closes), nil)
	// A consumer that has cancelled, or that is sent an error, need not wait for the close.
	if !ok || s.Leave == nil || m.WaitsForSignal(s.Turn) || (trace.Path{From: s.Turn}).Meets(trace.OfKind(trace.Send)) ||
		s.Turn.Kind == trace.Branch && s.Turn.Test.Context() != nil {
		return nil
	}
	name := m.Name(closing)
	return &report.Finding{
		Pos:     m.At(s.Leave),
		Message: fmt.Sprintf("consumers of %s can wait forever: %s returns here without closing it", name, m.ThreadName(t)),
		Steps:   []report.Step{m.Started(t), m.Step(closing, "it is closed here, on another way out")},
		Advice:  "defer the close",
		Fix:     fixClose(m, s.Leave.Pos(), closes),
		Strict:  m.InTest(closing.Pos()),
	}
}

// endlessLoop reports a goroutine with no way out, whose owner has a method to stop it.
func endlessLoop(m *model.Model, spawn *trace.Op) *report.Finding {
	t := spawn.Child
	if t.Role != trace.Goroutine || t.Frame == nil || t.Frame.Receiver() == nil {
		return nil
	}
	// A loop that looks for an end, and misses it, is reported as that.
	looksForEnd := func(op *trace.Op) bool {
		return m.Notices(op) != nil || op.Kind == trace.Recv && stoppedClock(m, op) != nil
	}
	if t.Has(trace.OfKind(trace.Exit, trace.Halt, trace.Hidden)) || t.Has(looksForEnd) {
		return nil
	}
	stop := m.StopMethod(model.ThreadOwner(t))
	if stop == nil {
		return nil
	}
	return &report.Finding{
		Pos:     m.At(spawn),
		Message: fmt.Sprintf("%s loops forever: it has no way out, so %s cannot end it", m.ThreadName(t), stop.Name()),
		Steps:   []report.Step{{Pos: stop.Pos(), Text: stop.Name() + " leaves it running"}},
		Advice:  "leave the loop on a context or channel that " + stop.Name() + " ends",
		Strict:  m.OncePerProcess(spawn),
	}
}

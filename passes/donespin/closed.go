package donespin

import (
	"cmp"
	"fmt"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
)

// afterClose reports a loop that takes the zero values of a closed channel for messages.
func afterClose(m *model.Model, recv *trace.Op) *report.Finding {
	if code.IsClock(recv.Object.Type()) || !m.Spins(recv) {
		return nil
	}
	closer, gets, strict := closing(m, recv)
	if !gets || hasReadyExit(m, recv, closer) {
		return nil
	}
	name := m.Name(recv)
	return &report.Finding{
		Pos:     m.At(recv),
		Message: fmt.Sprintf("loop spins once %s is closed: it goes round again on every zero value", name),
		Steps:   []report.Step{m.Step(closer, name+" is closed here")},
		Advice:  "test the receive's ok result, and then leave the loop or set the channel to nil",
		Fix:     fixClosed(m, recv),
		Strict:  strict,
	}
}

// closing reports whether recv's channel gets closed while its loop runs, and by what if that is in sight.
func closing(m *model.Model, recv *trace.Op) (closer *trace.Op, gets, strict bool) {
	ch := recv.Object
	for _, closer := range m.On(ch, trace.Close) {
		if closer.Thread != recv.Thread && !closer.AlwaysAfter(m.Joins(recv)) || (trace.Path{From: closer, Keep: ch}).Reaches(recv) {
			return closer, true, false
		}
	}
	if m.Stream(ch).Closed || recv.TestsOK() && m.FiresUnseen(ch) {
		return nil, true, false
	}
	if ch.Field != nil && known.ClosedBy(ch.Field) != "" {
		return closedByOwner(m, recv)
	}
	// Whoever supplies a channel may close it, and one that is opened with a context usually ends that way.
	isSupplied := ch.Field != nil && m.Flow.Public(ch.Field) && ch.Field.Pkg() == m.Code.Types
	isStream := slices.ContainsFunc(ch.Sources(), func(source *trace.Object) bool {
		return source.Call() != nil && slices.ContainsFunc(source.Call().Call.Args, func(arg ssa.Value) bool { return known.IsContext(arg.Type()) })
	})
	return nil, isSupplied || isStream, true
}

// closedByOwner is closing for a channel that a library closes when its owner is closed.
func closedByOwner(m *model.Model, recv *trace.Op) (closer *trace.Op, gets, strict bool) {
	closes := func(call *trace.Op) bool {
		return call.Kind == trace.Call && model.SameVariable(call.Object, recv.Object.Owner) &&
			call.Callee().Name() == known.ClosedBy(recv.Object.Field) && !recv.Thread.Runs(call.Frame.Func)
	}
	// The copy in the loop's own starter shows best what else it fires.
	threads := slices.Concat([]*trace.Thread{cmp.Or(recv.Thread.Parent(), recv.Thread)}, m.Threads(), m.Stoppers(model.ThreadOwner(recv.Thread)))
	for _, t := range threads {
		if call := t.Find(closes); call != nil {
			return call, true, false
		}
	}
	return nil, false, false
}

// hasReadyExit reports whether another arm leaves the loop on a channel that is ready by the time of the close, or just after.
func hasReadyExit(m *model.Model, recv, closer *trace.Op) bool {
	return closer != nil && slices.ContainsFunc(recv.Rivals(), func(rival *trace.Op) bool {
		if !m.LeavesOnceReady(rival, recv.Object) {
			return false
		}
		isSibling := closer.Kind == trace.Call && rival.Object.Owner == recv.Object.Owner && known.ClosedBy(rival.Object.Field) != ""
		return isSibling || firesToo(m, closer, rival.Object, recv.Thread)
	})
}

// firesToo reports whether a close goes with a signal that the thread of the loop watches:
// the closer fires that signal as well, or has waited for it.
func firesToo(m *model.Model, closer *trace.Op, signal *trace.Object, loop *trace.Thread) bool {
	fires := func(op *trace.Op) bool {
		if model.IsFiring(op) {
			return m.Ends(op.Object, signal)
		}
		awaited := m.Signal(op)
		if awaited == nil && op.Calls(known.StartWords) {
			awaited = m.SignalArg(op)
		}
		return awaited != nil && (awaited == signal || m.Related(awaited, signal) || known.IsContext(awaited.Type()) && known.IsContext(signal.Type()))
	}
	return closer.AlwaysAfter(fires) || closer.Thread != loop && (trace.Path{From: closer}).Meets(fires)
}

// inCallee reports a channel that gets closed and is passed to a function of another package that then spins.
func inCallee(m *model.Model, call *trace.Op) *report.Finding {
	for _, param := range call.Summary().Spins {
		for _, closer := range m.On(call.Args()[param], trace.Close) {
			if closer.Thread == call.Thread && !(trace.Path{From: closer}).Reaches(call) {
				continue
			}
			if stop := m.SignalArg(call); stop != nil && firesToo(m, closer, stop, call.Thread) {
				continue
			}
			callee, name := m.CallName(call.Pos()), m.Name(closer)
			return &report.Finding{
				Pos:     m.At(call),
				Message: fmt.Sprintf("%s spins once %s is closed: its loop goes round again on every zero value", callee, name),
				Steps:   []report.Step{m.Step(closer, name+" is closed here")},
				Advice:  "leave " + name + " open, or have " + callee + " test the receive's ok result",
			}
		}
	}
	return nil
}

package donespin

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/verdict"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

var needsClose = verdict.Strict.Reason("needs-supplier-to-close", "it needs whoever supplies {name} to close it")

// afterClose reports a loop that takes the zero values of a closed channel for messages.
func afterClose(m *model.Model, recv *trace.Op) verdict.Verdict {
	if !m.Spins(recv) {
		return m.Spare(leavesOrWaits, recv)
	}
	closer, isClosed := closing(m, recv)
	if !isClosed && !isSupplied(m, recv.Object) {
		return m.Spare(neverReady, recv)
	}
	if other := readyExit(m, recv, closer); other != nil {
		return m.Spare(otherCaseEnds, other)
	}
	name := m.Name(recv)
	v := verdict.Verdict{
		Pos:     m.At(recv),
		Reason:  spins,
		Harm:    verdict.Spin,
		Message: fmt.Sprintf("loop spins once %s is closed: it goes round again on every zero value", name),
		Steps:   []verdict.Step{m.Step(closer, name+" is closed here")},
		Advice:  "test the receive's ok result, and then leave the loop or set the channel to nil",
		Fix:     fixClosed(m, recv),
	}
	if closer == nil {
		v.Steps = []verdict.Step{m.Step(recv.Choice(), "this no longer waits once the other side has closed "+name)}
	}
	if recv.IsForeign() {
		v.Message = fmt.Sprintf("%s spins once %s is closed: its loop goes round again on every zero value", m.CallName(recv.Pos()), name)
		v.Advice = "leave " + name + " open, or have " + m.CallName(recv.Pos()) + " test the receive's ok result"
	}
	if !isClosed && !isReopened(recv) {
		return m.Demote(v, model.Evidence{Reason: needsClose, At: recv})
	}
	return v
}

// closing reports whether recv's channel gets closed while its loop runs, and by what if that is in sight.
func closing(m *model.Model, recv *trace.Op) (closer *trace.Op, isClosed bool) {
	ch := recv.Object
	if closer := model.First(m.On(ch, trace.Close), func(closer *trace.Op) bool { return !m.Precedes(recv, closer).Found() }); closer != nil {
		return closer, true
	}
	if ch.Field != nil && known.ClosedBy(ch.Field) != "" {
		return closedByOwner(m, recv)
	}
	return nil, m.IsStream(ch) || recv.TestsOK() && m.ReleasedUnseen(ch)
}

// isSupplied reports whether a channel is in an exported field, or is opened with a context, as those that get closed usually are.
func isSupplied(m *model.Model, ch *trace.Object) bool {
	return ch.Field != nil && m.Flow.Public(ch.Field) && ch.Field.Pkg() == m.Code.Types || slices.ContainsFunc(ch.Sources(), func(source *trace.Object) bool {
		return source.Call() != nil && slices.ContainsFunc(source.Call().Call.Args, func(arg ssa.Value) bool { return known.IsContext(arg.Type()) })
	})
}

// isReopened reports whether an outer loop opens the channel anew, which shows that it is expected to run out.
func isReopened(recv *trace.Op) bool {
	loops := recv.Loops()
	return len(loops) > 1 && !loops[0].Renews(recv.Object) && loops[1].Renews(recv.Object) &&
		!slices.ContainsFunc(recv.OtherCases(), func(other *trace.Op) bool { return other.Object == nil || !known.IsContext(other.Object.Type()) }) &&
		model.Trips(loops[1]).Unbounded
}

// closedByOwner is closing for a channel that a library closes when its owner is closed.
func closedByOwner(m *model.Model, recv *trace.Op) (closer *trace.Op, isClosed bool) {
	closes := func(call *trace.Op) bool {
		return call.Kind == trace.Call && call.Callee() != nil && model.SameVariable(call.Object, recv.Object.Owner) &&
			call.Callee().Name() == known.ClosedBy(recv.Object.Field) && !recv.Thread.Runs(call.Frame.Func) && !m.Precedes(recv, call).Found()
	}
	// The copy in the loop's own starter shows best what else it fires.
	threads := slices.Concat([]*trace.Thread{cmp.Or(recv.Thread.Parent(), recv.Thread)}, m.Threads(), m.Stops(model.ThreadOwner(recv.Thread)))
	for _, t := range threads {
		if call := t.Find(closes); call != nil {
			return call, true
		}
	}
	return nil, false
}

// readyExit returns another case that leaves the loop, on a channel that is ready by the time of the close or just after; or nil.
func readyExit(m *model.Model, recv, closer *trace.Op) *trace.Op {
	return model.First(recv.OtherCases(), func(other *trace.Op) bool {
		if closer == nil || !m.LeavesOnceReady(other, recv.Object) {
			return false
		}
		isSibling := closer.Kind == trace.Call && other.Object.Owner == recv.Object.Owner && known.ClosedBy(other.Object.Field) != ""
		return isSibling || firesToo(m, closer, other.Object, recv.Thread)
	})
}

// firesToo reports whether a close goes with a signal that the thread of the loop watches:
// the closer fires that signal as well, or has waited for it.
func firesToo(m *model.Model, closer *trace.Op, signal *trace.Object, loop *trace.Thread) bool {
	fires := func(op *trace.Op) bool {
		if model.IsRelease(op) {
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

package racyselect

import (
	"fmt"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
)

// acceptsAfterStop reports a buffered send that can win against a signal which has already fired, so that the work goes ahead.
func acceptsAfterStop(m *model.Model, send, done *trace.Op) *report.Finding {
	capacity := m.Capacity(send.Object)
	if capacity.IsZero() || capacity.Unbounded || send.Thread.Role != trace.Entry || m.InTest(send.Pos()) || rechecks(m, send, done) || fillsFirst(m, send, done) {
		return nil
	}
	name, signal := m.Name(send), m.Name(done)
	finding := &report.Finding{
		Pos:    m.At(send),
		Steps:  []report.Step{m.Made(send.Object, name+" has a buffer, so the send can be ready at any time"), m.Step(done, "this arm is ready too")},
		Advice: "test " + signal + " again after the send",
		Fix:    fixAccepted(m, send, done),
	}
	if isSemaphore(m, send) {
		finding.Message = fmt.Sprintf("select can acquire %s although %s is ready, and the work goes ahead", name, signal)
		finding.Strict = !m.IsOwnSignal(done.Object)
		return finding
	}
	isClosedByOwner := m.IsOwnSignal(done.Object) && !known.IsContext(done.Object.Type())
	if !isClosedByOwner || code.IsSignal(send.Object.Type()) || slices.ContainsFunc(m.Guards(send.Select), m.ChecksState) {
		return nil
	}
	finding.Message = fmt.Sprintf("select can queue a value on %s although %s is closed, and nothing may ever take it", name, signal)
	finding.Advice = "test " + signal + " on its own before the select"
	// With no result to tell them apart, a value that is queued and lost is much like one that is refused.
	finding.Strict = send.Frame.Func.Signature.Results().Len() == 0 && !m.Recovers(send) || awaitsReply(m, send)
	return finding
}

// rechecks reports whether the thread looks again after the send: at the signal, or at what its closer writes.
func rechecks(m *model.Model, send, done *trace.Op) bool {
	closers := model.ThreadsOf(m.Near(done, trace.Close, trace.Cancel))
	return (trace.Path{From: send, Avoid: model.Either(send.Select.Is, trace.OfKind(trace.Spawn))}).Meets(func(op *trace.Op) bool {
		if seen := m.Notices(op); seen != nil {
			return m.Ends(done.Object, seen) && (op.Frame == send.Frame || op.Kind == trace.Recv)
		}
		return op.DependsOn(trace.State) && slices.ContainsFunc(closers, func(closer *trace.Thread) bool {
			return closer != send.Thread && closer.Has(func(write *trace.Op) bool { return m.IsTested(write, op) })
		})
	})
}

// fillsFirst reports whether the signal is fired only after its closer has taken the channel's slots.
func fillsFirst(m *model.Model, send, done *trace.Op) bool {
	fills := func(op *trace.Op) bool {
		return op.Kind == trace.Send && len(op.Loops()) > 0 && op.Object.MayBe(send.Object)
	}
	closes := m.Near(done, trace.Close, trace.Cancel)
	return len(closes) > 0 && model.All(closes, func(closing *trace.Op) bool { return len(closing.Before(fills, nil)) > 0 })
}

func awaitsReply(m *model.Model, send *trace.Op) bool {
	return (trace.Path{From: send}).Meets(func(op *trace.Op) bool { return op.Kind == trace.Recv && !m.IsSignal(op.Object) })
}

// isSemaphore reports whether the channel carries nothing, and is emptied by the side that fills it.
func isSemaphore(m *model.Model, send *trace.Op) bool {
	readers := m.On(send.Object, trace.Recv)
	return code.IsSignal(send.Object.Type()) && len(readers) > 0 && model.All(readers, func(reader *trace.Op) bool {
		return reader.Select == nil && len(reader.Loops()) == 0 || reader.Thread == send.Thread
	})
}

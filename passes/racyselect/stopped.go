package racyselect

import (
	"fmt"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

var (
	winsAfterStop = verdict.Default.Reason("wins-after-stop", "")

	callersContext = verdict.Strict.Reason("callers-context", "it matters only if no work may begin once {name} is ready")
	likeRefusal    = verdict.Strict.Reason("like-a-refusal", "it matters only if a value that is queued and lost is worse than one that is refused")

	checksAgain = verdict.Safe.Reason("checks-again", "{who} looks at the signal on its own, before or after the select")
)

// acceptsAfterStop reports a buffered send that can win against a signal which has already fired, so that the work goes ahead.
func acceptsAfterStop(m *model.Model, send, done *trace.Op) verdict.Verdict {
	if !m.IsBuffered(send.Object) || send.Thread.Role != trace.Entry || send.IsForeign() {
		return verdict.Verdict{}
	}
	closes := m.Near(done, trace.Close, trace.Cancel)
	if rechecks(m, send, done, closes) || isFilledFirst(send, closes) {
		return m.Spare(checksAgain, send)
	}
	name, signal := m.Name(send), m.Name(done)
	v := verdict.Verdict{
		Pos:    m.At(send),
		Reason: winsAfterStop,
		Harm:   verdict.Loss,
		Steps:  []verdict.Step{m.Made(send.Object, name+" has a buffer, so the send can be ready at any time"), m.Step(done, "this case is ready too")},
		Advice: "test " + signal + " again after the send",
		Fix:    fixAccepted(m, send, done),
	}
	checksFirst := slices.ContainsFunc(send.Select.Conditions(), func(cond *trace.Op) bool { return m.Probed(cond) != nil && m.Ends(done.Object, m.Probed(cond)) })
	if isSemaphore(m, send) {
		v.Message = fmt.Sprintf("select can acquire %s although %s is ready, and the work goes ahead", name, signal)
		// A check beforehand shows that no work is meant to begin, and only narrows the window.
		if !m.IsOwnSignal(done.Object) && !checksFirst {
			return m.Demote(v, model.Evidence{Reason: callersContext, At: done})
		}
		return v
	}
	if !m.IsOwnSignal(done.Object) || known.IsContext(done.Object.Type()) || code.IsSignal(send.Object.Type()) {
		return verdict.Verdict{}
	}
	if checksFirst || slices.ContainsFunc(closes, func(closing *trace.Op) bool { return len(m.GuardsAgainst(send.Select, closing)) > 0 }) {
		return m.Spare(checksAgain, send)
	}
	v.Message = fmt.Sprintf("select can queue a value on %s although %s is closed, and nothing may ever take it", name, signal)
	v.Advice = "test " + signal + " on its own before the select"
	if send.Frame.Func.Signature.Results().Len() == 0 && !m.Recovers(send) || awaitsReply(m, send) {
		return m.Demote(v, model.Evidence{Reason: likeRefusal})
	}
	return v
}

// rechecks reports whether the thread looks again after the send: at the signal, or at what its closer writes.
func rechecks(m *model.Model, send, done *trace.Op, closes []*trace.Op) bool {
	return (trace.Path{From: send, Avoid: model.Either(send.Select.Is, trace.OfKind(trace.Spawn))}).Meets(func(op *trace.Op) bool {
		if seen := m.Notices(op); seen != nil {
			return m.Ends(done.Object, seen) && (op.Frame == send.Frame || op.Kind == trace.Recv)
		}
		return op.DependsOn(trace.State) && slices.ContainsFunc(model.ThreadsOf(closes), func(closer *trace.Thread) bool {
			return closer != send.Thread && slices.ContainsFunc(op.Cond.Reads(), func(read *trace.Object) bool { return m.Changes(closer, read) })
		})
	})
}

// isFilledFirst reports whether the signal is fired only after its closer has taken the channel's slots, so that the send is not ready.
func isFilledFirst(send *trace.Op, closes []*trace.Op) bool {
	fills := func(op *trace.Op) bool {
		return op.Kind == trace.Send && len(op.Loops()) > 0 && op.Object.MayBe(send.Object)
	}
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

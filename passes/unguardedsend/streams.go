package unguardedsend

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

var (
	outlastsStop = verdict.Default.Reason("outlasts-stop", "")
	needsQuitter = verdict.Strict.Reason("needs-consumer-to-quit", "it needs a consumer that does not read {name} to its end")
)

// handedOut reports a goroutine that feeds a channel which is handed out, when what tells it to end
// cannot release it: its owner's stop, or the context that it watches elsewhere. A consumer stops reading first.
func handedOut(m *model.Model, send *trace.Op) verdict.Verdict {
	origins := send.Object.Origins()
	if send.Select != nil || send.Thread.Role != trace.Goroutine || len(origins) != 1 || origins[0].Leaked != 0 ||
		len(origins[0].Returned) == 0 || m.IsLibrarys(send) {
		return verdict.Verdict{}
	}
	capacity, sends := m.Capacity(send.Object), m.Tally(send.Thread, m.On(send.Object, trace.Send), send.Object, nil)
	if !sends.Exceeds(capacity) || slices.ContainsFunc(m.On(send.Object, trace.Recv), func(recv *trace.Op) bool {
		return recv.Thread.Role == trace.Goroutine || m.IsStop(recv.Thread.Frame.Func)
	}) {
		return verdict.Verdict{}
	}
	name, owner := m.Name(send), model.ThreadOwner(send.Thread)
	getter := cmp.Or(model.First(origins[0].Returned, func(fn *ssa.Function) bool { return code.ReceiverType(fn) == owner }), origins[0].Returned[0])
	v := verdict.Verdict{
		Reason: outlastsStop,
		Steps: []verdict.Step{
			m.Made(send.Object, name+" is made "+describeBuffer(capacity)),
			m.Started(send.Thread),
			{Pos: getter.Pos(), Text: getter.Name() + " hands the channel out"},
		},
	}
	if cancelled := watchedContext(m, send, getter); cancelled != nil {
		v.Message = fmt.Sprintf("send on %s can block forever: cancelling cannot release it once the consumer has stopped reading", name)
		v.Steps = append(v.Steps, m.Step(cancelled, "the goroutine is meant to end on "+m.Name(cancelled)))
		v.Advice = "select on " + m.Name(cancelled) + " as well"
		return v
	}
	stops := m.Stops(owner)
	if len(stops) == 0 || code.ReceiverType(getter) != owner || len(m.On(send.Object, trace.Recv)) > 0 {
		return verdict.Verdict{}
	}
	stop := stops[0].Frame.Func
	v.Message = fmt.Sprintf("send on %s can block forever: %s cannot release it once the consumer has stopped reading", name, stop.Name())
	v.Steps = append(v.Steps, verdict.Step{Pos: stop.Pos(), Text: stop.Name() + " neither drains it nor interrupts the send"})
	v.Advice = "select on a channel that " + stop.Name() + " closes"
	// A type that is no watch and wraps none may ask its consumers to read to the end.
	if !known.IsWatch(types.NewPointer(owner)) && !wraps(stops[0], getter) {
		return m.Demote(v, model.Evidence{Reason: needsQuitter, At: send})
	}
	return v
}

// watchedContext returns a case on which the sender of a stream gives up another send, for a context that the getter is given; or nil.
func watchedContext(m *model.Model, send *trace.Op, getter *ssa.Function) *trace.Op {
	if send.Thread.Root().Frame.Func != getter || !send.Repeats() {
		return nil
	}
	return send.Thread.Find(func(op *trace.Op) bool {
		return m.WaitsForSignal(op) && op.Select != nil && known.IsContext(op.Object.Type()) && m.ReleasedUnseen(op.Object) &&
			!(trace.Path{From: op}).Meets(trace.OfKind(trace.Send)) && (trace.Path{From: send}).Reaches(op)
	})
}

// wraps reports whether a stop method passes the call on to a stream that hands out its channel in the same way.
func wraps(stop *trace.Thread, getter *ssa.Function) bool {
	return stop.Has(func(op *trace.Op) bool {
		return model.CallsStop(op) && op.Object != nil && known.HasMethod(op.Object.Type(), getter.Name())
	})
}

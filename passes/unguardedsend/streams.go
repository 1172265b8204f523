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
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

var (
	outlastsStop   = verdict.Default.Reason("outlasts-stop", "")
	outlastsSignal = verdict.Default.Reason("outlasts-signal", "")

	needsQuitter = verdict.Strict.Reason("needs-consumer-to-quit", "it needs a consumer that does not read {name} to its end")
)

// handedOut reports a goroutine that feeds a channel which unseen code reads, when what tells it to end
// cannot release it: a signal that it watches elsewhere, or its owner's stop. A consumer stops reading first.
func handedOut(m *model.Model, send *trace.Op) verdict.Verdict {
	ch, origins := send.Object, send.Object.Origins()
	if send.Select != nil || send.Thread.Role != trace.Goroutine || len(origins) != 1 || !origins.Exposed(flow.Receive) || m.IsLibrarys(send) {
		return verdict.Verdict{}
	}
	capacity, sends := m.Capacity(ch), m.Tally(send.Thread, m.On(ch, trace.Send), ch, nil)
	isDrained := slices.ContainsFunc(m.On(ch, trace.Recv), func(recv *trace.Op) bool {
		return recv.Thread.Role == trace.Goroutine || m.IsStop(recv.Thread.Frame.Func)
	})
	mayFit := capacity.IsVast() || !capacity.IsZero() && slices.ContainsFunc(send.Thread.Ops, func(op *trace.Op) bool {
		return m.TestsCount(op) && len(send.Loops()) > 0 && send.Loops()[0].Has(op) && !op.ControlsLoop()
	})
	if isDrained || !sends.Exceeds(capacity) || mayFit {
		return verdict.Verdict{}
	}
	v := verdict.Verdict{Steps: []verdict.Step{m.Made(ch, m.Name(send)+" is made "+describeBuffer(capacity)), m.Started(send.Thread)}}
	owner := model.ThreadOwner(send.Thread)
	getter := model.First(origins[0].Returned, func(fn *ssa.Function) bool { return code.ReceiverType(fn) == owner })
	if getter = cmp.Or(getter, cmp.Or(origins[0].Returned...)); getter != nil {
		v.Steps = append(v.Steps, verdict.Step{Pos: getter.Pos(), Text: getter.Name() + " hands the channel out"})
	}
	if told := toldToEnd(m, send); told != nil && (send.Repeats() || getter != nil) {
		return outlastingSignal(m, v, send, told)
	}
	if getter == nil || origins[0].Leaked != 0 {
		return verdict.Verdict{}
	}
	return outlastingStop(m, v, send, getter)
}

func outlastingSignal(m *model.Model, v verdict.Verdict, send, told *trace.Op) verdict.Verdict {
	signal := "its context"
	if told.Kind == trace.Recv && !told.IsForeign() {
		signal = m.Name(told)
	}
	v.Reason, v.Advice = outlastsSignal, "select on "+signal+" as well"
	v.Message = fmt.Sprintf("send on %s can block forever: %s cannot release it once the consumer has stopped reading", m.Name(send), signal)
	v.Steps = append(v.Steps, m.Step(told, "the goroutine is meant to end on "+signal))
	v.Fix = fixOwnArm(m, send, told)
	return m.RateLeak(v, send.Thread.Spawn, true)
}

func outlastingStop(m *model.Model, v verdict.Verdict, send *trace.Op, getter *ssa.Function) verdict.Verdict {
	owner := code.ReceiverType(getter)
	if owner == nil || len(m.On(send.Object, trace.Recv)) > 0 {
		return verdict.Verdict{}
	}
	isWatch, stops := known.IsWatch(types.NewPointer(owner)), m.Stops(owner)
	if !isWatch && (len(stops) == 0 || owner != model.ThreadOwner(send.Thread)) {
		return verdict.Verdict{}
	}
	stop, at := "Stop", owner.Obj().Pos() // a watch may have it from one that it embeds
	if len(stops) > 0 {
		stop, at = stops[0].Frame.Func.Name(), stops[0].Frame.Func.Pos()
	}
	v.Reason, v.Advice = outlastsStop, "select on a channel that "+stop+" closes"
	v.Message = fmt.Sprintf("send on %s can block forever: %s cannot release it once the consumer has stopped reading", m.Name(send), stop)
	v.Steps = append(v.Steps, verdict.Step{Pos: at, Text: stop + " neither drains it nor interrupts the send"})
	// A type that is no watch and wraps none may ask its consumers to read to the end.
	if !isWatch && !wraps(stops[0], getter) {
		return m.Demote(v, model.Evidence{Reason: needsQuitter, At: send})
	}
	return v
}

// toldToEnd returns where a sender that goes on after send looks at a signal on which it then ends without another word, or
// else passes on the context of the call that started it; or nil. One that reports its end on the channel counts on being read.
func toldToEnd(m *model.Model, send *trace.Op) *trace.Op {
	onward, sendsAgain := trace.Path{From: send}, trace.Does(trace.Send, send.Object)
	looks := onward.All(func(op *trace.Op) bool {
		signal := m.Notices(op)
		return signal != nil && m.IsSignal(signal) && (m.IsOwnSignal(signal) || known.IsContext(signal.Type()) && m.ReleasedUnseen(signal))
	})
	if len(looks) > 0 {
		return model.First(looks, func(look *trace.Op) bool { return (trace.Path{From: look, Avoid: sendsAgain}).Ends() })
	}
	starter := send.Thread.Spawn.Frame
	return onward.To(func(op *trace.Op) bool {
		return op.Kind == trace.Call && send.Repeats() && !known.IsError(send.Value.Type()) && m.SignalArg(op) != nil && m.IsCallers(m.SignalArg(op), starter)
	})
}

// wraps reports whether a stop method passes the call on to a stream that hands out its channel in the same way.
func wraps(stop *trace.Thread, getter *ssa.Function) bool {
	return stop.Has(func(op *trace.Op) bool {
		return model.CallsStop(op) && op.Object != nil && known.HasMethod(op.Object.Type(), getter.Name())
	})
}

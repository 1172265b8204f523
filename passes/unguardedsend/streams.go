package unguardedsend

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
)

// handedOut reports a goroutine that feeds the channel which its owner hands out,
// when the owner's Stop cannot release it. A consumer stops reading before it calls Stop.
func handedOut(m *model.Model, send *trace.Op) *report.Finding {
	origins, owner := send.Object.Origins(), model.ThreadOwner(send.Thread)
	if send.Select != nil || send.Thread.Role != trace.Goroutine || owner == nil || len(origins) != 1 || origins[0].Leaked != 0 {
		return nil
	}
	getter := slices.IndexFunc(origins[0].Returned, func(fn *ssa.Function) bool { return model.ReceiverType(fn) == owner })
	stoppers, capacity := m.Stoppers(owner), m.Capacity(send.Object)
	sends := m.Tally(send.Thread, m.On(send.Object, trace.Send), send.Object, nil)
	if getter < 0 || len(stoppers) == 0 || !sends.Exceeds(capacity) || len(m.On(send.Object, trace.Recv)) > 0 {
		return nil
	}
	stop, name := stoppers[0].Frame.Func, m.Name(send)
	return &report.Finding{
		Pos:     m.At(send),
		Message: fmt.Sprintf("send on %s can block forever: %s cannot release it once the consumer has stopped reading", name, stop.Name()),
		Steps: []report.Step{
			m.Made(send.Object, name+" is made "+describeBuffer(capacity)),
			m.Started(send.Thread),
			{Pos: origins[0].Returned[getter].Pos(), Text: origins[0].Returned[getter].Name() + " hands the channel out"},
			{Pos: stop.Pos(), Text: stop.Name() + " neither drains it nor interrupts the send"},
		},
		Advice: "select on a channel that " + stop.Name() + " closes",
		// A type that is no watch and wraps none may ask its consumers to read to the end.
		Strict: !known.IsWatch(types.NewPointer(owner)) && !wraps(stoppers[0], origins[0].Returned[getter]) || m.InTest(send.Pos()),
	}
}

// wraps reports whether a stop method passes the call on to a stream that hands out its channel in the same way.
func wraps(stopper *trace.Thread, getter *ssa.Function) bool {
	return stopper.Has(func(op *trace.Op) bool {
		return model.CallsStop(op) && op.Object != nil && known.HasMethod(op.Object.Type(), getter.Name())
	})
}

// abandonedStream reports a loop that leaves a channel of another package whose sender has no way out.
func abandonedStream(m *model.Model, recv *trace.Op) *report.Finding {
	ch := recv.Object
	if ch.Call() == nil || !m.Stream(ch).Strands || ch.Origins()[0].Escaped != 0 || len(model.ThreadsOf(m.On(ch, trace.Recv))) > 1 {
		return nil
	}
	for _, skip := range (trace.Path{From: recv.Choice(), Keep: ch}).Skips(model.Among(m.On(ch, trace.Recv))) {
		turn := skip.Turn
		isLast := turn.Kind == trace.Branch && turn.Test.Basis()&(trace.Settings|trace.Outcome) == 0
		if turn.Object == ch || isLast || m.Stream(ch).Single && (skip.Done > 0 || turn.Select == nil) || !model.Believable(turn) {
			continue
		}
		producer := m.CallName(ch.Call().Pos())
		return &report.Finding{
			Pos:     m.Start(ch.Call().Pos()),
			Message: fmt.Sprintf("the goroutine of %s can block forever in a send: %s stops receiving%s", producer, m.Who(turn), m.Reason(turn)),
			Steps:   []report.Step{m.Step(cmp.Or(skip.Leave, turn), m.Who(turn)+" stops reading here")},
			Advice:  "read the channel to its end, in a goroutine if need be",
			Strict:  m.OncePerProcess(recv),
		}
	}
	return nil
}

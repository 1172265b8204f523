package racyselect

import (
	"cmp"
	_ "embed"
	"fmt"
	"go/types"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/verdict"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/rule"
)

//go:embed doc.go
var source string

// Rule is the racyselect rule.
var Rule = rule.Rule{Name: "racyselect", Source: source, Check: check}

var (
	dropsAtRandom = verdict.Default.Reason("drops-at-random", "")

	ordinaryProducer = verdict.Safe.Reason("ordinary-producer", "it is one of many values, or none that a reader is left waiting for")
	valueRescued     = verdict.Safe.Reason("value-rescued", "the value is kept, sent again or returned when {name} wins")
	readerQuitsToo   = verdict.Safe.Reason("reader-quits-too", "no reader goes on once {name} is ready")
)

func check(m *model.Model) []verdict.Verdict {
	inSelect := model.Filter(m.Ops(trace.Send), func(send *trace.Op) bool { return send.Select != nil })
	return m.Judge(inSelect, func(send *trace.Op) verdict.Verdict {
		var v verdict.Verdict
		for _, done := range model.Filter(send.OtherCases(), m.WaitsForSignal) {
			v = verdict.Gravest(v, acceptsAfterStop(m, send, done), dropsResult(m, send, done))
		}
		return v
	})
}

// dropsResult reports an error or final result that the Done case throws away while a reader still wants it.
func dropsResult(m *model.Model, send, done *trace.Op) verdict.Verdict {
	ch, readers := send.Object, m.Near(send, trace.Recv)
	switch {
	case !send.Blocks() || (trace.Path{From: send, Keep: ch}).Reaches(send) && !isOwed(m, send, readers) || slices.Contains(model.ThreadsOf(readers), send.Thread):
		return m.Spare(ordinaryProducer, nil)
	case ch.Origins().Exposed(flow.Receive):
		return m.Spare(model.Escapes, send)
	case rescues(send, done):
		return m.Spare(valueRescued, done)
	}
	what := "an error"
	if !carriesError(send.Value) && !carriesError(send.Frame.Resolve(send.Value).Value) {
		if what = "the result"; !isFinalResult(m, send, readers) && !isOwed(m, send, readers) {
			return m.Spare(ordinaryProducer, nil)
		}
	}
	reader := model.First(readers, func(reader *trace.Op) bool { return outlasts(m, reader, done.Object) })
	if reader == nil || cancelsAfterSend(m, send, done.Object) {
		return m.Spare(readerQuitsToo, done)
	}
	name, signal := m.Name(send), m.Name(done)
	return verdict.Verdict{
		Reason:  dropsAtRandom,
		Harm:    verdict.Loss,
		Message: fmt.Sprintf("select drops %s at random once %s is ready, though %s still reads %s", what, signal, m.Who(reader), name),
		Steps: []verdict.Step{
			m.Step(done, "this case can win while the send could go ahead"),
			m.Step(reader, m.Who(reader)+" reads here, whether or not "+signal+" is ready"),
		},
		Advice: "send with no Done case into a buffer with a slot for every sender, or select on a signal that fires only when the reader has left",
		Fix:    fixDropped(m, send, done),
	}
}

// carriesError reports whether v is an error, or a message that holds one.
func carriesError(v ssa.Value) bool {
	if v == nil {
		return false
	}
	t := v.Type()
	if _, isNew := v.(*ssa.Alloc); isNew {
		t = code.Pointee(t)
	}
	if fields, ok := t.Underlying().(*types.Struct); ok {
		return slices.ContainsFunc(slices.Collect(fields.Fields()), func(field *types.Var) bool { return known.IsError(field.Type()) })
	}
	return known.IsError(t)
}

// isFinalResult reports whether send is the only answer to a receive that takes whatever comes for the answer.
func isFinalResult(m *model.Model, send *trace.Op, readers []*trace.Op) bool {
	if known.IsError(code.Chan(send.Object.Type()).Elem()) { // seen through a type parameter
		return true
	}
	return send.Object.Maker() != nil && !m.Multiple(send.Thread, send.Object) && len(readers) == 1 &&
		readers[0].Select == nil && len(readers[0].Loops()) == 0 && readers[0].Received() != nil && !code.IsSignal(send.Object.Type())
}

// isOwed reports whether the readers count on each value: they wait for nothing else, and no close ever tells them to stop.
func isOwed(m *model.Model, send *trace.Op, readers []*trace.Op) bool {
	isBlind := func(reader *trace.Op) bool {
		loops := reader.Loops()
		return send.Thread.Within(reader.Thread) && reader.Select == nil && !reader.TestsOK() &&
			(len(loops) == 0 || !model.Trips(loops[0]).Unbounded)
	}
	return len(readers) > 0 && model.All(readers, isBlind) && len(send.Object.Origins().Closers()) == 0 &&
		len(send.Object.Origins()) == 1 && !isSemaphore(m, send) && send.Thread.Role == trace.Goroutine
}

// rescues reports whether the value is kept, sent first or again, or used in another way, when Done wins.
func rescues(send, done *trace.Op) bool {
	resends := func(op *trace.Op) bool { return op.Kind == trace.Send && op != send && op.Object == send.Object }
	triedFirst := func(cond *trace.Op) bool {
		return cond.Kind == trace.Default && slices.ContainsFunc(cond.OtherCases(), resends)
	}
	if (trace.Path{From: done}).Meets(resends) || slices.ContainsFunc(send.Conditions(), triedFirst) {
		return true
	}
	keeps := func(op *trace.Op) bool {
		return op.Kind == trace.Store && op.Object.Field != nil && op.Value != nil && op.Frame.Resolve(op.Value) == send.Frame.Resolve(send.Value)
	}
	if send.AlwaysAfter(keeps) {
		return true
	}
	// A result that only the Done arm returns tells the caller that the value did not go out.
	returns := send.Frame.Returns
	afterSend := (trace.Path{From: send, Avoid: returns}).All(func(*trace.Op) bool { return true })
	return (trace.Path{From: done, Avoid: model.Either(returns, model.Among(afterSend))}).Meets(func(op *trace.Op) bool {
		if slices.Contains(afterSend, op) {
			return false
		}
		if ret, ok := op.Instr.(*ssa.Return); ok {
			return !model.All(ret.Results, code.IsNil) && !op.Frame.IsResultIgnored()
		}
		return trace.OfKind(trace.Store, trace.Put, trace.Send, trace.Call, trace.Halt)(op) || op.Kind == trace.Close && !op.Deferred()
	})

}

// outlasts reports whether reader goes on reading after signal has fired, and does not look at the signal itself.
func outlasts(m *model.Model, reader *trace.Op, signal *trace.Object) bool {
	watches := func(op *trace.Op) bool {
		seen := cmp.Or(m.Notices(op), m.Probed(op))
		return seen != nil && m.Related(seen, signal)
	}
	if reader.Select == nil && len(reader.Object.Origins().Closers()) == 0 {
		return m.CanFireBefore(signal, reader) // nothing but a value lets it go on
	}
	if slices.ContainsFunc(reader.OtherCases(), watches) || (trace.Path{From: reader}).Meets(watches) || m.ReportsEnd(reader, signal) {
		return false
	}
	if reader.Select != nil && len(reader.Loops()) == 0 && reader.Blocks() {
		return false // it takes whatever comes first
	}
	// A reader that has a signal of its own may be told to leave by whoever fires this one.
	return m.FiresByItself(signal) || !slices.ContainsFunc(reader.OtherCases(), m.WaitsForSignal) && m.CanFireBefore(signal, reader)
}

// cancelsAfterSend reports whether only a sender that has delivered fires the signal: the first error is the one that counts.
func cancelsAfterSend(m *model.Model, send *trace.Op, signal *trace.Object) bool {
	own := model.Filter(m.Releases(signal), func(firer *trace.Op) bool { return firer.Thread == send.Thread })
	return len(own) > 0 && model.All(own, func(firer *trace.Op) bool { return firer.AlwaysAfter(send.Is) })
}

package racyselect

import (
	"cmp"
	_ "embed"
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
	"github.com/lifecyclelint/lifecyclelint/internal/rule"
)

//go:embed doc.go
var source string

// Rule is the racyselect rule.
var Rule = rule.Rule{Name: "racyselect", Source: source, Check: check}

func check(m *model.Model) []report.Finding {
	return m.Judge(m.Ops(trace.Send), func(send *trace.Op) *report.Finding {
		for _, done := range model.Filter(send.Rivals(), m.WaitsForSignal) {
			if finding := cmp.Or(dropsResult(m, send, done), acceptsAfterStop(m, send, done)); finding != nil {
				return finding
			}
		}
		return nil
	})
}

// dropsResult reports an error or final result that the Done arm throws away while a reader still wants it.
func dropsResult(m *model.Model, send, done *trace.Op) *report.Finding {
	ch := send.Object
	if !send.Blocks() || ch.Origins().Exposed(flow.Receive) || (trace.Path{From: send, Keep: ch}).Reaches(send) || rescues(send, done) {
		return nil
	}
	readers := m.Near(send, trace.Recv)
	if slices.Contains(model.ThreadsOf(readers), send.Thread) {
		return nil
	}
	what := "an error"
	if !carriesError(send.Value) {
		if what = "the result"; !isFinalResult(m, send, readers) {
			return nil
		}
	}
	i := slices.IndexFunc(readers, func(reader *trace.Op) bool {
		return outlasts(m, reader, done.Object) && !cancelsAfterSend(m, send, done.Object)
	})
	if i < 0 {
		return nil
	}
	name, signal := m.Name(send), m.Name(done)
	return &report.Finding{
		Pos:     m.At(send),
		Message: fmt.Sprintf("select drops %s at random once %s is ready, though %s still reads %s", what, signal, m.Who(readers[i]), name),
		Steps: []report.Step{
			m.Step(done, "this arm can win while the send could go ahead"),
			m.Step(readers[i], m.Who(readers[i])+" reads here, whether or not "+signal+" is ready"),
		},
		Advice: "send with no Done arm into a buffer with a slot for every sender, or select on a signal that fires only when the reader has left",
		Fix:    fixDropped(m, send, done),
	}
}

// carriesError reports whether v is an error, or a message that holds one.
func carriesError(v ssa.Value) bool {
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

// rescues reports whether the value is kept, sent first or again, or used in another way, when Done wins.
func rescues(send, done *trace.Op) bool {
	resends := func(op *trace.Op) bool { return op.Kind == trace.Send && op != send && op.Object == send.Object }
	triedFirst := func(cond *trace.Op) bool {
		return cond.Kind == trace.Default && slices.ContainsFunc(cond.Rivals(), resends)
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
	returns := func(op *trace.Op) bool { return op.Kind == trace.Return && op.Frame == send.Frame }
	afterSend := (trace.Path{From: send, Avoid: returns}).All(func(*trace.Op) bool { return true })
	return (trace.Path{From: done, Avoid: model.Either(returns, model.Among(afterSend))}).Meets(func(op *trace.Op) bool {
		if slices.Contains(afterSend, op) {
			return false
		}
		if ret, ok := op.Instr.(*ssa.Return); ok {
			return len(ret.Results) > 0 && !model.All(ret.Results, code.IsNil)
		}
		return trace.OfKind(trace.Store, trace.Send, trace.Call, trace.Halt)(op) || op.Kind == trace.Close && !op.Deferred()
	})

}

// outlasts reports whether reader goes on reading after signal has fired, and does not look at the signal itself.
func outlasts(m *model.Model, reader *trace.Op, signal *trace.Object) bool {
	watches := func(op *trace.Op) bool {
		seen := cmp.Or(m.Notices(op), m.Probed(op))
		return seen != nil && m.Related(seen, signal)
	}
	if slices.ContainsFunc(reader.Rivals(), watches) || (trace.Path{From: reader}).Meets(watches) || m.ReportsEnd(reader, signal) {
		return false
	}
	if reader.Select != nil && len(reader.Loops()) == 0 && reader.Blocks() {
		return false // it takes whatever comes first
	}
	// A reader that has a signal of its own may be told to leave by whoever fires this one.
	return m.FiresUnseen(signal) || !slices.ContainsFunc(reader.Rivals(), m.WaitsForSignal) && m.CanFireBefore(signal, reader)
}

// cancelsAfterSend reports whether only a sender that has delivered fires the signal: the first error is the one that counts.
func cancelsAfterSend(m *model.Model, send *trace.Op, signal *trace.Object) bool {
	own := model.Filter(m.Firers(signal), func(firer *trace.Op) bool { return firer.Thread == send.Thread })
	return len(own) > 0 && model.All(own, func(firer *trace.Op) bool { return firer.AlwaysAfter(send.Is) })
}

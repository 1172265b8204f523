package unreachablestop

import (
	"cmp"
	"fmt"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

var deferredInVain = verdict.Default.Reason("deferred-in-vain", "")

// deferredForever reports a deferred stop in a function that is given a way to end, and never returns.
func deferredForever(m *model.Model, deferred *trace.Op) verdict.Verdict {
	f := deferred.Frame
	if !model.TakesSignal(f.Func) || deferred.IsForeign() || !m.DefersStop(deferred) {
		return verdict.Verdict{}
	}
	after := trace.Path{From: deferred, Avoid: f.Returns}
	forever := after.To(func(op *trace.Op) bool { return op.Kind == trace.Select && len(op.Cases) == 0 })
	mayEnd := func(op *trace.Op) bool {
		return f.Returns(op) || op.Kind == trace.Hidden || op.Kind == trace.Halt || m.Notices(op) != nil
	}
	isEarlierStop := func(op *trace.Op) bool { return op.Kind == trace.Defer && op.Frame == f && m.DefersStop(op) }
	if forever == nil && after.Meets(mayEnd) || len(deferred.Before(isEarlierStop, nil)) > 0 {
		return verdict.Verdict{}
	}
	return m.RateLeak(verdict.Verdict{
		Pos:     m.At(deferred),
		Reason:  deferredInVain,
		Message: fmt.Sprintf("deferred %s never runs: %s does not return when it is cancelled", m.CallName(deferred.Pos()), model.FuncName(f.Func)),
		Steps:   []verdict.Step{m.Step(cmp.Or(forever, after.To(func(op *trace.Op) bool { return len(op.Loops()) > 0 })), "it goes on forever here")},
		Advice:  "return when the context or stop channel ends",
	}, deferred, true)
}

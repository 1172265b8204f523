package unreachablestop

import (
	"cmp"
	"fmt"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
)

// unstoppable reports a goroutine that nothing can end, when each request starts one.
func unstoppable(m *model.Model, spawn *trace.Op) *report.Finding {
	t := spawn.Child
	if t == nil || t.Role != trace.Goroutine || spawn.Once() != nil || m.InTest(spawn.Pos()) {
		return nil
	}
	if t.Frame != nil && t.Frame.Receiver() != nil && m.StopMethod(model.ThreadOwner(t)) != nil {
		return nil // stuckwait reports a loop that its owner's stop cannot end
	}
	isNever := func(signal *trace.Object) bool {
		global, ok := signal.Value.(*ssa.Global)
		return ok && known.NeverReady(global.Object()) || signal.Effect() == known.Background
	}
	canEnd := (trace.Path{Thread: t, Avoid: func(op *trace.Op) bool {
		signal := m.Signal(op)
		return signal != nil && (isNever(signal) || code.IsClock(signal.Type()) && signal.Owner == nil)
	}}).To(func(op *trace.Op) bool {
		return op.Kind == trace.Exit || op.Kind == trace.Halt || op.Kind == trace.Hidden
	})
	if canEnd != nil || len(m.Guards(spawn)) > 0 || m.OncePerProcess(spawn) {
		return nil
	}
	root := t.Root()
	return &report.Finding{
		Pos:     m.At(spawn),
		Message: fmt.Sprintf("%s has no way to stop, and each call of %s starts it again", m.ThreadName(t), m.ThreadName(root)),
		Advice:  "give the goroutine a context or stop channel, or start it once",
		Strict:  (!model.ServesRequests(root) || spawn.Thread != root) && !escapesStop(m, t),
	}
}

// escapesStop reports whether a goroutine's owner has a stop method, and nothing that the goroutine reads is ever closed.
// One that misses a close spins instead.
func escapesStop(m *model.Model, t *trace.Thread) bool {
	return m.StopMethod(model.ThreadOwner(t)) != nil && !t.Has(func(op *trace.Op) bool {
		return op.Kind == trace.Recv && len(op.Object.Origins().Closers()) > 0
	})
}

// deferredForever reports a deferred stop in a function that is given a way to end, and never returns.
func deferredForever(m *model.Model, deferred *trace.Op) *report.Finding {
	f := deferred.Frame
	if !stops(deferred) || !takesSignal(f.Func) {
		return nil
	}
	after := trace.Path{From: deferred, Avoid: f.Returns}
	forever := after.To(func(op *trace.Op) bool { return op.Kind == trace.Select && len(op.Arms) == 0 })
	if forever == nil && after.Meets(func(op *trace.Op) bool {
		return f.Returns(op) || op.Kind == trace.Hidden || op.Kind == trace.Halt || m.Notices(op) != nil
	}) {
		return nil
	}
	isEarlierStop := func(op *trace.Op) bool { return op.Kind == trace.Defer && op.Frame == f && stops(op) }
	if len(deferred.Before(isEarlierStop, nil)) > 0 {
		return nil
	}
	stop, who := m.CallName(deferred.Pos()), code.Outermost(f.Func).Name()
	return &report.Finding{
		Pos:     m.At(deferred),
		Message: fmt.Sprintf("deferred %s never runs: %s does not return when it is cancelled", stop, who),
		Steps:   []report.Step{m.Step(cmp.Or(forever, after.To(func(op *trace.Op) bool { return len(op.Loops()) > 0 })), "it goes on forever here")},
		Advice:  "return when the context or stop channel ends",
		Strict:  m.OncePerProcess(deferred),
	}
}

func stops(deferred *trace.Op) bool {
	callee := deferred.Callee()
	return callee != nil && model.IsStopName(callee.Name()) && deferred.Summary().Effect == known.Opaque
}

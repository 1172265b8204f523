package model

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// maxLineage bounds the ancestors of a context that are followed.
const maxLineage = 24

// IsSignal reports whether o, once ready, stays ready: it is a context, or a channel that is only ever closed.
func (m *Model) IsSignal(o *trace.Object) bool {
	origins := o.Origins()
	if known.IsContext(o.Type()) || slices.ContainsFunc(origins, func(from *flow.Origin) bool { return from.Kind == flow.Context }) {
		return true
	}
	if code.Chan(o.Type()) == nil || len(origins.Senders()) > 0 {
		return false
	}
	return code.IsSignal(o.Type()) || !origins.Exposed(flow.Fire) && len(origins.Closers()) > 0
}

// WaitsForSignal reports whether op receives from a signal.
func (m *Model) WaitsForSignal(op *trace.Op) bool {
	return op.Kind == trace.Recv && m.IsSignal(op.Object)
}

// Lineage returns o and the contexts from which it is derived. When one of them ends, o does.
func (m *Model) Lineage(o *trace.Object) []*trace.Object {
	lineage := []*trace.Object{o}
	for i := 0; i < len(lineage) && len(lineage) < maxLineage; i++ {
		for _, source := range lineage[i].Sources() {
			if source.Call() == nil || source.Effect() == known.Background || !known.IsContext(source.Type()) {
				continue
			}
			for _, arg := range source.Call().Call.Args {
				if parent := source.Frame.Resolve(arg); known.IsContext(arg.Type()) && !slices.Contains(lineage, parent) {
					lineage = append(lineage, parent)
				}
			}
		}
	}
	return lineage
}

// Ends reports whether the end of a may also end b.
func (m *Model) Ends(a, b *trace.Object) bool { return slices.ContainsFunc(m.Lineage(b), a.MayBe) }

// Watches reports whether a Select has an arm that is ready once signal has ended.
func (m *Model) Watches(sel *trace.Op, signal *trace.Object) bool {
	return slices.ContainsFunc(sel.Arms, func(arm *trace.Op) bool { return arm.Kind == trace.Recv && m.Ends(signal, arm.Object) })
}

// Related reports whether something may end both a and b.
func (m *Model) Related(a, b *trace.Object) bool {
	return slices.ContainsFunc(m.Lineage(a), func(ancestor *trace.Object) bool {
		return ancestor.Effect() != known.Background && m.Ends(ancestor, b)
	})
}

// IsFiring reports whether op can make a receive ready.
func IsFiring(op *trace.Op) bool {
	return op.Kind == trace.Close || op.Kind == trace.Cancel || op.Kind == trace.Send
}

// Firers returns the operations that make a receive from o ready.
func (m *Model) Firers(o *trace.Object) []*trace.Op {
	var firers []*trace.Op
	for _, ancestor := range m.Lineage(o) {
		firers = append(firers, m.On(ancestor, trace.Close, trace.Cancel, trace.Send)...)
	}
	return firers
}

// FiresUnseen reports whether o can become ready by means that are not among its Firers.
func (m *Model) FiresUnseen(o *trace.Object) bool {
	lineage := m.Lineage(o)
	return len(lineage) >= maxLineage || slices.ContainsFunc(lineage, func(ancestor *trace.Object) bool {
		return ancestor.Origins().Exposed(flow.Fire) || slices.ContainsFunc(ancestor.Sources(), func(source *trace.Object) bool {
			return source.Effect() == known.WithTimeout
		})
	})
}

// NeverFires reports whether a receive from o surely waits forever.
func (m *Model) NeverFires(o *trace.Object) bool {
	return !m.FiresUnseen(o) && All(m.Lineage(o), func(ancestor *trace.Object) bool {
		return len(ancestor.Origins().Senders())+len(ancestor.Origins().Closers()) == 0
	})
}

// Notices returns the channel or context whose end op finds, or nil: op receives
// from a signal, finds a channel closed, or finds a context's error set.
func (m *Model) Notices(op *trace.Op) *trace.Object {
	switch {
	case m.WaitsForSignal(op):
		return op.Object
	case op.Kind != trace.Branch:
		return nil
	case op.Test.Context() != nil && !op.Test.IsZero():
		return op.Test.Context()
	case op.Test.Receive() != nil && op.Test.IsZero():
		return op.Test.Receive().Object
	}
	return nil
}

// RunsUntil returns the context or stop channel that ends a library call, or nil.
func (m *Model) RunsUntil(op *trace.Op) *trace.Object {
	if op.Kind == trace.Call && op.Summary().Until {
		return m.SignalArg(op)
	}
	return nil
}

// SignalArg returns the first context or stop channel that op passes, or nil.
func (m *Model) SignalArg(op *trace.Op) *trace.Object {
	for _, arg := range op.Call().Args {
		if code.IsSignal(arg.Type()) {
			return op.Frame.Resolve(arg)
		}
	}
	return nil
}

// Enders returns the operations through which a thread ends, if it cannot end by itself.
// Each one finds a signal, and Signal returns that.
func (m *Model) Enders(t *trace.Thread) []*trace.Op {
	ends := func(op *trace.Op) bool { return m.Signal(op) != nil }
	unsignalled := trace.Path{Thread: t, Avoid: ends}
	if t.Has(trace.OfKind(trace.Hidden)) || unsignalled.Ends() {
		return nil
	}
	return unsignalled.All(ends)
}

// Signal returns what op Notices or RunsUntil, or nil.
func (m *Model) Signal(op *trace.Op) *trace.Object {
	if until := m.RunsUntil(op); until != nil {
		return until
	}
	return m.Notices(op)
}

// ReportsEnd reports whether a function that op runs in asks for the error of a context related to signal.
func (m *Model) ReportsEnd(op *trace.Op, signal *trace.Object) bool {
	for f := range op.Sites() {
		for instr := range code.Instrs(f.Func) {
			call, ok := instr.(*ssa.Call)
			if ok && m.Code.Summary(call.Common()).Effect == known.ContextErr && m.Related(f.Resolve(code.Args(call.Common())[0]), signal) {
				return true
			}
		}
	}
	return false
}

// CanFireBefore reports whether signal can be closed or cancelled while op has yet to complete.
func (m *Model) CanFireBefore(signal *trace.Object, op *trace.Op) bool {
	return m.FiresUnseen(signal) || slices.ContainsFunc(m.Firers(signal), func(firer *trace.Op) bool {
		switch {
		case firer.Kind == trace.Send:
			return false
		case firer.Thread == op.Thread:
			return (trace.Path{From: firer, Keep: op.Object}).Reaches(op)
		}
		isCopy := op.Thread.Has(firer.IsCopy) && firer.Thread.Root() != op.Thread.Root()
		return !isCopy && !firer.AlwaysAfter(m.Joins(op))
	})
}

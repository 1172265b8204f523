package model

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/callgraph"
	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// Work that does end with something still piles up if it is started many times in the life of that thing.

// isOutlasted reports whether all that ends some work lasts while it is started again and again: it is the context of
// a Reconcile, or a handler has it from its receiver or its maker, or it is the same in each round of an endless loop.
func (m *Model) isOutlasted(w *Work, paths workPaths) bool {
	for inner := w; inner != nil; inner = inner.Inner {
		if mark := m.markOf(inner.Site); inner.mayEndItself || mark == nil || m.limitOf(mark) != nil {
			return false
		}
	}
	fn := w.Site.Parent()
	return All(w.bounds, func(b bound) bool {
		switch {
		case b.stops != nil:
			return false
		case repetitionOf(paths.start) == endless && paths.comesRound():
			return !m.isReplacedBy(paths.start.Thread, b.object) && !m.runsWhatItIsSent(w)
		case !paths.outlivesCall() || len(b.object.Writes().Later) > 1:
			return false
		case b.object.Frame != w.frame: // captured
			return m.oftenAt(w.Site).Often == Many
		case b.object.Field == nil:
			return m.keepsItsContext(fn) || m.isSameInEachRound(b.object)
		}
		return m.Code.Schedule(fn).Repeats() && b.object.Root() == w.frame.Receiver()
	})
}

// isReplacedBy reports whether t can write the field o, or one that holds its struct.
func (m *Model) isReplacedBy(t *trace.Thread, o *trace.Object) bool {
	return o.Field != nil && (m.Changes(t, o) || m.isReplacedBy(t, o.Owner))
}

// runsWhatItIsSent reports whether a goroutine is the run of a value that its starter has received, and so no repeat of another.
func (m *Model) runsWhatItIsSent(w *Work) bool {
	return w.Goroutine != nil && w.Goroutine.Has(func(op *trace.Op) bool {
		return m.RunsUntil(op) != nil && op.Object != nil && op.Object.IsMessage()
	})
}

// isSameInEachRound reports whether o is a parameter of a closure that its maker has called in an endless loop, always with the same value.
func (m *Model) isSameInEachRound(o *trace.Object) bool {
	param, ok := o.Value.(*ssa.Parameter)
	if !ok || param.Parent().Parent() == nil {
		return false
	}
	maker := m.program.Sketch(param.Parent().Parent())
	return maker != nil && slices.ContainsFunc(slices.Collect(maker.Family()), func(t *trace.Thread) bool {
		return t.Has(func(op *trace.Op) bool {
			return op.Frame.Func == param.Parent() && op.Kind == trace.Return && code.IsForeign(op.Frame.Caller.Func) &&
				repetitionOf(op) == endless && (trace.Path{From: op, Keep: op.Frame.Resolve(param)}).Reaches(op)
		})
	})
}

// keepsItsContext reports whether fn is a Reconcile whose context outlives the call, as it does without a timeout.
func (m *Model) keepsItsContext(fn *ssa.Function) bool {
	if !known.Reconciles(fn.Signature) {
		return false
	}
	for _, obj := range m.Info.Uses {
		if field, ok := obj.(*types.Var); ok && field.IsField() && known.LimitsReconcile(field) {
			return false
		}
	}
	return true
}

// isSameForManyCalls reports whether o, which a closure takes from a parameter of a function around it,
// stays the same while the closure is called again and again.
func (m *Model) isSameForManyCalls(param *ssa.Parameter, o *trace.Object, closure *ssa.Function) bool {
	for fn := closure; fn.Parent() != nil; fn = fn.Parent() {
		if fn.Parent() == param.Parent() {
			return m.outnumbersMaker(fn) || o.Field == nil && m.keepsItsContext(fn.Parent())
		}
	}
	return false
}

// renewed returns what the work's function has just put in the field o, if it does so again and again; or else o.
// Each start then has a handle of its own, and what matters is what becomes of the one before.
func (m *Model) renewed(w *Work, o *trace.Object) *trace.Object {
	if o.Field == nil || o.Root() != w.frame.Receiver() {
		return o
	}
	writes := Filter(o.Writes().Later, func(write code.Write) bool {
		return write.Instr.Parent() == w.frame.Func && write.Value != nil && !code.IsNil(write.Value)
	})
	if len(writes) != 1 || !code.Dominates(writes[0].Instr, w.Site) || m.oftenAt(w.Site).Often != Many {
		return o
	}
	return w.frame.Resolve(writes[0].Value)
}

// outnumbersMaker reports whether fn is a closure that a library calls many times for one call of its maker.
func (m *Model) outnumbersMaker(fn *ssa.Function) bool {
	made := m.program.Closure(fn)
	if made == nil || !m.Flow.Open(fn) {
		return false
	}
	if m.Code.Schedule(fn) == known.EachTerm {
		mark := m.markOf(made)
		return mark != nil && repetitionOf(mark) == endless
	}
	return m.Code.Schedule(fn).Repeats()
}

// pilesUpOnOne reports whether work that belongs to something else is added to the same thing again and again.
// Each item of a list, and each new owner, is taken to bring its own.
func (m *Model) pilesUpOnOne(w *Work) bool {
	f := m.oftenAt(w.Site)
	if f.Often != Many || f.isPerItem {
		return false
	}
	fn := code.Outermost(w.Site.Parent())
	owner := code.ReceiverType(fn)
	return owner == nil || m.Code.Schedule(fn).Repeats() || !m.isMadeOften(owner)
}

func (m *Model) isMadeOften(t *types.Named) bool {
	for _, fn := range m.Code.Funcs {
		for instr := range code.Instrs(fn) {
			alloc, ok := instr.(*ssa.Alloc)
			if ok && code.IsStruct(code.Pointee(alloc.Type())) && known.Named(alloc.Type()) == t &&
				!code.IsCopy(alloc) && m.oftenAt(alloc).Often == Many {
				return true
			}
		}
	}
	return false
}

// runsOncePerObject reports whether only the arrival of a new object leads to fn, so that its key is not yet in use.
func (m *Model) runsOncePerObject(fn *ssa.Function, depth int) bool {
	callers, schedule := m.Flow.Calls.Nodes[fn].In, m.Code.Schedule(fn)
	if depth == 0 || schedule != known.EachObject && (m.Flow.Open(fn) || len(callers) == 0) {
		return false
	}
	return All(callers, func(edge *callgraph.Edge) bool { return m.runsOncePerObject(edge.Caller.Func, depth-1) })
}

// awaitsOnlyInterrupt reports whether a goroutine waits for a signal to the process, and nothing else lets it end.
func awaitsOnlyInterrupt(t *trace.Thread) bool {
	isInterrupt := func(op *trace.Op) bool {
		if op.Kind != trace.Recv || code.Chan(op.Object.Type()) == nil {
			return false
		}
		origins := op.Object.Origins()
		return known.Is(code.Chan(op.Object.Type()).Elem(), "os", "Signal") && op.Object.Maker() != nil &&
			len(slices.Concat(origins.Senders(), origins.Closers())) == 0
	}
	return t.Has(isInterrupt) && !(trace.Path{Thread: t, Avoid: isInterrupt}).Ends()
}

package model

import (
	"cmp"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// startOf says what an exported function leaves running, in the terms of internal/known; or nil.
func (m *Model) startOf(fn *ssa.Function) *known.Start {
	var weakest *known.Start
	for _, h := range m.lifetimesOf(fn).handed {
		start := m.exported(fn, h)
		if start != nil && start.Result != known.NoHandle {
			return start
		}
		weakest = cmp.Or(weakest, start)
	}
	for _, leak := range m.Leaks() {
		if leak.Cause == NoCause || leak.Cause == Skipped || leak.IsRange() || leak.isUnintended || leak.Write != nil || leak.isShared() {
			continue
		}
		if f := m.frequencyOfLeak(leak); f.Often == Unknown && slices.Contains(f.entries, fn) && !m.supportsTests(leak.Pos()) {
			return &known.Start{Result: known.NoHandle, Origin: m.originOf(leak.Work)}
		}
	}
	return weakest
}

func (m *Model) exported(fn *ssa.Function, h handed) *known.Start {
	start := &known.Start{Result: known.NoHandle, Origin: m.originOf(h.work)}
	for _, b := range h.work.bounds {
		switch isOwn := fn.Signature.Recv() != nil && b.object.Root() == h.work.frame.Receiver(); {
		case b.object.Field == nil && b.stops == nil && code.IsSignal(b.object.Type()):
			start.Bound = true
		case !isOwn || len(h.results) > 0:
			return nil
		case b.stops != nil && b.object.Field != nil:
			start.Result, start.Stops = known.Receiver, m.Flow.StopMethods(fn.Signature.Recv().Type(), m.pathTo(b.object, m.Flow.Handle(b.stops...)))
		case b.stops != nil || m.ReleasedUnseen(b.object):
			return nil
		default:
			start.Result, start.Stops = known.Receiver, slices.Concat(start.Stops, m.methodsGiving(fn.Signature.Recv().Type(), b.object))
		}
	}
	for _, ret := range h.results {
		t := ret.Instr.Results[ret.Index].Type()
		if start.Result != known.NoHandle && start.Result != ret.Index || ret.Path.IsElement() || ret.Path.Field != nil && ret.Path.Field.Exported() && !ret.Path.Field.Embedded() {
			return nil
		}
		if start.Result, start.Stops = ret.Index, slices.Concat(start.Stops, m.Flow.StopMethods(t, ret.Path)); code.IsFunc(t) {
			return start
		}
	}
	start.Stops = known.StopsFirst(slices.Compact(slices.Sorted(slices.Values(Filter(start.Stops, token.IsExported)))))
	if start.Result == known.NoHandle {
		if mark := m.markOf(h.work.Site); mark == nil || m.limitOf(mark) != nil || h.work.Inner != nil || h.work.mayEndItself {
			return nil
		}
		return start
	}
	if len(start.Stops) == 0 || slices.Contains(start.Stops, fn.Name()) && start.Result == known.Receiver && len(start.Stops) == 1 {
		return nil
	}
	start.Stops = slices.DeleteFunc(start.Stops, func(name string) bool { return name == fn.Name() && start.Result == known.Receiver })
	return start
}

// pathTo returns the path from the root of a field to the handle in it.
func (m *Model) pathTo(field *trace.Object, handle *flow.Path) *flow.Path {
	for ; field.Field != nil; field = field.Owner {
		handle = m.Flow.Inside(field.Field, handle)
	}
	return handle
}

// originOf returns where work is first started, as the file's name and the line.
func (m *Model) originOf(w *Work) string {
	for w.Inner != nil && !code.IsForeign(w.Inner.Site.Parent()) {
		w = w.Inner
	}
	if w.Start != nil && w.Start.Origin != "" {
		return w.Start.Origin
	}
	return m.Place(w.Site.Pos())
}

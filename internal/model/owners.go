package model

import (
	"cmp"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// ReceiverType returns the type of which fn, or the function around it, is a method, or nil.
func ReceiverType(fn *ssa.Function) *types.Named {
	if recv := code.Outermost(fn).Signature.Recv(); recv != nil {
		return known.Named(recv.Type())
	}
	return nil
}

// ThreadOwner returns the type whose method t runs, or is started in, or whose constructor starts it; or nil.
func ThreadOwner(t *trace.Thread) *types.Named {
	if t.Frame != nil && code.IsWrapper(t.Frame.Func) && len(t.Frame.Func.FreeVars) == 1 {
		return known.Named(t.Frame.Func.FreeVars[0].Type())
	}
	if t.Frame != nil && ReceiverType(t.Frame.Func) != nil {
		return ReceiverType(t.Frame.Func)
	}
	if t.Spawn == nil {
		return nil
	}
	fn := code.Outermost(t.Spawn.Frame.Func)
	if results := fn.Signature.Results(); fn.Signature.Recv() == nil && results.Len() > 0 {
		return known.Named(results.At(0).Type())
	}
	return ReceiverType(fn)
}

// Stoppers returns the methods for stopping a value of type owner, laid out as entries. The owner may be nil.
func (m *Model) Stoppers(owner *types.Named) []*trace.Thread {
	stoppers, ok := m.stoppers[owner]
	if ok || owner == nil {
		return stoppers
	}
	for method := range owner.Methods() {
		if fn := m.Code.Method(method); fn != nil && IsStopName(fn.Name()) {
			if entry := m.program.Lay(fn); entry != nil {
				stoppers = append(stoppers, entry)
			}
		}
	}
	slices.SortFunc(stoppers, func(a, b *trace.Thread) int { return cmp.Compare(a.Frame.Func.Name(), b.Frame.Func.Name()) })
	m.stoppers[owner] = stoppers
	return stoppers
}

// StopMethod returns the first of an owner's Stoppers, or nil.
func (m *Model) StopMethod(owner *types.Named) *ssa.Function {
	if stoppers := m.Stoppers(owner); len(stoppers) > 0 {
		return stoppers[0].Frame.Func
	}
	return nil
}

// CallsStop reports whether op is a Call of a method that is named for stopping its receiver.
func CallsStop(op *trace.Op) bool {
	return op.Kind == trace.Call && op.Callee() != nil && IsStopName(op.Callee().Name())
}

// IsStopName reports whether a method's name says that it stops its whole receiver, and not some part of it.
func IsStopName(name string) bool {
	words := slices.Collect(known.Words(name))
	return slices.ContainsFunc(words, known.StopWords.In) && All(words, func(word string) bool {
		return known.StopWords.In(word) || known.FillerWords.In(word)
	})
}

// StopsOnExit reports whether op is a copy of stop in a call of its method that is deferred, by a run that a context ends.
// Such a run cleans up after itself, and the method is left for an owner that never runs.
func StopsOnExit(op, stop *trace.Op) bool {
	run := op.Thread.Frame
	return op.IsCopy(stop) && op.Deferred() && run != nil && run.Func != stop.Frame.Func &&
		slices.ContainsFunc(run.Func.Params, func(param *ssa.Parameter) bool { return known.IsContext(param.Type()) })
}

// IsOwnSignal reports whether o is a signal that a type keeps for itself and fires when it stops.
func (m *Model) IsOwnSignal(o *trace.Object) bool {
	return o.Field != nil && m.IsSignal(o) && len(o.Origins().Closers()) > 0
}

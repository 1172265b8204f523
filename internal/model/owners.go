package model

import (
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

// Stoppers returns the entries that are methods for stopping a value of type owner.
func (m *Model) Stoppers(owner *types.Named) []*trace.Thread {
	if m.stoppers == nil {
		m.stoppers = map[*types.Named][]*trace.Thread{}
		for _, fn := range m.Code.Funcs {
			if t := ReceiverType(fn); t != nil && fn.Parent() == nil && IsStopName(fn.Name()) {
				if entry := m.program.Lay(fn); entry != nil {
					m.stoppers[t] = append(m.stoppers[t], entry)
				}
			}
		}
	}
	return m.stoppers[owner]
}

// IsStopName reports whether a method's name says that it stops its whole receiver, and not some part of it.
func IsStopName(name string) bool {
	words := known.Words(name)
	return slices.ContainsFunc(words, known.StopWords.In) && All(words, func(word string) bool {
		return known.StopWords.In(word) || known.FillerWords.In(word)
	})
}

// IsOwnSignal reports whether o is a signal that a type keeps for itself and fires when it stops.
func (m *Model) IsOwnSignal(o *trace.Object) bool {
	return o.Field != nil && m.IsSignal(o) && len(o.Origins().Closers()) > 0
}

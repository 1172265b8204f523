package model

import (
	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// summarise says what an exported function leaves running, and which handles it only borrows.
func (m *Model) summarise(fn *ssa.Function) known.Summary {
	summary := known.Summary{Start: m.startOf(fn)}
	for i, param := range fn.Params {
		if named := known.Named(param.Type()); named != nil && named.Obj().Pkg() != nil {
			stops := known.HandleStops(named.Obj().Pkg().Path(), named.Obj().Name())
			if stops != nil && m.isBorrowed(m.Flow.Follow(param, m.Flow.Handle(stops...))) {
				summary.Borrows = append(summary.Borrows, i)
			}
		}
	}
	return summary
}

// closesResult reports whether fn returns a new channel, on which a goroutine sends and which it then closes.
func (m *Model) closesResult(fn *ssa.Function) bool {
	results := fn.Signature.Results()
	if !m.program.Concurrent(fn) || results.Len() == 0 || code.Chan(results.At(0).Type()) == nil {
		return false
	}
	entry := m.program.Sketch(fn)
	if entry == nil {
		return false
	}
	for _, ret := range code.Returns(fn) {
		ch := entry.Frame.Resolve(ret.Results[0])
		if ch.Maker() != entry || ch.Origins()[0].Leaked&flow.Fire != 0 {
			continue
		}
		for t := range entry.Family() {
			streams := t != entry && t.Has(trace.Does(trace.Send, ch)) && t.Has(trace.Does(trace.Close, ch))
			if streams && (trace.Path{Thread: t, Avoid: m.WaitsForSignal}).Ends() {
				return true
			}
		}
	}
	return false
}

// isBorrowed reports whether a handle is at most used, or put where nothing can stop it.
func (m *Model) isBorrowed(fate *flow.Fate) bool {
	return len(m.custodyOf(&Work{Handles: []Handle{{Fate: fate}}}).releases) == 0
}

package model

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// summarise says what an exported function does to its receiver, parameters and results.
func (m *Model) summarise(fn *ssa.Function) known.Summary {
	summary := known.Summary{Start: m.startOf(fn)}
	for i, param := range fn.Params {
		if named := known.Named(param.Type()); named != nil && named.Obj().Pkg() != nil {
			stops := known.HandleStops(named.Obj().Pkg().Path(), named.Obj().Name())
			if stops != nil && !m.Follow(param, stops).Released() {
				summary.Borrows = append(summary.Borrows, i)
			}
		}
	}
	if !m.program.Concurrent(fn) || !hasChannel(fn) {
		return summary
	}
	entry := m.program.Sketch(fn)
	if entry == nil {
		return summary
	}
	for i, param := range fn.Params {
		if code.Chan(param.Type()) != nil {
			m.summariseParam(&summary, entry, i)
		}
	}
	if results := fn.Signature.Results(); results.Len() > 0 && code.Chan(results.At(0).Type()) != nil {
		summary.Result = m.summariseStream(entry)
	}
	return summary
}

func hasChannel(fn *ssa.Function) bool {
	results := fn.Signature.Results()
	return results.Len() > 0 && code.Chan(results.At(0).Type()) != nil ||
		slices.ContainsFunc(fn.Params, func(param *ssa.Parameter) bool { return code.Chan(param.Type()) != nil })
}

func (m *Model) summariseParam(summary *known.Summary, entry *trace.Thread, i int) {
	ch := entry.Frame.Resolve(entry.Frame.Func.Params[i])
	closes := trace.Does(trace.Close, ch)
	if first := entry.Find(closes); first != nil && !m.Recovers(first) && !(trace.Path{Thread: entry, Avoid: closes}).Ends() {
		summary.Closes = append(summary.Closes, i)
	}
	isBareSend := func(op *trace.Op) bool { return trace.Does(trace.Send, ch)(op) && op.Select == nil }
	if send := entry.Find(isBareSend); send != nil && !entry.Has(trace.Does(trace.Recv, ch)) && len(m.Guards(send)) == 0 {
		summary.Sends = append(summary.Sends, known.Send{Param: i, Repeats: send.Repeats()})
	}
	if !m.IsSignal(ch) && slices.ContainsFunc(Filter(entry.Ops, trace.Does(trace.Recv, ch)), m.Spins) {
		summary.Spins = append(summary.Spins, i)
	}
}

// summariseStream describes the new channel that entry returns.
func (m *Model) summariseStream(entry *trace.Thread) known.Stream {
	var stream known.Stream
	for _, ret := range code.Returns(entry.Frame.Func) {
		ch := entry.Frame.Resolve(ret.Results[0])
		if ch.Maker() != entry || ch.Origins()[0].Leaked&flow.Fire != 0 {
			continue
		}
		for t := range entry.Family() {
			send := t.Find(trace.Does(trace.Send, ch))
			if t == entry || send == nil {
				continue
			}
			stream.Closed = stream.Closed || t.Has(trace.Does(trace.Close, ch)) && (trace.Path{Thread: t, Avoid: m.WaitsForSignal}).Ends()
			if send.Select == nil && m.Capacity(ch).IsZero() && !stream.Strands {
				stream.Strands, stream.Single = true, !send.Repeats()
			}
		}
	}
	return stream
}

// Stream returns what a summary says of a channel that comes from another package.
func (m *Model) Stream(ch *trace.Object) known.Stream {
	if sources := ch.Sources(); len(sources) == 1 && len(ch.Origins()) == 1 && sources[0].Call() != nil {
		return m.Code.Summary(sources[0].Call().Common()).Result
	}
	return known.Stream{}
}

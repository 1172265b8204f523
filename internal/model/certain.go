package model

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// A finding needs one way for things to go wrong, and a fix needs there to be none.
// The questions in this file are for fixes: where in doubt, they answer that it is not safe.

// SoleMake returns the make of a channel that has just one, and that unseen code can neither send on nor close; or nil.
func (m *Model) SoleMake(ch *trace.Object) *trace.Op {
	origins, made := ch.Origins(), m.On(ch, trace.Make)
	if len(origins) != 1 || origins.Exposed(flow.Fire) || len(made) == 0 {
		return nil
	}
	return made[0]
}

// ClosesAfter reports whether the channel of send is closed only when the send is over.
func (m *Model) ClosesAfter(send *trace.Op) bool {
	joins := m.Joins(send)
	return All(m.Near(send, trace.Close), func(closing *trace.Op) bool {
		if closing.Thread == send.Thread {
			return !(trace.Path{From: closing, Keep: send.Object}).Reaches(send) &&
				!m.Multiple(send.Thread, send.Object)
		}
		return closing.AlwaysAfter(joins)
	})
}

// NeedsHandshake reports whether a reader may count on having the value of send by the time the sender goes on:
// it selects between the channel and something that can happen because the send is over.
func (m *Model) NeedsHandshake(send *trace.Op) bool {
	joins := m.Joins(send)
	comesAfter := func(op *trace.Op) bool {
		for ; op != nil; op = op.Thread.Spawn {
			if (trace.Path{From: send}).Reaches(op) || len(op.Before(joins, nil)) > 0 {
				return true
			}
		}
		return false
	}
	return slices.ContainsFunc(m.Near(send, trace.Recv), func(reader *trace.Op) bool {
		return slices.ContainsFunc(reader.OtherCases(), func(rival *trace.Op) bool {
			if rival.Kind != trace.Recv {
				return false
			}
			return send.Thread.Group != nil && m.endsWithGroup(rival.Object) ||
				slices.ContainsFunc(m.Releases(rival.Object), func(firer *trace.Op) bool {
					return comesAfter(firer) &&
						(firer.Thread != reader.Thread ||
							(trace.Path{From: firer, Keep: reader.Object}).Reaches(reader))
				})
		})
	})
}

// endsWithGroup reports whether ctx may be that of an errgroup, which ends when a member returns.
func (m *Model) endsWithGroup(ctx *trace.Object) bool {
	return slices.ContainsFunc(m.Lineage(ctx), func(ancestor *trace.Object) bool {
		return slices.ContainsFunc(ancestor.Sources(), func(source *trace.Object) bool {
			return source.Effect() == known.WithTimeout && source.Name() == "WithContext"
		})
	})
}

// Outlives reports whether the sends on a channel get by if its reader leaves: they have room or another way out.
func (m *Model) Outlives(reader *trace.Op) bool {
	return m.HasRoom(reader.Object) || All(m.Near(reader, trace.Send), func(send *trace.Op) bool {
		return !send.Blocks() || slices.ContainsFunc(send.OtherCases(), func(rival *trace.Op) bool {
			return m.WaitsForSignal(rival) && !m.NeverReady(rival.Object)
		})
	})
}

// ClosesUnderSender reports whether a function that op runs in closes a channel on which another goroutine sends.
// It reads the code, because a close behind a loop that never ends is in no thread.
func (m *Model) ClosesUnderSender(op *trace.Op) bool {
	var closes []ssa.Instruction
	for _, send := range m.Ops(trace.Send) {
		if send.Thread != op.Thread && !op.Thread.Runs(send.Instr.Parent()) && send.Object != op.Object {
			closes = append(closes, Filter(send.Object.Origins().Closers(), func(closer ssa.Instruction) bool {
				return !send.Thread.Runs(closer.Parent()) && !runsElsewhere(m, closer, op)
			})...)
		}
	}
	for f := range op.Sites() {
		if m.Flow.Runs(f.Func, closes) {
			return true
		}
	}
	return false
}

// runsElsewhere reports whether closer is seen to run in a thread other than that of op, and only so.
func runsElsewhere(m *Model, closer ssa.Instruction, op *trace.Op) bool {
	runs := Filter(m.Ops(trace.Close), func(closing *trace.Op) bool { return closing.Instr == closer })
	return len(runs) > 0 && All(runs, func(closing *trace.Op) bool {
		return closing.Thread != op.Thread && closing.Thread.Role == trace.Goroutine
	})
}

// IsAwaited reports whether a reader is sure to come for the value of send, with nothing on its way that can wait:
// not even a call of unseen code.
func (m *Model) IsAwaited(send *trace.Op) bool {
	ch, readers := send.Object, m.Near(send, trace.Recv)
	if ch.Maker() == nil || ch.Origins().Exposed(flow.Any) || len(readers) != 1 || readers[0].Object != ch {
		return false
	}
	reader := readers[0]
	way := trace.Path{From: send.Thread.SpawnIn(reader.Thread), Thread: reader.Thread, Avoid: reader.Is}
	if way.From == nil && !startsFirst(reader.Thread, send.Thread) {
		return false
	}
	if sends := m.MostSends(ch); !sends.IsConstant() || sends.N > 1 {
		// With more values than one, it must read until the channel is closed.
		way.Avoid = func(op *trace.Op) bool { return op.Kind == trace.Branch && m.Notices(op) == ch }
	}
	stops := Either(trace.OfKind(trace.Exit, trace.Halt, trace.Call, trace.Lock, trace.Sleep),
		trace.Does(trace.Make, ch))
	mayPoll := func(loop trace.Loop) bool { return !loop.Has(reader) && Trips(loop).Unbounded }
	return reader.Select == nil && !way.Meets(func(op *trace.Op) bool {
		return op != reader && (op.Waits() || stops(op) || slices.ContainsFunc(op.Loops(), mayPoll))
	})
}

// startsFirst reports whether reader is a goroutine that has always been started by the time that sender is.
func startsFirst(reader, sender *trace.Thread) bool {
	if reader.Role != trace.Goroutine {
		return false
	}
	spawn := sender.SpawnIn(reader.Parent())
	return spawn != nil && spawn.AlwaysAfter(reader.Spawn.Is)
}

// IsLocal reports whether a handle is made by its own function or returned to it, so that nobody else holds it.
func IsLocal(handle ssa.Value) bool {
	call, _ := code.CallOf(handle)
	_, isNew := handle.(*ssa.Alloc)
	return isNew || call != nil
}

// Fires reports whether instr closes a channel or calls a cancel function.
func (m *Model) Fires(instr ssa.CallInstruction) bool {
	return code.Builtin(instr.Common()) == "close" || !instr.Common().IsInvoke() &&
		slices.ContainsFunc(m.Flow.Origins(instr.Common().Value), func(o *flow.Origin) bool {
			return o.Kind == flow.Context
		})
}

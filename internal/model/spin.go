package model

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// Spins reports whether, once its channel is closed or its context has ended,
// recv is attempted again and again, with no wait between and nothing that changes the outcome.
func (m *Model) Spins(recv *trace.Op) bool {
	loops := recv.Loops()
	if len(loops) == 0 || m.isSwitchedOff(recv) {
		return false
	}
	if isPassingLook := !recv.Blocks() && (!m.IsSignal(recv.Object) || loops[0].Frame != recv.Frame); isPassingLook {
		return false
	}
	again := recv.Choice()
	atOnce := func(from *trace.Op) trace.Path {
		return trace.Path{From: from, Keep: m.Source(recv.Object), Avoid: func(op *trace.Op) bool {
			return op == again || m.contradicts(op, recv) || m.pauses(op, recv)
		}}
	}
	if !atOnce(recv).Reaches(again) {
		return false
	}
	// Leaving an inner loop ends the spin too, if the outer one waits.
	leaves := func(op *trace.Op) bool {
		onward := atOnce(op)
		if op.Kind != trace.Branch || op.Frame != loops[0].Frame || loops[0].Contains(op.Target()) {
			onward.Avoid = func(next *trace.Op) bool { return m.contradicts(next, recv) }
		}
		return !onward.Reaches(again)
	}
	round := atOnce(recv).All(func(op *trace.Op) bool {
		return op != again && !m.contradicts(op, recv) && slices.ContainsFunc(loops, func(loop trace.Loop) bool { return loop.Has(op) })
	})
	return !slices.ContainsFunc(round, func(op *trace.Op) bool {
		return leaves(op) && (op.Kind == trace.Hidden || m.mayChange(op, recv, round))
	})
}

// LeavesOnceReady reports whether an arm leaves its loop for good once its channel is closed or its context has ended.
func (m *Model) LeavesOnceReady(arm *trace.Op, keep *trace.Object) bool {
	impossible := func(op *trace.Op) bool { return m.contradicts(op, arm) }
	return arm.Kind == trace.Recv && !(trace.Path{From: arm, Keep: keep, Avoid: impossible}).Reaches(arm.Select)
}

// EndsOnNextTick reports whether recv's arm leaves a note, on which the arm of a ticker then ends the loop.
func (m *Model) EndsOnNextTick(recv *trace.Op) bool {
	notes := (trace.Path{From: recv, Avoid: recv.Select.Is}).All(trace.OfKind(trace.Store))
	leavesOnNote := func(exit *trace.Op) bool {
		if !exit.DependsOn(trace.Counter|trace.State|trace.History) || exit.Frame != recv.Frame || (trace.Path{From: exit}).Reaches(recv.Select) {
			return false
		}
		return advances(exit, recv) || slices.ContainsFunc(notes, func(note *trace.Op) bool {
			return slices.ContainsFunc(exit.Cond.Reads(), func(read *trace.Object) bool { return SameVariable(note.Object, read) })
		})
	}
	return slices.ContainsFunc(recv.OtherCases(), func(tick *trace.Op) bool {
		return tick.Kind == trace.Recv && code.IsClock(tick.Object.Type()) && (trace.Path{From: tick, Avoid: recv.Select.Is}).Meets(leavesOnNote)
	})
}

// Source returns the stream whose method hands out ch each time, or else ch.
func (m *Model) Source(ch *trace.Object) *trace.Object {
	if call := ch.Call(); call != nil && call.Call.Signature().Params().Len() == 0 && len(code.Args(call.Common())) == 1 {
		return ch.Frame.Resolve(code.Args(call.Common())[0])
	}
	return ch
}

// isSwitchedOff reports whether recv's channel is a variable that gets replaced: by the loop, as with nil, or by its closer.
func (m *Model) isSwitchedOff(recv *trace.Op) bool {
	isReplaced := slices.ContainsFunc(recv.Object.Writes().Later, func(write code.Write) bool {
		return m.Flow.Runs(write.Instr.Parent(), recv.Object.Origins().Closers())
	})
	load := recv.Frame.Load(recv.Channel())
	isReadEachRound := recv.Object.Field != nil && !isArgument(recv) && (load == nil || len(load.Loops()) > 0)
	if isReadEachRound && (isReplaced || recv.Thread.Has(trace.Does(trace.Store, recv.Object))) {
		return true
	}
	phi, ok := recv.Channel().(*ssa.Phi)
	return ok && slices.ContainsFunc(recv.Loops(), func(loop trace.Loop) bool { return loop.Contains(phi.Block()) })
}

// isArgument reports whether the function of recv's loop is given the channel, or its context, and so reads no variable for it.
func isArgument(recv *trace.Op) bool {
	source := recv.Channel()
	if done, ok := source.(*ssa.Call); ok && done.Call.IsInvoke() && known.IsContext(done.Call.Value.Type()) {
		source = done.Call.Value
	}
	_, isParam := source.(*ssa.Parameter)
	return isParam && recv.Loops()[0].Frame == recv.Frame
}

// contradicts reports whether op cannot happen once recv's channel is closed.
func (m *Model) contradicts(op, recv *trace.Op) bool {
	if probed := m.Probed(op); probed != nil && m.Ends(recv.Object, probed) {
		return true
	}
	if op.Kind != trace.Branch {
		return false
	}
	subject, number, equal := op.Cond.Finds()
	if op.Cond.Receive() == recv {
		return !op.Cond.IsZero()
	}
	// What comes from a closed channel is zero, and so are its fields.
	received := recv.Received()
	return received != nil && subject.Root() == recv.Frame.Resolve(received) && equal != (number == 0)
}

// pauses reports whether op may wait, or end the loop, although recv's channel is closed.
func (m *Model) pauses(op, recv *trace.Op) bool {
	switch op.Kind {
	case trace.Select:
		return op.Blocks() && !m.Watches(op, recv.Object)
	case trace.Send, trace.Recv:
		return op.Blocks() && !m.Ends(recv.Object, op.Object)
	case trace.Wait, trace.Sleep, trace.Hidden:
		return true
	case trace.Call:
		// A loop that only polls the channel does its waiting elsewhere.
		return !recv.Blocks() || op.Calls(known.JoinWords)
	default:
		return false
	}
}

// mayChange reports whether a way out of the loop can open while it spins.
func (m *Model) mayChange(exit, recv *trace.Op, round []*trace.Op) bool {
	if exit.Kind != trace.Branch {
		return exit.Select != nil
	}
	if exit.Cond.Decided() {
		return true
	}
	basis := exit.Cond.Basis()
	if basis&(trace.Outcome|trace.Failure|trace.Ending|trace.Message) != 0 {
		return true
	}
	if basis&(trace.Counter|trace.History) != 0 {
		return advances(exit, recv)
	}
	return slices.ContainsFunc(exit.Cond.Reads(), func(read *trace.Object) bool {
		changedElsewhere := read.Field != nil || read.Writes().Aliased || slices.ContainsFunc(read.Writes().Later, func(write code.Write) bool {
			return write.Instr.Parent() != read.Value.Parent() && !recv.Thread.Runs(write.Instr.Parent())
		})
		return changedElsewhere || slices.ContainsFunc(round, func(op *trace.Op) bool {
			return trace.IsWrite(op) && op.Object.Holds(read) || op.Kind == trace.Call || op.Kind == trace.Hidden
		})
	})
}

// advances reports whether a round through recv changes a local on which exit depends.
func advances(exit, recv *trace.Op) bool {
	if exit.Frame != recv.Frame {
		return true
	}
	passed := recv.BlocksOfRound()
	seen := map[ssa.Value]bool{}
	var changes func(v ssa.Value, carried bool) bool
	changes = func(v ssa.Value, carried bool) bool {
		instr, ok := v.(ssa.Instruction)
		if _, isPhi := v.(*ssa.Phi); !ok || !recv.Loops()[0].Contains(instr.Block()) || carried && !isPhi {
			return carried
		}
		if seen[v] {
			return false
		}
		seen[v] = true
		if phi, ok := v.(*ssa.Phi); ok {
			for i, edge := range phi.Edges {
				if passed[phi.Block().Preds[i]] && changes(edge, true) {
					return true
				}
			}
			return false
		}
		_, isNext := v.(*ssa.Next)
		return isNext || slices.ContainsFunc(instr.Operands(nil), func(operand *ssa.Value) bool { return changes(*operand, false) })
	}
	branch, _ := exit.Instr.(*ssa.If)
	return changes(branch.Cond, false)
}

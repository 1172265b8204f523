package model

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

var (
	readsOtherSide = verdict.Unjudged.Reason("related-state", "{who} tests something that one of the two sides changes")
	sameTest       = verdict.Unjudged.Reason("related-test", "both sides depend on the same test")
	ownHistory     = verdict.Unjudged.Reason("related-history", "{who} tests a count or a note of what has happened so far")
	sameChannel    = verdict.Unjudged.Reason("related-identity", "{who} tests whether two channels are one")
	endlessClock   = verdict.Safe.Reason("endless-clock", "the channel of a timer or ticker is never closed")
	deadCase       = verdict.Safe.Reason("dead-case", "{name} cannot be ready at that point")
)

// Feasible reports whether a branch or select case can be taken while the others happen too.
// A condition protects them only if it is related to them; any other condition can go either way.
func (m *Model) Feasible(branch *trace.Op, others ...*trace.Op) (bool, Evidence) {
	switch {
	case branch.Kind == trace.Recv && m.isDeadCase(branch):
		return false, Evidence{deadCase, branch}
	case branch.Kind != trace.Branch:
		return true, Evidence{}
	case findsClockClosed(branch):
		return false, Evidence{endlessClock, branch}
	case comparesChannels(branch):
		return false, Evidence{sameChannel, branch}
	case branch.DependsOn(trace.Counter | trace.History):
		return false, Evidence{ownHistory, branch}
	case m.readsChangesOf(branch, branch.Thread) && (len(others) == 0 || remember(m, m.afterChange, branch, m.followsChange)):
		return false, Evidence{readsOtherSide, branch}
	}
	for _, other := range others {
		// A thread that marks the messages to be answered keeps track of them too.
		isMarked := func(cond *trace.Op) bool { return m.readsMarkOf(cond, branch.Thread) }
		if other.Thread != branch.Thread &&
			(m.readsChangesOf(branch, other.Thread) || branch.DependsOn(trace.State) && slices.ContainsFunc(other.Conditions(), isMarked)) {
			return false, Evidence{readsOtherSide, branch}
		}
		if premise := m.sharedPremise(branch, other); premise != nil {
			return false, Evidence{sameTest, premise}
		}
	}
	return true, Evidence{}
}

// IsFeasible is Feasible without the evidence.
func (m *Model) IsFeasible(branch *trace.Op, others ...*trace.Op) bool {
	feasible, _ := m.Feasible(branch, others...)
	return feasible
}

// findsClockClosed reports whether branch is the end of a range over the channel of a timer or ticker.
func findsClockClosed(branch *trace.Op) bool {
	recv := branch.Cond.Receive()
	return recv != nil && branch.DependsOn(trace.Ending) && branch.Cond.IsZero() && code.IsClock(recv.Object.Type())
}

// comparesChannels reports whether branch finds two channels to be one, so that what is done to either is done to both.
func comparesChannels(branch *trace.Op) bool {
	compare, ok := branch.Cond.Operand().(*ssa.BinOp)
	return ok && code.Chan(compare.X.Type()) != nil && !code.IsNil(compare.X) && !code.IsNil(compare.Y) &&
		(compare.Op == token.EQL) == branch.Cond.Holds()
}

// readsChangesOf reports whether a branch depends on something that t, or a goroutine of its, can change.
func (m *Model) readsChangesOf(branch *trace.Op, t *trace.Thread) bool {
	return slices.ContainsFunc(branch.Cond.Reads(), func(read *trace.Object) bool { return m.Changes(t, read) }) ||
		slices.ContainsFunc(branch.Cond.Asks(), func(asked *trace.Object) bool { return tells(t, asked, branch) })
}

// testOfTimer returns a branch of asker on whether Stop was in time for a timer that its own call also sets to run callback; or nil.
func testOfTimer(callback, asker *trace.Thread) *trace.Op {
	if callback.Role != trace.Timer || !asker.Root().Runs(callback.Spawn.Frame.Func) {
		return nil
	}
	timer := code.ValueOf(callback.Spawn.Instr)
	return asker.Root().Find(func(op *trace.Op) bool {
		if op.Kind != trace.Branch || timer == nil {
			return false
		}
		stop, ok := op.Cond.Operand().(*ssa.Call)
		return ok && code.CalleeName(stop) == "Stop" && len(stop.Call.Args) == 1 && types.Identical(stop.Call.Args[0].Type(), timer.Type())
	})
}

// readsMarkOf reports whether cond tests a field of a message, which another thread t writes.
func (m *Model) readsMarkOf(cond *trace.Op, t *trace.Thread) bool {
	return cond.DependsOn(trace.Message) && t != cond.Thread &&
		slices.ContainsFunc(cond.Cond.Inputs(), func(input *trace.Object) bool { return input.Field != nil && m.Changes(t, input) })
}

// followsChange reports whether a branch's own run may have changed what it tests. What an earlier run has done can be anything.
func (m *Model) followsChange(branch *trace.Op) bool {
	return len(branch.Cond.Asks()) > 0 || slices.ContainsFunc(branch.Cond.Reads(), func(read *trace.Object) bool {
		return read.Field == nil || read.Writes().Aliased || len(branch.Before(func(op *trace.Op) bool {
			if op.Child != nil {
				return m.Changes(op.Child, read)
			}
			return trace.IsWrite(op) && SameVariable(op.Object, read) || op.MayRun(read.Writes().Instrs())
		}, nil)) > 0
	})
}

// Changes reports whether t, or a goroutine of its, can write a variable or the entries of its map.
func (m *Model) Changes(t *trace.Thread, variable *trace.Object) bool {
	if known.IsContext(variable.Type()) || t.Frame == nil {
		return false
	}
	writes := variable.Writes()
	if isOurs := variable.Field == nil || variable.Field.Pkg() == m.Code.Types || m.isForeign(variable); writes.Aliased && isOurs && !code.IsStruct(variable.Type()) {
		return true
	}
	if !variable.IsVariable() { // a local map or channel
		return slices.ContainsFunc(code.Uses(variable.Value), func(use ssa.Instruction) bool { return code.ChangedMap(use) != nil && t.Runs(use.Parent()) })
	}
	if variable.Field != nil && variable.Field.Pkg() != m.Code.Types && !m.isForeign(variable) {
		return t.Has(trace.Does(trace.Store, variable)) // other values of a library's type say nothing of this one
	}
	return m.Flow.Runs(t.Frame.Func, writes.Instrs()) || slices.ContainsFunc(writes.Instrs(), func(write ssa.Instruction) bool { return t.Runs(write.Parent()) })
}

// tells reports whether t calls an object of unseen code that lasts from one run to the next, and so may change the answer that branch gets from it.
func tells(t *trace.Thread, asked *trace.Object, branch *trace.Op) bool {
	if home, _ := asked.Definition(); t == branch.Thread && home.Thread == t && !isGiven(asked) && len(branch.Loops()) == 0 {
		return false
	}
	if t == branch.Thread && code.IsFunc(asked.Type()) {
		return true
	}
	asking := branch.Cond.Inputs()
	return t.Has(func(op *trace.Op) bool {
		if op.Kind != trace.Call || !SameVariable(op.Object, asked) {
			return false
		}
		isQuestion := slices.ContainsFunc(asking, func(input *trace.Object) bool { return input.Call() == op.Instr })
		return !isQuestion || asked.Root() == t.Root().Frame.Receiver() // a question to its own part may be a claim
	})
}

// isGiven reports whether o is reached from a parameter of an entry or from a package variable.
func isGiven(o *trace.Object) bool {
	for o.Root().Collection() != nil {
		o = o.Root().Collection()
	}
	switch o.Root().Value.(type) {
	case *ssa.Parameter:
		return o.Frame.Site == nil && !o.IsDetached()
	case *ssa.Global:
		return true
	}
	return false
}

// sharedPremise returns a condition of other that is computed from something that branch tests too, or nil.
// Those under which both run say nothing.
func (m *Model) sharedPremise(branch, other *trace.Op) *trace.Op {
	inputs := branch.Cond.Inputs()
	for link := range other.Chain() {
		own := branch.In(link.Thread)
		for _, premise := range link.Conditions() {
			if premise.Kind != trace.Branch || premise.Instr == branch.Instr && premise.Frame == branch.Frame {
				continue
			}
			shares := slices.ContainsFunc(premise.Cond.Inputs(), func(input *trace.Object) bool {
				return slices.ContainsFunc(inputs, func(mine *trace.Object) bool { return isSameInput(mine, input, own != nil) })
			})
			if shares && !isCommonPremise(premise, own, branch) {
				return premise
			}
		}
	}
	return nil
}

func isSameInput(a, b *trace.Object, sameEntry bool) bool {
	if _, isCounter := a.Value.(*ssa.Phi); isCounter || known.IsContext(a.Type()) || code.IsFunc(a.Type()) {
		return false
	}
	return a == b || SameVariable(a, b) && (!sameEntry || a.Root().Collection() != nil)
}

// isCommonPremise reports whether the branch, too, is reached only under premise: own is its operation in that thread, or nil.
// A loop's test is common only to what is in the loop.
func isCommonPremise(premise, own, branch *trace.Op) bool {
	return own != nil && own.AlwaysAfter(premise.Is) && premise.Cond.Subject() != branch.Cond.Subject()
}

// isDeadCase reports whether a select case waits for a signal that only its own thread gives, later.
func (m *Model) isDeadCase(recv *trace.Op) bool {
	signal := recv.Object
	if recv.Select == nil || signal.Maker() != recv.Thread || !m.IsSignal(signal) || m.ReleasedUnseen(signal) {
		return false
	}
	return All(m.Releases(signal), func(release *trace.Op) bool {
		return release.Thread == recv.Thread && !(trace.Path{From: release, Keep: signal}).Reaches(recv)
	})
}

// Avoiding returns the paths among p that do not pass a duty, less those that miss it only through a branch which is not Feasible.
func (m *Model) Avoiding(p trace.Path, duty trace.Match, others ...*trace.Op) trace.Path {
	p.Avoid = Either(p.Avoid, duty, func(op *trace.Op) bool { return op.Kind == trace.Recv && m.isDeadCase(op) })
	related := Filter(p.BranchesAway(duty), func(branch *trace.Op) bool { return branch != p.From && !m.IsFeasible(branch, others...) })
	p.Avoid = Either(p.Avoid, Among(related))
	return p
}

// Guards returns the conditions of op that can remember an earlier run of it: those related to its own thread,
// and looks at a signal. The tests that merely keep its loops going are left out.
func (m *Model) Guards(op *trace.Op) []*trace.Op {
	return remember(m, m.guards, op, func(op *trace.Op) []*trace.Op {
		return Filter(op.Conditions(), func(cond *trace.Op) bool {
			return m.Probed(cond) != nil || cond.Kind == trace.Branch && !isLoopTest(cond) && !m.IsFeasible(cond)
		})
	})
}

// GuardsAgainst returns the conditions of op that look at something which the thread of other changes.
func (m *Model) GuardsAgainst(op, other *trace.Op) []*trace.Op {
	return Filter(op.Conditions(), func(cond *trace.Op) bool {
		if probed := m.Probed(cond); probed != nil {
			return other.Thread.Has(func(release *trace.Op) bool { return IsRelease(release) && m.Ends(release.Object, probed) })
		}
		return cond.Kind == trace.Branch && m.readsChangesOf(cond, other.Thread)
	})
}

// isLoopTest reports whether cond only decides if a counted loop goes on. It does not matter where a fixed bound comes from.
func isLoopTest(cond *trace.Op) bool {
	if !cond.DependsOn(trace.Counter) || !cond.ControlsLoop() {
		return false
	}
	compare, ok := cond.Cond.Operand().(*ssa.BinOp)
	if !ok || !cond.DependsOn(trace.State|trace.History) {
		return !cond.DependsOn(trace.State | trace.History)
	}
	bound, isComputed := compare.Y.(ssa.Instruction)
	return isComputed && bound.Block() != compare.Block()
}

// Probed returns the signal that cond finds not to have fired, or nil.
func (m *Model) Probed(cond *trace.Op) *trace.Object {
	switch {
	case cond.Kind == trace.Default:
		for _, other := range cond.OtherCases() {
			if other.Kind == trace.Recv && !code.IsClock(other.Object.Type()) {
				return other.Object
			}
		}
	case cond.Kind == trace.Branch && cond.Cond.IsZero():
		return cond.Cond.Context()
	}
	return nil
}

// Fails reports whether op is the side of a branch on which there is an error.
func Fails(op *trace.Op) bool {
	return op.Kind == trace.Branch && known.IsError(op.Cond.Subject().Type()) && op.DependsOn(trace.Failure) && !op.Cond.IsZero()
}

// SameVariable reports whether a and b are one variable, or the same field of two structs that may be one.
func SameVariable(a, b *trace.Object) bool {
	return a != nil && b != nil && (a == b || a.Field != nil && a.Field == b.Field && !a.IsApartFrom(b))
}

// TestsCount reports whether op is a branch on a count that its own thread keeps, in a register or in a variable.
func (m *Model) TestsCount(op *trace.Op) bool {
	return op.DependsOn(trace.Counter) || op.Kind == trace.Branch && op.Thread.Has(func(write *trace.Op) bool {
		return isTally(write) && slices.Contains(op.Cond.Reads(), write.Object)
	})
}

package trace

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// A Loop is a loop in one frame.
type Loop struct {
	Frame *Frame
	*code.Loop
}

// control is what decides whether, and how often, an operation is reached.
type control struct {
	loops         []Loop
	conditions    []*Op
	hasConditions bool
}

func (op *Op) controlled() *control {
	if op.control == nil {
		op.control = &control{loops: op.findLoops()}
	}
	return op.control
}

// Loops returns the loops of its thread that op is in, innermost first.
func (op *Op) Loops() []Loop { return op.controlled().loops }

func (op *Op) findLoops() []Loop {
	var loops []Loop
	for f, instr := range op.Sites() {
		if _, deferred := instr.(*ssa.Defer); deferred || f.Thread != op.Thread {
			continue
		}
		for loop := f.program.Code.Shape(f.Func).LoopOf(instr.Block()); loop != nil; loop = loop.Outer {
			loops = append(loops, Loop{f, loop})
		}
	}
	return loops
}

// Has reports whether op is in the loop.
func (l Loop) Has(op *Op) bool { return slices.Contains(op.Loops(), l) }

// Renews reports whether each round of the loop has its own o.
func (l Loop) Renews(o *Object) bool {
	f, block := o.Definition()
	for ; f != l.Frame && f.Site != nil; f = f.Caller {
		block = f.Site.Block()
	}
	return f == l.Frame && block != nil && l.Contains(block)
}

// Conditions returns the branches and select arms that decide whether op is
// reached in the current round of its loops, nearest first.
func (op *Op) Conditions() []*Op {
	c := op.controlled()
	if !c.hasConditions {
		op.Frame.program.Aside(nil, func() { c.conditions, c.hasConditions = slices.Clip(op.findConditions()), true })
	}
	return c.conditions
}

func (op *Op) findConditions() []*Op {
	t := op.Thread
	leads := newNodeSet(t)
	var choices []node
	t.walk(op.nodes(), op.beforeInRound(), func(n node, earlier *Op) bool {
		if leads.add(n); earlier != nil && (earlier.Kind == Branch || earlier.Select != nil) {
			choices = append(choices, n)
		}
		return true
	})
	leadsAway := func(n node) bool { return !leads.has(n) && t.opAt[n] != op }
	var conditions []*Op
	for _, n := range choices {
		if slices.ContainsFunc(t.after(t.before(n)[0]), leadsAway) && !slices.Contains(conditions, t.opAt[n]) {
			conditions = append(conditions, t.opAt[n])
		}
	}
	return conditions
}

// beforeInRound returns a step backwards that stays in the current round of op's loops.
func (op *Op) beforeInRound() func(node) []node {
	t := op.Thread
	var heads []blockID
	for _, loop := range op.Loops() {
		heads = append(heads, loop.Frame.blockID(loop.Head))
	}
	return func(n node) []node {
		if pause := t.opAt[n]; pause != nil && pause.Kind == Sleep && op.isInBodyOf(pause) {
			return nil
		}
		if !slices.Contains(heads, t.blockAt[n]) {
			return t.before(n)
		}
		comesRound := func(prev node) bool { return slices.Contains(t.back[n], prev) }
		return slices.DeleteFunc(slices.Clone(t.before(n)), comesRound)
	}
}

// isInBodyOf reports whether op is in a function that is repeated by the call of which pause ends a round.
func (op *Op) isInBodyOf(pause *Op) bool {
	for f := range op.Sites() {
		if f.Repeats && f.Caller == pause.Frame && f.Site == pause.Instr {
			return true
		}
	}
	return false
}

// BlocksOfRound returns the blocks of op's frame that can be passed after op and before it is attempted again.
func (op *Op) BlocksOfRound() map[*ssa.BasicBlock]bool {
	blocks := map[*ssa.BasicBlock]bool{op.Instr.Block(): true}
	t, f := op.Thread, op.Frame
	t.walk(op.nodes(), t.after, func(n node, later *Op) bool {
		if i := int(t.blockAt[n] - f.firstBlock); f.Thread == t && i >= 0 && i < len(f.Func.Blocks) {
			blocks[f.Func.Blocks[i]] = true
		}
		return later != op.Choice()
	})
	return blocks
}

// rulesOut reports whether op is a Spawn that happens only under a setting, and branch finds the opposite.
func (op *Op) rulesOut(branch *Op) bool {
	if op == nil || op.Kind != Spawn || branch.Kind != Branch {
		return false
	}
	if op.Child.premises == nil {
		op.Child.premises = append([]*Op{}, slices.DeleteFunc(slices.Clone(op.Conditions()), func(cond *Op) bool {
			return !cond.testsSetting() || !op.AlwaysAfter(cond.Is)
		})...)
	}
	return slices.ContainsFunc(op.Child.premises, func(premise *Op) bool {
		return premise.Cond.Subject() == branch.Cond.Subject() && premise.Cond.IsZero() != branch.Cond.IsZero()
	})
}

// testsSetting reports whether op is a Branch on a boolean field that stays as it is while the thread runs.
// No other thread may write one that is read without a lock.
func (op *Op) testsSetting() bool {
	if op.Kind != Branch {
		return false
	}
	setting := op.Cond.Subject()
	return setting.Field != nil && code.IsBool(setting.Type()) && len(op.Held()) == 0 &&
		!slices.ContainsFunc(op.Loops(), func(loop Loop) bool { return loop.Renews(setting) }) &&
		!op.Thread.Has(func(write *Op) bool { return write.Kind == Store && write.Object.Holds(setting) })
}

// IsIdle reports whether the thread goes from a select case straight back to its select, with no call and no change on the way.
func (op *Op) IsIdle() bool {
	for block := range op.BlocksOfRound() {
		for _, instr := range block.Instrs {
			switch instr.(type) {
			case *ssa.Call, *ssa.Store, *ssa.Send, *ssa.Go, *ssa.MapUpdate, *ssa.Phi:
				return false
			}
		}
	}
	return true
}

// ControlsLoop reports whether a Branch is the test at the head or at the foot of a loop, or the copy of that before it.
func (op *Op) ControlsLoop() bool {
	block := op.Instr.Block()
	shape := op.Frame.program.Code.Shape(op.Frame.Func)
	own, entered := shape.LoopOf(block), shape.LoopOf(block.Succs[0])
	if entered != nil && entered.Head == block.Succs[0] && !entered.Contains(block.Succs[1]) {
		bound, _ := entered.Trips()
		compare, ok := op.Cond.Operand().(*ssa.BinOp)
		return ok && bound != nil && compare.Y == bound
	}
	return own != nil && own.Head == block && !own.Contains(block.Succs[1])
}

// Alternatives returns a condition, and the branches that are joined to it by an "or", and so lead to the same place.
func (op *Op) Alternatives() []*Op {
	all := []*Op{op}
	if op.Kind != Branch {
		return all
	}
	for _, pred := range op.Target().Preds {
		branch, ok := pred.Instrs[len(pred.Instrs)-1].(*ssa.If)
		if !ok || branch == op.Instr {
			continue
		}
		if other := op.Frame.op(branch, Branch, slices.Index(pred.Succs, op.Target())); other != nil {
			all = append(all, other)
		}
	}
	return all
}

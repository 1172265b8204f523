package model

import (
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// Threads leave out what no rule asks about, such as a write to a slice. A safe fix must not overlook that,
// so the questions in this file read the instructions themselves.

// HasEffect reports whether instr can wait, or change something that outlives its function.
func (m *Model) HasEffect(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.Store:
		variable, _ := instr.Addr.(*ssa.Alloc)
		_, isParam := instr.Val.(*ssa.Parameter)
		isCapture := isParam && variable != nil && variable.Pos() == instr.Val.Pos()
		return !isScratch(instr.Addr) && !isCapture && !code.IsInitial(instr)
	case *ssa.UnOp:
		return instr.Op == token.ARROW
	case *ssa.Panic:
		return instr.Pos().IsValid() // the others stand for a select that takes no case
	case *ssa.MapUpdate, *ssa.Send, *ssa.Select, *ssa.Go:
		return true
	case ssa.CallInstruction:
		effect := m.Code.Summary(instr.Common()).Effect
		return !slices.Contains(pureEffects, effect) && !slices.Contains(pureBuiltins, code.Builtin(instr.Common()))
	}
	return false
}

var (
	pureEffects  = []known.Effect{known.NewError, known.Wrap, known.ContextDone, known.ContextErr, known.AtomicLoad}
	pureBuiltins = []string{"len", "cap", "min", "max"}
)

// IsHarmless reports whether instr is a call that may log, count or format, but neither waits nor cleans up.
func (m *Model) IsHarmless(instr ssa.Instruction) bool {
	call, ok := instr.(ssa.CallInstruction)
	return ok && m.Code.Summary(call.Common()).Effect.IsHarmless()
}

// isScratch reports whether addr is in memory that only its own function can see.
func isScratch(addr ssa.Value) bool {
	switch addr := addr.(type) {
	case *ssa.FieldAddr:
		return isScratch(addr.X)
	case *ssa.IndexAddr:
		return isScratch(addr.X)
	case *ssa.Alloc:
		return !addr.Heap || addr.Comment == "varargs"
	}
	return false
}

// EffectsAfter returns the instructions with an effect that op's thread can run after op, in its function and in
// the callers. Their deferred calls are among them.
func (m *Model) EffectsAfter(op *trace.Op) []ssa.Instruction {
	var effects []ssa.Instruction
	for f, site := range op.Sites() {
		for instr := range code.Instrs(f.Func) {
			if _, isDefer := instr.(*ssa.Defer); isDefer && instr != site {
				effects = append(effects, instr)
			}
		}
		if _, isDefer := site.(*ssa.Defer); !isDefer {
			effects = append(effects, Reachable(site, nil)...)
		}
	}
	return Filter(effects, m.HasEffect)
}

// Reachable returns the instructions of its own function that can run after from. No path goes on past one of ends.
func Reachable(from ssa.Instruction, ends []ssa.Instruction) []ssa.Instruction {
	var reached []ssa.Instruction
	seen := map[*ssa.BasicBlock]bool{}
	var visit func(block *ssa.BasicBlock, first int)
	visit = func(block *ssa.BasicBlock, first int) {
		for _, instr := range block.Instrs[first:] {
			if reached = append(reached, instr); instr == from || slices.Contains(ends, instr) {
				return
			}
		}
		for _, next := range block.Succs {
			if !seen[next] {
				seen[next] = true
				visit(next, 0)
			}
		}
	}
	visit(from.Block(), slices.Index(from.Block().Instrs, from)+1)
	return reached
}

// IsLastAct reports whether nobody can tell when send completes: its goroutine has nothing left to do but
// to close the channel, or to tell a group that only the reader or the channel's closer waits for.
func (m *Model) IsLastAct(send *trace.Op) bool {
	t := send.Thread
	if t.Role != trace.Goroutine && t.Role != trace.Timer || send.Repeats() {
		return false
	}
	for f := range send.Sites() {
		if f.Once != nil {
			return false // the Once's other callers wait for it
		}
	}
	windsUp := Filter(t.Ops, func(op *trace.Op) bool {
		isDone := op.Kind == trace.Done && m.onlyServes(op.Object, send.Object)
		return isDone || trace.Does(trace.Close, send.Object)(op)
	})
	return (t.Group == nil || m.onlyServes(t.Group, send.Object)) && m.onlyGoesOnTo(send, windsUp)
}

// onlyGoesOnTo reports whether nothing with an effect comes after op but some of the given operations.
func (m *Model) onlyGoesOnTo(op *trace.Op, allowed []*trace.Op) bool {
	return All(m.EffectsAfter(op), func(instr ssa.Instruction) bool {
		return slices.ContainsFunc(allowed, func(other *trace.Op) bool { return other.Instr == instr })
	})
}

// onlyServes reports whether a WaitGroup is waited for only by the one reader of a channel, or only to close that.
func (m *Model) onlyServes(group, ch *trace.Object) bool {
	readers := ThreadsOf(m.On(ch, trace.Recv))
	isHarmless := func(wait *trace.Op) bool {
		isReader := len(readers) == 1 && readers[0] == wait.Thread && !m.Multiple(wait.Thread, ch)
		return isReader || wait.Thread.Role == trace.Goroutine && m.onlyGoesOnTo(wait, m.On(ch, trace.Close))
	}
	return known.Is(group.Type(), "sync", "WaitGroup") && m.SeesAll(group) && All(m.On(group, trace.Wait), isHarmless)
}

// IsOnlyUsedInSight reports whether the operations on a channel are all that is done with it:
// none is in unseen code or in a file that is not built, and nothing asks for its length or capacity.
func (m *Model) IsOnlyUsedInSight(ch *trace.Object) bool {
	for _, fn := range m.Code.Funcs {
		for instr := range code.Instrs(fn) {
			call, ok := instr.(*ssa.Call)
			measures := ok && (code.Builtin(call.Common()) == "len" || code.Builtin(call.Common()) == "cap")
			if measures && m.Flow.Origins(call.Call.Args[0]).Meets(ch.Origins()) {
				return false
			}
		}
	}
	var names []string
	for _, op := range m.On(ch, trace.Send, trace.Recv, trace.Close) {
		if field, ok := m.Operand(op).(*ast.SelectorExpr); ok {
			names = append(names, field.Sel.Name)
		}
	}
	return m.SeesAll(ch) && !m.UnbuiltSelects(names...)
}

// OnlySignals reports whether a method cannot wait, and does nothing but give one signal and note that in a field.
// It is false for nil.
func (m *Model) OnlySignals(method *ssa.Function) bool {
	if method == nil || code.IsForeign(method) {
		return false // a stand-in leaves out what no rule asks about
	}
	signals := 0
	for _, instr := range m.effectsWithin(method) {
		call, isCall := instr.(*ssa.Call)
		if !isCall {
			return false
		}
		switch effect := m.Code.Summary(call.Common()).Effect; {
		case m.Fires(call):
			signals++
		case effect == known.AtomicStore, effect == known.AtomicUpdate, effect.IsHarmless():
		case effect == known.Once:
			if _, isLiteral := code.FuncArg(call.Common()).(*ssa.MakeClosure); !isLiteral {
				return false
			}
		default:
			if bodies, unseen := m.Flow.Callees(call); unseen || slices.ContainsFunc(bodies, code.IsForeign) {
				return false
			}
		}
	}
	return signals == 1 && !m.UsesGlobals(method)
}

func (m *Model) effectsWithin(fn *ssa.Function) []ssa.Instruction {
	var effects []ssa.Instruction
	for _, callee := range m.withCallees(fn) {
		effects = append(effects, Filter(slices.Collect(code.Instrs(callee)), m.HasEffect)...)
	}
	return effects
}

// UsesGlobals reports whether fn, or something in sight that it calls, uses a package variable.
func (m *Model) UsesGlobals(fn *ssa.Function) bool {
	isGlobal := func(operand *ssa.Value) bool {
		_, ok := (*operand).(*ssa.Global)
		return ok
	}
	for _, callee := range m.withCallees(fn) {
		for instr := range code.Instrs(callee) {
			if slices.ContainsFunc(instr.Operands(nil), isGlobal) {
				return true
			}
		}
	}
	return false
}

// withCallees returns fn and the functions in sight that it can lead to.
func (m *Model) withCallees(fn *ssa.Function) []*ssa.Function {
	var all []*ssa.Function
	seen := map[*ssa.Function]bool{nil: true}
	for queue := []*ssa.Function{fn}; len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !seen[next] && m.Flow.Calls.Nodes[next] != nil {
			seen[next], all = true, append(all, next)
			for _, edge := range m.Flow.Calls.Nodes[next].Out {
				queue = append(queue, edge.Callee.Func)
			}
		}
	}
	return all
}

package summary

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// A reduction is the part of one function that its summary keeps. It is found by aggressive
// dead code elimination: all is dead but the effects, and the values and branches on which they depend.
type reduction struct {
	exporter *exporter
	live     map[ssa.Instruction]bool
	blocks   map[*ssa.BasicBlock]bool
	// stores holds the stores into each local variable, which are live only if it is.
	stores map[*ssa.Alloc][]*ssa.Store
}

func (e *exporter) reduce(fn *ssa.Function) *reduction {
	r := &reduction{
		exporter: e,
		live:     map[ssa.Instruction]bool{},
		blocks:   map[*ssa.BasicBlock]bool{fn.Blocks[0]: true},
		stores:   map[*ssa.Alloc][]*ssa.Store{},
	}
	for instr := range code.Instrs(fn) {
		if store, ok := instr.(*ssa.Store); ok && (!code.IsInitial(store) || !isData(store.Val.Type())) {
			r.stores[localOf(store.Addr)] = append(r.stores[localOf(store.Addr)], store)
		}
	}
	for _, result := range resultVariables(fn) {
		r.keep(result)
	}
	for instr := range code.Instrs(fn) {
		if instr.Block() != fn.Recover && r.isEffect(instr) {
			r.keep(instr)
		}
	}
	for size := -1; size != len(r.live); {
		size = len(r.live)
		for _, block := range slices.Backward(fn.Blocks) {
			if r.decides(block) {
				r.keep(terminator(block))
			}
		}
	}
	return r
}

func (r *reduction) isEffect(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.Return, *ssa.Panic, *ssa.Send, *ssa.Select, *ssa.Go, *ssa.MapUpdate:
		return true
	case *ssa.If:
		sel, _ := dispatch(instr.Block())
		return sel != nil
	case *ssa.UnOp:
		return instr.Op == token.ARROW
	case *ssa.Store:
		return localOf(instr.Addr) == nil
	case ssa.CallInstruction:
		call := instr.Common()
		if name := code.Builtin(call); name != "" {
			return name == "panic" || r.exporter.weighCall(instr) != pure
		}
		// A function literal that is called on the spot may write the variables that it captures.
		isLiteral := code.Callee(call) == nil
		return isLiteral || r.exporter.weighCall(instr) != pure || slices.ContainsFunc(call.Args, isTimer)
	}
	return false
}

// isTimer reports whether v is a timer or ticker, which a harmless call can stop.
func isTimer(v ssa.Value) bool {
	return known.Is(v.Type(), "time", "Timer") || known.Is(v.Type(), "time", "Ticker")
}

// decides reports whether it matters where block goes: not if all ways lead to the same live block.
func (r *reduction) decides(block *ssa.BasicBlock) bool {
	if len(block.Succs) == 0 || r.live[terminator(block)] {
		return false
	}
	next := r.firstLive(block.Succs...)
	return len(next) == 0 || len(next) > 1 && len(block.Succs) > 1
}

// firstLive returns the live blocks that control reaches first from the given ones.
func (r *reduction) firstLive(from ...*ssa.BasicBlock) []*ssa.BasicBlock {
	var found []*ssa.BasicBlock
	seen := map[*ssa.BasicBlock]bool{}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		switch block := queue[0]; {
		case seen[block]:
		case r.blocks[block]:
			found = append(found, block)
		default:
			queue = append(queue, block.Succs...)
		}
		seen[queue[0]] = true
	}
	return found
}

func (r *reduction) keep(instr ssa.Instruction) {
	if r.live[instr] {
		return
	}
	r.live[instr], r.blocks[instr.Block()] = true, true
	switch instr := instr.(type) {
	case *ssa.Alloc:
		for _, store := range r.stores[instr] {
			r.keep(store)
		}
	case *ssa.Phi:
		for _, pred := range instr.Block().Preds {
			r.blocks[pred] = true
		}
	case *ssa.Next:
		r.keep(terminator(instr.Block()))
	}
	for _, operand := range r.needs(instr) {
		if def, ok := operand.(ssa.Instruction); ok {
			r.keep(def)
		}
	}
}

// needs returns the operands of instr whose values matter. The others become unknown, unless they are live anyway.
func (r *reduction) needs(instr ssa.Instruction) []ssa.Value {
	switch instr := instr.(type) {
	case *ssa.Panic:
		if boxed := code.Converted(instr.X); boxed == nil || !carries(boxed.Type()) {
			return nil
		}
	case *ssa.If:
		if sel, _ := dispatch(instr.Block()); sel != nil {
			return nil
		}
	case *ssa.Return:
		if instr.Parent().Recover != nil {
			return nil
		}
		return withoutData(instr.Results...)
	case *ssa.Store:
		return withoutData(instr.Addr, instr.Val)
	case *ssa.Send:
		return withoutData(instr.Chan, instr.X)
	case ssa.CallInstruction:
		if call := instr.Common(); code.Builtin(call) == "" {
			return append(r.neededArgs(call), call.Value)
		}
	}
	var operands []ssa.Value
	for _, operand := range instr.Operands(nil) {
		operands = append(operands, *operand)
	}
	return operands
}

func (r *reduction) neededArgs(call *ssa.CallCommon) []ssa.Value {
	args := call.Args
	switch r.exporter.effect(call) {
	case known.NewError, known.Exit:
		return nil
	case known.Harmless:
		if call.Signature().Variadic() {
			args = args[:len(args)-1]
		}
	default:
	}
	return withoutData(args...)
}

func withoutData(values ...ssa.Value) []ssa.Value {
	return slices.DeleteFunc(slices.Clone(values), func(v ssa.Value) bool { return isData(v.Type()) })
}

func terminator(block *ssa.BasicBlock) ssa.Instruction { return block.Instrs[len(block.Instrs)-1] }

// resultVariables returns where a function that defers calls keeps its results while they run.
func resultVariables(fn *ssa.Function) []*ssa.Alloc {
	if fn.Recover == nil {
		return nil
	}
	var variables []*ssa.Alloc
	for _, result := range terminator(fn.Recover).(*ssa.Return).Results {
		variables = append(variables, code.Loaded(result).(*ssa.Alloc))
	}
	return variables
}

// dispatch returns the select and the index of the arm for which block tests at its end, or nil.
func dispatch(block *ssa.BasicBlock) (*ssa.Select, int) {
	branch, ok := terminator(block).(*ssa.If)
	if !ok {
		return nil, 0
	}
	subject, arm, _ := code.Compared(branch.Cond)
	if index, ok := subject.(*ssa.Extract); ok && index.Index == 0 {
		sel, _ := index.Tuple.(*ssa.Select)
		return sel, int(arm)
	}
	return nil, 0
}

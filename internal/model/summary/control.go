package summary

import (
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// block writes a block, and inside it the blocks that it dominates. Nested so, every
// value is in scope where it is used, and no goto enters a scope or skips a declaration.
func (w *writer) block(block *ssa.BasicBlock) {
	nested := w.nested(block.Dominees()...)
	for _, inner := range nested {
		for _, phi := range w.phis(inner) {
			w.values[phi] = w.variable(phi.Comment)
			w.line("var %s %s", w.values[phi], w.erase(phi.Type()))
		}
	}
	for _, instr := range block.Instrs[:len(block.Instrs)-1] {
		if w.live[instr] {
			w.instruction(instr)
		}
	}
	if next := w.iteration(block); next != nil {
		nested = w.rangeLoop(next, nested)
	} else if sel, _ := dispatch(block); sel == nil {
		w.leave(block)
	}
	w.labelled(nested)
}

func (w *writer) labelled(blocks []*ssa.BasicBlock) {
	for _, block := range blocks {
		w.line("L%d:{", block.Index)
		w.block(block)
		w.line("}")
	}
}

// nested returns the outermost blocks to be written in the given subtrees of the dominator tree.
func (w *writer) nested(roots ...*ssa.BasicBlock) []*ssa.BasicBlock {
	var blocks []*ssa.BasicBlock
	for _, block := range roots {
		if w.blocks[block] && !isPartOfSelect(block) {
			blocks = append(blocks, block)
		} else {
			blocks = append(blocks, w.nested(block.Dominees()...)...)
		}
	}
	return blocks
}

// isPartOfSelect reports whether block only looks for the chosen arm of a select, or panics for want of one.
func isPartOfSelect(block *ssa.BasicBlock) bool {
	if sel, _ := dispatch(block); sel != nil && sel.Block() != block {
		return true
	}
	if len(block.Preds) != 1 {
		return false
	}
	sel, arm := dispatch(block.Preds[0])
	return sel != nil && sel.Blocking && arm == len(sel.States)-1 && block.Preds[0].Succs[1] == block
}

func (w *writer) phis(block *ssa.BasicBlock) []*ssa.Phi {
	var phis []*ssa.Phi
	for _, instr := range block.Instrs {
		if phi, ok := instr.(*ssa.Phi); ok && w.live[phi] {
			phis = append(phis, phi)
		}
	}
	return phis
}

func (w *writer) leave(block *ssa.BasicBlock) {
	switch last := terminator(block).(type) {
	case *ssa.Return:
		var results []string
		if w.fn.Recover == nil {
			results = w.arguments(last.Results, w.results)
		}
		w.line("return %s", join(results))
	case *ssa.Panic:
		w.line("panic(%s)", w.term(last.X).expr)
	case *ssa.If:
		if !w.live[last] {
			w.line("%s", w.edge(block, 0))
			return
		}
		w.line("if %s{%s}else{%s}", w.term(last.Cond).as(boolType), w.edge(block, 0), w.edge(block, 1))
	default:
		w.line("%s", w.edge(block, 0))
	}
}

// edge returns the statements that lead from a block to one of its successors.
func (w *writer) edge(from *ssa.BasicBlock, succ int) string {
	to := from.Succs[succ]
	var variables, values []string
	for _, phi := range w.phis(to) {
		variables = append(variables, w.values[phi])
		values = append(values, w.term(phi.Edges[slices.Index(to.Preds, from)]).as(w.erase(phi.Type())))
	}
	assignment := ""
	if variables != nil {
		assignment = join(variables) + "=" + join(values) + ";"
	}
	to = w.firstLive(to)[0]
	if next := w.iteration(to); next != nil && to.Dominates(from) && next.Iter.(*ssa.Range).Block() != to {
		return fmt.Sprintf("%scontinue R%d", assignment, to.Index)
	}
	return fmt.Sprintf("%sgoto L%d", assignment, to.Index)
}

// iteration returns the live step over a map or string with which block ends, or nil.
func (w *writer) iteration(block *ssa.BasicBlock) *ssa.Next {
	if branch, ok := terminator(block).(*ssa.If); ok {
		if more, ok := branch.Cond.(*ssa.Extract); ok && more.Index == 0 {
			if next, ok := more.Tuple.(*ssa.Next); ok && w.live[next] {
				return next
			}
		}
	}
	return nil
}

// step names the results of next, which rangeLoop declares.
func (w *writer) step(next *ssa.Next) {
	key, value := erased("int"), erased("int32")
	switch over := structure(next.Iter.(*ssa.Range).X.Type()).(type) {
	case *types.Map:
		key, value = w.erase(over.Key()), w.erase(over.Elem())
	case *types.Interface:
		w.refused = true
	}
	w.refused = w.refused || w.iteration(next.Block()) != next
	w.tuples[next] = []term{{"true", boolType}, {w.temporary(), key}, {w.temporary(), value}}
}

// rangeLoop writes a range statement around the blocks of its body, and returns the other nested blocks.
func (w *writer) rangeLoop(next *ssa.Next, nested []*ssa.BasicBlock) []*ssa.BasicBlock {
	head, results := next.Block(), w.tuples[next]
	var body []*ssa.BasicBlock
	first := head.Succs[0]
	isEntered := func(pred *ssa.BasicBlock) bool { return pred != head && !first.Dominates(pred) }
	if first != head && first.Idom() == head && !slices.ContainsFunc(first.Preds, isEntered) {
		body = w.nested(first)
	}
	over := w.term(next.Iter.(*ssa.Range).X).expr
	w.line("R%d:for %s,%s:=range %s{%s", head.Index, results[1].expr, results[2].expr, over, w.edge(head, 0))
	w.labelled(body)
	w.line("}\n%s", w.edge(head, 1))
	return slices.DeleteFunc(nested, func(block *ssa.BasicBlock) bool { return slices.Contains(body, block) })
}

// choose writes a select, whose arms jump to where the tests that follow it in SSA form would.
func (w *writer) choose(sel *ssa.Select) {
	received := []term{{}, {w.temporary(), boolType}}
	w.line("var %s bool", received[1].expr)
	var clauses []string
	for arm, state := range sel.States {
		ch, element := w.channel(state.Chan)
		if state.Send != nil {
			clauses = append(clauses, fmt.Sprintf("case %s<-%s", ch, w.term(state.Send).as(element)))
			continue
		}
		value, targets := term{w.temporary(), element}, ""
		if from, succ := armEdge(sel, arm); from != nil && w.extracts(from.Succs[succ], sel, 1) {
			targets = value.expr + "," + received[1].expr + "="
		} else if from != nil && w.extracts(from.Succs[succ], sel, len(received)) {
			targets = value.expr + "="
		}
		if targets != "" {
			w.line("var %s %s", value.expr, element)
		}
		received = append(received, value)
		clauses = append(clauses, fmt.Sprintf("case %s<-%s", targets, ch))
	}
	if !sel.Blocking {
		clauses = append(clauses, "default")
	}
	w.tuples[sel] = received
	w.line("select{")
	for arm, clause := range clauses {
		jump := ""
		if from, succ := armEdge(sel, arm); from != nil {
			jump = w.edge(from, succ)
		}
		w.line("%s:%s", clause, jump)
	}
	w.line("}")
}

// armEdge returns the edge by which an arm leaves the tests of its select. There is none if all arms are empty.
func armEdge(sel *ssa.Select, arm int) (from *ssa.BasicBlock, succ int) {
	for block := sel.Block(); ; block = block.Succs[1] {
		tested, index := dispatch(block)
		switch {
		case tested != sel || from != nil && block == sel.Block():
			return from, 1
		case index == arm:
			return block, 0
		}
		from = block
	}
}

// extracts reports whether block has a use for one result of a select.
func (w *writer) extracts(block *ssa.BasicBlock, sel *ssa.Select, index int) bool {
	return slices.ContainsFunc(block.Instrs, func(instr ssa.Instruction) bool {
		extract, ok := instr.(*ssa.Extract)
		return ok && w.live[extract] && extract.Tuple == sel && extract.Index == index
	})
}

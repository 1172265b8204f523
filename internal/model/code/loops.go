package code

import (
	"go/token"

	"golang.org/x/tools/go/ssa"
)

// A Shape describes the control flow of one function.
type Shape struct {
	// rank never falls along an edge, and is equal throughout an outermost loop.
	rank  []int
	loops []*Loop // the innermost loop of each block
}

// A Loop is a natural loop.
type Loop struct {
	Head  *ssa.BasicBlock
	Outer *Loop
	shape *Shape
	// blocks holds the blocks that are in no inner loop.
	blocks []*ssa.BasicBlock
}

// Shape returns the control flow of fn.
func (p *Package) Shape(fn *ssa.Function) *Shape {
	if p.shapes[fn] == nil {
		s := &Shape{rank: make([]int, len(fn.Blocks)), loops: make([]*Loop, len(fn.Blocks))}
		s.findLoops(fn)
		s.rankBlocks(fn)
		p.shapes[fn] = s
	}
	return p.shapes[fn]
}

// Rank orders blocks: no path leads from a block to one of lower rank.
func (s *Shape) Rank(block *ssa.BasicBlock) int { return s.rank[block.Index] }

// LoopOf returns the innermost loop around block, or nil.
func (s *Shape) LoopOf(block *ssa.BasicBlock) *Loop { return s.loops[block.Index] }

// Contains reports whether block is inside the loop.
func (l *Loop) Contains(block *ssa.BasicBlock) bool {
	if block.Parent() != l.Head.Parent() {
		return false
	}
	for inner := l.shape.LoopOf(block); inner != nil; inner = inner.Outer {
		if inner == l {
			return true
		}
	}
	return false
}

// findLoops visits inner heads first, so that an outer loop can step over them.
func (s *Shape) findLoops(fn *ssa.Function) {
	for _, head := range fn.DomPostorder() {
		var work []*ssa.BasicBlock
		for _, pred := range head.Preds {
			if head.Dominates(pred) {
				work = append(work, pred)
			}
		}
		if len(work) == 0 {
			continue
		}
		loop := &Loop{Head: head, shape: s, blocks: []*ssa.BasicBlock{head}}
		s.loops[head.Index] = loop
		for len(work) > 0 {
			block := work[len(work)-1]
			work = work[:len(work)-1]
			inner := s.loops[block.Index]
			for inner != nil && inner.Outer != nil {
				inner = inner.Outer
			}
			if inner == nil {
				s.loops[block.Index] = loop
				loop.blocks = append(loop.blocks, block)
				work = append(work, block.Preds...)
			} else if inner != loop {
				inner.Outer = loop
				work = append(work, inner.Head.Preds...)
			}
		}
	}
}

// rankBlocks numbers the strongly connected components in topological order.
func (s *Shape) rankBlocks(fn *ssa.Function) {
	var postorder []*ssa.BasicBlock
	seen := make([]bool, len(fn.Blocks))
	var visit func(*ssa.BasicBlock)
	visit = func(block *ssa.BasicBlock) {
		if !seen[block.Index] {
			seen[block.Index] = true
			for _, next := range block.Succs {
				visit(next)
			}
			postorder = append(postorder, block)
		}
	}
	visit(fn.Blocks[0])
	var assign func(*ssa.BasicBlock, int)
	assign = func(block *ssa.BasicBlock, rank int) {
		if s.rank[block.Index] == 0 {
			s.rank[block.Index] = rank
			for _, pred := range block.Preds {
				assign(pred, rank)
			}
		}
	}
	for i := range postorder {
		assign(postorder[len(postorder)-1-i], i+1)
	}
}

// Trips returns how often a counted loop goes round, unless it is left early:
// bound plus offset times, or the length of bound if that is a map.
// The bound is nil if the loop is not counted.
func (l *Loop) Trips() (bound ssa.Value, offset int64) {
	for _, block := range l.blocks {
		branch, ok := block.Instrs[len(block.Instrs)-1].(*ssa.If)
		if !ok || l.Contains(block.Succs[1]) {
			continue
		}
		if bound, offset := l.bound(branch.Cond); bound != nil {
			return bound, offset
		}
	}
	return nil, 0
}

func (l *Loop) bound(cond ssa.Value) (ssa.Value, int64) {
	if extract, ok := cond.(*ssa.Extract); ok {
		if next, ok := extract.Tuple.(*ssa.Next); ok {
			if over, ok := next.Iter.(*ssa.Range); ok {
				return over.X, 0
			}
		}
	}
	compare, ok := cond.(*ssa.BinOp)
	if !ok || (compare.Op != token.LSS && compare.Op != token.LEQ) {
		return nil, 0
	}
	counter, ok := compare.X.(*ssa.Phi)
	stepped := !ok
	if stepped {
		counter = incremented(compare.X)
	}
	if counter == nil || counter.Block() != l.Head {
		return nil, 0
	}
	var first int64
	for i, edge := range counter.Edges {
		if l.Contains(l.Head.Preds[i]) {
			ok = incremented(edge) == counter
		} else {
			first, ok = Number(edge)
		}
		if !ok {
			return nil, 0
		}
	}
	if stepped && first == -1 { // a range over a slice steps before it tests
		first = 0
	}
	if compare.Op == token.LEQ {
		first--
	}
	return compare.Y, -first
}

func incremented(v ssa.Value) *ssa.Phi {
	if sum, ok := v.(*ssa.BinOp); ok && sum.Op == token.ADD {
		if step, _ := Number(sum.Y); step == 1 {
			phi, _ := sum.X.(*ssa.Phi)
			return phi
		}
	}
	return nil
}

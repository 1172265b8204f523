package trace

import (
	"math"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// Sizes are in nodes.
const (
	anyCallee    = math.MaxInt32 / 2
	largeCallee  = 600
	mediumCallee = 150
	tinyCallee   = 40

	// wantedSize is the estimated size above which an entry follows fewer calls.
	wantedSize      = 2500
	baseBudget      = 10_000
	budgetPerBlock  = 24
	nodesPerBlock   = 3
	variantsPerNode = 5
	maxOwnRoom      = 50_000

	maxCallDepth = 20
	// maxGuardDepth is how far to follow calls that only lock or write flags.
	maxGuardDepth = 3
)

// A plan says which calls a layout follows. One that is not followed becomes Hidden, and its callee an entry.
type plan struct {
	// maxCallee is the size of the largest callee that is followed, unless the caller has a special reason.
	maxCallee int
	// bare follows nothing but closures.
	bare bool
	// marks holds the instructions that a slice is about, and marked lists those that calls are followed for.
	marked []ssa.Instruction
	marks  map[ssa.Instruction]bool
}

var sketchPlans = []plan{{maxCallee: mediumCallee}, {bare: true}}

// opsPerPlan bounds a package as a whole: each time that its entries have so many more operations, the rest lose their
// fullest plan. The last plan lays out each function once.
const opsPerPlan = 400_000

var entryPlans = []plan{
	{maxCallee: anyCallee}, {maxCallee: largeCallee}, {maxCallee: mediumCallee}, {maxCallee: tinyCallee}, {bare: true},
}

// plans returns the ways to lay out an entry, beginning with the fullest that is likely to fit and can be afforded.
func (p *Program) plans(fn *ssa.Function) []plan {
	first := p.entryOps / opsPerPlan
	if p.Judged != nil {
		first += 2
	}
	plans := entryPlans[min(first, len(entryPlans)-1):]
	for len(plans) > 2 && p.size(fn, plans[0].maxCallee) > wantedSize {
		plans = plans[1:]
	}
	return plans
}

// budget returns the nodes that a layout of fn may have. What is laid out nowhere else gets room of its own.
func (p *Program) budget(fn *ssa.Function, plan plan) int {
	budget := baseBudget + budgetPerBlock*countBlocks(fn)
	if plan.maxCallee > 0 && plan.marks == nil {
		budget += min(variantsPerNode*p.size(fn, tinyCallee), maxOwnRoom)
	}
	return budget
}

// follows reports whether a call from f is laid out in place.
func (b *builder) follows(f *Frame, callee *ssa.Function, args []ssa.Value, isRoot bool) bool {
	p := b.program
	switch w := p.weights[callee]; {
	case f.depth >= maxCallDepth:
		return false
	case code.IsLoopBody(callee), b.marks != nil && !b.bare && p.Flow.Runs(callee, b.marked):
		return true
	case !isRoot && w < guarding:
		return false
	case isClosure(callee):
		return true
	case b.bare:
		return false
	case w == guarding && !isRoot:
		return b.guardDepth(f) < maxGuardDepth && p.size(callee, 0) <= min(b.maxCallee, mediumCallee)
	case p.size(callee, b.maxCallee) <= b.maxCallee:
		return true
	}
	return b.marks == nil && (isRoot && p.isJudged(callee) || p.hasOneCaller(callee) || slices.ContainsFunc(args, f.isOwn))
}

func (p *Program) isJudged(fn *ssa.Function) bool { return p.Judged == nil || p.Judged(fn) }

// hasOneCaller reports whether following fn costs no more than making it an entry.
func (p *Program) hasOneCaller(fn *ssa.Function) bool {
	return len(p.Flow.Calls.Nodes[fn].In) == 1 && !p.Flow.Open(fn) && p.isJudged(fn)
}

// isOwn reports whether v is a channel, context or group that the entry has made, so that a callee cannot be judged without it.
func (f *Frame) isOwn(v ssa.Value) bool {
	return len(f.program.Flow.Origins(v)) > 0 && f.Resolve(v).Maker() != nil
}

func (b *builder) guardDepth(f *Frame) int {
	depth := 0
	for ; f != nil && !b.program.Concurrent(f.Func); f = f.Caller {
		depth++
	}
	return depth
}

type sizeKey struct {
	fn        *ssa.Function
	maxCallee int
}

// size estimates the nodes that fn needs when callees up to a size are followed.
// A closure counts for the function that makes it, and not for a helper that runs whatever it is given.
func (p *Program) size(fn *ssa.Function, maxCallee int) int {
	key := sizeKey{fn, maxCallee}
	nodes, ok := p.sizes[key]
	if ok {
		return nodes
	}
	nodes = nodesPerBlock * len(fn.Blocks)
	p.sizes[key] = nodes // also ends cycles
	for _, closure := range p.Code.Closures(fn) {
		if p.weights[closure] >= guarding {
			nodes = min(nodes+p.size(closure, maxCallee), anyCallee)
		}
	}
	for _, edge := range p.Flow.Calls.Nodes[fn].Out {
		callee := edge.Callee.Func
		_, hook := code.Selected(code.Loaded(edge.Site.Common().Value))
		if callee == fn || p.weights[callee] < guarding || isClosure(callee) && hook == nil {
			continue
		}
		inner := p.size(callee, maxCallee)
		if p.weights[callee] == guarding && inner > mediumCallee {
			continue
		}
		_, isSpawned := edge.Site.(*ssa.Go)
		if inner <= maxCallee || isClosure(callee) || p.hasOneCaller(callee) || isSpawned && p.isJudged(callee) {
			nodes = min(nodes+inner, anyCallee)
		}
	}
	p.sizes[key] = nodes
	return nodes
}

func isClosure(fn *ssa.Function) bool { return fn.Parent() != nil || code.IsWrapper(fn) }

func countBlocks(fn *ssa.Function) int {
	n := len(fn.Blocks) + len(fn.Blocks[0].Instrs)/4
	for _, closure := range fn.AnonFuncs {
		n += countBlocks(closure)
	}
	return n
}

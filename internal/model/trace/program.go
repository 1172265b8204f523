package trace

import (
	"go/types"
	"math"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
)

// An entry that outgrows its budget is laid out again, following calls less deeply.
// The calls that this cuts off become Hidden, and their callees become entries.
var (
	callDepths    = []int{12, 6, 3, 1}
	shallowDepths = []int{3, 1}
)

const (
	baseBudget     = 8000 // nodes for each entry
	sketchBudget   = 1500
	sketchDepth    = 4
	nodesPerBlock  = 2  // at least: its start, and a branch or return
	budgetPerBlock = 24 // and for each block of its own function and closures
)

// A Program holds the threads of one package.
type Program struct {
	Code *code.Package
	Flow *flow.Graph
	// Shallow follows calls less deeply. It suits tests, each of which would lay out the whole package again.
	Shallow bool
	// Skipped lists the entries that exceeded their budget.
	Skipped []*ssa.Function
	// Refusals counts the walks that were refused for a budget. An answer is void if it rose meanwhile.
	Refusals int

	round      int
	globals    *Frame
	detached   map[*ssa.Function]*Frame
	closures   map[*ssa.Function]*ssa.MakeClosure
	initial    map[initialKey][]*ssa.Store
	weights    map[*ssa.Function]weight
	tested     map[*ssa.Function]map[ssa.Value]*usage
	numbers    map[ssa.Value]int
	expansions map[expansionKey]int
	laidOut    map[*ssa.Function]bool
	called     map[*ssa.Function]bool // as a callback, by a thread that passes it to unseen code
	partial    map[*ssa.Function]bool // has a call that was not followed
	cutOff     []*ssa.Function
}

type initialKey struct {
	alloc *ssa.Alloc
	field *types.Var
}

// New prepares to lay out the threads of a package.
func New(pkg *code.Package, graph *flow.Graph) *Program {
	p := &Program{
		Code:       pkg,
		Flow:       graph,
		detached:   map[*ssa.Function]*Frame{},
		closures:   map[*ssa.Function]*ssa.MakeClosure{},
		initial:    map[initialKey][]*ssa.Store{},
		tested:     map[*ssa.Function]map[ssa.Value]*usage{},
		numbers:    map[ssa.Value]int{},
		expansions: map[expansionKey]int{},
		laidOut:    map[*ssa.Function]bool{},
		partial:    map[*ssa.Function]bool{},
		called:     map[*ssa.Function]bool{},
	}
	p.globals = &Frame{program: p, detached: true}
	for _, fn := range pkg.Funcs {
		for instr := range code.Instrs(fn) {
			p.index(instr)
		}
	}
	p.weigh()
	return p
}

func (p *Program) index(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.MakeClosure:
		if fn, ok := instr.Fn.(*ssa.Function); ok {
			p.closures[fn] = instr
		}
	case *ssa.Store:
		base, field := code.Selected(instr.Addr)
		if field == nil || !code.IsInitial(instr) {
			return
		}
		for outer := base; outer != nil; outer, _ = code.Selected(base) {
			base = outer
		}
		if alloc, ok := base.(*ssa.Alloc); ok {
			key := initialKey{alloc, field}
			p.initial[key] = append(p.initial[key], instr)
		}
	}
}

// Detached returns a frame that stands for any call of fn.
func (p *Program) Detached(fn *ssa.Function) *Frame {
	if p.detached[fn] == nil {
		p.detached[fn] = &Frame{Func: fn, program: p, detached: true}
	}
	return p.detached[fn]
}

// Entries lays out every function of the package that matters, under the entries that reach it.
func (p *Program) Entries() []*Thread {
	var entries []*Thread
	isEntry := map[*ssa.Function]bool{}
	add := func(fn *ssa.Function) {
		for queue := []*ssa.Function{fn}; len(queue) > 0; queue = queue[1:] {
			if fn := queue[0]; !isEntry[fn] && p.Concurrent(fn) {
				isEntry[fn] = true
				if entry := p.Lay(fn); entry != nil {
					entries = append(entries, entry)
				}
				queue = append(queue, p.cutOff...)
			}
		}
	}
	for _, fn := range p.Code.Funcs {
		if p.Flow.Open(fn) && p.closures[fn] == nil && fn.Parent() == nil {
			add(fn)
		}
	}
	for _, fn := range p.Code.Funcs {
		if !p.laidOut[fn] || p.Flow.Open(fn) && !p.called[fn] {
			add(fn)
		}
	}
	return entries
}

// Lay lays out fn as an entry. It returns nil if that cannot be done within the budget.
func (p *Program) Lay(fn *ssa.Function) *Thread {
	depths := callDepths
	if p.Shallow {
		depths = shallowDepths
	}
	for _, depth := range depths {
		b := &builder{program: p, maxDepth: depth, budget: baseBudget + budgetPerBlock*countBlocks(fn)}
		if p.expansion(fn, depth) > b.budget {
			p.skip(fn)
			continue
		}
		entry := b.build(fn)
		if b.budget < 0 {
			p.skip(fn)
			continue
		}
		p.cutOff = b.cutOff
		for _, fn := range b.cutOff {
			p.partial[fn] = true
		}
		for _, frame := range b.frames {
			p.laidOut[frame.Func] = true
			if frame.Thread.Role == Callback && frame.Thread.Frame == frame {
				p.called[frame.Func] = true
			}
		}
		return entry
	}
	p.cutOff = nil
	p.Flow.Forget(fn)
	return nil
}

func (p *Program) skip(fn *ssa.Function) {
	if !slices.Contains(p.Skipped, fn) {
		p.Skipped = append(p.Skipped, fn)
	}
}

// RenewBudgets gives every thread a full budget for walks.
func (p *Program) RenewBudgets() { p.round++ }

// Sketch lays out fn for a summary, quickly: it follows few calls, and returns nil if even that is too much.
func (p *Program) Sketch(fn *ssa.Function) *Thread {
	b := &builder{program: p, maxDepth: sketchDepth, budget: sketchBudget, sketching: true}
	if entry := b.build(fn); b.budget >= 0 {
		return entry
	}
	return nil
}

type expansionKey struct {
	fn    *ssa.Function
	depth int
}

// expansion estimates the fewest nodes that fn needs when calls are followed to a depth, to save layouts that must fail.
func (p *Program) expansion(fn *ssa.Function, depth int) int {
	key := expansionKey{fn, depth}
	nodes, ok := p.expansions[key]
	if !ok {
		nodes = nodesPerBlock * len(fn.Blocks)
		for _, edge := range p.Flow.Calls.Nodes[fn].Out {
			callee := edge.Callee.Func
			if depth > 0 && callee != fn && p.Concurrent(callee) && edge.Site.Common().StaticCallee() != nil {
				nodes = min(nodes+p.expansion(callee, depth-1), math.MaxInt32/2)
			}
		}
		p.expansions[key] = nodes
	}
	return nodes
}

func countBlocks(fn *ssa.Function) int {
	n := len(fn.Blocks) + len(fn.Blocks[0].Instrs)/4
	for _, closure := range fn.AnonFuncs {
		n += countBlocks(closure)
	}
	return n
}

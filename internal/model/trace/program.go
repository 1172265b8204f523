package trace

import (
	"go/types"
	"slices"
	"sync"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
)

// A Program holds the threads of one package.
type Program struct {
	Code *code.Package
	Flow *flow.Graph
	// Judged, if set, picks the functions that become entries. Calls of the others are followed only if they are small.
	Judged func(*ssa.Function) bool
	// Skipped lists the functions that could not be laid out.
	Skipped []*ssa.Function
	// Limit says which limit has kept the current question from being answered in full, or is empty.
	Limit string

	focus    func() []ssa.Instruction
	walked   int
	walkers  []walker
	draft    draft
	ownParts map[*types.Var]bool
	sketches map[*ssa.Function]*Thread
	globals  *Frame
	detached map[*ssa.Function]*Frame
	closures map[*ssa.Function]*ssa.MakeClosure
	initial  map[initialKey][]*ssa.Store
	weights  map[*ssa.Function]weight
	tested   map[*ssa.Function]map[ssa.Value]*usage
	numbers  map[ssa.Value]int
	sizes    map[sizeKey]int
	laidOut  map[*ssa.Function]bool
	called   map[*ssa.Function]bool // as a callback, by a thread that passes it to unseen code
	partial  map[*ssa.Function]bool // has a call that was not followed
	cutOff   []*ssa.Function
	entryOps int
}

type initialKey struct {
	alloc *ssa.Alloc
	field *types.Var
}

// New prepares to lay out the threads of a package.
func New(pkg *code.Package, graph *flow.Graph) *Program {
	p := &Program{
		Code:     pkg,
		Flow:     graph,
		detached: map[*ssa.Function]*Frame{},
		closures: map[*ssa.Function]*ssa.MakeClosure{},
		initial:  map[initialKey][]*ssa.Store{},
		tested:   map[*ssa.Function]map[ssa.Value]*usage{},
		numbers:  map[ssa.Value]int{},
		sizes:    map[sizeKey]int{},
		ownParts: map[*types.Var]bool{},
		sketches: map[*ssa.Function]*Thread{},
		laidOut:  map[*ssa.Function]bool{},
		partial:  map[*ssa.Function]bool{},
		called:   map[*ssa.Function]bool{},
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

// Closure returns the instruction that makes a closure of fn, or nil.
func (p *Program) Closure(fn *ssa.Function) *ssa.MakeClosure { return p.closures[fn] }

// Focus begins a question. Its subject is some instructions, which are asked for only if a call that was not followed is met:
// such a call is passed over unless it can lead to one of them. With a nil subject, all such calls are passed over.
func (p *Program) Focus(subject func() []ssa.Instruction) {
	p.focus, p.walked, p.Limit = nil, 0, ""
	if subject != nil {
		p.focus = sync.OnceValue(subject)
	}
}

// Aside answers a question in the middle of another, with a focus and a budget of its own, so that the answer can be remembered.
// It returns the Limit of that question.
func (p *Program) Aside(subject func() []ssa.Instruction, ask func()) string {
	defer func(focus func() []ssa.Instruction, walked int, limit string) {
		p.focus, p.walked, p.Limit = focus, walked, limit
	}(p.focus, p.walked, p.Limit)
	p.Focus(subject)
	ask()
	return p.Limit
}

func (p *Program) bearsOnFocus(fn *ssa.Function) bool {
	return p.focus != nil && p.Flow.Runs(fn, p.focus())
}

// Entries lays out every function of the package that matters, under the entries that reach it.
func (p *Program) Entries() []*Thread {
	var entries []*Thread
	isEntry := map[*ssa.Function]bool{}
	add := func(first *ssa.Function) {
		for queue := []*ssa.Function{first}; len(queue) > 0; queue = queue[1:] {
			fn, isOpen := p.behind(queue[0]), p.Flow.Open(queue[0])
			if isEntry[fn] || !p.mayEnter(fn) {
				continue
			}
			isEntry[fn] = true
			if entry := p.enter(fn); entry != nil && p.isWorthKeeping(entry) {
				entry.Cut = !isOpen && !p.Flow.Open(fn)
				entries, p.entryOps = append(entries, entry), p.entryOps+entry.countOps()
			}
			queue = append(queue, p.cutOff...)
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

func (p *Program) mayEnter(fn *ssa.Function) bool {
	return p.Concurrent(fn) && !code.IsForeign(fn) && p.isJudged(fn)
}

// isWorthKeeping leaves out an entry whose Judged functions leave all concurrency to others, as most tests do.
func (p *Program) isWorthKeeping(entry *Thread) bool {
	if p.Judged == nil {
		return true
	}
	for t := range entry.Family() {
		if t.Has(func(op *Op) bool { return isConcurrent(op) && p.Judged(op.Frame.home().Func) }) {
			return true
		}
	}
	return false
}

var isConcurrent = OfKind(Make, Send, Recv, Select, Close, Cancel, Spawn, Add, Done, Wait)

// behind returns the method that a method value stands for, or else fn. As an entry, it can be on any receiver.
func (p *Program) behind(fn *ssa.Function) *ssa.Function {
	if out := p.Flow.Calls.Nodes[fn].Out; code.IsWrapper(fn) && len(out) == 1 {
		return out[0].Callee.Func
	}
	return fn
}

// enter lays out fn as one of the Entries, and notes what that covers.
func (p *Program) enter(fn *ssa.Function) *Thread {
	entry, b := p.lay(fn, p.plans(fn))
	if entry == nil {
		p.cutOff, p.Skipped = nil, append(p.Skipped, fn)
		p.Flow.Forget(fn)
		return nil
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

// lay lays out fn by the first of the plans that fits its budget. The thread is nil if none does.
func (p *Program) lay(fn *ssa.Function, plans []plan) (*Thread, *builder) {
	for _, plan := range plans {
		b := &builder{program: p, draft: &p.draft, plan: plan, budget: p.budget(fn, plan)}
		if entry := b.build(fn); b.budget >= 0 {
			return entry, b
		}
	}
	return nil, nil
}

// Sketch lays out fn by itself, with its goroutines and the small functions that it calls. It returns nil if that is too much.
func (p *Program) Sketch(fn *ssa.Function) *Thread {
	entry, ok := p.sketches[fn]
	if !ok {
		entry, _ = p.lay(fn, sketchPlans)
		p.sketches[fn] = entry
	}
	return entry
}

// DropSketch lets go of the Sketch of fn. The next one shares no Object with it.
func (p *Program) DropSketch(fn *ssa.Function) { delete(p.sketches, fn) }

// Slice lays out fn with a Mark before each of the instructions. It follows only the calls that lead to one, or that are small.
// If that is too much, the thread is Cut and has only fn and its closures. It is nil if even that is too much.
func (p *Program) Slice(fn *ssa.Function, marked []ssa.Instruction) *Thread {
	marks := map[ssa.Instruction]bool{}
	for _, instr := range marked {
		marks[instr] = true
	}
	// A call that only leads back to fn is of no use, since recursion is not followed.
	isInside := func(instr ssa.Instruction) bool { return instr.Parent() == fn }
	elsewhere := slices.DeleteFunc(slices.Clone(marked), isInside)
	entry, b := p.lay(fn, []plan{{maxCallee: tinyCallee, marked: elsewhere, marks: marks}, {bare: true, marks: marks}})
	if entry != nil {
		entry.Cut, entry.isSlice = b.bare, true
	}
	return entry
}

// Package trace lays out what each goroutine of a package does, in order.
//
// Starting from every function that unseen code can call, it follows calls into
// the functions that matter, runs defers at the exits, and starts a new Thread at
// each spawn. The result is a small graph of operations for each thread, in which
// operands are Objects that keep their identity across calls and goroutines.
package trace

import (
	"go/token"
	"go/types"
	"iter"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// A Role says how a thread comes to run.
type Role uint8

// The roles.
const (
	Entry     Role = iota // unseen code calls it
	Goroutine             // a go statement, or a library's Go method
	Timer                 // an AfterFunc: it runs at most once, and may not run at all
	Callback              // it is passed to unseen code, which may run it at any time, any number of times
)

// A Thread is one run of a function from start to end, with all that it calls.
type Thread struct {
	Role Role
	// Spawn is the operation that starts the thread. It is nil for an entry.
	Spawn *Op
	// Frame is the function that the thread runs. It is nil if that is unseen.
	Frame *Frame
	// Group is the group whose Go method started the thread, or nil.
	Group *Object
	Ops   []*Op

	program *Program
	funcs   []*ssa.Function
	start   *node
	size    int // in nodes
	walked  int // nodes, in this round
	round   int
	locks   map[*Op][]*Op
	// premises are the tests of settings without which the thread is not started. It is nil until they are needed.
	premises []*Op
}

// Parent returns the thread that starts t, or nil.
func (t *Thread) Parent() *Thread {
	if t.Spawn == nil {
		return nil
	}
	return t.Spawn.Thread
}

// IsCallback reports whether t is a closure that unseen code runs.
func (t *Thread) IsCallback() bool {
	return t.Role == Callback || t.Role == Entry && t.Frame.Func.Parent() != nil
}

// Root returns the entry from which t descends.
func (t *Thread) Root() *Thread {
	for t.Spawn != nil {
		t = t.Spawn.Thread
	}
	return t
}

// SpawnIn returns the operation of ancestor that leads to the start of t, or nil.
func (t *Thread) SpawnIn(ancestor *Thread) *Op {
	for ; t.Spawn != nil; t = t.Spawn.Thread {
		if t.Spawn.Thread == ancestor {
			return t.Spawn
		}
	}
	return nil
}

// Within reports whether t is ancestor or descends from it.
func (t *Thread) Within(ancestor *Thread) bool { return t == ancestor || t.SpawnIn(ancestor) != nil }

// Family yields t and its descendants.
func (t *Thread) Family() iter.Seq[*Thread] {
	return func(yield func(*Thread) bool) {
		for queue := []*Thread{t}; len(queue) > 0 && yield(queue[0]); queue = queue[1:] {
			for _, op := range queue[0].Ops {
				if op.Child != nil {
					queue = append(queue, op.Child)
				}
			}
		}
	}
}

// Find returns the first operation of t that matches, or nil.
func (t *Thread) Find(match Match) *Op {
	for _, op := range t.Ops {
		if match(op) {
			return op
		}
	}
	return nil
}

// Has reports whether one of t's operations matches.
func (t *Thread) Has(match Match) bool { return t.Find(match) != nil }

// A Kind says what an operation does.
type Kind uint8

// The kinds of operation. Unless noted, Op.Object is what the operation acts on.
const (
	Make   Kind = iota
	Send        // bare, or an arm of a select
	Recv        // bare, an arm of a select, or the step of a range
	Select      // comes before its arms
	Default
	Close
	Cancel
	Spawn // starts Op.Child
	Lock
	Unlock
	Add
	Done
	Wait
	Store  // writes Op.Value, which is nil if it depends on the old value
	Branch // takes one side of a condition: see Op.Test
	Sleep
	Defer  // registers a deferred call
	Call   // calls code that is unseen, or that does nothing the model follows
	Hidden // calls code that matters but was not followed, for recursion or for a budget
	Return // leaves the function of Op.Frame, before its defers run
	Halt   // panics, or ends the process
	Exit   // ends the thread
)

// An Op is one instruction in one frame.
type Op struct {
	Kind   Kind
	Thread *Thread
	Frame  *Frame
	Instr  ssa.Instruction
	Object *Object
	// Value is what a Send sends or a Store writes.
	Value ssa.Value
	// Select is the select of which this is an arm, and Arms are the arms of a Select.
	Select *Op
	Arms   []*Op
	Child  *Thread
	Test   *Test

	index int
	nodes []*node
}

// A Match picks operations.
type Match func(*Op) bool

// OfKind matches the operations of the given kinds.
func OfKind(kinds ...Kind) Match { return func(op *Op) bool { return slices.Contains(kinds, op.Kind) } }

// Does matches the operations of a kind on o itself.
func Does(kind Kind, o *Object) Match {
	return func(op *Op) bool { return op.Kind == kind && op.Object == o }
}

// Is matches op alone.
func (op *Op) Is(other *Op) bool { return op == other }

// IsCopy matches the operations of the same instruction as op.
func (op *Op) IsCopy(other *Op) bool { return op.Instr == other.Instr }

// Calls reports whether op is a Call of a function with one of the words in its name.
func (op *Op) Calls(words known.Vocabulary) bool {
	return op.Kind == Call && op.Callee() != nil && words.In(op.Callee().Name())
}

// Repeats reports whether op's thread can come round to it again.
func (op *Op) Repeats() bool { return Path{From: op}.Reaches(op) }

// Call returns the call that op performs, or nil.
func (op *Op) Call() *ssa.CallCommon {
	if call, ok := op.Instr.(ssa.CallInstruction); ok {
		return call.Common()
	}
	return nil
}

// Callee returns the function or method that op names, or nil.
func (op *Op) Callee() *types.Func {
	if call := op.Call(); call != nil {
		return code.Callee(call)
	}
	return nil
}

// Summary returns what is known of the function that op calls.
func (op *Op) Summary() known.Summary {
	if call := op.Call(); call != nil {
		return op.Frame.program.Code.Summary(call)
	}
	return known.Summary{}
}

// Args returns the arguments of op's call, beginning with the receiver.
func (op *Op) Args() []*Object {
	var args []*Object
	if call := op.Call(); call != nil {
		for _, arg := range code.Args(call) {
			args = append(args, op.Frame.Resolve(arg))
		}
	}
	return args
}

// Pos returns where op is written.
func (op *Op) Pos() token.Pos {
	if op.Instr == nil {
		return op.Frame.End()
	}
	pos := op.Instr.Pos()
	switch instr := op.Instr.(type) {
	case *ssa.Select:
		if op.Kind == Send || op.Kind == Recv {
			pos = instr.States[op.index].Pos
		}
	case *ssa.If:
		pos = conditionPos(instr)
	case *ssa.Return:
		if !pos.IsValid() {
			pos = op.Frame.End()
		}
	}
	for f := op.Frame; f.Site != nil && (!pos.IsValid() || code.IsWrapper(f.Func) || code.IsForeign(f.Func)); f = f.Caller {
		pos = f.Site.Pos()
	}
	return pos
}

func conditionPos(branch *ssa.If) token.Pos {
	if cond, ok := branch.Cond.(ssa.Instruction); ok && cond.Block() == branch.Block() && cond.Pos().IsValid() {
		return cond.Pos()
	}
	for i := len(branch.Block().Instrs) - 1; i >= 0; i-- {
		if pos := branch.Block().Instrs[i].Pos(); pos.IsValid() {
			return pos
		}
	}
	return token.NoPos
}

// Blocks reports whether op is a channel operation that can wait: bare, or in a select with no default.
func (op *Op) Blocks() bool {
	sel, ok := op.Instr.(*ssa.Select)
	return !ok || sel.Blocking
}

// Choice returns the point at which op is attempted: its select, or else op itself.
func (op *Op) Choice() *Op {
	if op.Select != nil {
		return op.Select
	}
	return op
}

// Rivals returns the other arms of op's select.
func (op *Op) Rivals() []*Op {
	var rivals []*Op
	for _, arm := range op.Choice().Arms {
		if arm != op {
			rivals = append(rivals, arm)
		}
	}
	return rivals
}

// Opposite returns the other side of a Branch, or nil if that is never taken.
func (op *Op) Opposite() *Op { return op.Frame.ops[opKey{op.Instr, Branch, 1 - op.index}] }

// Target returns the block to which a Branch leads.
func (op *Op) Target() *ssa.BasicBlock { return op.Instr.Block().Succs[op.index] }

// Sites yields op's instruction, and then the calls that lead to it within its thread, innermost first.
func (op *Op) Sites() iter.Seq2[*Frame, ssa.Instruction] {
	return func(yield func(*Frame, ssa.Instruction) bool) {
		for f, instr := op.Frame, op.Instr; instr != nil && yield(f, instr); f, instr = f.Caller, f.Site {
			if f.Site == nil || f.Caller.Thread != op.Thread {
				return
			}
		}
	}
}

// Depth returns the number of op's Sites.
func (op *Op) Depth() int {
	depth := 0
	for range op.Sites() {
		depth++
	}
	return depth
}

// Deferred reports whether op runs as part of a deferred call.
func (op *Op) Deferred() bool {
	for _, instr := range op.Sites() {
		if _, ok := instr.(*ssa.Defer); ok {
			return true
		}
	}
	return false
}

// InHook reports whether op is reached through a function that is kept in a field, and so is one of several that may be there.
func (op *Op) InHook() bool {
	for f := range op.Sites() {
		if f.Site != nil && !f.Site.Common().IsInvoke() && f.Caller.Resolve(f.Site.Common().Value).Field != nil {
			return true
		}
	}
	return false
}

// Once returns the innermost Once under which op runs or its thread was started, or nil.
func (op *Op) Once() *Object {
	for f := op.Frame; f != nil; f = f.Caller {
		if f.Once != nil {
			return f.Once
		}
	}
	return nil
}

// Runs reports whether fn is among the functions that t was seen to run.
func (t *Thread) Runs(fn *ssa.Function) bool { return slices.Contains(t.funcs, fn) }

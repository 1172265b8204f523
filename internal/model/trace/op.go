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
	Load   // reads shared state, some time before the value is used
	Store  // writes Op.Value, which is nil if it depends on the old value
	Put    // sets an entry of a map to Op.Value
	Delete // removes entries of a map
	Once   // begins the function that a Once runs
	Mark   // comes just before an instruction that a slice is about
	Branch // takes one side of a condition: see Op.Cond
	Sleep
	Defer  // registers a deferred call
	Call   // calls code that is unseen, or that does nothing the model follows
	Hidden // calls concurrent code that was not followed: see Op.Hides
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
	// Select is the select of which this is an arm, and Cases are the arms of a Select.
	Select *Op
	Cases  []*Op
	Child  *Thread
	Cond   *Cond

	// number is the place in Thread.Ops, and index tells the operations of one instruction apart.
	number, index int32
	sibling       *Op
	// callee is the function of a Once, or of a call in sight that was not followed.
	callee *ssa.Function
	// control is nil until it is asked for.
	control *control
}

// A Match picks operations.
type Match func(*Op) bool

// OfKind matches the operations of the given kinds.
func OfKind(kinds ...Kind) Match { return func(op *Op) bool { return slices.Contains(kinds, op.Kind) } }

// Does matches the operations of a kind on o itself.
func Does(kind Kind, o *Object) Match {
	return func(op *Op) bool { return op.Kind == kind && op.Object == o }
}

// IsWrite matches the operations that change a variable, or the entries of its map.
var IsWrite = OfKind(Store, Put, Delete)

// Hides reports whether op is a call that was not followed, and in which something may happen to the program's Focus.
func (op *Op) Hides() bool { return op.Kind == Hidden && op.Frame.program.bearsOnFocus(op.callee) }

// MayRun reports whether op is a call of a function in sight that was not followed, and that can lead to one of the instructions.
func (op *Op) MayRun(instrs []ssa.Instruction) bool {
	return op.Kind != Once && op.callee != nil && op.Frame.program.Flow.Runs(op.callee, instrs)
}

// IsForeign reports whether op is written in another package.
func (op *Op) IsForeign() bool { return code.IsForeign(op.Frame.Func) }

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

// Chain yields op, and then the spawns that lead to its thread.
func (op *Op) Chain() iter.Seq[*Op] {
	return func(yield func(*Op) bool) {
		for link := op; link != nil; link = link.Thread.Spawn {
			if !yield(link) {
				return
			}
		}
	}
}

// In returns the operation of t that is op, or that leads to the start of its thread; or nil.
func (op *Op) In(t *Thread) *Op {
	if op.Thread == t {
		return op
	}
	return op.Thread.SpawnIn(t)
}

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

// Waits reports whether op can wait for another goroutine, other than for a lock.
func (op *Op) Waits() bool {
	switch op.Kind {
	case Send, Recv:
		return op.Select == nil
	case Select:
		return op.Blocks()
	case Call:
		return op.Calls(known.JoinWords) || op.Summary().Blocks != nil
	default:
		return op.Kind == Wait || op.Kind == Hidden
	}
}

// Choice returns the point at which op is attempted: its select, or else op itself.
func (op *Op) Choice() *Op {
	if op.Select != nil {
		return op.Select
	}
	return op
}

// OtherCases returns the other arms of op's select.
func (op *Op) OtherCases() []*Op {
	return slices.DeleteFunc(slices.Clone(op.Choice().Cases), op.Is)
}

// Opposite returns the other side of a Branch, or nil if that is never taken.
func (op *Op) Opposite() *Op { return op.Frame.op(op.Instr, Branch, int(1-op.index)) }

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

// DeferredIn reports whether op runs as part of a call that the function of f has deferred.
func (op *Op) DeferredIn(f *Frame) bool {
	for frame, instr := range op.Sites() {
		if _, ok := instr.(*ssa.Defer); ok && frame == f {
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

// CountsDown reports whether op is an Add of a number that is written with a minus.
func (op *Op) CountsDown() bool {
	negation, ok := op.Call().Args[len(op.Call().Args)-1].(*ssa.UnOp)
	return ok && negation.Op == token.SUB
}

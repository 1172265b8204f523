package trace

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// A Test is what a Branch finds: that (Subject() == Number) is Equal.
type Test struct {
	op       *Op
	open     bool
	decoded  bool
	subject  *Object
	number   int64
	equal    bool
	analysed bool
	basis    Basis
	reads    []*Object
}

// A Basis is the set of things on which a condition depends.
type Basis uint8

// The things on which a condition can depend.
const (
	Settings Basis = 1 << iota // parameters, and fields that never change
	Message                    // a value received from a channel
	Outcome                    // what a call has just returned
	Failure                    // an error
	Counter                    // a local that changes as a loop goes round
	State                      // memory that changes, or the answer of an object that may keep state
	Ending                     // whether a context has ended, or a channel is closed
)

// DependsOn reports whether op is a Branch whose condition depends on any of basis.
func (op *Op) DependsOn(basis Basis) bool { return op.Kind == Branch && op.Test.Basis()&basis != 0 }

// TestsOK reports whether a Recv is a range, or its ok result is tested.
func (op *Op) TestsOK() bool {
	return op.Thread.Has(func(other *Op) bool { return other.Kind == Branch && other.Test.Receive() == op })
}

// Decided reports whether the path that leads to the branch always settles it.
func (t *Test) Decided() bool { return !t.open }

// Finds returns what the branch finds: that (subject == number) is equal.
func (t *Test) Finds() (subject *Object, number int64, equal bool) {
	if !t.decoded {
		t.decoded = true
		branch, _ := t.op.Instr.(*ssa.If)
		t.subject, t.equal = &Object{Frame: t.op.Frame, Value: branch.Cond}, t.op.index == 1
		for first := true; t.subject.Value != nil && t.number == 0; first = false {
			v, number, equal := code.Compared(t.subject.Value)
			if v == t.subject.Value && !first {
				break
			}
			t.subject, t.number, t.equal = t.subject.Frame.Resolve(v), number, equal != t.equal
		}
	}
	return t.subject, t.number, t.equal
}

// Subject returns what the branch tests.
func (t *Test) Subject() *Object {
	subject, _, _ := t.Finds()
	return subject
}

// IsZero reports whether the branch finds its subject false, nil or zero.
func (t *Test) IsZero() bool {
	_, number, equal := t.Finds()
	return equal && number == 0
}

// Receive returns the receive whose ok result the branch tests, or nil.
// IsZero then reports that the channel is closed.
func (t *Test) Receive() *Op {
	subject := t.Subject()
	extract, ok := subject.Value.(*ssa.Extract)
	if !ok || extract.Index != 1 {
		return nil
	}
	switch tuple := extract.Tuple.(type) {
	case *ssa.UnOp:
		return subject.Frame.ops[opKey{tuple, Recv, 0}]
	case *ssa.Select: // all arms share one ok
		if arms := t.op.Before(func(op *Op) bool { return op.Kind == Recv && op.Instr == tuple }, OfKind(Select)); len(arms) > 0 {
			return arms[0]
		}
	}
	return nil
}

// Context returns the context whose error the branch tests, or nil.
// IsZero then reports that the context has not ended.
func (t *Test) Context() *Object {
	if subject := t.Subject(); subject.Effect() == known.ContextErr {
		return subject.Frame.Resolve(code.Args(subject.Call().Common())[0])
	}
	return nil
}

// Basis returns what the condition depends on.
func (t *Test) Basis() Basis {
	t.analyse()
	return t.basis
}

// Reads returns the changing variables and the contexts on which the condition depends.
func (t *Test) Reads() []*Object {
	t.analyse()
	return t.reads
}

// maxSlice bounds the values that are looked at for one condition.
const maxSlice = 64

func (t *Test) analyse() {
	if t.analysed {
		return
	}
	t.analysed = true
	queue := []*Object{t.Subject()}
	for i := 0; i < len(queue); i++ {
		if i == maxSlice {
			t.basis |= State
			return
		}
		for _, v := range t.classify(queue[i]) {
			if o := queue[i].Frame.Resolve(v); !slices.Contains(queue, o) {
				queue = append(queue, o)
			}
		}
		if owner := queue[i].Owner; owner != nil && !owner.Root().IsVariable() && !slices.Contains(queue, owner.Root()) {
			queue = append(queue, owner.Root())
		}
	}
}

// classify notes what o contributes to the condition, and returns the values from which it is computed.
func (t *Test) classify(o *Object) []ssa.Value {
	if known.IsError(o.Type()) && o.Effect() != known.ContextErr && o.Field == nil {
		t.basis |= Failure
		if isMessage(o.Value) {
			t.basis |= Message
		} else if t.recalls(o) {
			t.basis |= State
			t.reads = append(t.reads, o)
		}
		return nil
	}
	if o.IsVariable() {
		if known.IsError(o.Type()) {
			t.basis |= Failure
		}
		switch {
		case isMessage(o.Root().Value):
			t.basis |= Message
		case o.Writes().Changes():
			t.basis |= State
			t.reads = append(t.reads, o)
		default:
			t.basis |= Settings
		}
		return nil
	}
	if call := o.Call(); call != nil {
		return t.classifyCall(o, call.Common())
	}
	switch v := o.Value.(type) {
	case *ssa.Const:
	case *ssa.Parameter, *ssa.FreeVar:
		t.basis |= Settings
	case *ssa.Phi:
		if loop := o.Frame.program.Code.Shape(v.Parent()).LoopOf(v.Block()); loop != nil && loop.Head == v.Block() {
			t.basis |= Counter
		} else {
			t.basis |= State // it remembers the way that was taken
		}
	case *ssa.Next:
		t.basis |= Counter
	case *ssa.Lookup:
		t.basis |= State
		t.reads = append(t.reads, o.Frame.Resolve(v.X))
	case *ssa.MakeMap, *ssa.MakeChan:
		t.basis |= State
		t.reads = append(t.reads, o)
	case ssa.Instruction:
		if isMessage(o.Value) {
			t.basis |= Message
			return nil
		}
		if extract, ok := v.(*ssa.Extract); ok && extract.Index == 1 && receives(extract.Tuple) {
			t.basis |= Ending
			return nil
		}
		var operands []ssa.Value
		for _, operand := range v.Operands(nil) {
			if *operand != nil {
				operands = append(operands, *operand)
			}
		}
		return operands
	}
	return nil
}

// recalls reports whether an error variable tells of what happened elsewhere, rather than of a failure just now:
// another goroutine writes it, or a deferred call asks it which way the function took.
func (t *Test) recalls(err *Object) bool {
	variable, ok := err.Value.(*ssa.Alloc)
	if !ok {
		return false
	}
	if err.Writes().Shared && err.Frame.Thread == t.op.Thread {
		return true
	}
	asksOnlyForFailure := err == t.Subject() && code.IsResult(variable)
	return t.op.Deferred() && err.Frame != t.op.Frame && !asksOnlyForFailure && !t.Decided()
}

func (t *Test) classifyCall(o *Object, call *ssa.CallCommon) []ssa.Value {
	switch effect := o.Effect(); {
	case effect == known.ContextErr:
		t.basis |= Ending
		t.reads = append(t.reads, o.Frame.Resolve(code.Args(call)[0]))
		return nil
	case effect == known.AtomicUpdate || effect == known.AtomicLoad:
		t.basis |= State
		t.reads = append(t.reads, o.Frame.Resolve(call.Args[0]))
		return nil
	case code.Builtin(call) == "recover", code.Builtin(call) == "len" && code.Chan(call.Args[0].Type()) != nil:
		t.basis |= State | Outcome
		return nil
	case code.Builtin(call) != "", effect == known.Harmless && receiver(call) == nil:
		return call.Args
	}
	t.basis |= Outcome
	if code.Callee(call) == nil && len(call.Args) == 0 {
		t.basis |= State
	}
	if on := receiver(call); on != nil && !isMessage(o.Frame.Resolve(on).Root().Value) {
		t.basis |= State
	}
	return call.Args
}

func receives(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.UnOp:
		return v.Op == token.ARROW
	case *ssa.Select:
		return true
	}
	return false
}

func isMessage(v ssa.Value) bool {
	if extract, ok := v.(*ssa.Extract); ok {
		return extract.Index != 1 && receives(extract.Tuple)
	}
	return v != nil && receives(v)
}

// Received returns the value that a Recv yields, or nil if it is not used.
func (op *Op) Received() ssa.Value {
	switch instr := op.Instr.(type) {
	case *ssa.UnOp:
		if len(code.Uses(instr)) > 0 {
			return code.Result(instr, 0)
		}
	case *ssa.Select:
		index := 2
		for _, state := range instr.States[:op.index] {
			if state.Send == nil {
				index++
			}
		}
		return code.Result(instr, index)
	}
	return nil
}

// Channel returns the operand of a Recv as it is written, or nil.
func (op *Op) Channel() ssa.Value {
	switch instr := op.Instr.(type) {
	case *ssa.UnOp:
		return instr.X
	case *ssa.Select:
		return instr.States[op.index].Chan
	}
	return nil
}

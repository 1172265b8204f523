package trace

import (
	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// A Cond is what a Branch finds: that (Subject() == Number) is Equal.
type Cond struct {
	op         *Op
	subject    *Object // nil until it is asked for, and so is dependence
	dependence *dependence
	number     int64
	equal      bool
	open       bool
}

// A Basis is the set of things on which a condition depends.
type Basis uint8

// The things on which a condition can depend.
const (
	Settings Basis = 1 << iota // parameters, and fields that never change
	Message                    // a value received from a channel
	Outcome                    // what a call has just returned
	Failure                    // an error
	Counter                    // a local of this thread that changes as a loop goes round
	State                      // memory that changes: see Reads
	History                    // what has happened so far, in a way that is not followed: the path taken, a channel's length, a panic
	Ending                     // whether a context has ended, or a channel is closed
)

// DependsOn reports whether op is a Branch whose condition depends on any of basis.
func (op *Op) DependsOn(basis Basis) bool { return op.Kind == Branch && op.Cond.Basis()&basis != 0 }

// TestsOK reports whether a Recv is a range, or its ok result is tested.
func (op *Op) TestsOK() bool {
	return op.Thread.Has(func(other *Op) bool { return other.Kind == Branch && other.Cond.Receive() == op })
}

// Decided reports whether the path that leads to the branch always settles it.
func (t *Cond) Decided() bool { return !t.open }

// Finds returns what the branch finds: that (subject == number) is equal.
func (t *Cond) Finds() (subject *Object, number int64, equal bool) {
	if t.subject == nil {
		branch, _ := t.op.Instr.(*ssa.If)
		t.subject, t.equal = &Object{Frame: t.op.Frame, Value: branch.Cond}, t.op.index == 1
		for depth := 0; depth < maxResolveDepth && t.subject.Value != nil && t.number == 0; depth++ {
			v, number, equal := code.Compared(t.subject.Value)
			if v == t.subject.Value && depth > 0 {
				break
			}
			t.subject, t.number, t.equal = t.subject.Frame.Resolve(v), number, equal != t.equal
		}
	}
	return t.subject, t.number, t.equal
}

// Subject returns what the branch tests.
func (t *Cond) Subject() *Object {
	subject, _, _ := t.Finds()
	return subject
}

// IsZero reports whether the branch finds its subject false, nil or zero.
func (t *Cond) IsZero() bool {
	_, number, equal := t.Finds()
	return equal && number == 0
}

// Receive returns the receive whose ok result the branch tests, or nil.
// IsZero then reports that the channel is closed.
func (t *Cond) Receive() *Op {
	subject := t.Subject()
	extract, ok := subject.Value.(*ssa.Extract)
	if !ok || extract.Index != 1 {
		return nil
	}
	switch tuple := extract.Tuple.(type) {
	case *ssa.UnOp:
		return subject.Frame.op(tuple, Recv, 0)
	case *ssa.Select: // all arms share one ok
		if arms := t.op.Before(func(op *Op) bool { return op.Kind == Recv && op.Instr == tuple }, OfKind(Select)); len(arms) > 0 {
			return arms[0]
		}
	}
	return nil
}

// Context returns the context whose error the branch tests, or nil.
// IsZero then reports that the context has not ended.
func (t *Cond) Context() *Object {
	if subject := t.Subject(); subject.Effect() == known.ContextErr {
		return subject.Frame.Resolve(code.Args(subject.Call().Common())[0])
	}
	return nil
}

// Basis returns what the condition depends on.
func (t *Cond) Basis() Basis { return t.analysed().basis }

// Reads returns the changing variables and the contexts on which the condition depends.
func (t *Cond) Reads() []*Object { return t.analysed().reads }

// Inputs returns the values, changing or not, from which the condition is computed.
func (t *Cond) Inputs() []*Object { return t.analysed().inputs }

// Asks returns the objects whose methods, or the function values whose results, the condition depends on, and that may keep state.
func (t *Cond) Asks() []*Object { return t.analysed().asks }

// Operand returns the condition as it is written.
func (t *Cond) Operand() ssa.Value {
	branch, _ := t.op.Instr.(*ssa.If)
	return branch.Cond
}

// Holds reports whether the branch is the side on which its Operand is true.
func (t *Cond) Holds() bool { return t.op.index == 0 }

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

// Channel returns the operand of a Recv, Send or Close as it is written, or nil.
func (op *Op) Channel() ssa.Value {
	switch instr := op.Instr.(type) {
	case *ssa.UnOp:
		if op.Kind == Recv {
			return instr.X
		}
	case *ssa.Send:
		return instr.Chan
	case *ssa.Select:
		if op.Object != nil {
			return instr.States[op.index].Chan
		}
	case ssa.CallInstruction:
		if op.Kind == Close {
			return instr.Common().Args[0]
		}
	}
	return nil
}

// FindsEnd reports whether the branch may be the one that finds a channel closed, or a context ended.
func (t *Cond) FindsEnd() bool {
	extract, ok := t.Subject().Value.(*ssa.Extract)
	return ok && extract.Index == 1 && receives(extract.Tuple) && t.IsZero() || t.Context() != nil && !t.IsZero()
}

package model

import (
	"cmp"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// Guards returns the conditions of op that can remember an earlier run: tests of
// state and counters, and looks at a signal. The tests that merely keep its loops going are left out.
func (m *Model) Guards(op *trace.Op) []*trace.Op {
	loops := op.Loops()
	return Filter(op.Conditions(), func(cond *trace.Op) bool {
		if cond.Kind != trace.Branch {
			return m.Probed(cond) != nil
		}
		if cond.Test.Basis()&trace.State != 0 {
			return true
		}
		continuesLoop := slices.ContainsFunc(loops, func(l trace.Loop) bool {
			return l.Frame == cond.Frame && l.Head == cond.Instr.Block() && !l.Contains(cond.Instr.Block().Succs[1])
		})
		return cond.Test.Basis()&trace.Counter != 0 && !continuesLoop || m.Probed(cond) != nil
	})
}

// Probed returns the signal that cond finds not to have fired, or nil.
func (m *Model) Probed(cond *trace.Op) *trace.Object {
	switch {
	case cond.Kind == trace.Default:
		for _, rival := range cond.Rivals() {
			if rival.Kind == trace.Recv && !code.IsClock(rival.Object.Type()) {
				return rival.Object
			}
		}
	case cond.Kind == trace.Branch && cond.Test.IsZero():
		return cond.Test.Context()
	}
	return nil
}

// SameVariable reports whether a and b are one variable, or the same field of two structs.
func SameVariable(a, b *trace.Object) bool {
	return a != nil && b != nil && (a == b || a.Field != nil && a.Field == b.Field)
}

// IsSwitch reports whether o is a flag that is set or not: a boolean, or an integer that is only given constants.
func IsSwitch(o *trace.Object) bool {
	if code.IsBool(o.Type()) || known.Is(o.Type(), "sync/atomic", "Bool") {
		return true
	}
	writes := o.Writes()
	return code.IsFlag(o.Type()) && !writes.Aliased && len(writes.Later) > 0 && All(writes.Later, func(write code.Write) bool {
		number, isConstant := code.Number(write.Value)
		return isConstant && (number == 0 || number == 1)
	})
}

// SharedLock returns a lock that a holds and that keeps b out, or nil.
func SharedLock(a, b *trace.Op) *trace.Op {
	for _, lock := range a.Held() {
		if slices.ContainsFunc(b.Held(), func(other *trace.Op) bool { return Contend(lock, other) }) {
			return lock
		}
	}
	return nil
}

// Contend reports whether two Lock operations may have to wait for each other.
func Contend(a, b *trace.Op) bool {
	return (SameVariable(a.Object, b.Object) || a.Object.MayBe(b.Object)) && (!IsReadLock(a) || !IsReadLock(b))
}

// IsReadLock reports whether a Lock operation lets other readers in.
func IsReadLock(lock *trace.Op) bool { return lock.Summary().Effect == known.ReadLock }

// Recovers reports whether a function that op runs in defers a call of recover, or is run by one that is named for it.
func (m *Model) Recovers(op *trace.Op) bool {
	if op.Thread.Role == trace.Callback && known.RecoverWords.In(code.CalleeName(op.Thread.Spawn.Instr)) {
		return true
	}
	for f := range op.Sites() {
		for instr := range code.Instrs(f.Func) {
			if deferred, ok := instr.(*ssa.Defer); ok && callsRecover(m.Code.Body(deferred.Call.StaticCallee())) {
				return true
			}
		}
	}
	return false
}

func callsRecover(fn *ssa.Function) bool {
	if fn == nil {
		return false
	}
	for instr := range code.Instrs(fn) {
		if call, ok := instr.(*ssa.Call); ok && code.Builtin(call.Common()) == "recover" {
			return true
		}
	}
	return false
}

// ChecksState reports whether a guard looks at a signal, or at a variable that concurrent code writes.
func (m *Model) ChecksState(guard *trace.Op) bool {
	return m.Probed(guard) != nil || slices.ContainsFunc(guard.Test.Reads(), func(read *trace.Object) bool {
		return read.Writes().Aliased || slices.ContainsFunc(read.Writes().Later, func(write code.Write) bool {
			return m.program.Concurrent(write.Instr.Parent()) || known.IsAtomic(read.Type())
		})
	})
}

// CanBothRun reports whether one run of an entry can lead to both operations. Those of different entries can.
func CanBothRun(a, b *trace.Op) bool {
	if a.Thread.Root() != b.Thread.Root() {
		return true
	}
	x, y := Fork(a, b)
	return !needOpposites(a, b) && (x == y || (trace.Path{From: x}).Reaches(y) || (trace.Path{From: y}).Reaches(x))
}

// needOpposites reports whether a and b are in different threads, and on different sides of tests of one unchanging value.
func needOpposites(a, b *trace.Op) bool {
	premises := func(op *trace.Op) []*trace.Op {
		return Filter(op.Conditions(), func(cond *trace.Op) bool {
			return cond.Kind == trace.Branch && !cond.Test.Subject().IsVariable() && len(cond.Loops()) == 0 && op.AlwaysAfter(cond.Is)
		})
	}
	others := premises(b)
	return a.Thread != b.Thread && slices.ContainsFunc(premises(a), func(x *trace.Op) bool {
		return slices.ContainsFunc(others, func(y *trace.Op) bool {
			return x.Test.Subject() == y.Test.Subject() && x.Test.IsZero() != y.Test.IsZero()
		})
	})
}

// Fork returns the operations of one thread that are, or that start the threads of, two operations under one entry.
func Fork(a, b *trace.Op) (x, y *trace.Op) {
	common := a.Thread
	for !b.Thread.Within(common) {
		common = common.Parent()
	}
	return cmp.Or(a.Thread.SpawnIn(common), a), cmp.Or(b.Thread.SpawnIn(common), b)
}

// IsTested reports whether a guard looks at what op changes.
func (m *Model) IsTested(op, guard *trace.Op) bool {
	if probed := m.Probed(guard); probed != nil {
		return (op.Kind == trace.Close || op.Kind == trace.Cancel) && op.Object.MayBe(probed)
	}
	return op.Kind == trace.Store && slices.ContainsFunc(guard.Test.Reads(), func(read *trace.Object) bool { return SameVariable(op.Object, read) })
}

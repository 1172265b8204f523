package model

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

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

// Recovers reports whether a function that op runs in defers a call of recover.
func (m *Model) Recovers(op *trace.Op) bool {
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

// OncePerProcess reports whether op runs at most once in a process or a test,
// so that what it leaves behind does not pile up.
func (m *Model) OncePerProcess(op *trace.Op) bool {
	if once := op.Once(); once != nil && once.Root().Value.Parent() == nil || m.InTest(op.Pos()) {
		return true
	}
	for ; !(trace.Path{From: op}).Reaches(op); op = op.Thread.Spawn {
		if op.Thread.Role == trace.Entry {
			return m.isProcessEntry(op.Thread.Frame.Func)
		}
		if op.Thread.Role == trace.Callback && ServesRequests(op.Thread) {
			break
		}
	}
	return false
}

// EndsProcess reports whether op is in main itself, outside any loop, so that what it leaves behind ends with it.
func (m *Model) EndsProcess(op *trace.Op) bool {
	return m.Code.Types.Name() == "main" && op.Frame.Func.Name() == "main" && !op.Repeats()
}

// maxCallerDepth bounds the search for the callers of a function.
const maxCallerDepth = 6

// RunsOnce is OncePerProcess for an instruction, however it is reached.
func (m *Model) RunsOnce(instr ssa.Instruction) bool { return m.runsOnce(instr, maxCallerDepth) }

func (m *Model) runsOnce(instr ssa.Instruction, depth int) bool {
	fn := instr.Parent()
	if m.InTest(fn.Pos()) {
		return true
	}
	if depth == 0 || m.Code.Shape(fn).LoopOf(instr.Block()) != nil {
		return false
	}
	callers := m.Flow.Calls.Nodes[fn].In
	if m.Flow.Open(fn) || len(callers) == 0 {
		return m.isProcessEntry(fn)
	}
	for _, edge := range callers {
		call := edge.Site.Common()
		if m.Code.Summary(call).Effect == known.Once {
			if _, global := call.Args[0].(*ssa.Global); global {
				continue
			}
		}
		if !m.runsOnce(edge.Site, depth-1) {
			return false
		}
	}
	return true
}

func (m *Model) isProcessEntry(fn *ssa.Function) bool {
	if outer := code.Outermost(fn); outer.Name() == "init" || strings.HasPrefix(outer.Name(), "init#") {
		return outer == fn || !servesRequests(fn.Signature)
	}
	isCommand := m.Code.Types.Name() == "main" && fn.Signature.Recv() == nil
	return isCommand && !servesRequests(fn.Signature) || m.InTest(fn.Pos())
}

// ServesRequests reports whether t is a handler or reconciler, which runs again for each request.
func ServesRequests(t *trace.Thread) bool {
	return t.Role != trace.Goroutine && t.Frame != nil && (servesRequests(t.Frame.Func.Signature) || t.Frame.Func.Name() == "Reconcile")
}

func servesRequests(sig *types.Signature) bool {
	for param := range sig.Params().Variables() {
		if named := known.Named(param.Type()); named != nil && strings.HasSuffix(named.Obj().Name(), "Request") {
			return true
		}
	}
	return false
}

// InTest reports whether pos is in a test file.
func (m *Model) InTest(pos token.Pos) bool { return isTest(m.Fset, pos) }

// ChecksState reports whether a guard looks at a signal, or at a variable that concurrent code writes.
func (m *Model) ChecksState(guard *trace.Op) bool {
	return m.Probed(guard) != nil || slices.ContainsFunc(guard.Test.Reads(), func(read *trace.Object) bool {
		return read.Writes().Aliased || slices.ContainsFunc(read.Writes().Later, func(write code.Write) bool {
			return m.program.Concurrent(write.Instr.Parent()) || known.IsAtomic(read.Type())
		})
	})
}

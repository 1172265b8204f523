package doubleclose

import (
	"cmp"
	"fmt"
	"go/ast"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
)

// onSecondCall finds a method that closes a field of its receiver each time that it is called.
func onSecondCall(m *model.Model, closing *trace.Op) *repeat {
	entry, ch := closing.Thread.Root(), closing.Object
	isOwnField := ch.Field != nil && ch.Root() == entry.Frame.Receiver()
	if !isOwnField || isReplaced(closing) || m.InTest(closing.Pos()) || closing.Thread.Role == trace.Callback {
		return nil
	}
	method := entry.Frame.Func
	if other := ownClose(m, closing); other != nil {
		return &repeat{
			first: other, second: closing,
			how:   fmt.Sprintf("%s closes it as well as a caller of %s", m.ThreadName(other.Thread), method.Name()),
			steps: []report.Step{m.Started(other.Thread), callOf(m, other, "it closes the channel through this call")},
		}
	}
	if closing.Once() != nil || followsAnotherClose(closing) {
		return nil
	}
	r := &repeat{first: closing, second: closing, how: "a second call of " + method.Name() + " closes it again"}
	r.steps = []report.Step{callOf(m, closing, "this call closes it"), m.Started(closing.Thread)}
	guards := slices.Concat(m.Guards(closing), spawnGuards(m, closing))
	if guard := unsetFlag(m, closing, guards); guard != nil {
		name := guard.Test.Subject().Name()
		r.how = fmt.Sprintf("%s tests %s but does not set it, so a second call closes the channel again", method.Name(), name)
		r.steps = append(r.steps, m.Step(guard, name+" is tested here"))
		return r
	}
	if !model.All(guards, func(guard *trace.Op) bool { return isInert(guard, closing) }) {
		return cmp.Or(r.afterRestart(m, guards), r.inParallelCalls(m, guards))
	}
	if flag := untestedFlag(closing); flag != nil {
		r.how = fmt.Sprintf("%s sets %s but does not test it, so a second call closes the channel again", m.Who(flag), m.Name(flag))
		r.steps = append(r.steps, m.Step(flag, m.Name(flag)+" is set here"))
		return r
	}
	// A watch may be stopped twice by contract.
	r.strict = method.Name() != "Stop" || !known.IsWatch(method.Signature.Recv().Type())
	if r.strict && !ast.IsExported(method.Name()) {
		return nil
	}
	return r
}

// inParallelCalls finds a check that two concurrent callers can both pass.
func (r repeat) inParallelCalls(m *model.Model, guards []*trace.Op) *repeat {
	closing := r.second
	if len(guards) != 1 || closing.Thread.Role != trace.Entry || !isRacy(m, guards[0], closing.Object) {
		return nil
	}
	if !isInStopMethod(closing) && len(guards[0].Held()) == 0 {
		return nil
	}
	r.how = "two concurrent calls of " + closing.Thread.Frame.Func.Name() + " can both pass the check"
	r.steps = append(r.steps, m.Step(guards[0], "the check is made here"))
	r.strict = !isSynchronised(m, guards[0])
	return &r
}

// isSynchronised reports whether a guard, or its flag, is atomic or locked, which shows that concurrent calls are intended.
func isSynchronised(m *model.Model, guard *trace.Op) bool {
	if len(guard.Held()) > 0 || guard.Kind != trace.Branch {
		return len(guard.Held()) > 0
	}
	setsLocked := func(op *trace.Op) bool { return m.IsTested(op, guard) && len(op.Held()) > 0 }
	return known.IsAtomic(guard.Test.Subject().Type()) || guard.Thread.Has(setsLocked)
}

// followsAnotherClose reports whether a second run would already panic at the close of a sibling field.
func followsAnotherClose(closing *trace.Op) bool {
	return closing.AlwaysAfter(func(op *trace.Op) bool {
		return op.Kind == trace.Close && op.Object != closing.Object && op.Object.Owner == closing.Object.Owner && op.Frame == closing.Frame
	})
}

func isInStopMethod(op *trace.Op) bool {
	return op.Thread.Role == trace.Entry && model.IsStopName(op.Thread.Frame.Func.Name())
}

// untestedFlag returns the write that records, in the channel's owner, that the method has run; or nil.
func untestedFlag(closing *trace.Op) *trace.Op {
	for op := closing; op != nil; op = op.Thread.Spawn {
		flag := op.Thread.Find(func(write *trace.Op) bool {
			return recordsState(write) && write.Object.Owner == closing.Object.Owner && op.Frame.Within(write.Frame)
		})
		if flag != nil && isLifecycleMethod(closing.Thread.Root()) && !isTestedIn(closing.Thread.Root(), flag.Object) {
			return flag
		}
	}
	return nil
}

// isLifecycleMethod reports whether an entry is named for starting or stopping.
func isLifecycleMethod(entry *trace.Thread) bool {
	name := entry.Frame.Func.Name()
	return known.StartWords.In(name) || known.StopWords.In(name)
}

// isTestedIn reports whether the goroutines of an entry look at a flag, so that it is there to tell them something.
func isTestedIn(entry *trace.Thread, flag *trace.Object) bool {
	tests := func(op *trace.Op) bool { return op.Kind == trace.Branch && op.Test.Subject() == flag }
	return slices.ContainsFunc(slices.Collect(entry.Family())[1:], func(t *trace.Thread) bool { return t.Has(tests) })
}

// recordsState reports whether op writes a flag that its name, or a lock, shows to be about its owner's life.
func recordsState(op *trace.Op) bool {
	value, isConstant := code.Number(op.Value)
	if op.Kind != trace.Store || !isConstant || len(op.Loops()) > 0 {
		return false
	}
	isLockedBool := len(op.Held()) > 0 && code.IsBool(op.Object.Type())
	if value == 0 { // it undoes what a start has set
		return model.IsSwitch(op.Object) && isInStopMethod(op) && slices.ContainsFunc(op.Object.Writes().Later, func(write code.Write) bool {
			return known.StartWords.In(write.Instr.Parent().Name())
		})
	}
	return isLockedBool || known.StateWords.In(op.Object.Name())
}

// unsetFlag returns the guard on a flag that another close of the channel sets, and this one does not; or nil.
func unsetFlag(m *model.Model, closing *trace.Op, guards []*trace.Op) *trace.Op {
	changes := func(guard *trace.Op) bool {
		if guard.Kind != trace.Branch || guard.Test.Basis()&(trace.Counter|trace.Outcome|trace.Ending) != 0 {
			return true
		}
		writes := func(op *trace.Op) bool {
			return op.Kind == trace.Store && slices.Contains(guard.Test.Reads(), op.Object)
		}
		return len(closing.Before(writes, nil)) > 0 || (trace.Path{From: closing}).Meets(writes)
	}
	i := slices.IndexFunc(guards, func(guard *trace.Op) bool {
		return isInert(guard, closing) && guard.Test.IsZero() && isSetBesideClose(m, guard.Test.Subject(), closing.Object)
	})
	if i < 0 || slices.ContainsFunc(guards, changes) {
		return nil
	}
	return guards[i]
}

// isSetBesideClose reports whether another close of the channel records itself in flag.
func isSetBesideClose(m *model.Model, flag, ch *trace.Object) bool {
	return slices.ContainsFunc(m.On(ch, trace.Close), func(other *trace.Op) bool {
		return other.Thread.Has(func(op *trace.Op) bool {
			return op.Kind == trace.Store && model.SameVariable(op.Object, flag) && op.Instr.Block() == other.Instr.Block()
		})

	})
}

// ownClose returns a close of the same channel that the type makes by itself in the background, when closing is in its stop method.
func ownClose(m *model.Model, closing *trace.Op) *trace.Op {
	if !isInStopMethod(closing) {
		return nil
	}
	for _, other := range m.On(closing.Object, trace.Close) {
		inBackground := other.Thread.Role == trace.Goroutine || other.Thread.Role == trace.Timer
		isOwn := inBackground && model.ThreadOwner(other.Thread) == model.ThreadOwner(closing.Thread)
		if isOwn && other.Thread.Root() != closing.Thread && !model.StopsOnExit(other, closing) && !isReplaced(other) && !excludeEachOther(m, closing, other) {
			return other
		}
	}
	return nil
}

package doubleclose

import (
	"fmt"
	"go/ast"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

var (
	closesItself = verdict.Default.Reason("closes-itself-too", "")
	calledAgain  = verdict.Default.Reason("called-again", "")
	guardFails   = verdict.Default.Reason("guard-lets-through", "")
	expectsAgain = verdict.Default.Reason("expects-second-call", "")

	needsSecondCall = verdict.Strict.Reason("needs-second-call", "it needs a caller to call {who} twice")
	needsOverlap    = verdict.Strict.Reason("needs-overlap", "it needs two calls of {who} at once")

	startedOnce     = verdict.Safe.Tolerated("started-once", "{who} is a runnable, which its manager starts once")
	leftToCallers   = verdict.Unjudged.Tolerated("up-to-callers", "it takes calls that nothing in sight makes or invites")
	siblingReported = verdict.Safe.Reason("sibling-panics-first", "a second call would already panic at the close of {name}")
)

// acrossCalls judges a repeat that takes several calls. It is a default finding if callers cannot help making
// them, or if the type's own check, flag or contract shows that they are meant to be allowed.
func acrossCalls(m *model.Model, r *repeat) verdict.Verdict {
	first, second := r.first, r.second
	entry := second.Thread.Root()
	method, isOneMethod := m.ThreadName(entry), first.Thread.Root() == entry
	if sibling := earlierSibling(second); sibling != nil && isOneMethod {
		return m.Spare(siblingReported, sibling)
	}
	callsTwice := len(model.Filter(r.Calls, func(call *trace.Thread) bool { return call == entry })) > 1
	switch {
	case m.InTestFile(second.Pos()) || m.IsLibrarys(second) && (!callsTwice || model.CellOf(second.Object) != nil):
		return m.Spare(leftToCallers, nil)
	case !r.Overlap && r.ignoredGuard() != nil:
		guard := r.ignoredGuard()
		how := fmt.Sprintf("%s tests %s before it closes the channel, but %s does not", m.Who(first), m.Name(guard), m.Who(second))
		return r.finding(m, guardFails, how, m.Step(guard, "the test is made here"))
	case !isOneMethod && !callsTwice && (inBackground(first) || inBackground(second)):
		return ownClose(m, r)
	case r.Overlap && (r.Raced || isOneMethod && r.Check != nil):
		v := r.finding(m, guardFails, "two concurrent calls of "+method+" can both pass the check", m.Step(r.Check, "the check is made here"))
		if !isSynchronised(m, r) {
			return m.Demote(v, model.Evidence{Reason: needsOverlap, At: second.In(entry)})
		}
		return v
	case r.Overlap && (r.Check != nil || !isSynchronised(m, r)):
		return m.Spare(leftToCallers, nil)
	case r.Overlap:
		return r.finding(m, guardFails, "two concurrent calls of "+method+" can both find it")
	}
	if reset := r.reset(); reset != nil {
		return afterReset(m, r, reset)
	}
	if holder := second.Object.Root().Collection(); holder != nil {
		return leftInCollection(m, r, holder)
	}
	if !isOneMethod {
		if first.Once() != nil && second.Once() != nil {
			return r.finding(m, guardFails, m.ThreadName(first.Thread)+" closes it under another Once")
		}
		return m.Spare(leftToCallers, nil)
	}
	return onSecondCall(m, r)
}

// onSecondCall judges a method that closes its receiver's channel each time that it is called.
func onSecondCall(m *model.Model, r *repeat) verdict.Verdict {
	closing, entry := r.second, r.second.Thread.Root()
	fn, method := entry.Frame.Func, m.ThreadName(entry)
	steps := []verdict.Step{m.Reached(closing, "this call closes it"), m.Started(closing.Thread)}
	again := "a second call of " + method + " closes it again"
	if often, why := m.Often(closing.In(entry)); often == model.Many && model.IsCalledAgain(entry) && isRepeatedEvent(entry) &&
		model.CellOf(closing.Object) == nil {
		return r.finding(m, calledAgain, method+" runs again and again, and closes it each time", append(steps, m.Step(why.At, "this is reached on each run"))...)
	}
	if guard := unsetFlag(m, closing); guard != nil {
		name := m.Name(guard)
		how := fmt.Sprintf("%s tests %s but does not set it, so a second call closes the channel again", method, name)
		return r.finding(m, guardFails, how, append(steps, m.Step(guard, name+" is tested here"))...)
	}
	if flag := untestedFlag(m, closing); flag != nil {
		how := fmt.Sprintf("%s sets %s but does not test it, so a second call closes the channel again", m.Who(flag), m.Name(flag))
		return r.finding(m, expectsAgain, how, append(steps, m.Step(flag, m.Name(flag)+" is set here"))...)
	}
	if test := lazyMake(r); test != nil {
		return r.finding(m, expectsAgain, again+", since it is not set back to nil", m.Step(test, "this test shows that more calls are expected"))
	}
	v := r.finding(m, expectsAgain, again, steps...)
	switch recv := fn.Signature.Recv(); {
	case recv == nil || !ast.IsExported(fn.Name()) || closing.Object.Root() != entry.Frame.Receiver():
		return m.Spare(leftToCallers, nil)
	case fn.Name() == "Stop" && known.IsWatch(recv.Type()): // a watch may be stopped twice by contract
		return v
	case known.IsRunnable(fn.Name(), fn.Signature):
		return m.Spare(startedOnce, closing.In(entry))
	}
	return m.Demote(v, model.Evidence{Reason: needsSecondCall, At: closing.In(entry)})
}

// isRepeatedEvent reports whether the calls that a library repeats are on one receiver. A stop comes once,
// and a method that is only passed a request, and is no handler, may have a new receiver for each.
func isRepeatedEvent(entry *trace.Thread) bool {
	fn := entry.Frame.Func
	return !known.StopWords.In(fn.Name()) && !known.HelpsHandler(fn.Signature)
}

func inBackground(op *trace.Op) bool {
	return op.Thread.Role == trace.Goroutine || op.Thread.Role == trace.Timer
}

// ownClose judges a close that the type makes by itself, in the background, beside one that a caller asks for.
func ownClose(m *model.Model, r *repeat) verdict.Verdict {
	own, asked := r.first, r.second
	if !inBackground(own) {
		own, asked = asked, own
	}
	if asked.Thread.Role != trace.Entry || model.StopsOnExit(own, asked) || asked.Thread.Has(own.IsCopy) && len(asked.Thread.Frame.Func.Params) > 1 && !m.IsStop(asked.Thread.Frame.Func) ||
		r.Overlap && !r.Raced {
		return m.Spare(leftToCallers, nil)
	}
	r.first, r.second = own, asked
	how := fmt.Sprintf("%s closes it as well as a caller of %s", m.ThreadName(own.Thread), m.ThreadName(asked.Thread))
	return r.finding(m, closesItself, how, m.Started(own.Thread), m.Reached(own, "it closes the channel through this call"))
}

// isSynchronised reports whether the state on the way is atomic or locked, which shows that concurrent calls are intended.
func isSynchronised(m *model.Model, r *repeat) bool {
	if cell := model.CellOf(r.second.Object); cell != nil && known.Is(cell.Type(), "sync", "Map") {
		return true
	}
	return r.Check != nil && r.Check.Kind == trace.Branch && r.second.Thread.Has(func(op *trace.Op) bool {
		return op.Kind == trace.Store && op.Object == r.Check.Cond.Subject() && (len(op.Held()) > 0 || op.Call() != nil)
	}) || slices.ContainsFunc(r.Steps, func(op *trace.Op) bool {
		isShared := len(op.Held()) > 0 || op.Kind == trace.Store && (known.IsAtomic(op.Object.Type()) || op.Call() != nil)
		isRaced := op.Kind != trace.Branch || slices.ContainsFunc(op.Cond.Reads(), func(read *trace.Object) bool { return m.Changes(op.Thread, read) })
		return isShared && op.Thread.Root() == r.second.Thread.Root() && isRaced
	})
}

// reset returns the write with which another method opens the way to a close again, or nil.
func (r *repeat) reset() *trace.Op {
	isTested := func(write *trace.Op) bool {
		return slices.ContainsFunc(r.Steps, func(test *trace.Op) bool {
			return test.Kind == trace.Branch && test.Thread.Root() == r.second.Thread.Root() && slices.ContainsFunc(test.Cond.Reads(), func(read *trace.Object) bool {
				return model.SameVariable(read, write.Object)
			})
		})
	}
	var reset *trace.Op
	for _, op := range r.Steps[slices.Index(r.Steps, r.first)+1:] {
		if op.Kind == trace.Store && op.Thread.Root() != r.second.Thread.Root() && op.Thread.Root() != r.first.Thread.Root() && isTested(op) {
			reset = op
		}
	}
	return reset
}

// afterReset judges a restart on a channel that is made once. A start that tests the flag, or counts its users, is meant to be repeated.
func afterReset(m *model.Model, r *repeat, reset *trace.Op) verdict.Verdict {
	if len(m.Guards(reset)) == 0 && !isCount(reset) {
		return m.Spare(leftToCallers, nil)
	}
	if isCount(reset) {
		how := fmt.Sprintf("%s is started again each time %s rises, but the channel is made only once", m.ThreadName(r.second.Thread), reset.Object.Name())
		return r.finding(m, expectsAgain, how, m.Started(r.second.Thread), m.Step(reset, reset.Object.Name()+" changes here"))
	}
	how := fmt.Sprintf("%s can run again, but the channel is made only once", m.Who(reset))
	return r.finding(m, expectsAgain, how, m.Step(reset, reset.Object.Name()+" is reset here"))
}

func isCount(write *trace.Op) bool {
	_, isConstant := code.Number(write.Value)
	return !isConstant && code.IsFlag(write.Object.Type())
}

// leftInCollection judges a close that leaves the channel where the next call finds it. That is the first close's fault.
func leftInCollection(m *model.Model, r *repeat, holder *trace.Object) verdict.Verdict {
	finder := r.second
	isLookedFor := finder.Thread != r.first.Thread && len(finder.Loops()) == 0 && r.Check != nil
	if !isLookedFor && (finder.Thread != r.first.Thread || !model.IsCalledAgain(finder.Thread)) {
		return m.Spare(leftToCallers, nil)
	}
	r.first, r.second = r.second, r.first
	return r.finding(m, guardFails, fmt.Sprintf("it stays in %s, where %s finds it and closes it again", holder.Name(), m.Who(finder)))
}

// earlierSibling returns a close of another field of the same owner that always comes first, or nil.
func earlierSibling(closing *trace.Op) *trace.Op {
	isSibling := func(op *trace.Op) bool {
		return op.Kind == trace.Close && op.Object != closing.Object && op.Object.Field != nil && op.Object.Owner == closing.Object.Owner &&
			op.Frame == closing.Frame && model.CellOf(op.Object) == nil
	}
	if !closing.AlwaysAfter(isSibling) {
		return nil
	}
	return closing.Thread.Find(isSibling)
}

// lazyMake returns the test with which a method makes the channel only if there is none, or nil.
func lazyMake(r *repeat) *trace.Op {
	return r.second.Thread.Find(func(op *trace.Op) bool {
		return op.Kind == trace.Branch && op.Cond.Subject() == r.second.Object && op.Cond.IsZero() &&
			(trace.Path{From: op}).Meets(trace.Does(trace.Store, r.second.Object))
	})
}

// untestedFlag returns the write that records, in the channel's owner, that a start or stop has run; or nil.
func untestedFlag(m *model.Model, closing *trace.Op) *trace.Op {
	entry := closing.Thread.Root()
	for link := range closing.Chain() {
		flag := link.Thread.Find(func(write *trace.Op) bool {
			return recordsState(m, write) && write.Object.Owner == closing.Object.Owner && link.Frame.Within(write.Frame) &&
				(link.AlwaysAfter(write.Is) || write.AlwaysAfter(link.Is))
		})
		// A flag that the entry's own goroutines look at is there to tell them something.
		isTested := func(t *trace.Thread) bool {
			return t.Has(func(op *trace.Op) bool { return op.Kind == trace.Branch && op.Cond.Subject() == flag.Object })
		}
		if flag != nil && !slices.ContainsFunc(slices.Collect(entry.Family())[1:], isTested) {
			return flag
		}
	}
	return nil
}

// recordsState reports whether op sets a flag that is about its owner's life: it is locked or atomic, or named so, or a stop undoes what a start has set.
func recordsState(m *model.Model, op *trace.Op) bool {
	value, isConstant := code.Number(op.Value)
	if op.Kind != trace.Store || !isConstant || len(op.Loops()) > 0 || !code.IsFlag(op.Object.Type()) {
		return false
	}
	if value == 0 {
		return m.IsStop(op.Thread.Root().Frame.Func) && slices.ContainsFunc(op.Object.Writes().Later, func(write code.Write) bool { return m.Spawns(write.Instr.Parent()) })
	}
	return len(op.Held()) > 0 && code.IsBool(op.Object.Type()) || known.StateWords.In(op.Object.Name())
}

// unsetFlag returns a test on the way to a close, of a flag that another close of the channel sets; or nil.
func unsetFlag(m *model.Model, closing *trace.Op) *trace.Op {
	return model.First(closing.Conditions(), func(cond *trace.Op) bool {
		return cond.Kind == trace.Branch && cond.Cond.IsZero() && slices.ContainsFunc(m.On(closing.Object, trace.Close), func(other *trace.Op) bool {
			return other.Thread.Has(func(op *trace.Op) bool {
				return op.Kind == trace.Store && model.SameVariable(op.Object, cond.Cond.Subject()) && op.Instr.Block() == other.Instr.Block()
			})
		})
	})
}

// ignoredGuard returns a test on the way to the first close, of a flag that the second one sets without a look at it; or nil.
func (r *repeat) ignoredGuard() *trace.Op {
	return model.First(r.first.Conditions(), func(cond *trace.Op) bool {
		if cond.Kind != trace.Branch || cond.Frame != r.first.Frame || r.first.Instr == r.second.Instr {
			return false
		}
		isFlag := func(o *trace.Object) bool { return model.SameVariable(o, cond.Cond.Subject()) }
		sets := func(op *trace.Op) bool {
			return op.Kind == trace.Store && op.Frame == r.second.Frame && isFlag(op.Object)
		}
		tests := func(op *trace.Op) bool {
			return op.Kind == trace.Branch && slices.ContainsFunc(op.Cond.Reads(), isFlag)
		}
		return r.second.Thread.Has(sets) && !slices.ContainsFunc(r.second.Conditions(), tests)
	})
}

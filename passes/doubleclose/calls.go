package doubleclose

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
)

// onSecondCall finds a method that closes a field of its receiver each time that it is called.
func onSecondCall(m *model.Model, closing *trace.Op) *repeat {
	entry, ch := closing.Thread.Root(), closing.Object
	if ch.Field == nil || ch.Root() != entry.Frame.Receiver() || isReplaced(closing) || m.InTest(closing.Pos()) || closing.Thread.Role == trace.Callback {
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

// besideOnce finds a stop function that keeps a Once for its work, and so expects more calls, but closes outside it.
func besideOnce(m *model.Model, closing *trace.Op) *repeat {
	f := closing.Frame
	outlivesCall := func(o *trace.Object) bool {
		home, _ := o.Definition()
		return o.Field != nil && o.Root() == f.Receiver() || f.Func.Parent() != nil && home != f && home.Func == f.Func.Parent()
	}
	isStop := model.IsStopName(f.Func.Name()) || f.Func.Parent() != nil && closing.Thread.IsCallback() && closing.Thread.Frame == f
	if !isStop || closing.Once() != nil || !outlivesCall(closing.Object) || isReplaced(closing) || len(m.Guards(closing)) > 0 {
		return nil
	}
	for instr := range code.Instrs(f.Func) {
		do, ok := instr.(*ssa.Call)
		if !ok || m.Code.Summary(do.Common()).Effect != known.Once {
			continue
		}
		// A Once that others use too may only stand for work that any of them does first.
		if once := f.Resolve(do.Call.Args[0]); outlivesCall(once) && isUsedOnlyIn(m, once, f.Func) {
			return &repeat{
				first: closing, second: closing,
				how:   "it is outside " + once.Name() + ", so a second call closes it again",
				steps: []report.Step{{Pos: m.Start(do.Pos()), Text: "this shows that a second call is expected"}},
			}
		}
	}
	return nil
}

func isUsedOnlyIn(m *model.Model, o *trace.Object, fn *ssa.Function) bool {
	if o.Field == nil {
		return len(code.Uses(o.Value)) == 1
	}
	return model.All(m.Selections(o.Field), func(selection ssa.Value) bool { return selection.Parent() == fn })
}

// afterRestart finds a method that opens the only guard again, though the channel is made once.
func (r repeat) afterRestart(m *model.Model, guards []*trace.Op) *repeat {
	if len(guards) != 1 || guards[0].Kind != trace.Branch || r.second.Object.Writes().Changes() {
		return nil
	}
	flag := guards[0].Test.Subject()
	if drop := decrementOf(flag); drop != nil && flag.Owner == r.second.Object.Owner && guards[0].Thread != r.second.Thread {
		r.how = fmt.Sprintf("%s is started again each time %s rises, but the channel is made only once", m.ThreadName(r.second.Thread), flag.Name())
		r.steps = append(r.steps, report.Step{Pos: m.Start(drop.Pos()), Text: flag.Name() + " falls here"})
		return &r
	}
	if flag.Owner != r.second.Object.Owner || !code.IsBool(flag.Type()) && !known.Is(flag.Type(), "sync/atomic", "Bool") {
		return nil
	}
	for _, write := range m.Ops(trace.Store) {
		value, isConstant := code.Number(write.Value)
		if write.Object.Field != flag.Field || !isConstant || (value == 0) != guards[0].Test.IsZero() || write.Object.Root() != write.Thread.Root().Frame.Receiver() {
			continue
		}
		// A start that tests the same flag, and nothing else, is meant to be repeated after a stop.
		checks := m.Guards(write)
		if len(checks) == 1 && checks[0].Kind == trace.Branch && checks[0].Test.Subject().Field == flag.Field && write.Instr.Parent() != r.second.Instr.Parent() {
			r.how = fmt.Sprintf("%s can run again, but the channel is made only once", m.Who(write))
			r.steps = append(r.steps, m.Step(write, flag.Name()+" is reset here"))
			return &r
		}
	}
	return nil
}

// decrementOf returns an instruction that counts a variable down, or nil.
func decrementOf(counter *trace.Object) ssa.Instruction {
	for _, write := range counter.Writes().Later {
		if difference, ok := write.Value.(*ssa.BinOp); ok && difference.Op == token.SUB {
			return write.Instr
		}
	}
	return nil
}

// inParallelCalls finds a check that two concurrent callers can both pass.
func (r repeat) inParallelCalls(m *model.Model, guards []*trace.Op) *repeat {
	closing := r.second
	if len(guards) != 1 || closing.Thread.Role != trace.Entry || !isRacy(m, guards[0], closing.Object) || !model.IsStopName(closing.Thread.Frame.Func.Name()) {
		return nil
	}
	r.how = "two concurrent calls of " + closing.Thread.Frame.Func.Name() + " can both pass the check"
	r.steps = append(r.steps, m.Step(guards[0], "the check is made here"))
	// An atomic or a read lock shows that concurrent calls are intended.
	r.strict = len(guards[0].Held()) == 0 && (guards[0].Kind != trace.Branch || !known.IsAtomic(guards[0].Test.Subject().Type()))
	return &r
}

// followsAnotherClose reports whether a second run would already panic at the close of a sibling field.
func followsAnotherClose(closing *trace.Op) bool {
	return closing.AlwaysAfter(func(op *trace.Op) bool {
		return op.Kind == trace.Close && op.Object != closing.Object && op.Object.Owner == closing.Object.Owner && op.Frame == closing.Frame
	})
}

// untestedFlag returns the write that records, in the channel's owner, that the method has run; or nil.
func untestedFlag(closing *trace.Op) *trace.Op {
	for op := closing; op != nil; op = op.Thread.Spawn {
		flag := op.Thread.Find(func(write *trace.Op) bool {
			if write.Kind != trace.Store || write.Object.Owner != closing.Object.Owner || !op.Frame.Within(write.Frame) || len(write.Loops()) > 0 {
				return false
			}
			value, isConstant := code.Number(write.Value)
			return isConstant && value != 0 && (known.StateWords.In(write.Object.Name()) || len(write.Held()) > 0 && code.IsBool(write.Object.Type()))
		})
		if flag != nil {
			return flag
		}
	}
	return nil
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
	method := closing.Thread.Frame.Func
	if closing.Thread.Role != trace.Entry || !model.IsStopName(method.Name()) {
		return nil
	}
	for _, other := range m.On(closing.Object, trace.Close) {
		isOwn := (other.Thread.Role == trace.Goroutine || other.Thread.Role == trace.Timer) && model.ThreadOwner(other.Thread) == model.ReceiverType(method)
		if isOwn && other.Thread.Root() != closing.Thread && !isReplaced(other) && !excludeEachOther(m, closing, other) {
			return other
		}
	}
	return nil
}

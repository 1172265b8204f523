package doubleclose

import (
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
	method := entry.Frame.Func
	if ch.Field == nil || ch.Root() != entry.Frame.Receiver() || closing.Once() != nil || isReplaced(closing) || m.InTest(closing.Pos()) {
		return nil
	}
	guards := slices.Concat(m.Guards(closing), spawnGuards(m, closing))
	inert := model.Filter(guards, func(guard *trace.Op) bool { return guard.Thread == entry && isInert(m, guard, closing) })
	if len(inert) < len(guards) || closing.Thread.Role == trace.Callback || consumes(m, closing) {
		return nil
	}
	r := &repeat{first: closing, second: closing, how: "a second call of " + method.Name() + " closes it again"}
	r.steps = []report.Step{callOf(m, closing, "this call closes it"), m.Started(closing.Thread)}
	if flag := untestedFlag(entry, closing); flag != nil {
		r.how = fmt.Sprintf("%s sets %s but does not test it, so a second call closes the channel again", method.Name(), m.Name(flag))
		r.steps = append(r.steps, m.Step(flag, m.Name(flag)+" is set here"))
		return r
	}
	for _, guard := range inert {
		if flag := guard.Test.Subject(); guard.Test.IsZero() && code.IsBool(flag.Type()) && isSetBesideClose(m, flag, ch) {
			r.how = fmt.Sprintf("%s tests %s but does not set it, so a second call closes the channel again", method.Name(), flag.Name())
			r.steps = append(r.steps, m.Step(guard, flag.Name()+" is tested here"))
			return r
		}
	}
	if other := ownCall(m, closing); other != nil {
		r.first, r.how = other, fmt.Sprintf("%s closes it as well as a caller of %s", m.ThreadName(other.Thread), method.Name())
		r.steps = append(r.steps, m.Started(other.Thread), callOf(m, other, "the goroutine closes it through this call"))
		return r
	}
	// A watch may be stopped twice by contract.
	r.strict = method.Name() != "Stop" || !known.IsWatch(method.Signature.Recv().Type())
	if r.strict && !ast.IsExported(method.Name()) {
		return nil
	}
	return r
}

// consumes reports whether each run must first get something that may come only once.
func consumes(m *model.Model, closing *trace.Op) bool {
	return closing.Thread.Role == trace.Entry && closing.AlwaysAfter(func(op *trace.Op) bool {
		return op.Kind == trace.Close && op.Object != closing.Object && op.Object.Owner == closing.Object.Owner
	})
}

// untestedFlag returns the write that records, in the channel's owner, that the method has run; or nil.
func untestedFlag(entry *trace.Thread, closing *trace.Op) *trace.Op {
	return entry.Find(func(op *trace.Op) bool {
		if op.Kind != trace.Store || op.Object.Owner != closing.Object.Owner || !code.IsFlag(op.Object.Type()) {
			return false
		}
		value, isConstant := code.Number(op.Value)
		return isConstant && value != 0 && known.StateWords.In(op.Object.Name()) && (len(op.Held()) > 0 || op.Call() != nil)
	})
}

// isSetBesideClose reports whether another close of the channel records itself in flag.
func isSetBesideClose(m *model.Model, flag, ch *trace.Object) bool {
	return slices.ContainsFunc(m.On(ch, trace.Close), func(other *trace.Op) bool {
		return other.Thread.Find(func(op *trace.Op) bool {
			return op.Kind == trace.Store && model.SameVariable(op.Object, flag) && op.Instr.Block() == other.Instr.Block()
		}) != nil
	})
}

// ownCall returns a close of the same channel by one of the type's own goroutines, when closing is in its stop method.
func ownCall(m *model.Model, closing *trace.Op) *trace.Op {
	if closing.Thread.Role != trace.Entry || !model.IsStopName(closing.Thread.Frame.Func.Name()) {
		return nil
	}
	for _, other := range m.On(closing.Object, trace.Close) {
		isOwn := other.Thread.Role == trace.Goroutine && model.ThreadOwner(other.Thread) == model.ReceiverType(closing.Thread.Frame.Func)
		if isOwn && other.Once() == nil && len(m.Guards(other)) == 0 && !isReplaced(other) {
			return other
		}
	}
	return nil
}

package doubleclose

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
)

// besideOnce finds a stop function that keeps a Once for its work, and so expects more calls, but closes outside it.
func besideOnce(m *model.Model, closing *trace.Op) *repeat {
	f := closing.Frame
	outlivesCall := func(o *trace.Object) bool {
		home, _ := o.Definition()
		return o.Field != nil && o.Root() == f.Receiver() || f.Func.Parent() != nil && home != f && home.Func == f.Func.Parent()
	}
	isHook := closing.InHook() || closing.Thread.IsCallback() && closing.Thread.Frame == f
	isStop := model.IsStopName(f.Func.Name()) || f.Func.Parent() != nil && isHook
	isGuarded := slices.ContainsFunc(m.Guards(closing), func(guard *trace.Op) bool { return guard.Frame.Within(f) })
	if !isStop || isGuarded || closing.Once() != nil || !outlivesCall(closing.Object) || isReplaced(closing) {
		return nil
	}
	for instr := range code.Instrs(f.Func) {
		do, ok := instr.(*ssa.Call)
		if !ok || m.Code.Summary(do.Common()).Effect != known.Once {
			continue
		}
		// A Once that other methods use too may only stand for work that any of them does first.
		if once := f.Resolve(do.Call.Args[0]); outlivesCall(once) && !isSharedField(m, once, f.Func) {
			return &repeat{
				first: closing, second: closing,
				how:   "it is outside " + once.Name() + ", so a second call closes it again",
				steps: []report.Step{{Pos: m.Start(do.Pos()), Text: "this shows that a second call is expected"}},
			}
		}
	}
	return nil
}

func isSharedField(m *model.Model, o *trace.Object, fn *ssa.Function) bool {
	return o.Field != nil && slices.ContainsFunc(m.Selections(o.Field), func(selection ssa.Value) bool { return selection.Parent() != fn })
}

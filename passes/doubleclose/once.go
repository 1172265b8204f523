package doubleclose

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// besideOnce reports a stop function that keeps a Once for its work, and so expects more calls, but closes outside it.
func besideOnce(m *model.Model, closing *trace.Op) verdict.Verdict {
	var v verdict.Verdict
	for f := range closing.Sites() {
		v = verdict.Gravest(v, besideOnceOf(m, f, closing))
	}
	return v
}

// besideOnceOf is besideOnce for one of the functions that the close is in.
func besideOnceOf(m *model.Model, f *trace.Frame, closing *trace.Op) verdict.Verdict {
	outlivesCall := func(o *trace.Object) bool {
		home, _ := o.Definition()
		return o.Field != nil && o.Root() == f.Receiver() ||
			f.Func.Parent() != nil && home != f && home.Func == f.Func.Parent()
	}
	isHook := closing.InHook() || closing.Thread.IsCallback() && closing.Thread.Frame == f
	isStop := m.IsStop(f.Func) || f.Func.Parent() != nil && isHook
	if !isStop || code.IsForeign(f.Func) || closing.Once() != nil {
		return verdict.Verdict{}
	}
	// A Once that other methods use too may only stand for work that any of them does first.
	once := closing.Thread.Find(func(op *trace.Op) bool {
		return op.Kind == trace.Once && op.Frame == f && outlivesCall(op.Object) && !isShared(m, op)
	})
	isGuarded := slices.ContainsFunc(m.Guards(closing), func(guard *trace.Op) bool { return guard.Frame.Within(f) })
	if once == nil || isGuarded || !outlivesCall(closing.Object) ||
		closing.Thread.Has(trace.Does(trace.Store, closing.Object)) {
		return verdict.Verdict{}
	}
	r := &repeat{first: closing, second: closing, Witness: &model.Witness{}}
	return r.finding(m, expectsAgain, "it is outside "+once.Object.Name()+", so a second call closes it again",
		m.Step(once, "this shows that a second call is expected"))
}

func isShared(m *model.Model, once *trace.Op) bool {
	return once.Object.Field != nil &&
		slices.ContainsFunc(m.Flow.Selections(once.Object.Field), func(use ssa.Value) bool {
			return use.Parent() != once.Frame.Func
		})
}

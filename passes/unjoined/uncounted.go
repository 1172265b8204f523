package unjoined

import (
	"fmt"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

var countedLate = verdict.Default.Reason("counted-late", "")

// uncounted reports a goroutine that is added to its WaitGroup only once it is running, so that a Wait can miss it.
func uncounted(m *model.Model, spawn *trace.Op) verdict.Verdict {
	t := spawn.Child
	done := t.Find(func(op *trace.Op) bool { return op.Kind == trace.Done && !op.Repeats() && op.Depth() <= maxNoticeDepth })
	if done == nil || done.Object.Maker() == t || t.Group.MayBe(done.Object) {
		return verdict.Verdict{}
	}
	isAdd := func(op *trace.Op) bool { return op.Kind == trace.Add && op.Object.MayBe(done.Object) }
	// The starter may hold a count of its own meanwhile, or wait until the goroutine is under way.
	isCovered := slices.ContainsFunc(slices.Collect(spawn.Chain()), func(link *trace.Op) bool {
		return link.AlwaysAfter(isAdd) || len(link.Before(isAdd, link.Is)) > 0 && !(trace.Path{From: link}).Meets(isAdd)
	})
	add := lateAdd(m, spawn, done, isAdd)
	wait := model.First(m.On(done.Object, trace.Wait), func(wait *trace.Op) bool { return wait.Thread != t })
	if isCovered || add == nil || wait == nil {
		return verdict.Verdict{}
	}
	v := verdict.Verdict{Pos: m.At(spawn), Reason: countedLate, Advice: "call Add before the go statement"}
	cause := fmt.Sprintf("it is added to %s only after it has started", m.Name(add))
	if add.Thread == t {
		v.Harm = verdict.Loss
		v.Message = fmt.Sprintf("%s can return without waiting for %s: %s", m.Who(wait), m.ThreadName(t), cause)
		v.Steps = []verdict.Step{m.Step(add, "it is counted here"), m.Step(wait, "this wait can be over by then")}
	} else {
		v.Harm = verdict.Panic
		v.Message = fmt.Sprintf("%s can panic in Done: %s", m.ThreadName(t), cause)
		v.Steps = []verdict.Step{m.Step(add, "it is counted here"), m.Step(done, "this can come first")}
	}
	return v
}

// lateAdd returns the Add for done, if the starter or the goroutine makes it after the start, with nothing to order the two; or nil.
func lateAdd(m *model.Model, spawn, done *trace.Op, isAdd trace.Match) *trace.Op {
	mayOrder := model.Either((*trace.Op).Waits, trace.OfKind(trace.Lock, trace.Spawn), func(op *trace.Op) bool {
		return op.Kind == trace.Branch && op.ControlsLoop() || op.DependsOn(trace.Ending)
	})
	next := trace.Path{From: spawn, Avoid: model.Either(mayOrder, spawn.Frame.Returns)}
	if add := next.To(isAdd); add != nil && !done.AlwaysAfter(model.Either(isAdd, (*trace.Op).Waits)) {
		return add
	}
	hearsFromIt := func(op *trace.Op) bool {
		return op.Kind == trace.Recv && op.Frame.Within(spawn.Frame) && slices.Contains(model.ThreadsOf(m.Releases(op.Object)), spawn.Child)
	}
	if (trace.Path{From: spawn}).Meets(hearsFromIt) || !done.AlwaysAfter(isAdd) {
		return nil
	}
	return (trace.Path{Thread: spawn.Child, Avoid: mayOrder}).To(isAdd)
}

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
	add := lateAdd(spawn, done, isAdd)
	wait := model.First(m.On(done.Object, trace.Wait), func(wait *trace.Op) bool { return wait.Thread != t })
	if isCovered || add == nil || wait == nil {
		return verdict.Verdict{}
	}
	name := m.Name(add)
	return verdict.Verdict{
		Pos:     m.At(spawn),
		Reason:  countedLate,
		Harm:    verdict.Loss,
		Message: fmt.Sprintf("%s can return without waiting for %s: it is added to %s only after it has started", m.Who(wait), m.ThreadName(t), name),
		Steps:   []verdict.Step{m.Step(add, "it is counted here"), m.Step(wait, "this wait can be over by then")},
		Advice:  "call Add before the go statement",
	}
}

// lateAdd returns the Add for done: the first thing that the goroutine does, or that its starter does next. It may be nil.
func lateAdd(spawn, done *trace.Op, isAdd trace.Match) *trace.Op {
	isWork := model.Either((*trace.Op).Waits, trace.OfKind(trace.Branch, trace.Lock, trace.Spawn))
	next := trace.Path{From: spawn, Avoid: model.Either(isWork, spawn.Frame.Returns)}
	if add := next.To(isAdd); add != nil && !done.AlwaysAfter(isAdd) {
		return add
	}
	if (trace.Path{From: spawn}).Meets(trace.OfKind(trace.Recv)) {
		return nil
	}
	return (trace.Path{Thread: spawn.Child, Avoid: model.Either(isWork, trace.OfKind(trace.Call))}).To(isAdd)
}

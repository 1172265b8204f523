package unreachablestop

import (
	"fmt"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// skippedOnOneWay reports a function that reads a stream which it has not started, and stops it by hand before some of its returns.
// Those show that it is the one to do so.
func skippedOnOneWay(m *model.Model, read *trace.Op) verdict.Verdict {
	if read.Object == nil || !read.Summary().Stream || read.Object.Field == nil {
		return verdict.Verdict{}
	}
	isStop := func(op *trace.Op) bool { return model.CallsStop(op) && op.Object == read.Object }
	if len(model.Filter(read.Thread.Ops, func(op *trace.Op) bool { return isStop(op) && op.Frame == read.Frame })) < 2 {
		return verdict.Verdict{}
	}
	for _, o := range (trace.Path{From: read, Avoid: isStop}).Omissions(isStop) {
		if o.Branch.DependsOn(trace.Failure) && o.Return != nil {
			return verdict.Verdict{
				Pos:     m.At(o.Return),
				Reason:  skipsStop,
				Message: fmt.Sprintf("%s is not stopped before this return, as it is before the others, so its goroutine leaks", m.Name(read)),
				Steps:   []verdict.Step{m.Step(read.Thread.Find(isStop), "it is stopped here, on another path")},
				Advice:  "defer the call of Stop",
			}
		}
	}
	return verdict.Verdict{}
}

package unjoined

import (
	_ "embed"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
	"github.com/lifecyclelint/lifecyclelint/internal/rule"
)

//go:embed doc.go
var source string

// Rule is the unjoined rule.
var Rule = rule.Rule{Name: "unjoined", Source: source, Check: check}

func check(m *model.Model) []report.Finding {
	return m.Judge(m.Ops(trace.Spawn), func(spawn *trace.Op) *report.Finding {
		if spawn.Child.Role != trace.Goroutine || m.InTest(spawn.Pos()) {
			return nil
		}
		return model.Gravest(leftByStarter(m, spawn), leftByStopper(m, spawn), unheard(m, spawn), detachedStop(m, spawn))
	})
}

// leftByStarter reports a goroutine that its starter leaves behind when it returns on cancellation.
func leftByStarter(m *model.Model, spawn *trace.Op) *report.Finding {
	for _, w := range workers(m, spawn.Child) {
		endsStarter := func(op *trace.Op) bool {
			isInStarter := op.Frame.Thread == spawn.Thread && spawn.Frame.Within(op.Frame)
			return isInStarter && (w.interrupts(op) || isCancellation(m, op, op.Frame) && tellsToEnd(m, op, w))
		}
		for _, wait := range (trace.Path{From: spawn}).All(endsStarter) {
			leave := returnWithout(m, wait, w)
			if leave == nil || w.announcesEnd(m, spawn.Thread) {
				continue
			}
			who := code.Outermost(wait.Frame.Func).Name()
			finding := w.finding(m, who, wait,
				m.Step(wait, "this ends when the goroutine begins to wind down"),
				m.Step(leave, who+" returns here without waiting for the goroutine"))
			if wait.Kind == trace.Recv {
				finding.Fix = w.fixStarter(m, wait)
			}
			return finding
		}
	}
	return nil
}

// isCancellation reports whether wait is the place where owner idles until its caller tells it to end.
func isCancellation(m *model.Model, wait *trace.Op, owner *trace.Frame) bool {
	if owner == nil || !m.WaitsForSignal(wait) || !wait.Blocks() {
		return false
	}
	// A select that waits for a result gives up on it by design, unless the function is a long-running one.
	if wait.Select != nil && !known.StartWords.In(owner.Func.Name()) {
		return false
	}
	return slices.ContainsFunc(owner.Func.Params, func(param *ssa.Parameter) bool {
		return code.IsSignal(param.Type()) && slices.Contains(m.Lineage(wait.Object), owner.Resolve(param))
	})
}

// tellsToEnd reports whether the signal that ends the starter ends the worker too, itself or through the starter.
func tellsToEnd(m *model.Model, wait *trace.Op, w worker) bool {
	return m.Ends(wait.Object, w.signal) || (trace.Path{From: wait}).Meets(model.Among(m.Firers(w.signal)))
}

// returnWithout returns the return that follows wait, if nothing before or after it joins the worker; or nil.
func returnWithout(m *model.Model, wait *trace.Op, w worker) *trace.Op {
	if joins := m.Joins(w.notice); joins(wait) || wait.AlwaysAfter(joins) || (trace.Path{From: wait}).Meets(joins) {
		return nil
	}
	waitsAgain := func(op *trace.Op) bool { return op.Kind == trace.Select && op.Blocks() }
	return (trace.Path{From: wait, Avoid: waitsAgain}).To(wait.Frame.Returns)
}

// leftByStopper reports a goroutine that its owner's stop method tells to end, and does not wait for.
func leftByStopper(m *model.Model, spawn *trace.Op) *report.Finding {
	for _, w := range workers(m, spawn.Child) {
		for _, stopper := range m.Stoppers(model.ThreadOwner(spawn.Child)) {
			fires := stopper.Find(func(op *trace.Op) bool {
				return (op.Kind == trace.Close || op.Kind == trace.Cancel) && m.Ends(op.Object, w.signal)
			})
			if fires == nil || w.announcesEnd(m, nil) || mayJoin(m, fires, w) {
				continue
			}
			who := m.ThreadName(stopper)
			finding := w.finding(m, who, fires, m.Step(fires, who+" signals it here, and does not wait"))
			finding.Fix = w.fixStopper(m, fires)
			finding.Strict = finding.Strict || offersJoin(m, model.ThreadOwner(spawn.Child))
			return finding
		}
	}
	return nil
}

// offersJoin reports whether a type gives its users a way of their own to wait for its end, so that its stop only asks.
func offersJoin(m *model.Model, owner *types.Named) bool {
	return slices.ContainsFunc(m.Code.Methods(owner), func(method *types.Func) bool {
		results := method.Signature().Results()
		return method.Exported() && results.Len() == 1 && code.Chan(results.At(0).Type()) != nil &&
			code.IsSignal(results.At(0).Type()) && known.SignalWords.In(method.Name())
	})
}

// mayJoin reports whether the stopper waits for anything that the worker could bring about.
func mayJoin(m *model.Model, fires *trace.Op, w worker) bool {
	isByWorker := func(firer *trace.Op) bool { return firer.Instr != fires.Instr && w.thread.Has(firer.IsCopy) }
	mayWait := func(op *trace.Op) bool {
		if op.Kind == trace.Wait {
			return w.thread.Has(func(done *trace.Op) bool { return done.Kind == trace.Done && done.Object.MayBe(op.Object) })
		}
		if op.Kind != trace.Recv || op.Object.MayBe(fires.Object) {
			return op.Kind == trace.Hidden || op.Calls(known.JoinWords)
		}
		isUnseen := m.FiresUnseen(op.Object) && !known.IsContext(op.Object.Type())
		return isUnseen || slices.ContainsFunc(m.Firers(op.Object), isByWorker)
	}
	return slices.ContainsFunc(slices.Collect(fires.Thread.Family()), func(t *trace.Thread) bool { return t.Has(mayWait) })
}

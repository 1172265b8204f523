package unjoined

import (
	_ "embed"
	"go/types"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/rule"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

//go:embed doc.go
var source string

// Rule is the unjoined rule.
var Rule = rule.Rule{Name: "unjoined", Source: source, Check: check}

var (
	needsOwnWait = verdict.Strict.Reason("offers-its-own-wait", "it matters only to callers who do not use the type's own way to wait")

	isJoined    = verdict.Safe.Reason("goroutine-joined", "{who} waits for the goroutine, or something else may")
	nothingToDo = verdict.Safe.Tolerated("nothing-to-finish", "the goroutine has nothing to finish once it is told to end")
	notItsOwner = verdict.Safe.Reason("not-a-stop", "no start or stop tells the goroutine to end and then returns")
	nobodyWaits = verdict.Safe.Tolerated("starter-not-awaited", "nothing waits for {who} either, so a join there would change nothing")
)

func check(m *model.Model) []verdict.Verdict {
	spawns := model.Filter(m.Ops(trace.Spawn), func(spawn *trace.Op) bool { return spawn.Child.Role == trace.Goroutine && !m.InTestFile(spawn.Pos()) })
	return m.Judge(spawns, func(spawn *trace.Op) verdict.Verdict {
		if spawn.IsForeign() && !spawn.Child.Has(func(op *trace.Op) bool { return !op.IsForeign() && op.Kind != trace.Exit }) {
			return verdict.Verdict{}
		}
		var v verdict.Verdict
		for _, w := range workers(m, spawn.Child) {
			v = verdict.Gravest(v, w.leftByStarter(m), w.leftByStop(m))
		}
		return verdict.Gravest(v, uncounted(m, spawn), unheard(m, spawn), detachedStop(m, spawn), m.Spare(notItsOwner, nil))
	})
}

// leftByStarter reports a goroutine that its starter leaves behind when it returns on cancellation.
func (w worker) leftByStarter(m *model.Model) verdict.Verdict {
	spawn := w.thread.Spawn
	endsStarter := func(op *trace.Op) bool {
		starter := starterAt(op, spawn)
		return starter != nil && (w.interrupts(op) || m.AwaitsCancellation(op, starter) && w.isToldToEnd(m, op))
	}
	var v verdict.Verdict
	for _, wait := range (trace.Path{From: spawn}).All(endsStarter) {
		waitsAgain := func(op *trace.Op) bool { return op.Kind == trace.Select && op.Blocks() }
		starter := starterAt(wait, spawn)
		ret := (trace.Path{From: wait, Avoid: waitsAgain}).To(starter.Returns)
		switch {
		case ret == nil || w.isJoinedAround(m, wait) || w.announcesEnd(m, spawn.Thread):
			v = m.Spare(isJoined, wait)
			continue
		case spawn.Thread.Role == trace.Goroutine && !(worker{thread: spawn.Thread, notice: wait}).announcesEnd(m, nil):
			return m.Spare(nobodyWaits, wait)
		}
		who := model.FuncName(starter.Func)
		v = w.finding(m, who, wait, m.Step(wait, "this ends when the goroutine begins to wind down"), m.Step(ret, who+" returns here without waiting for the goroutine"))
		if wait.Kind == trace.Recv && wait.Frame == starter && v.IsFinding() {
			v.Fix = w.fixStarter(m, wait)
		}
		return v
	}
	return v
}

// starterAt returns the call that makes both spawn and op, or nil. A bare receive may be in a helper of it.
func starterAt(op, spawn *trace.Op) *trace.Frame {
	for f := range op.Sites() {
		if f.Thread == spawn.Thread && spawn.Frame.Within(f) {
			return f
		}
		if op.Kind != trace.Recv || op.Select != nil {
			break
		}
	}
	return nil
}

// isToldToEnd reports whether the signal that ends the starter ends the worker too, itself or through the starter.
func (w worker) isToldToEnd(m *model.Model, wait *trace.Op) bool {
	return m.Ends(wait.Object, w.signal) || (trace.Path{From: wait}).Meets(model.Among(m.Releases(w.signal)))
}

// isJoinedAround reports whether op's thread may wait for the worker: at op, before it or after it, or in a goroutine that it starts.
func (w worker) isJoinedAround(m *model.Model, op *trace.Op) bool {
	joins := m.Joins(w.notice)
	isJoinedFirst := !(trace.Path{From: w.thread.Spawn, Avoid: joins}).Reaches(op)
	return joins(op) || isJoinedFirst || op.AlwaysAfter(joins) || (trace.Path{From: op}).Meets(model.Either(joins, (*trace.Op).Hides))
}

// leftByStop reports a goroutine that its owner's stop method tells to end, and does not wait for.
func (w worker) leftByStop(m *model.Model) verdict.Verdict {
	owner := model.ThreadOwner(w.thread)
	var v verdict.Verdict
	for _, stop := range m.Stops(owner) {
		fires := stop.Find(func(op *trace.Op) bool {
			return (op.Kind == trace.Close || op.Kind == trace.Cancel) && m.Ends(op.Object, w.signal)
		})
		if fires == nil {
			continue
		}
		if w.announcesEnd(m, nil) || w.mayBeAwaitedBy(m, fires) {
			v = m.Spare(isJoined, fires)
			continue
		}
		who := m.ThreadName(stop)
		if v = w.finding(m, who, fires, m.Step(fires, who+" signals it here, and does not wait")); v.IsFinding() {
			v.Fix = w.fixStopper(m, fires)
		}
		if offersJoin(m, owner) {
			return m.Demote(v, model.Evidence{Reason: needsOwnWait})
		}
		return v
	}
	return v
}

// offersJoin reports whether a type gives its users a way of their own to wait for its end, so that its stop only asks.
func offersJoin(m *model.Model, owner *types.Named) bool {
	return slices.ContainsFunc(m.Code.Methods(owner), func(method *types.Func) bool {
		results := method.Signature().Results()
		return method.Exported() && results.Len() == 1 && code.Chan(results.At(0).Type()) != nil &&
			code.IsSignal(results.At(0).Type()) && known.SignalWords.In(method.Name())
	})
}

// mayBeAwaitedBy reports whether a stop waits for anything that the worker could bring about.
func (w worker) mayBeAwaitedBy(m *model.Model, fires *trace.Op) bool {
	isByWorker := func(release *trace.Op) bool { return release.Instr != fires.Instr && w.thread.Has(release.IsCopy) }
	mayWait := func(op *trace.Op) bool {
		if op.Kind == trace.Wait {
			return w.thread.Has(func(done *trace.Op) bool { return done.Kind == trace.Done && done.Object.MayBe(op.Object) })
		}
		if op.Kind != trace.Recv || op.Object.MayBe(fires.Object) {
			return op.Kind == trace.Hidden || op.Calls(known.JoinWords)
		}
		isUnseen := m.ReleasedUnseen(op.Object) && !known.IsContext(op.Object.Type())
		return isUnseen || slices.ContainsFunc(m.Releases(op.Object), isByWorker)
	}
	return slices.ContainsFunc(slices.Collect(fires.Thread.Family()), func(t *trace.Thread) bool { return t.Has(mayWait) })
}

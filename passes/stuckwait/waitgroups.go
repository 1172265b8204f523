package stuckwait

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

var (
	missingDone  = verdict.Default.Reason("done-missing", "")
	ownGroup     = verdict.Default.Reason("waits-for-itself", "")
	signalsAfter = verdict.Default.Reason("signalled-after-wait", "")
)

func judgeWait(m *model.Model, wait *trace.Op) verdict.Verdict {
	v := verdict.Gravest(waitsForItself(m, wait), membersCannotEnd(m, wait))
	if m.IsExposed(wait.Object, flow.Any) {
		v = verdict.Gravest(v, m.Spare(model.Escapes, wait))
	} else {
		v = verdict.Gravest(v, tooFewDones(m, wait), startedUncounted(m, wait), addedInVain(m, wait), skippedDone(m, wait))
	}
	if v.IsFinding() {
		return rate(m, v, wait)
	}
	return v
}

func stuck(m *model.Model, wait *trace.Op, reason verdict.Reason, cause, advice string, steps ...verdict.Step) verdict.Verdict {
	return verdict.Verdict{
		Pos:     m.At(wait),
		Reason:  reason,
		Message: fmt.Sprintf("wait for %s can block forever: %s", m.Name(wait), cause),
		Steps:   steps,
		Advice:  advice,
	}
}

// skippedDone reports a Wait for a goroutine that calls Done on some paths only.
func skippedDone(m *model.Model, wait *trace.Op) verdict.Verdict {
	dones := m.Near(wait, trace.Done)
	members, silence := model.ThreadsOf(dones), m.Spare(alwaysReleased, wait)
	for _, t := range members {
		own := model.Filter(dones, func(done *trace.Op) bool { return done.Thread == t })
		adds := countedBy(t, own)
		if len(adds) == 0 {
			continue
		}
		o, why := omission(m, t, model.In(t, dones), wait, adds[0])
		if why.Found() {
			silence = verdict.Gravest(m.SpareFor(why), silence)
			continue
		}
		if passesItOn := len(members) > 1 && (trace.Path{From: o.Branch}).Meets(trace.OfKind(trace.Send)); passesItOn {
			continue
		}
		v := stuck(m, wait, skipsRelease, fmt.Sprintf("%s returns%s without calling Done", m.ThreadName(t), m.Occasion(o.Branch)), "defer the call of Done",
			m.Started(t), m.Step(cmp.Or(o.Return, o.Branch), "it returns here"), m.Step(own[0], "Done is called only here"))
		v.Fix = fixDone(m, wait, own)
		return v
	}
	return silence
}

// countedBy returns the Adds with which a WaitGroup counts the goroutine itself, rather than the items that it handles; nearest first.
func countedBy(t *trace.Thread, dones []*trace.Op) []*trace.Op {
	addsItself := t.Has(func(op *trace.Op) bool { return op.Kind == trace.Add && op.Object.MayBe(dones[0].Object) })
	if t.Role != trace.Goroutine || addsItself || slices.ContainsFunc(dones, (*trace.Op).Repeats) {
		return nil
	}
	return t.Spawn.Before(trace.OfKind(trace.Add), nil)
}

// tooFewDones reports a Wait for a group that is given a larger count than all its calls of Done can take away.
func tooFewDones(m *model.Model, wait *trace.Op) verdict.Verdict {
	adds, dones := m.Near(wait, trace.Add), m.Near(wait, trace.Done)
	if len(adds) == 0 || !m.SeesAll(wait.Object) || slices.ContainsFunc(adds, mayCountDown) {
		return verdict.Verdict{}
	}
	if len(dones) == 0 {
		return stuck(m, wait, missingDone, "nothing calls Done", "defer a call of Done in each goroutine, or start it with the group's Go method",
			m.Step(adds[0], "Add is called here"))
	}
	maker := wait.Object.Maker()
	if maker == nil || !model.All(slices.Concat(adds, dones), func(op *trace.Op) bool { return op.Object == wait.Object && op.Thread.Within(maker) }) {
		return verdict.Verdict{}
	}
	var added model.Count
	for _, add := range model.Filter(adds, func(add *trace.Op) bool { return wait.In(add.Thread) != nil && wait.In(add.Thread).AlwaysAfter(add.Is) }) {
		added = added.Plus(model.Evaluate(add.Args()[1]))
	}
	most := m.MostRuns(maker, m.On(wait.Object, trace.Done), wait.Object)
	if !added.IsConstant() || !most.IsConstant() || added.N <= most.N {
		return verdict.Verdict{}
	}
	return stuck(m, wait, missingDone, fmt.Sprintf("%d are added, and Done is called at most %s", added.N, times(most.N)), "call Done in every goroutine that is counted",
		m.Step(adds[0], "Add is called here"), m.Step(dones[0], "Done is called here"))
}

// mayCountDown reports whether an Add is negative, or only passes on a number that its caller chooses.
func mayCountDown(add *trace.Op) bool {
	delta := add.Args()[1]
	return model.Evaluate(delta).N < 0 || add.CountsDown() || delta.IsParameter() && !(trace.Path{From: add}).Meets(trace.OfKind(trace.Spawn))
}

// startedUncounted reports a Wait after an Add that counts more goroutines than go on to call Done.
func startedUncounted(m *model.Model, wait *trace.Op) verdict.Verdict {
	on := func(kind trace.Kind) trace.Match {
		return func(op *trace.Op) bool { return op.Kind == kind && op.Object.MayBe(wait.Object) }
	}
	// A Done that follows no Add of its own may be the one for any.
	hasOwnAdd := func(done *trace.Op) bool {
		return slices.ContainsFunc(slices.Collect(done.Chain()), func(link *trace.Op) bool { return len(link.Before(on(trace.Add), nil)) > 0 }) && !done.Repeats()
	}
	adds := m.Near(wait, trace.Add)
	if !m.SeesAll(wait.Object) || !model.All(m.Near(wait, trace.Done), hasOwnAdd) || slices.ContainsFunc(adds, mayCountDown) {
		return verdict.Verdict{}
	}
	mayCount := func(spawn *trace.Op) bool {
		return slices.ContainsFunc(slices.Collect(spawn.Child.Family()), func(t *trace.Thread) bool { return t.Has(model.Either(on(trace.Done), (*trace.Op).Hides)) })
	}
	for _, add := range model.Filter(adds, func(add *trace.Op) bool { return !isForOtherWait(m, add, wait) }) {
		count, onward := model.Evaluate(add.Args()[1]), trace.Path{From: add, Avoid: on(trace.Add)}
		spawns := onward.All(trace.OfKind(trace.Spawn))
		counted := model.Filter(spawns, mayCount)
		comesRound := func(spawn *trace.Op) bool { return (trace.Path{From: spawn, Avoid: on(trace.Add)}).Reaches(spawn) }
		fallsShort := count.IsConstant() && int64(len(counted)) < count.N || !count.IsConstant() && !count.Unbounded && len(counted) == 0
		if !fallsShort || len(counted) == len(spawns) || slices.ContainsFunc(counted, comesRound) ||
			(trace.Path{From: add}).Meets(model.Either(on(trace.Done), (*trace.Op).Hides)) {
			continue
		}
		idle := model.First(spawns, func(spawn *trace.Op) bool { return !mayCount(spawn) }).Child
		return stuck(m, wait, missingDone, m.ThreadName(idle)+" is counted, but never calls Done", "defer a call of Done in the goroutine",
			m.Step(add, "Add is called here"), m.Started(idle))
	}
	return verdict.Verdict{}
}

// isForOtherWait reports whether a group is used in rounds: add and wait are in calls that each count and wait for themselves.
func isForOtherWait(m *model.Model, add, wait *trace.Op) bool {
	callHas := func(op *trace.Op, kind trace.Kind) bool {
		return slices.ContainsFunc(m.On(wait.Object, kind), func(other *trace.Op) bool { return other.Thread == op.Thread.Root() })
	}
	return add.Thread.Root() != wait.Thread.Root() && callHas(wait, trace.Add) &&
		slices.ContainsFunc(m.Copies(add), func(copied *trace.Op) bool { return callHas(copied, trace.Wait) })
}

func times(n int64) string {
	if n == 1 {
		return "once"
	}
	return fmt.Sprintf("%d times", n)
}

// addedInVain reports a Wait after an Add that is not followed by its goroutine on some path.
func addedInVain(m *model.Model, wait *trace.Op) verdict.Verdict {
	dones, adds := m.On(wait.Object, trace.Done), m.On(wait.Object, trace.Add)
	if wait.Object.Maker() != wait.Thread || !model.All(dones, func(done *trace.Op) bool { return done.Thread.Within(wait.Thread) && !done.Thread.IsCallback() }) {
		return verdict.Verdict{}
	}
	settles := model.In(wait.Thread, dones)
	for _, add := range adds {
		if add.Thread != wait.Thread || add.AlwaysAfter(settles) {
			continue
		}
		branch := skipAfterOne(add, wait, settles)
		if len(adds) == 1 && branch == nil {
			branch = skipAfterAll(add, settles)
		}
		if branch != nil {
			return stuck(m, wait, missingDone, "one path calls Add and starts nothing that calls Done", "call Add next to the go statement",
				m.Step(add, "Add is called here"), m.Step(branch, "the goroutine can be skipped here"))
		}
	}
	return verdict.Verdict{}
}

// skipAfterOne returns the branch at which a round that has called Add(1) can go without its goroutine, or nil.
func skipAfterOne(add, wait *trace.Op, settles trace.Match) *trace.Op {
	if count, _ := code.Number(add.Call().Args[1]); count != 1 || len(add.Loops()) == 0 {
		return nil
	}
	settlesInLoop := func(op *trace.Op) bool { return settles(op) && add.Loops()[0].Has(op) }
	unsettled := trace.Path{From: add, Avoid: settles}
	if !(trace.Path{From: add, Avoid: add.Is}).Meets(settlesInLoop) || !unsettled.Reaches(wait) {
		return nil
	}
	return unsettled.To(trace.OfKind(trace.Branch))
}

// skipAfterAll is skipAfterOne for an Add that counts all the rounds of a loop beforehand.
func skipAfterAll(add *trace.Op, settles trace.Match) *trace.Op {
	spawn := (trace.Path{From: add}).To(func(op *trace.Op) bool { return op.Kind == trace.Spawn && settles(op) })
	if spawn == nil || len(spawn.Loops()) != 1 || len(add.Loops()) > 0 {
		return nil
	}
	loop := spawn.Loops()[0]
	if !model.Trips(loop).Equals(model.Evaluate(add.Args()[1])) {
		return nil
	}
	for _, cond := range spawn.Conditions() {
		if cond.Kind != trace.Branch || cond.Opposite() == nil || !loop.Has(cond) || !loop.Contains(cond.Opposite().Target()) {
			continue
		}
		if (trace.Path{From: cond.Opposite(), Avoid: settles}).Meets(cond.IsCopy) {
			return cond.Opposite()
		}
	}
	return nil
}

// waitsForItself reports a goroutine that waits for the group which counts it.
func waitsForItself(m *model.Model, wait *trace.Op) verdict.Verdict {
	t := wait.Thread
	isDone := trace.Does(trace.Done, wait.Object)
	isCounted := t.Group == wait.Object || t.Role == trace.Goroutine && (trace.Path{From: wait}).Meets(isDone) && len(wait.Before(isDone, nil)) == 0 &&
		t.Spawn.AlwaysAfter(trace.Does(trace.Add, wait.Object))
	// A note that a stop has begun, or who asks for it, may keep the goroutine from waiting.
	if !isCounted || wait.InHook() || slices.ContainsFunc(wait.Conditions(), func(cond *trace.Op) bool { return cond.DependsOn(trace.History | trace.Counter) }) {
		return verdict.Verdict{}
	}
	v := stuck(m, wait, ownGroup, m.ThreadName(t)+" gets here too, and is itself counted in it", "have the goroutine only signal the stop, and leave the wait to callers",
		m.Started(t), m.Reached(wait, "it gets to the wait through this call"))
	v.Harm = verdict.Hang
	return v
}

// membersCannotEnd reports a Wait for a goroutine that ends only on signals which are not given by then.
func membersCannotEnd(m *model.Model, wait *trace.Op) verdict.Verdict {
	isDone := trace.Does(trace.Done, wait.Object)
	for _, t := range m.Members(wait) {
		spawn := t.SpawnIn(wait.Thread)
		if spawn == nil || !(trace.Path{From: spawn, Keep: wait.Object}).Reaches(wait) {
			continue
		}
		exits, _ := m.Exits(t)
		isExit := func(op *trace.Op) bool {
			return slices.ContainsFunc(exits, func(exit model.Exit) bool { return exit.Op == op })
		}
		if len(exits) == 0 || (trace.Path{Thread: t, Avoid: isExit}).Meets(isDone) {
			continue
		}
		var late []*trace.Op
		isShut := func(exit model.Exit) bool {
			releases, unseen := m.ReleasesOf(exit)
			if exit.Signal != nil && exit.Stops != nil {
				releases, unseen = m.StopsIn(wait.Thread, exit)
			}
			late = append(late, releases...)
			return unseen && isDeclined(m, wait, exit.Signal) || !unseen && model.All(releases, func(release *trace.Op) bool {
				return release.Thread == wait.Thread && !(trace.Path{From: release}).Reaches(wait)
			})
		}
		if !model.All(exits, isShut) {
			continue
		}
		if late = model.Filter(late, func(release *trace.Op) bool { return (trace.Path{From: wait}).Reaches(release) }); len(late) > 0 {
			return stuck(m, wait, signalsAfter, fmt.Sprintf("%s ends only on %s, which is signalled after the wait", m.ThreadName(t), m.Name(late[0])),
				"signal the goroutines before waiting for them",
				m.Started(t), m.Step(exits[0].Op, "this is its only way out"), m.Step(late[0], "this runs only after the wait"))
		}
	}
	return verdict.Verdict{}
}

// isDeclined reports whether wait is reached only when a select has been woken by something other than signal, so that this may be far off.
func isDeclined(m *model.Model, wait *trace.Op, signal *trace.Object) bool {
	return slices.ContainsFunc(wait.Conditions(), func(cond *trace.Op) bool {
		return cond.Kind == trace.Recv && cond.Object != signal && wait.AlwaysAfter(cond.Is) &&
			slices.ContainsFunc(cond.OtherCases(), trace.Does(trace.Recv, signal)) && len(wait.Before(model.Among(m.Releases(signal)), nil)) == 0
	})
}

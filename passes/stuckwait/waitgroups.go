package stuckwait

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
)

// skippedDone reports a Wait for a goroutine that calls Done on some paths only.
func skippedDone(m *model.Model, wait *trace.Op) *report.Finding {
	if wait.Object.Origins().Exposed(flow.Any) {
		return nil
	}
	dones := m.Near(wait, trace.Done)
	members := model.ThreadsOf(dones)
	for _, t := range members {
		own := model.Filter(dones, func(done *trace.Op) bool { return done.Thread == t })
		if !owesOneDone(t, own) {
			continue
		}
		s, ok := skip(m, t, withDelegates(t, dones), wait)
		if !ok {
			continue
		}
		if passesItOn := len(members) > 1 && (trace.Path{From: s.Turn}).Meets(trace.OfKind(trace.Send)); passesItOn {
			continue
		}
		return &report.Finding{
			Pos: m.At(wait),
			Message: fmt.Sprintf("wait for %s can block forever: %s returns%s without calling Done",
				m.Name(wait), m.ThreadName(t), m.Reason(s.Turn)),
			Steps: []report.Step{
				m.Started(t), m.Step(cmp.Or(s.Leave, s.Turn), "it returns here"), m.Step(own[0], "Done is called only here"),
			},
			Advice: "defer the call of Done",
			Fix:    fixDone(m, wait, own),
			Strict: m.InTest(wait.Pos()),
		}
	}
	return nil
}

// owesOneDone reports whether a WaitGroup counts the goroutine itself, rather than the items that it handles.
func owesOneDone(t *trace.Thread, dones []*trace.Op) bool {
	addsItself := t.Has(func(op *trace.Op) bool { return op.Kind == trace.Add && op.Object.MayBe(dones[0].Object) })
	if t.Role != trace.Goroutine || addsItself || slices.ContainsFunc(dones, (*trace.Op).Repeats) {
		return false
	}
	return len(t.Spawn.Before(trace.OfKind(trace.Add), nil)) > 0
}

// withDelegates matches the operations of t among ops, and its spawns of the threads that have the others.
func withDelegates(t *trace.Thread, ops []*trace.Op) trace.Match {
	var duties []*trace.Op
	for _, op := range ops {
		duties = append(duties, op, op.Thread.SpawnIn(t))
	}
	return model.Among(duties)
}

// addedInVain reports a Wait after a loop that counts each of its rounds, and then may not start that round's goroutine.
func addedInVain(m *model.Model, wait *trace.Op) *report.Finding {
	if wait.Object.Maker() != wait.Thread || wait.Object.Origins().Exposed(flow.Any) {
		return nil
	}
	dones, adds := m.On(wait.Object, trace.Done), m.On(wait.Object, trace.Add)
	if !model.All(dones, func(done *trace.Op) bool { return done.Thread.Within(wait.Thread) && !done.Thread.IsCallback() }) {
		return nil
	}
	settles := withDelegates(wait.Thread, dones)
	for _, add := range adds {
		if add.Thread != wait.Thread || add.AlwaysAfter(settles) {
			continue
		}
		turn := skipAfterOne(add, wait, settles)
		if len(adds) == 1 && turn == nil {
			turn = skipAfterAll(add, settles)
		}
		if turn != nil {
			return &report.Finding{
				Pos:     m.At(wait),
				Message: fmt.Sprintf("wait for %s can block forever: one path calls Add and starts nothing that calls Done", m.Name(wait)),
				Steps:   []report.Step{m.Step(add, "Add is called here"), m.Step(turn, "the goroutine can be skipped here")},
				Advice:  "call Add next to the go statement",
			}
		}
	}
	return nil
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

// closedTooLate reports a Wait for goroutines that end only on a signal which the waiter fires afterwards.
func closedTooLate(m *model.Model, wait *trace.Op) *report.Finding {
	isLate := func(firer *trace.Op) bool {
		return firer.Thread == wait.Thread && !(trace.Path{From: firer}).Reaches(wait)
	}
	isDone := trace.Does(trace.Done, wait.Object)
	for _, t := range m.Members(wait) {
		spawn := t.SpawnIn(wait.Thread)
		if spawn == nil || !(trace.Path{From: spawn, Keep: wait.Object}).Reaches(wait) {
			continue
		}
		enders := m.Enders(t)
		firers := allFirers(m, enders)
		if len(firers) == 0 || !model.All(firers, isLate) || (trace.Path{Thread: t, Avoid: model.Among(enders)}).Meets(isDone) {
			continue
		}
		return &report.Finding{
			Pos: m.At(wait),
			Message: fmt.Sprintf("wait for %s blocks forever: %s ends only on %s, which is signalled after the wait",
				m.Name(wait), m.ThreadName(t), m.Name(firers[0])),
			Steps: []report.Step{
				m.Started(t), m.Step(enders[0], "this is its only way out"), m.Step(firers[0], "this runs only after the wait"),
			},
			Advice: "signal the goroutines before waiting for them",
		}
	}
	return nil
}

// allFirers returns the closes and cancels that open one of a goroutine's ways out, or nil if there may be others.
func allFirers(m *model.Model, enders []*trace.Op) []*trace.Op {
	var firers []*trace.Op
	for _, ender := range enders {
		signal := m.Signal(ender)
		if m.FiresUnseen(signal) {
			return nil
		}
		firers = append(firers, model.Filter(m.Firers(signal), trace.OfKind(trace.Close, trace.Cancel))...)
	}
	return firers
}

package startedflag

import (
	_ "embed"
	"fmt"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/rule"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

//go:embed doc.go
var source string

// Rule is the startedflag rule.
var Rule = rule.Rule{Name: "startedflag", Source: source, Check: check}

var (
	neverWritten = verdict.Default.Reason("flag-never-set", "")
	neverReset   = verdict.Default.Reason("flag-never-cleared", "")
	passedTwice  = verdict.Default.Reason("guard-passed-twice", "")

	flagHolds = verdict.Safe.Reason("flag-holds", "{name} is written where it has to be, or guards no start or stop")
)

func check(m *model.Model) []verdict.Verdict {
	var verdicts []verdict.Verdict
	for _, f := range flags(m) {
		verdicts = append(verdicts, m.Judge([]*trace.Op{f.guards[0].open}, func(test *trace.Op) verdict.Verdict {
			// A start that can run twice says more than work that is never reached.
			v := verdict.Gravest(setOnCopy(m, f), setOnElementCopy(m, f), neverSet(m, f, true), neverCleared(m, f), secondStart(m, f), neverSet(m, f, false))
			v.Harm = verdict.Loss
			return verdict.Gravest(v, m.Spare(flagHolds, test))
		})...)
	}
	return verdicts
}

// neverSet reports a flag that a guard tests for a state which nothing gives it, so that the guard is always passed, or never.
func neverSet(m *model.Model, f *flag, isPassed bool) verdict.Verdict {
	for _, g := range f.guards {
		if g.opensUnset() != isPassed || !g.isLifecycle(m) || !neverHolds(g, f) {
			continue
		}
		name := f.name()
		return verdict.Verdict{
			Pos:     m.At(g.open),
			Reason:  neverWritten,
			Message: fmt.Sprintf("%s is tested but never set, so %s", g.subject(m, f), g.consequence(m)),
			Steps:   []verdict.Step{{Pos: f.declared().Pos(), Text: name + " is declared here"}, m.Step(g.action, "the guard is meant to control this")},
			Advice:  "set " + name + " after the guard, under the same lock",
			Fix:     fixUnset(m, f, g),
		}
	}
	return verdict.Verdict{}
}

// neverCleared reports a flag that is set from the start, and that the stop which it guards leaves so.
func neverCleared(m *model.Model, f *flag) verdict.Verdict {
	isTrue := func(value ssa.Value) bool { n, _ := code.Number(value); return n == 1 }
	if f.writes.Changes() || len(f.values) == 0 || !model.All(f.values, isTrue) {
		return verdict.Verdict{}
	}
	name := f.name()
	g := model.First(f.guards, func(g guard) bool {
		isState := len(g.open.Held()) > 0 || known.StateWords.In(name)
		return g.action != nil && g.action.Kind == trace.Close && !g.opensOnZero() && isState && g.isLifecycle(m)
	})
	if g.open == nil || !g.action.AlwaysAfter(g.open.Is) {
		return verdict.Verdict{}
	}
	return verdict.Verdict{
		Pos:     m.At(g.open),
		Reason:  neverReset,
		Message: fmt.Sprintf("%s is tested but never cleared, so a second call of %s closes %s again", name, g.method().Name(), m.Name(g.action)),
		Steps:   []verdict.Step{{Pos: f.declared().Pos(), Text: name + " is declared here"}, m.Step(g.action, "the guard is meant to control this")},
		Advice:  "clear " + name + " after the guard, under the same lock",
	}
}

// neverHolds reports whether the guard always goes the same way, for want of a write.
func neverHolds(g guard, f *flag) bool {
	_, number, _ := g.open.Cond.Finds()
	return !slices.ContainsFunc(f.values, func(value ssa.Value) bool {
		written, isConstant := code.Number(value)
		return !isConstant || written == number && number != 0 || written != 0 && number == 0
	})
}

// secondStart reports a flag that is written, but not so that it keeps a second call from starting the same goroutine.
func secondStart(m *model.Model, f *flag) verdict.Verdict {
	for _, g := range f.guards {
		if !g.guardsSpawn() || !g.isLifecycle(m) {
			continue
		}
		for _, spawn := range (trace.Path{From: g.open, Avoid: model.Either(f.isWrite, f.isTest)}).All(isLaunch) {
			v := verdict.Gravest(setTooLate(m, f, g, spawn), setOnSomePaths(m, f, g, spawn), setAfterWork(m, f, g, spawn))
			if !v.IsFinding() {
				continue
			}
			// The state machine knows of the other flags, Onces and locks that may do this one's job.
			if witness, _ := m.ReachesAfter(spawn, spawn); witness != nil {
				v.Pos, v.Reason, v.Steps = m.At(g.open), passedTwice, append(v.Steps, m.Witnessed(witness, g.open))
				return v
			}
		}
	}
	return verdict.Verdict{}
}

// setTooLate describes a flag that only the goroutine which it guards sets.
func setTooLate(m *model.Model, f *flag, g guard, spawn *trace.Op) verdict.Verdict {
	set := spawn.Child.Find(f.isSet)
	// A flag that is set when the work is over says that it is ready, not that it has begun.
	if set == nil || g.open.Thread.Has(f.isSet) || !(trace.Path{From: set}).Meets(isWork) {
		return verdict.Verdict{}
	}
	if len(spawn.Before(func(write *trace.Op) bool { return isTestedBefore(m, spawn, write) }, nil)) > 0 {
		return verdict.Verdict{} // another flag covers the time until this one is set
	}
	if spawn.Child.Has(f.isTest) || (trace.Path{From: spawn}).Meets(trace.OfKind(trace.Recv, trace.Wait)) {
		return verdict.Verdict{} // the goroutine makes a test of its own, or the starter waits for it
	}
	return verdict.Verdict{
		Reason:  passedTwice,
		Message: fmt.Sprintf("%s is set only inside the new goroutine, so %s", g.subject(m, f), g.consequence(m)),
		Steps:   []verdict.Step{m.Started(spawn.Child), m.Step(set, "the flag is set here, after "+m.Who(g.open)+" may have returned")},
		Advice:  "set " + f.name() + " before the go statement, in one step with the test",
		Fix:     fixLate(m, f, g, set),
	}
}

// isTestedBefore reports whether write sets a flag that one of the guards of spawn reads.
func isTestedBefore(m *model.Model, spawn, write *trace.Op) bool {
	return write.Kind == trace.Store && code.IsFlag(write.Object.Type()) && slices.ContainsFunc(m.Guards(spawn), func(guard *trace.Op) bool {
		return guard.Kind == trace.Branch && model.SameVariable(guard.Cond.Subject(), write.Object)
	})
}

var isWork = trace.OfKind(trace.Call, trace.Select, trace.Recv, trace.Sleep)

// setOnSomePaths describes a start that leaves the flag unset, when another one behind the same flag sets it.
func setOnSomePaths(m *model.Model, f *flag, g guard, spawn *trace.Op) verdict.Verdict {
	i := slices.IndexFunc(f.guards, func(other guard) bool { return setsAndStarts(other, f) && isSameStart(g, other) })
	if i < 0 || !g.guardsStart() || spawn.Child.Has(f.isWrite) || !succeeds(spawn, f) {
		return verdict.Verdict{}
	}
	return verdict.Verdict{
		Reason:  passedTwice,
		Message: fmt.Sprintf("%s is not set on one path that starts a goroutine, so %s", g.subject(m, f), g.consequence(m)),
		Steps: []verdict.Step{
			m.Step(spawn, "this goroutine starts without it"),
			m.Step((trace.Path{From: f.guards[i].open}).To(f.isSet), "it is set here, on another path"),
		},
		Advice: "set " + f.name() + " on every path that starts the work",
		Fix:    fixPath(m, f, g),
	}
}

// setsAndStarts reports whether a guard leads to a write of the flag that goes with a start.
func setsAndStarts(g guard, f *flag) bool {
	if !g.guardsSpawn() {
		return false
	}
	open := trace.Path{From: g.open}
	set := open.To(f.isSet)
	return set != nil && slices.ContainsFunc(open.All(isLaunch), func(spawn *trace.Op) bool {
		return set.AlwaysAfter(spawn.Is) || spawn.AlwaysAfter(set.Is) || spawn.Frame == set.Frame && len(spawn.Loops()) > 0
	})
}

// isSameStart reports whether two guards are one, or are in sibling methods that both start the owner.
func isSameStart(a, b guard) bool {
	return a.open == b.open || known.StartWords.In(a.method().Name()) && known.StartWords.In(b.method().Name())
}

// succeeds reports whether the thread can end after spawn with the flag unwritten, and without an error that invites a retry.
func succeeds(spawn *trace.Op, f *flag) bool {
	mayFail := func(op *trace.Op) bool {
		return op.DependsOn(trace.Failure) && !op.Cond.IsZero() || op.DependsOn(trace.Outcome) && !op.Cond.Decided()
	}
	return (trace.Path{From: spawn, Avoid: model.Either(f.isWrite, mayFail, trace.OfKind(trace.Recv, trace.Wait))}).Ends()
}

// setAfterWork describes a start that refuses a second call, but runs with the flag unset.
func setAfterWork(m *model.Model, f *flag, g guard, spawn *trace.Op) verdict.Verdict {
	// A wait for readiness is followed by a write that says so; this one must be the whole run.
	wait := (trace.Path{From: spawn, Avoid: f.isWrite}).To(func(op *trace.Op) bool {
		return m.AwaitsCancellation(op, g.open.Frame) && len(op.Held()) == 0 && (op.Select == nil || len(op.Loops()) > 0)
	})
	if wait == nil || !g.guardsStart() || !g.refuses() {
		return verdict.Verdict{}
	}
	return verdict.Verdict{
		Reason:  passedTwice,
		Message: fmt.Sprintf("%s is still unset while the work runs, so %s", g.subject(m, f), g.consequence(m)),
		Steps:   []verdict.Step{m.Step(spawn, "the work starts here"), m.Step(wait, m.Who(g.open)+" waits here, and has not set "+f.name())},
		Advice:  "set " + f.name() + " right after the guard, under the same lock",
	}
}

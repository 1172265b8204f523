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
	"github.com/lifecyclelint/lifecyclelint/internal/report"
	"github.com/lifecyclelint/lifecyclelint/internal/rule"
)

//go:embed doc.go
var source string

// Rule is the startedflag rule.
var Rule = rule.Rule{Name: "startedflag", Source: source, Check: check}

func check(m *model.Model) []report.Finding {
	var findings []report.Finding
	judges := []func(*model.Model, *flag) *report.Finding{
		setOnCopy, setOnElementCopy, alwaysPassed, setTooLate, setOnSomePaths, setAfterWork, neverPassed,
	}
	for _, f := range flags(m) {
		for _, judge := range judges {
			if finding := m.WithinBudget(func() *report.Finding { return judge(m, f) }); finding != nil {
				findings = append(findings, *finding)
				break
			}
		}
	}
	return findings
}

func alwaysPassed(m *model.Model, f *flag) *report.Finding {
	return neverSet(m, f, model.Filter(f.guards, guard.opensUnset))
}

// neverPassed comes last, because a start that can run twice says more than work that is never reached.
func neverPassed(m *model.Model, f *flag) *report.Finding {
	return neverSet(m, f, model.Filter(f.guards, func(g guard) bool { return !g.opensUnset() }))
}

// neverSet reports a flag that one of the guards tests for a state which nothing gives it.
func neverSet(m *model.Model, f *flag, guards []guard) *report.Finding {
	for _, g := range guards {
		if !g.isLifecycle() || !neverHolds(g, f) {
			continue
		}
		return &report.Finding{
			Pos:     m.At(g.open),
			Message: fmt.Sprintf("%s is tested but never set, so %s", g.subject(m), g.consequence(m)),
			Steps:   []report.Step{{Pos: f.field.Pos(), Text: f.field.Name() + " is declared here"}, m.Step(g.action, "the guard is meant to control this")},
			Advice:  "set " + f.field.Name() + " after the guard, under the same lock",
			Fix:     fixUnset(m, f, g),
		}
	}
	return nil
}

// neverHolds reports whether the guard always goes the same way, for want of a write.
func neverHolds(g guard, f *flag) bool {
	_, number, _ := g.open.Test.Finds()
	isWritten := func(value ssa.Value) bool {
		written, isConstant := code.Number(value)
		return !isConstant || written == number && number != 0 || written != 0 && number == 0
	}
	return !slices.ContainsFunc(f.values, isWritten)
}

// setTooLate reports a flag that only the goroutine which it guards sets.
func setTooLate(m *model.Model, f *flag) *report.Finding {
	for _, g := range f.guards {
		if !g.guardsSpawn() || !g.isLifecycle() || g.open.Thread.Has(f.isSet) {
			continue
		}
		set := g.action.Child.Find(f.isSet)
		// A flag that is set when the work is over says that it is ready, not that it has begun.
		if set == nil || !(trace.Path{From: set}).Meets(isWork) {
			continue
		}
		if g.action.Once() != nil || testsAgain(g, f) || setsAnotherFlag(m, g) || inheritsLock(g, set) {
			continue
		}
		return &report.Finding{
			Pos:     m.At(g.open),
			Message: fmt.Sprintf("%s is set only inside the new goroutine, so %s", g.subject(m), g.consequence(m)),
			Steps:   []report.Step{m.Started(g.action.Child), m.Step(set, "the flag is set here, after "+m.Who(g.open)+" may have returned")},
			Advice:  "set " + f.field.Name() + " before the go statement, in one step with the test",
			Fix:     fixLate(m, f, g, set),
		}
	}
	return nil
}

var isWork = trace.OfKind(trace.Call, trace.Select, trace.Recv, trace.Sleep)

// setsAnotherFlag reports whether the starter records the start in some other way: in a boolean, or in anything else that it tests.
func setsAnotherFlag(m *model.Model, g guard) bool {
	guards := m.Guards(g.action)
	return (trace.Path{From: g.open, Avoid: g.action.Is}).Meets(func(op *trace.Op) bool {
		isTested := slices.ContainsFunc(guards, func(guard *trace.Op) bool { return m.IsTested(op, guard) })
		return op.Kind == trace.Store && (code.IsBool(op.Object.Type()) || isTested)
	})
}

// inheritsLock reports whether the goroutine is handed the guard's lock, and holds it until the flag is set.
func inheritsLock(g guard, set *trace.Op) bool {
	return len(g.action.Held()) > 0 && len(set.Held()) == 0 && (trace.Path{From: set}).Meets(trace.OfKind(trace.Unlock))
}

// testsAgain reports whether the goroutine makes a test of its own, or the starter waits for it.
func testsAgain(g guard, f *flag) bool {
	return g.action.Child.Has(f.isTest) || (trace.Path{From: g.action}).Meets(trace.OfKind(trace.Recv, trace.Wait))
}

// setOnSomePaths reports a start that leaves the flag unset, when another one behind the same flag sets it.
func setOnSomePaths(m *model.Model, f *flag) *report.Finding {
	for _, g := range f.guards {
		if !g.guardsSpawn() || !g.isLifecycle() || !g.guardsStart() {
			continue
		}
		i := slices.IndexFunc(f.guards, func(other guard) bool { return setsAndStarts(other, f) && isSameStart(g, other) })
		if i < 0 {
			continue
		}
		// A second test of the flag may find that it needs no write.
		unset := trace.Path{From: g.open, Avoid: model.Either(f.isWrite, f.isTest)}
		for _, spawn := range unset.All(isLaunch) {
			if spawn.Child.Has(f.isWrite) || !succeeds(spawn, f) {
				continue
			}
			return &report.Finding{
				Pos:     m.At(g.open),
				Message: fmt.Sprintf("%s is not set on one path that starts a goroutine, so %s", g.subject(m), g.consequence(m)),
				Steps: []report.Step{
					m.Step(spawn, "this goroutine starts without it"),
					m.Step((trace.Path{From: f.guards[i].open}).To(f.isSet), "it is set here, on another path"),
				},
				Advice: "set " + f.field.Name() + " on every path that starts the work",
				Fix:    fixPath(m, f, g),
			}
		}
	}
	return nil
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
		return op.DependsOn(trace.Failure) && !op.Test.IsZero() || op.DependsOn(trace.Outcome) && !op.Test.Decided()
	}
	return (trace.Path{From: spawn, Avoid: model.Either(f.isWrite, mayFail, trace.OfKind(trace.Recv, trace.Wait))}).Ends()
}

// setAfterWork reports a start that refuses a second call, but runs with the flag unset.
func setAfterWork(m *model.Model, f *flag) *report.Finding {
	for _, g := range f.guards {
		if !g.guardsSpawn() || !g.isLifecycle() || !g.guardsStart() || !g.refuses() {
			continue
		}
		for _, spawn := range (trace.Path{From: g.open, Avoid: f.isWrite}).All(isLaunch) {
			wait := (trace.Path{From: spawn, Avoid: f.isWrite}).To(func(op *trace.Op) bool {
				return m.WaitsForSignal(op) && op.Blocks() && len(op.Held()) == 0 && known.IsContext(op.Object.Type())
			})
			// A wait for readiness is followed by a write that says so; this one must be the whole run.
			if wait == nil || !known.StartWords.In(g.open.Frame.Func.Name()) || wait.Select != nil && len(wait.Loops()) == 0 {
				continue
			}
			return &report.Finding{
				Pos:     m.At(g.open),
				Message: fmt.Sprintf("%s is still unset while the work runs, so %s", g.subject(m), g.consequence(m)),
				Steps:   []report.Step{m.Step(spawn, "the work starts here"), m.Step(wait, m.Who(g.open)+" waits here, and has not set "+f.field.Name())},
				Advice:  "set " + f.field.Name() + " right after the guard, under the same lock",
			}
		}
	}
	return nil
}

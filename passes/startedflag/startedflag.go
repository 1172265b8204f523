package startedflag

import (
	_ "embed"
	"fmt"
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

// Rule is the startedflag rule.
var Rule = rule.Rule{Name: "startedflag", Source: source, Check: check}

func check(m *model.Model) []report.Finding {
	var findings []report.Finding
	for _, f := range flags(m) {
		for _, judge := range []func(*model.Model, *flag) *report.Finding{setOnCopy, neverSet, setTooLate, setOnSomePaths, setAfterWork} {
			if finding := m.WithinBudget(func() *report.Finding { return judge(m, f) }); finding != nil {
				findings = append(findings, *finding)
				break
			}
		}
	}
	return findings
}

// neverSet reports a flag that is tested for a state which nothing gives it.
func neverSet(m *model.Model, f *flag) *report.Finding {
	for _, g := range f.guards {
		if !g.isLifecycle() || !neverHolds(g, f) {
			continue
		}
		finding := &report.Finding{
			Pos:     m.At(g.open),
			Message: fmt.Sprintf("%s is tested but never set, so %s", g.subject(m), g.consequence(m)),
			Steps:   []report.Step{{Pos: f.field.Pos(), Text: f.field.Name() + " is declared here"}, m.Step(g.action, "the guard is meant to control this")},
			Advice:  "set " + f.field.Name() + " after the guard, under the same lock",
			Fix:     fixUnset(m, f, g),
		}
		return finding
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

// setOnCopy reports a write to the flag in a method with a value receiver.
func setOnCopy(m *model.Model, f *flag) *report.Finding {
	if !slices.ContainsFunc(f.guards, func(g guard) bool { return g.isLifecycle() }) {
		return nil
	}
	for _, write := range f.writes.Later {
		copied := receiverCopy(write.Addr)
		if value, _ := code.Number(write.Value); copied == nil || value == 0 || outlivesCall(copied) {
			continue
		}
		method := copied.Parent().Name()
		return &report.Finding{
			Pos:     m.Start(write.Instr.Pos()),
			Message: fmt.Sprintf("%s is set on a copy: %s has a value receiver, so the guard never sees it", f.field.Name(), method),
			Steps:   []report.Step{{Pos: copied.Pos(), Text: "the receiver is copied here"}, m.Step(f.guards[0].open, f.field.Name()+" is tested here")},
			Advice:  "give " + method + " a pointer receiver",
			Fix:     fixCopy(m, f, copied),
		}
	}
	return nil
}

// receiverCopy returns the copy of a value receiver that addr points into, or nil.
func receiverCopy(addr ssa.Value) *ssa.Alloc {
	for base, _ := code.Selected(addr); base != nil; base, _ = code.Selected(base) {
		alloc, ok := base.(*ssa.Alloc)
		if ok && code.IsCopy(alloc) && alloc.Parent().Signature.Recv() != nil && alloc.Parent().Params[0].Pos() == alloc.Pos() {
			return alloc
		}
	}
	return nil
}

// outlivesCall reports whether a method returns or stores its copy of the receiver, as a builder does.
func outlivesCall(copied *ssa.Alloc) bool {
	for result := range copied.Parent().Signature.Results().Variables() {
		if known.Named(result.Type()) == known.Named(copied.Type()) || types.IsInterface(result.Type()) && !known.IsError(result.Type()) {
			return true
		}
	}
	return slices.ContainsFunc(code.Uses(copied), func(use ssa.Instruction) bool {
		store, ok := use.(*ssa.Store)
		return ok && store.Val == copied
	})
}

// setTooLate reports a flag that only the goroutine which it guards sets.
func setTooLate(m *model.Model, f *flag) *report.Finding {
	for _, g := range f.guards {
		if g.action == nil || g.action.Child == nil || !g.opensOnZero() || g.open.Thread.Find(f.isSet) != nil {
			continue
		}
		set := g.action.Child.Find(f.isSet)
		// A flag that is set when the work is over says that it is ready, not that it has begun.
		if set == nil || !g.isLifecycle() || (trace.Path{From: set}).To(isWork) == nil || g.action.Once() != nil || testsAgain(g, f) || setsAnotherFlag(g) {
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

func isWork(op *trace.Op) bool {
	return op.Kind == trace.Call || op.Kind == trace.Select || op.Kind == trace.Recv || op.Kind == trace.Sleep
}

// setsAnotherFlag reports whether the starter records the start in some other way.
func setsAnotherFlag(g guard) bool {
	return (trace.Path{From: g.open, Avoid: g.action.Is}).To(func(op *trace.Op) bool { return op.Kind == trace.Store && code.IsBool(op.Object.Type()) }) != nil
}

// testsAgain reports whether the goroutine makes a test of its own, or the starter waits for it.
func testsAgain(g guard, f *flag) bool {
	return g.action.Child.Find(f.isTest) != nil || (trace.Path{From: g.action}).To(func(op *trace.Op) bool { return op.Kind == trace.Recv || op.Kind == trace.Wait }) != nil
}

// setOnSomePaths reports a start that leaves the flag unset, when another one behind the same flag sets it.
func setOnSomePaths(m *model.Model, f *flag) *report.Finding {
	for _, g := range f.guards {
		if g.action == nil || g.action.Child == nil || !g.opensOnZero() || !g.isLifecycle() || !g.guardsStart() {
			continue
		}
		i := slices.IndexFunc(f.guards, func(other guard) bool { return setsAndStarts(other, f) && isSameStart(g, other) })
		if i < 0 {
			continue
		}
		// A second test of the flag may find that it needs no write.
		unset := trace.Path{From: g.open, Avoid: func(op *trace.Op) bool { return f.isWrite(op) || f.isTest(op) }}
		for _, spawn := range unset.All(isLaunch) {
			leave := (trace.Path{From: spawn, Avoid: f.isWrite}).To(func(op *trace.Op) bool { return op.Kind == trace.Exit })
			if leave == nil || spawn.Child.Find(f.isWrite) != nil || !succeeds(spawn, f) {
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
	if g.action == nil || g.action.Child == nil || !g.opensOnZero() {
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
	nameOf := func(g guard) string { return g.open.Thread.Frame.Func.Name() }
	return a.open == b.open || known.StartWords.In(nameOf(a)) && known.StartWords.In(nameOf(b)) && a.open.Thread.Role == trace.Entry
}

// succeeds reports whether the thread can end after spawn with the flag unwritten, and without an error that invites a retry.
func succeeds(spawn *trace.Op, f *flag) bool {
	return (trace.Path{From: spawn, Avoid: func(op *trace.Op) bool {
		failed := op.Kind == trace.Branch && op.Test.Basis()&trace.Failure != 0 && !op.Test.IsZero()
		return f.isWrite(op) || failed || op.Kind == trace.Recv || op.Kind == trace.Wait || op.Kind == trace.Branch && !op.Test.Decided() && op.Test.Basis()&trace.Outcome != 0
	}}).Ends()
}

// setAfterWork reports a start that refuses a second call, but runs with the flag unset.
func setAfterWork(m *model.Model, f *flag) *report.Finding {
	for _, g := range f.guards {
		if g.action == nil || !isLaunch(g.action) || !g.opensOnZero() || !g.isLifecycle() || !g.guardsStart() || !g.refuses() {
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

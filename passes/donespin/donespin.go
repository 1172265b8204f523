package donespin

import (
	_ "embed"
	"fmt"
	"go/ast"
	"go/token"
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

// Rule is the donespin rule.
var Rule = rule.Rule{Name: "donespin", Source: source, Check: check}

func check(m *model.Model) []report.Finding {
	findings := m.Judge(m.Ops(trace.Recv), func(recv *trace.Op) *report.Finding {
		if m.IsSignal(recv.Object) && recv.Received() == nil && recv.Select != nil {
			return afterSignal(m, recv)
		}
		return afterClose(m, recv)
	})
	return append(findings, m.Judge(m.Ops(trace.Call), func(call *trace.Op) *report.Finding { return inCallee(m, call) })...)
}

// afterSignal reports a loop that goes round again after a Done arm.
func afterSignal(m *model.Model, recv *trace.Op) *report.Finding {
	if len(recv.Loops()) == 0 || m.NeverFires(recv.Object) || mayCarryTicks(m, recv.Object) {
		return nil
	}
	name := m.Name(recv)
	finding := &report.Finding{Pos: m.At(recv), Advice: "return from the arm, or break out of the loop with a label"}
	if stray := strayBreak(m, recv); stray != nil && (trace.Path{From: recv, Keep: recv.Object, Avoid: leavesOn(m, recv)}).Reaches(recv.Select) {
		finding.Message = fmt.Sprintf("loop goes on once %s is ready: break leaves only the select", name)
		finding.Steps = []report.Step{{Pos: stray.Pos(), Text: "this break ends the select, not the loop"}}
		finding.Fix = fixArm(m, recv)
		return finding
	}
	if !m.Spins(recv) {
		return nil
	}
	finding.Message = fmt.Sprintf("loop spins once %s is ready: the arm does not leave it", name)
	finding.Steps = []report.Step{m.Step(recv.Select, "the loop comes back to this select, which no longer waits")}
	finding.Fix = fixArm(m, recv)
	return finding
}

// mayCarryTicks reports whether a channel of empty structs that others supply may be sent on, rather than closed.
func mayCarryTicks(m *model.Model, ch *trace.Object) bool {
	if known.IsContext(ch.Type()) || len(m.On(ch, trace.Close)) > 0 {
		return false
	}
	if model.All(ch.Sources(), func(source *trace.Object) bool { return known.IsContext(source.Type()) }) && len(ch.Sources()) > 0 {
		return false
	}
	return !known.SignalWords.In(ch.Name())
}

// leavesOn matches the operations that look at the signal again, and so may end the loop after all.
func leavesOn(m *model.Model, recv *trace.Op) trace.Match {
	return func(op *trace.Op) bool {
		if probed := m.Probed(op); probed != nil {
			return m.Ends(recv.Object, probed)
		}
		return op.Kind == trace.Select && op != recv.Select &&
			slices.ContainsFunc(op.Arms, func(arm *trace.Op) bool { return arm.Kind == trace.Recv && m.Ends(recv.Object, arm.Object) })
	}
}

// strayBreak returns the break that ends recv's arm to no effect, or nil.
func strayBreak(m *model.Model, recv *trace.Op) *ast.BranchStmt {
	clause := model.Innermost[*ast.CommClause](m, recv.Pos())
	if clause == nil || len(clause.Body) == 0 || recv.Loops()[0].Frame != recv.Frame || setsLocal(clause) {
		return nil
	}
	if last, ok := clause.Body[len(clause.Body)-1].(*ast.BranchStmt); ok && last.Tok == token.BREAK && last.Label == nil {
		return last
	}
	return nil
}

func setsLocal(clause *ast.CommClause) bool {
	return slices.ContainsFunc(clause.Body, func(statement ast.Stmt) bool {
		assign, ok := statement.(*ast.AssignStmt)
		return ok && assign.Tok == token.ASSIGN
	})
}

// afterClose reports a loop that takes the zero values of a closed channel for messages.
func afterClose(m *model.Model, recv *trace.Op) *report.Finding {
	if len(recv.Loops()) == 0 || code.IsClock(recv.Object.Type()) {
		return nil
	}
	closer, gets, strict := closing(m, recv)
	if !gets || !m.Spins(recv) || hasReadyExit(m, recv, closer) {
		return nil
	}
	name := m.Name(recv)
	return &report.Finding{
		Pos:     m.At(recv),
		Message: fmt.Sprintf("loop spins once %s is closed: it goes round again on every zero value", name),
		Steps:   []report.Step{m.Step(closer, name+" is closed here")},
		Advice:  "test the receive's ok result, and then leave the loop or set the channel to nil",
		Fix:     fixClosed(m, recv),
		Strict:  strict,
	}
}

// closing reports whether recv's channel gets closed while its loop runs, and by what if that is in sight.
func closing(m *model.Model, recv *trace.Op) (closer *trace.Op, gets, strict bool) {
	ch := recv.Object
	for _, closer := range m.On(ch, trace.Close) {
		if closer.Thread != recv.Thread && !closer.AlwaysAfter(m.Joins(recv)) || (trace.Path{From: closer, Keep: ch}).Reaches(recv) {
			return closer, true, false
		}
	}
	testsOK := recv.Thread.Find(func(op *trace.Op) bool { return op.Kind == trace.Branch && op.Test.Receive() == recv }) != nil
	if m.Stream(ch).Closed || testsOK && m.FiresUnseen(ch) {
		return nil, true, false
	}
	if ch.Field != nil && known.ClosedBy(ch.Field) != "" {
		return closedByOwner(m, recv)
	}
	// Whoever supplies a channel may close it, and one that is opened with a context usually ends that way.
	isSupplied := ch.Field != nil && m.Flow.Public(ch.Field) && ch.Field.Pkg() == m.Code.Types
	isStream := slices.ContainsFunc(ch.Sources(), func(source *trace.Object) bool {
		return source.Call() != nil && slices.ContainsFunc(source.Call().Call.Args, func(arg ssa.Value) bool { return known.IsContext(arg.Type()) })
	})
	return nil, isSupplied || isStream, true
}

// closedByOwner is closing for a channel that a library closes when its owner is closed.
func closedByOwner(m *model.Model, recv *trace.Op) (closer *trace.Op, gets, strict bool) {
	owner := recv.Object.Owner
	calls := m.Ops(trace.Call)
	for _, stopper := range m.Stoppers(model.ThreadOwner(recv.Thread)) {
		calls = slices.Concat(calls, model.Filter(stopper.Ops, trace.OfKind(trace.Call)))
	}
	for _, call := range calls {
		if model.SameVariable(call.Object, owner) && call.Callee().Name() == known.ClosedBy(recv.Object.Field) && !recv.Thread.Runs(call.Frame.Func) {
			return call, true, false
		}
	}
	return nil, false, false
}

// hasReadyExit reports whether another arm leaves the loop on a signal that the closer fires too.
func hasReadyExit(m *model.Model, recv, closer *trace.Op) bool {
	return closer != nil && slices.ContainsFunc(recv.Rivals(), func(rival *trace.Op) bool {
		if rival.Kind != trace.Recv || (trace.Path{From: rival, Keep: recv.Object}).Reaches(recv.Select) {
			return false
		}
		fires := func(op *trace.Op) bool {
			if op.Kind == trace.Close || op.Kind == trace.Cancel || op.Kind == trace.Send {
				return m.Ends(op.Object, rival.Object)
			}
			return m.Notices(op) != nil && (m.Related(m.Notices(op), rival.Object) || known.IsContext(m.Notices(op).Type()) && known.IsContext(rival.Object.Type()))
		}
		return closer.AlwaysAfter(fires) || closer.Thread != recv.Thread && (trace.Path{From: closer}).To(fires) != nil
	})
}

// inCallee reports a channel that gets closed and is passed to a function of another package that then spins.
func inCallee(m *model.Model, call *trace.Op) *report.Finding {
	for _, param := range call.Summary().Spins {
		for _, closer := range m.On(call.Args()[param], trace.Close) {
			if closer.Thread == call.Thread && !(trace.Path{From: closer}).Reaches(call) {
				continue
			}
			callee, name := m.CallName(call.Pos()), m.Name(closer)
			return &report.Finding{
				Pos:     m.At(call),
				Message: fmt.Sprintf("%s spins once %s is closed: its loop goes round again on every zero value", callee, name),
				Steps:   []report.Step{m.Step(closer, name+" is closed here")},
				Advice:  "leave " + name + " open, or have " + callee + " test the receive's ok result",
			}
		}
	}
	return nil
}

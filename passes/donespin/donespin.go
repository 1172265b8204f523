package donespin

import (
	_ "embed"
	"fmt"
	"go/ast"
	"go/token"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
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
	finding.Strict = m.EndsOnNextTick(recv)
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
		return op != recv.Select && m.Watches(op, recv.Object)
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

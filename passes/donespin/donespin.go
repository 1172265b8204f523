package donespin

import (
	_ "embed"
	"fmt"
	"go/ast"
	"go/token"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/verdict"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/rule"
)

//go:embed doc.go
var source string

// Rule is the donespin rule.
var Rule = rule.Rule{Name: "donespin", Source: source, Check: check}

var (
	spins = verdict.Default.Reason("spins", "")

	spinsUntilTick = verdict.Strict.Reason("spins-until-tick", "it matters only if the time to the next tick does")

	leavesOrWaits = verdict.Safe.Reason("leaves-or-waits", "once {name} is ready, the loop ends, waits, or stops looking at it")
	neverReady    = verdict.Safe.Reason("never-ready", "nothing closes {name} while the loop runs")
	carriesTicks  = verdict.Unjudged.Reason("may-carry-ticks", "whoever supplies {name} may send on it, and never close it")
	otherCaseEnds = verdict.Safe.Reason("other-case-ends-it", "{name} is ready by then too, and ends the loop")
)

func check(m *model.Model) []verdict.Verdict {
	inLoop := model.Filter(m.Ops(trace.Recv), func(recv *trace.Op) bool { return len(recv.Loops()) > 0 && !code.IsClock(recv.Object.Type()) })
	return m.Judge(inLoop, func(recv *trace.Op) verdict.Verdict {
		if m.IsSignal(recv.Object) && recv.Received() == nil && recv.Select != nil {
			return afterSignal(m, recv)
		}
		return afterClose(m, recv)
	})
}

// afterSignal reports a loop that goes round again after a Done case.
func afterSignal(m *model.Model, recv *trace.Op) verdict.Verdict {
	if m.NeverReady(recv.Object) {
		return m.Spare(neverReady, recv)
	}
	if recv.IsForeign() { // it spins whatever it is given
		return m.Spare(model.LibraryOwn, recv)
	}
	if mayCarryTicks(m, recv) {
		return m.Spare(carriesTicks, recv)
	}
	name := m.Name(recv)
	v := verdict.Verdict{Pos: m.At(recv), Reason: spins, Harm: verdict.Spin, Advice: "return from the case, or break out of the loop with a label"}
	if stray := strayBreak(m, recv); stray != nil && (trace.Path{From: recv, Keep: recv.Object, Avoid: leavesOn(m, recv)}).Reaches(recv.Select) {
		v.Message = fmt.Sprintf("loop goes on once %s is ready: break leaves only the select", name)
		v.Steps = []verdict.Step{{Pos: stray.Pos(), Text: "this break ends the select, not the loop"}}
		v.Fix = fixArm(m, recv)
		return v
	}
	if !m.Spins(recv) {
		return m.Spare(leavesOrWaits, recv)
	}
	if other := firedCase(m, recv); other != nil {
		return m.Spare(otherCaseEnds, other)
	}
	v.Message = fmt.Sprintf("loop spins once %s is ready: the case does not leave it", name)
	v.Steps = []verdict.Step{m.Step(recv.Select, "the loop comes back to this select, which no longer waits")}
	v.Fix = fixArm(m, recv)
	if m.EndsOnNextTick(recv) {
		return m.Demote(v, model.Evidence{Reason: spinsUntilTick})
	}
	return v
}

// firedCase returns another case that leaves the loop, and whose signal recv's case gives on each round; or nil.
func firedCase(m *model.Model, recv *trace.Op) *trace.Op {
	return model.First(recv.OtherCases(), func(other *trace.Op) bool {
		fires := func(op *trace.Op) bool { return model.IsRelease(op) && m.Ends(op.Object, other.Object) }
		return m.LeavesOnceReady(other, recv.Object) && !(trace.Path{From: recv, Avoid: fires}).Reaches(recv.Select)
	})
}

// mayCarryTicks reports whether a channel of empty structs that others supply may be sent on, rather than closed.
// A tick would be there to make the loop do something; if it does, the channel's name breaks the tie.
func mayCarryTicks(m *model.Model, recv *trace.Op) bool {
	ch := recv.Object
	if known.IsContext(ch.Type()) || len(m.On(ch, trace.Close)) > 0 {
		return false
	}
	if model.All(ch.Sources(), func(source *trace.Object) bool { return known.IsContext(source.Type()) }) && len(ch.Sources()) > 0 {
		return false
	}
	if isDrain(recv) {
		return true
	}
	hasOtherExit := slices.ContainsFunc(recv.OtherCases(), func(other *trace.Op) bool { return m.WaitsForSignal(other) && m.LeavesOnceReady(other, ch) })
	return !known.SignalWords.In(ch.Name()) && (hasOtherExit || !recv.IsIdle())
}

// isDrain reports whether recv's loop goes round only while a case is ready, since its default leaves.
func isDrain(recv *trace.Op) bool {
	isCase := func(op *trace.Op) bool {
		return op.Select == recv.Select && (op.Kind == trace.Recv || op.Kind == trace.Send)
	}
	return !recv.Blocks() && !(trace.Path{From: recv.Select, Avoid: isCase}).Reaches(recv.Select)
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

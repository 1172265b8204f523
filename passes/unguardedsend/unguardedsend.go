package unguardedsend

import (
	"cmp"
	_ "embed"
	"fmt"
	"go/ast"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
	"github.com/lifecyclelint/lifecyclelint/internal/rule"
)

//go:embed doc.go
var source string

// Rule is the unguardedsend rule.
var Rule = rule.Rule{Name: "unguardedsend", Source: source, Check: check}

func check(m *model.Model) []report.Finding {
	return slices.Concat(
		m.Judge(m.Ops(trace.Send), func(send *trace.Op) *report.Finding { return judge(m, send) }),
		m.Judge(m.Ops(trace.Recv), func(recv *trace.Op) *report.Finding { return abandonedStream(m, recv) }),
	)
}

func judge(m *model.Model, send *trace.Op) *report.Finding {
	if !send.Blocks() || !model.All(send.Rivals(), func(escape *trace.Op) bool { return isDoubtful(m, escape) }) {
		return nil
	}
	stranding := m.Stranded(send)
	if stranding == nil {
		return handedOut(m, send)
	}
	if collision := m.Collides(send); collision != nil && !collision.NeedsCaller {
		return nil // it panics rather than blocks
	}
	if isReleasedByClose := m.Recovers(send) && len(m.On(send.Object, trace.Close)) > 0; isReleasedByClose {
		return nil
	}
	return stranded(m, stranding)
}

// stranded reports a send whose readers can all leave.
func stranded(m *model.Model, s *model.Stranding) *report.Finding {
	send, name := s.Send, m.Name(s.Send)
	if !model.All(send.Rivals(), func(escape *trace.Op) bool { return isUseless(m, escape, s) }) {
		return nil
	}
	finding := &report.Finding{
		Pos:     m.At(send),
		Message: fmt.Sprintf("send on %s can block forever: %s", name, cause(m, s)),
		Steps:   []report.Step{m.Made(send.Object, name+" is made "+describeBuffer(s.Capacity)), m.Started(send.Thread)},
		Advice:  "give " + name + " a slot for every send, or select on a signal that fires when the reader leaves",
		Fix:     fixStranded(m, s),
		Strict:  isStrict(m, s),
	}
	if send.Select != nil {
		finding.Message = fmt.Sprintf("send on %s can outlast its reader: %s, and the select waits for %s instead", name, cause(m, s), m.Name(send.Rivals()[0]))
		finding.Advice = "select on a signal that fires when the reader leaves"
	}
	for _, d := range s.Departures {
		if d.Waits {
			finding.Steps = append(finding.Steps, m.Step(d.Turn, m.Who(d.Turn)+" waits here before it reads"))
		} else {
			finding.Steps = append(finding.Steps, m.Step(cmp.Or(d.Leave, d.Turn), m.Who(d.Turn)+" stops reading here"))
		}
	}
	return finding
}

// isStrict reports whether the stranding needs an unseen caller's help, or ends with the process.
func isStrict(m *model.Model, s *model.Stranding) bool {
	send := s.Send
	if m.InTest(send.Pos()) && !leaksInPassingTest(m, s) {
		return true
	}
	if len(s.Departures) > 0 && model.All(s.Departures, leavesOnCommandContext) {
		return true
	}
	isOwn := func(d model.Departure) bool { return d.Owns }
	isNear := func(d model.Departure) bool { return d.Owns || d.Turn.Thread.Root() == send.Thread.Root() }
	if len(s.Departures) == 0 || slices.ContainsFunc(s.Departures, isOwn) && model.All(s.Departures, isNear) {
		return slices.ContainsFunc(s.Departures, func(d model.Departure) bool { return !d.Waits && m.EndsProcess(d.Turn) })
	}
	// A large buffer takes many sends to fill after the reader has left.
	if s.Capacity.N > 1 || !s.Capacity.IsConstant() && send.Object.Maker() == nil {
		return true
	}
	startsReaders := model.All(s.Readers, func(reader *trace.Op) bool { return reader.Thread.Within(send.Thread) })
	readersDie := model.All(s.Departures, func(d model.Departure) bool { return model.DiesSilently(d.Turn) })
	return !inBackground(send.Thread) && !startsReaders && !readersDie && !overlapsStop(m, s)
}

// leavesOnCommandContext reports whether a reader leaves on the context of a program's command,
// which never ends unless main has set one up, and then ends the program.
func leavesOnCommandContext(d model.Departure) bool {
	return d.Turn.Kind == trace.Recv && d.Turn.Object.Call() != nil && known.IsCommandContext(code.Callee(d.Turn.Object.Call().Common()))
}

// leaksInPassingTest reports whether a test, or its helper, abandons its own goroutine in a select, and does not fail there.
func leaksInPassingTest(m *model.Model, s *model.Stranding) bool {
	if len(s.Departures) != 1 || s.Send.Thread.Role != trace.Goroutine || s.Send.Thread.Root().IsCallback() {
		return false
	}
	if len(s.Send.Conditions()) > 0 || s.Send.Repeats() {
		return false // the test may be there to show that nothing is sent
	}
	turn := s.Departures[0].Turn
	clause := model.Innermost[*ast.CommClause](m, turn.Pos())
	if turn.Select == nil || clause == nil || !s.Departures[0].Owns || !m.InTest(turn.Pos()) {
		return false
	}
	for node := range ast.Preorder(clause) {
		if selector, ok := node.(*ast.SelectorExpr); ok && known.FailsTest(m.Info.Uses[selector.Sel]) {
			return false
		}
	}
	return code.IsClock(turn.Object.Type()) || known.IsContext(turn.Object.Type())
}

// overlapsStop reports whether a method hands work to a loop that the type's own stop method ends at any time.
func overlapsStop(m *model.Model, s *model.Stranding) bool {
	send := s.Send
	if !s.Capacity.IsZero() || send.Object.Field == nil || model.IsStopName(m.ThreadName(send.Thread)) {
		return false
	}
	return model.All(s.Departures, func(d model.Departure) bool {
		isFired := m.WaitsForSignal(d.Turn) && len(d.Turn.Object.Origins().Closers()) > 0
		return isFired && m.StopMethod(model.ThreadOwner(d.Turn.Thread)) != nil
	})
}

func inBackground(t *trace.Thread) bool {
	for ; t != nil; t = t.Parent() {
		if t.Role == trace.Goroutine || t.Role == trace.Timer {
			return true
		}
	}
	return false
}

func cause(m *model.Model, s *model.Stranding) string {
	if len(s.Departures) == 0 {
		return "nothing receives from it"
	}
	d := s.Departures[0]
	switch who := m.Who(d.Turn); {
	case d.Waits:
		return who + " waits for the sender before it receives"
	case slices.Contains(s.Readers, d.Turn):
		return who + " receives fewer values than are sent"
	case d.Done == 0 && len(s.Readers[0].Loops()) == 0:
		return who + " returns" + m.Reason(d.Turn) + " without receiving"
	default:
		return who + " stops receiving" + m.Reason(d.Turn)
	}
}

func describeBuffer(capacity model.Count) string {
	switch {
	case capacity.IsZero():
		return "without a buffer"
	case capacity.IsConstant():
		return fmt.Sprintf("with a buffer of %d", capacity.N)
	}
	return "with too small a buffer"
}

package doubleclose

import (
	_ "embed"
	"fmt"
	"go/token"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
	"github.com/lifecyclelint/lifecyclelint/internal/rule"
)

//go:embed doc.go
var source string

// Rule is the doubleclose rule.
var Rule = rule.Rule{Name: "doubleclose", Source: source, Check: check}

func check(m *model.Model) []report.Finding {
	var findings []report.Finding
	// Two closes of one channel are one bug, which is reported at the first of them to be judged.
	partners := map[token.Pos]bool{}
	for _, judge := range []func(*model.Model, *trace.Op) *repeat{inSequence, inParallel, besideOnce, leftInMap, onSecondCall} {
		findings = append(findings, m.Judge(m.Ops(trace.Close), func(closing *trace.Op) *report.Finding {
			if partners[closing.Pos()] || m.Recovers(closing) || needsToken(m, closing) {
				return nil
			}
			r := judge(m, closing)
			if r == nil {
				return nil
			}
			if !r.strict {
				partners[r.first.Pos()] = true
			}
			return r.finding(m)
		})...)
	}
	return findings
}

// A repeat shows how second can find its channel closed by first. They may be the same operation.
type repeat struct {
	first, second *trace.Op
	how           string
	steps         []report.Step
	strict        bool
}

func (r *repeat) finding(m *model.Model) *report.Finding {
	name := m.Name(r.second)
	steps := []report.Step{m.Made(r.second.Object, name+" is made here")}
	if r.first.Pos() != r.second.Pos() {
		steps = append(steps, m.Step(r.first, "it is also closed here"))
	}
	return &report.Finding{
		Pos:     m.At(r.second),
		Message: fmt.Sprintf("close of %s can panic: %s", name, r.how),
		Steps:   append(steps, r.steps...),
		Advice:  "give the channel one closer, or put every close behind the same sync.Once",
		Fix:     r.fix(m),
		Strict:  r.strict,
	}
}

// inSequence finds two closes on one path through one thread.
func inSequence(m *model.Model, second *trace.Op) *repeat {
	ch := second.Object
	for _, first := range closesOf(m, ch) {
		if ch.IsVague() && (first == second || first.Frame != second.Frame) {
			continue
		}
		if first.Thread != second.Thread || first.Once() != nil && first.Once() == second.Once() {
			continue
		}
		if !(trace.Path{From: first, Keep: ch, Avoid: isGuard(m, first, second)}).Reaches(second) {
			continue
		}
		r := &repeat{first: first, second: second, how: "it is already closed on one path to here"}
		if first == second {
			r.how = "the loop can come round to it again"
		}
		r.steps = []report.Step{callOf(m, first, "this call closes it"), callOf(m, second, "this call closes it again")}
		return r
	}
	return nil
}

// isGuard matches what may keep second from running once first has.
func isGuard(m *model.Model, first, second *trace.Op) trace.Match {
	guards := model.Filter(m.Guards(second), func(guard *trace.Op) bool { return !isInert(guard, first) })
	return model.Either(model.Among(guards), func(op *trace.Op) bool {
		if op.Kind == trace.Store && code.IsFunc(op.Object.Type()) {
			return true // the function that closes is replaced
		}
		// The way round may also be barred by a test that comes after the first close.
		return op.DependsOn(trace.State) && op.Opposite() != nil && !isInert(op, first) &&
			!(trace.Path{From: op.Opposite(), Keep: second.Object}).Reaches(second)
	})
}

// isInert reports whether a guard tests only a flag, or the channel, that its thread never writes, so that it passes twice.
func isInert(guard, closing *trace.Op) bool {
	if guard.Kind != trace.Branch {
		return false
	}
	variable := guard.Test.Subject()
	if variable.Field == nil || variable.Writes().Aliased || variable != closing.Object && !code.IsBool(variable.Type()) {
		return false
	}
	writes := func(op *trace.Op) bool { return op.Kind == trace.Store && model.SameVariable(op.Object, variable) }
	return !guard.Thread.Has(writes) && !closing.Thread.Has(writes)
}

func closesOf(m *model.Model, ch *trace.Object) []*trace.Op {
	return model.Filter(m.On(ch, trace.Close), func(op *trace.Op) bool { return op.Object == ch })
}

// callOf returns a step at the outermost call through which op is reached in its thread.
func callOf(m *model.Model, op *trace.Op, text string) report.Step {
	var step report.Step
	for f, instr := range op.Sites() {
		if f != op.Frame && !code.IsWrapper(f.Func) {
			step = report.Step{Pos: m.Start(instr.Pos()), Text: text}
		}
	}
	return step
}

// needsToken reports whether a close happens only if a try at a channel succeeds, as it may do just once.
func needsToken(m *model.Model, closing *trace.Op) bool {
	return slices.ContainsFunc(closing.Conditions(), func(cond *trace.Op) bool {
		return !cond.Blocks() && cond.Kind != trace.Default && !m.WaitsForSignal(cond) && code.IsSignal(cond.Object.Type())
	})
}

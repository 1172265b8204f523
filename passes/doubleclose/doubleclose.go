package doubleclose

import (
	_ "embed"
	"fmt"
	"go/token"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/rule"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

//go:embed doc.go
var source string

// Rule is the doubleclose rule.
var Rule = rule.Rule{Name: "doubleclose", Source: source, Check: check}

var (
	closedInSight = verdict.Default.Reason("closed-twice", "")

	mayComeClosed   = verdict.Unjudged.Reason("may-come-closed", "it is up to another package's constructor whether {name} is closed from the start")
	reportedAtOther = verdict.Safe.Tolerated("reported-at-other-close", "the same bug is reported at another close")
)

func check(m *model.Model) []verdict.Verdict {
	// Two closes of one channel are one bug, which is reported at the first of them to be judged.
	partners := map[token.Pos]*trace.Op{}
	return m.Judge(m.Ops(trace.Close), func(closing *trace.Op) verdict.Verdict {
		if other := partners[closing.Pos()]; other != nil {
			return m.Spare(reportedAtOther, other)
		}
		clashes, why := m.Clashes(closing)
		gravest := verdict.Gravest(besideOnce(m, closing), m.SpareFor(why))
		for _, clash := range clashes {
			r := &repeat{first: clash.Close, second: closing, Witness: clash.Witness}
			v := judge(m, r)
			if v.IsFinding() && v.Reason.Level == verdict.Default {
				if r.first.Pos() != r.second.Pos() {
					partners[r.first.Pos()], partners[r.second.Pos()] = r.second, r.first
				}
				return v
			}
			if gravest = verdict.Gravest(gravest, v); !gravest.IsFinding() {
				gravest = v
			}
		}
		return gravest
	})
}

// A repeat is a run in which second finds its channel closed by first. They may be the same operation.
type repeat struct {
	first, second *trace.Op
	*model.Witness
}

func judge(m *model.Model, r *repeat) verdict.Verdict {
	first, second := r.first, r.second
	switch {
	case isOptionOfMaker(first):
		return m.Spare(mayComeClosed, first)
	case len(r.Calls) > 1:
		return acrossCalls(m, r)
	case r.Raced:
		return r.finding(m, closedInSight, "two goroutines can both pass the check before either closes it", m.Started(first.Thread), m.Started(second.Thread))
	case first.Thread != second.Thread:
		return r.finding(m, closedInSight, m.ThreadName(first.Thread)+" can close it too", m.Started(first.Thread), m.Started(second.Thread))
	case (trace.Path{From: first, Keep: first.Object}).Reaches(second) && first == second:
		again := m.Reached(second, "this call closes it again")
		if !again.Pos.IsValid() {
			again = m.Step(second, "the loop goes on after this")
		}
		return r.finding(m, closedInSight, "the loop can come round to it again", again)
	case (trace.Path{From: first, Keep: first.Object}).Reaches(second):
		return r.finding(m, closedInSight, "it is already closed on one path to here", m.Reached(first, "this call closes it"), m.Reached(second, "this call closes it again"))
	case second.Thread.Role == trace.Callback:
		return r.finding(m, closedInSight, "the callback runs more than once", m.Started(second.Thread))
	}
	return r.finding(m, closedInSight, "each of several goroutines can close it", m.Started(second.Thread))
}

// isOptionOfMaker reports whether another package closes a channel as it makes it, on a condition of its own.
func isOptionOfMaker(closing *trace.Op) bool {
	maker, _ := closing.Object.Definition()
	return closing.IsForeign() && closing.Frame.Within(maker) && slices.ContainsFunc(closing.Conditions(), func(cond *trace.Op) bool {
		return cond.IsForeign() && cond.Frame == maker
	})
}

func (r *repeat) finding(m *model.Model, reason verdict.Reason, how string, evidence ...verdict.Step) verdict.Verdict {
	name := m.Name(r.second)
	steps := []verdict.Step{m.Made(r.second.Object, name+" is made here")}
	if r.first.Pos() != r.second.Pos() {
		steps = append(steps, m.Step(r.first, "it is also closed here"))
	}
	return verdict.Verdict{
		Pos:     m.At(r.second),
		Reason:  reason,
		Harm:    verdict.Panic,
		Message: fmt.Sprintf("close of %s can panic: %s", name, how),
		Steps:   slices.Concat(steps, evidence, []verdict.Step{m.Witnessed(r.Witness, r.second)}),
		Advice:  "give the channel one closer, or put every close behind the same sync.Once",
		Fix:     r.fix(m),
	}
}

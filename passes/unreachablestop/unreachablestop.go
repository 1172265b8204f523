package unreachablestop

import (
	_ "embed"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/rule"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

//go:embed doc.go
var source string

// Rule is the unreachablestop rule.
var Rule = rule.Rule{Name: "unreachablestop", Source: source, Check: check}

var (
	servesNobody = verdict.Default.Reason("serves-nobody", "")
	skipsStop    = verdict.Default.Reason("stop-skipped", "")
	missedByEnd  = verdict.Default.Reason("missed-by-owner", "")

	rangesOverIt = verdict.Safe.Reason("judged-at-the-range", "the goroutine ranges over a channel, and stuckwait judges that")
)

func check(m *model.Model) []verdict.Verdict {
	var verdicts []verdict.Verdict
	for _, leak := range m.Leaks() {
		v := judge(m, leak)
		v.Pos = m.Start(leak.Pos())
		verdicts = append(verdicts, v)
	}
	return slices.Concat(m.Wanted(verdicts),
		m.Judge(m.Ops(trace.Defer), func(op *trace.Op) verdict.Verdict { return deferredForever(m, op) }),
		m.Judge(m.Ops(trace.Call), func(op *trace.Op) verdict.Verdict { return skippedOnOneWay(m, op) }),
	)
}

func judge(m *model.Model, leak model.Leak) verdict.Verdict {
	switch {
	case leak.Spared.Found():
		return m.SpareFor(leak.Spared)
	case m.IsUnstoppableMethod(leak), leak.IsRange():
		return m.Spare(rangesOverIt, nil)
	}
	s := started{leak}
	v := s.describe(m)
	v.Pos, v.Steps = m.Start(leak.Pos()), append(s.origin(m), v.Steps...)
	if leak.End != nil {
		v.Reason = missedByEnd
		v.Steps = append(v.Steps, verdict.Step{Pos: leak.End.Pos(), Text: leak.End.Name() + " leaves it running"})
	}
	return m.Rate(v, leak)
}

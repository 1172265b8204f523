package model

import (
	"cmp"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
)

// Step returns a step of a finding that points at op. A step for a nil op is not shown.
func (m *Model) Step(op *trace.Op, text string) report.Step {
	return report.Step{Pos: m.At(op), Text: text}
}

// Started returns the step at which t starts. It is not shown for an entry.
func (m *Model) Started(t *trace.Thread) report.Step {
	if t.Role == trace.Goroutine {
		return m.Step(t.Spawn, "the goroutine starts here")
	}
	return m.Step(t.Spawn, "the callback is set up here")
}

// Made returns the step at which a channel is made.
func (m *Model) Made(ch *trace.Object, text string) report.Step {
	for _, source := range ch.Sources() {
		if _, ok := source.Value.(*ssa.MakeChan); ok {
			return report.Step{Pos: m.Start(source.Value.Pos()), Text: text}
		}
	}
	return report.Step{}
}

// maxCopies bounds the ways to reach one instruction that are judged.
const maxCopies = 8

// Judge asks for a verdict on each operation, until its instruction has a default finding.
func (m *Model) Judge(ops []*trace.Op, verdict func(*trace.Op) *report.Finding) []report.Finding {
	var findings []report.Finding
	judged := map[token.Pos]int{}
	for _, op := range ops {
		if judged[op.Pos()]++; judged[op.Pos()] > maxCopies || m.InTest(op.Pos()) != m.forTests {
			continue
		}
		if finding := m.WithinBudget(func() *report.Finding { return verdict(op) }); finding != nil {
			findings = append(findings, *finding)
			if !finding.Strict {
				judged[op.Pos()] = maxCopies
			}
		}
	}
	return findings
}

// WithinBudget returns a verdict, or nil if a budget ran out on the way to it.
func (m *Model) WithinBudget(verdict func() *report.Finding) *report.Finding {
	refusals := m.program.Refusals
	if finding := verdict(); m.program.Refusals == refusals {
		return finding
	}
	return nil
}

// Gravest returns the first default finding, or else the first strict one, or nil.
func Gravest(findings ...*report.Finding) *report.Finding {
	if i := slices.IndexFunc(findings, func(f *report.Finding) bool { return f != nil && !f.Strict }); i >= 0 {
		return findings[i]
	}
	return cmp.Or(findings...)
}

// Package report turns the findings of a rule into diagnostics.
package report

import (
	"go/token"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// A Finding is one faulty operation and the evidence against it.
type Finding struct {
	Pos token.Pos
	// Message is one clause in the user's identifiers, with the consequence.
	Message string
	// Steps prove the message, in the order in which they happen.
	Steps []Step
	// Advice says in words what to do. It is shown when there is no Fix.
	Advice string
	// Fix is nil unless its preconditions are proved. It edits only the file of Pos.
	Fix *analysis.SuggestedFix
	// Strict marks a finding that depends on what unseen callers do.
	Strict bool
}

// A Step is one place that takes part in a finding.
type Step = verdict.Step

func (f Finding) verdict() verdict.Verdict {
	v := verdict.Verdict{Pos: f.Pos, Message: f.Message, Steps: f.Steps, Advice: f.Advice}
	if f.Strict {
		v.Reason = verdict.Reason{Level: verdict.Strict}
	}
	if f.Fix != nil {
		v.Fix = &verdict.Fix{SuggestedFix: *f.Fix}
	}
	return v
}

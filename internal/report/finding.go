// Package report turns the findings of a rule into diagnostics.
package report

import (
	"go/token"

	"golang.org/x/tools/go/analysis"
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
type Step struct {
	Pos  token.Pos
	Text string
}

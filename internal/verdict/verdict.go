// Package verdict holds what a rule concludes about one operation, and why.
package verdict

import (
	"go/token"

	"golang.org/x/tools/go/analysis"
)

// A Verdict is a rule's decision on one operation: a finding, or the reason for its silence.
// The zero Verdict says that the rule has nothing to do with the operation.
type Verdict struct {
	Pos    token.Pos
	Reason Reason
	// Message is one clause in the user's identifiers. For a finding it ends in the consequence.
	Message string
	// Steps are the evidence, in the order in which things happen.
	Steps []Step

	// The rest is set for findings only.

	Harm Harm
	// Advice says in words what to do. It is shown when there is no Fix.
	Advice string
	// Fix edits only the file of Pos. It may be nil.
	Fix *Fix
}

// A Step is one place that takes part in a verdict.
type Step struct {
	Pos  token.Pos
	Text string
}

// A Harm is what a bug does to the program.
type Harm uint8

// The harms.
const (
	Leak  Harm = iota // a goroutine, and all that it holds, stays for good
	Loss              // a result or some cleanup is lost, or work is done twice
	Spin              // a loop takes a whole core
	Hang              // a caller waits forever
	Panic             // the process dies
)

// A Fix is a patch that cures a whole finding.
type Fix struct {
	analysis.SuggestedFix
	// Assumption is empty for a safe fix, which changes only the executions in which the bug happens.
	// Otherwise it is a clause that begins with "assumes".
	Assumption string
}

// IsSafe reports whether the fix rests on no assumption.
func (f *Fix) IsSafe() bool { return f.Assumption == "" }

// IsFinding reports whether the verdict is reported, by default or with -strict.
func (v Verdict) IsFinding() bool { return v.Reason.Name != "" && v.Reason.Level <= Strict }

// Gravest returns the first verdict of the lowest level. It passes over those that have no reason.
func Gravest(verdicts ...Verdict) Verdict {
	var gravest Verdict
	for _, v := range verdicts {
		if v.Reason.Name != "" && (gravest.Reason.Name == "" || v.Reason.Level < gravest.Reason.Level) {
			gravest = v
		}
	}
	return gravest
}

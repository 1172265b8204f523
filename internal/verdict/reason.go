package verdict

import "slices"

// A Level says what becomes of a verdict. Lower levels are graver.
type Level uint8

// The levels.
const (
	Default  Level = iota // a finding
	Strict                // a finding that only -strict shows
	Unjudged              // silent, because the model cannot see enough
	Safe                  // silent, because something in sight rules the bug out
)

func (l Level) String() string {
	return [...]string{"reported", "strict only", "not judged", "safe"}[l]
}

// A Reason names the ground of a verdict.
type Reason struct {
	Level Level
	// Name is a few lower-case words with hyphens, such as "under-once".
	Name string
	// Text gives the ground in the user's terms. In it, {name} and {who} stand for
	// the object and the function of the operation that is the evidence.
	Text string
	// KeepsIgnore is set for a silence that does not make an ignore directive stale.
	KeepsIgnore bool
}

var reasons []Reason

// Reason declares a reason of this level. It is for the initializers of package variables.
func (l Level) Reason(name, text string) Reason {
	reasons = append(reasons, Reason{Level: l, Name: name, Text: text})
	return reasons[len(reasons)-1]
}

// Tolerated declares a reason for silence on something that may well be a bug, so that an ignore for it stays in use.
func (l Level) Tolerated(name, text string) Reason {
	reasons = append(reasons, Reason{Level: l, Name: name, Text: text, KeepsIgnore: true})
	return reasons[len(reasons)-1]
}

// Reasons returns every reason that is declared, so that a test can ask for a case of each.
func Reasons() []Reason { return slices.Clone(reasons) }

package verdict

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

// A Reason names the ground of a verdict. The zero Reason is that of a plain finding.
type Reason struct {
	Level Level
	// Name is a few lower-case words with hyphens, such as "under-once".
	Name string
}

package outcome

import "github.com/lifecyclelint/lifecyclelint/internal/verdict"

// A Verdict is what one rule concluded about one operation, silent or not.
type Verdict struct {
	Span
	Rule    string
	Reason  verdict.Reason
	Message string
	Steps   []Step
}

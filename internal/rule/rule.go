// Package rule makes an analyzer from a check of the model.
package rule

import (
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// A Rule finds one kind of lifecycle bug.
type Rule struct {
	Name string
	// Source is the text of the rule's doc.go, whose package comment is its page.
	Source string
	// Check may return several verdicts for one position. The first of the gravest counts.
	Check func(*model.Model) []verdict.Verdict
}

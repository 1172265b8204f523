// Package rule makes an analyzer from a check of the model.
package rule

import (
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
)

// A Rule finds one kind of lifecycle bug.
type Rule struct {
	Name string
	// Source is the text of the rule's doc.go, whose package comment is its page.
	Source string
	// Check may return several findings for one position. One of them is
	// reported: the first, with default findings before strict ones.
	Check func(*model.Model) []report.Finding
}

// Package output writes the outcome of a run for people and for other programs.
package output

import (
	"go/token"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
)

// A Report is an outcome with what the formats need to know about its run.
type Report struct {
	*outcome.Outcome
	// Dir is the directory that paths in text are relative to.
	Dir string
	// Root is the top of the repository, which SARIF and annotations count from.
	Root    string
	Rules   []*analysis.Analyzer
	Version string
	// UnsafeFixes attaches unsafe fixes to JSON, whose readers apply whatever is attached.
	UnsafeFixes bool
}

// Relative returns path as seen from dir, or unchanged if it is not below dir.
func Relative(dir, path string) string {
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

// Place spells a position for text, relative to dir.
func Place(dir string, position token.Position) string {
	position.Filename = Relative(dir, position.Filename)
	return Printable(position.String())
}

// Printable escapes the characters with which users' text could start a new
// line of a report or steer a terminal.
func Printable(text string) string {
	var clean strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) && r != '\t' {
			clean.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			clean.WriteRune(r)
		}
	}
	return clean.String()
}

// Count spells a number of things: "1 finding", "2 fixes", "0 entries".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}

// Summary returns the first line of a rule's page.
func Summary(rule *analysis.Analyzer) string {
	summary, _, _ := strings.Cut(rule.Doc, "\n")
	return summary
}

// splitRemedy parts the steps that prove a finding from the last, which says what to do.
func splitRemedy(finding outcome.Finding) (steps []outcome.Step, remedy string) {
	steps = finding.Steps
	if n := len(steps); n > 0 && remedyPrefix.MatchString(steps[n-1].Text) {
		steps, remedy = steps[:n-1], steps[n-1].Text
	}
	// An unsafe fix is offered even if the rule did not attach it.
	if finding.Fix != nil && !finding.Fix.IsSafe() {
		remedy = "unsafe fix: " + finding.Fix.String()
	}
	return steps, remedy
}

var remedyPrefix = regexp.MustCompile(`^(to |unsafe )?fix: `)

// before returns the text of a span's line up to its start, if that is known.
func before(span outcome.Span) (string, bool) {
	if n := span.Start.Column - 1; span.Line != "" && 0 <= n && n <= len(span.Line) {
		return strings.TrimPrefix(span.Line[:n], byteOrderMark), true
	}
	return "", false
}

const byteOrderMark = "\ufeff"

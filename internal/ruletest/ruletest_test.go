package ruletest

import (
	"go/token"
	"regexp"
	"testing"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
)

func TestCompare(t *testing.T) {
	wants := []want{{file: "case.go", line: 7, message: regexp.MustCompile("errs")}}
	finding := func(rule string, line int, message string) outcome.Finding {
		start := token.Position{Filename: "case.go", Line: line}
		return outcome.Finding{Span: outcome.Span{Start: start}, Rule: rule, Message: message}
	}
	right := finding("doubleclose", 7, "close of errs")
	for _, test := range []struct {
		name     string
		findings []outcome.Finding
		problems int
	}{
		{"met", []outcome.Finding{right}, 0},
		{"missed", nil, 1},
		{"reported twice", []outcome.Finding{right, right}, 1},
		{"other rule", []outcome.Finding{finding("stuckwait", 7, "close of errs")}, 2},
		{"other line", []outcome.Finding{finding("doubleclose", 8, "close of errs")}, 2},
		{"other message", []outcome.Finding{finding("doubleclose", 7, "close of done")}, 2},
	} {
		if got := compare("doubleclose", wants, test.findings); len(got) != test.problems {
			t.Errorf("%s: got %q, want %d problems", test.name, got, test.problems)
		}
	}
}

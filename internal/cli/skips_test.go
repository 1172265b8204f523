package cli

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/baseline"
	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
)

// withGap is the outcome of a run that judged all of package m but T.Big.
func withGap() *outcome.Outcome {
	return &outcome.Outcome{Analysed: map[string]bool{"m": true}, Skips: []outcome.Skip{{Package: "m", Function: "T.Big"}}}
}

func TestEveryFormatTellsOfAGap(t *testing.T) {
	const line = `1 function was skipped .*: m\.T\.Big`
	for format, stdout := range map[string]string{
		"text":   `^$`,
		"json":   `"skipped T.Big": \[\]`,
		"sarif":  `"executionSuccessful": true,[^}]*"level": "warning",[^}]*` + line,
		"github": `(?m)^::warning title=lifecyclelint::` + line,
	} {
		f := newFixture(t)
		f.options = &options{format: format}
		if err := f.write(f.stdout, withGap()); err != nil {
			t.Fatal(err)
		}
		f.sayTrouble(withGap())
		if !regexp.MustCompile(stdout).MatchString(f.out.String()) ||
			!regexp.MustCompile(`^lifecyclelint: `+line+"\n$").MatchString(f.err.String()) {
			t.Errorf("%s: got\n%s\n---\n%s", format, &f.out, &f.err)
		}
		var tree map[string]map[string][]jsonFinding
		if format == "json" && json.NewDecoder(strings.NewReader(f.out.String())).Decode(&tree) != nil {
			t.Errorf("a reader of go vet's JSON cannot read\n%s", &f.out)
		}
	}
}

type jsonFinding struct{ Posn, Message string }

func TestAGapFailsTheRunOnlyOnRequest(t *testing.T) {
	for failOnSkip, want := range map[bool]int{false: statusClean, true: statusFailed} {
		c := &command{options: &options{failOnSkip: failOnSkip}}
		if got := c.statusOf(withGap()); got != want {
			t.Errorf("with -fail-on-skip=%t the status is %d", failOnSkip, got)
		}
	}
}

func TestTheEntryOfASkippedFunctionIsKept(t *testing.T) {
	c := &command{rules: []*analysis.Analyzer{{Name: "rule"}}}
	skipped := baseline.Entry{Package: "m", Function: "T.Big", Rule: "rule"}
	mended := baseline.Entry{Package: "m", Function: "Small", Rule: "rule"}
	got := c.compare([]baseline.Entry{skipped, mended}, withGap())
	if len(got.Untouched) != 1 || got.Untouched[0] != skipped || len(got.Stale) != 1 || got.Stale[0] != mended {
		t.Errorf("got %+v", got)
	}
}

package output

import (
	"encoding/json"
	"go/token"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
)

// sample is a report from a module in the folder op of its repository.
func sample(t *testing.T, name, message string) Report {
	root := t.TempDir()
	file := filepath.Join(root, "op", name)
	const content = "package p\n\tf(\"é😀\"); c <- 1\n"
	send := outcome.Span{Start: token.Position{Filename: file, Line: 2, Column: 15}, Line: "\tf(\"é😀\"); c <- 1"}
	made := outcome.Span{Start: token.Position{Filename: file, Line: 1, Column: 1}, Line: "package p"}
	return Report{
		Root:  root,
		Dir:   filepath.Dir(file),
		Rules: []*analysis.Analyzer{{Name: "rule", Doc: "find sends\n\nA send\ncan block:\n\n# Wrong\n\n\tc <- 1\n"}},
		Outcome: &outcome.Outcome{Findings: []outcome.Finding{{
			Span:    send,
			Package: "p",
			Rule:    "rule",
			Message: message + " (rule)",
			Steps:   []outcome.Step{{Span: made, Text: "made here"}, {Span: send, Text: "fix: rename c"}},
			Fix:     &outcome.Fix{Message: "rename c", File: file, Content: content, Edits: []outcome.Edit{{Start: 24, End: 25, New: "d"}}},
		}}},
	}
}

func render(t *testing.T, format func(io.Writer, Report) error, report Report) string {
	t.Helper()
	var text strings.Builder
	if err := format(&text, report); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestText(t *testing.T) {
	for style, want := range map[Style]string{
		{}:             "p.go:2:15: it\\x1b blocks (rule)\n\tp.go:1:1: made here\n\tfix: rename c\n",
		{Source: true}: "p.go:2:15: it\\x1b blocks (rule)\n\t| f(\"é😀\"); c <- 1\n\t|          ^\n\tp.go:1:1: made here\n\tfix: rename c\n\n",
		{Colour: true}: "\x1b[1mp.go:2:15:\x1b[0m it\\x1b blocks \x1b[31m(rule)\x1b[0m\n\t\x1b[2mp.go:1:1:\x1b[0m made here\n\t\x1b[32mfix: rename c\x1b[0m\n",
	} {
		text := func(w io.Writer, report Report) error { return Text(w, report, style) }
		if got := render(t, text, sample(t, "p.go", "it\x1b blocks")); got != want {
			t.Errorf("%+v: got %q, want %q", style, got, want)
		}
	}
}

func TestUsersTextCannotBecomeAWorkflowCommand(t *testing.T) {
	got := render(t, GitHub, sample(t, "::a,b%.go", "100%\r\n::warning::x ##[error]y"))
	lines := strings.Split(strings.TrimSpace(got), "\n")
	if lines[0] != "::remove-matcher owner=go::" {
		t.Errorf("setup-go's matcher would see the text, which begins %q", lines[0])
	}
	for _, line := range lines[1 : len(lines)-1] {
		if strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") {
			t.Errorf("a line of text is a command: %q", line)
		}
	}
	want := "::error file=op/%3A%3Aa%2Cb%25.go,line=2,col=12,title=lifecyclelint%3A rule::100%25%0D%0A::warning::x ##[error]y%0A" +
		filepath.Join("op", "::a,b%25.go") + ":1:1: made here%0Afix: rename c"
	if annotation := lines[len(lines)-1]; annotation != want {
		t.Errorf("got  %s\nwant %s", annotation, want)
	}
}

func TestSARIF(t *testing.T) {
	report := sample(t, "a b#.go", "send on hooks[i](T{}) blocks")
	report.Findings = append(report.Findings, report.Findings[0])
	report.Failures = []outcome.Failure{{Package: "q", Stage: outcome.LoadStage, Causes: []string{"bad"}}}
	var log sarifLog
	if err := json.Unmarshal([]byte(render(t, SARIF, report)), &log); err != nil {
		t.Fatal(err)
	}
	run := log.Runs[0]
	result, rule := run.Results[0], run.Tool.Driver.Rules[0]
	if want := (sarifPhysicalLocation{sarifArtifact{"op/a%20b%23.go", "%SRCROOT%"}, sarifRegion{StartLine: 2, StartColumn: 12}}); result.Locations[0].Physical != want {
		t.Errorf("location = %+v", result.Locations[0])
	}
	if want := "send on hooks\\[i\\](T{{}}) blocks\nfix: rename c"; result.Message.Text != want {
		t.Errorf("message = %q", result.Message.Text)
	}
	if flow := result.CodeFlows[0].ThreadFlows[0].Locations; len(flow) != 2 || flow[0].Location.Message.Text != "made here" {
		t.Errorf("flow = %+v", flow)
	}
	if got := result.Fixes[0].Changes[0].Replacements[0]; got != (sarifReplacement{sarifRegion{2, 12, 2, 13}, sarifText{Text: "d"}}) {
		t.Errorf("replacement = %+v", got)
	}
	if key := "lifecyclelintSite/v1"; result.Fingerprints[key] == run.Results[1].Fingerprints[key] {
		t.Error("two findings share a fingerprint")
	}
	if rule.ShortDescription.Text != "find sends" || rule.FullDescription.Text != "A send can block." || !strings.Contains(rule.Help.Markdown, "### Wrong\n") {
		t.Errorf("rule = %+v", rule)
	}
	if invocation := run.Invocations[0]; invocation.Successful || len(invocation.Notifications) != 1 {
		t.Errorf("invocation = %+v", invocation)
	}
}

func TestExplainSaysEachCauseOnce(t *testing.T) {
	got := Explain("dir", []outcome.Failure{
		{Package: "a", Stage: outcome.LoadStage, Causes: slices.Repeat([]string{filepath.Join("dir", "a.go: bad")}, maxCauses+2)},
		{Package: "b", Stage: outcome.LoadStage, BrokenImport: "a"},
		{Package: "c", Stage: outcome.LoadStage, BrokenImport: "a"},
		{Package: "d", Stage: "one", Causes: []string{"panic\nstack"}},
		{Package: "d", Stage: "two", Causes: []string{"panic\nstack"}},
	})
	want := []string{
		"a was not analysed:" + strings.Repeat("\n\ta.go: bad", maxCauses) + "\n\tand 2 more errors",
		"one failed on d:\n\tpanic\n\tstack",
		"2 packages were not analysed because of a:\n\tb\n\tc",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

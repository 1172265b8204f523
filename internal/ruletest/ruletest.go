// Package ruletest runs the rules over the cases of one of them.
//
// The cases are the txtar archives in testdata/cases beside the test, with one
// folder for each case: a package, and perhaps others below it. They are loaded
// together, into the module in testdata/module.txtar, whose libraries they may
// import. A line that the rule must report ends in one of these comments, with
// a pattern for the message:
//
//	// want "errCh"
//	// want strict "errCh"
//
// The second is for a finding that only -strict shows. Any other finding fails
// the case, except a strict one from another rule. A line on which the rule is
// silent may name the reason that -why must give, so that it is not safe by luck:
//
//	// why under-once
package ruletest

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
	"github.com/lifecyclelint/lifecyclelint/passes"
)

var (
	wantComment = regexp.MustCompile(`// want (strict )?"(.+)"$`)
	whyComment  = regexp.MustCompile(`// why ([a-z-]+)$`)
)

// A want is a finding that a case asks for.
type want struct {
	file    string
	line    int
	strict  bool
	message *regexp.Regexp
}

// Run checks the cases of rule, each as a subtest with the name of its folder.
func Run(t *testing.T, rule string) {
	t.Helper()
	dir := testtree.New(t, module)
	cases := readCases(t, filepath.Join("testdata", "cases"))
	writeCases(t, filepath.Join(dir, rule), cases)

	var verdicts recorder
	byDefault := analyse(t, dir, rule, rules(t, passes.Config{})).Findings
	own := verdicts.watch(rules(t, passes.Config{Strict: true, Rules: []string{rule}}))
	underStrict := analyse(t, dir, rule, own).Findings
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		t.Run(name, func(t *testing.T) {
			folder := filepath.Join(dir, rule, name)
			wants := wantsIn(t, cases[name])
			defaults := slices.DeleteFunc(slices.Clone(wants), func(w want) bool { return w.strict })
			for _, problem := range compare(rule, defaults, within(folder, byDefault)) {
				t.Error(problem)
			}
			for _, problem := range compare(rule, wants, within(folder, underStrict)) {
				t.Error("with -strict:", problem)
			}
			checkReasons(t, folder, cases[name], &verdicts)
		})
	}
}

func wantsIn(t *testing.T, files []source) []want {
	t.Helper()
	var wants []want
	for _, file := range files {
		for i, l := range file.lines {
			match := wantComment.FindStringSubmatch(strings.TrimSpace(l.text))
			if match == nil {
				continue
			}
			message, err := regexp.Compile(match[2])
			if err != nil {
				t.Fatalf("%s: %v", l.origin, err)
			}
			wants = append(wants, want{file: file.name, line: i + 1, strict: match[1] != "", message: message})
		}
	}
	return wants
}

func checkReasons(t *testing.T, folder string, files []source, verdicts *recorder) {
	t.Helper()
	for _, file := range files {
		for i, l := range file.lines {
			match := whyComment.FindStringSubmatch(strings.TrimSpace(l.text))
			if match == nil {
				continue
			}
			if got := verdicts.reasonsAt(filepath.Join(folder, file.name), i+1); !slices.Contains(got, match[1]) {
				t.Errorf("%s: the reasons are %q, want %s", l.origin, got, match[1])
			}
		}
	}
}

// within returns the findings below folder, with their files named relative to it.
func within(folder string, findings []outcome.Finding) []outcome.Finding {
	var inside []outcome.Finding
	for _, finding := range findings {
		if name, ok := strings.CutPrefix(finding.Start.Filename, folder+string(filepath.Separator)); ok {
			finding.Start.Filename = filepath.ToSlash(name)
			inside = append(inside, finding)
		}
	}
	return inside
}

// compare describes each finding that is not wanted, and each want that is not met.
func compare(rule string, wants []want, findings []outcome.Finding) []string {
	var problems []string
	unmet := slices.Clone(wants)
	for _, finding := range findings {
		file, line := finding.Start.Filename, finding.Start.Line
		i := slices.IndexFunc(unmet, func(w want) bool {
			return finding.Rule == rule && w.file == file && w.line == line && w.message.MatchString(finding.Message)
		})
		if i < 0 {
			problems = append(problems, fmt.Sprintf("%s:%d: unexpected finding: %s", file, line, finding.Message))
			continue
		}
		unmet = slices.Delete(unmet, i, i+1)
	}
	for _, w := range unmet {
		problems = append(problems, fmt.Sprintf("%s:%d: no finding matches %q", w.file, w.line, w.message))
	}
	return problems
}

// Package ruletest runs the rules over the cases of one of them.
//
// The cases are the txtar archives in testdata/cases beside the test, with one
// package for each case. They are loaded together, into the module in
// testdata/module.txtar, whose libraries they may import. A line that the rule
// must report ends in one of these comments, with a pattern for the message:
//
//	// want "errCh"
//	// want strict "errCh"
//
// The second is for a finding that only -strict shows. Any other finding fails
// the case, except a strict one from another rule.
package ruletest

import (
	_ "embed"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/lifecyclelint/lifecyclelint/internal/driver"
	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
	"github.com/lifecyclelint/lifecyclelint/passes"
)

//go:embed testdata/module.txtar
var module string

var wantComment = regexp.MustCompile(`// want (strict )?"(.+)"$`)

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
	cases := unpack(t, filepath.Join(dir, rule))
	byDefault := analyse(t, dir, rule, passes.Config{})
	underStrict := analyse(t, dir, rule, passes.Config{Strict: true, Rules: []string{rule}})
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		t.Run(name, func(t *testing.T) {
			defaults := slices.DeleteFunc(slices.Clone(cases[name]), func(w want) bool { return w.strict })
			for _, problem := range compare(rule, defaults, byDefault[name]) {
				t.Error(problem)
			}
			for _, problem := range compare(rule, cases[name], underStrict[name]) {
				t.Error("with -strict:", problem)
			}
		})
	}
}

// unpack writes the cases under dir, and returns what each of them wants.
func unpack(t *testing.T, dir string) map[string][]want {
	t.Helper()
	archives, err := filepath.Glob(filepath.Join("testdata", "cases", "*.txtar"))
	if err != nil || len(archives) == 0 {
		t.Fatalf("no archives in testdata/cases (error: %v)", err)
	}
	cases := map[string][]want{}
	written := map[string]bool{}
	for _, archive := range archives {
		for _, file := range txtar.Parse([]byte(testtree.Read(t, archive))).Files {
			if written[file.Name] {
				t.Fatalf("%s: another case has a file named %s", archive, file.Name)
			}
			written[file.Name] = true
			testtree.Write(t, filepath.Join(dir, file.Name), string(file.Data))
			name := path.Dir(file.Name)
			cases[name] = append(cases[name], wantsIn(t, file)...)
		}
	}
	return cases
}

func wantsIn(t *testing.T, file txtar.File) []want {
	t.Helper()
	var wants []want
	for i, line := range strings.Split(string(file.Data), "\n") {
		match := wantComment.FindStringSubmatch(strings.TrimSpace(line))
		if match == nil {
			continue
		}
		message, err := regexp.Compile(match[2])
		if err != nil {
			t.Fatalf("%s:%d: %v", file.Name, i+1, err)
		}
		wants = append(wants, want{file: path.Base(file.Name), line: i + 1, strict: match[1] != "", message: message})
	}
	return wants
}

// analyse returns the findings in the cases of rule, by case.
func analyse(t *testing.T, dir, rule string, config passes.Config) map[string][]outcome.Finding {
	t.Helper()
	byCase := map[string][]outcome.Finding{}
	for _, finding := range findingsBelow(t, dir, rule, config) {
		name := filepath.Base(filepath.Dir(finding.Start.Filename))
		byCase[name] = append(byCase[name], finding)
	}
	return byCase
}

// findingsBelow returns the findings below one folder of the module in dir.
func findingsBelow(t *testing.T, dir, folder string, config passes.Config) []outcome.Finding {
	t.Helper()
	analyzers, err := passes.New(config)
	if err != nil {
		t.Fatal(err)
	}
	result, err := driver.Run(t.Context(), driver.Config{
		Dir:       dir,
		Patterns:  []string{"./" + folder + "/..."},
		Tests:     true,
		Analyzers: analyzers,
	})
	if err != nil {
		t.Fatal(err)
	}
	// A case that was not analysed would pass as safe.
	if len(result.Failures) > 0 || len(result.Skips) > 0 {
		t.Fatalf("failed: %+v\nskipped: %+v", result.Failures, result.Skips)
	}
	return result.Findings
}

// compare describes each finding that is not wanted, and each want that is not met.
func compare(rule string, wants []want, findings []outcome.Finding) []string {
	var problems []string
	unmet := slices.Clone(wants)
	for _, finding := range findings {
		file, line := filepath.Base(finding.Start.Filename), finding.Start.Line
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

// Package fixtest checks the fixes of a rule by reading them and by running them.
//
// Each txtar archive in testdata/fix beside the test is one package, with a go.mod
// if it needs an older Go. Every finding of the rule in it must have a fix, unless
// its line ends in a comment that gives the reason:
//
//	// no fix: the reader counts on the handshake
//
// NAME.diff, which "go test -update" rewrites, lists each fix as safe or with its
// assumption, and then has the patch that they must give. That must leave no finding but
// those that were refused. Each test in the archive must fail before it and pass after it.
package fixtest

import (
	"flag"
	"fmt"
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/tools/txtar"

	"github.com/lifecyclelint/lifecyclelint/internal/driver"
	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
	"github.com/lifecyclelint/lifecyclelint/internal/patch"
	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
	"github.com/lifecyclelint/lifecyclelint/passes"
)

const refusal = "// no fix: "

var (
	update   = flag.Bool("update", false, "rewrite the patches in testdata/fix")
	testFunc = regexp.MustCompile(`(?m)^func (Test\w+)\(`)
)

// Run checks each archive as a subtest. The rule may be "" to take the findings of all rules.
func Run(t *testing.T, rule string) {
	t.Helper()
	archives, err := filepath.Glob(filepath.Join("testdata", "fix", "*.txtar"))
	if err != nil || len(archives) == 0 {
		t.Fatalf("no archives in testdata/fix (error: %v)", err)
	}
	for _, archive := range archives {
		name := strings.TrimSuffix(archive, ".txtar")
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			check(t, rule, testtree.Read(t, archive), name+".diff")
		})
	}
}

func check(t *testing.T, rule, archive, golden string) {
	dir := testtree.New(t, archive)
	if !strings.Contains(archive, "-- go.mod --") {
		testtree.Write(t, filepath.Join(dir, "go.mod"), "module example.com/p\n\ngo 1.26\n")
	}
	before := analyse(t, dir)
	plan := planFixes(t, rule, archive, before)
	diff, err := plan.Diff(dir)
	if err != nil {
		t.Fatal(err)
	}
	compare(t, golden, listing(plan)+diff)
	if len(plan.Files) == 0 {
		return
	}
	tests := testFunc.FindAllStringSubmatch(archive, -1)
	if len(tests) > 0 {
		runTests(t, dir, tests, false)
	}
	for _, file := range plan.Files {
		if formatted, err := format.Source([]byte(file.New)); err != nil || string(formatted) != file.New {
			t.Errorf("%s is not formatted (error: %v)", filepath.Base(file.Path), err)
		}
		testtree.Write(t, file.Path, file.New)
	}
	checkRest(t, before, plan.Fixed, analyse(t, dir))
	if len(tests) > 0 {
		runTests(t, dir, tests, true)
	}
}

// analyse returns the strict and default findings of all rules. It fails the test if the package does not type-check.
func analyse(t *testing.T, dir string) []outcome.Finding {
	t.Helper()
	analyzers, err := passes.New(passes.Config{Strict: true})
	if err != nil {
		t.Fatal(err)
	}
	result, err := driver.Run(t.Context(), driver.Config{Dir: dir, Patterns: []string{"./..."}, Analyzers: analyzers})
	if err != nil {
		t.Fatal(err)
	}
	if len(result.Failures) > 0 || len(result.Skips) > 0 {
		t.Fatalf("failed: %+v\nskipped: %+v", result.Failures, result.Skips)
	}
	return result.Findings
}

// planFixes merges the rule's fixes, and checks that just the marked findings have none.
func planFixes(t *testing.T, rule, archive string, findings []outcome.Finding) *patch.Plan {
	t.Helper()
	unmet := map[string]string{}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		for i, line := range strings.Split(string(file.Data), "\n") {
			if _, reason, ok := strings.Cut(line, refusal); ok {
				unmet[fmt.Sprintf("%s:%d", file.Name, i+1)] = reason
			}
		}
	}
	var own []outcome.Finding
	for _, finding := range findings {
		if rule != "" && finding.Rule != rule {
			continue
		}
		place := fmt.Sprintf("%s:%d", filepath.Base(finding.Start.Filename), finding.Start.Line)
		switch reason, refused := unmet[place]; {
		case refused && finding.Fix != nil:
			t.Errorf("%s: the fix %q is offered, though %s", place, finding.Fix.Message, reason)
		case !refused && finding.Fix == nil:
			t.Errorf("%s: no fix for: %s", place, finding.Message)
		}
		delete(unmet, place)
		own = append(own, finding)
	}
	for place, reason := range unmet {
		t.Errorf("%s: there is no finding to go without a fix (%s)", place, reason)
	}
	plan, err := patch.NewPlan(own)
	if err != nil {
		t.Fatal(err)
	}
	for _, finding := range plan.Deferred {
		t.Errorf("%s: the fix conflicts with another", finding.Start)
	}
	return plan
}

// listing says of each fix what it does, and whether it is safe.
func listing(plan *patch.Plan) string {
	var text strings.Builder
	for _, finding := range plan.Fixed {
		kind := "unsafe"
		if finding.Fix.IsSafe() {
			kind = "safe"
		}
		fmt.Fprintf(&text, "%s: %s: %s\n", finding.Site.Function, kind, finding.Fix)
	}
	return text.String()
}

func compare(t *testing.T, golden, diff string) {
	t.Helper()
	if *update && diff != "" {
		testtree.Write(t, golden, diff)
	}
	want, err := os.ReadFile(golden)
	if err != nil && !os.IsNotExist(err) {
		t.Fatal(err)
	}
	if string(want) != diff {
		t.Errorf("the patch has changed:\n%s", udiff.Unified(golden, "now", string(want), diff))
	}
}

// checkRest checks that the fixed findings are gone, and that no other has taken their place.
func checkRest(t *testing.T, before, fixed, after []outcome.Finding) {
	t.Helper()
	left := map[string]int{}
	key := func(finding outcome.Finding) string { return finding.Rule + " " + finding.Site.Function }
	for _, finding := range before {
		left[key(finding)]++
	}
	for _, finding := range fixed {
		left[key(finding)]--
	}
	for _, finding := range after {
		if left[key(finding)]--; left[key(finding)] < 0 {
			t.Errorf("after the fixes, in %s: %s", finding.Site.Function, finding.Message)
		}
	}
}

// runTests runs each test in a process of its own, since a bug may crash it.
func runTests(t *testing.T, dir string, tests [][]string, wantPass bool) {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "p.test.exe")
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-ldflags=-s -w", "-o", binary)
	build.Dir = dir
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, test := range tests {
		output, err := exec.CommandContext(t.Context(), binary, "-test.timeout=1m",
			"-test.run=^"+test[1]+"$").CombinedOutput()
		if wantPass && err != nil {
			t.Errorf("%s fails after the fixes:\n%s", test[1], output)
		} else if !wantPass && err == nil {
			t.Errorf("%s passes before the fixes, so it does not show the bug", test[1])
		}
	}
}

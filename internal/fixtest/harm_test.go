package fixtest

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
	"github.com/lifecyclelint/lifecyclelint/internal/patch"
	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
)

// TestSafeFixesDoNoHarm applies the safe fixes to packages that each have a finding, and a test of
// something that its obvious fix would break. The tests must pass both before and after.
func TestSafeFixesDoNoHarm(t *testing.T) {
	archives, err := filepath.Glob(filepath.Join("testdata", "harm", "*.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	var module txtar.Archive
	for _, archive := range archives {
		module.Files = append(module.Files, txtar.Parse([]byte(testtree.Read(t, archive))).Files...)
	}
	dir := testtree.New(t, string(txtar.Format(&module)))
	testModule(t, dir, "before the fixes")

	findings := analyse(t, dir)
	for _, file := range module.Files {
		isHere := func(f outcome.Finding) bool {
			return strings.HasSuffix(filepath.ToSlash(f.Start.Filename), "/"+file.Name)
		}
		if filepath.Base(file.Name) == "p.go" && !slices.ContainsFunc(findings, isHere) {
			t.Errorf("%s has no finding, so it tempts no fix", file.Name)
		}
	}
	lacksSafeFix := func(f outcome.Finding) bool { return f.Fix == nil || !f.Fix.IsSafe() }
	plan, err := patch.NewPlan(slices.DeleteFunc(findings, lacksSafeFix))
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range plan.Files {
		testtree.Write(t, file.Path, file.New)
	}
	testModule(t, dir, "after these fixes:\n"+listing(plan))
}

// testModule runs every test. The go command's cache spares it those of packages that have not changed.
func testModule(t *testing.T, dir, when string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-ldflags=-s -w", "./...")
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("tests fail %s\n%s", when, output)
	}
}

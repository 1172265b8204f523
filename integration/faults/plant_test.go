package faults

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

const (
	root = "../.."
	// The copy keeps the module's path, because the runtime's tests import it.
	goMod = "module github.com/lifecyclelint/lifecyclelint\n\ngo 1.26.0\n"
	// testTimeout ends a test that spins. The others need milliseconds.
	testTimeout = "3s"
)

func TestPlantedFaults(t *testing.T) {
	linter := filepath.Join(t.TempDir(), "lifecyclelint")
	buildOutput, buildErr := exec.CommandContext(t.Context(), "go", "build", "-C", root, "-o", linter, "./cmd/lifecyclelint").CombinedOutput()
	lint := func(t *testing.T, dir string, flags ...string) (findings, string) {
		t.Helper()
		if buildErr != nil {
			t.Fatalf("building the linter: %v\n%s", buildErr, buildOutput)
		}
		return runLinter(t, linter, dir, flags)
	}

	// The control: whatever fails below does so because of the fault.
	t.Run("none", func(t *testing.T) {
		dir := copyRuntime(t)
		t.Run("tests", func(t *testing.T) {
			for _, f := range faults {
				if out, passed := runTest(t, dir, f.caughtBy); !passed || !strings.Contains(out, "--- PASS: "+f.caughtBy+" ") {
					t.Errorf("%s did not pass:\n%s", f.caughtBy, out)
				}
			}
		})
		t.Run("linter", func(t *testing.T) {
			if found, out := lint(t, dir, "-strict"); len(found) > 0 {
				t.Errorf("the runtime is not clean under -strict:\n%s", out)
			}
		})
	})

	for _, f := range faults {
		t.Run(f.rule, func(t *testing.T) {
			dir := copyRuntime(t)
			for _, e := range f.edits {
				e.apply(t, dir)
			}
			t.Run("tests", func(t *testing.T) {
				if out, passed := runTest(t, dir, f.caughtBy); passed || !strings.Contains(out, f.symptom) {
					t.Errorf("%s did not fail with %q:\n%s", f.caughtBy, f.symptom, out)
				}
			})
			t.Run("linter", func(t *testing.T) {
				if found, out := lint(t, dir, "-test=false"); !found[place{f.rule, f.reportIn}] {
					t.Errorf("%s reported nothing in %s:\n%s", f.rule, f.reportIn, out)
				}
			})
		})
	}
}

// copyRuntime makes a module that holds only package lifecycle.
func copyRuntime(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.ArtifactDir(), path.Base(t.Name()))
	if err := errors.Join(
		os.CopyFS(filepath.Join(dir, "lifecycle"), os.DirFS(filepath.Join(root, "lifecycle"))),
		os.WriteFile(filepath.Join(dir, "go.mod"), []byte(goMod), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	return dir
}

func (e edit) apply(t *testing.T, dir string) {
	t.Helper()
	file := filepath.Join(dir, "lifecycle", e.file)
	source, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if n := strings.Count(string(source), e.before); n != 1 {
		t.Fatalf("the fault no longer applies: %s has %q %d times, want once", e.file, e.before, n)
	}
	if err := os.WriteFile(file, []byte(strings.Replace(string(source), e.before, e.after, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
}

// runTest runs one of the runtime's tests in the copy.
func runTest(t *testing.T, dir, name string) (output string, passed bool) {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "test", "-C", dir, "-vet=off", "-count=1", "-v",
		"-failfast", "-timeout", testTimeout, "-run", "^"+name+"$", "./lifecycle").CombinedOutput()
	return string(out), err == nil
}

type place struct{ rule, file string }

type findings map[place]bool

// runLinter returns what the linter found in the copy, and what it printed.
func runLinter(t *testing.T, linter, dir string, flags []string) (findings, string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), linter, append(flags, "-C", dir, "-json", "./...")...)
	cmd.Env = append(cmd.Environ(), "LIFECYCLELINT_CACHE=off")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != 1 {
		t.Fatalf("running the linter: %v\n%s", err, &stderr)
	}
	var packages map[string]map[string][]struct {
		Posn string `json:"posn"`
	}
	if err := json.Unmarshal(out, &packages); err != nil {
		t.Fatalf("reading the linter's output: %v\n%s", err, out)
	}
	found := findings{}
	for _, rules := range packages {
		for rule, diagnostics := range rules {
			for _, d := range diagnostics {
				file, _, _ := strings.Cut(filepath.Base(d.Posn), ":")
				found[place{rule, file}] = true
			}
		}
	}
	return found, string(out)
}

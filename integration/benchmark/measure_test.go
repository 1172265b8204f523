//go:build unix

package main

import (
	"os/exec"
	"strings"
	"testing"
)

func TestMedian(t *testing.T) {
	costs := []cost{{3, 10, 5}, {1, 30, 7}, {2, 20, 100}}
	if got := median(costs); got != (cost{2, 20, 7}) {
		t.Errorf("of three: %v", got)
	}
	if got := median(costs[:2]); got != (cost{2, 20, 6}) {
		t.Errorf("of two: %v", got)
	}
}

func TestAFailedRunIsNotAMeasurement(t *testing.T) {
	if c, err := (tool{"findings", ".", []string{"sh", "-c", "exit 1"}}).measure(t.Context()); err != nil || c.peak <= 0 {
		t.Errorf("status 1: %v, %v", c, err)
	}
	_, err := tool{"broken", ".", []string{"sh", "-c", "echo $CAUSE >&2; exit 2"}}.measure(t.Context(), "CAUSE=no go.mod")
	if err == nil || !strings.Contains(err.Error(), "no go.mod") {
		t.Errorf("status 2: %v", err)
	}
}

func TestCountLeavesOutTheGapsOfDependencies(t *testing.T) {
	report := `{"m": {"rule": [{}, {}], "skipped F": []}, "m_test": {"skipped TestF": []}, "dep": {"skipped G": []}}`
	if findings, skipped, err := count([]byte(report), map[string]bool{"m": true}); findings != 2 || skipped != 2 || err != nil {
		t.Errorf("%d findings, %d skipped, %v", findings, skipped, err)
	}
}

func TestShapesCompile(t *testing.T) {
	for _, s := range shapes {
		dir := t.TempDir()
		if err := s.write(dir, 3); err != nil {
			t.Fatal(err)
		}
		if out, err := exec.CommandContext(t.Context(), "go", "vet", "-C", dir, ".").CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", s.name, err, out)
		}
	}
}

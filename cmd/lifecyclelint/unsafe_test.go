package main

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
)

// go vet applies whatever fix is attached to a diagnostic.
func TestVetGetsUnsafeFixesOnlyOnRequest(t *testing.T) {
	dir := testtree.New(t, testtree.Read(t, filepath.Join("..", "..", "internal", "fixtest", "testdata", "kinds.txtar")))
	tool, err := exec.LookPath("lifecyclelint")
	if err != nil {
		t.Fatal(err)
	}
	for flag, want := range map[string][]string{
		"-unsafe-fixes=false": {"give got a buffer of 1"},
		"-unsafe-fixes":       {"give got a buffer of 1", "leave the loop with return"},
	} {
		var got []string
		for _, d := range diagnostics(t, outputOf(t, dir, "go", "vet", "-vettool="+tool, "-json", flag, ".")) {
			for _, fix := range d.Fixes {
				got = append(got, fix.Message)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("with %s the fixes are %q, want %q", flag, got, want)
		}
	}
}

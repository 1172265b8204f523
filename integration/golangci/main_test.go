package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain lets the test binary stand in as golangci-lint, which saves linking it twice.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"golangci-lint": main})
}

func TestPlugin(t *testing.T) {
	exampleConfig, err := filepath.Abs("../../examples/ci/golangci.yml")
	if err != nil {
		t.Fatal(err)
	}
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	// The standard library's facts are shared. A script's own packages differ by their directory.
	lintCache := t.TempDir()
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/scripts",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLE_CONFIG", exampleConfig)
			env.Setenv("GOCACHE", strings.TrimSpace(string(goCache)))
			env.Setenv("GOLANGCI_LINT_CACHE", lintCache)
			return nil
		},
	})
}

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	// The command itself starts here too, and must keep the cache that its script gave it.
	if filepath.Base(os.Args[0]) != "lifecyclelint" {
		_ = os.Setenv("LIFECYCLELINT_CACHE", "off")
	}
	testscript.Main(m, map[string]func(){"lifecyclelint": main})
}

// TestScripts runs the real command through each script in the top-level testdata.
func TestScripts(t *testing.T) {
	caches, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	tool, err := exec.LookPath("lifecyclelint")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("..", "..", "testdata"),
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("TOOL", tool)
			env.Setenv("GOCACHE", strings.TrimSpace(string(caches)))
			env.Setenv("GOMODCACHE", filepath.Join(env.WorkDir, ".modcache"))
			env.Setenv("LIFECYCLELINT_CACHE", filepath.Join(env.WorkDir, ".cache"))
			env.Setenv("GOFLAGS", "-modcacherw")
			env.Setenv("GOPROXY", "off")
			env.Setenv("GOTOOLCHAIN", "local")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "replace": replace},
	})
}

// status runs lifecyclelint and checks its exact exit status: status N ARGS...
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(ts.Getenv("TOOL"), args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// replace edits a file in place: replace FILE OLD NEW, with Go's escapes in OLD and NEW.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	unescape := func(text string) string {
		text, err := strconv.Unquote(fmt.Sprintf(`"%s"`, strings.ReplaceAll(text, `"`, `\"`)))
		ts.Check(err)
		return text
	}
	text, old := ts.ReadFile(args[0]), unescape(args[1])
	if !strings.Contains(text, old) {
		ts.Fatalf("%s does not contain %q", args[0], old)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, old, unescape(args[2]))), 0o600))
}

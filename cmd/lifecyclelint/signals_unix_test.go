//go:build unix

package main

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
)

// A named pipe that is never written to holds the command at a known point: in reading
// its baseline, where nothing watches the context, or in the C compiler that go list runs.
func TestASignalEndsAStuckRunAndLeavesNoFile(t *testing.T) {
	for _, sent := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		for _, args := range [][]string{{"-baseline", "pipe"}, {"-fix"}} {
			t.Run(sent.String()+args[0], func(t *testing.T) {
				t.Parallel()
				interrupt(t, sent, args)
			})
		}
	}
}

func interrupt(t *testing.T, sent syscall.Signal, args []string) {
	if signal.Ignored(sent) {
		t.Skip("the command would inherit that this signal is ignored")
	}
	dir := testtree.New(t, "-- go.mod --\nmodule m\n-- a.go --\npackage m\nimport \"C\"\n")
	pipe, compiler, scratch := filepath.Join(dir, "pipe"), filepath.Join(dir, "cc"), t.TempDir()
	testtree.Write(t, compiler, "#!/bin/sh\nread -r line <'"+pipe+"'\n")
	if err := errors.Join(syscall.Mkfifo(pipe, 0o600), os.Chmod(compiler, 0o700)); err != nil {
		t.Fatal(err)
	}
	lint := exec.CommandContext(t.Context(), "lifecyclelint", args...)
	lint.Dir = dir
	lint.Env = append(lint.Environ(), "TMPDIR="+scratch, "CGO_ENABLED=1", "CC="+compiler)
	if err := lint.Start(); err != nil {
		t.Fatal(err)
	}
	writer, err := os.OpenFile(pipe, os.O_WRONLY, 0) // returns once there is a reader
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = writer.Close() }()
	if err := lint.Process.Signal(sent); err != nil {
		t.Fatal(err)
	}
	if err := lint.Wait(); lint.ProcessState.ExitCode() != 2 {
		t.Errorf("the command ended with %v, want status 2", err)
	}
	if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// builtLinter is this checkout's linter, built once for all tests.
var builtLinter string

func TestMain(m *testing.M) {
	scratch, err := os.MkdirTemp("", "evaluation-test-")
	if err == nil {
		defer func() { _ = os.RemoveAll(scratch) }()
		builtLinter, err = linterBinary(context.Background(), "", scratch)
	}
	if err == nil {
		err = os.Setenv("LIFECYCLELINT_CACHE", "off")
	}
	if err != nil {
		panic(fmt.Sprint("setting up: ", err))
	}
	m.Run()
}

// A world is a folder of clones and a set of manifests, both empty at first.
type world struct {
	t                        *testing.T
	clones, trees, manifests string
}

func newWorld(t *testing.T) world {
	t.Helper()
	w := world{t, t.TempDir(), t.TempDir(), t.TempDir()}
	for _, file := range []string{repositoriesFile, labelsFile, bugsFile, faultsFile, untunedFile} {
		write(t, filepath.Join(w.manifests, file), "[]")
	}
	return w
}

func setManifest[T any](w world, file string, entries ...T) {
	w.t.Helper()
	data, err := json.Marshal(entries)
	if err != nil {
		w.t.Fatal(err)
	}
	write(w.t, filepath.Join(w.manifests, file), string(data))
}

// commit writes files into the repository at a folder among the clones, and returns the new commit.
func (w world) commit(folder string, files map[string]string) string {
	w.t.Helper()
	for name, text := range files {
		write(w.t, filepath.Join(w.clones, folder, name), text)
	}
	w.git(folder, "init")
	w.git(folder, "add", ".")
	w.git(folder, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "change")
	return w.git(folder, "rev-parse", "HEAD")
}

func (w world) git(folder string, args ...string) string {
	w.t.Helper()
	cmd := exec.CommandContext(w.t.Context(), "git", args...)
	cmd.Dir = filepath.Join(w.clones, folder)
	cmd.Env = append(cmd.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := output(cmd)
	if err != nil {
		w.t.Fatal(err)
	}
	return strings.TrimSpace(string(out))
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

type transcript struct {
	t              *testing.T
	stdout, stderr string
}

func (w world) run(wantStatus int, args ...string) transcript {
	w.t.Helper()
	var stdout, stderr strings.Builder
	common := []string{"-lint", builtLinter, "-clones", w.clones, "-trees", w.trees, "-manifests", w.manifests}
	if status := run(w.t.Context(), append(common, args...), &stdout, &stderr); status != wantStatus {
		w.t.Fatalf("exit status %d, want %d\n%s%s", status, wantStatus, &stdout, &stderr)
	}
	return transcript{w.t, stdout.String(), stderr.String()}
}

func (r transcript) wantOut(parts ...string) { r.t.Helper(); wantParts(r.t, r.stdout, parts) }
func (r transcript) wantErr(parts ...string) { r.t.Helper(); wantParts(r.t, r.stderr, parts) }

// wantParts checks that text holds the parts, in their order.
func wantParts(t *testing.T, text string, parts []string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, text)
		}
	}
}

package install

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

const (
	checkout   = "../.."
	modulePath = "github.com/lifecyclelint/lifecyclelint"
)

// TestInstall runs the scripts offline, against a snapshot of the checkout that
// is published twice: as v0.1.0 in a module proxy, and as v0.2.0 in a git repository.
func TestInstall(t *testing.T) {
	output(t, checkout, "go", "mod", "download")
	repository := snapshot(t, "v0.2.0")
	dependencies := filepath.Join(output(t, ".", "go", "env", "GOMODCACHE"), "cache", "download")
	variables := []string{
		"REPOSITORY=" + repository,
		"GOPROXY=file://" + publish(t, repository, "v0.1.0") + ",file://" + dependencies,
		"GOSUMDB=off", // both proxies are local directories
		// A module cache of its own keeps these made-up versions out of the user's.
		"GOMODCACHE=" + t.TempDir(),
		"GOCACHE=" + output(t, ".", "go", "env", "GOCACHE"),
		"GOFLAGS=-modcacherw -trimpath",
		"GOTOOLCHAIN=local",
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"action": runAction},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, variables...)
			env.Setenv("LIFECYCLELINT_CACHE", filepath.Join(env.WorkDir, "cache"))
			env.Setenv("GOBIN", filepath.Join(env.WorkDir, "bin"))
			return os.CopyFS(filepath.Join(env.WorkDir, "project"), os.DirFS("testdata/project"))
		},
	})
}

// snapshot commits the checkout's files, as they are now, to a new repository.
func snapshot(t *testing.T, tag string) string {
	t.Helper()
	dir := t.TempDir()
	output(t, dir, "git", "init", "--quiet")
	output(t, checkout, "git", "--git-dir", filepath.Join(dir, ".git"), "--work-tree", ".", "add", "--all")
	output(t, dir, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "--no-gpg-sign", "--message", "Snapshot")
	output(t, dir, "git", "reset", "--quiet", "--hard")
	output(t, dir, "git", "tag", "--no-sign", tag)
	return dir
}

// publish makes a module proxy that serves the repository's head. It fails, as
// the public proxy would, if one file has a name that a module may not hold.
func publish(t *testing.T, repository, version string) string {
	t.Helper()
	var archive bytes.Buffer
	if err := zip.CreateFromVCS(&archive, module.Version{Path: modulePath, Version: version}, repository, "HEAD", ""); err != nil {
		t.Fatal(err)
	}
	dir := modulePath + "/@v/"
	proxy := t.TempDir()
	err := os.CopyFS(proxy, fstest.MapFS{
		dir + "list":            {Data: []byte(version + "\n")},
		dir + version + ".info": {Data: []byte(`{"Version":"` + version + `"}`)},
		dir + version + ".mod":  {Data: []byte(output(t, repository, "git", "show", "HEAD:go.mod") + "\n")},
		dir + version + ".zip":  {Data: archive.Bytes()},
	})
	if err != nil {
		t.Fatal(err)
	}
	return proxy
}

func output(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), name, args...)
	command.Dir, command.Stderr = dir, &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

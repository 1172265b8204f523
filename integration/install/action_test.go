package install

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v4"
)

// TestActionlint points the example workflow at a local copy of the action,
// which makes actionlint check the action's metadata and the inputs given to it.
func TestActionlint(t *testing.T) {
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(checkout, name))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	workflow := read("examples/ci/workflow.yml")
	uses := regexp.MustCompile(`lifecyclelint/lifecyclelint@\S+`)
	if !uses.Match(workflow) {
		t.Fatal("the example workflow does not use the action")
	}
	dir := t.TempDir()
	err := os.CopyFS(dir, fstest.MapFS{
		"action/action.yml":             {Data: read("action.yml")},
		".github/workflows/example.yml": {Data: workflow},
		".github/workflows/local.yml":   {Data: uses.ReplaceAll(workflow, []byte("./action"))},
	})
	if err != nil {
		t.Fatal(err)
	}
	output(t, dir, "git", "init", "--quiet")
	output(t, dir, output(t, ".", "go", "tool", "-n", "actionlint"))
}

// runAction is the script command "action [INPUT=VALUE...]". It runs the steps of
// action.yml as GitHub documents it: each in bash, until one fails.
// Of a step that uses the cache action, it only notes the path, in $CACHED.
func runAction(script *testscript.TestScript, wantFailure bool, args []string) {
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				Env  map[string]string
				Run  string
				With struct{ Path string }
			}
		}
	}
	repository := script.Getenv("REPOSITORY")
	script.Check(yaml.Unmarshal([]byte(script.ReadFile(filepath.Join(repository, "action.yml"))), &action))
	expressions := make(map[string]string)
	for name, input := range action.Inputs {
		expressions["${{ inputs."+name+" }}"] = input.Default
	}
	for _, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		expressions["${{ inputs."+name+" }}"] = value
	}

	script.Setenv("GITHUB_ACTION_PATH", repository)
	script.Setenv("GITHUB_WORKSPACE", script.MkAbs("."))
	script.Setenv("RUNNER_TEMP", script.Getenv("TMPDIR"))
	var err error
	for _, step := range action.Runs.Steps {
		if step.Run == "" {
			script.Setenv("CACHED", strings.ReplaceAll(step.With.Path, "${{ runner.temp }}", script.Getenv("RUNNER_TEMP")))
			continue
		}
		for name, expression := range step.Env {
			script.Setenv(name, expressions[expression])
		}
		if err = script.Exec("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run); err != nil {
			break
		}
	}
	if failed := err != nil; failed != wantFailure {
		script.Fatalf("the action ended with error %v; want failure: %t", err, wantFailure)
	}
}

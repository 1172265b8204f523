// Package sarif_test checks the command's SARIF against the 2.1.0 schema.
package sarif_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/xeipuuv/gojsonschema"
)

const probe = `package probe

import "time"

func Run(work func() error) error {
	größe := make(chan error)
	go func() { größe <- work() }()
	select {
	case err := <-größe:
		return err
	case <-time.After(time.Second):
		return nil
	}
}
`

func TestTheLogIsValid(t *testing.T) {
	t.Setenv("LIFECYCLELINT_CACHE", "off")
	tool := filepath.Join(t.TempDir(), "lifecyclelint.exe")
	goCommand(t, "build", "-C", filepath.Join("..", ".."), "-o", tool, "./cmd/lifecyclelint")
	repository := t.TempDir()
	for name, content := range map[string]string{
		".git/HEAD":             "",
		"op/go.mod":             "module example.com/op\n\ngo 1.26\n",
		"op/probe/my probe.go":  probe,
		"op/clean/clean.go":     "package clean\n",
		"op/broken/illtyped.go": "package broken\n\nvar _ int = \"\"\n",
	} {
		path := filepath.Join(repository, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	schema := loadSchema(t)

	for pattern, status := range map[string]int{"./clean": 0, "./probe": 1, "./...": 2} {
		lint := exec.CommandContext(t.Context(), tool, "-C", filepath.Join(repository, "op"), "-format", "sarif", pattern)
		log, err := lint.Output()
		if lint.ProcessState.ExitCode() != status {
			t.Fatalf("%s: %v, want status %d", pattern, err, status)
		}
		verdict, err := schema.Validate(gojsonschema.NewBytesLoader(log))
		if err != nil || !verdict.Valid() {
			t.Fatalf("%s: %v %v\n%s", pattern, err, verdict, log)
		}
		report, err := sarif.FromBytes(log)
		if err != nil {
			t.Fatal(err)
		}
		results := report.Runs[0].Results
		if len(results) != min(status, 1) {
			t.Fatalf("%s: %d results", pattern, len(results))
		}
		for _, result := range results {
			uri := *result.Locations[0].PhysicalLocation.ArtifactLocation.URI
			if uri != "op/probe/my%20probe.go" || len(result.CodeFlows) != 1 || len(result.Fixes) != 1 {
				t.Errorf("%s: want a result in op/probe with a code flow and a fix, got\n%s", pattern, log)
			}
		}
	}
}

// loadSchema takes the schema from go-sarif's source. Its own Validate checks
// a log only after decoding it, which drops unknown keys and adds missing ones.
func loadSchema(t *testing.T) *gojsonschema.Schema {
	dir := goCommand(t, "list", "-f", "{{.Dir}}", "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif")
	source, err := os.ReadFile(filepath.Join(dir, "schema.go"))
	if err != nil {
		t.Fatal(err)
	}
	schema, err := gojsonschema.NewSchema(gojsonschema.NewBytesLoader(regexp.MustCompile(`(?s)\{.*\}`).Find(source)))
	if err != nil {
		t.Fatal(err)
	}
	if verdict, err := schema.Validate(gojsonschema.NewStringLoader(`{"version": "2.1.0", "runs": [{}]}`)); err != nil || verdict.Valid() {
		t.Fatalf("the schema accepts a run without a tool: %v", err)
	}
	return schema
}

func goCommand(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(out))
}

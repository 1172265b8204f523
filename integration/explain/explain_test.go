package explain

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// An explanation is what is expected of the largest group.
type explanation struct {
	count                  int
	line, rule, dependency string
}

func TestDumps(t *testing.T) {
	linter := filepath.Join(t.TempDir(), "lifecyclelint")
	build := exec.CommandContext(t.Context(), "go", "build", "-C", "../..", "-o", linter, "./cmd/lifecyclelint")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the linter: %v\n%s", err, out)
	}
	stranded := explanation{3, "leaky.go:7", "unguardedsend", ""}
	tests := map[string]struct {
		module, command, experiment string
		want                        explanation
	}{
		"goleak":         {"leaky", "test -run ^TestGoleak$", "", stranded},
		"goleak in JSON": {"leaky", "test -json -run ^TestGoleak$", "", stranded},
		"leaktest":       {"leaky", "test -v -run ^TestLeaktest$", "", stranded},
		"leak made by the test": {"leaky", "test -run ^TestNoStop$", "",
			explanation{2, "leaky_test.go:50", "unreachablestop", ""}},
		"goroutineleak, trimmed": {"leaky", "test -trimpath -run ^TestLeakProfile$", "goroutineleakprofile", stranded},
		"controller-runtime": {"operator", "run .", "",
			explanation{3, "runnable_group.go:227", "unguardedsend", "sigs.k8s.io/controller-runtime v0.21.0"}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join("testdata", test.module)
			program := exec.CommandContext(t.Context(), "go", strings.Fields(test.command)...)
			program.Dir, program.Env = dir, append(os.Environ(), "GOEXPERIMENT="+test.experiment)
			dump, _ := program.CombinedOutput() // the tests are meant to fail
			if got, report := explain(t, linter, dir, dump); got != test.want {
				t.Errorf("got %+v, want %+v\n%s\nfrom\n%s", got, test.want, report, dump)
			}
		})
	}
}

func explain(t *testing.T, linter, dir string, dump []byte) (explanation, []byte) {
	t.Helper()
	command := exec.CommandContext(t.Context(), linter, "explain", "-C", dir, "-json", "-")
	var stderr strings.Builder
	command.Stdin, command.Stderr = bytes.NewReader(dump), &stderr
	out, err := command.Output()
	var report struct {
		Groups []struct {
			Count  int
			Causes []struct{ Rule, Posn, Dependency string }
		}
	}
	if command.ProcessState.ExitCode() != 1 || json.Unmarshal(out, &report) != nil ||
		len(report.Groups[0].Causes) != 1 {
		t.Fatalf("want exit status 1 and one cause, got %v\n%s%s\nfrom\n%s", err, &stderr, out, dump)
	}
	cause := report.Groups[0].Causes[0]
	line := filepath.Base(cause.Posn[:strings.LastIndex(cause.Posn, ":")])
	return explanation{report.Groups[0].Count, line, cause.Rule, cause.Dependency}, out
}

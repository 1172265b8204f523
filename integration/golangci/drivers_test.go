package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// Every driver's findings are brought into this form, with the file relative to the module.
var findingPattern = regexp.MustCompile(`^(.+:\d+):\d+: .+ \((\w+)\)$`)

func TestThreeDriversAgree(t *testing.T) {
	cases, err := txtar.ParseFile("testdata/cases.txtar")
	if err != nil {
		t.Fatal(err)
	}
	tool := filepath.Join(t.TempDir(), "lifecyclelint")
	run(t, "../..", 0, "go", "build", "-o", tool, "./cmd/lifecyclelint")
	t.Setenv("GOLANGCI_LINT_CACHE", t.TempDir())

	for _, strict := range []bool{false, true} {
		strictFlag := fmt.Sprint("-strict=", strict)
		t.Run(strictFlag[1:], func(t *testing.T) {
			// A new directory has new cache keys, so go vet cannot replay an earlier run.
			dir := unpack(t, cases)
			standalone := analysisFindings(t, dir, run(t, dir, 1, tool, "-json", strictFlag, "./..."))
			if got, want := linesAndRules(t, standalone), marked(cases, strict); !slices.Equal(got, want) {
				t.Errorf("the command reports\n%s\nand the cases want\n%s", strings.Join(standalone, "\n"), strings.Join(want, "\n"))
			}
			for _, cache := range []string{"cold", "warm"} {
				others := map[string][]string{
					"go vet":        analysisFindings(t, dir, run(t, dir, 0, "go", "vet", "-vettool="+tool, "-json", strictFlag, "./...")),
					"golangci-lint": golangciFindings(t, dir, strict),
				}
				for driver, got := range others {
					if !slices.Equal(got, standalone) {
						t.Errorf("%s, with a %s cache, reports\n%s\nand the command\n%s",
							driver, cache, strings.Join(got, "\n"), strings.Join(standalone, "\n"))
					}
				}
			}
		})
	}
}

// marked lists the findings that the cases ask for, as "file:line rule".
func marked(cases *txtar.Archive, strict bool) []string {
	marker := regexp.MustCompile(`/[/*] (want|strict) (\w+)`)
	var want []string
	for _, file := range cases.Files {
		for i, line := range strings.Split(string(file.Data), "\n") {
			if match := marker.FindStringSubmatch(line); match != nil && (strict || match[1] == "want") {
				want = append(want, fmt.Sprintf("%s:%d %s", file.Name, i+1, match[2]))
			}
		}
	}
	slices.Sort(want)
	return want
}

func linesAndRules(t *testing.T, findings []string) []string {
	t.Helper()
	short := make([]string, len(findings))
	for i, finding := range findings {
		match := findingPattern.FindStringSubmatch(finding)
		if match == nil {
			t.Fatalf("%q does not match %s", finding, findingPattern)
		}
		short[i] = match[1] + " " + match[2]
	}
	slices.Sort(short)
	return short
}

// analysisFindings reads the JSON of go/analysis: one tree from the command, several from go vet.
func analysisFindings(t *testing.T, dir string, output []byte) []string {
	t.Helper()
	var findings []string
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var tree map[string]map[string][]struct{ Posn, Message string }
		if err := decoder.Decode(&tree); err != nil {
			t.Fatalf("%v in:\n%s", err, output)
		}
		for _, rules := range tree {
			for _, diagnostics := range rules {
				for _, diagnostic := range diagnostics {
					findings = append(findings, relative(dir, diagnostic.Posn)+": "+diagnostic.Message)
				}
			}
		}
	}
	slices.Sort(findings)
	return findings
}

func golangciFindings(t *testing.T, dir string, strict bool) []string {
	t.Helper()
	example, err := os.ReadFile("../../examples/ci/golangci.yml")
	if err != nil {
		t.Fatal(err)
	}
	config := bytes.Replace(example, []byte("strict: false"), fmt.Append(nil, "strict: ", strict), 1)
	if err := os.WriteFile(filepath.Join(dir, ".golangci.yml"), config, 0o666); err != nil {
		t.Fatal(err)
	}
	output := run(t, dir, 1, "golangci-lint", "run", "--allow-parallel-runners", "--enable-only=lifecyclelint",
		"--output.json.path=stdout", "--show-stats=false", "./...")
	var report struct {
		Issues []struct {
			Text string
			Pos  token.Position
		}
	}
	if err := json.Unmarshal(output, &report); err != nil {
		t.Fatalf("%v in:\n%s", err, output)
	}
	steps := regexp.MustCompile(`( \(\w+\)) \[.*\]$`)
	var findings []string
	for _, issue := range report.Issues {
		findings = append(findings, relative(dir, issue.Pos.String())+": "+steps.ReplaceAllString(issue.Text, "$1"))
	}
	slices.Sort(findings)
	return findings
}

func relative(dir, position string) string {
	return filepath.ToSlash(strings.TrimPrefix(position, dir+string(filepath.Separator)))
}

func unpack(t *testing.T, archive *txtar.Archive) string {
	t.Helper()
	files, err := txtar.FS(archive)
	if err != nil {
		t.Fatal(err)
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

// run returns what a command prints on standard output, and checks its exit status.
func run(t *testing.T, dir string, wantStatus int, name string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), name, args...)
	command.Dir, command.Stderr = dir, &stderr
	command.Env = append(command.Environ(), "LIFECYCLELINT_CACHE=off")
	stdout, err := command.Output()
	if status := command.ProcessState.ExitCode(); status != wantStatus {
		t.Fatalf("%s: exit status %d (%v), want %d\n%s%s", command, status, err, wantStatus, stdout, &stderr)
	}
	return stdout
}

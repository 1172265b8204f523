package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"

	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
	"github.com/lifecyclelint/lifecyclelint/passes"
)

// A diagnostic is one entry of the JSON that all three drivers print.
type diagnostic struct {
	Posn, Message string
	Related       []struct{ Posn, Message string }
	Fixes         []struct {
		Message string
		Edits   []struct {
			Filename, New string
			Start, End    int
		}
	} `json:"suggested_fixes"`
}

// The standalone driver skips most of the work on dependencies. It must still find
// just what is found by go/analysis's own driver, which skips nothing, and by go vet.
func TestDriversAgree(t *testing.T) {
	archive := testtree.Read(t, filepath.Join("testdata", "drivers.txtar"))
	dir := testtree.New(t, archive)

	// Only app is matched, so the other packages are loaded as dependencies.
	lean := diagnostics(t, outputOf(t, dir, "lifecyclelint", "-json", "./app/..."))
	var places []string
	for _, d := range lean {
		file, _ := filepath.Rel(dir, regexp.MustCompile(`:\d+$`).ReplaceAllString(d.Posn, ""))
		places = append(places, filepath.ToSlash(file)+" "+d.Message[strings.LastIndex(d.Message, "("):])
	}
	slices.Sort(places)
	if want := marked(archive); !slices.Equal(places, want) {
		t.Errorf("findings at\n%q, want\n%q", places, want)
	}

	tool, err := exec.LookPath("lifecyclelint")
	if err != nil {
		t.Fatal(err)
	}
	for name, output := range map[string][]byte{
		"checker": plainDriver(t, dir, "./app/..."),
		"go vet":  outputOf(t, dir, "go", "vet", "-vettool="+tool, "-json", "./app/..."),
	} {
		if got, want := fmt.Sprintf("%+v", diagnostics(t, output)), fmt.Sprintf("%+v", lean); got != want {
			t.Errorf("%s found\n%s\nbut the standalone command found\n%s", name, got, want)
		}
	}
}

// marked returns "FILE:LINE (RULE)" for each "// want RULE" in an archive.
func marked(archive string) []string {
	var places []string
	for _, file := range txtar.Parse([]byte(archive)).Files {
		for i, line := range strings.Split(string(file.Data), "\n") {
			if _, rule, ok := strings.Cut(line, "// want "); ok {
				places = append(places, fmt.Sprintf("%s:%d (%s)", file.Name, i+1, rule))
			}
		}
	}
	slices.Sort(places)
	return places
}

func plainDriver(t *testing.T, dir, pattern string) []byte {
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax | packages.NeedModule, Dir: dir, Tests: true}, pattern)
	if err != nil {
		t.Fatal(err)
	}
	analyzers, err := passes.New(passes.Config{})
	if err != nil {
		t.Fatal(err)
	}
	graph, err := checker.Analyze(analyzers, loaded, nil)
	if err != nil {
		t.Fatal(err)
	}
	var output bytes.Buffer
	if err := graph.PrintJSON(&output); err != nil {
		t.Fatal(err)
	}
	return output.Bytes()
}

// outputOf runs a command that may exit with 1 for its findings.
func outputOf(t *testing.T, dir, name string, args ...string) []byte {
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Stderr = dir, t.Output()
	output, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != 1 {
		t.Fatalf("%s: %v", name, err)
	}
	return output
}

// diagnostics flattens a stream of JSON trees, and drops what test variants repeat.
func diagnostics(t *testing.T, output []byte) []diagnostic {
	var all []diagnostic
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var tree map[string]map[string][]diagnostic
		if err := decoder.Decode(&tree); err != nil {
			t.Fatalf("%v in\n%s", err, output)
		}
		for _, byRule := range tree {
			for _, found := range byRule {
				all = append(all, found...)
			}
		}
	}
	compare := func(a, b diagnostic) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }
	slices.SortFunc(all, compare)
	return slices.CompactFunc(all, func(a, b diagnostic) bool { return compare(a, b) == 0 })
}

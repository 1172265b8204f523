package ruletest

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
)

//go:embed testdata/module.txtar
var module string

// A source is a file of a case, whose lines remember where they stood before a rewrite.
type source struct {
	name  string
	lines []line
}

type line struct{ text, origin string }

func newSource(name, text string) source {
	s := source{name: name}
	for i, text := range strings.Split(text, "\n") {
		s.lines = append(s.lines, line{text, fmt.Sprintf("%s:%d", name, i+1)})
	}
	return s
}

func (s source) text() string {
	var text strings.Builder
	for _, l := range s.lines {
		text.WriteString(l.text + "\n")
	}
	return text.String()
}

// readCases returns the files in the archives of dir, by case.
func readCases(t *testing.T, dir string) map[string][]source {
	t.Helper()
	archives, err := filepath.Glob(filepath.Join(dir, "*.txtar"))
	if err != nil || len(archives) == 0 {
		t.Fatalf("no archives in %s (error: %v)", dir, err)
	}
	cases := map[string][]source{}
	for _, archive := range archives {
		for _, file := range txtar.Parse([]byte(testtree.Read(t, archive))).Files {
			name, rest, _ := strings.Cut(file.Name, "/")
			if slices.ContainsFunc(cases[name], func(s source) bool { return s.name == rest }) {
				t.Fatalf("%s: another case has a file named %s", archive, file.Name)
			}
			cases[name] = append(cases[name], newSource(rest, string(file.Data)))
		}
	}
	return cases
}

func writeCases(t *testing.T, dir string, cases map[string][]source) {
	t.Helper()
	for name, files := range cases {
		for _, file := range files {
			testtree.Write(t, filepath.Join(dir, name, file.name), file.text())
		}
	}
}

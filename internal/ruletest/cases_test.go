package ruletest

import (
	"path"
	"path/filepath"
	"strings"
	"testing"
)

// allCases returns the cases of every rule, by RULE/CASE, fit to be written to a folder of the module.
func allCases(t *testing.T, folder string) map[string][]source {
	t.Helper()
	dirs, err := filepath.Glob(filepath.Join("..", "..", "passes", "*", "testdata", "cases"))
	if err != nil {
		t.Fatal(err)
	}
	cases := map[string][]source{}
	for _, dir := range dirs {
		rule := filepath.Base(filepath.Join(dir, "..", ".."))
		for name, files := range readCases(t, dir) {
			for _, file := range files {
				file.replace(`"cases/`+rule+"/", `"cases/`+folder+"/"+rule+"/")
			}
			cases[path.Join(rule, name)] = files
		}
	}
	return cases
}

func (s source) replace(old, text string) {
	for i := range s.lines {
		s.lines[i].text = strings.ReplaceAll(s.lines[i].text, old, text)
	}
}

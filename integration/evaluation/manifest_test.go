package main

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func projectManifests(t *testing.T) manifests {
	t.Helper()
	m, err := loadManifests("manifests")
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestManifestsAreConsistent(t *testing.T) {
	m := projectManifests(t)
	var rules []string
	for _, l := range m.labels {
		rules = append(rules, l.Rule)
		if l.Verdict == verdictNone {
			t.Errorf("%s has no label", l)
		}
	}
	for _, b := range m.bugs {
		rules = append(rules, b.Rules...)
	}
	for _, f := range m.faults {
		rules = append(rules, f.Rules...)
	}
	slices.Sort(rules)
	for _, rule := range slices.Compact(rules) {
		if _, err := os.Stat(filepath.Join("..", "..", "passes", rule)); err != nil {
			t.Errorf("%s is not a rule: %v", rule, err)
		}
	}
	if n := len(filter(m.bugs, func(b bug) bool { return b.Founding })); n != 8 {
		t.Errorf("%d founding bugs, want 8", n)
	}
}

// Once the rules have been tuned on a repository, its first measurement cannot be made again.
func TestFirstUntunedMeasurementIsKept(t *testing.T) {
	got := map[verdict]int{}
	for _, record := range filter(projectManifests(t).untuned, func(m measurement) bool { return m.Linter == "9ecd1c3" }) {
		for _, l := range record.Findings {
			got[l.Verdict]++
		}
	}
	if want := (map[verdict]int{verdictTrue: 8, verdictHarmless: 10, verdictFalse: 15}); !maps.Equal(got, want) {
		t.Errorf("recorded labels are %v, want %v", got, want)
	}
}

func TestBadManifests(t *testing.T) {
	const entry = `{"repository":"a/b","file":"a.go","line":1,"rule":"donespin","label":"true","reason":"r"}`
	edited := func(from, to string) string { return "[" + strings.Replace(entry, from, to, 1) + "]" }
	for _, test := range []struct{ file, text, want string }{
		{labelsFile, "[\n\n" + entry + ",]", "labels.json:3: invalid character"},
		{labelsFile, edited("reason", "raeson"), `entry 1: json: unknown field "raeson"`},
		{labelsFile, edited("true", "maybe"), "a/b a.go:1 donespin: label must be"},
		{labelsFile, edited(`"r"`, `""`), "a label needs a reason"},
		{labelsFile, "[" + entry + "]", "its repository is not in repositories.json"},
		{labelsFile, "[" + entry + "," + entry + "]", "it is listed twice"},
		{repositoriesFile, `[{"repository":"a/b","commit":"main"}]`, "commit must be a full hash"},
		{repositoriesFile, `[{"repository":"a/b","dir":"../c"}]`, "dir must be a clean path"},
		{bugsFile, `[{"name":"x","buggy":{"sites":[{"file":"a.go","start":2,"end":1}]}}]`, "x: a site needs"},
		{faultsFile, `[{"name":"x"}]`, "x: it needs an edit"},
		{faultsFile, `[{"edits":[{"start":1,"end":2},{"start":2,"end":2}]}]`, "its edits overlap"},
		{faultsFile, `[{"edits":[{"parts":[{"text":"a","length":1}]}]}]`, "a part needs either"},
	} {
		t.Run(test.want, func(t *testing.T) {
			w := newWorld(t)
			write(t, filepath.Join(w.manifests, test.file), test.text)
			w.run(exitFailed).wantErr(test.want)
		})
	}
}

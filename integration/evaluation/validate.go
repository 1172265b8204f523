package main

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
)

var (
	repositoryName = regexp.MustCompile(`^[\w-]+/[\w.-]+$`)
	commitHash     = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// A validator collects every problem, so that one run shows them all.
type validator struct {
	entry    string // the one being checked
	seen     map[string]bool
	problems []string
}

func (m manifests) validate() error {
	v := validator{seen: map[string]bool{}}
	for _, r := range m.repositories {
		v.begin(repositoriesFile, r.Repository)
		v.target(r.target)
		v.require(r.Repository == standardLibrary || commitHash.MatchString(r.Commit), "commit must be a full hash")
		v.require(r.Lines > 0, "lines must be positive")
	}
	for _, l := range m.labels {
		v.begin(labelsFile, l.String())
		v.label(l)
		listed := slices.ContainsFunc(m.repositories, func(r repository) bool { return r.Repository == l.Repository })
		v.require(listed, "its repository is not in "+repositoriesFile)
	}
	for _, b := range m.bugs {
		v.begin(bugsFile, b.Name)
		v.target(b.target)
		v.require(b.Name != "" && b.Description != "" && len(b.Rules) > 0, "it needs a name, a description and a rule")
		v.require(len(b.Buggy.Sites) > 0, "the buggy commit needs a site")
		v.version(b.Buggy)
		v.version(b.Fixed)
	}
	for _, f := range m.faults {
		v.begin(faultsFile, f.Name)
		v.fault(f)
	}
	for _, record := range m.untuned {
		v.begin(untunedFile, record.Repository)
		v.require(commitHash.MatchString(record.Commit), "commit must be a full hash")
		v.require(record.Linter != "" && record.Lines > 0, "it needs the linter's commit and a line count")
		for _, l := range record.Findings {
			v.begin(untunedFile, l.String())
			v.label(l)
			v.require(l.Repository == record.Repository, "it stands under another repository")
			v.require(l.Verdict != verdictNone && !l.Absent, "a recorded finding is labelled, and never absent")
		}
	}
	if len(v.problems) > 0 {
		return fmt.Errorf("the manifests are inconsistent:\n\t%s", strings.Join(v.problems, "\n\t"))
	}
	return nil
}

func (v *validator) begin(file, name string) {
	v.entry = file + ": " + name
	v.require(!v.seen[v.entry], "it is listed twice")
	v.seen[v.entry] = true
}

func (v *validator) require(ok bool, problem string) {
	if !ok {
		v.problems = append(v.problems, v.entry+": "+problem)
	}
}

func (v *validator) target(t target) {
	v.require(t.Repository == standardLibrary || repositoryName.MatchString(t.Repository), "repository must be OWNER/NAME")
	v.require(fs.ValidPath(t.Dir), "dir must be a clean path inside the repository")
	v.require(len(t.Patterns) > 0, "it needs a pattern")
	for _, setting := range t.Env {
		v.require(strings.Contains(setting, "="), "env must hold KEY=VALUE")
	}
}

func (v *validator) label(l label) {
	v.require(fs.ValidPath(l.File) && l.Line > 0 && l.Rule != "", "it needs a relative file, a line and a rule")
	known := slices.Contains([]verdict{verdictTrue, verdictHarmless, verdictFalse, verdictNone}, l.Verdict)
	v.require(known, "label must be true, harmless, false or empty")
	v.require(l.Verdict == verdictNone || l.Reason != "", "a label needs a reason")
}

func (v *validator) version(ver version) {
	v.require(commitHash.MatchString(ver.Commit) || ver.Commit == "" && len(ver.Sites) == 0, "commit must be a full hash")
	for _, s := range ver.Sites {
		v.site(s)
	}
}

func (v *validator) site(s site) {
	v.require(fs.ValidPath(s.File) && 0 < s.Start && s.Start <= s.End, "a site needs a relative file and 0 < start <= end")
}

func (v *validator) fault(f fault) {
	v.target(f.target)
	v.require(commitHash.MatchString(f.Commit), "commit must be a full hash")
	v.require(f.Name != "" && f.Kind != "" && len(f.Rules) > 0, "it needs a name, a kind and a rule")
	v.require(len(f.Edits) > 0, "it needs an edit")
	for i, e := range f.Edits {
		v.site(e.site)
		overlaps := func(other edit) bool { return other.File == e.File && other.Start <= e.End && e.Start <= other.End }
		v.require(!slices.ContainsFunc(f.Edits[:i], overlaps), "its edits overlap")
		for _, p := range e.Parts {
			isText, isReference := p.Text != "" && p == part{Text: p.Text}, p.Text == "" && p.Offset >= 0 && p.Length > 0
			v.require(isText || isReference, "a part needs either text, or an offset and a length")
		}
	}
}

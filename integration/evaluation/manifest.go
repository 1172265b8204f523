package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

const (
	repositoriesFile = "repositories.json"
	labelsFile       = "labels.json"
	bugsFile         = "bugs.json"
	faultsFile       = "faults.json"
	untunedFile      = "untuned.json"

	// standardLibrary names a repository that needs no clone. Its commit is a Go version.
	standardLibrary = "std"
)

type manifests struct {
	repositories []repository
	labels       []label
	bugs         []bug
	faults       []fault
	untuned      []measurement
}

// A target says which packages of a repository to lint.
type target struct {
	Repository string   `json:"repository"` // OWNER/NAME
	Dir        string   `json:"dir"`        // of the module, in the repository
	Patterns   []string `json:"patterns"`
	Env        []string `json:"env,omitempty"` // KEY=VALUE, for the go command
}

// A repository is linted whole, for precision.
type repository struct {
	target
	Commit string `json:"commit"`
	Lines  int    `json:"lines"`
	Tuned  bool   `json:"tuned"`            // the rules were changed with its findings in view
	Sample string `json:"sample,omitempty"` // the untuned sample that it was drawn for
}

// A key identifies a finding. Messages and columns are left out, so that rewording a rule keeps its labels.
type key struct {
	Repository string `json:"repository"`
	File       string `json:"file"` // relative to the repository, with slashes
	Line       int    `json:"line"`
	Rule       string `json:"rule"`
}

func (k key) String() string {
	return fmt.Sprintf("%s %s:%d %s", k.Repository, k.File, k.Line, k.Rule)
}

func (k key) compare(other key) int {
	return cmp.Or(
		cmp.Compare(k.Repository, other.Repository),
		cmp.Compare(k.File, other.File),
		cmp.Compare(k.Line, other.Line),
		cmp.Compare(k.Rule, other.Rule),
	)
}

type verdict string

const (
	verdictTrue     verdict = "true"
	verdictHarmless verdict = "harmless"
	verdictFalse    verdict = "false"
	verdictNone     verdict = ""
)

// A label is the judgement of one finding.
type label struct {
	key
	Verdict verdict `json:"label"`
	Absent  bool    `json:"absent,omitempty"` // once reported, and now expected not to be
	Reason  string  `json:"reason"`
}

// A measurement is what the linter reported on a repository before anyone had seen its findings.
// It stands alone, so that no later change to the other manifests alters it.
type measurement struct {
	Repository string  `json:"repository"`
	Commit     string  `json:"commit"`
	Lines      int     `json:"lines"`
	Linter     string  `json:"linter"` // the commit of this project
	Findings   []label `json:"findings"`
}

// A bug is a known defect, for recall.
type bug struct {
	target
	Name        string   `json:"name"`
	Founding    bool     `json:"founding,omitempty"` // one of those that the linter was made to catch
	Sample      string   `json:"sample,omitempty"`
	Reference   string   `json:"reference"`
	Description string   `json:"description"`
	Rules       []string `json:"rules"` // any may report it; tables count it under the first
	Buggy       version  `json:"buggy"`
	Fixed       version  `json:"fixed"` // without sites if there is no fix, or silence there would prove nothing
}

// A fault is a safeguard to remove from working code, for recall.
type fault struct {
	target
	Name        string   `json:"name"`
	Sample      string   `json:"sample,omitempty"`
	Kind        string   `json:"kind"` // of safeguard; tables count by it
	Description string   `json:"description,omitempty"`
	Rules       []string `json:"rules"` // any may report it
	Commit      string   `json:"commit"`
	Edits       []edit   `json:"edits"`
}

// An edit replaces whole lines with its parts, and pads with empty lines.
type edit struct {
	site
	Parts []part `json:"parts,omitempty"`
}

// A part is either new text, or a reference to bytes of the intact file.
type part struct {
	Text   string `json:"text,omitempty"`
	Offset int    `json:"offset,omitempty"`
	Length int    `json:"length,omitempty"`
}

// A version is a commit, and the places where a report of the bug would stand in it.
type version struct {
	Commit string `json:"commit,omitempty"`
	Sites  []site `json:"sites,omitempty"`
}

// A site is a range of lines, both ends included.
type site struct {
	File  string `json:"file"`
	Start int    `json:"start"`
	End   int    `json:"end"`
}

func loadManifests(dir string) (manifests, error) {
	var m manifests
	err := errors.Join(
		readList(filepath.Join(dir, repositoriesFile), &m.repositories),
		readList(filepath.Join(dir, labelsFile), &m.labels),
		readList(filepath.Join(dir, bugsFile), &m.bugs),
		readList(filepath.Join(dir, faultsFile), &m.faults),
		readList(filepath.Join(dir, untunedFile), &m.untuned),
	)
	if err != nil {
		return m, err
	}
	return m, m.validate()
}

func readList[T any](path string, list *[]T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var entries []json.RawMessage
	if err := json.Unmarshal(data, &entries); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return fmt.Errorf("%s:%d: %w", path, 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
		}
		return fmt.Errorf("%s: %w", path, err)
	}
	*list = make([]T, len(entries))
	for i, entry := range entries {
		decoder := json.NewDecoder(bytes.NewReader(entry))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&(*list)[i]); err != nil {
			return fmt.Errorf("%s: entry %d: %w", path, i+1, err)
		}
	}
	return nil
}

// saveLabels writes the labels in order and one to a line, which keeps diffs short.
func saveLabels(dir string, labels []label) error {
	labels = slices.SortedFunc(slices.Values(labels), func(a, b label) int { return a.compare(b.key) })
	text := bytes.NewBufferString("[")
	encoder := json.NewEncoder(text)
	encoder.SetEscapeHTML(false)
	for i, l := range labels {
		if i > 0 {
			text.WriteString(",")
		}
		text.WriteString("\n")
		if err := encoder.Encode(l); err != nil {
			return err
		}
		text.Truncate(text.Len() - len("\n"))
	}
	text.WriteString("\n]\n")

	// A failed write must not cost the labels.
	path := filepath.Join(dir, labelsFile)
	if err := os.WriteFile(path+".new", text.Bytes(), 0o644); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

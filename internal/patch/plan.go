// Package patch turns the fixes of findings into new file contents, and writes or prints them.
package patch

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
)

// A Plan says what becomes of each fix, before anything is written.
type Plan struct {
	Files []*File
	// Fixed holds the findings whose fixes are in Files.
	Fixed []outcome.Finding
	// Deferred holds those whose fixes conflict with one in Fixed.
	Deferred []outcome.Finding
}

// A File is one file to rewrite.
type File struct {
	// Path has no symbolic links in it; Names are the paths by which packages know the file.
	Path     string
	Names    []string
	Old, New string
	edits    []outcome.Edit
}

// NewPlan merges the fixes of findings, each whole or not at all. Earlier findings win conflicts.
func NewPlan(findings []outcome.Finding) (*Plan, error) {
	plan := &Plan{}
	files := map[string]*File{}
	for _, finding := range findings {
		fix := finding.Fix
		if fix == nil || len(fix.Edits) == 0 {
			continue
		}
		path, err := filepath.EvalSymlinks(fix.File)
		if err != nil {
			return nil, err
		}
		file := files[path]
		if file == nil {
			file = &File{Path: path, Old: fix.Content}
			files[path] = file
			plan.Files = append(plan.Files, file)
		}
		if file.Old != fix.Content {
			return nil, errChanged(path)
		}
		if !slices.Contains(file.Names, fix.File) {
			file.Names = append(file.Names, fix.File)
		}
		if file.merge(fix.Edits) {
			plan.Fixed = append(plan.Fixed, finding)
		} else {
			plan.Deferred = append(plan.Deferred, finding)
		}
	}
	for _, file := range plan.Files {
		edited, err := apply(file.Old, file.edits)
		if err == nil {
			file.New, err = tidy(file.Old, edited)
		}
		if err != nil {
			return nil, fmt.Errorf("the fixes would break %s: %w", file.Path, err)
		}
	}
	plan.Files = slices.DeleteFunc(plan.Files, func(file *File) bool { return file.New == file.Old })
	return plan, nil
}

// Overlay returns the new contents by the names under which packages load them.
func (p *Plan) Overlay() map[string]string {
	overlay := map[string]string{}
	for _, file := range p.Files {
		overlay[file.Path] = file.New
		for _, name := range file.Names {
			overlay[name] = file.New
		}
	}
	return overlay
}

// merge adds the edits that the file does not have yet, unless one overlaps another.
// Different insertions at one point are all kept, in the order in which they came.
func (f *File) merge(edits []outcome.Edit) bool {
	merged := slices.Clone(f.edits)
	for _, edit := range edits {
		if slices.Contains(f.edits, edit) {
			continue
		}
		if slices.ContainsFunc(f.edits, func(other outcome.Edit) bool { return edit.Start < other.End && other.Start < edit.End }) {
			return false
		}
		merged = append(merged, edit)
	}
	slices.SortStableFunc(merged, outcome.CompareEdits)
	f.edits = merged
	return true
}

// apply makes edits, which are sorted, to text.
func apply(text string, edits []outcome.Edit) (string, error) {
	var result strings.Builder
	done := 0
	for _, edit := range edits {
		if edit.Start < done || edit.End > len(text) {
			return "", errors.New("the edits of one fix overlap")
		}
		result.WriteString(text[done:edit.Start])
		result.WriteString(edit.New)
		done = edit.End
	}
	return result.String() + text[done:], nil
}

package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// A changeKind is a way in which a run and the labels disagree.
type changeKind string

const (
	changeNew        changeKind = "new"        // reported, and not in the manifest
	changeReturned   changeKind = "returned"   // reported, although marked absent
	changeGone       changeKind = "gone"       // expected, and not reported
	changeUnlabelled changeKind = "unlabelled" // reported and in the manifest, but not yet judged
)

type change struct {
	label
	kind    changeKind
	message string // the linter's, unless the finding is gone
}

// A precision is the result of linting whole repositories.
type precision struct {
	repositories []repository // those that could be linted
	reported     []label
	changes      []change
}

func measurePrecision(ctx context.Context, l *linter, repositories []repository, labels []label) (precision, error) {
	var (
		result   precision
		failures []error
	)
	for _, r := range repositories {
		found, err := l.lint(ctx, r.target, r.Commit, levelDefault)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s is left out: %w", r.Repository, err))
			continue
		}
		result.add(r, found, labels)
	}
	slices.SortFunc(result.changes, func(a, b change) int { return a.compare(b.key) })
	return result, errors.Join(failures...)
}

// add compares the findings in one repository with its labels.
func (p *precision) add(r repository, found findings, labels []label) {
	p.repositories = append(p.repositories, r)
	unknown := maps.Clone(found)
	for _, l := range labels {
		if l.Repository != r.Repository {
			continue
		}
		delete(unknown, l.key)
		message, reported := found[l.key]
		if reported {
			p.reported = append(p.reported, l)
		}
		switch {
		case reported && l.Absent:
			p.changes = append(p.changes, change{l, changeReturned, message})
		case reported && l.Verdict == verdictNone:
			p.changes = append(p.changes, change{l, changeUnlabelled, message})
		case !reported && !l.Absent:
			p.changes = append(p.changes, change{l, changeGone, ""})
		}
	}
	for k, message := range unknown {
		p.reported = append(p.reported, label{key: k})
		p.changes = append(p.changes, change{label{key: k}, changeNew, message})
	}
}

// updated returns labels that expect what this run reported. No judgement is dropped or made up.
func (p *precision) updated(labels []label) []label {
	byKey := map[key]label{}
	for _, l := range labels {
		byKey[l.key] = l
	}
	for _, c := range p.changes {
		c.Absent = c.kind == changeGone
		if c.Absent && c.Verdict == verdictNone {
			delete(byKey, c.key)
		} else {
			byKey[c.key] = c.label
		}
	}
	return slices.Collect(maps.Values(byKey))
}

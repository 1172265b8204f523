package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
)

type faultResult struct {
	fault
	byDefault, byStrict outcome
}

// A faultScorer lints each intact target once, however many faults are planted in it.
type faultScorer struct {
	*linter
	intact map[string]findings
}

func measureFaults(ctx context.Context, l *linter, faults []fault) ([]faultResult, error) {
	var (
		results  []faultResult
		failures []error
	)
	scorer := faultScorer{l, map[string]findings{}}
	for _, f := range faults {
		if result, err := scorer.score(ctx, f); err != nil {
			failures = append(failures, fmt.Errorf("%s is left out: %w", f.Name, err))
		} else {
			results = append(results, result)
		}
	}
	return results, errors.Join(failures...)
}

func (s faultScorer) score(ctx context.Context, f fault) (faultResult, error) {
	result := faultResult{fault: f}
	if err := ctx.Err(); err != nil {
		return result, err
	}
	tree, err := s.sources(ctx, revision{f.Repository, f.Commit})
	if err != nil {
		return result, err
	}
	// Hard links need the file system of the tree.
	planted, err := os.MkdirTemp(s.trees, "planted-")
	if err != nil {
		return result, err
	}
	defer func() { _ = os.RemoveAll(planted) }()
	if err := plant(tree, planted, f.Edits); err != nil {
		return result, err
	}
	if result.byDefault, err = s.judge(ctx, f, planted, levelDefault); err == nil {
		result.byStrict, err = s.judge(ctx, f, planted, levelStrict)
	}
	return result, err
}

// judge looks for a report by one of the fault's rules that the intact code does not get.
func (s faultScorer) judge(ctx context.Context, f fault, planted string, at level) (outcome, error) {
	run := fmt.Sprintf("%q %s %s", f.target, f.Commit, at)
	if s.intact[run] == nil {
		found, err := s.lint(ctx, f.target, f.Commit, at)
		if err != nil {
			return outcomeMissed, err
		}
		s.intact[run] = found
	}
	fmt.Fprintf(s.progress, "linting the fault %s with %s\n", f.Name, at)
	found, err := s.lintTree(ctx, f.target, planted, at)
	for k := range found {
		if _, old := s.intact[run][k]; !old && slices.Contains(f.Rules, k.Rule) {
			return outcomeFound, nil
		}
	}
	return outcomeMissed, err
}

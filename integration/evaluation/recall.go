package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// An outcome is what the linter made of a bug at one level.
type outcome string

const (
	outcomeFound   outcome = "found"
	outcomeMissed  outcome = "missed"
	outcomeLingers outcome = "still reported after the fix" // so the report was not about the bug
)

type bugResult struct {
	bug
	byDefault, byStrict outcome
}

func measureRecall(ctx context.Context, l *linter, bugs []bug) ([]bugResult, error) {
	var (
		results  []bugResult
		failures []error
	)
	for _, b := range bugs {
		result := bugResult{bug: b}
		var err error
		if result.byDefault, err = judge(ctx, l, b, levelDefault); err == nil {
			result.byStrict, err = judge(ctx, l, b, levelStrict)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s is left out: %w", b.Name, err))
			continue
		}
		results = append(results, result)
	}
	return results, errors.Join(failures...)
}

func judge(ctx context.Context, l *linter, b bug, at level) (outcome, error) {
	if before, err := reports(ctx, l, b, b.Buggy, at); err != nil || !before {
		return outcomeMissed, err
	}
	if after, err := reports(ctx, l, b, b.Fixed, at); err != nil || after {
		return outcomeLingers, err
	}
	return outcomeFound, nil
}

// reports says whether one of the bug's rules reports inside one of the version's sites.
func reports(ctx context.Context, l *linter, b bug, v version, at level) (bool, error) {
	if len(v.Sites) == 0 {
		return false, nil
	}
	found, err := l.lint(ctx, b.target, v.Commit, at)
	if err != nil {
		return false, err
	}
	for k := range found {
		inside := func(s site) bool { return s.File == k.File && s.Start <= k.Line && k.Line <= s.End }
		if slices.Contains(b.Rules, k.Rule) && slices.ContainsFunc(v.Sites, inside) {
			return true, nil
		}
	}
	return false, nil
}

// Package explain ties the goroutines of a dump to the source that they ran, and to the findings in it.
package explain

import (
	"context"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/driver"
	"github.com/lifecyclelint/lifecyclelint/internal/dump"
	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
)

// A Config says where the source is, and what to run on it.
type Config struct {
	// Dir is an absolute directory in the module that the dump came from.
	Dir   string
	Tags  string
	Rules []*analysis.Analyzer
	// Progress is as in driver.Config.
	Progress func(done, total int)
}

// A Report is what a dump means.
type Report struct {
	// Groups has the panics first, and is otherwise sorted by size.
	Groups   []*Group
	Aside    Aside
	Failures []outcome.Failure
	// Foreign is set if the dump has code from outside the standard library, and the module has none of it.
	Foreign bool

	dir   string
	build *build
}

// Run lints the packages that the stacks lead to, and explains each group of goroutines.
func Run(ctx context.Context, config Config, dumped []*dump.Stack) (*Report, error) {
	build, err := listBuild(ctx, config)
	if err != nil {
		return nil, err
	}
	report := &Report{dir: config.Dir, build: build}
	var stacks []*stack
	for _, d := range dumped {
		if s := build.locateStack(d); !report.Aside.takes(s) {
			stacks = append(stacks, s)
		}
	}
	source := newSource(stacks)
	var findings []outcome.Finding
	for _, run := range build.runsFor(stacks) {
		run.Dir, run.Tags, run.Progress = config.Dir, config.Tags, config.Progress
		run.Analyzers = append(slices.Clone(config.Rules), source.analyzer())
		result, err := driver.Run(ctx, run)
		if err != nil {
			return nil, err
		}
		findings = append(findings, result.Findings...)
		report.Failures = append(report.Failures, result.Failures...)
	}
	report.Groups = group(stacks, newMatcher(source, findings))
	report.Foreign = isForeign(stacks)
	return report, nil
}

// Explained returns the number of groups that a finding explains.
func (r *Report) Explained() int {
	explained := 0
	for _, g := range r.Groups {
		if len(g.causes) > 0 {
			explained++
		}
	}
	return explained
}

func (r *Report) goroutines() int {
	total := r.Aside.Runtime + r.Aside.Testing
	for _, g := range r.Groups {
		total += g.count
	}
	return total
}

func isForeign(stacks []*stack) bool {
	foreign := false
	for _, s := range stacks {
		for _, f := range s.allFrames() {
			if f.pkg != nil {
				return false
			}
			foreign = foreign || !f.standard
		}
	}
	return foreign
}

// Package driver loads packages and runs the rules on them, for less than the
// cost of type-checking them all.
//
// It goes package by package in import order, so the facts of a package's
// imports are known before it is checked. Most dependencies then turn out to
// need only their declarations. Syntax is dropped as soon as a package is done,
// and types when its last importer is.
package driver

import (
	"context"
	"errors"
	"fmt"
	"os/exec"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/cache"
	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
)

// A Config says what to load and what to run.
type Config struct {
	// Dir is the absolute directory in which the go command runs.
	Dir string
	// Patterns are those of go list. A Go file stands for its package, with the findings of that file only.
	Patterns []string
	// AllModules replaces the patterns with every package of every module in and below Dir.
	AllModules bool
	Tags       string
	Tests      bool
	// Analyzers run on the packages that the patterns match. The only facts
	// that reach them are those of model.Analyzer.
	Analyzers []*analysis.Analyzer
	// Overlay replaces the content of files, by absolute path.
	Overlay map[string]string
	// Why, if set, asks for every verdict on that line. The cache is then not used.
	Why *Line
	// Cache, if set, keeps the work on each package between runs.
	Cache *cache.Cache
	// Settings tells the cache how the analyzers were configured, which their names do not.
	Settings string
	// Progress, if set, is called after each package, by one caller at a time.
	Progress func(done, total int)
}

// Run analyses the packages that the patterns match. A fault in one package is
// a Failure in the outcome; the error is for faults that leave nothing to report.
//
// When ctx ends, Run returns without waiting for the analyzers that are at work.
func Run(ctx context.Context, config Config) (*outcome.Outcome, error) {
	if _, err := exec.LookPath("go"); err != nil {
		return nil, fmt.Errorf("cannot load packages without the go command on PATH: %w", err)
	}
	run := runPatterns
	if config.AllModules {
		run = runModules
	}
	result, err := run(ctx, config)
	if err != nil {
		return nil, err
	}
	result.Normalize()
	return result, nil
}

func runPatterns(ctx context.Context, config Config) (*outcome.Outcome, error) {
	result := &outcome.Outcome{}
	packages, files := splitFiles(config.Dir, config.Patterns)
	if len(packages) > 0 || len(files) == 0 {
		s, err := newSession(ctx, config, config.Dir)
		if err != nil {
			return nil, err
		}
		if result, err = s.run(ctx, packages); err != nil {
			return nil, err
		}
		result.LeftOut = s.modulesLeftOut(packages)
	}
	return result, runFiles(ctx, config, files, result)
}

// runModules goes on past a module that the go command cannot load, and passes over one without packages.
func runModules(ctx context.Context, config Config) (*outcome.Outcome, error) {
	dirs := nestedModules(config.Dir)
	if moduleOf(config.Dir) != "" {
		dirs = append([]string{config.Dir}, dirs...)
	}
	result := &outcome.Outcome{}
	for _, dir := range dirs {
		part, err := runModule(ctx, config, dir)
		if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
			return nil, err
		} else if err != nil {
			part = &outcome.Outcome{Failures: []outcome.Failure{
				{Package: "the module in " + dir, Stage: outcome.LoadStage, Causes: []string{err.Error()}},
			}}
		}
		result.Add(part)
	}
	if len(result.Analysed) == 0 && len(result.Failures) == 0 {
		return nil, fmt.Errorf("there is no module with a package in or below %s", config.Dir)
	}
	return result, nil
}

func runModule(ctx context.Context, config Config, dir string) (*outcome.Outcome, error) {
	s, err := newSession(ctx, config, dir)
	if err != nil {
		return nil, err
	}
	return s.run(ctx, []string{"./..."})
}

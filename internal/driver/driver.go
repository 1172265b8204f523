// Package driver loads packages and runs the rules on them, for less than the
// cost of type-checking them all.
//
// It goes package by package in import order, so the facts of a package's
// imports are known before it is checked. Most dependencies then turn out to
// need only their declarations. Syntax is dropped as soon as a package is done,
// and types when its last importer is.
package driver

import (
	"cmp"
	"context"
	"fmt"
	"go/token"
	"go/types"
	"runtime/debug"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
)

// A Config says what to load and what to run.
type Config struct {
	// Dir is the absolute directory in which the go command runs.
	Dir      string
	Patterns []string
	Tags     string
	Tests    bool
	// Analyzers run on the packages that the patterns match. The only facts
	// that reach them are those of model.Analyzer.
	Analyzers []*analysis.Analyzer
	// Overlay replaces the content of files, by absolute path.
	Overlay map[string]string
	// Why, if set, asks for every verdict on that line.
	Why *Line
	// Progress, if set, is called after each package, by one caller at a time.
	Progress func(done, total int)
}

// A session is the state that the packages of one run share.
type session struct {
	Config
	toolchain toolchain
	fset      *token.FileSet
	sizes     types.Sizes
}

// Run analyses the packages that the patterns match. A fault in one package is
// a Failure in the outcome; the error is for faults that leave nothing to report.
func Run(ctx context.Context, config Config) (*outcome.Outcome, error) {
	s := &session{Config: config, fset: token.NewFileSet()}
	listing, err := s.list(ctx)
	if err != nil {
		return nil, err
	}
	s.sizes = types.SizesFor("gc", s.toolchain.GOARCH)
	units := newGraph(listing)
	if err := schedule(ctx, units, s.process, s.Progress); err != nil {
		return nil, err
	}

	result := &outcome.Outcome{Analysed: map[string]bool{}}
	for _, pattern := range unmatched(s.Patterns, listing) {
		result.Failures = append(result.Failures,
			outcome.Failure{Package: pattern, Stage: outcome.LoadStage, Causes: []string{"the pattern matches no packages"}})
	}
	for _, u := range units {
		result.Findings = append(result.Findings, u.findings...)
		result.Unreported = append(result.Unreported, u.unreported...)
		result.Verdicts = append(result.Verdicts, u.verdicts...)
		result.Files = append(result.Files, u.files...)
		result.Failures = append(result.Failures, u.failures...)
		result.Skips = append(result.Skips, u.skips...)
		if u.root {
			path := cmp.Or(u.ForTest, u.path)
			result.Analysed[path], result.Analysed[path+testSuffix] = true, s.Tests
		}
	}
	for _, failure := range result.Failures {
		delete(result.Analysed, failure.Package)
		delete(result.Analysed, failure.Package+testSuffix)
	}
	result.Normalize()
	return result, nil
}

// process takes one package, whose imports are done, as far as it needs to go.
func (s *session) process(u *unit) {
	defer func() {
		if value := recover(); value != nil {
			u.failLoad(panicError(value).Error())
		}
	}()
	if loaded := s.load(u); loaded != nil {
		s.analyse(u, loaded)
	}
}

func panicError(value any) error {
	return fmt.Errorf("internal error, please report it: panic: %v\n%s", value, debug.Stack())
}

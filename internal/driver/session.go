package driver

import (
	"cmp"
	"context"
	"fmt"
	"go/token"
	"go/types"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
)

// A session is the state that the packages of one module or workspace share.
type session struct {
	Config
	toolchain toolchain
	// env holds what we change in the environment of the go command.
	env []string
	// replaced is the overlay that GOFLAGS names: the file to read in place of each file.
	replaced map[string]string
	fset     *token.FileSet
	sizes    types.Sizes
	// modules holds the directories of the modules whose packages were matched.
	modules map[string]bool
}

// newSession prepares to run the go command in dir, which is config.Dir or another module's directory.
func newSession(ctx context.Context, config Config, dir string) (*session, error) {
	s := &session{Config: config, fset: token.NewFileSet(), modules: map[string]bool{}}
	s.Dir = dir
	if err := s.readToolchain(ctx); err != nil {
		return nil, err
	}
	s.sizes = types.SizesFor("gc", s.toolchain.GOARCH)
	if err := s.readOverlayFlag(config.Dir); err != nil {
		return nil, err
	}
	if config.AllModules || dir != config.Dir {
		return s, s.leaveForeignWorkspace(ctx)
	}
	return s, nil
}

func (s *session) run(ctx context.Context, patterns []string) (*outcome.Outcome, error) {
	s.Patterns = make([]string, len(patterns))
	for i, pattern := range patterns {
		s.Patterns[i] = respellPattern(s.Dir, pattern)
	}
	listing, err := s.list(ctx)
	if err != nil {
		return nil, err
	}
	units, err := s.processAll(ctx, listing)
	if err != nil {
		return nil, err
	}
	result := s.collect(units)
	if !s.AllModules {
		for _, pattern := range unmatched(s.Patterns, listing) {
			result.Failures = append(result.Failures, outcome.Failure{
				Package: pattern, Stage: outcome.LoadStage, Causes: []string{"the pattern matches no packages"},
			})
		}
	}
	return result, s.rescueFromTests(ctx, units, result)
}

// process takes one package, whose imports are done, as far as it needs to go.
func (s *session) process(u *unit) {
	defer func() {
		if value := recover(); value != nil {
			u.failLoad(panicError(value).Error())
			u.unrepeatable = true
		}
	}()
	if loaded := s.load(u); loaded != nil {
		s.analyse(u, loaded)
	}
}

func panicError(value any) error {
	return fmt.Errorf("internal error, please report it: panic: %v\n%s", value, debug.Stack())
}

func (s *session) collect(units []*unit) *outcome.Outcome {
	result := &outcome.Outcome{Analysed: map[string]bool{}}
	for _, u := range units {
		for _, findings := range [][]outcome.Finding{u.found.Findings, u.found.Unreported} {
			for i, finding := range findings {
				if finding.Fix != nil && !s.isUsersOwn(u, finding.Fix.File) {
					findings[i].Fix = nil
				}
			}
		}
		result.Add(&u.found)
		if u.root && !u.isTestMain() {
			result.Analysed[u.subject()], result.Analysed[u.subject()+testSuffix] = true, s.Tests
			s.modules[moduleOf(cmp.Or(u.Dir, s.Dir))] = true
		}
	}
	for _, failure := range result.Failures {
		delete(result.Analysed, failure.Package)
		delete(result.Analysed, strings.TrimSuffix(failure.Package, ".test")+testSuffix)
	}
	return result
}

// rescueFromTests analyses, without their tests, the packages that did not load with them.
func (s *session) rescueFromTests(ctx context.Context, units []*unit, result *outcome.Outcome) error {
	var patterns []string
	subjects := map[string]string{}
	for _, u := range units {
		if s.Tests && u.root && u.broken != "" && u.subject() != looseFiles {
			subjects[u.path] = u.subject()
			if u.path == u.subject() && len(u.TestGoFiles)+len(u.XTestGoFiles) > 0 {
				patterns = append(patterns, u.path)
			}
		}
	}
	if len(patterns) > 0 {
		s.Tests = false
		rescued, err := s.run(ctx, patterns)
		s.Tests = true
		if err != nil {
			return err
		}
		rescued.Failures = slices.DeleteFunc(rescued.Failures, func(again outcome.Failure) bool {
			return slices.ContainsFunc(result.Failures, func(named outcome.Failure) bool {
				return named.Package == again.Package && slices.Contains(named.Causes, again.Causes[0])
			})
		})
		result.Add(rescued)
	}
	for i, failure := range result.Failures {
		result.Failures[i].OnlyTests = failure.Stage == outcome.LoadStage && result.Analysed[subjects[failure.Package]]
	}
	return nil
}

package explain

import (
	"maps"
	"slices"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/driver"
)

// runsFor says what to lint: the packages on the stacks, and those from which the goroutines may have been started.
func (b *build) runsFor(stacks []*stack) []driver.Config {
	chosen, starters := map[*listedPackage]bool{}, map[string]bool{}
	tests := false
	for _, s := range stacks {
		tests = tests || s.Leaked // by a test, which need not be on the stack
		for _, f := range s.allFrames() {
			tests = tests || strings.HasSuffix(f.File, "_test.go")
			if f.pkg != nil {
				chosen[f.pkg] = true
			}
		}
		if starter := s.startingPackage(); starter != "" {
			starters[starter] = true
		}
	}
	maps.Copy(chosen, b.callersOf(starters, tests))

	// A dependency's own tests need modules that the user may not have, so they take a run without tests.
	withTests, without := driver.Config{Tests: true}, driver.Config{}
	for p := range chosen {
		if tests && p.isOwn() {
			withTests.Patterns = append(withTests.Patterns, p.ImportPath)
		} else {
			without.Patterns = append(without.Patterns, p.ImportPath)
		}
	}
	slices.Sort(withTests.Patterns)
	slices.Sort(without.Patterns)
	return slices.DeleteFunc([]driver.Config{withTests, without}, func(run driver.Config) bool {
		return len(run.Patterns) == 0
	})
}

// startingPackage returns the import path of the code that started s, or "" if that cannot explain it.
func (s *stack) startingPackage() string {
	switch {
	case s.Panicked:
		return ""
	case s.creator != nil && s.creator.pkg != nil:
		return s.creator.pkg.ImportPath
	case s.entry != nil && s.entry.pkg != nil:
		return s.entry.pkg.ImportPath
	case s.entry == nil && s.creator != nil && s.creator.standard:
		return s.creator.Package()
	}
	return ""
}

// callersOf returns the user's packages that lead to the targets, and the dependencies that
// they import to get there. A leak is reported at the call that starts it, which no stack shows.
func (b *build) callersOf(targets map[string]bool, tests bool) map[*listedPackage]bool {
	callers, importers := map[*listedPackage]bool{}, map[string][]*listedPackage{}
	for _, p := range b.packages {
		if !p.isOwn() {
			continue
		}
		imports := p.Imports
		if tests {
			imports = slices.Concat(imports, p.TestImports, p.XTestImports)
		}
		for _, imported := range imports {
			importers[imported] = append(importers[imported], p)
		}
	}
	queue := slices.Collect(maps.Keys(targets))
	isTarget := func(imported string) bool { return targets[imported] && b.packages[imported] != nil }
	for imported := range importers {
		if p := b.packages[imported]; p != nil && !p.isOwn() && slices.ContainsFunc(p.Imports, isTarget) {
			callers[p], queue = true, append(queue, imported)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, p := range importers[queue[0]] {
			if !callers[p] {
				callers[p], queue = true, append(queue, p.ImportPath)
			}
		}
	}
	return callers
}

package driver

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
)

// looseFiles is the go command's name for the package that it makes of file arguments.
const looseFiles = "command-line-arguments"

// splitFiles parts package patterns from Go files, which it makes absolute. An import path can end in .go too.
func splitFiles(dir string, patterns []string) (packages, files []string) {
	for _, pattern := range patterns {
		if path := absolute(dir, pattern); strings.HasSuffix(path, ".go") && isFile(path) {
			files = append(files, FilePath(dir, path))
		} else {
			packages = append(packages, pattern)
		}
	}
	return packages, files
}

// FilePath returns the path by which a run in dir knows a file that the user has named.
func FilePath(dir, file string) string {
	file = absolute(dir, file)
	return filepath.Join(respell(dir, filepath.Dir(file)), filepath.Base(file))
}

// runFiles adds the outcome for files to result. A file of a nested module is loaded from within that module.
func runFiles(ctx context.Context, config Config, files []string, result *outcome.Outcome) error {
	byDir := map[string][]string{}
	for _, file := range files {
		dir, module := config.Dir, moduleOf(filepath.Dir(file))
		inModuleCache := strings.Contains(module, "@v")
		if module != "" && !inModuleCache && (within(dir, module) || moduleOf(dir) == "") {
			dir = module
		}
		byDir[dir] = append(byDir[dir], file)
	}
	for _, dir := range slices.Sorted(maps.Keys(byDir)) {
		s, err := newSession(ctx, config, dir)
		if err != nil {
			return err
		}
		members, strays, err := s.sortByMembership(ctx, byDir[dir])
		if err == nil {
			err = s.runMembers(ctx, members, result)
		}
		if err == nil {
			err = s.runStrays(ctx, strays, result)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// sortByMembership parts the files that belong to the package in their folder from those
// that do not: they are outside any module, or build constraints exclude them.
func (s *session) sortByMembership(ctx context.Context, files []string) (members, strays []string, err error) {
	if !filepath.IsAbs(s.toolchain.GOMOD) && !filepath.IsAbs(s.toolchain.GOWORK) {
		return nil, files, nil
	}
	flags, cleanUp, err := s.listFlags()
	if err != nil {
		return nil, nil, err
	}
	defer cleanUp()
	listing, err := s.goList(ctx, nil, append(flags, "-find", "-json="+listedFields), dirsOf(files))
	built := map[string]bool{}
	for _, p := range listing {
		for _, file := range p.paths(p.GoFiles, p.CgoFiles, p.TestGoFiles, p.XTestGoFiles) {
			built[file] = true
		}
	}
	for _, file := range files {
		if built[file] {
			members = append(members, file)
		} else {
			strays = append(strays, file)
		}
	}
	return members, strays, err
}

func dirsOf(files []string) []string {
	dirs := make([]string, len(files))
	for i, file := range files {
		dirs[i] = filepath.Dir(file)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// runMembers analyses the packages of files, and reports on those files only.
func (s *session) runMembers(ctx context.Context, files []string, result *outcome.Outcome) error {
	if len(files) == 0 {
		return nil
	}
	whole, err := s.run(ctx, dirsOf(files))
	if err != nil {
		return err
	}
	// A place under a //line directive may be in any file, so it is kept.
	elsewhere := func(file string) bool { return slices.Contains(whole.Files, file) && !slices.Contains(files, file) }
	var kept []outcome.Finding
	for _, finding := range whole.Findings {
		if elsewhere(finding.Start.Filename) {
			whole.Unreported = append(whole.Unreported, finding)
		} else {
			kept = append(kept, finding)
		}
	}
	whole.Findings = kept
	result.Add(whole)
	return nil
}

const loadedAlone = "the files were loaded alone, as no package of this build has them: check -tags, GOOS and GOARCH"

// runStrays analyses the files of each folder as a package of their own, as go run would.
func (s *session) runStrays(ctx context.Context, files []string, result *outcome.Outcome) error {
	for _, dir := range dirsOf(files) {
		siblings := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return filepath.Dir(file) != dir })
		part, err := s.run(ctx, siblings)
		if err != nil {
			return err
		}
		for i, failure := range part.Failures {
			if failure.Package == looseFiles {
				part.Failures[i].Causes = append([]string{loadedAlone}, failure.Causes...)
			}
		}
		result.Add(part)
	}
	return nil
}

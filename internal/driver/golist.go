package driver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// A listed is one package as go list describes it. We ask go list ourselves
// because go/packages hides which patterns matched and which packages are
// standard, and has the go command hash every file in order to run cgo.
type listed struct {
	// ImportPath is "p [q.test]" for the variant of p that is built for q's tests.
	ImportPath                                string
	Name                                      string
	Dir                                       string
	ForTest                                   string
	Standard                                  bool
	DepOnly                                   bool
	Match                                     []string
	GoFiles                                   []string
	CgoFiles                                  []string
	IgnoredGoFiles, TestGoFiles, XTestGoFiles []string
	Imports                                   []string
	ImportMap                                 map[string]string
	Module                                    *analysis.Module
	Error                                     *struct{ Pos, Err string }

	// CompiledGoFiles is set only for packages whose cgo files were translated.
	CompiledGoFiles []string
}

const listedFields = "ImportPath,Name,Dir,ForTest,Standard,DepOnly,Match,GoFiles,CgoFiles," +
	"IgnoredGoFiles,TestGoFiles,XTestGoFiles,Imports,ImportMap,Module,Error"

const scratchPrefix = "lifecyclelint-"

// listFlags returns the flags that every go list gets, and a function that removes the files that they name.
func (s *session) listFlags() (flags []string, cleanUp func(), err error) {
	flags = []string{"-e", "-pgo=off", "-buildvcs=false"}
	if s.Tags != "" {
		flags = append(flags, "-tags="+s.Tags)
	}
	if len(s.Overlay) == 0 && s.replaced == nil {
		return flags, func() {}, nil
	}
	dir, err := os.MkdirTemp("", scratchPrefix)
	if err != nil {
		return nil, nil, err
	}
	cleanUp = func() { _ = os.RemoveAll(dir) }
	index, err := s.writeOverlay(dir)
	if err != nil {
		cleanUp()
		return nil, nil, err
	}
	return append(flags, "-overlay="+index), cleanUp, nil
}

// list describes the matched packages and all their dependencies, in import order.
func (s *session) list(ctx context.Context) ([]*listed, error) {
	flags, cleanUp, err := s.listFlags()
	if err != nil {
		return nil, err
	}
	defer cleanUp()
	whole := []string{"-deps", "-test=" + strconv.FormatBool(s.Tests), "-json=" + listedFields}
	listing, err := s.goList(ctx, nil, slices.Concat(flags, whole), s.Patterns)
	if err != nil {
		return nil, err
	}
	outside := s.toolchain.GOMOD == os.DevNull && !filepath.IsAbs(s.toolchain.GOWORK)
	if outside && !slices.ContainsFunc(listing, (*listed).hasFiles) {
		return nil, fmt.Errorf("no go.mod in %s or above it: run inside a module, name one with -C, or use -all-modules",
			s.Dir)
	}
	return listing, s.translateCgo(ctx, flags, listing)
}

// paths makes lists of the package's files absolute.
func (p *listed) paths(lists ...[]string) []string {
	paths := slices.Concat(lists...)
	for i, name := range paths {
		paths[i] = absolute(p.Dir, name)
	}
	return paths
}

func (p *listed) hasFiles() bool { return len(p.GoFiles)+len(p.CgoFiles) > 0 }

// path returns the import path without the name of a test variant.
func (p *listed) path() string {
	path, _, _ := strings.Cut(p.ImportPath, " [")
	return path
}

// translateCgo fills in the files that cgo generates. Standard dependencies are
// spared, because their API has no C types and they are checked without bodies.
func (s *session) translateCgo(ctx context.Context, flags []string, listing []*listed) error {
	variants := map[string][]*listed{}
	var patterns []string
	for _, p := range listing {
		if len(p.CgoFiles) == 0 || p.Error != nil || p.Standard && p.DepOnly {
			continue
		}
		variants[p.path()] = append(variants[p.path()], p)
		patterns = append(patterns, p.path())
	}
	if len(patterns) == 0 {
		return nil
	}
	if slices.Contains(patterns, looseFiles) {
		flags, patterns = append(slices.Clip(flags), "-deps"), s.Patterns
	}
	// If it is killed, the go command leaves its work behind, so that goes where we can remove it.
	scratch, err := os.MkdirTemp("", scratchPrefix)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	flags = append(slices.Clip(flags), "-compiled", "-json=ImportPath,CompiledGoFiles,Error")
	compiled, err := s.goList(ctx, []string{"GOTMPDIR=" + scratch, "TMPDIR=" + scratch}, flags, patterns)
	if err != nil {
		return err
	}
	for _, c := range compiled {
		// Generated files are in the build cache; the others are relative to the package.
		generated := slices.DeleteFunc(c.CompiledGoFiles, func(file string) bool { return !filepath.IsAbs(file) })
		for _, p := range variants[c.ImportPath] {
			p.CompiledGoFiles, p.Error = generated, c.Error
			p.Imports = append(p.Imports, "runtime/cgo", "syscall")
			if len(generated) == 0 && p.Error == nil {
				p.Error = &struct{ Pos, Err string }{Err: "cgo failed; go build will show why"}
			}
		}
	}
	return nil
}

func (s *session) goList(ctx context.Context, env, flags, patterns []string) ([]*listed, error) {
	out, err := s.goCommand(ctx, env, slices.Concat([]string{"list"}, flags, []string{"--"}, patterns)...)
	if err != nil {
		return nil, err
	}
	var listing []*listed
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		p := new(listed)
		if err := decoder.Decode(p); err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		listing = append(listing, p)
	}
	return listing, nil
}

// unmatched returns the patterns for which go list has neither a package nor an error.
func unmatched(patterns []string, listing []*listed) []string {
	matched := map[string]bool{}
	for _, p := range listing {
		for _, pattern := range p.Match {
			matched[cleanPattern(pattern)] = true
		}
		if p.Error != nil {
			matched[cleanPattern(p.ImportPath)] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(patterns), func(pattern string) bool {
		// Only wildcards can match nothing in silence.
		return !strings.Contains(pattern, "...") && len(listing) > 0 || matched[cleanPattern(pattern)]
	})
}

// cleanPattern hides the differences between a pattern and go list's spelling of it.
func cleanPattern(pattern string) string {
	return path.Clean(strings.ReplaceAll(pattern, `\`, "/"))
}

package driver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/tools/go/analysis"
)

// A listed is one package as go list describes it. We ask go list ourselves
// because go/packages hides which patterns matched and which packages are
// standard, and has the go command hash every file in order to run cgo.
type listed struct {
	// ImportPath is "p [q.test]" for the variant of p that is built for q's tests.
	ImportPath string
	Name       string
	Dir        string
	ForTest    string
	Standard   bool
	DepOnly    bool
	Match      []string
	GoFiles    []string
	CgoFiles   []string
	Imports    []string
	ImportMap  map[string]string
	Module     *analysis.Module
	Error      *struct{ Pos, Err string }

	// CompiledGoFiles is set only for packages whose cgo files were translated.
	CompiledGoFiles []string
}

const listedFields = "ImportPath,Name,Dir,ForTest,Standard,DepOnly,Match,GoFiles,CgoFiles,Imports,ImportMap,Module,Error"

// A toolchain describes the go command that is on PATH.
type toolchain struct{ GOARCH, GOVERSION, GOMOD, GOWORK, GOMODCACHE, GOROOT string }

// list describes the matched packages and all their dependencies, in import order.
func (s *session) list(ctx context.Context) ([]*listed, error) {
	if _, err := exec.LookPath("go"); err != nil {
		return nil, fmt.Errorf("cannot load packages without the go command on PATH: %w", err)
	}
	flags := []string{"-e", "-pgo=off", "-buildvcs=false"}
	if s.Tags != "" {
		flags = append(flags, "-tags="+s.Tags)
	}
	if len(s.Overlay) > 0 {
		dir, err := os.MkdirTemp("", "lifecyclelint-")
		if err != nil {
			return nil, err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		index, err := writeOverlay(dir, s.Overlay)
		if err != nil {
			return nil, err
		}
		flags = append(flags, "-overlay="+index)
	}

	var listing []*listed
	var both errgroup.Group
	both.Go(func() error {
		out, err := s.goCommand(ctx, "env", "-json", "GOARCH", "GOVERSION", "GOMOD", "GOWORK", "GOMODCACHE", "GOROOT")
		if err != nil {
			return err
		}
		return json.Unmarshal(out, &s.toolchain)
	})
	both.Go(func() (err error) {
		listing, err = s.goList(ctx, slices.Concat(flags, []string{"-deps", "-test=" + strconv.FormatBool(s.Tests), "-json=" + listedFields}), s.Patterns)
		return err
	})
	if err := both.Wait(); err != nil {
		return nil, err
	}
	if s.toolchain.GOMOD == os.DevNull && s.toolchain.GOWORK == "" && !slices.ContainsFunc(listing, (*listed).hasFiles) {
		return nil, fmt.Errorf("no go.mod in %s or above it: run inside a module, or name one with -C", s.Dir)
	}
	return listing, s.translateCgo(ctx, flags, listing)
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
	if slices.Contains(patterns, "command-line-arguments") {
		flags, patterns = append(slices.Clip(flags), "-deps"), s.Patterns
	}
	compiled, err := s.goList(ctx, slices.Concat(flags, []string{"-compiled", "-json=ImportPath,CompiledGoFiles,Error"}), patterns)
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

func (s *session) goList(ctx context.Context, flags, patterns []string) ([]*listed, error) {
	out, err := s.goCommand(ctx, slices.Concat([]string{"list"}, flags, []string{"--"}, patterns)...)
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

func (s *session) goCommand(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = s.Dir
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && stderr.Len() > 0:
		return nil, errors.New(strings.TrimSpace(stderr.String()))
	case err != nil:
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	return out, nil
}

// writeOverlay stores the overlay in dir, and returns the file for go's -overlay flag.
func writeOverlay(dir string, overlay map[string]string) (string, error) {
	replace := map[string]string{}
	for file, content := range overlay {
		replace[file] = filepath.Join(dir, strconv.Itoa(len(replace))+".go")
		if err := os.WriteFile(replace[file], []byte(content), 0o600); err != nil {
			return "", err
		}
	}
	data, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	if err != nil {
		return "", err
	}
	index := filepath.Join(dir, "overlay.json")
	return index, os.WriteFile(index, data, 0o600)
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

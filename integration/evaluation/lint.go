package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// A level is the linter's flag for how much to report.
type level string

const (
	levelDefault level = "-strict=false"
	levelStrict  level = "-strict"
)

// findings holds the message of each finding.
type findings map[key]string

// A linter runs lifecyclelint on commits.
type linter struct {
	binary   string
	clones   map[string]clone
	trees    string // the folder of unpacked commits
	progress io.Writer
}

// linterBinary returns the absolute path of the given binary, or else builds this checkout into scratch.
func linterBinary(ctx context.Context, given, scratch string) (string, error) {
	if given != "" {
		path, err := exec.LookPath(given)
		if err != nil {
			return "", err
		}
		return filepath.Abs(path)
	}
	binary := filepath.Join(scratch, "lifecyclelint.exe") // Windows needs the suffix, and no other system minds
	if _, err := output(exec.CommandContext(ctx, "go", "build", "-C", filepath.Join("..", ".."), "-o", binary, "./cmd/lifecyclelint")); err != nil {
		return "", fmt.Errorf("building the linter: %w", err)
	}
	return binary, nil
}

func (l *linter) lint(ctx context.Context, t target, commit string, at level) (findings, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	fmt.Fprintf(l.progress, "linting %s at %.12s with %s\n", t.Repository, commit, at)
	root, err := l.sources(ctx, revision{t.Repository, commit})
	if err != nil {
		return nil, err
	}
	return l.lintTree(ctx, t, root, at)
}

func (l *linter) lintTree(ctx context.Context, t target, root string, at level) (findings, error) {
	// Positions are made relative to root, so it must be spelled as the linter will spell it.
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	if root, err = filepath.EvalSymlinks(root); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, l.binary, append([]string{"-json", "-test=false", string(at)}, t.Patterns...)...)
	cmd.Dir = filepath.Join(root, t.Dir)
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "GOFLAGS="+modFlag(cmd.Dir))
	cmd.Env = append(cmd.Env, t.Env...)
	out, err := output(cmd)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		err = nil // there are findings
	}
	if err != nil {
		return nil, fmt.Errorf("%w\n%.2000s", err, analysisErrors(out))
	}
	return parseFindings(out, t.Repository, root, cmd.Dir)
}

// sources returns the folder that holds the files of a revision.
func (l *linter) sources(ctx context.Context, r revision) (string, error) {
	if r.repository != standardLibrary {
		tree := filepath.Join(l.trees, fmt.Sprintf("%s@%.12s", folderName(r.repository), r.commit))
		return tree, l.clones[r.repository].unpack(ctx, r.commit, tree)
	}
	out, err := output(exec.CommandContext(ctx, "go", "env", "GOVERSION", "GOROOT"))
	if err != nil {
		return "", err
	}
	installed, goroot, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	if installed != r.commit {
		return "", fmt.Errorf("the labels are for %s, not %s: set GOTOOLCHAIN=%[1]s", r.commit, installed)
	}
	return filepath.Join(goroot, "src"), nil
}

// modFlag prefers the vendor folder. Without one, it lets the go command complete
// the go.sum of the unpacked copy, which some commits need.
func modFlag(module string) string {
	if _, err := os.Stat(filepath.Join(module, "vendor", "modules.txt")); err == nil {
		return "-mod=vendor"
	}
	return "-mod=mod"
}

// analysisErrors returns the failures that the linter wrote into its JSON, in place of findings.
func analysisErrors(out []byte) string {
	var packages map[string]map[string]struct{ Error string }
	_ = json.Unmarshal(out, &packages) // lists of findings do not fit, and are skipped
	var text strings.Builder
	for _, stages := range packages {
		for _, stage := range stages {
			if stage.Error != "" {
				fmt.Fprintln(&text, stage.Error)
			}
		}
	}
	return text.String()
}

var position = regexp.MustCompile(`^(.+?):(\d+)(?::\d+)?$`)

func parseFindings(out []byte, repository, root, module string) (findings, error) {
	var packages map[string]map[string][]struct{ Posn, Message string }
	if err := json.Unmarshal(out, &packages); err != nil {
		return nil, fmt.Errorf("reading the linter's output: %w\n%.2000s", err, analysisErrors(out))
	}
	found := findings{}
	for _, rules := range packages {
		for rule, diagnostics := range rules {
			for _, d := range diagnostics {
				parts := position.FindStringSubmatch(d.Posn)
				if parts == nil {
					return nil, fmt.Errorf("the linter reported at %q, which is no position", d.Posn)
				}
				file := parts[1]
				if !filepath.IsAbs(file) {
					file = filepath.Join(module, file)
				}
				file, relErr := filepath.Rel(root, file)
				line, lineErr := strconv.Atoi(parts[2])
				if err := errors.Join(relErr, lineErr); err != nil {
					return nil, err
				}
				found[key{repository, filepath.ToSlash(file), line, rule}] = d.Message
			}
		}
	}
	return found, nil
}

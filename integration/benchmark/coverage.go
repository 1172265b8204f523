//go:build unix

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// A coverage says how much of its job a run did. A run that gives up early is cheap.
type coverage struct{ findings, skipped, functions int }

func (c coverage) String() string {
	return fmt.Sprintf("%d findings; %d of %d functions not judged (%.2f%%)",
		c.findings, c.skipped, c.functions, 100*float64(c.skipped)/float64(max(1, c.functions)))
}

// cover runs lifecyclelint once more, and counts within the packages that the patterns match.
func cover(ctx context.Context, ours tool, patterns []string, tests bool) (c coverage, err error) {
	config := &packages.Config{Context: ctx, Dir: ours.dir, Mode: packages.NeedName | packages.NeedFiles, Tests: tests}
	matched, err := packages.Load(config, patterns...)
	if err != nil {
		return c, err
	}
	paths, files := map[string]bool{}, map[string]bool{}
	for _, pkg := range matched {
		if strings.HasSuffix(pkg.PkgPath, ".test") {
			continue
		}
		paths[strings.TrimSuffix(pkg.PkgPath, "_test")] = true
		for _, file := range pkg.GoFiles {
			files[file] = true
		}
	}
	for name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			return c, err
		}
		for _, decl := range file.Decls {
			if _, ok := decl.(*ast.FuncDecl); ok {
				c.functions++
			}
		}
	}

	ours.args = append(slices.Clone(ours.args), "-json")
	report, _, err := ours.run(ctx)
	if err != nil {
		return c, err
	}
	c.findings, c.skipped, err = count(report, paths)
	return c, err
}

func count(report []byte, paths map[string]bool) (findings, skipped int, err error) {
	var tree map[string]map[string][]struct{}
	err = json.Unmarshal(report, &tree)
	for path, rules := range tree {
		for rule, diagnostics := range rules {
			findings += len(diagnostics)
			if strings.HasPrefix(rule, "skipped ") && paths[strings.TrimSuffix(path, "_test")] {
				skipped++
			}
		}
	}
	return findings, skipped, err
}

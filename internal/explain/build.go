package explain

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/dump"
)

// A build is the packages from which a program or a test of the module can be made.
type build struct {
	packages map[string]*listedPackage
	// byFile finds the packages outside the standard library that have a file of a given name.
	byFile map[string][]*listedPackage
	// standard holds the import paths of the standard library, and their first elements, which vary less by version.
	standard map[string]bool
	located  map[dump.Frame]*frame
}

// A listedPackage is one package as go list describes it.
type listedPackage struct {
	ImportPath, Name, Dir                                        string
	Standard                                                     bool
	Module                                                       *analysis.Module
	GoFiles, CgoFiles, TestGoFiles, XTestGoFiles, IgnoredGoFiles []string
	Imports, TestImports, XTestImports                           []string
}

const listedFields = "ImportPath,Name,Dir,Standard,Module,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,IgnoredGoFiles," +
	"Imports,TestImports,XTestImports"

func newBuild() *build {
	return &build{
		packages: map[string]*listedPackage{}, byFile: map[string][]*listedPackage{},
		standard: map[string]bool{}, located: map[dump.Frame]*frame{},
	}
}

func listBuild(ctx context.Context, config Config) (*build, error) {
	args := []string{"list", "-e", "-pgo=off", "-buildvcs=false", "-json=" + listedFields}
	if config.Tags != "" {
		args = append(args, "-tags="+config.Tags)
	}
	list := exec.CommandContext(ctx, "go", append(args, "all", "std")...)
	list.Dir = config.Dir
	out, err := list.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list the packages: %w", cmp.Or(ctx.Err(), err))
	}

	b := newBuild()
	inModule := false
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p listedPackage
		if err := decoder.Decode(&p); err != nil {
			return nil, fmt.Errorf("cannot read the list of packages: %w", err)
		}
		b.add(&p)
		inModule = inModule || p.isOwn()
	}
	if !inModule {
		return nil, fmt.Errorf("%s is not in a module with packages: run in the one that the dump came from, "+
			"or name it with -C", config.Dir)
	}
	return b, nil
}

func (b *build) add(p *listedPackage) {
	if p.Standard {
		b.standard[p.ImportPath], b.standard[firstElement(p.ImportPath)] = true, true
	} else if p.Module != nil {
		b.packages[p.ImportPath] = p
		for _, file := range slices.Concat(p.GoFiles, p.CgoFiles, p.TestGoFiles, p.XTestGoFiles) {
			b.byFile[file] = append(b.byFile[file], p)
		}
	}
}

func firstElement(importPath string) string {
	first, _, _ := strings.Cut(importPath, "/")
	return first
}

// named returns the package with an import path, or that such an external test belongs to, or nil.
func (b *build) named(importPath string) *listedPackage {
	return cmp.Or(b.packages[importPath], b.packages[strings.TrimSuffix(importPath, "_test")])
}

func (p *listedPackage) isOwn() bool { return p != nil && p.Module != nil && p.Module.Main }

// dependency spells the module of p with its version, as go.mod would. It is empty for the user's own code.
func (p *listedPackage) dependency() string {
	if p == nil || p.isOwn() {
		return ""
	}
	text := p.Module.Path + " " + p.Module.Version
	if replacement := p.Module.Replace; replacement != nil {
		text += strings.TrimRight(" => "+replacement.Path+" "+replacement.Version, " ")
	}
	return text
}

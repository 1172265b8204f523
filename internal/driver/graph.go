package driver

import (
	"cmp"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/cache"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
)

const testSuffix = "_test"

// A unit is one variant of a package on its way through the driver.
type unit struct {
	*listed
	path string
	// root is set on the variants that the rules run on.
	root bool
	// imports is keyed by ImportPath, which ImportMap gives for a path in the source.
	imports map[string]*unit
	// original is the plain package, if this one only repeats it for another's tests.
	original *unit

	// What importers use. types is nil if the package did not load.
	types *types.Package
	facts *model.Facts
	// broken names the package, this one or a dependency, that kept it from loading.
	broken string

	found outcome.Outcome
	// checked is set once the type checker has run on it.
	checked bool

	// The rest is for the cache. hashes is shared by all units.
	key    cache.Key
	hashes map[string]contentHash
	// recalled is set if the results come from the cache.
	recalled *entry
	// unrepeatable marks results that may not follow from the key, and so must not be stored.
	unrepeatable bool
}

// newGraph returns the units that the roots need, each after those it depends on.
func newGraph(listing []*listed) []*unit {
	byID := make(map[string]*unit, len(listing))
	for _, p := range listing {
		// go list repeats a package in order to attach an error to it.
		if byID[p.ImportPath] == nil || p.Error != nil {
			byID[p.ImportPath] = &unit{listed: p, path: p.path()}
		}
	}

	var order []*unit
	placed := map[*unit]bool{}
	var place func(u *unit) bool
	place = func(u *unit) bool {
		if u == nil || u.imports != nil {
			return placed[u] // false for a missing package, or on an import cycle
		}
		u.imports = make(map[string]*unit, len(u.Imports))
		for _, id := range u.Imports {
			if place(byID[id]) {
				u.imports[id] = byID[id]
			}
		}
		if u.ForTest != "" && !u.root && place(byID[u.path]) {
			u.original = byID[u.path]
		}
		placed[u] = true
		order = append(order, u)
		return true
	}
	for _, p := range listing {
		u := byID[p.ImportPath]
		u.root = isRoot(u, byID)
	}
	for _, p := range listing {
		if u := byID[p.ImportPath]; u.root {
			place(u)
		}
	}
	return order
}

// isRoot picks the variants that go vet analyses: a package with its tests in
// it rather than without, and its external tests, but not their generated main.
func isRoot(u *unit, byID map[string]*unit) bool {
	switch {
	case u.DepOnly:
		return false
	case u.ForTest != "":
		return u.path == u.ForTest || u.isExternalTest()
	case u.isTestMain():
		return u.Error != nil
	case !u.hasFiles() && u.Error == nil:
		return false // it has only tests
	}
	withTests := byID[u.path+" ["+u.path+".test]"]
	return withTests == nil || withTests.DepOnly || u.Error != nil
}

func (u *unit) isExternalTest() bool { return u.ForTest != "" && u.path == u.ForTest+testSuffix }

// isTestMain reports whether u is the program that go test generates.
func (u *unit) isTestMain() bool {
	return u.ForTest == "" && len(u.Match) == 0 && strings.HasSuffix(u.path, ".test")
}

// subject returns the path of the package that u is, or holds the tests of.
func (u *unit) subject() string {
	if u.isTestMain() {
		return strings.TrimSuffix(u.path, ".test")
	}
	return cmp.Or(u.ForTest, u.path)
}

// fakesC reports whether u's cgo files are checked as they are written.
func (u *unit) fakesC() bool { return len(u.CgoFiles) > 0 && len(u.CompiledGoFiles) == 0 }

// sourceFiles returns the paths of the files to parse.
func (u *unit) sourceFiles() []string {
	if u.fakesC() {
		return u.paths(u.GoFiles, u.CgoFiles)
	}
	return u.paths(u.GoFiles, u.CompiledGoFiles)
}

// ignoredFiles returns the paths of a root's Go files that are not in this build, its tests among them.
// A fix must not break those. Facts do not depend on them, so dependencies have none.
func (u *unit) ignoredFiles() []string {
	if !u.root {
		return nil
	}
	built := func(name string) bool { return slices.Contains(u.GoFiles, name) }
	return u.paths(u.IgnoredGoFiles, slices.DeleteFunc(slices.Clone(u.TestGoFiles), built))
}

// module has an empty path only in the standard library, which is how the model tells that apart.
func (u *unit) module() *analysis.Module {
	if u.Standard {
		return &analysis.Module{}
	}
	return cmp.Or(u.Module, &analysis.Module{Path: u.path})
}

// imported returns the unit for an import path in the source, or nil.
func (u *unit) imported(path string) *unit {
	if id, ok := u.ImportMap[path]; ok {
		return u.imports[id]
	}
	return u.imports[path]
}

// needs returns the units that must be done before this one.
func (u *unit) needs() []*unit {
	var needs []*unit
	for _, imported := range u.imports {
		needs = append(needs, imported)
	}
	if u.original != nil {
		needs = append(needs, u.original)
	}
	return needs
}

func (u *unit) failLoad(causes ...string) {
	u.types, u.broken = nil, u.path
	u.fail(outcome.Failure{Stage: outcome.LoadStage, Causes: causes})
}

func (u *unit) fail(failure outcome.Failure) {
	failure.Package = u.path
	u.found.Failures = append(u.found.Failures, failure)
}

package driver

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"go/version"
	"runtime"
	"slices"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
)

// A loaded is a package that was type-checked with its bodies.
type loaded struct {
	files []*ast.File
	info  *types.Info
	// sources is kept for roots only.
	sources map[*token.File]string
}

// load gives u its types. It returns nil if there is nothing to analyse.
func (s *session) load(u *unit) *loaded {
	if !u.canLoad() {
		return nil
	}
	if u.path == "unsafe" {
		u.types = types.Unsafe
		return nil
	}
	if u.original != nil {
		u.facts = u.original.facts
	}
	pkg, causes := s.parseEnough(u)
	if len(causes) == 0 {
		causes = s.typeCheck(u, pkg)
	}
	if len(causes) > 0 && pkg.info == nil {
		// Skimming goes by tokens, so the fault may be its own.
		if pkg, causes = s.parse(u, nil); len(causes) == 0 {
			causes = s.typeCheck(u, pkg)
		}
	}
	if len(causes) > 0 {
		u.failLoad(s.explainNewerGo(u, causes)...)
		return nil
	}
	if pkg.info == nil {
		return nil
	}
	return pkg
}

// canLoad reports whether go list and the imports allow u to load, and records why not.
func (u *unit) canLoad() bool {
	if u.Error != nil {
		u.failLoad(strings.TrimPrefix(u.Error.Pos+": ", ": ") + strings.TrimSpace(u.Error.Err))
		return false
	}
	for _, id := range u.Imports {
		if imported := u.imports[id]; imported != nil && imported.broken != "" {
			u.broken = imported.broken
			if u.root {
				u.fail(outcome.Failure{
					Stage: outcome.LoadStage, BrokenImport: u.broken,
					Causes: []string{"it depends on " + u.broken + ", which does not load"},
				})
			}
			return false
		}
	}
	return true
}

// parseEnough parses as little of u as will do, and gives it an info if that includes its bodies.
func (s *session) parseEnough(u *unit) (*loaded, []string) {
	if !u.root {
		if u.Standard || u.original != nil { // it has no facts, or has them already
			return s.parse(u, skimQuietly)
		}
		pkg, causes := s.parse(u, outline)
		if len(causes) == 0 && !model.NeedsBodies(pkg.files, u.factsOf) {
			return pkg, nil
		}
		for _, file := range pkg.files {
			s.fset.RemoveFile(s.fset.File(file.FileStart))
		}
	}
	pkg, causes := s.parse(u, nil)
	pkg.info = newInfo()
	return pkg, causes
}

func (u *unit) factsOf(path string) *model.Facts {
	if imported := u.imported(path); imported != nil {
		return imported.facts
	}
	return nil
}

// parse parses the files of u, through shorten if that is not nil. A file that
// may hold a directive is always parsed whole, and with its comments.
func (s *session) parse(u *unit, shorten func([]byte) []byte) (pkg *loaded, causes []string) {
	pkg = &loaded{sources: map[*token.File]string{}}
	for _, name := range u.sourceFiles() {
		source, err := s.read(u, name)
		if err != nil {
			causes = append(causes, err.Error())
			continue
		}
		mode := parser.SkipObjectResolution
		if u.root || bytes.Contains(source, []byte("lifecyclelint:")) {
			mode |= parser.ParseComments
		} else if shorten != nil {
			source = shorten(source)
		}
		file, err := parser.ParseFile(s.fset, name, source, mode)
		if list, ok := errors.AsType[scanner.ErrorList](err); ok {
			for _, err := range list {
				causes = append(causes, err.Error())
			}
			continue
		} else if err != nil {
			causes = append(causes, err.Error())
			continue
		}
		pkg.files = append(pkg.files, file)
		if u.root {
			pkg.sources[s.fset.File(file.FileStart)] = string(source)
		}
	}
	return pkg, causes
}

// typeCheck checks the declarations of pkg, and its bodies too if it has an info to fill.
func (s *session) typeCheck(u *unit, pkg *loaded) (causes []string) {
	config := types.Config{
		Importer:         u,
		IgnoreFuncBodies: pkg.info == nil,
		FakeImportC:      u.fakesC(),
		Sizes:            s.sizes,
		GoVersion:        u.goVersion(),
		Error:            func(err error) { causes = append(causes, err.Error()) },
	}
	u.types, u.checked = types.NewPackage(u.path, u.Name), true
	if err := types.NewChecker(&config, s.fset, u.types, pkg.info).Files(pkg.files); err != nil && len(causes) == 0 {
		causes = append(causes, err.Error())
	}
	if u.fakesC() {
		return nil // an error here is about a C name, in code that we only import
	}
	return causes
}

// Import implements types.Importer.
func (u *unit) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	if imported := u.imported(path); imported != nil {
		return imported.types, nil
	}
	return nil, errors.New("it is missing, or part of an import cycle")
}

func (u *unit) goVersion() string {
	if u.Module == nil || u.Module.GoVersion == "" {
		return ""
	}
	return "go" + u.Module.GoVersion
}

// explainNewerGo puts the remedy first if the errors may come from our own age.
func (s *session) explainNewerGo(u *unit, causes []string) []string {
	needed := u.goVersion()
	if u.Standard {
		needed = s.toolchain.GOVERSION
	}
	built, _, _ := strings.Cut(runtime.Version(), " ")
	if !version.IsValid(built) || version.Compare(version.Lang(needed), version.Lang(built)) <= 0 {
		return causes
	}
	remedy := fmt.Sprintf("it needs %s, but lifecyclelint was built with %s: build lifecyclelint again with the newer Go", needed, built)
	return slices.Insert(causes, 0, remedy)
}

func newInfo() *types.Info {
	return &types.Info{
		Types:        map[ast.Expr]types.TypeAndValue{},
		Defs:         map[*ast.Ident]types.Object{},
		Uses:         map[*ast.Ident]types.Object{},
		Implicits:    map[ast.Node]types.Object{},
		Instances:    map[*ast.Ident]types.Instance{},
		Scopes:       map[ast.Node]*types.Scope{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		FileVersions: map[*ast.File]string{},
	}
}

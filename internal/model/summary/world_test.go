package summary

import (
	"bytes"
	"encoding/gob"
	"go/ast"
	"go/types"
	"os"
	"slices"
	"testing"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// A world holds loaded packages, and passes summaries between them as a driver would.
type world struct {
	t         *testing.T
	packages  map[string]*packages.Package
	libraries map[*packages.Package]Library
	// isSummarised picks the packages that have summaries.
	isSummarised func(*packages.Package) bool
}

func load(t *testing.T, dir string, mode packages.LoadMode, patterns ...string) *world {
	t.Helper()
	config := &packages.Config{Dir: dir, Mode: mode, Env: append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=")}
	roots, err := packages.Load(config, patterns...)
	if err != nil || packages.PrintErrors(roots) > 0 {
		t.Fatalf("cannot load %v: %v", patterns, err)
	}
	w := &world{t: t, packages: map[string]*packages.Package{}, libraries: map[*packages.Package]Library{}}
	for pkg := range packages.Postorder(roots) {
		w.packages[pkg.PkgPath] = pkg
	}
	w.isSummarised = func(pkg *packages.Package) bool { return len(pkg.Syntax) > 0 }
	return w
}

func nothingKnown(*types.Func) known.Summary { return known.Summary{} }

func (w *world) imports(pkg *packages.Package) *Imports {
	var libraries []Library
	for _, imported := range pkg.Types.Imports() {
		if imported := w.packages[imported.Path()]; imported != nil && w.isSummarised(imported) {
			libraries = append(libraries, w.library(imported))
		}
	}
	return NewImports(libraries)
}

// code builds pkg with its stand-ins.
func (w *world) code(pkg *packages.Package) *code.Package {
	prog := ssa.NewProgram(pkg.Fset, 0)
	for _, imported := range pkg.Types.Imports() {
		prog.CreatePackage(imported, nil, nil, true)
	}
	built := prog.CreatePackage(pkg.Types, pkg.Syntax, pkg.TypesInfo, false)
	built.Build()
	return code.New(built, pkg.TypesInfo, pkg.Syntax, nothingKnown, func(own []*ssa.Function) code.StandIns {
		standIns, err := w.imports(pkg).Compile(prog, own)
		if err != nil {
			w.t.Fatalf("%s: %v", pkg.PkgPath, err)
		}
		return standIns
	})
}

// library returns the summaries of pkg's exported functions, after a journey through gob.
func (w *world) library(pkg *packages.Package) Library {
	library, ok := w.libraries[pkg]
	if !ok {
		exported := slices.DeleteFunc(declared(pkg), func(fn *types.Func) bool { return !fn.Exported() })
		var encoded bytes.Buffer
		written := Export(w.code(pkg), w.imports(pkg), exported, nothingKnown)
		if err := gob.NewEncoder(&encoded).Encode(written); err != nil {
			w.t.Fatal(err)
		}
		if err := gob.NewDecoder(&encoded).Decode(&library); err != nil {
			w.t.Fatal(err)
		}
		w.libraries[pkg] = library
	}
	return library
}

func declared(pkg *packages.Package) []*types.Func {
	var funcs []*types.Func
	for _, file := range pkg.Syntax {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok && decl.Name.Name != "init" && decl.Name.Name != "_" {
				funcs = append(funcs, pkg.TypesInfo.Defs[decl.Name].(*types.Func))
			}
		}
	}
	return funcs
}

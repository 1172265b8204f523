package summary

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"strings"
	"sync"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// A manual holds the hand-written summaries of one library. Nil is an empty one.
type manual struct {
	library Library
	// signatures may differ from those of the library, whose types the summaries need not name.
	signatures map[string]signature
}

// manuals holds the manuals that have been built, by import path.
var manuals sync.Map

// manualOf returns the manual of a library, or nil.
func manualOf(pkgPath string) *manual {
	source := known.Bodies(pkgPath)
	if source == "" {
		return nil
	}
	m, ok := manuals.Load(pkgPath)
	if !ok {
		m, _ = manuals.LoadOrStore(pkgPath, buildManual(pkgPath, source))
	}
	return m.(*manual)
}

func (m *manual) signature(id string) (signature, bool) {
	if m == nil {
		return signature{}, false
	}
	sig, ok := m.signatures[id]
	return sig, ok
}

// buildManual exports hand-written source as if it were the library's.
func buildManual(pkgPath, source string) *manual {
	prog := ssa.NewProgram(token.NewFileSet(), 0)
	pkg := types.NewPackage(pkgPath, "")
	file, info, err := check(prog.Fset, pkg, source, &standardImporter{prog, map[string]*types.Package{}})
	if err != nil {
		panic(fmt.Sprint("the embedded summaries do not compile: ", err))
	}
	files := []*ast.File{file}
	built := prog.CreatePackage(pkg, files, info, false)
	built.Build()

	none := func([]*ssa.Function) code.StandIns { return code.StandIns{} }
	e := newExporter(code.New(built, info, files, describeByName, none), NewImports(nil), describeByName)
	e.byHand = true
	m, decls := &manual{signatures: map[string]signature{}}, map[string]*Decl{}
	for _, fn := range e.code.Funcs {
		if obj, ok := fn.Object().(*types.Func); ok && obj.Exported() && !isLiteral(fn) {
			id, sig := e.callee(obj)
			m.signatures[id] = sig
			gather(decls, id, e.find)
		}
	}
	for _, decl := range decls {
		decl.Sealed = decl.Kind == Field && decl.Path == pkgPath
	}
	m.library = libraryOf(decls)
	return m
}

// describeByName describes the functions that hand-written source declares without a body.
func describeByName(fn *types.Func) known.Summary {
	if strings.HasPrefix(fn.Name(), "unknown") {
		return known.Summary{Effect: known.Harmless}
	}
	return known.Summary{}
}

// A standardImporter imports as much of the standard library as hand-written summaries use.
type standardImporter struct {
	prog     *ssa.Program
	imported map[string]*types.Package
}

func (im *standardImporter) Import(pkgPath string) (*types.Package, error) {
	if im.imported[pkgPath] == nil {
		pkg := types.NewPackage(pkgPath, path.Base(pkgPath))
		if _, _, err := check(im.prog.Fset, pkg, known.Declarations(pkgPath), im); err != nil {
			return nil, err
		}
		im.imported[pkgPath] = pkg
		im.prog.CreatePackage(pkg, nil, nil, true)
	}
	return im.imported[pkgPath], nil
}

package model

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/directive"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// buildCode returns the SSA form of some of the package's files, with all that is known of their callees.
func (r *Result) buildCode(files []*ast.File, pairs []directive.Pair) *code.Package {
	pkg := r.buildSSA(files)
	return code.New(pkg, r.info, files, r.summaries(pairs), func(own []*ssa.Function) code.StandIns {
		standIns, err := r.importedBodies().Compile(pkg.Prog, own)
		if err != nil {
			panic(err) // a bug of ours, which guard reports
		}
		return standIns
	})
}

// buildSSA does what the buildssa analyzer does, but only for the packages that need it, and only for some files.
func (r *Result) buildSSA(files []*ast.File) *ssa.Package {
	prog := ssa.NewProgram(r.fset, 0)
	r.createImports(prog)
	// The initializers of other files would bring their code along: a Ginkgo suite is nothing else.
	info := *r.info
	info.InitOrder = Filter(info.InitOrder, func(initializer *types.Initializer) bool {
		return code.FileOf(files, initializer.Rhs.Pos()) != nil
	})
	pkg := prog.CreatePackage(r.pkg, files, &info, false)
	pkg.Build()
	return pkg
}

// createImports gives prog the imported packages, with only the functions and variables that the package names.
//
// Without files, go/ssa makes every member and method of an import, which can cost more than the package's own code.
// With files, it makes a bodiless member for whatever each name in a const declaration defines, and methods on demand.
func (r *Result) createImports(prog *ssa.Program) {
	info := &types.Info{Defs: map[*ast.Ident]types.Object{}}
	names := map[*types.Package][]*ast.Ident{}
	seen := map[types.Object]bool{}
	for _, obj := range r.info.Uses {
		switch obj.(type) {
		case *types.Func, *types.Var:
			if pkg := obj.Pkg(); pkg != nil && pkg != r.pkg && !seen[obj] && pkg.Scope().Lookup(obj.Name()) == obj {
				name := ast.NewIdent(obj.Name())
				seen[obj], info.Defs[name], names[pkg] = true, obj, append(names[pkg], name)
			}
		}
	}
	for _, imported := range r.pkg.Imports() {
		members := &ast.GenDecl{Tok: token.CONST, Specs: []ast.Spec{&ast.ValueSpec{Names: names[imported]}}}
		prog.CreatePackage(imported, []*ast.File{{Decls: []ast.Decl{members}}}, info, true)
	}
}

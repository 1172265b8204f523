package model

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/directive"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// buildCode returns the SSA form of some of the package's files, with what imports and pair directives say of its callees.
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
	for _, imported := range r.pkg.Imports() {
		prog.CreatePackage(imported, nil, nil, true)
	}
	// The initializers of other files would bring their code along: a Ginkgo suite is nothing else.
	info := *r.info
	info.InitOrder = Filter(info.InitOrder, func(initializer *types.Initializer) bool {
		return code.FileOf(files, initializer.Rhs.Pos()) != nil
	})
	pkg := prog.CreatePackage(r.pkg, files, &info, false)
	pkg.Build()
	return pkg
}

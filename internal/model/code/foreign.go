package code

import "golang.org/x/tools/go/ssa"

// SummaryPath is the path of the package in which the summaries of imported functions are compiled.
const SummaryPath = "lifecyclelint/summaries"

// IsForeign reports whether fn stands in for a function of another package, or is a closure of one that does.
func IsForeign(fn *ssa.Function) bool {
	pkg := Outermost(fn).Pkg
	return pkg != nil && pkg.Pkg.Path() == SummaryPath
}

package model

import (
	"go/ast"
	"iter"
)

// A part says which files a Result judges.
type part uint8

const (
	allFiles part = iota
	productionPart
	testPart
)

// Parts yields the non-test files and then the test files, as far as there are any. During each round r judges only
// those, and afterwards lets go of their model. So a driver that runs all rules in each round never holds both.
func (r *Result) Parts() iter.Seq[[]*ast.File] {
	return func(yield func([]*ast.File) bool) {
		defer func() { r.part = allFiles }()
		for _, r.part = range []part{productionPart, testPart} {
			files := Filter(r.files, func(file *ast.File) bool {
				return isTest(r.fset, file.FileStart) == (r.part == testPart)
			})
			if len(files) > 0 && !yield(files) {
				return
			}
			r.skips, r.production, r.tests = r.Skipped(), nil, nil
		}
	}
}

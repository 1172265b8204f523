package model

import (
	"go/ast"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

var inTests = verdict.Strict.Reason("in-tests", "this is test code, and what it leaves behind ends with the test binary")

// rateInTests is the one policy for tests and their support code: they are reported by default for panics, deadlocks and spins only.
func (m *Model) rateInTests(v verdict.Verdict) verdict.Verdict {
	if v.IsFinding() && v.Harm < verdict.Spin && m.supportsTests(v.Pos) {
		return m.Demote(v, Evidence{Reason: inTests})
	}
	return v
}

// InTestFile reports whether pos is in a test file.
func (m *Model) InTestFile(pos token.Pos) bool { return isTest(m.Fset, pos) }

// supportsTests reports whether the code at pos is a test, is kept with tests, imports a test framework, or is plainly a mock.
func (m *Model) supportsTests(pos token.Pos) bool {
	file := m.File(pos)
	if file == nil || m.InTestFile(pos) {
		return file != nil
	}
	if decl := Innermost[*ast.FuncDecl](m, pos); decl != nil && decl.Recv != nil {
		if owner := known.Named(m.Info.TypeOf(decl.Recv.List[0].Type)); owner != nil && known.MockWords.In(owner.Obj().Name()) {
			return true
		}
	}
	inTestTree := slices.ContainsFunc(strings.Split(m.Code.Types.Path(), "/")[1:], known.IsTestFolder)
	return inTestTree || known.MockWords.In(path.Base(m.Code.Types.Path())) || slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool {
		imported, _ := strconv.Unquote(spec.Path.Value)
		return known.IsTestFramework(imported)
	})
}

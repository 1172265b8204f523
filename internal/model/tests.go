package model

import (
	"go/ast"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

var (
	inTests  = verdict.Strict.Reason("in-tests", "this is test code, and what it leaves behind ends with the test binary")
	scripted = verdict.Strict.Reason("scripted-by-test", "it needs a call that the test may never bring about")
)

// rateInTests is the one policy for tests and their support code: they are reported by default for panics, deadlocks and spins only.
func (m *Model) rateInTests(v verdict.Verdict) verdict.Verdict {
	if v.IsFinding() && v.Harm < verdict.Spin && m.supportsTests(v.Pos) {
		return m.Demote(v, Evidence{Reason: inTests})
	}
	return v
}

// rateScripted is the other half of that policy. A test decides what the code under test does, and when and how often
// its callbacks and fakes are called. So what other callers might bring about is no default finding.
func (m *Model) rateScripted(v verdict.Verdict, op *trace.Op) verdict.Verdict {
	if !v.IsFinding() || !m.InTestFile(v.Pos) {
		return v
	}
	entry := op.Thread.Root().Frame.Func
	isLocal := op.Object != nil && op.Object.Maker() != nil
	isFakesMethod := !isLocal && entry.Signature.Recv() != nil && !strings.HasPrefix(entry.Name(), "Test")
	isScripted := isFakesMethod || m.isCalledBack(op)
	if v.Harm == verdict.Panic {
		needsRerun := op.Kind == trace.Close && All(m.On(op.Object, trace.Close), op.IsCopy)
		isScripted = needsRerun && (isScripted || op.Thread.Role == trace.Callback && !op.Repeats())
	} else {
		isScripted = isScripted || slices.ContainsFunc(v.Steps, func(step verdict.Step) bool { return m.isUnderTest(step.Pos) })
	}
	if isScripted {
		return m.Demote(v, Evidence{Reason: scripted})
	}
	return v
}

// isUnderTest reports whether pos is in one of the package's other files.
func (m *Model) isUnderTest(pos token.Pos) bool { return m.File(pos) != nil && !m.InTestFile(pos) }

// isCalledBack reports whether the code under test is what leads to op.
func (m *Model) isCalledBack(op *trace.Op) bool {
	for link := range op.Chain() {
		for f := range link.Sites() {
			if m.isUnderTest(f.Func.Pos()) {
				return true
			}
		}
	}
	return false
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

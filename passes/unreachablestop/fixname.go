package unreachablestop

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// A namedHandle is the way in which a function can refer to what it has started.
type namedHandle struct {
	text string
	typ  types.Type
	// base is the part of text that stands in the source.
	base ast.Expr
	// ready is the statement after which the work is known to be running.
	ready ast.Stmt
}

// isFailure reports whether ret is taken when the start itself has failed.
func (h *namedHandle) isFailure(ret *ssa.Return) bool { return edit.Spans(h.ready, ret.Pos()) }

// named returns nil if the handle has no name that keeps its value,
// or if it is not clear where the start has succeeded.
func (s started) named(m *model.Model, e *edit.Editor) *namedHandle {
	call, ok := m.SyntaxAt(s.Site.Pos()).(*ast.CallExpr)
	if !ok || s.Goroutine != nil {
		return nil // a go statement: the stop could come before the start
	}
	h := &namedHandle{ready: e.Statement(call.Pos())}
	assign, _ := e.Parent(call).(*ast.AssignStmt)
	method, isMethod := call.Fun.(*ast.SelectorExpr)
	switch {
	case s.result() == known.Receiver && isMethod:
		h.base = method.X
	case s.result() != known.Receiver && assign != nil && ast.Stmt(assign) == h.ready && len(assign.Rhs) == 1:
		h.base = assign.Lhs[s.result()]
	default:
		return inLiteral(m, e, call)
	}
	if h.text, h.typ = s.nameOf(m, e, h.base); h.text == "" {
		return nil
	}
	if !s.canFail() {
		if e.Parent(call) != h.ready {
			return nil
		}
		return h
	}
	if ast.Stmt(assign) == h.ready {
		h.ready = e.Next(h.ready)
	}
	if assign == nil || !e.ChecksError(h.ready, assign.Lhs[len(assign.Lhs)-1]) {
		return nil // the start may have failed
	}
	return h
}

// nameOf returns the words for the handle in expr, and its type; or "".
// It gives a name to a stop function that is assigned to the blank identifier.
func (s started) nameOf(m *model.Model, e *edit.Editor, expr ast.Expr) (string, types.Type) {
	if isName(e, expr) {
		return e.Text(expr), m.Info.TypeOf(expr)
	}
	isDropped := func(target *ast.Ident) bool {
		assign, ok := e.Parent(target).(*ast.AssignStmt)
		return ok && assign.Tok == token.DEFINE && target.Name == "_" && code.IsFunc(m.Info.TypeOf(target))
	}
	blank, ok := expr.(*ast.Ident)
	if !ok || !isDropped(blank) {
		return "", nil
	}
	name := edit.FreshAmong(e, "stop", blank, isDropped)
	e.Replace(blank, name)
	return name, s.Handle.Type
}

// inLiteral names the handle in "owner := &T{field: start()}", or returns nil.
func inLiteral(m *model.Model, e *edit.Editor, call *ast.CallExpr) *namedHandle {
	element, _ := e.Parent(call).(*ast.KeyValueExpr)
	assign, _ := e.Statement(call.Pos()).(*ast.AssignStmt)
	if element == nil || assign == nil || len(assign.Lhs) > 1 || !isName(e, assign.Lhs[0]) {
		return nil
	}
	literal, field := e.Parent(element), e.Root(element.Key)
	if field == nil || !field.IsField() || literal != assign.Rhs[0] && e.Parent(literal) != assign.Rhs[0] {
		return nil
	}
	if known.Named(m.Info.TypeOf(assign.Lhs[0])) != known.Named(m.Info.TypeOf(assign.Rhs[0])) ||
		m.Code.FieldWrites(field.Origin()).Changes() {
		return nil
	}
	owner := assign.Lhs[0]
	return &namedHandle{text: e.Text(owner) + "." + field.Name(), typ: field.Type(), base: owner, ready: assign}
}

func isName(e *edit.Editor, expr ast.Expr) bool {
	return e.Root(expr) != nil && e.Root(expr).Name() != "_" && e.IsFixed(expr)
}

func (s started) canFail() bool {
	results := s.Site.Common().Signature().Results()
	if results.Len() == 0 {
		return false
	}
	last := results.At(results.Len() - 1).Type()
	return known.IsError(last) || code.IsBool(last)
}

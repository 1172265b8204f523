package edit

import (
	"go/ast"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// sum writes a count at the place where a channel is made.
func (e *Editor) sum(count model.Count, made *trace.Op) string {
	var parts []string
	for i, term := range count.Terms {
		if slices.Index(count.Terms, term) < i {
			continue
		}
		part := e.term(term, made)
		if times := len(model.Filter(count.Terms, func(other model.Term) bool { return other == term })); times > 1 {
			part = strconv.Itoa(times) + "*" + part
		}
		parts = append(parts, part)
	}
	if count.N > 0 {
		parts = append(parts, strconv.FormatInt(count.N, 10))
	}
	return strings.Join(parts, "+")
}

func (e *Editor) term(term model.Term, made *trace.Op) string {
	pos := made.Pos()
	name, t := e.Spell(term.Object, made.Frame, pos)
	switch {
	case name == "" || !e.isSettled(term.Object, t, made):
	case term.Length && e.IsBuiltin("len", pos):
		return "len(" + name + ")"
	case !term.Length && types.Identical(t, types.Typ[types.Int]) && e.HasGo("go1.21") && e.IsBuiltin("max", pos):
		return "max(" + name + ", 0)" // a loop takes a negative bound, and make does not
	}
	e.spoiled = true
	return ""
}

// isSettled reports whether o can be read at the make, and has the size there that its loop will find.
func (e *Editor) isSettled(o *trace.Object, t types.Type, made *trace.Op) bool {
	_, isMap := t.Underlying().(*types.Map)
	if o.Field == nil && !isMap {
		return true
	}
	// A field may need a lock or a nil test, and a map may grow: only declarations may come before the loop.
	stmt := e.Statement(made.Pos())
	if stmt == nil {
		return false
	}
	for _, next := range e.Following(stmt) {
		switch next := next.(type) {
		case *ast.RangeStmt:
			return strings.HasSuffix(e.Text(next.X), o.Name())
		case *ast.ForStmt:
			return next.Cond != nil && strings.Contains(e.Text(next.Cond), o.Name())
		}
		if !Declares(next) && !isAdd(next) || Has(next, func(call *ast.CallExpr) bool {
			return !e.isHarmless(call) && !isAdd(next) && e.Text(call.Fun) != "make"
		}) {
			return false
		}
	}
	return false
}

// isAdd reports whether stmt looks like the Add of a WaitGroup for a whole collection.
func isAdd(stmt ast.Stmt) bool {
	return Has(stmt, func(call *ast.CallExpr) bool {
		method, ok := call.Fun.(*ast.SelectorExpr)
		return ok && method.Sel.Name == "Add" && len(call.Args) == 1 && strings.HasPrefix(types.ExprString(call.Args[0]), "len(")
	})
}

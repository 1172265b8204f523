package edit

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// Fresh returns name, numbered if need be, so that no identifier in node has it.
// Declared inside node, it then neither clashes with anything nor hides anything that is used.
func Fresh(name string, node ast.Node) string {
	used := map[string]bool{}
	fields := map[*ast.Ident]bool{}
	for inner := range ast.Preorder(node) {
		switch inner := inner.(type) {
		case *ast.SelectorExpr:
			fields[inner.Sel] = true
		case *ast.Ident:
			used[inner.Name] = used[inner.Name] || !fields[inner]
		}
	}
	return numbered(name, func(name string) bool { return used[name] })
}

// FreshLocal is Fresh for the declared function around pos.
func (e *Editor) FreshLocal(name string, pos token.Pos) string {
	return Fresh(name, e.declaration(pos))
}

// FreshAmong is FreshLocal for a name that the fixes for several nodes of one function may want.
// It is numbered by the earlier nodes that pass the test.
func FreshAmong[N ast.Node](e *Editor, name string, node N, test func(N) bool) string {
	earlier := 0
	for inner := range ast.Preorder(e.declaration(node.Pos())) {
		if other, ok := inner.(N); ok && other.Pos() < node.Pos() && test(other) {
			earlier++
		}
	}
	if earlier > 0 {
		name += strconv.Itoa(earlier + 1)
	}
	return e.FreshLocal(name, node.Pos())
}

func numbered(name string, taken func(string) bool) string {
	fresh := name
	for n := 2; taken(fresh); n++ {
		fresh = name + strconv.Itoa(n)
	}
	return fresh
}

// Join returns two words as one unexported identifier.
func Join(first, second string) string {
	withInitial := func(word string, change func(rune) rune) string {
		initial, size := utf8.DecodeRuneInString(word)
		return string(change(initial)) + word[size:]
	}
	return withInitial(first, unicode.ToLower) + withInitial(second, unicode.ToUpper)
}

// Lookup returns what name means at pos, or nil.
func (e *Editor) Lookup(name string, pos token.Pos) types.Object {
	scope := e.m.Info.Scopes[e.m.File(pos)]
	if scope == nil {
		return nil
	}
	if inner := scope.Innermost(pos); inner != nil {
		scope = inner
	}
	_, obj := scope.LookupParent(name, pos)
	return obj
}

// IsBuiltin reports whether name has its predeclared meaning at pos.
func (e *Editor) IsBuiltin(name string, pos token.Pos) bool {
	return e.Lookup(name, pos) == types.Universe.Lookup(name)
}

// IsVisible reports whether the names in node mean the same at pos, apart from those that it declares.
func (e *Editor) IsVisible(node ast.Node, pos token.Pos) bool {
	visible := true
	ast.Inspect(node, func(inner ast.Node) bool {
		switch inner := inner.(type) {
		case *ast.SelectorExpr:
			visible = visible && e.IsVisible(inner.X, pos)
			return false
		case *ast.Ident:
			if obj := e.m.Info.Uses[inner]; obj != nil && obj.Parent() != nil && !Spans(node, obj.Pos()) {
				visible = visible && e.Lookup(inner.Name, pos) == obj
			}
		}
		return visible
	})
	return visible
}

// Root returns the variable at the start of an expression like a.b.c or &a.b, or nil if it is of another form.
func (e *Editor) Root(expr ast.Expr) *types.Var {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.Ident:
		v, _ := e.m.Info.ObjectOf(expr).(*types.Var)
		return v
	case *ast.SelectorExpr:
		return e.Root(expr.X)
	case *ast.UnaryExpr:
		if expr.Op == token.AND {
			return e.Root(expr.X)
		}
	}
	return nil
}

// IsFixed reports whether expr is a constant, or is made of a local variable and fields that never get another value.
func (e *Editor) IsFixed(expr ast.Expr) bool {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.SelectorExpr:
		if field, ok := e.m.Info.Uses[expr.Sel].(*types.Var); ok && field.IsField() {
			writes := e.m.Code.FieldWrites(field.Origin())
			return len(writes.Later) == 0 && (!writes.Aliased || code.IsStruct(field.Type())) && e.IsFixed(expr.X)
		}
	case *ast.UnaryExpr:
		if expr.Op == token.AND {
			return e.IsFixed(expr.X)
		}
	case *ast.Ident:
		if v := e.Root(expr); v != nil {
			return e.keepsValue(v)
		}
	}
	return e.m.Info.Types[expr].Value != nil || e.m.Info.Types[expr].IsNil()
}

// keepsValue reports whether v is local, and is not assigned after its declaration.
func (e *Editor) keepsValue(v *types.Var) bool {
	if v.Parent() == e.m.Code.Types.Scope() || v.Pkg() != e.m.Code.Types {
		return false
	}
	for _, node := range e.m.Enclosing(v.Pos()) {
		if loop, ok := node.(*ast.RangeStmt); ok && v.Pos() < loop.Body.Pos() && !e.HasGo("go1.22") {
			return false // all rounds share it
		}
	}
	return !slices.ContainsFunc(e.Uses(v), e.isWritten)
}

func (e *Editor) isWritten(use *ast.Ident) bool {
	switch parent := e.Parent(use).(type) {
	case *ast.AssignStmt:
		return slices.Contains(parent.Lhs, ast.Expr(use))
	case *ast.RangeStmt:
		return parent.X != use
	case *ast.UnaryExpr:
		return parent.Op == token.AND && !code.IsStruct(e.m.Info.TypeOf(use))
	case *ast.IncDecStmt:
		return true
	}
	return false
}

// Uses returns the identifiers that refer to a local variable.
func (e *Editor) Uses(v *types.Var) []*ast.Ident {
	if decl := e.declaration(v.Pos()); decl != nil {
		return e.usesIn(decl, v)
	}
	return nil
}

// declaration returns the top-level declaration around pos, or nil.
func (e *Editor) declaration(pos token.Pos) ast.Node {
	if path := e.m.Enclosing(pos); len(path) > 1 {
		return path[len(path)-2]
	}
	return nil
}

func (e *Editor) usesIn(scope ast.Node, obj types.Object) []*ast.Ident {
	var uses []*ast.Ident
	for node := range ast.Preorder(scope) {
		if ident, ok := node.(*ast.Ident); ok && e.m.Info.Uses[ident] == obj {
			uses = append(uses, ident)
		}
	}
	return uses
}

// Mentions reports whether node refers to v.
func (e *Editor) Mentions(node ast.Node, v *types.Var) bool {
	return slices.ContainsFunc(e.Uses(v), func(use *ast.Ident) bool { return Spans(node, use.Pos()) })
}

// Orphans reports whether a local variable or an import may be left unused if an arm is removed.
// Uses in other arms do not count, since other fixes may remove those.
func (e *Editor) Orphans(arm *ast.CommClause) bool {
	return Has(arm, func(ident *ast.Ident) bool {
		switch obj := e.m.Info.Uses[ident].(type) {
		case *types.Var:
			return obj.Kind() == types.LocalVar && model.All(e.Uses(obj), func(use *ast.Ident) bool {
				other := model.Innermost[*ast.CommClause](e.m, use.Pos())
				return other == arm || other != nil && use.Pos() < other.Colon || e.isWritten(use)
			})
		case *types.PkgName:
			return model.All(e.usesIn(e.m.File(arm.Pos()), obj), func(use *ast.Ident) bool {
				return model.Innermost[*ast.CommClause](e.m, use.Pos()) != nil
			})
		}
		return false
	})
}

func (e *Editor) isHarmless(call *ast.CallExpr) bool {
	switch callee := typeutil.Callee(e.m.Info, call).(type) {
	case *types.Builtin:
		return callee.Name() == "len"
	case *types.Func:
		effect := e.m.Code.SummaryOf(callee.Origin()).Effect
		return effect.IsHarmless() || effect == known.ContextErr || effect == known.ContextDone
	}
	return e.m.Info.Types[call.Fun].IsType()
}

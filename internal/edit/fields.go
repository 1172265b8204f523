package edit

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
)

// AddSyncField adds a field of one of package sync's types below a sibling, and returns its name.
// The fix is spoiled if the struct cannot take it: such a field must not be copied.
func (e *Editor) AddSyncField(owner *types.Named, sibling *types.Var, name, typeName string) string {
	spec := model.Innermost[*ast.StructType](e.m, sibling.Pos())
	if owner == nil || spec == nil || !e.holds(spec.Pos()) || e.IsCopied(owner) || e.needsLayout(owner) {
		e.spoiled = true
		return name
	}
	name = numbered(name, e.isSelectable)
	fields := spec.Fields.List
	i := slices.IndexFunc(fields, func(field *ast.Field) bool { return Spans(field, sibling.Pos()) })
	next := spec.Fields.Closing
	if i+1 < len(fields) {
		next = fields[i+1].Pos()
	}
	e.below(fields[i].End(), next, e.indent(fields[i].Pos()),
		[]string{name + " " + e.Qualified("sync", typeName, spec.Pos())})
	return name
}

// isSelectable reports whether any field or method that the package declares or uses has the name.
// Embedding can bring any two of them together.
func (e *Editor) isSelectable(name string) bool {
	if model.UnbuiltHas(e.m, func(ident *ast.Ident) bool { return ident.Name == name }) {
		return true
	}
	for _, objects := range []map[*ast.Ident]types.Object{e.m.Info.Defs, e.m.Info.Uses} {
		for ident, obj := range objects {
			if ident.Name == name && obj != nil && obj.Parent() == nil {
				return true
			}
		}
	}
	return false
}

// IsCopied reports whether the package copies a value of the type, alone or inside another, or has a function
// that takes or returns one.
func (e *Editor) IsCopied(owner *types.Named) bool {
	for _, obj := range e.m.Info.Defs {
		if v, ok := obj.(*types.Var); ok && Embeds(v.Type(), owner) && v.Kind() != types.FieldVar &&
			v.Kind() != types.LocalVar && v.Kind() != types.PackageVar {
			return true
		}
	}
	for expr, value := range e.m.Info.Types {
		if Embeds(value.Type, owner) && e.m.File(expr.Pos()) != nil && e.copies(expr, value) {
			return true
		}
	}
	return false
}

func (e *Editor) copies(expr ast.Expr, value types.TypeAndValue) bool {
	parent := e.Parent(expr)
	if value.IsType() {
		switch parent.(type) {
		case *ast.Field: // unless it is one of a struct, it is a parameter or result
			_, inStruct := e.Parent(e.Parent(parent)).(*ast.StructType)
			return !inStruct
		case *ast.ArrayType, *ast.MapType, *ast.ChanType:
			return true
		}
		return false
	}
	switch parent := parent.(type) {
	case *ast.SelectorExpr, *ast.ParenExpr:
		return false
	case *ast.UnaryExpr:
		return parent.Op.String() != "&"
	case *ast.AssignStmt, *ast.ValueSpec, *ast.KeyValueExpr:
		_, isLiteral := expr.(*ast.CompositeLit)
		return !isLiteral
	}
	return true
}

// Embeds reports whether a value of type t is an owner or holds one, other than through a pointer.
func Embeds(t types.Type, owner *types.Named) bool {
	if t == nil {
		return false
	}
	if named, ok := types.Unalias(t).(*types.Named); ok && sameNamed(named, owner) {
		return true
	}
	switch t := t.Underlying().(type) {
	case *types.Array:
		return Embeds(t.Elem(), owner)
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(field *types.Var) bool {
			return Embeds(field.Type(), owner)
		})
	}
	return false
}

func sameNamed(a, b *types.Named) bool { return a != nil && a.Origin() == b.Origin() }

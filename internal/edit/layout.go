package edit

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// needsLayout reports whether some code may stop compiling if a struct gets another field:
// it builds one without keys, or converts one to or from a type with the same fields.
func (e *Editor) needsLayout(owner *types.Named) bool {
	fields, _ := owner.Underlying().(*types.Struct)
	if fields == nil || model.All(slices.Collect(fields.Fields()), (*types.Var).Exported) && owner.Obj().Exported() {
		return true // any other package may
	}
	for expr, value := range e.m.Info.Types {
		switch expr := expr.(type) {
		case *ast.CompositeLit:
			if isUnkeyed(expr) && hasFields(value.Type, fields) {
				return true
			}
		case *ast.StructType:
			if hasFields(value.Type, fields) && !Spans(expr, fields.Field(0).Pos()) {
				return true
			}
		}
	}
	return e.unbuiltNeedsLayout(fields)
}

// hasFields reports whether t is, or points to, a struct whose fields are named like these.
func hasFields(t types.Type, fields *types.Struct) bool {
	other, ok := cmp.Or(code.Pointee(t), t).Underlying().(*types.Struct)
	isNamedAlike := func(a, b *types.Var) bool { return a.Name() == b.Name() }
	return ok && slices.EqualFunc(slices.Collect(other.Fields()), slices.Collect(fields.Fields()), isNamedAlike)
}

// unbuiltNeedsLayout asks the same of the files that are not built, and so have no types.
func (e *Editor) unbuiltNeedsLayout(fields *types.Struct) bool {
	scope := e.m.Code.Types.Scope()
	names := model.Filter(scope.Names(), func(name string) bool {
		other, isType := scope.Lookup(name).(*types.TypeName)
		return isType && hasFields(other.Type(), fields)
	})
	isOwner := func(typ ast.Expr) bool {
		return Has(typ, func(ident *ast.Ident) bool { return slices.Contains(names, ident.Name) })
	}
	return model.UnbuiltHas(e.m, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CompositeLit:
			// One with no type is an element of another literal, and may be of any.
			return isUnkeyed(node) && len(node.Elts) == fields.NumFields() && (node.Type == nil || isOwner(node.Type))
		case *ast.TypeSpec:
			_, isStruct := node.Type.(*ast.StructType)
			return !isStruct && isOwner(node.Type)
		case *ast.CallExpr:
			return isOwner(node.Fun) && !Has[*ast.CompositeLit](node.Fun, nil)
		}
		return false
	})
}

func isUnkeyed(literal *ast.CompositeLit) bool {
	if len(literal.Elts) == 0 {
		return false
	}
	_, isKeyed := literal.Elts[0].(*ast.KeyValueExpr)
	return !isKeyed
}

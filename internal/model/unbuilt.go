package model

import (
	"go/ast"
	"go/types"
	"slices"
)

// The files that are not built have no types, so these questions go by names, and may say yes too often.

// UnbuiltHas reports whether one of the package's files that are not in this model holds an N that passes the test.
func UnbuiltHas[N ast.Node](m *Model, test func(N) bool) bool {
	for _, file := range m.Unbuilt() {
		for node := range ast.Preorder(file) {
			if n, ok := node.(N); ok && test(n) {
				return true
			}
		}
	}
	return false
}

// UnbuiltSelects reports whether one of those files may use a field or method with one of the names.
func (m *Model) UnbuiltSelects(names ...string) bool {
	return len(names) > 0 &&
		UnbuiltHas(m, func(use *ast.SelectorExpr) bool { return slices.Contains(names, use.Sel.Name) })
}

// UnbuiltChanges reports whether one of those files may assign to a field, or close the channel in it.
func (m *Model) UnbuiltChanges(field *types.Var) bool {
	isField := func(expr ast.Expr) bool {
		selector, ok := ast.Unparen(expr).(*ast.SelectorExpr)
		return ok && selector.Sel.Name == field.Name()
	}
	return UnbuiltHas(m, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.AssignStmt:
			return slices.ContainsFunc(node.Lhs, isField)
		case *ast.CallExpr:
			return types.ExprString(node.Fun) == "close" && slices.ContainsFunc(node.Args, isField)
		}
		return false
	})
}

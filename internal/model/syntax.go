package model

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// File returns the file that holds pos, or nil.
func (m *Model) File(pos token.Pos) *ast.File { return code.FileOf(m.Files, pos) }

// Enclosing returns the nodes around pos, innermost first.
func (m *Model) Enclosing(pos token.Pos) []ast.Node {
	file := m.File(pos)
	if file == nil {
		return nil
	}
	path := []ast.Node{file}
	for child := childAt(file, pos); child != nil; child = childAt(child, pos) {
		path = append(path, child)
	}
	slices.Reverse(path)
	return path
}

// childAt returns the child of parent that holds pos, or nil. Long lists are searched, not scanned.
func childAt(parent ast.Node, pos token.Pos) (child ast.Node) {
	switch parent := parent.(type) {
	case *ast.File:
		return elementAt(parent.Decls, pos)
	case *ast.BlockStmt:
		return elementAt(parent.List, pos)
	case *ast.FieldList:
		return elementAt(parent.List, pos)
	case *ast.CompositeLit:
		if pos > parent.Lbrace {
			return elementAt(parent.Elts, pos)
		}
	}
	ast.Inspect(parent, func(n ast.Node) bool {
		if n != nil && n != parent && child == nil && n.Pos() <= pos && pos < n.End() {
			child = n
		}
		return n == parent
	})
	return child
}

func elementAt[N ast.Node](list []N, pos token.Pos) ast.Node {
	i, _ := slices.BinarySearchFunc(list, pos, func(n N, pos token.Pos) int { return cmp.Compare(n.End()-1, pos) })
	if i < len(list) && list[i].Pos() <= pos {
		return list[i]
	}
	return nil
}

// Innermost returns the innermost node of type N around pos, or the zero N.
func Innermost[N ast.Node](m *Model, pos token.Pos) N {
	for _, node := range m.Enclosing(pos) {
		if found, ok := node.(N); ok {
			return found
		}
	}
	var none N
	return none
}

// Syntax returns the statement or expression that op comes from, or nil.
func (m *Model) Syntax(op *trace.Op) ast.Node { return m.SyntaxAt(op.Pos()) }

// SyntaxAt returns the statement or expression at the position of an instruction, or nil.
func (m *Model) SyntaxAt(pos token.Pos) ast.Node {
	path := m.Enclosing(pos)
	if len(path) == 0 {
		return nil
	}
	if selector, ok := path[min(1, len(path)-1)].(*ast.SelectorExpr); ok && selector.Sel == path[0] {
		return selector
	}
	return path[0]
}

// At returns where to point for op: the start of its statement or expression.
func (m *Model) At(op *trace.Op) token.Pos {
	if op == nil {
		return token.NoPos
	}
	return m.Start(op.Pos())
}

// Start returns the start of the statement or expression at the position of an instruction.
func (m *Model) Start(pos token.Pos) token.Pos {
	switch node := m.SyntaxAt(pos).(type) {
	case nil, *ast.BlockStmt, *ast.File:
		return pos
	default:
		return node.Pos()
	}
}

// Operand returns the expression for the object on which op acts, or nil.
func (m *Model) Operand(op *trace.Op) ast.Expr {
	if op.IsForeign() {
		return nil
	}
	switch node := unwrapCall(m.Syntax(op)).(type) {
	case *ast.SendStmt:
		return node.Chan
	case *ast.RangeStmt:
		return node.X
	case *ast.UnaryExpr:
		return node.X
	case *ast.SelectorExpr:
		return node
	case *ast.Ident:
		return node
	case *ast.CallExpr:
		return m.callOperand(op, node)
	}
	return nil
}

func unwrapCall(node ast.Node) ast.Node {
	switch statement := node.(type) {
	case *ast.DeferStmt:
		return statement.Call
	case *ast.GoStmt:
		return statement.Call
	}
	return node
}

func (m *Model) callOperand(op *trace.Op, call *ast.CallExpr) ast.Expr {
	selector, isMethod := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	isMethod = isMethod && m.Info.Selections[selector] != nil
	switch {
	case op.Kind == trace.Cancel:
		return call.Fun
	case op.Kind == trace.Make:
		return m.AssignedTo(call)
	case !isMethod && len(call.Args) > 0:
		return call.Args[0]
	}
	if isMethod {
		return selector.X
	}
	return nil
}

// AssignedTo returns the variable or field key that gets the first result of expr, or nil.
func (m *Model) AssignedTo(expr ast.Expr) ast.Expr {
	path := m.Enclosing(expr.End() - 1)
	i := slices.Index(path, ast.Node(expr))
	if i < 0 {
		return nil
	}
	switch parent := path[i+1].(type) {
	case *ast.AssignStmt:
		if j := slices.Index(parent.Rhs, expr); j >= 0 {
			return parent.Lhs[j]
		}
	case *ast.ValueSpec:
		if j := slices.Index(parent.Values, expr); j >= 0 {
			return parent.Names[j]
		}
	case *ast.KeyValueExpr:
		return parent.Key
	}
	return nil
}

package edit

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// Parent returns the node directly around node, or nil.
func (e *Editor) Parent(node ast.Node) ast.Node {
	if node == nil {
		return nil
	}
	path := e.m.Enclosing(node.Pos())
	if i := slices.Index(path, node); i >= 0 && i+1 < len(path) {
		return path[i+1]
	}
	return nil
}

// Statement returns the innermost statement around pos that is one of a list, or nil.
func (e *Editor) Statement(pos token.Pos) ast.Stmt {
	path := e.m.Enclosing(pos)
	for i := 0; i+1 < len(path); i++ {
		switch stmt := path[i].(type) {
		case *ast.CaseClause, *ast.CommClause:
		case ast.Stmt:
			if slices.Contains(statementsOf(path[i+1]), stmt) {
				return stmt
			}
		}
	}
	return nil
}

func statementsOf(node ast.Node) []ast.Stmt {
	switch node := node.(type) {
	case *ast.BlockStmt:
		return node.List
	case *ast.CaseClause:
		return node.Body
	case *ast.CommClause:
		return node.Body
	}
	return nil
}

// Siblings returns the list that stmt is in and its index there, which is -1 if there is no such list.
func (e *Editor) Siblings(stmt ast.Stmt) ([]ast.Stmt, int) {
	list := statementsOf(e.Parent(stmt))
	return list, slices.Index(list, stmt)
}

// Following returns the statements after stmt in its list.
func (e *Editor) Following(stmt ast.Stmt) []ast.Stmt {
	list, i := e.Siblings(stmt)
	return list[i+1:]
}

// Next returns the statement after stmt in its list, or nil.
func (e *Editor) Next(stmt ast.Stmt) ast.Stmt {
	if rest := e.Following(stmt); len(rest) > 0 {
		return rest[0]
	}
	return nil
}

// Func returns the signature and the body of the innermost function around pos, or nils.
func (e *Editor) Func(pos token.Pos) (*types.Signature, *ast.BlockStmt) {
	for _, node := range e.m.Enclosing(pos) {
		switch node := node.(type) {
		case *ast.FuncLit:
			signature, _ := e.m.Info.TypeOf(node).(*types.Signature)
			return signature, node.Body
		case *ast.FuncDecl:
			signature, _ := e.m.Info.TypeOf(node.Name).(*types.Signature)
			return signature, node.Body
		}
	}
	return nil, nil
}

// Call returns the call at pos and its statement, if that is nothing but the call, plain or deferred.
func (e *Editor) Call(pos token.Pos) (*ast.CallExpr, ast.Stmt) {
	switch stmt := e.Statement(pos).(type) {
	case *ast.DeferStmt:
		if pos == stmt.Pos() {
			return stmt.Call, stmt
		}
	case *ast.ExprStmt:
		if call, ok := stmt.X.(*ast.CallExpr); ok && call.Lparen == pos {
			return call, stmt
		}
	}
	return nil, nil
}

// Arm returns the clause of an arm of a select, or nil.
func (e *Editor) Arm(op *trace.Op) *ast.CommClause {
	if arm := model.Innermost[*ast.CommClause](e.m, op.Pos()); arm != nil && op.Pos() < arm.Colon {
		return arm
	}
	return nil
}

// IsLast reports whether the function returns right after stmt, with nothing left to call.
func (e *Editor) IsLast(stmt ast.Stmt) bool {
	if next := e.Next(stmt); next != nil {
		ret, ok := next.(*ast.ReturnStmt)
		return ok && e.IsInert(ret)
	}
	for node := e.Parent(stmt); node != nil; node = e.Parent(node) {
		switch node := node.(type) {
		case *ast.FuncDecl, *ast.FuncLit:
			return true
		case *ast.ForStmt, *ast.RangeStmt:
			return false
		case *ast.IfStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt, *ast.LabeledStmt, *ast.BlockStmt:
			if outer := e.Statement(node.Pos()); outer == node {
				return e.IsLast(outer)
			}
		}
	}
	return false
}

// IsInert reports whether node neither receives nor calls anything but logging, formatting and the like.
func (e *Editor) IsInert(node ast.Node) bool {
	return !Has(node, func(receive *ast.UnaryExpr) bool { return receive.Op == token.ARROW }) &&
		!Has(node, func(call *ast.CallExpr) bool { return !e.isHarmless(call) })
}

// Has reports whether node holds an N that passes the test, outside any function literal. A nil test passes all.
func Has[N ast.Node](node ast.Node, test func(N) bool) bool {
	found := false
	if node == nil {
		return false
	}
	ast.Inspect(node, func(inner ast.Node) bool {
		if n, ok := inner.(N); ok && (test == nil || test(n)) {
			found = true
		}
		_, isLiteral := inner.(*ast.FuncLit)
		return !found && !isLiteral
	})
	return found
}

// Returns reports whether stmt holds a return.
func Returns(stmt ast.Stmt) bool { return Has[*ast.ReturnStmt](stmt, nil) }

// Jumps reports whether stmt holds a return, break, continue or goto.
func Jumps(stmt ast.Stmt) bool { return Returns(stmt) || Has[*ast.BranchStmt](stmt, nil) }

// Declares reports whether stmt adds a name to the scope that it is in.
func Declares(stmt ast.Stmt) bool {
	assign, isAssign := stmt.(*ast.AssignStmt)
	_, isDecl := stmt.(*ast.DeclStmt)
	return isDecl || isAssign && assign.Tok == token.DEFINE
}

// Spans reports whether pos is inside node.
func Spans(node ast.Node, pos token.Pos) bool {
	return node != nil && node.Pos() <= pos && pos < node.End()
}

// IndexOf returns the index of the statement through which op is reached in its thread, or -1.
func IndexOf(list []ast.Stmt, op *trace.Op) int {
	return slices.IndexFunc(list, func(stmt ast.Stmt) bool { return Runs(stmt, op) })
}

// Runs reports whether op, or a call that leads to it in its thread, is inside node.
func Runs(node ast.Node, op *trace.Op) bool {
	for _, instr := range op.Sites() {
		if Spans(node, instr.Pos()) {
			return true
		}
	}
	return Spans(node, op.Pos())
}

// InLoop reports whether node is inside a loop of its own function.
func (e *Editor) InLoop(node ast.Node) bool {
	for _, outer := range e.m.Enclosing(node.Pos()) {
		switch outer.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			return true
		case *ast.FuncLit:
			return false
		}
	}
	return false
}

package doubleclose

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// removeEntry takes a channel out of its map once it is closed, so that the next call does not find it there.
// It is never safe: other code may look at the entry.
func (r *repeat) removeEntry(m *model.Model) *verdict.Fix {
	e, closing := edit.New(m, r.second.Pos()), r.second
	call, stmt := e.Call(closing.Pos())
	entries := closing.Object.Collection()
	if call == nil || entries == nil || closing.Deferred() || r.Raced ||
		slices.ContainsFunc(closing.Held(), model.IsReadLock) {
		return nil
	}
	removes := func(op *trace.Op) bool {
		return op.Thread.Has(func(other *trace.Op) bool {
			return other.Kind == trace.Delete && model.SameVariable(other.Object, entries)
		})
	}
	isMended := func(op *trace.Op) bool { return op.IsCopy(closing) || removes(op) }
	table, key := entryOf(m, e, call.Args[0])
	if table == nil || e.Root(table) == nil || !e.IsVisible(table, stmt.Pos()) {
		return nil
	}
	if removes(closing) || !model.All(r.closes(m), isMended) || !e.IsBuiltin("delete", stmt.Pos()) {
		return nil
	}
	keyText := e.Text(key)
	if keyText == "_" {
		keyText = e.FreshLocal("key", key.Pos())
		e.Replace(key, keyText)
	} else if !e.IsFixed(key) || !e.IsVisible(key, stmt.Pos()) {
		return nil // the words may mean another entry by now
	}
	e.After(stmt, "delete("+e.Text(table)+", "+keyText+")")
	return e.Fix("take the channel out of "+e.Text(table)+" once it is closed",
		"nothing looks for the closed channel there")
}

// entryOf returns the map and the key from which expr is taken, directly or through a variable; or nils.
func entryOf(m *model.Model, e *edit.Editor, expr ast.Expr) (table, key ast.Expr) {
	if name, ok := expr.(*ast.Ident); ok && e.IsFixed(name) {
		switch home := e.Parent(m.SyntaxAt(e.Root(name).Pos())).(type) {
		case *ast.AssignStmt:
			if len(home.Rhs) == 1 {
				expr = home.Rhs[0]
			}
		case *ast.RangeStmt:
			if home.Value != nil && e.Root(home.Value) == e.Root(name) {
				table, key = home.X, home.Key
			}
		}
	}
	if entry, ok := expr.(*ast.IndexExpr); ok {
		table, key = entry.X, entry.Index
	}
	if table == nil {
		return nil, nil
	}
	if _, isMap := m.Info.TypeOf(table).Underlying().(*types.Map); !isMap {
		return nil, nil
	}
	return table, key
}

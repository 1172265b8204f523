package unreachablestop

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// fixLost stops the old value of a field or map entry just before it is replaced or removed.
// It is never safe: a call that is in flight may still be using that value.
func (s started) fixLost(m *model.Model) *verdict.Fix {
	e := edit.New(m, s.Write.Pos())
	stmt := e.Statement(s.Write.Pos())
	place, key := lostBy(m, e, stmt)
	path := s.Handle.Path
	if key != nil {
		path = m.Flow.Inside(nil, path)
	}
	switch {
	case place == nil || e.Root(place) == nil || key != nil && !e.IsInert(key):
		return nil
	case len(m.Flow.Kept(s.Field, path).Escapes) > 0:
		return nil // someone else may still have the old value
	case s.Handle.Signal == nil && s.mayNeedLock(m, s.Write.Parent()), s.mayBeStoppedTwice(m, path):
		return nil
	}
	name, t := e.Text(place), m.Info.TypeOf(place)
	if entries, isMap := t.Underlying().(*types.Map); isMap && key != nil {
		old := edit.Fresh("old", stmt)
		found := edit.Fresh("ok", stmt)
		stop := s.stopOf(m, e, old, entries.Elem())
		if stop == "" {
			return nil
		}
		e.Before(stmt, "if "+old+", "+found+" := "+name+"["+e.Text(key)+"]; "+found+" {", "\t"+stop, "}")
		return e.Fix("stop the old entry of "+name+" first", "nothing still uses the old entry")
	}
	stop := s.stopOf(m, e, name, t)
	if stop == "" || key != nil {
		return nil
	}
	e.Before(stmt, guarded(m, s.Field, m.Flow.Owner(s.Field), name, stop)...)
	return e.Fix("call "+stop+" first", "nothing still uses the old value")
}

// lostBy returns the variable that a statement sets, or the collection and key of the entry that it sets or deletes.
// It returns nils for several results, since a start that fails leaves nothing running.
func lostBy(m *model.Model, e *edit.Editor, stmt ast.Stmt) (place, key ast.Expr) {
	switch stmt := stmt.(type) {
	case *ast.AssignStmt:
		if len(stmt.Lhs) > 1 {
			return nil, nil
		}
		if entry, ok := stmt.Lhs[0].(*ast.IndexExpr); ok {
			return entry.X, entry.Index
		}
		return stmt.Lhs[0], nil
	case *ast.ExprStmt:
		if call, ok := stmt.X.(*ast.CallExpr); ok && e.Text(call.Fun) == "delete" &&
			m.Info.Types[call.Fun].IsBuiltin() {
			return call.Args[0], call.Args[1]
		}
	}
	return nil, nil
}

// stopOf returns the statement that stops a kept handle of type t, or "".
func (s started) stopOf(m *model.Model, e *edit.Editor, name string, t types.Type) string {
	if ch := code.Chan(t); ch != nil {
		if ch.Dir() == types.RecvOnly || !code.IsSignal(t) || !e.IsBuiltin("close", s.Write.Pos()) {
			return ""
		}
		return "close(" + name + ")"
	}
	return s.stopCall(m, name, t)
}

// mayBeStoppedTwice reports whether a second stop panics, and some function stops the value but leaves it in place.
func (s started) mayBeStoppedTwice(m *model.Model, path *flow.Path) bool {
	stops := m.Flow.Kept(s.Field, path).Stops
	panics := func(op *trace.Op) bool { return slices.Contains(stops, op.Instr) && isBare(m, op) }
	if !slices.ContainsFunc(m.Ops(trace.Close), panics) {
		return false
	}
	writes := m.Code.FieldWrites(s.Field).Instrs()
	return slices.ContainsFunc(m.Flow.Selections(s.Field), func(use ssa.Value) bool {
		return m.Flow.Follow(use, path).MayStop() &&
			!slices.ContainsFunc(writes, func(write ssa.Instruction) bool { return write.Parent() == use.Parent() })
	})
}

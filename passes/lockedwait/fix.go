package lockedwait

import (
	"go/ast"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// fix takes a wait out of the critical section that it begins or ends. One in the middle would split the section.
// It is never safe: others can now take the lock during the wait, also where there was no deadlock.
func fix(m *model.Model, wait, held *trace.Op) *verdict.Fix {
	e := edit.New(m, wait.Pos())
	stmt, _ := e.Statement(wait.Pos()).(*ast.ExprStmt)
	_, lock := e.Call(held.Pos())
	switch {
	case stmt == nil || lock == nil || wait.Deferred() || wait.Frame != held.Frame || len(wait.Held()) > 1:
		return nil
	case !e.IsInert(m.Operand(wait)) || !e.IsFixed(m.Operand(wait)):
		return nil // the lock protects the variable that is waited for
	case wait.Kind == trace.Wait &&
		slices.ContainsFunc(m.On(wait.Object, trace.Add, trace.Spawn), func(add *trace.Op) bool {
			return add.Thread != wait.Thread && model.SharedLock(add, wait) != nil && !isShutOut(m, add, wait)
		}):
		return nil // the lock keeps an Add from racing with the Wait
	}
	list, at := e.Siblings(stmt)
	from := slices.Index(list, lock)
	if from < 0 {
		return nil
	}
	unlockAt := func(i int) *trace.Op {
		return wait.Thread.Find(func(op *trace.Op) bool {
			if op.Kind != trace.Unlock || op.Object != held.Object || i >= len(list) {
				return false
			}
			_, own := e.Call(op.Pos())
			return own == list[i]
		})
	}
	deferred := unlockAt(from + 1)
	assumption := "no other holder of " + m.Name(held) + " must be kept out until the wait is over"
	switch next := unlockAt(at + 1); {
	case at == from+1 || at == from+2 && deferred != nil && deferred.Deferred():
		e.Before(lock, e.Move(stmt))
		return e.Fix("wait before locking "+m.Name(held), assumption)
	case next != nil && !next.Deferred():
		e.Before(stmt, e.Move(list[at+1]))
	case deferred != nil && deferred.Deferred() && endsSection(e, list[from+2:at], stmt):
		call, own := e.Call(deferred.Pos())
		e.Delete(own)
		e.Before(stmt, e.Text(call))
	}
	return e.Fix("unlock "+m.Name(held)+" before waiting", assumption)
}

// isShutOut reports whether the waiter has set a flag that keeps add from running again.
func isShutOut(m *model.Model, add, wait *trace.Op) bool {
	return slices.ContainsFunc(m.GuardsAgainst(add, wait), func(guard *trace.Op) bool {
		return guard.Kind == trace.Branch && guard.Cond.IsZero() && wait.AlwaysAfter(func(op *trace.Op) bool {
			value, _ := code.Number(op.Value)
			return op.Kind == trace.Store && value != 0 && model.SameVariable(op.Object, guard.Cond.Subject())
		})
	})
}

// endsSection reports whether the only way out of a section with a deferred unlock is through a wait,
// after which nothing is read.
func endsSection(e *edit.Editor, section []ast.Stmt, wait ast.Stmt) bool {
	if ret, ok := e.Next(wait).(*ast.ReturnStmt); ok &&
		edit.Has(ret, func(name *ast.Ident) bool { return name.Name != "nil" }) {
		return false
	}
	return e.IsLast(wait) && !slices.ContainsFunc(section, func(stmt ast.Stmt) bool {
		return edit.Jumps(stmt) || edit.Has[*ast.DeferStmt](stmt, nil)
	})
}

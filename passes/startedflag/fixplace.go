package startedflag

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// claim makes passing the guard and setting the flag one step, and reports whether it could.
// The write comes after whatever can still fail, so that a failed start may be tried again.
func (r *repair) claim() bool {
	open := trace.Path{From: r.g.open}
	if open.Meets(r.testsFlag) {
		return false // the start itself would then be refused
	}
	list, first, isInside := r.guarded(r.actions())
	if r.isLockFree() {
		return first >= 0 && !slices.ContainsFunc(list[:first+1], edit.Returns) &&
			!r.helperCanFail() && r.swap(isInside)
	}
	if !r.isWritable() {
		return false
	}
	if first < 0 || edit.Returns(list[first]) || r.helperCanFail() {
		switch {
		case r.g.action == nil:
			return first == 0 && r.setAfterGuard()
		case isLaunch(r.g.action):
			return model.All((trace.Path{From: r.g.open, Avoid: isLaunch}).All(isLaunch), r.setAtLaunch)
		}
		return first >= 0 && r.setAfterCheck(list[first])
	}
	at := first
	for at > 0 && !edit.Returns(list[at-1]) {
		at--
	}
	if open.Meets(func(op *trace.Op) bool {
		return op.Kind == trace.Unlock && !op.Deferred() && r.unlocksAmong(list[:at], op)
	}) {
		return false // the guard's lock is gone by then
	}
	write := r.write(r.g.open.Frame, list[at].Pos())
	switch {
	case at > 0:
		r.After(list[at-1], write)
	case isInside:
		r.Before(list[0], write)
	default:
		return r.setAfterGuard()
	}
	return write != ""
}

// helperCanFail reports whether the work is started by a callee that can return an error instead.
// One that is deferred runs whether or not the start fails, so there is no retry to keep open.
func (r *repair) helperCanFail() bool {
	action, home := r.g.action, r.g.open.Frame
	if action == nil || !isLaunch(action) || action.Deferred() || action.Frame == home || !action.Frame.Within(home) {
		return false
	}
	return trace.Path{From: r.g.open, Avoid: isLaunch}.Meets(func(op *trace.Op) bool {
		ret, _ := r.Statement(op.Pos()).(*ast.ReturnStmt)
		return action.Frame.Returns(op) && ret != nil && r.Fails(ret)
	})
}

// setAfterCheck sets the flag below "if err := start(); err != nil { return }", if the guard's lock is held throughout.
func (r *repair) setAfterCheck(stmt ast.Stmt) bool {
	check, ok := stmt.(*ast.IfStmt)
	if !ok || model.SharedLock(r.g.action, r.g.open) == nil || r.g.action.Waits() {
		return false
	}
	start, ok := check.Init.(*ast.AssignStmt)
	if !ok || !edit.Runs(start, r.g.action) || !r.ChecksError(check, start.Lhs[len(start.Lhs)-1]) {
		return false
	}
	write := r.write(r.g.open.Frame, stmt.End())
	r.After(stmt, write)
	return write != ""
}

func (r *repair) setAfterGuard() bool {
	guard := r.Statement(r.g.open.Pos())
	write := r.write(r.g.open.Frame, guard.End())
	r.After(guard, write)
	return write != ""
}

// actions returns what the guard is there to control. If that is not known,
// it is the calls that come after the last chance to fail.
func (r *repair) actions() []*trace.Op {
	open := trace.Path{From: r.g.open}
	switch {
	case r.g.action == nil:
		return model.Filter(open.All(trace.OfKind(trace.Call)), func(call *trace.Op) bool {
			return !(trace.Path{From: call}).Meets(trace.OfKind(trace.Branch))
		})
	case isLaunch(r.g.action):
		return open.All(isLaunch)
	}
	return []*trace.Op{r.g.action}
}

func (r *repair) testsFlag(op *trace.Op) bool {
	return op.Kind == trace.Branch && op.Cond.Subject().Field == r.f.field &&
		!edit.Spans(r.Statement(r.g.open.Pos()), op.Pos())
}

func (r *repair) unlocksAmong(list []ast.Stmt, unlock *trace.Op) bool {
	isGuards := slices.ContainsFunc(r.g.open.Held(), func(lock *trace.Op) bool { return lock.Object == unlock.Object })
	return isGuards && edit.IndexOf(list, unlock) >= 0 && (trace.Path{From: unlock}).Meets(model.Among(r.actions()))
}

// guarded returns the statements that the guard lets through, the index of the first that leads
// to one of the actions or else -1, and whether they are inside the guard rather than after it.
func (r *repair) guarded(actions []*trace.Op) (list []ast.Stmt, first int, isInside bool) {
	stmt := r.Statement(r.g.open.Pos())
	leads := func(stmt ast.Stmt) bool {
		return slices.ContainsFunc(actions, func(op *trace.Op) bool { return edit.Runs(stmt, op) })
	}
	switch guard := stmt.(type) {
	case *ast.IfStmt:
		if guard.Else != nil && leads(guard.Else) {
			return nil, -1, false
		}
		if leads(guard.Body) {
			return guard.Body.List, slices.IndexFunc(guard.Body.List, leads), true
		}
	case *ast.SwitchStmt:
		if leads(guard.Body) {
			return nil, -1, false
		}
	default:
		return nil, -1, false
	}
	return r.Following(stmt), slices.IndexFunc(r.Following(stmt), leads), false
}

// isWritable reports whether a write beside the guard would race with nothing that the guard does not.
func (r *repair) isWritable() bool {
	if len(r.g.open.Held()) > 0 {
		return true
	}
	if len(r.g.open.Before(trace.OfKind(trace.Lock), nil)) > 0 {
		return false // it was read under a lock that is no longer held
	}
	return !slices.ContainsFunc(r.f.guards, func(other guard) bool {
		return len(other.open.Held()) > 0 || other.open.Thread.Role != trace.Entry
	}) && !slices.ContainsFunc(r.m.Ops(trace.Store), func(op *trace.Op) bool {
		return r.f.isWrite(op) && (len(op.Held()) > 0 || op.Thread.Role != trace.Entry && !r.f.isSet(op))
	})
}

// setAtLaunch sets the flag just before a goroutine starts, and reports whether it could.
func (r *repair) setAtLaunch(spawn *trace.Op) bool {
	isGuarded := func(op *trace.Op) bool {
		return op.AlwaysAfter(func(other *trace.Op) bool { return other.Instr == r.g.open.Instr }) &&
			(len(r.g.open.Held()) == 0 || model.SharedLock(op, r.g.open) != nil)
	}
	if !r.isWritable() || !model.All(r.m.Copies(spawn), isGuarded) || (trace.Path{From: spawn}).Meets(r.testsFlag) {
		return false
	}
	stmt := r.Statement(spawn.Pos())
	write := r.write(spawn.Frame, stmt.Pos())
	r.Before(stmt, write)
	return write != ""
}

// write returns the statement that sets the flag at pos, or "" if the flag cannot be reached from there.
func (r *repair) write(f *trace.Frame, pos token.Pos) string {
	name, load := r.name(f, pos), r.atomicRead()
	switch {
	case name == "":
		return ""
	case load == nil && known.IsAtomic(r.f.field.Type()):
		return ""
	case load == nil:
		return name + " = " + r.value
	case load.Signature().Recv() != nil:
		return name + ".Store(" + r.value + ")"
	case !r.importsAtomic(load, pos):
		return ""
	}
	return "atomic.Store" + strings.TrimPrefix(load.Name(), "Load") + "(&" + name + ", " + r.value + ")"
}

func (r *repair) importsAtomic(load *types.Func, pos token.Pos) bool {
	imported, ok := r.Lookup("atomic", pos).(*types.PkgName)
	return ok && imported.Imported() == load.Pkg()
}

// name returns the expression for the flag at pos, or "" if there is none, or it would name a copy.
func (r *repair) name(f *trace.Frame, pos token.Pos) string {
	subject := r.g.open.Cond.Subject()
	if code.Pointee(subject.Root().Type()) == nil && subject.Root().Frame.Func != nil {
		return ""
	}
	name, _ := r.Spell(subject, f, pos)
	return name
}

// swap turns a guard that only loads the flag into a CompareAndSwap, and reports whether it could.
func (r *repair) swap(opensIfTrue bool) bool {
	guard, ok := r.Statement(r.g.open.Pos()).(*ast.IfStmt)
	if !ok || guard.Init != nil {
		return false
	}
	cond := ast.Unparen(guard.Cond)
	if not, ok := cond.(*ast.UnaryExpr); ok && not.Op == token.NOT {
		cond = ast.Unparen(not.X)
	} else if comparison, ok := cond.(*ast.BinaryExpr); ok && r.m.Info.Types[comparison.Y].Value != nil {
		cond = ast.Unparen(comparison.X)
	}
	load, ok := cond.(*ast.CallExpr)
	if !ok {
		return false // the guard tests more than the flag
	}
	swap := r.swapFor(load)
	if !opensIfTrue {
		r.Replace(guard.Cond, "!"+swap)
	} else {
		r.Replace(guard.Cond, swap)
	}
	return swap != ""
}

// swapFor returns the CompareAndSwap that takes the place of an atomic load, or "".
func (r *repair) swapFor(load *ast.CallExpr) string {
	callee, ok := load.Fun.(*ast.SelectorExpr)
	if !ok || r.m.Info.Uses[callee.Sel] != r.atomicRead() || r.name(r.g.open.Frame, load.Pos()) == "" {
		return ""
	}
	change := "0, " + r.value + ")"
	if r.value == "true" {
		change = "false, true)"
	}
	if !r.g.opensOnZero() && !model.All(r.f.values, isZero) {
		return "" // the guard also opens in states other than zero
	}
	if len(load.Args) == 1 {
		return r.Text(callee.X) + ".CompareAndSwap" + strings.TrimPrefix(callee.Sel.Name, "Load") + "(" +
			r.Text(load.Args[0]) + ", " + change
	}
	if !known.HasMethod(r.f.field.Type(), "CompareAndSwap") {
		return ""
	}
	return r.Text(callee.X) + ".CompareAndSwap(" + change
}

func isZero(v ssa.Value) bool {
	number, isConstant := code.Number(v)
	return isConstant && number == 0
}

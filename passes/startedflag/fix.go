package startedflag

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// A repair adds the write that a guard lacks. None is safe: it turns away calls that have always got through.
type repair struct {
	*edit.Editor
	m *model.Model
	f *flag
	g guard
	// value is the source of the state that shuts the guard.
	value string
}

// newRepair returns nil if it is not clear what to write. The example is a write that does it elsewhere, or nil.
func newRepair(m *model.Model, f *flag, g guard, example *trace.Op) *repair {
	r := &repair{Editor: edit.New(m, g.open.Pos()), m: m, f: f, g: g}
	_, number, _ := g.open.Cond.Finds()
	if !g.opensUnset() {
		return nil // the write belongs in some other method
	}
	if !f.field.IsField() {
		return nil // a file for another platform, or a test, may be what writes it
	}
	if slices.ContainsFunc(g.open.Held(), model.IsReadLock) {
		return nil // a write needs the other lock
	}
	switch t := f.field.Type(); {
	case code.IsBool(t) || known.IsAtomic(t) && known.Named(t).Obj().Name() == "Bool":
		r.value = "true"
	case number != 0:
		r.value = r.testedState()
	case example != nil:
		r.value = r.writtenState(example)
	case !edit.Has(r.Statement(g.open.Pos()), r.isNamedState):
		r.value = "1"
	}
	if r.value == "" {
		return nil
	}
	return r
}

// testedState returns the constant with which the guard compares the flag, or "".
func (r *repair) testedState() string {
	for _, node := range r.m.Enclosing(r.g.open.Pos()) {
		if comparison, ok := node.(*ast.BinaryExpr); ok {
			node = comparison.Y
		}
		if expr, ok := node.(ast.Expr); ok && r.m.Info.Types[expr].Value != nil {
			if selector, ok := r.Parent(expr).(*ast.SelectorExpr); ok {
				expr = selector
			}
			return r.Text(expr)
		}
	}
	return ""
}

// writtenState returns the constant that a write stores, or "".
func (r *repair) writtenState(write *trace.Op) string {
	var value ast.Expr
	if assign, ok := r.Statement(write.Pos()).(*ast.AssignStmt); ok && len(assign.Rhs) == 1 {
		value = assign.Rhs[0]
	} else if call, _ := r.Call(write.Pos()); call != nil && write.Value != nil {
		value = call.Args[len(call.Args)-1]
	}
	if value == nil || r.m.Info.Types[value].Value == nil || !r.IsVisible(value, r.g.open.Pos()) {
		return ""
	}
	return r.Text(value)
}

func (r *repair) isNamedState(comparison *ast.BinaryExpr) bool {
	_, isLiteral := comparison.Y.(*ast.BasicLit)
	return !isLiteral && r.m.Info.Types[comparison.Y].Value != nil
}

// fixUnset sets a flag that nothing sets.
func fixUnset(m *model.Model, f *flag, g guard) *verdict.Fix {
	r := newRepair(m, f, g, nil)
	if r == nil {
		return nil
	}
	if fix := r.correctWrongFlag(); fix != nil {
		return fix
	}
	if !r.recordsAction() || r.rollsBack() || !r.claim() {
		return nil
	}
	message, assumption := "set "+f.field.Name()+" when the guard is passed", r.refusesRepeats()
	if fire := r.restartableStop(); fire != nil {
		if !r.clearAt(fire) {
			return nil // a restart would be refused
		}
		message, assumption = message+", and clear it in "+m.Who(fire), assumption+" before "+m.Who(fire)
	} else if r.needsClearing() {
		return nil
	}
	return r.Fix(message, assumption)
}

// refusesRepeats is the assumption of a new write.
func (r *repair) refusesRepeats() string {
	return "no caller counts on a second call of " + r.g.method().Name() + " getting through"
}

// recordsAction reports whether the state that shuts the guard is brought about by what the guard lets through,
// and not by some other method: a Start may test "stopped", and an Add may test "started".
func (r *repair) recordsAction() bool {
	state, method := r.f.field.Name()+"_"+r.value, r.g.method()
	if r.g.action != nil && isStop(r.g.action) || r.g.action == nil && known.IsStopName(method.Name()) {
		return known.IsStopName(method.Name()) && !known.BegunWords.In(state)
	}
	if known.OverWords.In(state) {
		return false
	}
	owner := code.ReceiverType(method)
	isStart := func(fn *types.Func) bool { return known.StartWords.In(fn.Name()) }
	isOnlyStart := r.g.action != nil && owner != nil && !slices.ContainsFunc(r.m.Code.Methods(owner), isStart)
	mayBeForStop := !known.BegunWords.In(state) && len(r.f.writes.Later) == 0 && len(r.m.Stops(owner)) > 0
	return (known.StartWords.In(method.Name()) || isOnlyStart) && !mayBeForStop
}

// needsClearing reports whether the flag stands for a state that passes, and nothing would ever clear it.
func (r *repair) needsClearing() bool {
	if len(r.f.writes.Later) > 0 || !(known.Vocabulary{"running", "active", "busy"}).In(r.f.field.Name()) {
		return false
	}
	endsByItself := r.g.action == nil ||
		r.g.action.Child != nil && !hasExits(r.m, r.g.action.Child) && r.m.SignalArg(r.g.action) == nil
	return endsByItself || len(r.m.Stops(code.ReceiverType(r.g.open.Frame.Func))) > 0
}

// rollsBack reports whether the start ends its work again when a later step fails, and so means to be tried again.
func (r *repair) rollsBack() bool {
	if r.g.action == nil || isStop(r.g.action) {
		return false
	}
	undoes := func(op *trace.Op) bool {
		return isStop(op) && op.Frame == r.g.open.Frame && !op.Deferred() &&
			slices.ContainsFunc(op.Conditions(), func(cond *trace.Op) bool {
				return cond.DependsOn(trace.Failure) && !cond.Cond.IsZero()
			})
	}
	return (trace.Path{From: r.g.action}).Meets(undoes)
}

// fixLate moves the write from the goroutine to the guard.
func fixLate(m *model.Model, f *flag, g guard, set *trace.Op) *verdict.Fix {
	if (trace.Path{Thread: set.Thread, Avoid: f.isWrite}).Ends() {
		return nil // the goroutine can give up early, and would leave the flag set
	}
	if len(set.Before(isWork, nil)) > 0 && hasOtherReaders(m, f, g) {
		return nil // its other readers may take it to mean that the work before it is done
	}
	r := newRepair(m, f, g, set)
	if r == nil || !r.claim() {
		return nil
	}
	isOnlyUse := model.All(m.Copies(set), func(op *trace.Op) bool {
		return op.Thread.Spawn != nil && op.Thread.Spawn.Instr == g.action.Instr
	})
	// A lock around the write also makes the goroutine wait for what its starter has yet to do.
	isLastStep := !(trace.Path{From: g.action}).Meets(trace.OfKind(trace.Store, trace.Call))
	if isOnlyUse && isLastStep && m.File(set.Pos()) == m.File(g.open.Pos()) {
		r.remove(set)
	}
	return r.Fix("set "+f.field.Name()+" before the goroutine starts",
		"nothing takes "+f.field.Name()+" to mean that the goroutine is ready")
}

// hasOtherReaders reports whether something besides the guard reads the flag, if only through the guard's accessor.
func hasOtherReaders(m *model.Model, f *flag, g guard) bool {
	isSharedAccessor := func(use ssa.Value) bool {
		fn := use.Parent()
		isHere := func(write ssa.Instruction) bool { return write.Parent() == fn }
		isShared := len(m.Flow.Calls.Nodes[fn].In) > 1 || token.IsExported(fn.Name())
		return isShared && fn != g.method() && !slices.ContainsFunc(f.writes.Instrs(), isHere)
	}
	uses := m.Flow.Selections(f.field)
	return len(uses) > len(f.writes.Later)+len(f.writes.Initial)+1 || slices.ContainsFunc(uses, isSharedAccessor)
}

// remove deletes a write that has become redundant, with the lock that is taken just for it.
func (r *repair) remove(set *trace.Op) {
	stmt := r.Statement(set.Pos())
	if assign, ok := stmt.(*ast.AssignStmt); ok && len(assign.Lhs) > 1 {
		return
	} else if call, _ := r.Call(set.Pos()); !ok && call == nil {
		return
	}
	list, i := r.Siblings(stmt)
	if len(list) == 1 {
		return
	}
	r.Delete(stmt)
	locksAt := func(kind trace.Kind, j int) bool {
		return set.Thread.Has(func(op *trace.Op) bool {
			_, stmt := r.Call(op.Pos())
			return op.Kind == kind && !op.Deferred() && stmt == list[j]
		})

	}
	if i > 0 && i+1 < len(list) && locksAt(trace.Lock, i-1) && locksAt(trace.Unlock, i+1) {
		r.Delete(list[i-1])
		r.Delete(list[i+1])
	}
}

// fixPath sets the flag before each start that goes without.
func fixPath(m *model.Model, f *flag, g guard) *verdict.Fix {
	r := newRepair(m, f, g, (trace.Path{From: g.open}).To(f.isSet))
	if r == nil {
		return nil
	}
	launches := trace.Path{From: g.open, Avoid: model.Either(f.isWrite, isLaunch)}.All(isLaunch)
	unset := model.Filter(launches, func(spawn *trace.Op) bool { return succeeds(spawn, f) })
	if r.isLockFree() || !model.All(unset, r.setAtLaunch) {
		return nil
	}
	return r.Fix("set "+f.field.Name()+" on that path too", r.refusesRepeats())
}

// isLockFree reports whether the flag is an atomic that the guard reads with no lock.
func (r *repair) isLockFree() bool { return len(r.g.open.Held()) == 0 && r.atomicRead() != nil }

// atomicRead returns the function with which the guard loads an atomic flag, or nil.
func (r *repair) atomicRead() *types.Func {
	for _, selection := range r.m.Flow.Selections(r.f.field) {
		for _, use := range code.Uses(selection) {
			if call, _ := code.CallOf(code.ValueOf(use)); call != nil &&
				r.m.Code.Summary(call.Common()).Effect == known.AtomicLoad {
				return code.Callee(call.Common())
			}
		}
	}
	return nil
}

func hasExits(m *model.Model, t *trace.Thread) bool {
	exits, _ := m.Exits(t)
	return len(exits) > 0
}

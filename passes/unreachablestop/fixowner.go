package unreachablestop

import (
	"cmp"
	"go/ast"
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

// fixKept adds the stop to the owner's own, after the other things that it stops,
// but before any that the work was given.
func (s started) fixKept(m *model.Model) *verdict.Fix {
	field, stopper := s.Field, s.End
	if !m.IsStop(stopper) || s.Handle.Signal != nil || s.Write != nil {
		return nil
	}
	e, owner := edit.New(m, s.Site.Pos()), code.ReceiverType(stopper)
	decl, _ := stopper.Syntax().(*ast.FuncDecl)
	switch {
	case decl == nil || len(decl.Recv.List[0].Names) == 0 || stopper.Params[0].Name() == "_" || len(m.Stops(owner)) > 1:
		return nil // there is no one place for it
	case s.result() == known.Receiver && code.ReceiverType(s.Site.Parent()) == owner:
		return nil // the stop may come with no start, and may not bear that
	case s.mayNeedLock(m, stopper):
		return nil
	case m.Code.FieldWrites(field).Changes() && locks(m, s.Site.Parent()):
		return nil // the field needs a lock
	}
	name := stopper.Params[0].Name() + "." + field.Name()
	stop := s.stopCall(m, name, field.Type())
	list, isOnce := teardown(m, e, decl.Body.List, m.Stops(owner)[0])
	if stop == "" || len(list) == 0 || !isOnce && !s.mayRepeat(m, field, m.Stops(owner)[0]) {
		return nil // a second call of the owner's stop must stay harmless
	}
	lines := guarded(m, field, owner, name, stop)
	if i := s.firstNeeded(list, m.Stops(owner)[0]); i >= 0 && !slices.ContainsFunc(list[:i], edit.Returns) {
		e.Before(list[i], lines...)
	} else if last := list[len(list)-1]; !slices.ContainsFunc(list[:len(list)-1], edit.Returns) && !edit.Returns(last) {
		e.After(last, lines...)
	} else if _, isReturn := last.(*ast.ReturnStmt); isReturn &&
		!slices.ContainsFunc(list[:len(list)-1], edit.Returns) {
		e.Before(last, lines...)
	}
	return e.Fix("call "+stop+" in "+stopper.Name(),
		name+" can be stopped at that point, and its work never calls "+stopper.Name())
}

// firstNeeded returns the index of the first statement that stops a field whose value the work was given too, or -1.
func (s started) firstNeeded(list []ast.Stmt, stopper *trace.Thread) int {
	var given []ssa.Value
	for _, arg := range s.Site.Common().Args {
		if method, ok := arg.(*ssa.MakeClosure); ok {
			given = append(given, method.Bindings...)
		}
		given = append(given, cmp.Or(code.Converted(arg), arg))
	}
	needed := stopper.Find(func(op *trace.Op) bool {
		return model.CallsStop(op) && op.Object != nil && op.Object.Field != nil &&
			slices.ContainsFunc(given, func(v ssa.Value) bool {
				_, field := code.Selected(code.Loaded(v))
				return field == op.Object.Field || slices.Contains(op.Object.Writes().Values(), v)
			})
	})
	if needed == nil {
		return -1
	}
	return edit.IndexOf(list, needed)
}

// teardown returns the statements in which a stopper does its work, and whether a guard lets them run only once.
func teardown(m *model.Model, e *edit.Editor, list []ast.Stmt, stopper *trace.Thread) (_ []ast.Stmt, isOnce bool) {
	first := stopper.Find(func(op *trace.Op) bool {
		return op.Kind == trace.Close || op.Kind == trace.Cancel || model.CallsStop(op)
	})
	if first == nil {
		return list, false
	}
	at := edit.IndexOf(list, first)
	if at < 0 {
		return nil, false
	}
	if !m.MayRunOnce(first) {
		return list, false
	}
	if !edit.Spans(list[at], first.Pos()) {
		return list, false // the guard is that of a part
	}
	stmt := e.Statement(first.Pos())
	siblings, i := e.Siblings(stmt)
	if stmt != list[at] && at+1 < len(list) && stopper.Has((*trace.Op).Waits) {
		return nil, false // what is waited for afterwards may still use it
	}
	return siblings[i:], true
}

// mayRepeat reports whether a second call of the stop is harmless, or the stopper cannot be called twice as it is.
func (s started) mayRepeat(m *model.Model, field *types.Var, stopper *trace.Thread) bool {
	closesBare := func(t *trace.Thread) bool { return t.Has(func(op *trace.Op) bool { return isBare(m, op) }) }
	stopsLike := func(op *trace.Op) bool {
		for _, site := range op.Sites() {
			call, ok := site.(ssa.CallInstruction)
			if ok && slices.Contains(s.stops(m), code.CalleeName(call)) && len(code.Args(call.Common())) > 0 &&
				types.Identical(code.Args(call.Common())[0].Type(), field.Type()) {
				return true
			}
		}
		return false
	}
	if callee := code.Callee(s.Site.Common()); callee != nil && callee.Pkg() != nil &&
		known.StartsIn(callee.Pkg().Path(), callee.Name()) {
		return true
	}
	own := m.Stops(known.Named(field.Type()))
	return closesBare(stopper) || stopper.Has(stopsLike) || len(own) > 0 && !slices.ContainsFunc(own, closesBare)
}

// isBare reports whether op is a close or a send that nothing keeps from running twice.
func isBare(m *model.Model, op *trace.Op) bool {
	return (op.Kind == trace.Close || op.Kind == trace.Send && op.Select == nil) &&
		op.Once() == nil && len(m.Guards(op)) == 0
}

// guarded returns the lines that stop a field, behind a nil test unless it is always set.
func guarded(m *model.Model, field *types.Var, owner *types.Named, name, stop string) []string {
	if code.IsStruct(field.Type()) || isAlwaysSet(m, field, owner) {
		return []string{stop}
	}
	return []string{"if " + name + " != nil {", "\t" + stop, "}"}
}

// isAlwaysSet reports whether each function that makes an owner fills the field on the spot, and nothing empties it.
func isAlwaysSet(m *model.Model, field *types.Var, owner *types.Named) bool {
	writes, isMade := m.Code.FieldWrites(field), false
	isStart := func(v ssa.Value) bool { return v != nil && (model.IsLocal(v) || model.IsLocal(code.Converted(v))) }
	for _, fn := range m.Code.Funcs {
		for instr := range code.Instrs(fn) {
			alloc, ok := instr.(*ssa.Alloc)
			if !ok || !edit.Embeds(code.Pointee(alloc.Type()), owner) || code.IsCopy(alloc) {
				continue
			}
			isMade = true
			if !slices.ContainsFunc(writes.Initial, func(store *ssa.Store) bool {
				return store.Block() == alloc.Block() && isStart(store.Val)
			}) {
				return false
			}
		}
	}
	return isMade && !writes.Aliased &&
		model.All(writes.Later, func(write code.Write) bool { return isStart(write.Value) })
}

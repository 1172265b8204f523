package doubleclose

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

// closeOnce puts every close of a signal behind one Once.
func (r *repeat) closeOnce(m *model.Model) *verdict.Fix {
	closes := r.closes(m)
	switch {
	case len(r.second.Object.Origins().Senders()) > 0:
		return nil // the first close may come too early for a sender
	case len(closes) < len(slices.Compact(slices.Clone(r.second.Object.Origins().Closers()))):
		return nil // some close is not in sight
	case r.mayMeanLast(m), r.isRestart(m):
		return nil
	case !r.isOwnLoop(m) && (repeatsMore(m, r.first) || repeatsMore(m, r.second)):
		return nil
	}
	return cmp.Or(r.onceForVariable(m, closes), r.onceForField(m, closes))
}

// onceAssumes returns what a Once around the closes rests on. It is safe as a rule: the first close happens when
// it did, and only a second, which panicked, is skipped. But the panic also kept work that follows both closes
// from being done twice.
func (r *repeat) onceAssumes(m *model.Model) string {
	if worker := workAfter(m, r.second, r.first); worker != nil && workAfter(m, r.first, r.second) != nil {
		return "what " + model.FuncName(worker) + " does after the close may happen twice"
	}
	return r.assumesPanicUnused(m)
}

// workAfter returns a function that goes on from a close to do more than wait and log, or nil.
// What comes in the next round of a loop, or in the call that also makes the other close, does not depend on this one.
func workAfter(m *model.Model, closing, other *trace.Op) *ssa.Function {
	isWork := func(instr ssa.Instruction) bool {
		return !m.IsHarmless(instr) && !closing.Thread.Has(func(op *trace.Op) bool {
			isIdempotent := trace.OfKind(trace.Wait, trace.Unlock, trace.Cancel)(op) || m.WaitsForSignal(op)
			isOwn := op.Kind == trace.Done && op.Thread.Role == trace.Goroutine && op.Frame == op.Thread.Frame
			return op.Instr == instr && (isIdempotent || isOwn)
		})
	}
	work := model.Filter(m.EffectsAfter(closing), isWork)
	for f, site := range closing.Sites() {
		if slices.Contains(model.Reachable(site, nil), site) || other != closing && other.Frame.Within(f) {
			break
		}
		if slices.ContainsFunc(work, func(instr ssa.Instruction) bool { return instr.Parent() == f.Func }) {
			return f.Func
		}
	}
	return nil
}

// mayMeanLast reports whether the close may be meant to say that the last of several goroutines is done.
func (r *repeat) mayMeanLast(m *model.Model) bool {
	isInevitable := func(closing *trace.Op) bool {
		return closing.Thread.Role == trace.Goroutine && !(trace.Path{Thread: closing.Thread, Avoid: closing.Is}).Ends()
	}
	if r.first == r.second {
		return m.Multiple(r.second.Thread, r.second.Object) && isInevitable(r.second)
	}
	// A goroutine that always closes a channel, and never reads it, announces its end there.
	announces := func(closing, other *trace.Op) bool {
		reads := func(op *trace.Op) bool { return op.Kind == trace.Recv && op.Object.MayBe(closing.Object) }
		return isInevitable(closing) && !closing.Thread.Has(reads) && other.Thread.Role == trace.Entry &&
			other.Object.Maker() == nil
	}
	return announces(r.first, r.second) || announces(r.second, r.first)
}

// isRestart reports whether the second close belongs to a second life of the owner, which needs a channel of its own.
func (r *repeat) isRestart(m *model.Model) bool {
	closing := r.second
	if r.first.Instr != closing.Instr || closing.Object.Maker() != nil || closing.Object.Field == nil {
		return false
	}
	isCleared := func(flag *trace.Object) bool {
		return slices.ContainsFunc(flag.Writes().Later, func(write code.Write) bool {
			value, isConstant := code.Number(write.Value)
			return isConstant && value == 0
		})
	}
	if slices.ContainsFunc(m.Guards(closing), func(guard *trace.Op) bool {
		return guard.Kind == trace.Branch && slices.ContainsFunc(guard.Cond.Reads(), isCleared)
	}) {
		return true
	}
	method := closing.Thread.Root().Frame.Func.Name()
	endsRun := closing.Thread.Role != trace.Entry && !m.Multiple(closing.Thread, closing.Object) ||
		closing.Deferred() && !known.IsStopName(method)
	return r.first == closing && (endsRun || known.StartWords.In(method))
}

// repeatsMore reports whether the function of a close, which runs twice, does something else that works only once.
func repeatsMore(m *model.Model, closing *trace.Op) bool {
	f := closing.Frame
	return closing.Thread.Has(func(op *trace.Op) bool {
		if op.Object == closing.Object || op.Once() != nil || !op.Frame.Within(f) ||
			f == closing.Thread.Frame && closing.Object.Maker() != nil {
			return false
		}
		isHandshake := (op.Kind == trace.Send || op.Kind == trace.Recv && !m.IsSignal(op.Object)) && op.Select == nil
		return op.Kind == trace.Close || op.Kind == trace.Done || op.Kind == trace.Hidden || isHandshake
	})

}

// onceForVariable declares the Once below a local channel.
func (r *repeat) onceForVariable(m *model.Model, closes []*trace.Op) *verdict.Fix {
	e := edit.New(m, r.second.Pos())
	name, ok := m.Operand(r.second).(*ast.Ident)
	if !ok || !e.IsFixed(name) {
		return nil
	}
	ch := e.Root(name)
	closer, body := e.FreshLocal(edit.Join("close", name.Name), ch.Pos()), "func() { close("+name.Name+") }"
	var declaration, replacement string
	if e.HasGo("go1.21") {
		declaration, replacement = closer+" := "+e.Qualified("sync", "OnceFunc", name.Pos())+"("+body+")", closer+"()"
	} else {
		declaration, replacement = "var "+closer+" "+e.Qualified("sync", "Once", name.Pos()), closer+".Do("+body+")"
	}
	_, function := e.Func(ch.Pos())
	switch made, home := m.SoleMake(r.second.Object), e.Statement(ch.Pos()); {
	case ch.Kind() == types.ParamVar && r.isOwnLoop(m) && r.second.Object.Value.Pos() == ch.Pos():
		e.AtStart(function, declaration)
	case ch.Kind() == types.LocalVar && made != nil && edit.Declares(home) && edit.Spans(home, made.Pos()):
		e.After(home, declaration)
	default:
		return nil // another name for the channel would get another Once
	}
	for _, closing := range closes {
		call, _ := e.Call(closing.Pos())
		if call == nil || !isBuiltinClose(closing) || e.Root(call.Args[0]) != ch {
			return nil // it is closed under another name
		}
		e.Replace(call, replacement)
	}
	return e.Fix("close "+name.Name+" through a sync.Once", r.onceAssumes(m))
}

// onceForField adds a Once to the struct that holds the channel.
func (r *repeat) onceForField(m *model.Model, closes []*trace.Op) *verdict.Fix {
	e := edit.New(m, r.second.Pos())
	selector, ok := m.Operand(r.second).(*ast.SelectorExpr)
	if !ok || m.Info.Selections[selector] == nil || len(m.Info.Selections[selector].Index()) > 1 {
		return nil
	}
	field, _ := m.Info.Uses[selector.Sel].(*types.Var)
	if !hasOwnChannel(m, field.Origin()) {
		return nil // a Once would outlive the channel, or two structs would share it
	}
	var once string
	if i := slices.IndexFunc(closes, func(closing *trace.Op) bool { return hasOwnOnce(m, closing) }); i >= 0 {
		once, closes = closes[i].Once().Name(), slices.Delete(slices.Clone(closes), i, i+1)
	} else {
		once = e.AddSyncField(known.Named(m.Info.TypeOf(selector.X)), field, edit.Join(field.Name(), "once"), "Once")
	}
	for _, closing := range closes {
		call, stmt := e.Call(closing.Pos())
		if call == nil || !isBuiltinClose(closing) {
			return nil
		}
		ch, ok := call.Args[0].(*ast.SelectorExpr)
		if !ok || m.Info.Uses[ch.Sel].Pos() != field.Pos() || e.Root(ch) == nil {
			return nil // it is closed under another name
		}
		if _, isDeferred := stmt.(*ast.DeferStmt); isDeferred && !e.IsFixed(ch) {
			return nil // the closure would read the operand later than the defer does
		}
		e.Insert(call.Pos(), e.Text(ch.X)+"."+once+".Do(func() { ")
		e.Insert(call.End(), " })")
	}
	return e.Fix("close "+m.Name(r.second)+" through a sync.Once", r.onceAssumes(m))
}

// hasOwnOnce reports whether a field beside the channel is a Once that does nothing but this close.
func hasOwnOnce(m *model.Model, closing *trace.Op) bool {
	once := closing.Frame.Once
	literal, _ := closing.Frame.Func.Syntax().(*ast.FuncLit)
	return once != nil && once.Field != nil && once.Owner == closing.Object.Owner &&
		known.Is(once.Type(), "sync", "Once") &&
		len(m.Flow.Selections(once.Field)) == 1 && literal != nil && len(literal.Body.List) == 1 &&
		len(closing.Frame.Func.Blocks) == 1
}

func isBuiltinClose(closing *trace.Op) bool { return closing.Callee() == nil }

// hasOwnChannel reports whether each struct gets a new channel in the field, and keeps it.
func hasOwnChannel(m *model.Model, field *types.Var) bool {
	e, writes := edit.New(m, field.Pos()), m.Code.FieldWrites(field)
	for _, store := range writes.Initial {
		made, ok := m.SyntaxAt(store.Val.Pos()).(*ast.CallExpr)
		if !ok || m.AssignedTo(made) == nil || e.Text(made.Fun) != "make" || e.VariableOf(store.Val) != nil {
			return false
		}
	}
	return !writes.Changes() && len(writes.Initial) > 0 && !m.UnbuiltChanges(field)
}

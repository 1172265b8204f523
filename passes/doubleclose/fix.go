package doubleclose

import (
	"go/ast"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

func (r *repeat) fix(m *model.Model) *verdict.Fix {
	if m.SoleMake(r.second.Object) == nil && !r.isPrivateField(m) && !r.isOwnLoop(m) {
		return r.removeEntry(m) // for the others, every close must be in sight
	}
	return edit.Best(r.dropRedundant(m), r.testFlag(m), r.closeOnce(m), r.removeEntry(m))
}

// isPrivateField reports whether the channel is a field that the package alone fills and closes.
func (r *repeat) isPrivateField(m *model.Model) bool {
	ch := r.second.Object
	return ch.Field != nil && !m.Flow.Public(ch.Field) &&
		model.All(ch.Sources(), func(source *trace.Object) bool { return m.SoleMake(source) != nil })
}

// isOwnLoop reports whether a function's only close of a signal that it is given comes round again.
func (r *repeat) isOwnLoop(m *model.Model) bool {
	_, isParam := r.second.Object.Value.(*ssa.Parameter)
	return isParam && r.first == r.second && code.IsSignal(r.second.Object.Type()) && len(r.closes(m)) == 1
}

// closes returns one operation for each place that may close the channel.
func (r *repeat) closes(m *model.Model) []*trace.Op {
	var closes []*trace.Op
	for _, op := range slices.Concat([]*trace.Op{r.second}, m.On(r.second.Object, trace.Close)) {
		if !slices.ContainsFunc(closes, func(other *trace.Op) bool { return other.Instr == op.Instr }) {
			closes = append(closes, op)
		}
	}
	return closes
}

// dropRedundant removes the closes that a deferred one follows at once.
func (r *repeat) dropRedundant(m *model.Model) *verdict.Fix {
	e, deferred := edit.New(m, r.second.Pos()), r.second
	if _, stmt := e.Call(deferred.Pos()); stmt == nil || !deferred.Deferred() || r.first.Instr == deferred.Instr {
		return nil
	}
	registers := func(op *trace.Op) bool { return op.Kind == trace.Defer && op.Instr == deferred.Instr }
	for _, closing := range r.closes(m)[1:] {
		call, stmt := e.Call(closing.Pos())
		if call == nil || closing.Frame != deferred.Frame || closing.Object != deferred.Object ||
			!closing.AlwaysAfter(registers) {
			return nil // the deferred close does not cover it
		}
		if list, _ := e.Siblings(stmt); len(list) == 1 || !e.IsLast(stmt) {
			return nil // something runs in between, or an empty block would be left
		}
		if (trace.Path{From: closing, Avoid: deferred.Is}).Meets(func(op *trace.Op) bool {
			return op.Waits() || op.Kind == trace.Call
		}) {
			return nil // another deferred call may need the channel closed first
		}
		e.Delete(stmt)
	}
	// Safe: every path that it changes went on to the deferred close, and panicked there.
	return e.Fix("leave the close of "+m.Name(deferred)+" to the defer", r.assumesPanicUnused(m))
}

// assumesPanicUnused is Safe unless the code recovers from the second close, and so may count on the panic.
func (r *repeat) assumesPanicUnused(m *model.Model) string {
	if slices.ContainsFunc(m.On(r.second.Object, trace.Close), m.Recovers) {
		return "nothing counts on recovering from the second close"
	}
	return edit.Safe
}

// testFlag returns early if the flag that the method sets is set already.
func (r *repeat) testFlag(m *model.Model) *verdict.Fix {
	e, entry := edit.New(m, r.second.Pos()), r.second.Thread.Root()
	set := untestedFlag(m, r.second)
	if set == nil || r.first != r.second || len(r.closes(m)) > 1 || set.Frame != entry.Frame {
		return nil
	}
	waitsUnlocked := func(op *trace.Op) bool { return op.Waits() && model.SharedLock(set, op) == nil }
	if r.second.Thread == entry && (trace.Path{From: r.second}).Meets(waitsUnlocked) {
		return nil // a second caller must wait too
	}
	if !r.standsForClose(m, set) {
		return nil
	}
	_, body := e.Func(set.Pos())
	stmt := e.Statement(set.Pos())
	at := slices.Index(body.List, stmt)
	if at < 0 {
		return nil // the flag is set on some paths only
	}
	// The test goes right below the lock, since all that follows is to be done once.
	top := 0
	for top < at && isLocking(e, entry, body.List[top]) {
		top++
	}
	refusal := refusal(e, set, body.List[:top])
	if refusal == nil {
		return nil
	}
	if call, _ := e.Call(set.Pos()); call != nil {
		method, ok := call.Fun.(*ast.SelectorExpr)
		if !ok || top < at || !known.Is(set.Object.Type(), "sync/atomic", "Bool") {
			return nil
		}
		e.Replace(stmt, e.Lines(stmt, slices.Concat([]string{"if " + e.Text(method.X) + ".Swap(true) {"}, refusal)...))
	} else if top > 0 && code.IsBool(set.Object.Type()) && !slices.ContainsFunc(set.Held(), model.IsReadLock) &&
		!slices.ContainsFunc(body.List[top:at], edit.Returns) {
		e.Before(body.List[top], slices.Concat([]string{"if " + m.Name(set) + " {"}, refusal)...)
	}
	return e.Fix("return early if "+m.Name(set)+" is already set", r.flagAssumes(m, set))
}

// standsForClose reports whether the flag that set writes goes with this close, and with nothing else.
func (r *repeat) standsForClose(m *model.Model, set *trace.Op) bool {
	if value, _ := code.Number(set.Value); value == 0 {
		return false
	}
	if writes := set.Object.Writes(); writes.Aliased || len(writes.Later) > 1 || len(writes.Initial) > 0 {
		return false
	}
	if closing := r.second.In(set.Thread); closing != nil && (trace.Path{From: set, Avoid: closing.Is}).Ends() {
		return false // a call can fail after the write, and its retry would be refused
	}
	return model.All(m.Copies(r.second), func(op *trace.Op) bool {
		return op.Thread.Root().Runs(set.Frame.Func) || op.Frame.Func == set.Frame.Func
	})
}

// flagAssumes returns what an early return on the flag rests on. It is safe if the flag is set just when the one
// channel is closed, and every call gets to the close: each call that is now turned away used to panic.
func (r *repeat) flagAssumes(m *model.Model, set *trace.Op) string {
	closing, ch := r.second, r.second.Object
	isOneChannel := ch.Field != nil && hasOwnChannel(m, ch.Field) && set.Object.Field != nil &&
		!m.Flow.Public(set.Object.Field) && !m.UnbuiltChanges(set.Object.Field) &&
		!edit.New(m, set.Pos()).IsCopied(m.Flow.Owner(set.Object.Field))
	mayPanic := trace.OfKind(trace.Call, trace.Hidden, trace.Halt)
	toClose := trace.Path{Thread: set.Thread, Avoid: closing.Is}
	if !isOneChannel || closing.Thread != set.Thread || toClose.Ends() || toClose.Meets(mayPanic) ||
		!closing.AlwaysAfter(set.Is) {
		return "a second call of " + m.Who(set) + " has nothing to do"
	}
	return r.assumesPanicUnused(m)
}

func isLocking(e *edit.Editor, t *trace.Thread, stmt ast.Stmt) bool {
	return t.Has(func(op *trace.Op) bool {
		if op.Kind != trace.Lock && (op.Kind != trace.Unlock || !op.Deferred()) {
			return false
		}
		_, own := e.Call(op.Pos())
		return own == stmt
	})

}

// refusal returns the lines that end a repeated call after the locking statements, with the closing brace; or nil.
func refusal(e *edit.Editor, set *trace.Op, locking []ast.Stmt) []string {
	var lines []string
	switch len(locking) {
	case 0, 2:
		if len(locking) == 2 && !edit.Has[*ast.DeferStmt](locking[1], nil) {
			return nil
		}
	case 1:
		if len(set.Held()) != 1 || !edit.Spans(locking[0], set.Held()[0].Pos()) {
			return nil
		}
		call, _ := e.Call(set.Held()[0].Pos())
		method, ok := call.Fun.(*ast.SelectorExpr)
		if !ok {
			return nil
		}
		lines = append(lines, "\t"+e.Text(method.X)+".Unlock()")
	default:
		return nil
	}
	fn := set.Frame.Func
	switch results := fn.Signature.Results(); {
	case results.Len() == 0:
		return append(lines, "\treturn", "}")
	case results.Len() > 1 || !known.IsError(results.At(0).Type()):
		return nil
	case known.IsStopName(fn.Name()):
		return append(lines, "\treturn nil", "}")
	case known.StartWords.In(fn.Name()):
		return append(lines, "\treturn "+e.Qualified("errors", "New", set.Pos())+`("already started")`, "}")
	}
	return nil
}

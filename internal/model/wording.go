package model

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// Step returns a step of a finding that points at op. A step for a nil op is not shown.
func (m *Model) Step(op *trace.Op, text string) verdict.Step {
	return verdict.Step{Pos: m.At(op), Text: text}
}

// Started returns the step at which t starts. It is not shown for an entry.
func (m *Model) Started(t *trace.Thread) verdict.Step {
	if t.Role == trace.Goroutine {
		return m.Step(t.Spawn, "the goroutine starts here")
	}
	return m.Step(t.Spawn, "the callback is set up here")
}

// Made returns the step at which a channel is made.
func (m *Model) Made(ch *trace.Object, text string) verdict.Step {
	for _, source := range ch.Sources() {
		if _, ok := source.Value.(*ssa.MakeChan); ok && !code.IsForeign(source.Value.Parent()) {
			return verdict.Step{Pos: m.Start(source.Value.Pos()), Text: text}
		}
	}
	return verdict.Step{}
}

// Reached returns a step at the outermost call through which op is reached in its thread. It is not shown if there is none.
func (m *Model) Reached(op *trace.Op, text string) verdict.Step {
	var step verdict.Step
	for f, instr := range op.Sites() {
		if f != op.Frame && !code.IsWrapper(f.Func) && !code.IsForeign(f.Func) && m.Start(instr.Pos()) != m.At(op) {
			step = verdict.Step{Pos: m.Start(instr.Pos()), Text: text}
		}
	}
	return step
}

// Sequence returns the calls of a witness as a user would write them: "Start; Close; Send".
func (m *Model) Sequence(w *Witness) string {
	names := make([]string, len(w.Calls))
	for i, entry := range w.Calls {
		names[i] = m.ThreadName(entry)
	}
	return strings.Join(names, "; ")
}

// Witnessed returns the step that gives the calls of a witness, at op. It is not shown for a single call.
func (m *Model) Witnessed(w *Witness, op *trace.Op) verdict.Step {
	switch {
	case len(w.Calls) < 2:
		return verdict.Step{}
	case w.Overlap:
		return m.Step(op, "it takes these calls, which overlap: "+m.Sequence(w))
	}
	return m.Step(op, "it takes these calls: "+m.Sequence(w))
}

// Place returns the name of the file and the line of pos, for a reader in another package.
func (m *Model) Place(pos token.Pos) string {
	at := m.Fset.Position(pos)
	return fmt.Sprintf("%s/%s:%d", m.Code.Types.Name(), filepath.Base(at.Filename), at.Line)
}

// Name returns the user's words for the object on which op acts. For a helper's parameter, those are the caller's.
func (m *Model) Name(op *trace.Op) string {
	operand := m.Operand(op)
	if address, ok := operand.(*ast.UnaryExpr); ok && address.Op == token.AND {
		operand = address.X
	}
	if ident, ok := operand.(*ast.Ident); ok && op.Object != nil && isParameter(m.Info.Uses[ident], op.Frame.Func) || operand == nil && op.Object != nil {
		if name := m.ObjectName(op.Object); name != "" {
			return name
		}
	}
	if operand != nil {
		return types.ExprString(operand)
	}
	if op.Kind == trace.Branch && op.Cond.Subject().IsVariable() {
		return op.Cond.Subject().Name()
	}
	return "the channel"
}

func isParameter(obj types.Object, fn *ssa.Function) bool {
	return obj != nil && slices.ContainsFunc(code.Outermost(fn).Params, func(param *ssa.Parameter) bool { return param.Object() == obj })
}

// ObjectName returns the name of the variable or field that o is, or that it is made for; or "".
func (m *Model) ObjectName(o *trace.Object) string {
	for o.Field != nil && o.Field.Pkg() != m.Code.Types && !o.Field.Exported() {
		o = o.Owner
	}
	if _, isParam := o.Value.(*ssa.Parameter); isParam || o.IsVariable() && o.Name() != "complit" && o.Name() != "new" {
		return o.Name()
	}
	pos := o.Value.Pos()
	if o.Call() != nil {
		pos = o.Call().Pos()
	}
	for f := o.Frame; f.Site != nil && code.IsForeign(f.Func); f = f.Caller {
		pos = f.Site.Pos()
	}
	if call, ok := m.SyntaxAt(pos).(*ast.CallExpr); ok && m.AssignedTo(call) != nil {
		return types.ExprString(m.AssignedTo(call))
	}
	if o.Frame.Func != nil && code.IsForeign(o.Frame.Func) && m.File(pos) != nil {
		return "the channel of " + m.CallName(pos)
	}
	return ""
}

// ChannelName returns the name of the variable or field that a channel is made for, or "".
func (m *Model) ChannelName(ch *trace.Object) string {
	for _, source := range ch.Sources() {
		if name := m.ObjectName(source); name != "" && !source.IsVariable() {
			return name
		}
	}
	return ""
}

// CallName returns the user's words for the function that the call at pos calls.
func (m *Model) CallName(pos token.Pos) string {
	call, ok := unwrapCall(m.SyntaxAt(pos)).(*ast.CallExpr)
	if !ok {
		return "the function"
	}
	switch fun := call.Fun.(type) {
	case *ast.FuncLit:
		return "the function"
	case *ast.SelectorExpr:
		if _, isChained := fun.X.(*ast.CallExpr); isChained {
			return fun.Sel.Name
		}
	}
	return types.ExprString(call.Fun)
}

// Who returns the name of the function that op is in, or of the goroutine if that has none.
func (m *Model) Who(op *trace.Op) string {
	for f := range op.Sites() {
		if f.Thread == op.Thread && f.Func.Parent() == nil && !code.IsWrapper(f.Func) && !code.IsForeign(f.Func) {
			return f.Func.Name()
		}
	}
	return m.ThreadName(op.Thread)
}

// ThreadName returns the name of the function that a thread runs, or says where it is.
func (m *Model) ThreadName(t *trace.Thread) string {
	switch {
	case t.Spawn == nil && code.IsForeign(t.Frame.Func):
		return FuncName(t.Frame.Func)
	case t.Frame == nil || code.IsForeign(t.Frame.Func) && t.Frame.Func.Parent() == nil:
		return m.CallName(t.Spawn.Pos())
	case t.Frame.Func.Parent() == nil && t.Frame.Func.Object() != nil:
		return t.Frame.Func.Object().Name()
	case code.IsForeign(t.Frame.Func):
		return "the goroutine of " + m.CallName(t.Spawn.Pos())
	case t.Role == trace.Goroutine:
		return "the goroutine in " + FuncName(t.Frame.Func)
	}
	return "the callback in " + FuncName(t.Frame.Func)
}

// FuncName returns the name of the declared function that fn is, or is in.
func FuncName(fn *ssa.Function) string {
	name, _, _ := strings.Cut(code.Outermost(fn).Name(), "#")
	return name
}

// Occasion returns why a thread takes a branch, as words that follow a verb, with a leading space.
func (m *Model) Occasion(branch *trace.Op) string {
	switch {
	case branch.Kind == trace.Recv && code.IsClock(branch.Object.Type()):
		return " on timeout"
	case branch.Kind == trace.Recv && branch.Select != nil:
		return " on " + m.Name(branch)
	case branch.Kind != trace.Branch:
		return ""
	case branch.DependsOn(trace.Failure) && !branch.Cond.IsZero():
		return " on an error"
	}
	return " early"
}

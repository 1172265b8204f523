package donespin

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// outlastsSignal reports whether a loop shows that it is meant to go on after its Done arm has run: it drains its
// input to the end, or asks something to stop and awaits the outcome, or cannot leave without harm to its senders.
func outlastsSignal(m *model.Model, e *edit.Editor, done *trace.Op) bool {
	asks := !model.All(e.Arm(done).Body, func(stmt ast.Stmt) bool { return e.IsInert(stmt) })
	return slices.ContainsFunc(done.OtherCases(), func(rival *trace.Op) bool {
		onward := trace.Path{From: rival, Avoid: done.Select.Is}
		if rival.Kind != trace.Recv || code.IsClock(rival.Object.Type()) || !onward.Meets(done.Frame.Returns) {
			return false
		}
		isOutcome := !onward.Reaches(done.Select) &&
			slices.ContainsFunc(m.Releases(rival.Object), func(release *trace.Op) bool {
				return release.Thread.SpawnIn(done.Thread) != nil
			})
		isDrain := rival.TestsOK() && !m.IsSignal(rival.Object) && m.LeavesOnceReady(rival, done.Object)
		return asks && isOutcome || isDrain || m.ClosesUnderSender(done)
	})
}

// fixOff lets a Done arm run once.
func fixOff(m *model.Model, e *edit.Editor, done *trace.Op) *verdict.Fix {
	off := switchOff(m, e, done)
	if off == "" {
		return nil
	}
	e.AtStartOfArm(e.Arm(done), off)
	return e.Fix("switch the "+m.Name(done)+" case off once it has run",
		"the loop is meant to go on until another case ends it")
}

// switchOff returns the statement that sets the channel of an arm to nil, so that the others go on without it; or "".
// Unless the arm has a variable to itself, it declares one above the loop.
func switchOff(m *model.Model, e *edit.Editor, recv *trace.Op) string {
	operand, loop := m.Operand(recv), loopAround(m, e, recv)
	if operand == nil || loop == nil || recv.Select == nil || !recv.Blocks() {
		return ""
	}
	_, body := e.Func(loop.Pos())
	if name, ok := operand.(*ast.Ident); ok && e.Root(name) != nil {
		_, home := e.Func(e.Root(name).Pos())
		if home == body && len(e.Uses(e.Root(name))) == 1 && !edit.Spans(loop, e.Root(name).Pos()) {
			return name.Name + " = nil"
		}
	}
	source, name := sourceOf(operand)
	isGoto := func(jump *ast.BranchStmt) bool { return jump.Tok == token.GOTO }
	if source == nil || !e.IsFixed(source) || !e.IsVisible(operand, loop.Pos()) || edit.Has(body, isGoto) {
		return "" // each round may mean another channel, or a jump could pass the declaration
	}
	name = edit.FreshAmong(e, name, operand, func(other ast.Expr) bool {
		receive, ok := e.Parent(other).(*ast.UnaryExpr)
		_, otherName := sourceOf(other)
		return ok && receive.Op == token.ARROW && otherName == name && e.InLoop(other)
	})
	e.Before(e.Statement(loop.Pos()), name+" := "+e.Text(operand))
	e.Replace(operand, name)
	return name + " = nil"
}

// sourceOf returns the variable from which an operand gets its channel, and a name for a copy of that; or nil.
func sourceOf(operand ast.Expr) (source ast.Expr, name string) {
	switch operand := operand.(type) {
	case *ast.Ident:
		return operand, edit.Join("open", operand.Name)
	case *ast.SelectorExpr:
		return operand, edit.Join("open", operand.Sel.Name)
	case *ast.CallExpr:
		if method, ok := operand.Fun.(*ast.SelectorExpr); ok && len(operand.Args) == 0 {
			if owner, ok := method.X.(*ast.Ident); ok {
				return owner, edit.Join(owner.Name, method.Sel.Name)
			}
			return method.X, edit.Join("open", method.Sel.Name)
		}
	}
	return nil, ""
}

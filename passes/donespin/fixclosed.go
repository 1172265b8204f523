package donespin

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// fixClosed tests whether a channel is closed, and then leaves the loop or switches the arm off.
func fixClosed(m *model.Model, recv *trace.Op) *verdict.Fix {
	e := edit.New(m, recv.Pos())
	arm := e.Arm(recv)
	receive, _ := e.Statement(recv.Pos()).(*ast.AssignStmt)
	if arm != nil {
		receive, _ = arm.Comm.(*ast.AssignStmt)
	}
	if receive == nil || receive.Tok != token.DEFINE || len(receive.Rhs) != 1 || receive.Rhs[0].Pos() != recv.Pos() {
		return nil // there is no place for an ok
	}
	lines := onClose(m, e, recv)
	if lines == nil {
		return nil
	}
	if len(receive.Lhs) == 2 {
		return fixTest(e, arm, receive, lines)
	}
	ok := e.FreshLocal("ok", recv.Pos())
	e.Insert(receive.Lhs[0].End(), ", "+ok)
	test := []string{"if !" + ok + " {"}
	for _, line := range lines {
		test = append(test, "\t"+line)
	}
	if test = append(test, "}"); arm != nil {
		e.AtStartOfArm(arm, test...)
	} else {
		e.After(receive, test...)
	}
	return e.Fix("stop receiving from "+m.Name(recv)+" once it is closed", "the zero values are not needed")
}

// fixTest mends "if !ok { continue }", or a break there that leaves only the select.
func fixTest(e *edit.Editor, arm *ast.CommClause, receive *ast.AssignStmt, lines []string) *verdict.Fix {
	next := e.Next(receive)
	if arm != nil && len(arm.Body) > 0 {
		next = arm.Body[0]
	}
	test, ok := next.(*ast.IfStmt)
	if !ok || e.Text(test.Cond) != "!"+e.Text(receive.Lhs[1]) || lastJump(test.Body.List) == nil {
		return nil
	}
	jump := lastJump(test.Body.List)
	e.Replace(jump, e.Lines(jump, lines...))
	return e.Fix("stop receiving once the channel is closed", "the zero values are not needed")
}

// onClose returns what the loop should do when the channel of recv is closed, or nil.
func onClose(m *model.Model, e *edit.Editor, recv *trace.Op) []string {
	onlyLeaves := func(rival *trace.Op) bool {
		return m.WaitsForSignal(rival) && model.All(e.Arm(rival).Body, func(stmt ast.Stmt) bool {
			return e.IsInert(stmt) && !edit.Has[*ast.SendStmt](stmt, nil) && !edit.Has[*ast.AssignStmt](stmt, nil)
		})
	}
	// If no other arm brings work or cleans up, the loop is over.
	if loop := loopToLeave(m, e, recv); loop != nil && model.All(recv.OtherCases(), onlyLeaves) {
		if exit := exitFrom(e, loop, true, ""); exit != "" {
			return []string{exit}
		}
		if isPump(m, e, loop) {
			return []string{"return nil"}
		}
	}
	return switchOff(m, e, recv)
}

// isPump reports whether a loop is all of a function that returns just an error, and that has no other way to succeed.
func isPump(m *model.Model, e *edit.Editor, loop ast.Stmt) bool {
	signature, body := e.Func(loop.Pos())
	results := signature.Results()
	succeeds := func(ret *ast.ReturnStmt) bool {
		return len(ret.Results) == 0 || m.Info.Types[ret.Results[0]].IsNil() && edit.Has(loop, func(test *ast.IfStmt) bool { return edit.Spans(test, ret.Pos()) })
	}
	return results.Len() == 1 && known.IsError(results.At(0).Type()) && body.List[len(body.List)-1] == loop && !edit.Has(loop, succeeds)
}

// switchOff returns the lines that set the channel to nil, so that the other arms go on without it; or nil.
func switchOff(m *model.Model, e *edit.Editor, recv *trace.Op) []string {
	name, _ := m.Operand(recv).(*ast.Ident)
	if name == nil || e.Root(name) == nil {
		return nil
	}
	_, body := e.Func(name.Pos())
	_, home := e.Func(e.Root(name).Pos())
	if home != body || len(e.Uses(e.Root(name))) > 1 {
		return nil // others would see the nil
	}
	hasExit := slices.ContainsFunc(recv.OtherCases(), func(rival *trace.Op) bool {
		return m.WaitsForSignal(rival) && !m.NeverReady(rival.Object) && !(trace.Path{From: rival}).Reaches(recv.Select)
	})
	if !hasExit {
		return nil // the loop could be left waiting on nothing
	}
	if loop := recv.Loops()[0]; loop.Frame != recv.Frame || e.Next(e.Statement(recv.Pos())) != nil {
		return nil // a continue would skip something
	}
	return []string{name.Name + " = nil", "continue"}
}

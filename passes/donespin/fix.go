package donespin

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// fixArm makes a Done arm leave its loop.
func fixArm(m *model.Model, recv *trace.Op) *analysis.SuggestedFix {
	e := edit.New(m, recv.Pos())
	arm, loop := e.Arm(recv), loopToLeave(m, e, recv)
	if arm == nil || loop == nil {
		return nil
	}
	body, stray := arm.Body, lastJump(arm.Body)
	if stray != nil {
		body = body[:len(body)-1]
	}
	if slices.ContainsFunc(body, edit.Jumps) {
		return nil // it chooses to stay in some cases
	}
	// A break, or an outcome that the arm records, shows that the code after the loop is ready for this.
	goesOn := stray != nil && stray.Tok == token.BREAK || edit.Has(arm, func(assign *ast.AssignStmt) bool { return assign.Tok == token.ASSIGN })
	exit := exitFrom(e, loop, goesOn, contextOf(m, e, recv))
	switch {
	case exit == "":
		return nil
	case stray != nil:
		e.Replace(stray, exit)
	default:
		e.AtEndOfArm(arm, exit)
	}
	return e.Fix("leave the loop with " + exit)
}

// lastJump returns the break or continue, with no label, that ends a list; or nil.
func lastJump(list []ast.Stmt) *ast.BranchStmt {
	if len(list) > 0 {
		if jump, ok := list[len(list)-1].(*ast.BranchStmt); ok && jump.Label == nil {
			return jump
		}
	}
	return nil
}

// contextOf returns the source of the context whose Done channel recv reads, or "".
func contextOf(m *model.Model, e *edit.Editor, recv *trace.Op) string {
	if call, ok := m.Operand(recv).(*ast.CallExpr); ok {
		if done, ok := call.Fun.(*ast.SelectorExpr); ok && known.IsContext(m.Info.TypeOf(done.X)) && e.Root(done.X) != nil {
			return e.Text(done.X)
		}
	}
	return ""
}

// exitFrom returns the statement that leaves a loop, or "" if that would take a result which has to be invented.
// With goesOn, the code after the loop may run.
func exitFrom(e *edit.Editor, loop ast.Stmt, goesOn bool, ctx string) string {
	signature, body := e.Func(loop.Pos())
	results, stmt := signature.Results(), e.Statement(loop.Pos())
	isFinal := body.List[len(body.List)-1] == stmt
	switch {
	case results.Len() == 0 && e.IsLast(stmt):
		return "return"
	case !isFinal && (goesOn || results.Len() == 0 && isEndless(loop)):
		if labelled, ok := stmt.(*ast.LabeledStmt); ok {
			return "break " + labelled.Label.Name
		}
		label := labelFor(e, body, loop)
		e.Insert(loop.Pos(), e.Lines(loop, label+":", ""))
		return "break " + label
	case ctx != "" && results.Len() == 1 && known.IsError(results.At(0).Type()) && e.IsLast(stmt) && (!goesOn || results.At(0).Name() == ""):
		return "return " + ctx + ".Err()"
	}
	return ""
}

func isEndless(loop ast.Stmt) bool {
	plain, ok := loop.(*ast.ForStmt)
	return ok && plain.Cond == nil
}

// labelFor returns a label that differs for each loop of a function, since each may get a fix.
func labelFor(e *edit.Editor, body *ast.BlockStmt, loop ast.Stmt) string {
	earlier := 0
	for node := range ast.Preorder(body) {
		if receive, ok := node.(*ast.UnaryExpr); ok && receive.Op == token.ARROW && receive.Pos() < loop.Pos() && e.InLoop(receive) {
			earlier++
		}
	}
	if earlier > 0 {
		return edit.Fresh("loop"+strconv.Itoa(earlier+1), body)
	}
	return edit.Fresh("loop", body)
}

// loopToLeave returns the loop around recv, if leaving it harms nobody; or nil.
func loopToLeave(m *model.Model, e *edit.Editor, recv *trace.Op) ast.Stmt {
	if !model.All(m.Copies(recv), func(op *trace.Op) bool { return mayLeave(m, op) }) {
		return nil
	}
	_, body := e.Func(recv.Pos())
	for _, node := range m.Enclosing(recv.Pos()) {
		switch node := node.(type) {
		case *ast.ForStmt:
			return node
		case *ast.RangeStmt:
			return node
		}
		if node == body {
			break
		}
	}
	return nil
}

func mayLeave(m *model.Model, recv *trace.Op) bool {
	loops := recv.Loops()
	if len(loops) != 1 || loops[0].Frame != recv.Frame {
		return false // an outer loop would spin instead
	}
	for _, op := range model.Filter(recv.Thread.Ops, loops[0].Has) {
		isOwed := op.Kind == trace.Unlock && slices.ContainsFunc(recv.Held(), func(lock *trace.Op) bool { return lock.Object == op.Object && loops[0].Has(lock) })
		if isOwed || op.Kind == trace.Hidden {
			return false // the rest of the round must run
		}
		if op.Kind == trace.Recv && op.Object != recv.Object && !m.Outlives(op) {
			return false // even a spinning loop keeps its senders from blocking
		}
	}
	return !m.ClosesUnderSender(recv)
}

// fixClosed tests whether a channel is closed, and then leaves the loop or switches the arm off.
func fixClosed(m *model.Model, recv *trace.Op) *analysis.SuggestedFix {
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
	return e.Fix("stop receiving from " + m.Name(recv) + " once it is closed")
}

// fixTest mends "if !ok { continue }", or a break there that leaves only the select.
func fixTest(e *edit.Editor, arm *ast.CommClause, receive *ast.AssignStmt, lines []string) *analysis.SuggestedFix {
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
	return e.Fix("stop receiving once the channel is closed")
}

// onClose returns what the loop should do when the channel of recv is closed, or nil.
func onClose(m *model.Model, e *edit.Editor, recv *trace.Op) []string {
	if model.All(recv.Rivals(), m.WaitsForSignal) {
		// Nothing else brings work.
		if loop := loopToLeave(m, e, recv); loop != nil {
			if exit := exitFrom(e, loop, true, ""); exit != "" {
				return []string{exit}
			}
		}
		return nil
	}
	ch, ok := m.Operand(recv).(*ast.Ident)
	if !ok || e.Root(ch).Kind() != types.ParamVar && e.Root(ch).Kind() != types.LocalVar {
		return nil // others would see the nil
	}
	_, body := e.Func(ch.Pos())
	isPrivate := model.All(e.Uses(e.Root(ch)), func(use *ast.Ident) bool { return use == ch }) && isDeclaredFor(e, e.Root(ch), body)
	hasExit := slices.ContainsFunc(recv.Rivals(), func(rival *trace.Op) bool {
		return m.WaitsForSignal(rival) && !m.NeverFires(rival.Object) && !(trace.Path{From: rival}).Reaches(recv.Select)
	})
	if loops := recv.Loops(); !isPrivate || !hasExit || loops[0].Frame != recv.Frame || loops[0].Renews(recv.Object) || e.Next(e.Statement(recv.Pos())) != nil {
		return nil // the loop could be left waiting on nothing
	}
	return []string{ch.Name + " = nil", "continue"}
}

func isDeclaredFor(e *edit.Editor, v *types.Var, body *ast.BlockStmt) bool {
	_, own := e.Func(v.Pos())
	return own == body
}

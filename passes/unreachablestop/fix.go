package unreachablestop

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// fixDropped defers the stop of something that only its own function uses.
func (s started) fixDropped(m *model.Model) *analysis.SuggestedFix {
	e := edit.New(m, s.call.Pos())
	handle, ready := s.named(m, e)
	if handle == nil || !s.canDefer(m) {
		return nil
	}
	if !isErrand(m, s.call) {
		return nil // the work may be meant to go on after the function returns
	}
	stop := s.stopCall(m, e.Text(handle), m.Info.TypeOf(handle))
	if stop == "" {
		return nil
	}
	e.After(ready, "defer "+stop)
	return e.Fix("defer " + stop)
}

// canDefer reports whether a deferred stop would run in good time, and take nothing away from anyone.
func (s started) canDefer(m *model.Model) bool {
	inLoop := m.Code.Shape(s.call.Parent()).LoopOf(s.call.Block()) != nil || code.IsLoopBody(s.call.Parent())
	return !inLoop && isConfined(m, s.handle) && !s.mayNeedLock(m, s.call.Parent())
}

// fixSkipped defers the stop if the function always means to call it last, and otherwise adds it before each failure that lacks it.
func (s started) fixSkipped(m *model.Model) *analysis.SuggestedFix {
	e := edit.New(m, s.call.Pos())
	handle, ready := s.named(m, e)
	if handle == nil {
		return nil
	}
	if stops := s.finalStops(m, e); stops != nil && s.canDefer(m) && e.IsVisible(stops[0].X, ready.End()) {
		for _, stop := range stops {
			e.Delete(stop)
		}
		e.After(ready, "defer "+e.Text(stops[0]))
		return e.Fix("defer " + e.Text(stops[0]))
	}
	stop := s.stopCall(m, e.Text(handle), m.Info.TypeOf(handle))
	if stop == "" || s.mayNeedLock(m, s.call.Parent()) {
		return nil
	}
	for _, leave := range s.skippingReturns(m) {
		stmt, ok := e.Statement(leave.Pos()).(*ast.ReturnStmt)
		switch {
		case !ok || stmt.Pos() < ready.End() || !code.Dominates(s.call, leave) || !e.IsVisible(handle, stmt.Pos()):
			return nil // there may be nothing to stop there
		case !e.IsInert(stmt) || e.Mentions(stmt, e.Root(handle)):
			return nil // the results may need it running
		case !givesUp(m, stmt) && !isConfined(m, s.handle):
			return nil // the caller may be left with something that needs it
		case slices.ContainsFunc(slices.Concat(s.custody.Stops, s.custody.Handovers), func(release ssa.Instruction) bool { return s.mayPrecede(release, leave) }):
			return nil // on some paths it would be stopped twice
		}
		e.Before(stmt, stop)
	}
	return e.Fix("call " + stop + " before the returns that lack it")
}

// skippingReturns returns every return that the start reaches without passing anything that releases its handle,
// or nil if a way round a loop skips the stop too.
func (s started) skippingReturns(m *model.Model) []*ssa.Return {
	var returns []*ssa.Return
	s.custody = &model.Custody{Aliases: s.custody.Aliases, Stops: s.custody.Stops, Handovers: slices.Clone(s.custody.Handovers)}
	for {
		leave, skips := s.skippingReturn(m)
		if !skips {
			return returns
		}
		if leave == nil {
			return nil
		}
		returns, s.custody.Handovers = append(returns, leave), append(s.custody.Handovers, leave)
	}
}

// mayPrecede reports whether a path leads from release to leave without a new start.
func (s started) mayPrecede(release ssa.Instruction, leave *ssa.Return) bool {
	seen := map[*ssa.BasicBlock]bool{s.call.Block(): true}
	for queue := []*ssa.BasicBlock{release.Block()}; len(queue) > 0; queue = queue[1:] {
		if queue[0] == leave.Block() {
			return true
		}
		for _, next := range queue[0].Succs {
			if !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	return false
}

// givesUp reports whether a return gives an error and nothing else of use.
func givesUp(m *model.Model, stmt *ast.ReturnStmt) bool {
	if len(stmt.Results) == 0 {
		return false
	}
	last := len(stmt.Results) - 1
	return known.IsError(m.Info.TypeOf(stmt.Results[last])) && !m.Info.Types[stmt.Results[last]].IsNil() &&
		model.All(stmt.Results[:last], func(result ast.Expr) bool {
			literal, isLiteral := result.(*ast.CompositeLit)
			return m.Info.Types[result].IsNil() || isData(m.Info.TypeOf(result)) || isLiteral && len(literal.Elts) == 0
		})
}

// finalStops returns the stops, if they are alike and each is the last thing that the function does; or nil.
func (s started) finalStops(m *model.Model, e *edit.Editor) []*ast.ExprStmt {
	var stops []*ast.ExprStmt
	for _, stop := range s.custody.Stops {
		call, stmt := e.Call(stop.Pos())
		plain, ok := stmt.(*ast.ExprStmt)
		if !ok || len(call.Args) > 0 || stop.Parent() != s.call.Parent() || !e.IsLast(stmt) || len(stops) > 0 && e.Text(plain) != e.Text(stops[0]) {
			return nil
		}
		if list, _ := e.Siblings(stmt); len(list) == 1 {
			return nil
		}
		stops = append(stops, plain)
	}
	// A call that is deferred later would now run before the stop, and not after it.
	for instr := range code.Instrs(s.call.Parent()) {
		if deferred, ok := instr.(*ssa.Defer); ok && !code.Dominates(deferred, s.call) && !m.Fires(deferred) {
			return nil
		}
	}
	if len(s.custody.Handovers) > 0 {
		return nil
	}
	return stops
}

// named returns the expression for the handle, and the statement after which it is known to be running; or nils.
func (s started) named(m *model.Model, e *edit.Editor) (handle ast.Expr, ready ast.Stmt) {
	call, ok := m.SyntaxAt(s.call.Pos()).(*ast.CallExpr)
	if !ok {
		return nil, nil // a go statement: the stop could come before the start
	}
	ready = e.Statement(call.Pos())
	assign, _ := e.Parent(call).(*ast.AssignStmt)
	if method, ok := call.Fun.(*ast.SelectorExpr); ok && s.start.Result == known.Receiver {
		handle = method.X
	} else if assign != nil && ast.Stmt(assign) == ready && len(assign.Rhs) == 1 && s.start.Result >= 0 {
		handle = assign.Lhs[s.start.Result]
	}
	if handle == nil || e.Root(handle) == nil || e.Root(handle).Name() == "_" || !e.IsFixed(handle) {
		return nil, nil
	}
	if !s.canFail() {
		if _, isPlain := e.Parent(call).(*ast.ExprStmt); isPlain || ast.Stmt(assign) == ready {
			return handle, ready
		}
		return nil, nil
	}
	if ast.Stmt(assign) == ready {
		ready = e.Next(ready)
	}
	if assign == nil || !checksError(e, ready, assign.Lhs[len(assign.Lhs)-1]) {
		return nil, nil // the start may have failed
	}
	return handle, ready
}

func (s started) canFail() bool {
	results := s.call.Common().Signature().Results()
	if results.Len() == 0 {
		return false
	}
	last := results.At(results.Len() - 1).Type()
	return known.IsError(last) || code.IsBool(last)
}

// checksError reports whether stmt is "if err != nil { ...; return }".
func checksError(e *edit.Editor, stmt ast.Stmt, err ast.Expr) bool {
	check, ok := stmt.(*ast.IfStmt)
	if !ok || check.Else != nil || len(check.Body.List) == 0 {
		return false
	}
	cond, ok := check.Cond.(*ast.BinaryExpr)
	_, returns := check.Body.List[len(check.Body.List)-1].(*ast.ReturnStmt)
	return ok && returns && cond.Op == token.NEQ && e.Root(cond.X) == e.Root(err) && e.Text(cond.Y) == "nil"
}

// stopCall returns the call that stops a handle of type t, or "" if that needs arguments or is not clearly a stop.
func (s started) stopCall(m *model.Model, handle string, t types.Type) string {
	if signature, ok := t.Underlying().(*types.Signature); ok && len(s.start.Stops) == 0 && signature.Params().Len() == 0 {
		return handle + "()"
	}
	for _, name := range model.Filter(s.start.Stops, model.IsStopName) {
		obj, _, _ := types.LookupFieldOrMethod(t, true, m.Code.Types, name)
		if method, ok := obj.(*types.Func); ok && method.Signature().Params().Len() == 0 {
			return handle + "." + name + "()"
		}
	}
	return ""
}

// mayNeedLock reports whether fn takes a lock, and the work was given something through which it may take that too.
// A stop that waits for the work would then deadlock.
func (s started) mayNeedLock(m *model.Model, fn *ssa.Function) bool {
	return locks(m, fn) && slices.ContainsFunc(s.call.Common().Args, func(arg ssa.Value) bool {
		return !isData(arg.Type()) && !code.IsSignal(arg.Type())
	})
}

func locks(m *model.Model, fn *ssa.Function) bool {
	for instr := range code.Instrs(fn) {
		if call, ok := instr.(*ssa.Call); ok {
			if effect := m.Code.Summary(call.Common()).Effect; effect == known.Lock || effect == known.ReadLock {
				return true
			}
		}
	}
	return false
}

package unreachablestop

import (
	"go/ast"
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
	h := s.named(m, e)
	if h == nil || !s.canDefer(m) || s.hasCleanup() {
		return nil
	}
	if !isErrand(m, s.call) {
		return nil // the work may be meant to go on after the function returns
	}
	stop := s.stopCall(m, h.text, h.typ)
	if stop == "" {
		return nil
	}
	e.After(h.ready, "defer "+stop)
	return e.Fix("defer " + stop)
}

// hasCleanup reports whether the start also returns a function, which may well stop it.
func (s started) hasCleanup() bool {
	results := slices.Collect(s.call.Common().Signature().Results().Variables())
	return len(s.start.Stops) > 0 && slices.ContainsFunc(results, func(result *types.Var) bool { return code.IsFunc(result.Type()) })
}

// canDefer reports whether a deferred stop would run in good time, and take nothing away from anyone.
func (s started) canDefer(m *model.Model) bool {
	inLoop := m.Code.Shape(s.call.Parent()).LoopOf(s.call.Block()) != nil || code.IsLoopBody(s.call.Parent())
	return !inLoop && isConfined(m, s.handle) && !s.mayNeedLock(m, s.call.Parent())
}

// fixSkipped defers the stop if the function always means to call it last, and otherwise adds it before each failure that lacks it.
func (s started) fixSkipped(m *model.Model) *analysis.SuggestedFix {
	e := edit.New(m, s.call.Pos())
	h := s.named(m, e)
	if h == nil {
		return nil
	}
	if stops := s.finalStops(m, e); stops != nil && s.canDefer(m) && e.IsVisible(stops[0].X, h.ready.End()) {
		for _, stop := range stops {
			e.Delete(stop)
		}
		e.After(h.ready, "defer "+e.Text(stops[0]))
		return e.Fix("defer " + e.Text(stops[0]))
	}
	stop := s.stopCall(m, h.text, h.typ)
	if stop == "" || s.mayNeedLock(m, s.call.Parent()) {
		return nil
	}
	for _, leave := range s.skippingReturns(m) {
		stmt, ok := e.Statement(leave.Pos()).(*ast.ReturnStmt)
		switch {
		case !ok || stmt.Pos() < h.ready.End() || !code.Dominates(s.call, leave) || !e.IsVisible(h.base, stmt.Pos()):
			return nil // there may be nothing to stop there
		case !e.IsInert(stmt) || e.Mentions(stmt, e.Root(h.base)):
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

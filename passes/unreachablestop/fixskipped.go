package unreachablestop

import (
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

// fixSkipped defers the stop if the function always means to call it last,
// and otherwise adds it before each return that lacks it.
func (s started) fixSkipped(m *model.Model) *verdict.Fix {
	if s = s.withOwner(m); s.Handle.Signal != nil {
		if op, signal := s.signal(m); op != nil && len(m.Releases(signal)) > 0 {
			return fixUnclosed(m, op, m.Releases(signal))
		}
		return nil
	}
	e := edit.New(m, s.Site.Pos())
	h := s.named(m, e)
	if h == nil || s.mayNeedLock(m, s.Site.Parent()) ||
		slices.ContainsFunc(s.Omissions, func(o trace.Omission) bool { return o.Return == nil }) {
		return nil
	}
	leaves := s.skippingReturns(m, h)
	if slices.ContainsFunc(leaves, func(leave *ssa.Return) bool { return isChosen(m, leave) }) {
		return nil // the caller has asked for it to be left running
	}
	assumption := s.skipAssumes(m, e, h, leaves)
	if stops := s.finalStops(m, e); stops != nil && s.canDefer(m) && e.IsVisible(stops[0].X, h.ready.End()) {
		for _, stop := range stops {
			e.Delete(stop)
		}
		e.After(h.ready, "defer "+e.Text(stops[0]))
		return e.Fix("defer "+e.Text(stops[0]), assumption)
	}
	stop := s.stopCall(m, h.text, h.typ)
	for _, leave := range leaves {
		stmt, ok := e.Statement(leave.Pos()).(*ast.ReturnStmt)
		switch {
		case !ok || stop == "" || !code.Dominates(s.Site, leave) || !e.IsVisible(h.base, stmt.Pos()):
			return nil // there may be nothing to stop there
		case !e.IsInert(stmt) || e.Mentions(stmt, e.Root(h.base)):
			return nil // the results may need it running
		case !givesUp(m, stmt) && !isConfined(m, s.Handle.Value):
			return nil // the caller may be left with something that needs it
		case s.mayBeReleased(m, leave):
			return nil // on some paths it would be stopped twice
		}
		e.Before(stmt, stop)
	}
	return e.Fix("call "+stop+" before the returns that lack it", assumption)
}

// skippingReturns returns every return that a successful start reaches without releasing its handle.
func (s started) skippingReturns(m *model.Model, h *namedHandle) []*ssa.Return {
	var returns []*ssa.Return
	releases := s.releases(m)
	for _, instr := range model.Reachable(s.Site, releases) {
		if ret, ok := instr.(*ssa.Return); ok && !slices.Contains(releases, instr) && !h.isFailure(ret) {
			returns = append(returns, ret)
		}
	}
	return returns
}

// isChosen reports whether a return without an error is taken on the word of a boolean parameter.
func isChosen(m *model.Model, leave ssa.Instruction) bool {
	test, ret := model.Innermost[*ast.IfStmt](m, leave.Pos()), model.Innermost[*ast.ReturnStmt](m, leave.Pos())
	if test == nil || ret == nil || givesUp(m, ret) {
		return false
	}
	name, _ := ast.Unparen(test.Cond).(*ast.Ident)
	choice, _ := m.Info.Uses[name].(*types.Var)
	return choice != nil && choice.Kind() == types.ParamVar
}

// releases returns the instructions of the start's function that stop the handle or give it to something else.
func (s started) releases(m *model.Model) []ssa.Instruction {
	return slices.Concat(s.through(m, s.Handle.Fate.Stops), s.handovers(m))
}

func (s started) handovers(m *model.Model) []ssa.Instruction {
	handovers := slices.Clone(s.Handle.Fate.Escapes)
	for _, keep := range s.Handle.Fate.Keeps {
		handovers = append(handovers, keep.Instr)
	}
	for _, ret := range s.Handle.Fate.Returns {
		handovers = append(handovers, ret.Instr)
	}
	return s.through(m, handovers)
}

// through returns the instructions of the start's function that are among targets, or take the handle to one of them.
func (s started) through(m *model.Model, targets []ssa.Instruction) []ssa.Instruction {
	isHandle := func(v *ssa.Value) bool { return slices.Contains(s.Handle.Fate.Aliases, *v) }
	leads := func(fn *ssa.Function) bool { return m.Flow.Runs(fn, targets) }
	return model.Filter(slices.Collect(code.Instrs(s.Site.Parent())), func(instr ssa.Instruction) bool {
		var bodies []*ssa.Function
		switch instr := instr.(type) {
		case ssa.CallInstruction:
			bodies, _ = m.Flow.Callees(instr)
		case *ssa.MakeClosure:
			body, _ := instr.Fn.(*ssa.Function)
			bodies = append(bodies, body)
		}
		return instr != s.Site && (slices.Contains(targets, instr) ||
			slices.ContainsFunc(instr.Operands(nil), isHandle) && slices.ContainsFunc(bodies, leads))
	})
}

// mayBeReleased reports whether a path leads from a release to leave without a new start.
func (s started) mayBeReleased(m *model.Model, leave ssa.Instruction) bool {
	return slices.ContainsFunc(s.releases(m), func(release ssa.Instruction) bool {
		return slices.Contains(model.Reachable(release, []ssa.Instruction{s.Site}), leave)
	})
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
	for _, stop := range s.through(m, s.Handle.Fate.Stops) {
		call, stmt := e.Call(stop.Pos())
		plain, ok := stmt.(*ast.ExprStmt)
		if !ok || len(call.Args) > 0 || !e.IsLast(stmt) || len(stops) > 0 && e.Text(plain) != e.Text(stops[0]) {
			return nil
		}
		// A deferred stop runs after the results have been read, so it must not be what settles them.
		isUnsettled := func(name *ast.Ident) bool {
			return e.Root(name) != nil && (!e.IsFixed(name) || !isScalar(e.Root(name).Type()))
		}
		if list, _ := e.Siblings(stmt); len(list) == 1 || edit.Has(e.Next(stmt), isUnsettled) {
			return nil
		}
		stops = append(stops, plain)
	}
	// A call that is deferred later would now run before the stop, and not after it.
	for instr := range code.Instrs(s.Site.Parent()) {
		if deferred, ok := instr.(*ssa.Defer); ok && !code.Dominates(deferred, s.Site) {
			return nil
		}
	}
	if len(s.handovers(m)) > 0 {
		return nil
	}
	return stops
}

func isScalar(t types.Type) bool {
	_, isBasic := t.Underlying().(*types.Basic)
	return isBasic || known.IsError(t)
}

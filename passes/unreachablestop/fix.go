package unreachablestop

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/verdict"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// fixDropped defers the stop of something that only its own function uses.
func (s started) fixDropped(m *model.Model) *verdict.Fix {
	if s.Handle.Signal != nil {
		if op, signal := s.signal(m); op != nil {
			return fixOrphan(m, op, []*trace.Object{signal})
		}
		return nil
	}
	e := edit.New(m, s.Site.Pos())
	h := s.named(m, e)
	if h == nil || !s.canDefer(m) || s.hasCleanup(m) {
		return nil
	}
	if !isErrand(m, s.Site) {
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
func (s started) hasCleanup(m *model.Model) bool {
	results := slices.Collect(s.Site.Common().Signature().Results().Variables())
	return len(s.stops(m)) > 0 && slices.ContainsFunc(results, func(result *types.Var) bool { return code.IsFunc(result.Type()) })
}

// canDefer reports whether a deferred stop would run in good time, and take nothing away from anyone.
func (s started) canDefer(m *model.Model) bool {
	inLoop := m.Code.Shape(s.Site.Parent()).LoopOf(s.Site.Block()) != nil || code.IsLoopBody(s.Site.Parent())
	return !inLoop && isConfined(m, s.Handle.Value) && !s.mayNeedLock(m, s.Site.Parent())
}

// fixSkipped defers the stop if the function always means to call it last, and otherwise adds it before each failure that lacks it.
func (s started) fixSkipped(m *model.Model) *verdict.Fix {
	if s.Handle.Signal != nil {
		if op, signal := s.signal(m); op != nil && len(m.Releases(signal)) > 0 {
			return fixUnclosed(m, op, m.Releases(signal))
		}
		return nil
	}
	e := edit.New(m, s.Site.Pos())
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
	if stop == "" || s.mayNeedLock(m, s.Site.Parent()) {
		return nil
	}
	for _, leave := range s.skippingReturns() {
		stmt, ok := e.Statement(leave.Pos()).(*ast.ReturnStmt)
		switch {
		case !ok || stmt.Pos() < h.ready.End() || !code.Dominates(s.Site, leave) || !e.IsVisible(h.base, stmt.Pos()):
			return nil // there may be nothing to stop there
		case !e.IsInert(stmt) || e.Mentions(stmt, e.Root(h.base)):
			return nil // the results may need it running
		case !givesUp(m, stmt) && !isConfined(m, s.Handle.Value):
			return nil // the caller may be left with something that needs it
		case slices.ContainsFunc(slices.Concat(s.Handle.Fate.Stops, s.handovers()), func(release ssa.Instruction) bool { return s.mayPrecede(release, leave) }):
			return nil // on some paths it would be stopped twice
		}
		e.Before(stmt, stop)
	}
	return e.Fix("call " + stop + " before the returns that lack it")
}

// skippingReturns returns every return that the start reaches without passing anything that releases its handle,
// or nil if a way round a loop skips the stop too.
func (s started) skippingReturns() []*ssa.Return {
	var returns []*ssa.Return
	for _, o := range s.Omissions {
		if o.Return == nil {
			return nil
		}
		for _, leave := range (trace.Path{From: o.Branch}).All(func(op *trace.Op) bool { return op.Kind == trace.Return && op.Frame.Site == nil }) {
			if ret, ok := leave.Instr.(*ssa.Return); ok && !slices.Contains(returns, ret) {
				returns = append(returns, ret)
			}
		}
	}
	return returns
}

// handovers returns the instructions that give the handle to something else.
func (s started) handovers() []ssa.Instruction {
	handovers := slices.Clone(s.Handle.Fate.Escapes)
	for _, keep := range s.Handle.Fate.Keeps {
		handovers = append(handovers, keep.Instr)
	}
	for _, ret := range s.Handle.Fate.Returns {
		handovers = append(handovers, ret.Instr)
	}
	return handovers
}

// result returns the index of the result that is the handle, or known.Receiver.
func (s started) result() int {
	if call, index := code.CallOf(s.Handle.Value); call != nil && call == s.Site.Value() {
		return index
	}
	return known.Receiver
}

// signal returns the start of the work under some entry, and the stop channel that its function makes there; or nil.
func (s started) signal(m *model.Model) (*trace.Op, *trace.Object) {
	op := model.First(slices.Concat(m.Ops(trace.Spawn), m.Ops(trace.Call)), func(op *trace.Op) bool { return op.Instr == s.Site })
	if made, ok := s.Handle.Value.(*ssa.MakeChan); op != nil && ok && made.Parent() == s.Site.Parent() {
		return op, op.Frame.Resolve(made)
	}
	return nil, nil
}

// mayPrecede reports whether a path leads from release to leave without a new start.
func (s started) mayPrecede(release ssa.Instruction, leave *ssa.Return) bool {
	seen := map[*ssa.BasicBlock]bool{s.Site.Block(): true}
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
	for _, stop := range s.Handle.Fate.Stops {
		call, stmt := e.Call(stop.Pos())
		plain, ok := stmt.(*ast.ExprStmt)
		if !ok || len(call.Args) > 0 || stop.Parent() != s.Site.Parent() || !e.IsLast(stmt) || len(stops) > 0 && e.Text(plain) != e.Text(stops[0]) {
			return nil
		}
		if list, _ := e.Siblings(stmt); len(list) == 1 {
			return nil
		}
		stops = append(stops, plain)
	}
	// A call that is deferred later would now run before the stop, and not after it.
	for instr := range code.Instrs(s.Site.Parent()) {
		if deferred, ok := instr.(*ssa.Defer); ok && !code.Dominates(deferred, s.Site) && !m.Fires(deferred) {
			return nil
		}
	}
	if len(s.handovers()) > 0 {
		return nil
	}
	return stops
}

// stopCall returns the call that stops a handle of type t, or "" if that needs arguments or is not clearly a stop.
func (s started) stopCall(m *model.Model, handle string, t types.Type) string {
	if signature, ok := t.Underlying().(*types.Signature); ok && len(s.stops(m)) == 0 && signature.Params().Len() == 0 {
		return handle + "()"
	}
	for _, name := range model.Filter(s.stops(m), known.IsStopName) {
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
	return locks(m, fn) && slices.ContainsFunc(s.Site.Common().Args, func(arg ssa.Value) bool {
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

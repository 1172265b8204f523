package unreachablestop

import (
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

// fixDropped defers the stop of something that only its own function uses.
func (s started) fixDropped(m *model.Model) *verdict.Fix {
	if s.Handle.Path == nil {
		return nil
	}
	if s = s.withOwner(m); s.Handle.Signal != nil {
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
	return e.Fix("defer "+stop, endsWith(s.Site))
}

// endsWith is the assumption of a stop that comes when the function of a start returns.
func endsWith(start ssa.Instruction) string {
	return "the work is not meant to go on after " + model.FuncName(start.Parent()) + " returns"
}

// hasCleanup reports whether the start also returns a function, which may well stop it.
func (s started) hasCleanup(m *model.Model) bool {
	results := slices.Collect(s.Site.Common().Signature().Results().Variables())
	return len(s.stops(m)) > 0 &&
		slices.ContainsFunc(results, func(result *types.Var) bool { return code.IsFunc(result.Type()) })
}

// canDefer reports whether a deferred stop would run in good time, and take nothing away from anyone.
func (s started) canDefer(m *model.Model) bool {
	inLoop := m.Code.Shape(s.Site.Parent()).LoopOf(s.Site.Block()) != nil || code.IsLoopBody(s.Site.Parent())
	return !inLoop && (s.isLeftAlone() || isConfined(m, s.Handle.Value)) && !s.mayNeedLock(m, s.Site.Parent())
}

// isLeftAlone reports whether a library's handle is of no more use after a function that returns only data,
// and has no goroutine or closure that could go on with it.
func (s started) isLeftAlone() bool {
	fn := s.Site.Parent()
	return s.Start != nil && s.Start.Origin == "" && isData(fn.Signature.Results()) && !s.InUse &&
		!slices.ContainsFunc(slices.Collect(code.Instrs(fn)), func(instr ssa.Instruction) bool {
			_, isGo := instr.(*ssa.Go)
			closure, isClosure := instr.(*ssa.MakeClosure)
			return isGo || isClosure && !code.IsCalledInPlace(closure)
		})
}

// result returns the index of the result that is the handle, or known.Receiver.
func (s started) result() int {
	if call, index := code.CallOf(s.Handle.Value); call != nil && call == s.Site.Value() {
		return index
	}
	return known.Receiver
}

// withOwner takes the receiver of a start for its handle,
// in place of a signal that one of the receiver's methods gives.
func (s started) withOwner(m *model.Model) started {
	call := s.Site.Common()
	if s.Handle.Signal == nil || s.Goroutine != nil || call.IsInvoke() || call.Signature().Recv() == nil {
		return s
	}
	owner := call.Args[0]
	var stops []string
	for _, stop := range m.Stops(known.Named(owner.Type())) {
		if m.Flow.Runs(stop.Frame.Func, s.Handle.Signal.Origins().Closers()) {
			stops = append(stops, stop.Frame.Func.Name())
		}
	}
	if len(stops) > 0 {
		s.Handle.Signal, s.Handle.Type, s.Handle.Path = nil, owner.Type(), m.Flow.Handle(stops...)
		if _, isNew := owner.(*ssa.Alloc); isNew {
			s.Handle.Value = owner
		}
	}
	return s
}

// signal returns the start of the work under some entry, and the stop channel that its function makes there; or nil.
func (s started) signal(m *model.Model) (*trace.Op, *trace.Object) {
	op := model.First(slices.Concat(m.Ops(trace.Spawn), m.Ops(trace.Call)), func(op *trace.Op) bool {
		return op.Instr == s.Site
	})
	if made, ok := s.Handle.Value.(*ssa.MakeChan); op != nil && ok && made.Parent() == s.Site.Parent() {
		return op, op.Frame.Resolve(made)
	}
	return nil, nil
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

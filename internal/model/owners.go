package model

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// ThreadOwner returns the type whose method t runs, or is started in, or whose constructor starts it; or nil.
func ThreadOwner(t *trace.Thread) *types.Named {
	if t.Frame != nil && !code.IsForeign(t.Frame.Func) && code.ReceiverType(t.Frame.Func) != nil {
		return code.ReceiverType(t.Frame.Func)
	}
	if t.Spawn == nil {
		return nil
	}
	// A helper that only starts what it is given belongs to nobody, so its caller counts.
	for f := range t.Spawn.Sites() {
		if owner := OwnerOf(f.Func); owner != nil && !code.IsForeign(f.Func) {
			return owner
		}
		if !slices.ContainsFunc(code.Outermost(f.Func).Params, func(param *ssa.Parameter) bool { return code.IsFunc(param.Type()) }) {
			break
		}
	}
	return nil
}

// OwnerOf returns the type of which fn, or the function around it, is a method or a constructor; or nil.
func OwnerOf(fn *ssa.Function) *types.Named {
	fn = code.Outermost(fn)
	if fn.Signature.Recv() != nil || fn.Signature.Results().Len() == 0 {
		return code.ReceiverType(fn)
	}
	made := fn.Signature.Results().At(0).Type()
	for _, ret := range code.Returns(fn) {
		if boxed, ok := ret.Results[0].(*ssa.MakeInterface); ok && !known.IsError(made) {
			made = boxed.X.Type()
		}
	}
	if known.IsError(made) {
		return nil
	}
	return known.Named(made)
}

// Stops returns the methods that stop a value of type owner, laid out by themselves, the likeliest first. The owner may be nil.
// A stop gives a signal on which goroutines leave. A method that gives none counts if it is named as a stop.
func (m *Model) Stops(owner *types.Named) []*trace.Thread {
	stops, ok := m.stops[owner]
	if ok || owner == nil {
		return stops
	}
	byName := map[string]*trace.Thread{}
	var names []string
	for _, method := range m.Code.Methods(owner) {
		fn := m.Code.Method(method)
		if fn == nil || code.IsForeign(fn) || m.Flow.Uncalled(fn) || isGivenAThing(fn) || !known.IsStopName(fn.Name()) && !m.mayBeStop(fn) {
			continue
		}
		if entry := m.program.Sketch(fn); entry != nil && (known.IsStopName(fn.Name()) || m.givesStopSignal(entry)) {
			byName[fn.Name()], names = entry, append(names, fn.Name())
		}
	}
	slices.Sort(names)
	for _, name := range known.StopsFirst(names) {
		stops = append(stops, byName[name])
	}
	m.stops[owner] = stops
	return stops
}

// isGivenAThing reports whether a method is told what to act on, and not just how or why: it then stops that, not its receiver.
func isGivenAThing(method *ssa.Function) bool {
	return slices.ContainsFunc(method.Params[1:], func(param *ssa.Parameter) bool {
		t := types.Unalias(param.Type())
		_, isKey := t.(*types.Basic)
		return isKey && !code.IsBool(t) || code.Pointee(t) != nil
	})
}

// mayBeStop is a cheap test: callers can use the method, and it is told nothing but how long it may take.
func (m *Model) mayBeStop(fn *ssa.Function) bool {
	return m.Flow.Open(fn) && m.program.Concurrent(fn) && !m.program.Spawns(fn) &&
		All(fn.Params[1:], func(param *ssa.Parameter) bool { return known.IsContext(param.Type()) })
}

// givesStopSignal reports whether a method, without doing any work of its own, closes or cancels a field on which loops leave.
func (m *Model) givesStopSignal(method *trace.Thread) bool {
	return method.Has(func(op *trace.Op) bool {
		if op.Kind != trace.Close && op.Kind != trace.Cancel || op.Object.Root() != method.Frame.Receiver() || op.Deferred() {
			return false
		}
		origins := op.Object.Origins()
		inLoop := func(recv ssa.Instruction) bool { return m.Code.Shape(recv.Parent()).LoopOf(recv.Block()) != nil }
		isUnheard := len(origins.Receivers()) == 0 && !origins.Exposed(flow.Receive)
		return len(op.Before((*trace.Op).Waits, nil)) == 0 &&
			(op.Kind == trace.Cancel || isUnheard || slices.ContainsFunc(origins.Receivers(), inLoop))
	})
}

// StopMethod returns the first of an owner's Stops, or nil.
func (m *Model) StopMethod(owner *types.Named) *ssa.Function {
	if stops := m.Stops(owner); len(stops) > 0 {
		return stops[0].Frame.Func
	}
	return nil
}

// IsStop reports whether fn is one of the Stops of its receiver.
func (m *Model) IsStop(fn *ssa.Function) bool {
	return slices.ContainsFunc(m.Stops(code.ReceiverType(fn)), func(stop *trace.Thread) bool { return stop.Frame.Func == fn })
}

// EndOf returns the method with which an owner's life ends: a stop, or else a run that returns when it is cancelled. It may be nil.
func (m *Model) EndOf(owner *types.Named) *ssa.Function {
	if stop := m.StopMethod(owner); stop != nil || owner == nil {
		return stop
	}
	for _, method := range m.Code.Methods(owner) {
		if fn := m.Code.Method(method); fn != nil && !code.IsForeign(fn) && m.Flow.Open(fn) && m.runsUntilCancelled(fn) {
			return fn
		}
	}
	return nil
}

// runsUntilCancelled reports whether fn idles or loops until a context or stop channel that it is given ends.
func (m *Model) runsUntilCancelled(fn *ssa.Function) bool {
	if !m.program.Concurrent(fn) || !TakesSignal(fn) {
		return false
	}
	run := m.program.Sketch(fn)
	return run != nil && run.Has(func(op *trace.Op) bool { return m.AwaitsCancellation(op, run.Frame) })
}

// TakesSignal reports whether fn is given a context or a stop channel.
func TakesSignal(fn *ssa.Function) bool {
	return slices.ContainsFunc(fn.Params, func(param *ssa.Parameter) bool { return code.IsSignal(param.Type()) })
}

// AwaitsCancellation reports whether wait is where the function of f idles until its caller tells it to end.
// A select that waits once for a result gives up on that by design, and does not count unless all that can come is a failure.
func (m *Model) AwaitsCancellation(wait *trace.Op, f *trace.Frame) bool {
	if f == nil || !m.WaitsForSignal(wait) || !wait.Blocks() {
		return false
	}
	if wait.Select != nil && !known.StartWords.In(f.Func.Name()) && (len(wait.Select.Loops()) == 0 || wait.Frame != f || f.Func.Signature.Results().Len() > 1) {
		return false
	}
	return m.IsCallers(wait.Object, f)
}

// IsCallers reports whether a signal is, or is derived from, one that the function of f is given.
func (m *Model) IsCallers(signal *trace.Object, f *trace.Frame) bool {
	return slices.ContainsFunc(f.Func.Params, func(param *ssa.Parameter) bool {
		return code.IsSignal(param.Type()) && slices.Contains(m.Lineage(signal), f.Resolve(param))
	})
}

// CallsStop reports whether op is a Call of an unseen method that is named for stopping its receiver.
func CallsStop(op *trace.Op) bool {
	return op.Kind == trace.Call && op.Callee() != nil && known.IsStopName(op.Callee().Name())
}

// StopsOnExit reports whether op is a copy of stop in a call of its method that is deferred, by a run that a context ends.
// Such a run cleans up after itself, and the method is left for an owner that never runs.
func StopsOnExit(op, stop *trace.Op) bool {
	run := op.Thread.Frame
	return op.IsCopy(stop) && op.Deferred() && run != nil && run.Func != stop.Frame.Func &&
		slices.ContainsFunc(run.Func.Params, func(param *ssa.Parameter) bool { return known.IsContext(param.Type()) })
}

// IsOwnSignal reports whether o is a signal that a type keeps for itself and fires when it stops.
func (m *Model) IsOwnSignal(o *trace.Object) bool {
	return o.IsOwned() && m.IsSignal(o) && len(o.Origins().Closers()) > 0
}

// Recovers reports whether a function that op runs in defers a call of recover, or is run by one that is named for it.
func (m *Model) Recovers(op *trace.Op) bool {
	if op.Thread.Role == trace.Callback && known.RecoverWords.In(code.CalleeName(op.Thread.Spawn.Instr)) {
		return true
	}
	for f := range op.Sites() {
		if m.Code.Recovers(f.Func) {
			return true
		}
	}
	return false
}

// Spawns reports whether fn, or something that it calls, starts a goroutine.
func (m *Model) Spawns(fn *ssa.Function) bool { return m.program.Spawns(fn) }

// DefersStop reports whether a Defer is of a stop: one in sight, also as a method value, or an unseen method that is named as one.
func (m *Model) DefersStop(deferred *trace.Op) bool {
	site, _ := deferred.Instr.(ssa.CallInstruction)
	bodies, _ := m.Flow.Callees(site)
	if len(bodies) == 1 && code.IsWrapper(bodies[0]) && len(m.Flow.Calls.Nodes[bodies[0]].Out) == 1 {
		return m.IsStop(m.Flow.Calls.Nodes[bodies[0]].Out[0].Callee.Func)
	}
	return len(bodies) == 1 && m.IsStop(bodies[0]) ||
		deferred.Callee() != nil && known.IsStopName(deferred.Callee().Name()) && deferred.Summary().Effect == known.Opaque
}

// GuardBranches returns the branches of every thread, and of the starts and stops that take no part in concurrency.
func (m *Model) GuardBranches() []*trace.Op {
	branches := slices.Clone(m.Ops(trace.Branch))
	for _, fn := range m.Code.Funcs {
		if fn.Signature.Recv() == nil || m.forTests || code.IsForeign(fn) || m.program.Concurrent(fn) || !known.IsStopName(fn.Name()) && !known.StartWords.In(fn.Name()) {
			continue
		}
		if entry := m.program.Sketch(fn); entry != nil {
			branches = append(branches, Filter(entry.Ops, trace.OfKind(trace.Branch))...)
		}
	}
	return branches
}

// WritesThrough reports whether one of the writes may be to the struct that a field holds by value.
func (m *Model) WritesThrough(field *types.Var, writes []ssa.Instruction) bool {
	return len(m.Code.FieldWrites(field).Values()) > 0 || slices.ContainsFunc(m.Flow.Selections(field), func(selection ssa.Value) bool {
		return slices.ContainsFunc(code.Uses(selection), func(use ssa.Instruction) bool {
			call, ok := use.(*ssa.Call)
			return !ok || m.Code.Body(call.Call.StaticCallee()) == nil || m.Flow.Runs(m.Code.Body(call.Call.StaticCallee()), writes)
		})
	})
}

// methodsOf returns the bodies of the methods of owner, which may be nil.
func (m *Model) methodsOf(owner *types.Named) []*ssa.Function {
	if owner == nil {
		return nil
	}
	var bodies []*ssa.Function
	for _, method := range m.Code.Methods(owner) {
		if body := m.Code.Method(method); body != nil && !code.IsForeign(body) {
			bodies = append(bodies, body)
		}
	}
	return bodies
}

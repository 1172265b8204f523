package model

import (
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// Starts returns what a call leaves running, or nil.
func (m *Model) Starts(call *ssa.CallCommon) *known.Start {
	start := m.Code.Summary(call).Start
	if fn := m.Code.Body(call.StaticCallee()); start == nil && fn != nil {
		start = m.startOf(fn)
	}
	if start != nil && start.Result == known.Receiver && m.isLookedUp(code.Args(call)[0]) {
		return nil
	}
	return start
}

// isLookedUp reports whether v is the result of a method that may keep it, such as a getter or a cache.
func (m *Model) isLookedUp(v ssa.Value) bool {
	call, _ := code.CallOf(v)
	if call == nil {
		return false
	}
	callee := code.Callee(call.Common())
	if callee == nil || callee.Signature().Recv() == nil {
		return false
	}
	if m.Code.Method(callee) == nil {
		return !known.MakeWords.In(callee.Name()) || known.Vocabulary{"get"}.In(callee.Name())
	}
	return !m.isSoleHandle(m.program.Detached(call.Parent()).Resolve(v), nil)
}

func (m *Model) startOf(fn *ssa.Function) *known.Start {
	start, ok := m.starts[fn]
	if !ok && m.program.Concurrent(fn) {
		m.starts[fn] = nil // also ends cycles
		if start = m.spawnedStart(fn); start == nil {
			start = m.forwardedStart(fn)
		}
		m.starts[fn] = start
	}
	return start
}

// spawnedStart recognises a function that leaves a goroutine running which only
// a signal ends, when a method of its result or receiver fires that signal.
func (m *Model) spawnedStart(fn *ssa.Function) *known.Start {
	if !m.program.Spawns(fn) || !m.mayOwnWork(fn) {
		return nil
	}
	entry := m.program.Sketch(fn)
	if entry == nil {
		return nil
	}
	for _, spawn := range entry.Ops {
		if spawn.Child == nil || spawn.Child.Role != trace.Goroutine {
			continue
		}
		var signals []*trace.Object
		for _, ender := range m.Enders(spawn.Child) {
			signals = append(signals, m.Lineage(m.Signal(ender))...)
		}
		fires := func(op *trace.Op) bool { return announces(op) && slices.ContainsFunc(signals, op.Object.MayBe) }
		outlivesCall := (trace.Path{From: spawn, Avoid: Either(fires, trace.OfKind(trace.Wait))}).Ends()
		if len(signals) == 0 || !outlivesCall || m.endsBySibling(spawn.Child, fires) {
			continue
		}
		if start := m.stopOf(entry, signals); start != nil {
			return start
		}
	}
	return nil
}

// endsBySibling reports whether another goroutine of the same call ends by itself, and always tells t as it does.
func (m *Model) endsBySibling(t *trace.Thread, tells trace.Match) bool {
	return t.Parent().Has(func(spawn *trace.Op) bool {
		sibling := spawn.Child
		return sibling != nil && sibling != t && sibling.Role == trace.Goroutine && sibling.Has(trace.OfKind(trace.Exit)) &&
			len(m.Enders(sibling)) == 0 && !(trace.Path{Thread: sibling, Avoid: tells}).Ends()
	})
}

// mayOwnWork is a cheap test for the functions that are worth sketching:
// start methods, and those that return a function or a new value that can be stopped.
func (m *Model) mayOwnWork(fn *ssa.Function) bool {
	if owner := ReceiverType(fn); owner != nil && known.StartWords.In(fn.Name()) && m.canFire(owner) {
		return true
	}
	for _, ret := range code.Returns(fn) {
		for _, result := range ret.Results {
			if known.IsError(result.Type()) {
				continue
			}
			handle := m.program.Detached(fn).Resolve(result)
			if _, isNew := handle.Value.(*ssa.Alloc); isNew && m.canFire(known.Named(handle.Type())) || code.IsFunc(result.Type()) {
				return true
			}
		}
	}
	return false
}

// canFire reports whether t is one of the package's types, with a method that takes part in concurrency.
func (m *Model) canFire(t *types.Named) bool {
	return t != nil && slices.ContainsFunc(m.Code.Methods(t), func(method *types.Func) bool {
		return m.program.Concurrent(m.Code.Method(method))
	})
}

// stopOf finds the result or receiver of entry through which the signals are fired.
func (m *Model) stopOf(entry *trace.Thread, signals []*trace.Object) *known.Start {
	fn := entry.Frame.Func
	start, ownedByReceiver := &known.Start{}, false
	var firers []ssa.Instruction
	for _, signal := range signals {
		_, isParam := signal.Value.(*ssa.Parameter)
		switch {
		case signal.Effect() == known.Background:
			continue
		case isParam && signal.Frame == entry.Frame:
			start.Bound = true
			continue
		case signal.Effect() == known.WithTimeout || m.leaks(signal, fn):
			return nil
		}
		ownedByReceiver = ownedByReceiver || signal.Field != nil && signal.Root() == entry.Frame.Receiver()
		firers = slices.Concat(firers, signal.Origins().Closers(), signal.Origins().Senders())
	}
	for _, ret := range code.Returns(fn) {
		for i, result := range ret.Results {
			handle := entry.Frame.Resolve(result)
			if start.Result = i; ownedByReceiver || code.IsNil(handle.Value) {
				continue
			}
			if code.IsFunc(result.Type()) && m.firesOneOf(handle, signals, firers) {
				return start
			}
			if start.Stops = m.StopMethods(handle.Type(), firers); !All(start.Stops, IsWorkName) && m.isSoleHandle(handle, start.Stops) {
				return start
			}
		}
	}
	if recv := fn.Signature.Recv(); recv != nil {
		start.Result = known.Receiver
		start.Stops = slices.DeleteFunc(m.StopMethods(recv.Type(), firers), func(name string) bool { return name == fn.Name() })
		if slices.ContainsFunc(start.Stops, known.StopWords.In) && known.StartWords.In(fn.Name()) && !blocksInLoop(entry) {
			return start
		}
	}
	return nil
}

// blocksInLoop reports whether a method does its work itself, for as long as that lasts.
func blocksInLoop(entry *trace.Thread) bool {
	return entry.Has(func(op *trace.Op) bool {
		return op.Frame == entry.Frame && slices.ContainsFunc(op.Loops(), func(loop trace.Loop) bool { return Trips(loop).Unbounded })
	})

}

// IsWorkName reports whether a method that fires a signal does so as part of the work, not to end it.
func IsWorkName(method string) bool {
	return !known.StopWords.In(method) && (known.JoinWords.In(method) || known.StartWords.In(method))
}

// leaks reports whether unseen code can fire a signal, other than the caller of fn.
func (m *Model) leaks(signal *trace.Object, fn *ssa.Function) bool {
	return len(signal.Origins()) == 0 || slices.ContainsFunc(signal.Origins(), func(o *flow.Origin) bool {
		return o.Kind == flow.Unseen || o.Leaked&flow.Fire != 0 || o.Escaped&flow.Fire != 0 && !slices.Contains(o.Returned, fn)
	})
}

func (m *Model) firesOneOf(function *trace.Object, signals []*trace.Object, firers []ssa.Instruction) bool {
	if function.Effect() == known.OnceFunc {
		function = function.Frame.Resolve(code.FuncArg(function.Call().Common()))
	}
	if closure, ok := function.Value.(*ssa.MakeClosure); ok {
		return slices.ContainsFunc(m.Callers(firers), func(fn *ssa.Function) bool { return fn == closure.Fn })
	}
	return slices.Contains(signals, function)
}

// isSoleHandle reports whether handle is new, and its maker keeps no other reference through which to stop it.
func (m *Model) isSoleHandle(handle *trace.Object, stops []string) bool {
	if _, isNew := handle.Value.(*ssa.Alloc); !isNew {
		return false
	}
	custody := m.Follow(handle.Value, stops)
	return len(custody.Stores)+len(custody.Maps) == 0 && All(custody.Handovers, func(instr ssa.Instruction) bool {
		_, isReturn := instr.(*ssa.Return)
		return isReturn || code.Loaded(code.ValueOf(instr)) == handle.Value
	})
}

// forwardedStart recognises a function that starts something and only returns it, bare or in a new struct.
func (m *Model) forwardedStart(fn *ssa.Function) *known.Start {
	for instr := range code.Instrs(fn) {
		call, ok := instr.(*ssa.Call)
		if !ok {
			continue
		}
		inner := m.Starts(call.Common())
		if inner == nil || inner.Bound && m.IsBound(call) {
			continue
		}
		handle := m.Handle(call, inner)
		if handle == nil || !IsLocal(handle) {
			continue
		}
		custody := m.Follow(handle, inner.Stops)
		onlyReturned := All(custody.Handovers, func(instr ssa.Instruction) bool {
			_, isReturn := instr.(*ssa.Return)
			return isReturn
		})
		if results := slices.Collect(maps.Keys(custody.Returns)); onlyReturned && len(results) == 1 && !slices.ContainsFunc(custody.Stops, isSetUp) {
			if stops := custody.Returns[results[0]]; len(stops) > 0 || code.IsFunc(fn.Signature.Results().At(results[0]).Type()) {
				return &known.Start{Result: results[0], Stops: stops}
			}
		}
	}
	return nil
}

// isSetUp reports whether a stop is arranged for later, rather than called on the spot.
func isSetUp(stop ssa.Instruction) bool {
	_, isCall := stop.(*ssa.Call)
	return !isCall
}

// Handle returns the value that stands for what a call starts, or nil if the call drops it.
func (m *Model) Handle(call ssa.CallInstruction, start *known.Start) ssa.Value {
	if start.Result != known.Receiver {
		if call.Value() == nil {
			return nil
		}
		return code.Result(call.Value(), start.Result)
	}
	receiver := code.Args(call.Common())[0]
	frame := m.program.Detached(call.Parent())
	source := frame.Resolve(receiver)
	if source.Value == nil {
		return receiver
	}
	// A value that a callee made reaches this function as the result of the call.
	for f := source.Frame; f != nil && f != frame; f = f.Caller {
		if f.Caller == frame && f.Site.Value() != nil && f.Site.Common().Signature().Results().Len() > 0 {
			if result := code.Result(f.Site.Value(), 0); result != nil && frame.Resolve(result) == source {
				return result
			}
			return receiver
		}
	}
	return source.Value
}

// IsLocal reports whether a handle is made by its own function or returned to it, so that nobody else holds it.
func IsLocal(handle ssa.Value) bool {
	call, _ := code.CallOf(handle)
	_, isNew := handle.(*ssa.Alloc)
	return isNew || call != nil
}

// IsBound reports whether a call is given a context, stop channel or option that may end what it starts.
func (m *Model) IsBound(call ssa.CallInstruction) bool {
	frame := m.program.Detached(call.Parent())
	args := call.Common().Args
	if call.Common().Signature().Variadic() && !code.IsNil(args[len(args)-1]) {
		return true
	}
	signals := Filter(args, func(arg ssa.Value) bool { return code.IsSignal(arg.Type()) })
	return slices.ContainsFunc(signals, func(arg ssa.Value) bool { return !m.NeverFires(frame.Resolve(arg)) })
}

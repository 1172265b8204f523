package model

import (
	"cmp"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// The attach functions find what can end some work. They report false if it may end in some way that needs nobody's help.

func (m *Model) attachAssumed(w *Work) bool {
	signal := First(w.Site.Common().Args, func(arg ssa.Value) bool { return code.IsSignal(arg.Type()) })
	if !m.attachSignal(w, w.frame.Resolve(signal), maxLineage) {
		return false
	}
	// A call that is waited for, and has a result, may be the whole run. No end was ever planned for Background.
	mayBeWholeRun := w.Site.Value() != nil && w.Site.Common().Signature().Results().Len() > 0
	return len(w.Handles) > 0 || w.Unsignalled != nil && (!mayBeWholeRun || w.Unsignalled.Effect() != known.Background)
}

func (m *Model) attachGoroutine(w *Work) bool {
	if awaitsOnlyInterrupt(w.Goroutine) {
		w.endsWithProcess = true
		return true
	}
	if attempt := *w; m.attachExits(&attempt) {
		*w = attempt
		return true
	}
	return m.attachIntended(w)
}

// attachIntended handles a goroutine that can also end in other ways, such as on an error. It is work all the same
// if it keeps looking at a signal which its owner's stop gives: that stop is there because it is needed.
func (m *Model) attachIntended(w *Work) bool {
	t := w.Goroutine
	if t.Frame == nil {
		return false
	}
	for _, op := range t.Ops {
		signal := m.keepsWatching(op)
		if signal != nil && op.Kind == trace.Recv && op.Blocks() && signal.IsOwned() && m.NeverReady(signal) && m.endsOnlyOnFailure(op) {
			w.mayEndItself, w.Unsignalled = true, signal
			return true
		}
		if signal == nil || !m.IsOwnSignal(signal) && signal.Effect() != known.WithCancel || m.Flow.Runs(t.Frame.Func, signal.Origins().Closers()) {
			continue
		}
		gives := func(method *ssa.Function) bool {
			return (known.IsStopName(method.Name()) || m.IsStop(method)) && m.Flow.Runs(method, signal.Origins().Closers())
		}
		if slices.ContainsFunc(m.methodsOf(ThreadOwner(t)), gives) {
			w.mayEndItself = true
			return m.attachSignal(w, signal, maxLineage) && (len(w.Handles)+len(w.bounds) > 0 || w.unstopped != nil)
		}
	}
	return false
}

// endsOnlyOnFailure reports whether a loop goes on until a case that is never ready, for as long as nothing fails.
func (m *Model) endsOnlyOnFailure(exit *trace.Op) bool {
	onward := trace.Path{From: exit.Choice(), Avoid: Either(exit.Is, Fails)}
	return len(exit.Object.Sources()) > 0 && (trace.Path{From: exit}).Ends() && !onward.Meets(Either(trace.OfKind(trace.Exit), (*trace.Op).Hides))
}

// keepsWatching returns the signal that op looks at in an endless loop, or that it gives to a run; or nil.
func (m *Model) keepsWatching(op *trace.Op) *trace.Object {
	isEndless := slices.ContainsFunc(op.Choice().Loops(), func(loop trace.Loop) bool { return Trips(loop).Unbounded })
	switch {
	case op.Kind == trace.Call && (isEndless || op.Calls(known.StartWords)):
		return m.SignalArg(op)
	case !isEndless:
		return nil
	case op.Kind == trace.Recv && slices.ContainsFunc(op.OtherCases(), m.endsWithInput):
		return nil
	}
	return m.Notices(op)
}

// endsWithInput reports whether a case leaves its loop when a channel of values runs out.
func (m *Model) endsWithInput(recv *trace.Op) bool {
	return recv.Kind == trace.Recv && recv.TestsOK() && !m.NeverReady(recv.Object)
}

func (m *Model) attachExits(w *Work) bool {
	exits, endsByItself := m.Exits(w.Goroutine)
	// A loop that looks for an end and misses it is a spin, not a leak.
	if endsByItself || len(exits) == 0 && w.Goroutine.Has(func(op *trace.Op) bool {
		return op.Kind == trace.Recv && (len(op.Object.Origins().Closers()) > 0 || known.IsContext(op.Object.Type())) || op.Kind == trace.Halt && op.Call() != nil && len(op.Loops()) == 0
	}) {
		return false
	}
	return All(exits, func(exit Exit) bool {
		switch {
		case exit.Signal == nil:
			return true
		case exit.Stops != nil && exit.Op.Kind == trace.Call:
			return m.attachServer(w, exit.Op.Frame, exit.Op.Call(), exit.Stops)
		case exit.Stops != nil:
			return m.attachHandle(w, exit.Signal, exit.Stops)
		}
		return m.attachSignal(w, exit.Signal, maxLineage)
	})
}

// attachServer handles a call that serves until its receiver is stopped, or its listener closed.
func (m *Model) attachServer(w *Work, f *trace.Frame, call *ssa.CallCommon, stops []string) bool {
	args := code.Args(call)
	if !m.attachHandle(w, f.Resolve(args[0]), stops) {
		return false
	}
	if len(args) > 1 && known.HasMethod(args[1].Type(), "Accept") {
		if listener := f.Resolve(args[1]); listener.IsNew() && w.isLocal(listener) {
			m.addHandle(w, listener, listener.Value, m.Flow.Handle("Close"))
		} else if listener.Field != nil {
			return !m.Flow.Kept(listener.Field, m.Flow.Handle("Close")).MayStop()
		} else if !listener.IsNew() && !listener.IsParameter() {
			return false // it belongs to whatever has handed it out, or is one of several
		}
	}
	return true
}

func (m *Model) attachLibrary(w *Work) bool {
	call := w.Site.Common()
	if !startsAnything(w.frame, call, w.Start) {
		return false
	}
	if w.Start.Bound && !All(signalsGiven(w.frame, call), func(signal *trace.Object) bool { return signal != nil && m.attachSignal(w, signal, maxLineage) }) {
		return false
	}
	switch {
	case w.Start.Shared && !outlivesCall(w.frame.Resolve(code.Args(call)[0])):
		return false
	case w.Start.Result == known.NoHandle, w.Start.Result >= call.Signature().Results().Len(): // an older version may return nothing
	case w.Start.Result != known.Receiver:
		m.addResult(w, w.Start.Result, m.Flow.Handle(w.Start.Stops...))
	case len(w.Start.Stops) > 0:
		return m.attachHandle(w, w.frame.Resolve(code.Args(call)[0]), w.Start.Stops)
	default: // what is started again on the same receiver is not started twice
		return w.frame.Resolve(code.Args(call)[0]).IsNew()
	}
	return true
}

// outlivesCall reports whether o is a parameter's, or is looked up through the methods of one.
func outlivesCall(o *trace.Object) bool {
	return isGiven(o.Receiver()) && o.Receiver().Field != nil
}

// attachHanded takes over the work that a callee leaves to its caller.
func (m *Model) attachHanded(w *Work, h handed) bool {
	for _, result := range h.results {
		m.addResult(w, result.Index, result.Path)
	}
	return All(h.work.bounds, func(b bound) bool {
		o := w.argument(b.object)
		if o == nil {
			return false
		}
		if b.stops != nil {
			return m.attachHandle(w, o, b.stops)
		}
		return m.attachSignal(w, o, maxLineage)
	})
}

// argument returns what a callee's parameter, or a field of one, is at the work's site; or nil.
func (w *Work) argument(o *trace.Object) *trace.Object {
	if o.Field != nil {
		if owner := w.argument(o.Owner); owner != nil {
			return owner.Part(o.Field)
		}
		return nil
	}
	param, ok := o.Value.(*ssa.Parameter)
	args := code.Args(w.Site.Common())
	if ok && o.Frame == w.Inner.frame && len(args) == len(param.Parent().Params) {
		return w.frame.Resolve(args[slices.Index(param.Parent().Params, param)])
	}
	return nil
}

// isLocal reports whether o is made by the work's function, or by one that it calls.
func (w *Work) isLocal(o *trace.Object) bool {
	frame, _ := o.Definition()
	return o.Frame.Within(w.frame) && frame.Thread == w.frame.Thread
}

// isSupplied reports whether o is, or is part of, a parameter of the work's function.
// What a closure has captured counts too, if that lasts for many of its calls.
func (m *Model) isSupplied(w *Work, o *trace.Object) bool {
	param, ok := o.Root().Value.(*ssa.Parameter)
	return ok && (o.Frame == w.frame || m.isSameForManyCalls(param, o, w.frame.Func))
}

func (m *Model) attachSignal(w *Work, signal *trace.Object, depth int) bool {
	signal = m.renewed(w, signal)
	_, isChannel := signal.Value.(*ssa.MakeChan)
	sources := signal.Sources()
	switch effect := signal.Effect(); {
	case depth == 0, effect == known.WithTimeout:
		return false
	case effect == known.Background, isNever(signal), code.IsNil(signal.Value):
		w.Unsignalled = cmp.Or(w.Unsignalled, signal)
		return true
	case code.IsClock(signal.Type()):
		return w.Goroutine != nil && !w.Goroutine.Has(func(op *trace.Op) bool { return trace.Does(trace.Recv, signal)(op) && m.ClockStop(op).IsValid() })
	case effect == known.WithCancel && w.isLocal(signal):
		m.addHandle(w, signal, code.Result(signal.Call(), 1), m.Flow.Handle())
		return m.attachSignal(w, parentOf(signal), depth-1)
	case effect == known.WithCancel && !m.isCancelledEarly(signal), effect != known.WithCancel && parentOf(signal) != nil:
		return m.attachSignal(w, parentOf(signal), depth-1)
	case isChannel && w.isLocal(signal):
		m.addHandle(w, signal, signal.Value, m.closerOf(signal))
		return true
	case signal.Field == nil && m.isSupplied(w, signal):
		w.bounds = append(w.bounds, bound{object: signal})
		return true
	case signal.IsVariable() && len(sources) == 1 && len(signal.Origins()) == 1 && sources[0] != signal && w.isLocal(sources[0]):
		return m.attachSignal(w, sources[0], depth-1)
	case m.NeverReady(signal):
		w.Unsignalled = signal
		return true
	}
	return m.attachField(w, signal)
}

// closerOf returns the path of a channel as a handle. A send stops only what waits for a single value.
func (m *Model) closerOf(ch *trace.Object) *flow.Path {
	if slices.ContainsFunc(ch.Origins().Receivers(), func(recv ssa.Instruction) bool { _, ok := recv.(*ssa.Select); return ok }) || code.IsSignal(ch.Type()) {
		return m.Flow.Handle()
	}
	return m.Flow.Handle("close")
}

// parentOf returns the context from which a known function derives ctx, or nil.
func parentOf(ctx *trace.Object) *trace.Object {
	call := ctx.Call()
	if call == nil || !known.IsContext(ctx.Type()) {
		return nil
	}
	isKnown := ctx.Effect() == known.WithCancel || known.Derives(code.Named(call.Common())) ||
		ctx.Effect() != known.Opaque && call.Call.Signature().Results().Len() == 1
	parent := First(call.Call.Args, func(arg ssa.Value) bool { return known.IsContext(arg.Type()) })
	if !isKnown || parent == nil {
		return nil
	}
	return ctx.Frame.Resolve(parent)
}

// isCancelledEarly reports whether a context that the work's function has not made may be cancelled other than by the goroutine that made it, as that ends.
func (m *Model) isCancelledEarly(ctx *trace.Object) bool {
	return ctx.IsDetached() && !m.NeverReady(ctx) || ctx.Origins().Exposed(flow.Fire) || !All(ctx.Origins().Closers(), func(closer ssa.Instruction) bool {
		_, isDeferred := closer.(*ssa.Defer)
		return isDeferred && closer.Parent() == ctx.Frame.Func
	})
}

// attachField handles a signal in a field. Its struct is the handle, with the methods that give the signal.
func (m *Model) attachField(w *Work, signal *trace.Object) bool {
	if signal.Field == nil {
		return false
	}
	if !m.ReleasedUnseen(signal) {
		for part := signal.Owner; part != nil; part = part.Owner {
			stops := m.methodsGiving(part.Type(), signal)
			if part.IsNew() && len(stops) > 0 {
				return m.attachHandle(w, part, stops)
			}
			if len(stops) > 0 && m.isUnstopped(w, part, stops) {
				return true
			}
		}
	}
	w.bounds = append(w.bounds, bound{object: signal})
	return m.isSupplied(w, signal)
}

// methodsGiving returns the names of the methods of t that can give a signal, the likeliest stop first.
func (m *Model) methodsGiving(t types.Type, signal *trace.Object) []string {
	owner := known.Named(t)
	if owner == nil {
		return nil
	}
	var releases []ssa.Instruction
	for _, ancestor := range m.Lineage(signal) {
		releases = slices.Concat(releases, ancestor.Origins().Closers(), ancestor.Origins().Senders())
	}
	var names []string
	for _, method := range m.Code.Methods(owner) {
		if body := m.Code.Method(method); body != nil && m.Flow.Runs(body, releases) {
			names = append(names, method.Name())
		}
	}
	slices.Sort(names)
	return known.StopsFirst(names)
}

func (m *Model) attachHandle(w *Work, handle *trace.Object, stops []string) bool {
	handle = m.renewed(w, handle)
	isMade := handle.IsNew() || handle.Call() != nil && known.MakeWords.In(handle.Name()) && !known.Vocabulary{"get"}.In(handle.Name())
	switch {
	case isMade && w.isLocal(handle):
		m.addHandle(w, handle, handle.Value, m.Flow.Handle(stops...))
		return true
	case m.isUnstopped(w, handle, stops):
		return true
	}
	w.bounds = append(w.bounds, bound{handle, stops})
	return m.isSupplied(w, handle)
}

// isUnstopped reports whether part is a private field with a value of its own, which nothing stops; and notes that in w.
func (m *Model) isUnstopped(w *Work, part *trace.Object, stops []string) bool {
	if !m.IsPrivate(part, stops) || m.Flow.Kept(part.Field, m.Flow.Handle(stops...)).MayStop() {
		return false
	}
	w.unstopped, w.field = &Handle{Type: part.Type(), Path: m.Flow.Handle(stops...), Fate: &flow.Fate{}}, part.Field
	return true
}

// IsPrivate reports whether part is a field through which alone its value can be stopped: it is made for the field, and given to nobody else.
func (m *Model) IsPrivate(part *trace.Object, stops []string) bool {
	if part.Field == nil || part.Field.Embedded() || m.Flow.Public(part.Field) || !part.HasOwnPart() {
		return false
	}
	path := m.Flow.Handle(stops...)
	return len(m.Flow.Kept(part.Field, path).Escapes) == 0 && All(part.Writes().Values(), func(v ssa.Value) bool {
		fate := m.Flow.Follow(cmp.Or(code.Converted(v), v), path)
		return len(fate.Keeps) <= 1 && All(fate.Returns, func(ret flow.Return) bool { return !ret.Path.IsBare() }) &&
			(!fate.MayStop() || len(m.Flow.Kept(part.Field, path).Stops) > 0)
	})
}

// addHandle adds v, a value of the frame in which o is made.
func (m *Model) addHandle(w *Work, o *trace.Object, v ssa.Value, path *flow.Path) {
	if slices.ContainsFunc(w.Handles, func(h Handle) bool { return h.Value == v && v != nil }) {
		return
	}
	h := Handle{Value: v, Type: o.Type(), Path: path, Fate: &flow.Fate{}}
	if m.IsSignal(o) || code.Chan(o.Type()) != nil {
		h.Signal = o
	}
	if v != nil {
		var calls []ssa.CallInstruction
		for f := o.Frame; f != w.frame; f = f.Caller {
			calls = append(calls, f.Site)
		}
		h.Fate = m.Flow.FollowOut(v, path, calls)
	}
	w.Handles = append(w.Handles, h)
}

func (m *Model) addResult(w *Work, index int, path *flow.Path) {
	h := Handle{Type: w.Site.Common().Signature().Results().At(index).Type(), Path: path, Fate: &flow.Fate{}}
	if call := w.Site.Value(); call != nil {
		if h.Value = code.Result(call, index); h.Value != nil {
			h.Fate = m.Flow.Follow(h.Value, path)
		}
	}
	w.Handles = append(w.Handles, h)
}

package model

import (
	"cmp"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// maxLineage bounds the ancestors of a context that are followed.
const maxLineage = 24

// IsSignal reports whether o, once ready, stays ready: it is a context, or a channel that is only ever closed.
func (m *Model) IsSignal(o *trace.Object) bool {
	origins := o.Origins()
	if known.IsContext(o.Type()) || slices.ContainsFunc(origins, func(from *flow.Origin) bool { return from.Kind == flow.Context }) {
		return true
	}
	if code.Chan(o.Type()) == nil || len(origins.Senders()) > 0 {
		return false
	}
	// Code that is lent a channel whose values nobody looks at only waits for its close too.
	isIgnored := func(recv *trace.Op) bool { return recv.Received() == nil }
	return code.IsSignal(o.Type()) || len(origins.Closers()) > 0 &&
		(!origins.Exposed(flow.Fire) || o.IsOwned() && len(origins.Receivers()) > 0 && All(m.On(o, trace.Recv), isIgnored))
}

// WaitsForSignal reports whether op receives from a signal.
func (m *Model) WaitsForSignal(op *trace.Op) bool {
	return op.Kind == trace.Recv && m.IsSignal(op.Object)
}

// Lineage returns o and the contexts from which it is derived. When one of them ends, o does.
func (m *Model) Lineage(o *trace.Object) []*trace.Object {
	lineage := []*trace.Object{o}
	for i := 0; i < len(lineage) && len(lineage) < maxLineage; i++ {
		for _, source := range lineage[i].Sources() {
			if source.Call() == nil || source.Effect() == known.Background || !known.IsContext(source.Type()) {
				continue
			}
			for _, arg := range source.Call().Call.Args {
				if parent := source.Frame.Resolve(arg); known.IsContext(arg.Type()) && !slices.Contains(lineage, parent) {
					lineage = append(lineage, parent)
				}
			}
		}
	}
	return lineage
}

// Ends reports whether the end of a may also end b.
func (m *Model) Ends(a, b *trace.Object) bool { return slices.ContainsFunc(m.Lineage(b), a.MayBe) }

// Watches reports whether a Select has a case that is ready once signal has ended.
func (m *Model) Watches(sel *trace.Op, signal *trace.Object) bool {
	return slices.ContainsFunc(sel.Cases, func(c *trace.Op) bool { return c.Kind == trace.Recv && m.Ends(signal, c.Object) })
}

// Related reports whether something may end both a and b.
func (m *Model) Related(a, b *trace.Object) bool {
	return slices.ContainsFunc(m.Lineage(a), func(ancestor *trace.Object) bool {
		return ancestor.Effect() != known.Background && m.Ends(ancestor, b)
	})
}

// IsRelease reports whether op can make a receive ready.
func IsRelease(op *trace.Op) bool {
	return op.Kind == trace.Close || op.Kind == trace.Cancel || op.Kind == trace.Send
}

// Releases returns the operations that make a receive from o ready.
func (m *Model) Releases(o *trace.Object) []*trace.Op {
	var releases []*trace.Op
	for _, ancestor := range m.Lineage(o) {
		releases = append(releases, m.On(ancestor, trace.Close, trace.Cancel, trace.Send)...)
	}
	return releases
}

// ReleasedUnseen reports whether o can become ready by means that are not among its Releases.
func (m *Model) ReleasedUnseen(o *trace.Object) bool {
	lineage := m.Lineage(o)
	return len(lineage) >= maxLineage || slices.ContainsFunc(lineage, func(ancestor *trace.Object) bool {
		if !known.IsContext(ancestor.Type()) && known.HasMethod(ancestor.Type(), "Deadline") {
			return true // a context of a type of its own ends when its Done says so
		}
		return !isNever(ancestor) && ancestor.Origins().Exposed(flow.Fire) || slices.ContainsFunc(ancestor.Sources(), func(source *trace.Object) bool {
			return source.Effect() == known.WithTimeout
		})
	})
}

// isNever reports whether o is a library's channel that is never closed.
func isNever(o *trace.Object) bool {
	global, ok := o.Value.(*ssa.Global)
	return ok && known.NeverReady(global.Object())
}

// NeverReady reports whether a receive from o surely waits forever.
func (m *Model) NeverReady(o *trace.Object) bool {
	return !m.ReleasedUnseen(o) && All(m.Lineage(o), func(ancestor *trace.Object) bool {
		return len(ancestor.Origins().Senders())+len(ancestor.Origins().Closers()) == 0
	})
}

// Notices returns the channel or context whose end op finds, or nil: op receives
// from a signal, finds a channel closed, or finds a context's error set.
func (m *Model) Notices(op *trace.Op) *trace.Object {
	switch {
	case m.WaitsForSignal(op):
		return op.Object
	case op.Kind != trace.Branch:
		return nil
	case op.Cond.Context() != nil && !op.Cond.IsZero():
		return op.Cond.Context()
	case op.Cond.Receive() != nil && op.Cond.IsZero():
		return op.Cond.Receive().Object
	}
	return nil
}

// RunsUntil returns the context, stop channel or receiver whose end makes a library call return, or nil.
func (m *Model) RunsUntil(op *trace.Op) *trace.Object {
	if op.Kind != trace.Call || op.Summary().Blocks == nil || !op.Summary().Blocks.Serves {
		return nil
	}
	if op.Summary().Blocks.Bound {
		return m.SignalArg(op)
	}
	return op.Object
}

// stoppedCall returns the blocking library call whose last result op finds to say that its receiver has been stopped, or nil.
func stoppedCall(op *trace.Op) *trace.Op {
	if op.Kind != trace.Branch || op.Cond.IsZero() || op.Cond.Subject().Call() == nil || !code.IsBool(op.Cond.Subject().Type()) {
		return nil
	}
	subject := op.Cond.Subject()
	return op.Thread.Find(func(call *trace.Op) bool {
		return call.Kind == trace.Call && call.Frame == subject.Frame && call.Instr == subject.Call() && call.Summary().Blocks != nil
	})
}

// SignalArg returns the first context or stop channel that op passes, or nil.
func (m *Model) SignalArg(op *trace.Op) *trace.Object {
	for _, arg := range op.Call().Args {
		if code.IsSignal(arg.Type()) {
			return op.Frame.Resolve(arg)
		}
	}
	return nil
}

// An Exit is a way in which a goroutine ends: its thread finds at Op that Signal has ended.
type Exit struct {
	Op *trace.Op
	// Signal is a channel, a context, or a library's object with Stops. It is nil for a library call that nothing ends.
	Signal *trace.Object
	Stops  []string
}

// ExitAt returns the way out that op is, if it is one.
func (m *Model) ExitAt(op *trace.Op) (Exit, bool) {
	if call := stoppedCall(op); call != nil {
		return Exit{op, call.Object, call.Summary().Blocks.Stops}, call.Object != nil
	}
	if blocks := op.Summary().Blocks; op.Kind == trace.Call && blocks != nil && blocks.Serves {
		return Exit{op, m.RunsUntil(op), blocks.Stops}, true
	}
	// A stop request is a value that nobody looks at.
	if op.Kind == trace.Recv && op.Select != nil && op.Received() == nil && !m.IsSignal(op.Object) && !code.IsClock(op.Object.Type()) &&
		len(op.Select.Loops()) > 0 && !(trace.Path{From: op}).Reaches(op.Select) {
		return Exit{Op: op, Signal: op.Object}, true
	}
	return Exit{Op: op, Signal: m.Notices(op)}, m.Notices(op) != nil
}

// Exits returns the ways in which a thread ends, and whether it can also end by itself. One that has neither never ends.
func (m *Model) Exits(t *trace.Thread) (exits []Exit, endsByItself bool) {
	isExit := func(op *trace.Op) bool {
		exit, ok := m.ExitAt(op)
		// What it drains after it has closed it needs nobody else.
		return ok && (exit.Signal == nil || !op.AlwaysAfter(trace.Does(trace.Close, exit.Signal)))
	}
	unsignalled := trace.Path{Thread: t, Avoid: isExit}
	// That it may never get to its loop, for some unrelated reason, does not help once it has.
	idle := t.Find(func(op *trace.Op) bool { return op.Kind == trace.Select && op.Blocks() && len(op.Loops()) > 0 })
	if idle != nil && unsignalled.Reaches(idle) && len(m.Guards(idle)) == 0 {
		unsignalled.From = idle
	}
	// A call that is not followed may be the real run, unless it is a task of that loop.
	if unsignalled.Meets(func(op *trace.Op) bool { return op.Kind == trace.Exit || op.Hides() && unsignalled.From == nil }) {
		return nil, true
	}
	// One wait for a signal may only lead on to another, as that for a start does.
	for _, op := range Filter(t.Ops, isExit) {
		if (trace.Path{From: op}).Ends() {
			exit, _ := m.ExitAt(op)
			exits = append(exits, exit)
		}
	}
	return exits, false
}

// Signal returns the context or channel that op Notices, or that it RunsUntil; or nil.
func (m *Model) Signal(op *trace.Op) *trace.Object {
	if until := m.RunsUntil(op); until != nil && op.Summary().Blocks.Bound {
		return until
	}
	return m.Notices(op)
}

// ReportsEnd reports whether a function that op runs in goes on to ask for the error of a context related to signal.
func (m *Model) ReportsEnd(op *trace.Op, signal *trace.Object) bool {
	for f, site := range op.Sites() {
		for instr := range code.Instrs(f.Func) {
			call, ok := instr.(*ssa.Call)
			if ok && m.Code.Summary(call.Common()).Effect == known.ContextErr && code.CanFollow(site, call) &&
				m.Related(f.Resolve(code.Args(call.Common())[0]), signal) {
				return true
			}
		}
	}
	return false
}

// ReleasesOf returns the operations that open a way out of a goroutine, and whether there may be others.
func (m *Model) ReleasesOf(exit Exit) (releases []*trace.Op, unseen bool) {
	if exit.Signal == nil || exit.Stops != nil {
		return nil, true
	}
	return Filter(m.Releases(exit.Signal), func(release *trace.Op) bool {
		return (release.Kind != trace.Send || exit.Op.Kind == trace.Recv) && !m.isOnStranger(release, exit.Signal)
	}), m.ReleasedUnseen(exit.Signal)
}

// StopsIn returns the calls in t that stop the library's object on which a goroutine leaves,
// and whether it may also be stopped elsewhere.
func (m *Model) StopsIn(t *trace.Thread, exit Exit) (stops []*trace.Op, elsewhere bool) {
	path := m.Flow.Handle(exit.Stops...)
	var fate *flow.Fate
	switch o := exit.Signal; {
	case o.Field != nil && m.IsPrivate(o, exit.Stops):
		fate = m.Flow.Kept(o.Field, path)
	case o.IsNew() && o.Frame == t.Frame:
		fate = m.Flow.Follow(o.Value, path)
	default:
		return nil, true
	}
	stops = Filter(t.Ops, func(op *trace.Op) bool {
		return op.Kind == trace.Call && slices.Contains(fate.Stops, op.Instr)
	})
	isInThread := func(stop ssa.Instruction) bool {
		return slices.ContainsFunc(stops, func(op *trace.Op) bool { return op.Instr == stop && op.Frame == t.Frame })
	}
	return stops, len(fate.Escapes)+len(fate.Keeps) > 0 || !All(fate.Stops, isInThread)
}

// isOnStranger reports whether op is in a method that unseen code calls, on a value that cannot be the private part in which signal is.
func (m *Model) isOnStranger(op *trace.Op, signal *trace.Object) bool {
	part := signal.Owner
	return part != nil && op.Object.Owner != nil && op.Object.Owner == op.Thread.Root().Frame.Receiver() && op.Object.Owner != part &&
		m.IsPrivate(part, m.methodsGiving(part.Type(), signal))
}

// SeesAll reports whether every instruction that may use a channel or group is in some thread.
func (m *Model) SeesAll(o *trace.Object) bool {
	return !m.IsExposed(o, flow.Any) && All(o.Origins().Users(), func(user ssa.Instruction) bool { return len(m.indexed().byInstr[user]) > 0 })
}

// IsStream reports whether a channel comes from another package, which closes it after its values.
func (m *Model) IsStream(ch *trace.Object) bool {
	sources := ch.Sources()
	return len(sources) == 1 && len(ch.Origins()) == 1 && sources[0].Call() != nil && m.Code.Summary(sources[0].Call().Common()).Stream
}

// ClockStop returns where the timer or ticker of recv is stopped for good, or handed out to be, outside the goroutine that receives.
func (m *Model) ClockStop(recv *trace.Op) token.Pos {
	clock, path := cmp.Or(recv.Object.Owner, m.Source(recv.Object)), m.Flow.Handle("Stop")
	var fate *flow.Fate
	switch {
	case !known.HasMethod(clock.Type(), "Stop"):
		return token.NoPos
	case clock.Field != nil:
		fate = m.Flow.Kept(clock.Field, path)
	case clock.Call() != nil && clock.Frame.Thread != recv.Thread:
		fate = m.Flow.Follow(clock.Value, path)
	default:
		return token.NoPos
	}
	if len(fate.Returns) > 0 {
		return fate.Returns[0].Instr.Pos()
	}
	for _, stop := range fate.Stops {
		isReset := slices.ContainsFunc(fate.Calls, func(call ssa.CallInstruction) bool {
			return code.CalleeName(call) == "Reset" && call.Parent() == stop.Parent()
		})
		if !recv.Thread.Runs(stop.Parent()) && !isReset && !m.isDeferredPastJoin(stop, recv) {
			return stop.Pos()
		}
	}
	return token.NoPos
}

// FiresByItself reports whether there is reason to think that something out of sight gives a signal.
// That is less than ReleasedUnseen for the inside of an imported wrapper that this package fires.
func (m *Model) FiresByItself(signal *trace.Object) bool {
	return m.ReleasedUnseen(signal) && (known.IsContext(signal.Type()) || !m.isForeign(signal) || len(m.Releases(signal)) == 0)
}

// IsExposed reports whether unseen code may have the given access to o. A group that a private
// field holds inside an imported wrapper is not exposed if all the wrapper's methods in use are in sight.
func (m *Model) IsExposed(o *trace.Object, access flow.Access) bool {
	wrapper := o.Owner
	if wrapper == nil || wrapper.Field == nil || o.Field.Pkg() == m.Code.Types || m.Flow.Public(wrapper.Field) ||
		!code.IsStruct(o.Type()) || !code.IsStruct(wrapper.Type()) {
		return o.Origins().Exposed(access)
	}
	return !All(m.Flow.Selections(wrapper.Field), m.isOnlyCalledInSight)
}

// isOnlyCalledInSight reports whether an address, and those of its fields, go only to functions whose effect is known.
func (m *Model) isOnlyCalledInSight(addr ssa.Value) bool {
	return All(code.Uses(addr), func(use ssa.Instruction) bool {
		if call, ok := use.(ssa.CallInstruction); ok {
			return m.Code.Summary(call.Common()).Effect != known.Opaque || code.Args(call.Common())[0] == addr && m.Code.Body(call.Common().StaticCallee()) != nil
		}
		field, ok := use.(*ssa.FieldAddr)
		return ok && m.isOnlyCalledInSight(field)
	})
}

// isDeferredPastJoin reports whether the function that starts op's goroutine defers a call, and always joins that goroutine first.
func (m *Model) isDeferredPastJoin(call ssa.Instruction, op *trace.Op) bool {
	_, isDeferred := call.(*ssa.Defer)
	spawn, joins := op.Thread.Spawn, m.Joins(op)
	return isDeferred && spawn != nil && spawn.Frame.Func == call.Parent() && !(trace.Path{From: spawn, Avoid: func(join *trace.Op) bool {
		return joins(join) && !join.Deferred() && join.Frame.Within(spawn.Frame)
	}}).Ends()
}

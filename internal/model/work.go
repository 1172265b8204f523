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

// Work is something that a go statement or a call leaves running, and that does not end by itself.
type Work struct {
	Site ssa.CallInstruction
	// Inner is the same work in the function that Site calls, or nil.
	Inner *Work
	// Goroutine is the goroutine that Site starts, or nil.
	Goroutine *trace.Thread
	// Start is what is known of the function that Site calls, or nil.
	Start *known.Start
	// Handles are the values of Site's function with which the work can be stopped. Any one will do.
	Handles []Handle
	// Unsignalled is a signal that would end the work, if anything gave it; or nil.
	Unsignalled *trace.Object

	frame *trace.Frame
	// mayEndItself is set for a goroutine that also has ways out which need no stop.
	mayEndItself bool
	// bounds are the things that end the work and that the function's caller supplies.
	bounds []bound
	// unstopped is a field that holds a handle, and from which nothing stops it.
	unstopped *Handle
	field     *types.Var
	// endsWithProcess is set for a goroutine that is meant to wait until the process is told to end.
	endsWithProcess bool
}

// A Handle is a value with which work is stopped, or that holds one.
type Handle struct {
	// Value is nil if the function drops it unnamed.
	Value ssa.Value
	Type  types.Type
	Path  *flow.Path
	Fate  *flow.Fate
	// Signal is set if the handle is a stop channel or the cancel function of a context.
	Signal *trace.Object
}

// A bound is a parameter, or a field of one. It is a signal, unless it has stops.
type bound struct {
	object *trace.Object
	stops  []string
}

// Root returns the work where it is first started.
func (w *Work) Root() *Work {
	for w.Inner != nil {
		w = w.Inner
	}
	return w
}

// isShared reports whether the work belongs to something else and ends with that, so that it leaks only if it piles up.
func (w *Work) isShared() bool {
	root := w.Root()
	return root.endsWithProcess || root.Start != nil && root.Start.Shared
}

// worksAt returns what a go statement or a call leaves running.
func (m *Model) worksAt(site ssa.CallInstruction) []*Work {
	call := site.Common()
	_, isDeferred := site.(*ssa.Defer)
	if isDeferred || code.Builtin(call) != "" {
		return nil
	}
	var works []*Work
	add := func(w *Work, attach func(*Work) bool) {
		if sketch := m.program.Sketch(site.Parent()); sketch != nil {
			if w.Site, w.frame = site, sketch.Frame; attach(w) {
				works = append(works, w)
			}
		}
	}
	summary := m.Code.Summary(call)
	callees, unseen := m.Flow.Callees(site)
	if summary.Start == nil && unseen && call.StaticCallee() == nil && !call.IsInvoke() {
		summary = m.summaryBehind(call.Value)
	}
	switch {
	case summary.Start != nil:
		add(&Work{Start: summary.Start}, m.attachLibrary)
	case unseen && summary.Effect == known.Opaque && m.runsOnOwnSignal(site):
		add(&Work{}, m.attachAssumed)
	case !unseen && len(callees) == 1:
		for _, h := range m.lifetimesOf(callees[0]).handed {
			add(&Work{Inner: h.work, Unsignalled: h.work.Unsignalled}, func(w *Work) bool { return m.attachHanded(w, h) })
		}
	}
	for _, t := range m.goroutinesAt(site, callees) {
		add(&Work{Goroutine: t}, m.attachGoroutine)
	}
	if blocks := summary.Blocks; blocks != nil && blocks.Serves && len(blocks.Stops) > 0 && m.servesInPlace(site) {
		add(&Work{}, func(w *Work) bool { return m.attachServer(w, w.frame, call, blocks.Stops) })
	}
	return works
}

// summaryBehind returns what is known of the one function that a variable can hold.
func (m *Model) summaryBehind(function ssa.Value) known.Summary {
	if origins := m.Flow.Origins(function); len(origins) == 1 {
		if fn, ok := origins[0].Value.(*ssa.Function); ok {
			return m.Code.Summary(&ssa.CallCommon{Value: fn})
		}
	}
	return known.Summary{}
}

// goroutinesAt returns the goroutines that site starts: itself, or through a helper to which it passes the function to run.
func (m *Model) goroutinesAt(site ssa.CallInstruction, callees []*ssa.Function) []*trace.Thread {
	_, spawns := site.(*ssa.Go)
	spawns = spawns || m.Code.Summary(site.Common()).Effect == known.Go
	var given []*ssa.Function
	if fn := code.FuncArg(site.Common()); fn != nil && slices.ContainsFunc(callees, m.program.Spawns) {
		for _, origin := range m.Flow.Origins(fn) {
			if origin.Value != nil && (origin.Value == fn || origin.Value == code.Converted(fn)) {
				given = append(given, m.Flow.Function(origin))
			}
		}
	}
	if !spawns && len(given) == 0 {
		return nil
	}
	sketch := m.program.Sketch(site.Parent())
	if sketch == nil {
		m.noteGap(site.Pos())
		return nil
	}
	var threads []*trace.Thread
	for _, op := range sketch.Ops {
		if op.Child == nil || op.Child.Role != trace.Goroutine {
			continue
		}
		for f, instr := range op.Sites() {
			if f == sketch.Frame && instr == ssa.Instruction(site) && (op.Frame == f || slices.ContainsFunc(given, op.Child.Runs)) {
				threads = append(threads, op.Child)
			}
		}
	}
	return threads
}

// servesInPlace reports whether site runs a server in a function that unseen code calls, and whose life is meant to end.
func (m *Model) servesInPlace(site ssa.CallInstruction) bool {
	fn := site.Parent()
	return site.Value() != nil && m.Flow.Open(fn) && len(m.Flow.Calls.Nodes[fn].In) == 0 &&
		(TakesSignal(fn) || fn.Parent() == nil && m.StopMethod(OwnerOf(fn)) != nil)
}

// runsOnOwnSignal reports whether site gives unseen code, which is named as a start, a stop channel or context that this package makes.
func (m *Model) runsOnOwnSignal(site ssa.CallInstruction) bool {
	return known.StartWords.In(code.CalleeName(site)) && m.Code.Summary(site.Common()).Blocks == nil &&
		slices.ContainsFunc(site.Common().Args, func(arg ssa.Value) bool {
			return code.IsSignal(arg.Type()) && !known.IsContext(arg.Type()) && !m.Flow.Origins(arg).Exposed(flow.Fire) ||
				known.IsContext(arg.Type()) && len(m.Flow.Origins(arg).Closers()) == 0 && !m.Flow.Origins(arg).Exposed(flow.Fire)
		})
}

package model

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// A Cause is the reason why work is not stopped.
type Cause uint8

// The causes.
const (
	NoCause     Cause = iota // it is stopped, or may be: see Leak.Spared
	Endless                  // nothing can end it
	Dropped                  // the function neither stops the handle nor passes it on
	Skipped                  // it does so on some paths only
	Kept                     // the handle is in a field from which it is not stopped
	Outlasted                // what ends it lasts for many starts
	Overwritten              // the handle is replaced by the next one
	Removed                  // the handle is taken out of its field or map
	Awaited                  // the function stops it only after a call that waits for its end
)

// A Leak is what the model concludes about some work.
type Leak struct {
	*Work
	Cause Cause
	// Spared is the reason for NoCause.
	Spared Evidence
	// Handle is the one that is lost, if there is one, and Field is where it is kept.
	Handle Handle
	Field  *types.Var
	// Omissions lists the ways on which it is Skipped.
	Omissions []trace.Omission
	// Write is the instruction by which it is Overwritten or Removed.
	Write ssa.Instruction
	// RestartStops stop what is Kept only as it is replaced.
	RestartStops []ssa.Instruction
	// Wait is the call by which it is Awaited.
	Wait *trace.Op
	// End is the method with which the owner's life ends, and that misses the work; or nil.
	End *ssa.Function
	// InUse is set if the work goes on serving something that outlives its function.
	InUse bool

	isUnintended bool
}

var (
	stopped    = verdict.Safe.Reason("stopped", "it is stopped, or handed to something that can stop it, on every path")
	endsFirst  = verdict.Safe.Tolerated("does-not-outlive-call", "its function does not return while it runs")
	sameLeak   = verdict.Safe.Tolerated("same-leak", "the field that it depends on is reported once, at another start")
	leftToUser = verdict.Safe.Reason("left-to-caller", "the caller has what ends it, and is judged for that")
	notPiling  = verdict.Safe.Tolerated("does-not-pile-up", "nothing in sight starts it again and again")
)

// lifetimes is what one function does with the work that it starts.
type lifetimes struct {
	leaks  []Leak
	handed []handed
	keeps  []kept
}

// handed is work that a function leaves to its caller: through results, or through the bounds of the work.
type handed struct {
	work    *Work
	results []flow.Return
}

// kept is a handle that is put where something may stop it.
type kept struct {
	flow.Keep
	work   *Work
	handle Handle
}

// Leaks returns the conclusion for all the work that the package starts.
func (m *Model) Leaks() []Leak {
	if m.leaks != nil {
		return m.leaks
	}
	m.leaks = []Leak{}
	var keeps []kept
	for _, fn := range m.Code.Funcs {
		if !code.IsForeign(fn) && !code.IsWrapper(fn) && m.InTestFile(fn.Pos()) == m.forTests {
			life := m.lifetimesOf(fn)
			m.leaks, keeps = append(m.leaks, life.leaks...), append(keeps, life.keeps...)
		}
	}
	m.leaks = append(m.leaks, m.lostFromFields(keeps)...)
	// Goroutines that wait on a part which is never stopped are one leak with it.
	for i, leak := range m.leaks {
		if (leak.Cause == Kept || leak.Cause == Dropped) && slices.ContainsFunc(m.leaks[:i], leak.isOneWith) {
			m.leaks[i].Spared = Evidence{Reason: sameLeak}
		}
	}
	return m.leaks
}

func (l Leak) isOneWith(other Leak) bool {
	isSamePart := l.Cause == Kept && other.Field == l.Field ||
		l.Cause == Dropped && other.Start != nil && l.Handle.Value != nil && other.Handle.Value == l.Handle.Value
	return other.Cause == l.Cause && isSamePart && (other.Goroutine != nil || l.Goroutine != nil)
}

func (m *Model) lifetimesOf(fn *ssa.Function) *lifetimes {
	if life := m.lifetimes[fn]; life != nil {
		return life
	}
	life := &lifetimes{}
	m.lifetimes[fn] = life // also ends cycles
	if m.program.Concurrent(fn) {
		for instr := range code.Instrs(fn) {
			if site, ok := instr.(ssa.CallInstruction); ok {
				for _, w := range m.worksAt(site) {
					m.program.Focus(nil)
					life.leaks = append(life.leaks, m.settle(w, life).trimmed())
				}
			}
		}
	}
	if m.InTestFile(fn.Pos()) { // tests are many, and each is asked about once
		m.program.DropSketch(fn)
	}
	return life
}

// trimmed leaves only the place and the reason of what is no leak, so that its layout can be freed.
func (l Leak) trimmed() Leak {
	if l.Cause != NoCause {
		return l
	}
	return Leak{Work: &Work{Site: l.Site}, Spared: l.Spared}
}

// A custody sorts out what a function does with the handles of some work.
type custody struct {
	// releases holds the instructions that stop one, or pass one on to something that may.
	releases []ssa.Instruction
	results  []flow.Return
	keeps    []kept
	// isShared is set if something other than the function's caller is given one.
	isShared bool
}

func (c custody) isInOneField() bool {
	return len(c.keeps) > 0 && All(c.keeps, func(keep kept) bool { return keep.Field == c.keeps[0].Field })
}

func (m *Model) custodyOf(w *Work) custody {
	var c custody
	for _, h := range w.Handles {
		c.releases = slices.Concat(c.releases, h.Fate.Stops, h.Fate.Escapes)
		c.isShared = c.isShared || len(h.Fate.Escapes) > 0
		unstopped := h.Fate.Sealed
		for _, keep := range h.Fate.Keeps {
			if m.Flow.Kept(keep.Field, keep.Path).MayStop() {
				c.releases, c.keeps, c.isShared = append(c.releases, keep.Instr), append(c.keeps, kept{keep, w, h}), true
			} else {
				unstopped, c.isShared = keep.Field, c.isShared || m.isCachedIn(keep)
			}
		}
		for _, ret := range h.Fate.Returns {
			if m.Flow.Reaches(ret.Instr.Results[ret.Index].Type(), ret.Path) {
				c.releases, c.results = append(c.releases, ret.Instr), append(c.results, ret)
			} else if !ret.Path.IsBare() {
				unstopped = ret.Path.Field
			}
		}
		if unstopped != nil && w.unstopped == nil {
			w.unstopped, w.field = &h, unstopped
		}
	}
	return c
}

// settle follows some work to the end of its function.
func (m *Model) settle(w *Work, life *lifetimes) Leak {
	c := m.custodyOf(w)
	paths, ok := m.pathsFrom(w, c.releases)
	if !ok {
		return Leak{Work: w, Spared: Evidence{Reason: stopped}}
	}
	leak := Leak{Work: w}
	if len(w.Handles) > 0 {
		leak.Handle = cmp.Or(First(w.Handles, func(h Handle) bool { return h.Fate.MayStop() }), w.Handles[0])
	}
	if !paths.isReleased {
		return m.unreleased(leak, paths, life)
	}
	if leak.Wait = paths.waitBeforeStop(w); leak.Wait != nil && !c.isShared {
		leak.Cause, leak.isUnintended = Awaited, true
		return leak
	}
	if len(c.results) > 0 && !c.isShared && !paths.isTended {
		life.hand(handed{w, c.results})
	} else if len(c.results) == 0 && c.isInOneField() && len(w.Handles[0].Fate.Escapes) == 0 {
		life.keeps = append(life.keeps, c.keeps...)
	}
	// What a caller can still end is skipped only if the function stops it on other paths.
	if len(w.bounds) == 0 || len(leak.Handle.Fate.Stops) > 0 && leak.Handle.Signal == nil {
		if leak.Omissions = m.omissionsOf(paths, c.releases); len(leak.Omissions) > 0 {
			leak.Cause, leak.isUnintended = Skipped, !m.isStoppedOnlyByItsRun(leak.Handle)
			return leak
		}
	}
	leak.Spared = Evidence{Reason: stopped}
	return leak
}

// isStoppedOnlyByItsRun reports whether a handle, or what its function returns it in, cleans up only at the end of its run.
// A caller who fails before that has nothing to call.
func (m *Model) isStoppedOnlyByItsRun(h Handle) bool {
	isRun := func(name string) bool {
		return !known.StopWords.In(name) && (known.StartWords.In(name) || known.JoinWords.In(name))
	}
	stops := m.Flow.StopMethods(h.Type, h.Path)
	if i := slices.IndexFunc(h.Fate.Returns, func(ret flow.Return) bool { return ret.Path != h.Path }); i >= 0 && len(h.Fate.Stops) == 0 {
		holder := h.Fate.Returns[i]
		stops = m.Flow.StopMethods(holder.Instr.Results[holder.Index].Type(), holder.Path)
	}
	return slices.ContainsFunc(stops, isRun) && !slices.ContainsFunc(stops, known.StopWords.In)
}

func (life *lifetimes) hand(h handed) {
	isAlike := func(other handed) bool {
		return slices.EqualFunc(other.results, h.results, func(a, b flow.Return) bool { return a == b }) &&
			slices.EqualFunc(other.work.bounds, h.work.bounds, func(a, b bound) bool { return a.object == b.object })
	}
	if !slices.ContainsFunc(life.handed, isAlike) {
		life.handed = append(life.handed, h)
	}
}

// unreleased judges work that its function neither stops nor passes on.
func (m *Model) unreleased(leak Leak, paths workPaths, life *lifetimes) Leak {
	w, fn := leak.Work, leak.Site.Parent()
	switch {
	case w.unstopped == nil && len(w.Handles)+len(w.bounds) > 0 && !paths.outlivesCall() && !paths.comesRound():
		leak.Spared = Evidence{Reason: endsFirst}
	case len(w.bounds) > 0 && m.isOutlasted(w, paths):
		leak.Cause = Outlasted
	case len(w.bounds) > 0 && (w.unstopped == nil || w.unstopped.Signal == nil || !m.losesEntries(w.field)):
		if paths.outlivesSuccess() {
			life.hand(handed{work: w})
		}
		leak.Spared = Evidence{Reason: leftToUser}
	case w.unstopped != nil:
		leak.Cause, leak.Handle, leak.Field = Kept, *w.unstopped, w.field
		leak.End = m.EndOf(m.Flow.Owner(w.field))
		leak.InUse, leak.isUnintended = true, leak.End != nil || m.losesEntries(w.field)
	case len(w.Handles) > 0 && w.Inner != nil && len(w.Inner.Handles) > 0 && leak.Handle.Path.Field != nil && leak.Handle.Path.Field.Exported():
		// A callee has put it in a struct of options, which is used and let go.
		leak.Work, leak.Cause, leak.Field, leak.End = w.Inner, Kept, leak.Handle.Path.Field, m.EndOf(OwnerOf(fn))
		leak.Handle, leak.InUse, leak.isUnintended = w.Inner.Handles[0], true, leak.End != nil
	case len(w.Handles) > 0:
		leak.Cause, leak.InUse = Dropped, m.isInUse(leak)
		leak.isUnintended = !leak.InUse
	default:
		leak.Cause, leak.InUse = Endless, true
		if w.Goroutine != nil {
			leak.End = m.EndOf(ThreadOwner(w.Goroutine))
		}
		if leak.End == nil && w.Start == nil && m.runsUntilCancelled(fn) {
			leak.End = fn
		}
		leak.isUnintended = leak.End != nil
	}
	// What belongs to something else, or is reported in its own package, is a leak here only if it piles up.
	start := w.Root().Start
	if (w.isShared() || start != nil && start.Result == known.NoHandle && !start.Bound) && leak.Cause != NoCause {
		if leak.isUnintended = false; m.oftenAt(w.Site).Often != Many || w.isShared() && !m.pilesUpOnOne(w) {
			leak.Spared = Evidence{Reason: notPiling}
		}
	}
	return leak
}

// isInUse reports whether work whose handle is dropped still serves something that lives on.
func (m *Model) isInUse(leak Leak) bool {
	fn := leak.Site.Parent()
	leavesSomething := fn.Signature.Recv() != nil || slices.ContainsFunc(slices.Collect(fn.Signature.Results().Variables()), func(result *types.Var) bool {
		return isReference(result.Type())
	})
	if leak.Handle.Signal != nil || leak.Goroutine != nil { // what it serves is not known
		return leavesSomething && (fn.Signature.Recv() == nil || m.EndOf(OwnerOf(fn)) == nil)
	}
	return slices.ContainsFunc(leak.Handle.Fate.Calls, func(call ssa.CallInstruction) bool {
		if code.FuncArg(call.Common()) != nil && leak.Root().Start != nil && leak.Root().Start.Result == known.Receiver {
			return true // it is there to run that function
		}
		if call.Value() == nil || call.Common().Signature().Results().Len() == 0 {
			return false
		}
		derived := code.Result(call.Value(), 0)
		if derived == nil || !isReference(derived.Type()) {
			return false
		}
		fate := m.Flow.Follow(derived, m.Flow.Handle("none"))
		isStored := slices.ContainsFunc(fate.Escapes, func(escape ssa.Instruction) bool { _, ok := escape.(*ssa.Store); return ok })
		return len(fate.Keeps)+len(fate.Returns) > 0 || fate.Sealed != nil || isStored || len(fate.Escapes) > 0 && leavesSomething
	})
}

// isReference reports whether a value of type t can be a way to some running work.
func isReference(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Interface, *types.Chan, *types.Signature:
		return !known.IsError(t)
	}
	return false
}

// Pos returns where a leak is reported.
func (l Leak) Pos() token.Pos {
	if l.Write != nil {
		return l.Write.Pos()
	}
	return l.Site.Pos()
}

// Rate sets the level of the finding for a leak, as RateLeak does.
func (m *Model) Rate(v verdict.Verdict, leak Leak) verdict.Verdict {
	return m.rate(v, m.frequencyOfLeak(leak), leak.isUnintended)
}

func (m *Model) frequencyOfLeak(leak Leak) frequency {
	if leak.Write != nil {
		return m.oftenAt(leak.Write)
	}
	f := m.oftenAt(leak.Site)
	// A guard in the callee keeps the work from piling up, unless what it guards is new each time.
	for inner := leak.Inner; inner != nil && f.Often > PerOwner && len(leak.Handles) == 0; inner = inner.Inner {
		if mark := m.markOf(inner.Site); mark != nil && m.limitOf(mark) != nil {
			return frequency{Often: PerOwner, why: Evidence{Reason: oncePerOwner}}
		}
	}
	return f
}

// IsUnstoppableMethod reports whether a leak is of a method with an endless loop, whose receiver has a stop.
// That is a wait which nothing ends, rather than a stop which nothing reaches.
func (m *Model) IsUnstoppableMethod(l Leak) bool {
	return l.Cause == Endless && l.Unsignalled == nil && l.Goroutine != nil && l.Goroutine.Frame != nil &&
		l.Goroutine.Frame.Receiver() != nil && l.End != nil && m.IsStop(l.End)
}

// IsRange reports whether a leak is of a goroutine that ends when a channel of values is closed.
func (l Leak) IsRange() bool {
	ch := cmp.Or(l.Handle.Signal, l.Unsignalled)
	return ch != nil && code.Chan(ch.Type()) != nil && !code.IsSignal(ch.Type()) && l.Cause != Outlasted &&
		len(ch.Origins().Senders()) > 0
}

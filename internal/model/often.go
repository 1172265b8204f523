package model

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// Often says how often something runs in a process.
type Often uint8

// The answers, from the fewest runs to the most.
const (
	Once     Often = iota // at start-up, or a fixed number of times
	PerOwner              // a Once, a flag or a check of a key keeps it from running again for the same thing
	Unknown               // as often as unseen callers like
	Many                  // in a loop, a handler, a Reconcile, or a callback that is called again and again
)

var (
	oncePerProcess = verdict.Strict.Reason("once-per-process", "it happens once, and ends with the process")
	latent         = verdict.Strict.Reason("latent", "it matters only if a caller repeats it, and none in sight does")
	oncePerOwner   = verdict.Strict.Reason("once-per-owner", "it matters only if its owner is made again and again")
	inLoop         = verdict.Default.Reason("repeats-in-loop", "{who} does this on each round of a loop")
	inHandler      = verdict.Default.Reason("repeats-in-handler", "{who} runs again for each request or event")
)

// A frequency is an answer of Often.
type frequency struct {
	Often
	why Evidence
	// entries holds the functions through which unseen callers could repeat it.
	entries []*ssa.Function
	// isPerItem is set if all that is known to repeat it is a loop over a collection.
	isPerItem bool
}

// Often says how often op runs, by its loops and guards and by those of all its callers.
func (m *Model) Often(op *trace.Op) (Often, Evidence) {
	f := m.frequencyOf(op)
	return f.Often, f.why
}

// oftenAt is Often for an instruction, however it is reached.
func (m *Model) oftenAt(instr ssa.Instruction) frequency {
	f, ok := m.calls[instr]
	if !ok {
		m.calls[instr] = frequency{Often: Once, why: Evidence{Reason: oncePerProcess}} // a cycle adds nothing
		f = frequency{Often: Unknown, why: Evidence{Reason: latent}}
		if mark := m.markOf(instr); mark != nil {
			f = m.frequencyOf(mark)
		}
		m.calls[instr] = f
	}
	return f
}

// markOf returns an operation for instr, in a layout of its function alone. It is nil if that never gets there.
func (m *Model) markOf(instr ssa.Instruction) *trace.Op {
	slice := m.program.Slice(instr.Parent(), []ssa.Instruction{instr})
	if slice == nil {
		return nil
	}
	return slice.Find(func(op *trace.Op) bool { return op.Kind == trace.Mark && op.Frame == slice.Frame })
}

func (m *Model) frequencyOf(op *trace.Op) frequency {
	var overItems, retry *trace.Op
	for link := range op.Chain() {
		if limit := m.limitOf(link); limit != nil {
			if once := link.Once(); once != nil && once.Root().Value.Parent() == nil || m.callsOf(link.Thread.Root().Frame.Func).Often == Once {
				return frequency{Often: Once, why: Evidence{Reason: oncePerProcess}}
			}
			return frequency{Often: PerOwner, why: Evidence{oncePerOwner, limit}}
		}
		switch repetitionOf(link) {
		case endless:
			return frequency{Often: Many, why: Evidence{inLoop, link}}
		case perItem:
			overItems = link
		case untilSuccess:
			retry = link
		case fixed:
		}
		if link.Thread.Role == trace.Callback && IsCalledAgain(link.Thread) {
			return frequency{Often: Many, why: Evidence{inHandler, link}}
		}
	}
	f := m.callsOf(op.Thread.Root().Frame.Func)
	switch {
	case f.Often == Many && m.File(m.At(f.why.At)) == nil: // what repeats it is unseen, or in a library
		f.why.At = op.In(op.Thread.Root())
	case f.Often == Unknown && overItems != nil && !isConstructor(overItems.Thread.Root().Frame.Func):
		return frequency{Often: Many, why: Evidence{inLoop, overItems}, isPerItem: true}
	case f.Often == Once && retry != nil:
		return frequency{Often: Unknown, why: Evidence{Reason: latent}}
	}
	return f
}

// isConstructor reports whether fn builds and returns a value of its own package, whose parts it may well make in a loop.
func isConstructor(fn *ssa.Function) bool {
	made := OwnerOf(fn)
	return fn.Signature.Recv() == nil && fn.Parent() == nil && made != nil && made.Obj().Pkg() == fn.Pkg.Pkg
}

// limitOf returns a Once or a guard that may keep op from running again for the same thing, or nil.
func (m *Model) limitOf(op *trace.Op) *trace.Op {
	for f := range op.Sites() {
		if f.Once != nil && f.Once.Maker() != op.Thread {
			return op
		}
	}
	if meant := First(op.Conditions(), m.testsUnsetFlag); meant != nil {
		return meant
	}
	return First(m.Guards(op), func(guard *trace.Op) bool {
		if guard.Kind != trace.Branch || m.Probed(guard) != nil || guard.DependsOn(trace.Failure) {
			return false
		}
		if isAboutOtherThings(guard) {
			return false
		}
		// What the call itself has made, or computed, is forgotten by the next one.
		outlasts := func(o *trace.Object) bool {
			if m.isClusterState(o) {
				return false
			}
			frame, _ := o.Definition()
			return isGiven(o) || frame.Thread != op.Thread || len(op.Loops()) > 0 && !op.Loops()[0].Renews(o)
		}
		return slices.ContainsFunc(slices.Concat(guard.Cond.Reads(), guard.Cond.Asks()), outlasts) ||
			len(op.Loops()) > 0 && guard.DependsOn(trace.Counter|trace.History) && op.Loops()[0].Has(guard)
	})
}

// isAboutOtherThings reports whether a branch asks if a queue is still open, or if a step is to be tried again later.
// Neither says what has been started.
func isAboutOtherThings(guard *trace.Op) bool {
	if other := guard.Opposite(); other != nil && stoppedCall(other) != nil {
		return true
	}
	test, ok := guard.Cond.Operand().(*ssa.BinOp)
	if !ok {
		return false
	}
	step, _ := code.CallOf(test.X)
	return step != nil && known.IsRetryRequest(test.X.Type())
}

// isClusterState reports whether o is a client of the API server, or a field of one of the objects that it serves.
func (m *Model) isClusterState(o *trace.Object) bool {
	if o.Field == nil || o.Field.Pkg() == m.Code.Types {
		return known.IsAPIClient(o.Type())
	}
	return o.Field.Exported() && m.Flow.Owner(o.Field) != nil && known.IsAPIType(m.Flow.Owner(o.Field))
}

// testsUnsetFlag reports whether cond finds a private flag unset that nothing ever sets. That is startedflag's to report.
func (m *Model) testsUnsetFlag(cond *trace.Op) bool {
	if cond.Kind != trace.Branch || !cond.Cond.IsZero() {
		return false
	}
	flag := cond.Cond.Subject()
	return flag.Field != nil && !m.Flow.Public(flag.Field) && code.IsFlag(flag.Type()) && !flag.Writes().Aliased && len(flag.Writes().Values()) == 0
}

// A repetition is the way in which a thread comes round to an operation.
type repetition uint8

const (
	fixed        repetition = iota // not at all, or a number of times that is set beforehand, as for a pool
	untilSuccess                   // only after an error
	perItem
	endless
)

func repetitionOf(op *trace.Op) repetition {
	switch {
	case !op.Repeats():
		return fixed
	case !(trace.Path{From: op, Avoid: Fails}).Reaches(op):
		return untilSuccess
	}
	kind := fixed
	for _, loop := range op.Loops() {
		trips := Trips(loop)
		if trips.Unbounded {
			return endless
		}
		if slices.ContainsFunc(trips.Terms, func(term Term) bool { return term.Length }) {
			kind = perItem
		}
	}
	if len(op.Loops()) == 0 { // in the body of a range over a function
		return perItem
	}
	return kind
}

// IsCalledAgain reports whether unseen code is known to run t for each request or event.
func IsCalledAgain(t *trace.Thread) bool {
	if t.Role == trace.Callback && t.Spawn.Summary().Repeats {
		return true
	}
	return t.Role != trace.Goroutine && t.Frame != nil && t.Frame.Schedule().Repeats()
}

// callsOf returns how often fn is called: the most of what unseen code and each call in sight do.
func (m *Model) callsOf(fn *ssa.Function) frequency {
	most := frequency{Often: Once, why: Evidence{Reason: oncePerProcess}}
	if m.Flow.Open(fn) {
		most = m.unseenCallsOf(fn)
	}
	for _, edge := range m.Flow.Calls.Nodes[fn].In {
		if most.Often == Many {
			break
		}
		if m.InTestFile(edge.Pos()) && !m.InTestFile(fn.Pos()) {
			continue
		}
		f := m.oftenAt(edge.Site)
		if m.Code.Summary(edge.Site.Common()).Effect == known.Once && f.Often > PerOwner {
			f = frequency{Often: PerOwner, why: Evidence{Reason: oncePerOwner}}
			if _, isGlobal := edge.Site.Common().Args[0].(*ssa.Global); isGlobal {
				continue
			}
		}
		entries := slices.Concat(most.entries, Filter(f.entries, func(entry *ssa.Function) bool { return !slices.Contains(most.entries, entry) }))
		if f.Often > most.Often {
			most = f
		}
		most.entries = entries
	}
	return most
}

func (m *Model) unseenCallsOf(fn *ssa.Function) frequency {
	// By convention, the packages under cmd are parts of a main package.
	inCommand := m.Code.Types.Name() == "main" || slices.Contains(strings.Split(m.Code.Types.Path(), "/"), "cmd")
	switch {
	case known.RunsCommand(fn.Signature), code.IsRoot(fn):
	case m.Code.Schedule(fn).Repeats() && isHandlerShaped(fn):
		return frequency{Often: Many, why: Evidence{Reason: inHandler}}
	case fn.Parent() != nil || code.IsWrapper(fn):
		return m.callbacksOf(fn)
	case !m.InTestFile(fn.Pos()) && (!inCommand || fn.Signature.Recv() != nil):
		return frequency{Often: Unknown, why: Evidence{Reason: latent}, entries: []*ssa.Function{fn}}
	}
	return frequency{Often: Once, why: Evidence{Reason: oncePerProcess}}
}

// isHandlerShaped leaves out the plain functions that take a request only to build something from it.
func isHandlerShaped(fn *ssa.Function) bool {
	results := fn.Signature.Results()
	return fn.Signature.Recv() != nil || fn.Parent() != nil || results.Len() == 0 || known.Reconciles(fn.Signature)
}

// callbacksOf returns how often unseen code calls a closure: again and again if it is known to, or else as often as it is given it.
func (m *Model) callbacksOf(closure *ssa.Function) frequency {
	if made := m.program.Closure(closure); made != nil {
		if sketch := m.program.Sketch(made.Parent()); sketch != nil {
			for t := range sketch.Family() {
				if t.Role == trace.Callback && t.Runs(closure) && IsCalledAgain(t) {
					return frequency{Often: Many, why: Evidence{inHandler, t.Spawn}}
				}
			}
		}
		f := m.oftenAt(made)
		f.entries = nil
		return f
	}
	if closure.Parent() == nil {
		return frequency{Often: Unknown, why: Evidence{Reason: latent}}
	}
	f := m.callsOf(closure.Parent())
	f.entries = nil
	return f
}

// EndsProcess reports whether the process ends soon after op, and with it whatever op leaves behind.
func (m *Model) EndsProcess(op *trace.Op) bool {
	if op.Kind == trace.Recv && op.Object.Call() != nil && known.IsCommandContext(code.Callee(op.Object.Call().Common())) {
		return true // it never ends unless main has set that up, and then ends the program
	}
	if op.Repeats() || op.Thread.Role == trace.Goroutine {
		return false
	}
	fn := op.Thread.Frame.Func
	inMain := code.IsRoot(fn) && fn.Name() == "main" || known.RunsCommand(fn.Signature)
	goesOn := func(next *trace.Op) bool { return next.Waits() || next.Calls(known.StartWords) }
	return inMain && op.Frame == op.Thread.Frame || (inMain || awaitsInterrupt(op)) && !(trace.Path{From: op}).Meets(goesOn)
}

func awaitsInterrupt(op *trace.Op) bool {
	return op.Kind == trace.Recv && op.Object.Call() != nil &&
		known.AwaitsInterrupt(code.Named(op.Object.Call().Common()))
}

// RateLeak sets the level of a finding about a goroutine that start leaves behind. It stays a default finding if it repeats,
// and also if it serves nobody or goes against the code's own intent, unless it is known to happen once.
func (m *Model) RateLeak(v verdict.Verdict, start *trace.Op, isUnintended bool) verdict.Verdict {
	return m.rate(v, m.frequencyOf(start), isUnintended)
}

func (m *Model) rate(v verdict.Verdict, f frequency, isUnintended bool) verdict.Verdict {
	switch {
	case f.Often == Many:
		if v.Reason.Name == "" || !isUnintended {
			v.Reason = f.why.Reason
		}
		// A closure or a method value is made at no position.
		repeats := verdict.Step{Pos: cmp.Or(m.At(f.why.At), v.Pos), Text: m.describe(f.why)}
		v.Steps = append(slices.Clip(v.Steps), repeats)
		return v
	case f.Often == Once || !isUnintended:
		v.Reason = inLoop
		return m.Demote(v, f.why)
	}
	return v
}

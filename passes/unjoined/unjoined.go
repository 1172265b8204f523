package unjoined

import (
	_ "embed"
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
	"github.com/lifecyclelint/lifecyclelint/internal/rule"
)

//go:embed doc.go
var source string

// Rule is the unjoined rule.
var Rule = rule.Rule{Name: "unjoined", Source: source, Check: check}

func check(m *model.Model) []report.Finding {
	return m.Judge(m.Ops(trace.Spawn), func(spawn *trace.Op) *report.Finding {
		if spawn.Child.Role != trace.Goroutine || m.InTest(spawn.Pos()) {
			return nil
		}
		return model.Gravest(leftByStarter(m, spawn), leftByStopper(m, spawn), unheard(m, spawn), detachedStop(m, spawn))
	})
}

// A worker is a goroutine that ends on a signal.
type worker struct {
	thread *trace.Thread
	// notice is where it finds the signal, and cleanup is the first thing that it does then, if anything.
	notice, cleanup *trace.Op
	signal          *trace.Object
}

// maxNoticeDepth is how many calls deep a goroutine's own wait can be.
const maxNoticeDepth = 3

// workers returns the ways in which a goroutine is told to end, those with cleanup first.
func workers(m *model.Model, t *trace.Thread) []worker {
	var busy, idle []worker
	for _, op := range t.Ops {
		signal := m.Signal(op)
		if signal == nil && op.Kind == trace.Call {
			signal = m.SignalArg(op)
		}
		if signal == nil || op.Kind == trace.Branch && op.Test.Context() == nil {
			continue
		}
		if !op.Blocks() && len(op.Loops()) == 0 || op.Depth() > maxNoticeDepth {
			continue // a passing look, not what the goroutine waits for
		}
		after := trace.Path{From: op}
		if op.Kind != trace.Call && after.Reaches(op.Choice()) {
			continue
		}
		w := worker{thread: t, notice: op, signal: signal}
		if w.cleanup = after.To(isCleanup); w.cleanup != nil && op.Kind != trace.Call && isLastWord(m, op) {
			busy = append(busy, w)
		} else if t.Find(trace.OfKind(trace.Call)) != nil {
			w.cleanup = nil
			idle = append(idle, w)
		}
	}
	return append(busy, idle...)
}

// isLastWord reports whether op is the goroutine's cue to wind down, not to begin.
func isLastWord(m *model.Model, op *trace.Op) bool {
	if op.Select != nil || op.Kind == trace.Branch || known.IsContext(op.Object.Type()) {
		return true
	}
	return known.SignalWords.In(op.Object.Name()) || known.SignalWords.In(m.Name(op))
}

// isCleanup reports whether op does work that the world outside the process may depend on.
func isCleanup(op *trace.Op) bool {
	if op.Kind != trace.Call {
		return false
	}
	callee := op.Callee()
	if callee == nil {
		return !known.Is(op.Call().Value.Type(), "context", "CancelFunc") && !known.LogWords.In(valueName(op))
	}
	if known.LogWords.In(callee.Name()) {
		return false
	}
	// Stopping something in memory returns nothing and takes nothing; a flush or a graceful shutdown can fail.
	return callee.Signature().Results().Len() > 0 && !known.Vocabulary{"close"}.In(callee.Name()) && returnsError(callee) || known.CleanupWords.In(callee.Name())
}

// valueName returns the name of the field or variable whose function op calls.
func valueName(op *trace.Op) string {
	if _, field := code.Selected(code.Loaded(op.Call().Value)); field != nil {
		return field.Name()
	}
	return op.Frame.Resolve(op.Call().Value).Name()
}

func returnsError(fn *types.Func) bool {
	results := fn.Signature().Results()
	return known.IsError(results.At(results.Len() - 1).Type())
}

// leftByStarter reports a goroutine that its starter leaves behind when it returns on cancellation.
func leftByStarter(m *model.Model, spawn *trace.Op) *report.Finding {
	for _, w := range workers(m, spawn.Child) {
		waits := (trace.Path{From: spawn}).All(func(op *trace.Op) bool { return m.WaitsForSignal(op) || w.interrupts(op) })
		for _, wait := range waits {
			owner := commonFrame(spawn, wait)
			if owner == nil || wait.Kind == trace.Recv && (!isCancellation(m, wait, owner) || !tellsToEnd(m, wait, w)) {
				continue
			}
			if joins := m.Joins(w.notice); joins(wait) || wait.AlwaysAfter(joins) || (trace.Path{From: wait}).To(joins) != nil {
				continue
			}
			leave := (trace.Path{From: wait, Avoid: isWait}).To(func(op *trace.Op) bool { return op.Kind == trace.Return && op.Frame == owner })
			if leave == nil || handsOutJoin(m, w, spawn.Thread) {
				continue
			}
			who := code.Outermost(owner.Func).Name()
			finding := w.finding(m, who, m.Step(wait, "this ends when the goroutine begins to wind down"), m.Step(leave, who+" returns here without waiting for the goroutine"))
			if wait.Kind == trace.Recv {
				finding.Fix = w.fixStarter(m, wait)
			}
			w.noteTeardown(m, finding, who, wait)
			return finding
		}
	}
	return nil
}

func isWait(op *trace.Op) bool { return op.Kind == trace.Select && op.Blocks() }

// commonFrame returns the innermost frame that both starts the goroutine and waits, or nil.
func commonFrame(spawn, wait *trace.Op) *trace.Frame {
	for f := range spawn.Sites() {
		if wait.Frame == f {
			return f
		}
	}
	return nil
}

// isCancellation reports whether wait is the place where owner idles until its caller tells it to end.
func isCancellation(m *model.Model, wait *trace.Op, owner *trace.Frame) bool {
	if owner == nil {
		return false
	}
	fromCaller := slices.ContainsFunc(owner.Func.Params, func(param *ssa.Parameter) bool {
		return code.IsSignal(param.Type()) && slices.Contains(m.Lineage(wait.Object), owner.Resolve(param))
	})
	// A select that waits for a result gives up on it by design, unless the function is a long-running one.
	return fromCaller && wait.Blocks() && (wait.Select == nil || known.StartWords.In(owner.Func.Name()))
}

// tellsToEnd reports whether the signal that ends the starter ends the worker too, itself or through the starter.
func tellsToEnd(m *model.Model, wait *trace.Op, w worker) bool {
	return m.Ends(wait.Object, w.signal) || (trace.Path{From: wait}).To(model.Among(m.Firers(w.signal))) != nil
}

// handsOutJoin reports whether the worker always announces its end to a thread other than except, which may wait for it.
func handsOutJoin(m *model.Model, w worker, except *trace.Thread) bool {
	if w.thread.Group != nil && isAwaited(m, w.thread.Group, except) {
		return true
	}
	return !(trace.Path{From: w.notice, Avoid: func(op *trace.Op) bool {
		switch op.Kind {
		case trace.Done, trace.Close, trace.Send:
			return isAwaited(m, op.Object, except)
		default:
			return op.Kind == trace.Call && op.Callee() != nil && known.AnnounceWords.In(op.Callee().Name())
		}
	}}).Ends()
}

// leftByStopper reports a goroutine that its owner's stop method tells to end, and does not wait for.
func leftByStopper(m *model.Model, spawn *trace.Op) *report.Finding {
	for _, w := range workers(m, spawn.Child) {
		for _, stopper := range m.Stoppers(model.ThreadOwner(spawn.Child)) {
			fires := stopper.Find(func(op *trace.Op) bool {
				return (op.Kind == trace.Close || op.Kind == trace.Cancel) && m.Ends(op.Object, w.signal)
			})
			if fires == nil || handsOutJoin(m, w, nil) || mayJoin(m, fires, w) {
				continue
			}
			who := stopper.Frame.Func.Name()
			finding := w.finding(m, who, m.Step(fires, who+" signals it here, and does not wait"))
			finding.Fix = w.fixStopper(m, fires)
			w.noteTeardown(m, finding, who, fires)
			return finding
		}
	}
	return nil
}

// mayJoin reports whether the stopper waits for anything that the worker could bring about.
func mayJoin(m *model.Model, fires *trace.Op, w worker) bool {
	for t := range fires.Thread.Family() {
		if t.Find(func(op *trace.Op) bool {
			switch op.Kind {
			case trace.Recv:
				return !op.Object.MayBe(fires.Object) && (m.FiresUnseen(op.Object) && !known.IsContext(op.Object.Type()) ||
					slices.ContainsFunc(m.Firers(op.Object), func(firer *trace.Op) bool { return firer.Instr != fires.Instr && runsIn(firer, w.thread) }))
			case trace.Call:
				return op.Callee() != nil && known.JoinWords.In(op.Callee().Name())
			default:
				return op.Kind == trace.Hidden
			}
		}) != nil {
			return true
		}
	}
	return false
}

func runsIn(op *trace.Op, t *trace.Thread) bool {
	return t.Find(func(other *trace.Op) bool { return other.Instr == op.Instr }) != nil
}

// noteTeardown makes a finding of an idle worker a default one, if what it uses is torn down after the signal.
func (w worker) noteTeardown(m *model.Model, finding *report.Finding, who string, signalled *trace.Op) {
	if teardown, use := tornDown(signalled, w); w.cleanup == nil && teardown != nil {
		finding.Message = fmt.Sprintf("%s calls %s while %s may still be using %s", who, m.CallName(teardown.Pos()), m.ThreadName(w.thread), m.Name(teardown))
		finding.Steps = append(finding.Steps, m.Step(teardown, "it is torn down here"), m.Step(use, "the goroutine uses it here"))
		finding.Strict = false
	}
}

// interrupts reports whether op serves until the worker begins a shutdown, and does not wait for that to end.
func (w worker) interrupts(op *trace.Op) bool {
	return op.Kind == trace.Call && op.Object != nil && w.cleanup != nil && w.cleanup.Object == op.Object && known.InterruptedBy(op.Callee()) == w.cleanup.Callee().Name()
}

// tornDown returns a stop of something after the signal, and a use of it by the worker.
// Closing a connection is left out: that is how a reader is woken.
func tornDown(fires *trace.Op, w worker) (teardown, use *trace.Op) {
	for _, op := range (trace.Path{From: fires}).All(trace.OfKind(trace.Call)) {
		if op.Object == nil || !model.IsStopName(op.Callee().Name()) || known.HasMethod(op.Object.Type(), "Read") && !known.Is(op.Object.Type(), "os", "File") {
			continue
		}
		use = w.thread.Find(func(other *trace.Op) bool {
			return other.Kind == trace.Call && other.Object != nil && isSame(other.Object, op.Object) && known.CleanupWords.In(other.Callee().Name()) &&
				!slices.ContainsFunc(other.Held(), func(*trace.Op) bool { return len(op.Held()) > 0 })
		})
		if use != nil {
			return op, use
		}
	}
	return nil, nil
}

// isSame allows for a worker that knows a value as its constructor made it, while the stopper knows it as a field.
func isSame(used, stopped *trace.Object) bool {
	return model.SameVariable(used, stopped) || stopped.Field != nil && used.Field == nil && types.Identical(used.Type(), stopped.Type())
}

func (w worker) finding(m *model.Model, who string, steps ...report.Step) *report.Finding {
	finding := &report.Finding{
		Pos:     m.At(w.thread.Spawn),
		Message: fmt.Sprintf("%s returns without waiting for %s, which may still be at work", who, m.ThreadName(w.thread)),
		Steps:   steps,
		Advice:  "count the goroutine in a sync.WaitGroup, and wait for it before " + who + " returns",
		Strict:  true,
	}
	if w.cleanup != nil {
		cleanup := m.CallName(w.cleanup.Pos())
		finding.Message = fmt.Sprintf("%s returns without waiting for %s, which has yet to call %s", who, m.ThreadName(w.thread), cleanup)
		finding.Steps = append(finding.Steps, m.Step(w.cleanup, cleanup+" runs afterwards, unless the process has exited"))
		finding.Strict = false
	}
	return finding
}

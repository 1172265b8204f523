package unjoined

import (
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/verdict"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

var (
	cleanupPending = verdict.Default.Reason("cleanup-pending", "")
	tornDownInUse  = verdict.Default.Reason("torn-down-in-use", "")

	midTask = verdict.Strict.Reason("mid-task", "it matters only if a task must not be left half done")
)

// maxNoticeDepth is how many calls deep a goroutine's own wait can be.
const maxNoticeDepth = 3

// A worker is a goroutine, and one signal on which it ends.
type worker struct {
	thread *trace.Thread
	signal *trace.Object
	// notice is where it finds the signal, and cleanup is the first thing that matters after that, or nil.
	notice, cleanup *trace.Op
}

// workers returns the ways in which a goroutine is told to end, those with cleanup first.
func workers(m *model.Model, t *trace.Thread) []worker {
	var busy, idle []worker
	for _, op := range t.Ops {
		w := worker{thread: t, signal: endSignal(m, op), notice: op}
		if w.signal == nil {
			continue
		}
		if op.Kind != trace.Call && isCueToEnd(m, op) {
			w.cleanup = (trace.Path{From: op}).To(func(next *trace.Op) bool {
				// What is given a context that has ended returns at once.
				return isCleanup(next) && (m.SignalArg(next) == nil || !m.Ends(w.signal, m.SignalArg(next)))
			})
		}
		if w.cleanup != nil {
			busy = append(busy, w)
		} else if t.Has(trace.OfKind(trace.Call)) {
			idle = append(idle, w)
		}
	}
	return append(busy, idle...)
}

// endSignal returns the signal that op waits for or passes on, if the goroutine's work ends there; or nil.
func endSignal(m *model.Model, op *trace.Op) *trace.Object {
	switch {
	case op.Kind != trace.Call && m.Notices(op) == nil, ownDepth(op) > maxNoticeDepth:
		return nil
	case op.Kind == trace.Call:
		return m.SignalArg(op)
	case op.Kind == trace.Branch && op.Cond.Context() == nil: // the end of its input
		return nil
	case !op.Blocks() && len(op.Loops()) == 0: // a passing look
		return nil
	case (trace.Path{From: op}).Reaches(op.Choice()):
		return nil
	}
	return m.Notices(op)
}

// ownDepth returns how many of the package's own functions op is in.
func ownDepth(op *trace.Op) int {
	depth := 0
	for f := range op.Sites() {
		if !code.IsForeign(f.Func) && f.Func.Parent() == nil || f.Func.Parent() != nil && f == op.Thread.Frame {
			depth++
		}
	}
	return depth
}

// isCueToEnd reports whether op tells the goroutine to wind down. A bare receive may also tell it to begin.
func isCueToEnd(m *model.Model, op *trace.Op) bool {
	if op.Select != nil || op.Kind == trace.Branch || known.IsContext(op.Object.Type()) {
		return true
	}
	return known.SignalWords.In(op.Object.Name()) || known.SignalWords.In(m.Name(op))
}

// isCleanup reports whether op does work that the world outside the process may depend on.
func isCleanup(op *trace.Op) bool {
	if op.Kind != trace.Call || op.Calls(known.LogWords) || op.IsForeign() {
		return false
	}
	// A function in a package variable is a declared one that tests can replace.
	if _, isGlobal := code.Loaded(op.Call().Value).(*ssa.Global); op.Callee() == nil && !isGlobal {
		return !known.Is(op.Call().Value.Type(), "context", "CancelFunc") &&
			!known.LogWords.In(valueName(op))
	}
	// What only changes memory cannot fail, and the end of the process closes files and connections anyway.
	results := op.Call().Signature().Results()
	canFail := results.Len() > 0 && known.IsError(results.At(results.Len()-1).Type())
	return canFail && !op.Calls(known.Vocabulary{"close"}) || op.Calls(known.CleanupWords)
}

// valueName returns the name of the field or variable whose function op calls.
func valueName(op *trace.Op) string {
	if _, field := code.Selected(code.Loaded(op.Call().Value)); field != nil {
		return field.Name()
	}
	return op.Frame.Resolve(op.Call().Value).Name()
}

// interrupts reports whether op serves until the worker begins a shutdown, and does not wait for that to end.
func (w worker) interrupts(op *trace.Op) bool {
	if op.Kind != trace.Call || op.Object == nil || w.cleanup == nil || op.Callee() == nil || w.cleanup.Callee() == nil || w.cleanup.Object != op.Object {
		return false
	}
	return known.InterruptedBy(op.Callee()) == w.cleanup.Callee().Name()
}

// announcesEnd reports whether the worker always tells of its end, and a thread other than except may be listening.
func (w worker) announcesEnd(m *model.Model, except *trace.Thread) bool {
	if w.thread.Group != nil && isAwaited(m, w.thread.Group, except) {
		return true
	}
	announces := func(op *trace.Op) bool {
		return op.Calls(known.AnnounceWords) || isAnnouncement(op) && isAwaited(m, op.Object, except)
	}
	return !(trace.Path{From: w.notice, Avoid: announces}).Ends()
}

var isAnnouncement = trace.OfKind(trace.Done, trace.Close, trace.Send)

// isAwaited reports whether a thread other than except may wait for a WaitGroup or channel.
func isAwaited(m *model.Model, o *trace.Object, except *trace.Thread) bool {
	return m.IsExposed(o, flow.Receive) ||
		slices.ContainsFunc(m.On(o, trace.Wait, trace.Recv), func(op *trace.Op) bool { return op.Thread != except })
}

// tornDown returns a stop of something after the signal is given, and a write to it by the worker.
func (w worker) tornDown(signalled *trace.Op) (teardown, use *trace.Op) {
	for _, teardown := range (trace.Path{From: signalled}).All(isTeardown) {
		use := w.thread.Find(func(op *trace.Op) bool {
			areLocked := op.Kind == trace.Call && len(op.Held()) > 0 && len(teardown.Held()) > 0
			return op.Calls(known.CleanupWords) && op.Object != nil && isSame(op.Object, teardown.Object) && !areLocked
		})
		if use != nil {
			return teardown, use
		}
	}
	return nil, nil
}

// isTeardown leaves out the close of a connection: that is how its reader is woken.
func isTeardown(op *trace.Op) bool {
	if !model.CallsStop(op) || op.Object == nil {
		return false
	}
	return !known.HasMethod(op.Object.Type(), "Read") || known.Is(op.Object.Type(), "os", "File")
}

// isSame allows for a worker that knows a value as its constructor made it, while the stopper knows it as a field.
func isSame(used, stopped *trace.Object) bool {
	return model.SameVariable(used, stopped) ||
		stopped.Field != nil && used.Field == nil && types.Identical(used.Type(), stopped.Type())
}

// finding says that the function who returns without the worker, after the signal is given at signalled.
func (w worker) finding(m *model.Model, who string, signalled *trace.Op, steps ...verdict.Step) verdict.Verdict {
	name := m.ThreadName(w.thread)
	v := verdict.Verdict{
		Pos:    m.At(w.thread.Spawn),
		Reason: cleanupPending,
		Harm:   verdict.Loss,
		Steps:  steps,
		Advice: "count the goroutine in a sync.WaitGroup, and wait for it before " + who + " returns",
	}
	if w.callsStop(signalled) {
		v.Advice = "let callers wait for the goroutine apart from " + who + ", which the goroutine calls too"
	}
	if w.cleanup != nil {
		cleanup := m.CallName(w.cleanup.Pos())
		v.Message = fmt.Sprintf("%s returns without waiting for %s, which has yet to call %s", who, name, cleanup)
		v.Steps = append(v.Steps, m.Step(w.cleanup, cleanup+" runs afterwards, unless the process has exited"))
		return v
	}
	if teardown, use := w.tornDown(signalled); teardown != nil {
		v.Reason, v.Message = tornDownInUse, fmt.Sprintf("%s calls %s while %s may still be using %s", who, m.CallName(teardown.Pos()), name, m.Name(teardown))
		v.Steps = append(v.Steps, m.Step(teardown, "it is torn down here"), m.Step(use, "the goroutine uses it here"))
		return v
	}
	task := w.thread.Find(func(op *trace.Op) bool { return isCleanup(op) && op.Callee() != nil })
	if task == nil {
		return m.Spare(nothingToDo, nil)
	}
	v.Message = fmt.Sprintf("%s returns without waiting for %s, which may still be at work", who, name)
	v.Steps = append(v.Steps, m.Step(task, "it may be in the middle of this"))
	return m.Demote(v, model.Evidence{Reason: midTask})
}

// callsStop reports whether the worker can itself run the function that signals it, so that a join there would deadlock.
func (w worker) callsStop(signalled *trace.Op) bool {
	return signalled != nil && signalled.Thread != w.thread.Parent() && w.thread.Runs(signalled.Thread.Frame.Func)
}

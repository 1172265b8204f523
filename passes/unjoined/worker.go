package unjoined

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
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
			w.cleanup = (trace.Path{From: op}).To(isCleanup)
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
	case op.Kind != trace.Call && m.Notices(op) == nil, op.Depth() > maxNoticeDepth:
		return nil
	case op.Kind == trace.Call:
		return m.SignalArg(op)
	case op.Kind == trace.Branch && op.Test.Context() == nil: // the end of its input
		return nil
	case !op.Blocks() && len(op.Loops()) == 0: // a passing look
		return nil
	case (trace.Path{From: op}).Reaches(op.Choice()):
		return nil
	}
	return m.Notices(op)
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
	if op.Kind != trace.Call || op.Calls(known.LogWords) {
		return false
	}
	callee := op.Callee()
	if callee == nil {
		return !known.Is(op.Call().Value.Type(), "context", "CancelFunc") && !known.LogWords.In(valueName(op))
	}
	// What only changes memory cannot fail, and the end of the process closes files and connections anyway.
	results := callee.Signature().Results()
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
	if op.Kind != trace.Call || op.Object == nil || w.cleanup == nil || w.cleanup.Object != op.Object {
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
	return o.Origins().Exposed(flow.Receive) ||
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
func (w worker) finding(m *model.Model, who string, signalled *trace.Op, steps ...report.Step) *report.Finding {
	finding := &report.Finding{
		Pos:    m.At(w.thread.Spawn),
		Steps:  steps,
		Advice: "count the goroutine in a sync.WaitGroup, and wait for it before " + who + " returns",
	}
	name := m.ThreadName(w.thread)
	if w.cleanup != nil {
		cleanup := m.CallName(w.cleanup.Pos())
		finding.Message = fmt.Sprintf("%s returns without waiting for %s, which has yet to call %s", who, name, cleanup)
		finding.Steps = append(finding.Steps, m.Step(w.cleanup, cleanup+" runs afterwards, unless the process has exited"))
	} else if teardown, use := w.tornDown(signalled); teardown != nil {
		finding.Message = fmt.Sprintf("%s calls %s while %s may still be using %s", who, m.CallName(teardown.Pos()), name, m.Name(teardown))
		finding.Steps = append(finding.Steps, m.Step(teardown, "it is torn down here"), m.Step(use, "the goroutine uses it here"))
	} else {
		finding.Message = fmt.Sprintf("%s returns without waiting for %s, which may still be at work", who, name)
		finding.Strict = true
	}
	return finding
}

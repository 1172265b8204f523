package stuckwait

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
	"github.com/lifecyclelint/lifecyclelint/internal/rule"
)

//go:embed doc.go
var source string

// Rule is the stuckwait rule.
var Rule = rule.Rule{Name: "stuckwait", Source: source, Check: check}

func check(m *model.Model) []report.Finding {
	return slices.Concat(
		m.Judge(m.Ops(trace.Wait), func(wait *trace.Op) *report.Finding {
			return cmp.Or(skippedDone(m, wait), addedInVain(m, wait), closedTooLate(m, wait))
		}),
		m.Judge(m.Ops(trace.Recv), func(recv *trace.Op) *report.Finding {
			if recv.Select != nil {
				return nil
			}
			return cmp.Or(stoppedClock(m, recv), unanswered(m, recv))
		}),
		m.Judge(m.Ops(trace.Close), func(closing *trace.Op) *report.Finding { return skippedClose(m, closing) }),
		m.Judge(m.Ops(trace.Spawn), func(spawn *trace.Op) *report.Finding { return endlessLoop(m, spawn) }),
	)
}

// skip returns a way for t to go on without doing its duty, for a reason of the moment, while waiter waits.
func skip(m *model.Model, t *trace.Thread, duty trace.Match, waiter *trace.Op) (trace.Skip, bool) {
	paths := trace.Path{Thread: t, Avoid: duty}
	if first := t.Find(duty); first != nil && first.Object != nil {
		frame, _ := first.Object.Definition()
		if isGiven := frame.Thread == t && first.Object.Maker() == nil && !first.Object.Root().IsVariable(); isGiven {
			return skippedReply(first, duty)
		}
	}
	if waiter != nil && waiter.AlwaysAfter(func(op *trace.Op) bool { return isRequestTo(m, op, t) }) {
		return trace.Skip{}, false // t has just shown that it is there
	}
	if waiter != nil && waiter.Thread.SpawnIn(t) != nil {
		paths.From, paths.Keep = waiter.Thread.SpawnIn(t), waiter.Object
	}
	for _, s := range paths.Skips(duty) {
		if signal := m.Notices(s.Turn); signal != nil && waiter != nil && !m.CanFireBefore(signal, waiter) {
			continue
		}
		if model.Believable(s.Turn) && (trace.Path{From: s.Turn}).Ends() {
			return s, true
		}
	}
	return trace.Skip{}, false
}

// isRequestTo reports whether op is a send that completes only when t takes it.
func isRequestTo(m *model.Model, op *trace.Op, t *trace.Thread) bool {
	return op.Kind == trace.Send && m.Capacity(op.Object).IsZero() && slices.Contains(model.ThreadsOf(m.On(op.Object, trace.Recv)), t) && op.Object.Field != nil
}

// skippedReply returns a way for a server to take its next message without answering on the channel in this one.
func skippedReply(reply *trace.Op, answers trace.Match) (trace.Skip, bool) {
	message := reply.Thread.Find(func(op *trace.Op) bool {
		return op.Kind == trace.Recv && op.Received() != nil && op.Frame.Resolve(op.Received()) == reply.Object.Root()
	})
	if message == nil {
		return trace.Skip{}, false
	}
	// The message may be kept, to be answered later.
	keeps := func(op *trace.Op) bool {
		return op.Kind == trace.Store || op.Kind == trace.Spawn || op.Kind == trace.Send
	}
	for _, cond := range reply.Conditions() {
		if cond.Kind != trace.Branch || cond.Test.Basis()&trace.Failure == 0 || !model.Believable(cond) || cond.Opposite() == nil {
			continue
		}
		if (trace.Path{From: cond.Opposite(), Avoid: model.Either(answers, keeps)}).Reaches(message.Choice()) && cond.AlwaysAfter(message.Is) {
			return trace.Skip{Turn: cond.Opposite()}, true
		}
	}
	return trace.Skip{}, false
}

// withDelegates extends a duty to the spawns of threads that do it.
func withDelegates(t *trace.Thread, ops []*trace.Op) trace.Match {
	var duties []*trace.Op
	for _, op := range ops {
		duties = append(duties, op, op.Thread.SpawnIn(t))
	}
	return model.Among(duties)
}

// skippedDone reports a Wait for a goroutine that calls Done on some paths only.
func skippedDone(m *model.Model, wait *trace.Op) *report.Finding {
	if wait.Object.Origins().Exposed(flow.Any) {
		return nil
	}
	dones := m.Near(wait, trace.Done)
	for _, t := range model.ThreadsOf(dones) {
		own := model.Filter(dones, func(done *trace.Op) bool { return done.Thread == t })
		countsItems := slices.ContainsFunc(own, func(done *trace.Op) bool { return (trace.Path{From: done}).Reaches(done) })
		addsItself := t.Find(func(op *trace.Op) bool { return op.Kind == trace.Add && op.Object.MayBe(wait.Object) }) != nil
		if t.Role != trace.Goroutine || countsItems || addsItself || len(t.Spawn.Before(trace.OfKind(trace.Add), nil)) == 0 {
			continue
		}
		if s, ok := skip(m, t, withDelegates(t, dones), wait); ok && (trace.Path{From: s.Turn}).To(trace.OfKind(trace.Send)) == nil || ok && len(model.ThreadsOf(dones)) == 1 {
			name := m.Name(wait)
			return &report.Finding{
				Pos:     m.At(wait),
				Message: fmt.Sprintf("wait for %s can block forever: %s returns%s without calling Done", name, m.ThreadName(t), m.Reason(s.Turn)),
				Steps:   []report.Step{m.Started(t), m.Step(cmp.Or(s.Leave, s.Turn), "it returns here"), m.Step(own[0], "Done is called only here")},
				Advice:  "defer the call of Done",
				Fix:     fixDone(m, wait, own),
			}
		}
	}
	return nil
}

// addedInVain reports a Wait after an Add whose goroutine may not be started.
func addedInVain(m *model.Model, wait *trace.Op) *report.Finding {
	if wait.Object.Maker() != wait.Thread || wait.Object.Origins().Exposed(flow.Any) {
		return nil
	}
	dones := m.On(wait.Object, trace.Done)
	if !model.All(dones, func(done *trace.Op) bool {
		return done.Thread.Within(wait.Thread) && done.Thread.Role != trace.Callback
	}) {
		return nil
	}
	settles := withDelegates(wait.Thread, dones)
	for _, add := range model.Filter(m.On(wait.Object, trace.Add), func(add *trace.Op) bool { return add.Thread == wait.Thread }) {
		count, _ := code.Number(add.Call().Args[1])
		if count != 1 || len(add.Loops()) == 0 || add.AlwaysAfter(settles) || (trace.Path{From: add, Avoid: add.Is}).To(settles) == nil {
			continue
		}
		loop := add.Loops()[0]
		isOwnSpawn := func(op *trace.Op) bool { return settles(op) && loop.Has(op) }
		unsettled := trace.Path{From: add, Avoid: settles}
		if wait.Thread.Find(isOwnSpawn) != nil && unsettled.Reaches(wait) {
			return &report.Finding{
				Pos:     m.At(wait),
				Message: fmt.Sprintf("wait for %s can block forever: one path calls Add and starts nothing that calls Done", m.Name(wait)),
				Steps:   []report.Step{m.Step(add, "Add is called here"), m.Step(unsettled.To(trace.OfKind(trace.Branch)), "the goroutine can be skipped here")},
				Advice:  "call Add next to the go statement",
			}
		}
	}
	return nil
}

// closedTooLate reports a Wait for goroutines that end only on a signal which the waiter fires afterwards.
func closedTooLate(m *model.Model, wait *trace.Op) *report.Finding {
	for _, t := range m.Members(wait) {
		spawn, enders := t.SpawnIn(wait.Thread), m.Enders(t)
		if spawn == nil || len(enders) == 0 {
			continue
		}
		var firers []*trace.Op
		for _, ender := range enders {
			signal := m.Signal(ender)
			if m.FiresUnseen(signal) {
				firers = nil
				break
			}
			firers = append(firers, model.Filter(m.Firers(signal), func(op *trace.Op) bool { return op.Kind != trace.Send || m.IsSignal(signal) })...)
		}
		isLate := func(firer *trace.Op) bool {
			return firer.Thread == wait.Thread && !(trace.Path{From: firer}).Reaches(wait)
		}
		endsFirst := func(op *trace.Op) bool { return op.Kind == trace.Done && op.Object == wait.Object }
		if len(firers) == 0 || !model.All(firers, isLate) || !(trace.Path{From: spawn, Keep: wait.Object}).Reaches(wait) ||
			(trace.Path{Thread: t, Avoid: model.Among(enders)}).To(endsFirst) != nil {
			continue
		}
		return &report.Finding{
			Pos:     m.At(wait),
			Message: fmt.Sprintf("wait for %s blocks forever: %s ends only on %s, which is signalled after the wait", m.Name(wait), m.ThreadName(t), m.Name(firers[0])),
			Steps:   []report.Step{m.Started(t), m.Step(enders[0], "this is its only way out"), m.Step(firers[0], "this runs only after the wait")},
			Advice:  "signal the goroutines before waiting for them",
		}
	}
	return nil
}

// unanswered reports a receive whose only sender or closer can end, or not be started, without making it ready.
func unanswered(m *model.Model, recv *trace.Op) *report.Finding {
	ch := recv.Object
	if m.FiresUnseen(ch) || code.Chan(ch.Type()) == nil {
		return nil
	}
	firers := m.Near(recv, trace.Send, trace.Close)
	threads := model.ThreadsOf(firers)
	// Of a fired channel, a range needs the close, and any other receive needs anything at all.
	needed, verb := firers, "sending"
	if isRange := (trace.Path{From: recv, Keep: ch}).Reaches(recv); isRange || m.IsSignal(ch) {
		needed, verb = model.Filter(firers, trace.OfKind(trace.Close)), "closing it"
		if isRange && !leavesOnlyOnClose(m, recv) {
			return nil
		}
		if isRange && len(needed) == 0 {
			return neverClosed(m, recv, firers)
		}
		threads = model.ThreadsOf(needed)
	}
	if len(threads) == 1 && threads[0].Role == trace.Callback { // the callback stands for the call that it is passed to
		needed, threads = []*trace.Op{threads[0].Spawn}, []*trace.Thread{threads[0].Parent()}
	}
	if len(threads) != 1 || threads[0] == recv.Thread {
		return nil
	}
	// A starter that skips a signal leaves a stop unreachable, and one that sends first is taking a token.
	isStarter := recv.Thread.Within(threads[0])
	if isStarter && (verb == "sending" || m.IsSignal(ch) || ch.Maker() == nil) || !isStarter && threads[0].Role != trace.Goroutine {
		return nil
	}
	t, name := threads[0], m.Name(recv)
	finding := &report.Finding{Pos: m.At(recv), Steps: []report.Step{m.Made(ch, name+" is made here"), m.Started(t)}, Strict: m.InTest(recv.Pos()) || isStarter && m.OncePerProcess(recv.Thread.Spawn)}
	if s, ok := skip(m, t, model.Among(needed), recv); ok && !warnsFirst(m, s, recv) && !m.Multiple(t, ch) || ok && verb == "sending" && isCounted(recv) && !warnsFirst(m, s, recv) {
		finding.Message = fmt.Sprintf("receive from %s can block forever: %s returns%s without %s", name, m.Who(s.Turn), m.Reason(s.Turn), verb)
		finding.Steps = append(finding.Steps, m.Step(cmp.Or(s.Leave, s.Turn), "it returns here"))
		// An unseen caller may know not to ask once the goroutine has been stopped, unless there is a check for that.
		isAfterStop := t.SpawnIn(recv.Thread) == nil && (s.Turn.Kind != trace.Branch || m.Notices(s.Turn) != nil)
		finding.Strict = finding.Strict || isAfterStop && recv.Thread.Role == trace.Entry && !slices.ContainsFunc(m.Guards(recv), m.ChecksState)
		finding.Advice = "close the channel in a defer of the goroutine, or select on the signal that ends it"
		finding.Fix = fixClose(m, recv.Pos(), needed)
		return finding
	}
	if turn := neverStarted(m, t, recv); turn != nil && !isStarter {
		finding.Message = fmt.Sprintf("receive from %s can block forever: %s is not always started", name, m.ThreadName(t))
		finding.Steps = append(finding.Steps, m.Step(turn, "this test skips the start"))
		finding.Advice = "close " + name + " where the goroutine is not started"
		finding.Fix = fixUnstarted(m, recv, needed, turn)
		return finding
	}
	return nil
}

// neverClosed reports a range over a channel that nothing closes, where the loop is meant to end.
func neverClosed(m *model.Model, recv *trace.Op, sends []*trace.Op) *report.Finding {
	isClosedTest := func(op *trace.Op) bool { return m.Notices(op) == recv.Object && op.Kind == trace.Branch }
	loop := recv.Loops()[0]
	if (trace.Path{From: recv, Avoid: isClosedTest}).To(func(op *trace.Op) bool { return !loop.Has(op) && !isClosedTest(op) }) != nil {
		return nil // it has another way out
	}
	name := m.Name(recv)
	finding := &report.Finding{Pos: m.At(recv), Steps: []report.Step{m.Made(recv.Object, name+" is made here")}, Strict: m.OncePerProcess(recv)}
	stoppers := m.Stoppers(model.ThreadOwner(recv.Thread))
	sendersEnd := len(sends) > 0 && model.All(sends, func(send *trace.Op) bool {
		return send.Thread.Role != trace.Callback && send.Object.Maker() != nil && (trace.Path{From: send, Avoid: m.WaitsForSignal}).Ends()
	})
	switch {
	case sendersEnd && recv.Object.Maker() != nil:
		finding.Message = fmt.Sprintf("range over %s never ends: its senders finish, but nothing closes it", name)
		finding.Steps = append(finding.Steps, m.Step(sends[0], "it is sent on here"))
		finding.Advice = "close " + name + " once its senders have finished"
		finding.Strict = finding.Strict && (recv.Thread.Role == trace.Goroutine || m.InTest(recv.Pos()))
	case len(stoppers) > 0 && recv.Thread.Role == trace.Goroutine:
		stop := stoppers[0].Frame.Func
		finding.Message = fmt.Sprintf("range over %s never ends: nothing closes it, so %s cannot end the goroutine", name, stop.Name())
		finding.Steps = append(finding.Steps, m.Started(recv.Thread), report.Step{Pos: stop.Pos(), Text: stop.Name() + " leaves it running"})
		finding.Advice = "select on a channel that " + stop.Name() + " closes"
	default:
		return nil
	}
	return finding
}

func isCounted(recv *trace.Op) bool {
	return len(recv.Loops()) > 0 && !model.Trips(recv.Loops()[0]).Unbounded
}

// leavesOnlyOnClose reports whether recv's loop is a range, or is like one.
func leavesOnlyOnClose(m *model.Model, recv *trace.Op) bool {
	return recv.Thread.Find(func(op *trace.Op) bool { return op.Kind == trace.Branch && op.Test.Receive() == recv }) != nil
}

// warnsFirst reports whether the receiver may learn of the skip in another way, and so not wait.
func warnsFirst(m *model.Model, s trace.Skip, recv *trace.Op) bool {
	tells := func(op *trace.Op) bool {
		if op.Kind != trace.Send && op.Kind != trace.Close && op.Kind != trace.Cancel || op.Object.MayBe(recv.Object) {
			return false
		}
		return slices.ContainsFunc(m.On(op.Object, trace.Recv), func(other *trace.Op) bool { return other.Thread == recv.Thread })
	}
	return (trace.Path{From: s.Turn}).To(tells) != nil || len(s.Turn.Before(tells, nil)) > 0 && len(recv.Conditions()) > 0 || len(m.Guards(recv)) > 0 && s.Turn.Kind == trace.Branch
}

// neverStarted returns the test by which the channel's maker returns it without starting t, or nil.
func neverStarted(m *model.Model, t *trace.Thread, recv *trace.Op) *trace.Op {
	if t.Spawn == nil {
		return nil
	}
	made := t.Parent().Find(func(op *trace.Op) bool { return op.Kind == trace.Make && op.Object.MayBe(recv.Object) })
	if made == nil || recv.Thread == made.Thread || len(recv.Conditions()) > 0 || recv.Object.Field == nil || made.Frame != t.Spawn.Frame {
		return nil
	}
	for _, s := range (trace.Path{From: made, Avoid: t.Spawn.Is}).Skips(t.Spawn.Is) {
		if s.Turn.Kind == trace.Branch && s.Turn.Test.Basis() == trace.Settings && s.Leave != nil && (trace.Path{From: t.Spawn}).Reaches(s.Leave) {
			return s.Turn
		}
	}
	return nil
}

package stuckwait

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

var (
	notLaunched = verdict.Default.Reason("not-launched", "")

	needsLateCall = verdict.Strict.Reason("needs-late-call", "it needs a caller to call {who} after the other side has been stopped")

	severalReleasers = verdict.Unjudged.Reason("several-releasers", "more than one thread can end the wait for {name}, and one may be enough")
	warnedFirst      = verdict.Safe.Reason("warned-first", "{who} may learn of it in another way, and so not wait")
	lostInSelect     = verdict.Safe.Reason("lost-in-select", "racyselect reports the select that drops the answer")
	onPurpose        = verdict.Safe.Reason("waits-for-good", "nothing makes {name} ready, and the wait is meant to last")
)

// A receive is a bare one or a whole select, with all that can make it complete.
type receive struct {
	*trace.Op
	cases    []*trace.Op
	releases []*trace.Op
	// needsClose is set if values do not end the wait: it is a range, or for a signal.
	needsClose bool
}

// judgeReceive reports a receive or select that nothing ends on some path.
func judgeReceive(m *model.Model, recv *trace.Op) verdict.Verdict {
	r := receive{Op: recv, cases: append([]*trace.Op{recv}, recv.OtherCases()...)}
	if v := r.neverAcknowledged(m); v.IsFinding() {
		return v
	}
	if other := model.First(r.cases, func(c *trace.Op) bool { return c.Kind != trace.Recv || m.ReleasedUnseen(c.Object) }); other != nil {
		return m.Spare(model.Escapes, other)
	}
	isRange := (trace.Path{From: recv, Keep: recv.Object}).Reaches(recv)
	if isRange && (!recv.TestsOK() || recv.Select != nil) || recv.Select != nil && recv.Select.Repeats() || code.Chan(recv.Object.Type()) == nil {
		return verdict.Verdict{} // the loop of a worker, whose end is a matter of stopping it
	}
	r.needsClose = isRange || recv.Select == nil && m.IsSignal(recv.Object)
	for _, c := range r.cases {
		if r.releases = append(r.releases, m.Near(c, trace.Close, trace.Cancel)...); !r.needsClose {
			r.releases = append(r.releases, m.Near(c, trace.Send)...)
		}
		if known.IsContext(c.Object.Type()) && len(m.Lineage(c.Object)) > 1 {
			r.releases = append(r.releases, m.Releases(c.Object)...)
		}
	}
	switch {
	case len(r.releases) == 0 && isRange:
		return neverClosed(m, recv)
	case len(r.releases) == 0:
		return r.neverReleased(m)
	}
	return verdict.Gravest(r.skipped(m), r.notLaunched(m))
}

func (r receive) finding(m *model.Model, reason verdict.Reason, cause string, steps ...verdict.Step) verdict.Verdict {
	name := m.Name(r.Op)
	v := verdict.Verdict{
		Pos:     m.At(r.Choice()),
		Reason:  reason,
		Message: fmt.Sprintf("receive from %s can block forever: %s", name, cause),
		Steps:   append([]verdict.Step{m.Made(r.Object, name+" is made here")}, steps...),
	}
	if r.Select != nil {
		v.Message = "select can block forever: " + cause
	}
	return v
}

// neverReleased judges a wait for a channel that nothing sends on or closes.
func (r receive) neverReleased(m *model.Model) verdict.Verdict {
	if !model.All(r.cases, func(c *trace.Op) bool { return m.NeverReady(c.Object) }) {
		return m.Spare(model.Escapes, r.Op)
	}
	// A goroutine that waits for its stop is for unreachablestop, and a channel that only the waiter knows is there to block it.
	isShared := r.Object.IsOwned() || len(r.Object.Origins()) == 1 && r.Object.Maker() == r.Thread && r.Received() != nil
	isLastingRun := known.StartWords.In(r.Frame.Func.Name()) && m.StopMethod(model.OwnerOf(r.Frame.Func)) == nil
	if r.Thread.Role != trace.Entry && !m.IsStop(r.Frame.Func) || !isShared || isLastingRun && r.Received() == nil || len(r.Object.Sources()) == 0 {
		return m.Spare(onPurpose, r.Op)
	}
	v := r.finding(m, neverReleased, "nothing closes it or sends on it")
	v.Advice = "close " + m.Name(r.Op) + " when what it stands for is over"
	return rate(m, v, r.Op)
}

// neverAcknowledged reports a stop that gives its signal, and waits with a deadline for an answer that nothing gives.
func (r receive) neverAcknowledged(m *model.Model) verdict.Verdict {
	isDeadline := func(c *trace.Op) bool {
		return c.Kind == trace.Recv && (known.IsContext(c.Object.Type()) || code.IsClock(c.Object.Type()))
	}
	answers := model.Filter(r.cases, func(c *trace.Op) bool { return !isDeadline(c) })
	if len(r.cases) < 2 || len(answers) != 1 || r.Select.Repeats() || !m.IsStop(r.Frame.Func) {
		return verdict.Verdict{}
	}
	answer := answers[0]
	if answer.Kind != trace.Recv || !answer.Object.IsOwned() || len(answer.Object.Sources()) == 0 || !m.NeverReady(answer.Object) {
		return verdict.Verdict{}
	}
	name := m.Name(answer)
	return verdict.Verdict{
		Pos:     m.At(r.Select),
		Reason:  neverReleased,
		Harm:    verdict.Hang,
		Message: fmt.Sprintf("%s always waits until its deadline: nothing closes %s or sends on it", m.Who(answer), name),
		Steps:   []verdict.Step{m.Made(answer.Object, name+" is made here")},
		Advice:  "close " + name + " when what it stands for is over",
	}
}

// skipped judges a wait whose only sender or closer can end without making it ready.
func (r receive) skipped(m *model.Model) verdict.Verdict {
	threads := model.ThreadsOf(r.releases)
	if len(threads) != 1 {
		return m.Spare(severalReleasers, r.Op)
	}
	t, releases := threads[0], r.releases
	if t.Role == trace.Callback { // it stands for the call that it is passed to
		releases, t = []*trace.Op{t.Spawn}, t.Parent()
	}
	// A starter that skips a signal leaves a stop unreachable instead, and one that sends first is taking a token.
	isStarter := r.Thread.SpawnIn(t) != nil
	isOwed := isStarter && r.needsClose && !m.IsSignal(r.Object) && r.Object.Maker() != nil || !isStarter && t != r.Thread && t.Role == trace.Goroutine
	// Of several senders, one may be enough, unless each is counted.
	if !isOwed || m.Multiple(t, r.Object) && (r.needsClose || !isCounted(r.Op)) {
		return m.Spare(severalReleasers, r.Op)
	}
	findsClosed := func(op *trace.Op) bool { return r.needsClose && m.Notices(op) == r.Object }
	o, why := omission(m, t, model.Either(model.Among(releases), findsClosed), r.Op)
	if why.Found() {
		return m.SpareFor(why)
	}
	if r.isWarned(m, o) || isClosedBefore(o.Branch, releases) {
		return m.Spare(warnedFirst, r.Op)
	}
	if r.losesToSignal(m, o.Branch) {
		return m.Spare(lostInSelect, o.Branch)
	}
	verb := "sending"
	if r.needsClose {
		verb = "closing it"
	}
	cause := fmt.Sprintf("%s returns%s without %s", m.Who(o.Branch), m.Occasion(o.Branch), verb)
	v := r.finding(m, skipsRelease, cause, m.Started(t), m.Step(cmp.Or(o.Return, o.Branch), "it returns here"))
	v.Advice = "close the channel in a defer of the goroutine, or select on the signal that ends it"
	if r.Select == nil {
		v.Fix = fixClose(m, r.Pos(), releases)
	}
	// A check before the receive shows that calls after the stop are expected.
	isStopped := o.Branch.Kind != trace.Branch || m.Notices(o.Branch) != nil
	if isStopped && r.Thread.Role == trace.Entry && t.SpawnIn(r.Thread) == nil && !slices.ContainsFunc(r.Conditions(), func(cond *trace.Op) bool {
		return m.Probed(cond) != nil || cond.DependsOn(trace.State)
	}) {
		v = m.Demote(v, model.Evidence{Reason: needsLateCall, At: r.Op})
	}
	return rate(m, v, r.Op)
}

// losesToSignal reports whether the one answer that a bare receive waits for is dropped by the sender's select, and nothing else is done about it.
func (r receive) losesToSignal(m *model.Model, branch *trace.Op) bool {
	isOneAnswer := r.Select == nil && r.Received() != nil && len(r.Loops()) == 0 && r.Object.Maker() != nil && len(r.releases) == 1
	return isOneAnswer && m.WaitsForSignal(branch) && slices.Contains(branch.OtherCases(), r.releases[0]) &&
		!r.releases[0].Repeats() && !(trace.Path{From: branch}).Meets(trace.OfKind(trace.Store, trace.Put, trace.Send, trace.Call, trace.Halt))
}

// isClosedBefore reports whether a branch skips a close because a flag says that it has been done.
func isClosedBefore(branch *trace.Op, releases []*trace.Op) bool {
	return branch.DependsOn(trace.State) && branch.Opposite() != nil && slices.ContainsFunc(releases, trace.OfKind(trace.Close)) &&
		(trace.Path{From: branch.Opposite()}).Meets(trace.Does(trace.Store, branch.Cond.Subject()))
}

func isCounted(recv *trace.Op) bool {
	return len(recv.Loops()) > 0 && !model.Trips(recv.Loops()[0]).Unbounded
}

// isWarned reports whether the receiver may learn of the omission through another channel, and so not wait.
func (r receive) isWarned(m *model.Model, o trace.Omission) bool {
	tells := func(op *trace.Op) bool {
		isOther := model.IsRelease(op) && !slices.ContainsFunc(r.cases, func(c *trace.Op) bool { return op.Object.MayBe(c.Object) })
		return isOther && slices.Contains(model.ThreadsOf(m.On(op.Object, trace.Recv)), r.Thread)
	}
	toldEarlier := len(r.Conditions()) > 0 && len(o.Branch.Before(tells, nil)) > 0
	isChecked := slices.ContainsFunc(m.Guards(r.Choice()), func(guard *trace.Op) bool { return !guard.DependsOn(trace.Counter) })
	return toldEarlier || isChecked || len(m.GuardsAgainst(r.Choice(), o.Branch)) > 0 || (trace.Path{From: o.Branch}).Meets(tells)
}

// notLaunched judges a wait whose channel is made on a path that starts nothing to make it ready.
func (r receive) notLaunched(m *model.Model) verdict.Verdict {
	spawn := r.releases[0].Thread.Spawn
	if spawn == nil || r.Select != nil || r.Thread.SpawnIn(spawn.Thread) != nil || len(spawn.Loops()) > 0 ||
		!model.All(r.releases, func(release *trace.Op) bool { return release.In(spawn.Thread) != nil }) {
		return verdict.Verdict{}
	}
	made := spawn.Thread.Find(func(op *trace.Op) bool {
		return op.Kind == trace.Make && op.Frame == spawn.Frame && op.Object.MayBe(r.Object)
	})
	if made == nil || r.Thread != spawn.Thread && r.Object.Field == nil || len(r.Object.Origins()) > 1 {
		return verdict.Verdict{}
	}
	launches := model.In(spawn.Thread, r.releases)
	for _, o := range (trace.Path{From: made, Avoid: launches}).Omissions(launches) {
		onward := trace.Path{From: o.Branch, Keep: made.Object}
		// In a constructor, only a path that ends like the one with the goroutine hands the channel out.
		isHandedOut := r.Thread != spawn.Thread && o.Return != nil && (trace.Path{From: spawn}).Reaches(o.Return) && !o.Branch.DependsOn(trace.Failure)
		if o.Branch.Kind != trace.Branch || !onward.Reaches(r.Op) && !isHandedOut || !m.IsFeasible(o.Branch, r.Op) || r.isSwitchedWith(m, spawn) {
			continue
		}
		t := r.releases[0].Thread
		v := r.finding(m, notLaunched, m.ThreadName(t)+" is not always started", m.Started(t), m.Step(o.Branch, "this test skips the start"))
		v.Advice = "close " + m.Name(r.Op) + " where the goroutine is not started"
		v.Fix = fixUnstarted(m, r.Op, r.releases, o.Branch)
		return rate(m, v, r.Op)
	}
	return verdict.Verdict{}
}

// isSwitchedWith reports whether the wait is under a test of something that the starter gives a value.
func (r receive) isSwitchedWith(m *model.Model, spawn *trace.Op) bool {
	return r.Thread != spawn.Thread && slices.ContainsFunc(r.Conditions(), func(cond *trace.Op) bool {
		return cond.Kind != trace.Branch || slices.ContainsFunc(cond.Cond.Inputs(), func(input *trace.Object) bool {
			return input.Field == nil || len(input.Writes().Initial) > 0 || m.Changes(spawn.Thread, input)
		})
	})
}

// neverClosed reports a range over a channel that nothing closes, where the loop is meant to end.
func neverClosed(m *model.Model, recv *trace.Op) verdict.Verdict {
	// A way out that only an error opens is none for a run without one, and a signal is not seen while the range waits.
	isOpen := func(op *trace.Op) bool {
		return m.Notices(op) != nil || model.Fails(op) && op.DependsOn(trace.Message)
	}
	loops := recv.Loops()
	if len(loops) == 0 || (trace.Path{From: recv, Avoid: isOpen}).Meets(func(op *trace.Op) bool { return !loops[0].Has(op) }) {
		return m.Spare(alwaysReleased, recv)
	}
	if len(recv.Object.Origins().Closers()) > 0 {
		return m.Spare(model.Escapes, recv)
	}
	name, sends := m.Name(recv), m.Near(recv, trace.Send)
	v := verdict.Verdict{Pos: m.At(recv), Reason: neverReleased, Steps: []verdict.Step{m.Made(recv.Object, name+" is made here")}}
	// A caller who is promised results expects the loop to end, unless it is a run.
	fn := recv.Frame.Func
	hasResults := recv.Thread.Role == trace.Entry && fn.Signature.Results().Len() > 0 && !known.StartWords.In(fn.Name()) &&
		!known.IsError(fn.Signature.Results().At(0).Type())
	finishes := func(send *trace.Op) bool {
		return !send.Thread.IsCallback() && (send.Object.Maker() != nil || hasResults) && (trace.Path{From: send}).Ends()
	}
	if (recv.Object.Maker() != nil || hasResults) && len(sends) > 0 && model.All(sends, finishes) {
		v.Message = fmt.Sprintf("range over %s never ends: its senders finish, but nothing closes it", name)
		v.Steps = append(v.Steps, m.Step(sends[0], "it is sent on here"))
		v.Advice = "close " + name + " once its senders have finished"
		return rate(m, v, recv)
	}
	end := m.EndOf(model.ThreadOwner(recv.Thread))
	if end == nil || recv.Thread.Role != trace.Goroutine {
		return m.Spare(onPurpose, recv)
	}
	v.Message = fmt.Sprintf("range over %s never ends: nothing closes it, so %s cannot end the goroutine", name, end.Name())
	v.Steps = append(v.Steps, m.Started(recv.Thread), verdict.Step{Pos: end.Pos(), Text: end.Name() + " leaves it running"})
	v.Advice = "select on a signal that fires when " + end.Name() + " is over"
	return rate(m, v, recv)
}

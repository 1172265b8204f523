package stuckwait

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
)

// A debt is what one thread must do for a receive to complete.
type debt struct {
	recv   *trace.Op
	debtor *trace.Thread
	// payments are the sends and closes, any one of which will do.
	payments   []*trace.Op
	needsClose bool
}

// unanswered reports a receive whose only sender or closer can end, or not be started, without making it ready.
func unanswered(m *model.Model, recv *trace.Op) *report.Finding {
	ch := recv.Object
	if code.Chan(ch.Type()) == nil || m.FiresUnseen(ch) {
		return nil
	}
	isRange := (trace.Path{From: recv, Keep: ch}).Reaches(recv)
	if isRange && !recv.TestsOK() {
		return nil
	}
	d := debt{recv: recv, payments: m.Near(recv, trace.Close), needsClose: isRange || m.IsSignal(ch)}
	if isRange && len(d.payments) == 0 {
		return neverClosed(m, recv)
	}
	if !d.needsClose {
		d.payments = m.Near(recv, trace.Send, trace.Close)
	}
	debtors := model.ThreadsOf(d.payments)
	if len(debtors) != 1 {
		return nil
	}
	if d.debtor = debtors[0]; d.debtor.Role == trace.Callback { // it stands for the call that it is passed to
		d.payments, d.debtor = []*trace.Op{d.debtor.Spawn}, d.debtor.Parent()
	}
	if !d.isOwed(m) {
		return nil
	}
	return cmp.Or(d.skipped(m), d.neverStarted(m))
}

func (d debt) isOwedByStarter() bool { return d.recv.Thread.SpawnIn(d.debtor) != nil }

// isOwed reports whether the debtor is a goroutine, or the starter of a worker that ranges over its jobs.
// A starter that skips a signal leaves a stop unreachable instead, and one that sends first is taking a token.
func (d debt) isOwed(m *model.Model) bool {
	if d.isOwedByStarter() {
		return d.needsClose && !m.IsSignal(d.recv.Object) && d.recv.Object.Maker() != nil
	}
	return d.debtor != d.recv.Thread && d.debtor.Role == trace.Goroutine
}

func (d debt) finding(m *model.Model, cause string, last report.Step) *report.Finding {
	name := m.Name(d.recv)
	return &report.Finding{
		Pos:     m.At(d.recv),
		Message: fmt.Sprintf("receive from %s can block forever: %s", name, cause),
		Steps:   []report.Step{m.Made(d.recv.Object, name+" is made here"), m.Started(d.debtor), last},
	}
}

func (d debt) skipped(m *model.Model) *report.Finding {
	// Of several senders, one may be enough, unless each is counted.
	if m.Multiple(d.debtor, d.recv.Object) && (d.needsClose || !isCounted(d.recv)) {
		return nil
	}
	s, ok := skip(m, d.debtor, model.Among(d.payments), d.recv)
	if !ok || warnsFirst(m, s, d.recv) {
		return nil
	}
	verb := "sending"
	if d.needsClose {
		verb = "closing it"
	}
	cause := fmt.Sprintf("%s returns%s without %s", m.Who(s.Turn), m.Reason(s.Turn), verb)
	finding := d.finding(m, cause, m.Step(cmp.Or(s.Leave, s.Turn), "it returns here"))
	finding.Advice = "close the channel in a defer of the goroutine, or select on the signal that ends it"
	finding.Fix = fixClose(m, d.recv.Pos(), d.payments)
	finding.Strict = m.InTest(d.recv.Pos()) || d.needsLateCaller(m, s) || d.isOwedByStarter() && m.OncePerProcess(d.recv.Thread.Spawn)
	return finding
}

// needsLateCaller reports whether it takes an unseen caller who asks after the debtor has been stopped.
// A check before the receive shows that such calls are expected.
func (d debt) needsLateCaller(m *model.Model, s trace.Skip) bool {
	isStopped := s.Turn.Kind != trace.Branch || m.Notices(s.Turn) != nil
	isCaller := d.recv.Thread.Role == trace.Entry && d.debtor.SpawnIn(d.recv.Thread) == nil
	return isStopped && isCaller && !slices.ContainsFunc(m.Guards(d.recv), m.ChecksState)
}

func isCounted(recv *trace.Op) bool {
	return len(recv.Loops()) > 0 && !model.Trips(recv.Loops()[0]).Unbounded
}

// warnsFirst reports whether the receiver may learn of the skip in another way, and so not wait.
func warnsFirst(m *model.Model, s trace.Skip, recv *trace.Op) bool {
	tells := func(op *trace.Op) bool {
		return model.IsFiring(op) && !op.Object.MayBe(recv.Object) &&
			slices.Contains(model.ThreadsOf(m.On(op.Object, trace.Recv)), recv.Thread)
	}
	toldEarlier := len(recv.Conditions()) > 0 && len(s.Turn.Before(tells, nil)) > 0
	sharesFlag := s.Turn.Kind == trace.Branch && len(m.Guards(recv)) > 0
	return toldEarlier || sharesFlag || (trace.Path{From: s.Turn}).Meets(tells)
}

// neverStarted reports a constructor that returns the channel without starting the debtor, if a setting says so.
func (d debt) neverStarted(m *model.Model) *report.Finding {
	recv, spawn := d.recv, d.debtor.Spawn
	if d.isOwedByStarter() || recv.Object.Field == nil || recv.Thread == spawn.Thread || len(recv.Conditions()) > 0 {
		return nil
	}
	made := spawn.Thread.Find(func(op *trace.Op) bool {
		return op.Kind == trace.Make && op.Frame == spawn.Frame && op.Object.MayBe(recv.Object)
	})
	if made == nil {
		return nil
	}
	for _, s := range (trace.Path{From: made, Avoid: spawn.Is}).Skips(spawn.Is) {
		isSetting := s.Turn.Kind == trace.Branch && s.Turn.Test.Basis() == trace.Settings
		if isSetting && s.Leave != nil && (trace.Path{From: spawn}).Reaches(s.Leave) {
			finding := d.finding(m, m.ThreadName(d.debtor)+" is not always started", m.Step(s.Turn, "this test skips the start"))
			finding.Advice = "close " + m.Name(recv) + " where the goroutine is not started"
			finding.Fix = fixUnstarted(m, recv, d.payments, s.Turn)
			return finding
		}
	}
	return nil
}

// neverClosed reports a range over a channel that nothing closes, where the loop is meant to end.
func neverClosed(m *model.Model, recv *trace.Op) *report.Finding {
	findsClosed := func(op *trace.Op) bool { return op.Kind == trace.Branch && m.Notices(op) == recv.Object }
	loops := recv.Loops()
	if len(loops) == 0 || (trace.Path{From: recv, Avoid: findsClosed}).Meets(func(op *trace.Op) bool { return !loops[0].Has(op) }) {
		return nil // it has another way out
	}
	name, sends := m.Name(recv), m.Near(recv, trace.Send)
	finding := &report.Finding{
		Pos:    m.At(recv),
		Steps:  []report.Step{m.Made(recv.Object, name+" is made here")},
		Strict: recv.Thread.Role == trace.Goroutine && m.OncePerProcess(recv.Thread.Spawn),
	}
	finishes := func(send *trace.Op) bool {
		return !send.Thread.IsCallback() && send.Object.Maker() != nil && (trace.Path{From: send, Avoid: m.WaitsForSignal}).Ends()
	}
	if recv.Object.Maker() != nil && len(sends) > 0 && model.All(sends, finishes) {
		finding.Message = fmt.Sprintf("range over %s never ends: its senders finish, but nothing closes it", name)
		finding.Steps = append(finding.Steps, m.Step(sends[0], "it is sent on here"))
		finding.Advice = "close " + name + " once its senders have finished"
		return finding
	}
	stop := m.StopMethod(model.ThreadOwner(recv.Thread))
	if stop == nil || recv.Thread.Role != trace.Goroutine {
		return nil
	}
	finding.Message = fmt.Sprintf("range over %s never ends: nothing closes it, so %s cannot end the goroutine", name, stop.Name())
	finding.Steps = append(finding.Steps, m.Started(recv.Thread), report.Step{Pos: stop.Pos(), Text: stop.Name() + " leaves it running"})
	finding.Advice = "select on a channel that " + stop.Name() + " closes"
	return finding
}

package stuckwait

import (
	"cmp"
	_ "embed"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
	"github.com/lifecyclelint/lifecyclelint/internal/rule"
)

//go:embed doc.go
var source string

// Rule is the stuckwait rule.
var Rule = rule.Rule{Name: "stuckwait", Source: source, Check: check}

func check(m *model.Model) []report.Finding {
	bare := model.Filter(m.Ops(trace.Recv), func(recv *trace.Op) bool { return recv.Select == nil })
	return slices.Concat(
		m.Judge(m.Ops(trace.Wait), func(wait *trace.Op) *report.Finding {
			return cmp.Or(skippedDone(m, wait), addedInVain(m, wait), closedTooLate(m, wait))
		}),
		m.Judge(bare, func(recv *trace.Op) *report.Finding { return cmp.Or(stoppedClock(m, recv), unanswered(m, recv)) }),
		m.Judge(m.Ops(trace.Close), func(closing *trace.Op) *report.Finding { return skippedClose(m, closing) }),
		m.Judge(m.Ops(trace.Spawn), func(spawn *trace.Op) *report.Finding { return endlessLoop(m, spawn) }),
	)
}

// skip returns a way for t to go on without doing its duty, for a reason of the moment.
// The waiter is what depends on that duty; it is nil if it is in unseen code.
func skip(m *model.Model, t *trace.Thread, duty trace.Match, waiter *trace.Op) (trace.Skip, bool) {
	if first := t.Find(duty); first != nil && isGiven(first) {
		return skippedReply(first, duty)
	}
	paths := trace.Path{Thread: t, Avoid: duty}
	if waiter != nil {
		if waiter.AlwaysAfter(func(op *trace.Op) bool { return isRequestTo(m, op, t) }) {
			return trace.Skip{}, false // t has just shown that it is there
		}
		if spawn := waiter.Thread.SpawnIn(t); spawn != nil {
			paths.From, paths.Keep = spawn, waiter.Object
		}
	}
	for _, s := range paths.Skips(duty) {
		signal := m.Notices(s.Turn)
		isInTime := signal == nil || waiter == nil || m.CanFireBefore(signal, waiter)
		if isInTime && model.Believable(s.Turn) && (trace.Path{From: s.Turn}).Ends() {
			return s, true
		}
	}
	return trace.Skip{}, false
}

// isGiven reports whether op's thread gets its channel while it runs, so that it owes nothing until then.
func isGiven(op *trace.Op) bool {
	if op.Object == nil || op.Object.Maker() != nil || op.Object.Root().IsVariable() {
		return false
	}
	frame, _ := op.Object.Definition()
	return frame.Thread == op.Thread
}

// isRequestTo reports whether op is a send that completes only when the loop of t takes it.
func isRequestTo(m *model.Model, op *trace.Op, t *trace.Thread) bool {
	return op.Kind == trace.Send && m.Capacity(op.Object).IsZero() && slices.ContainsFunc(m.On(op.Object, trace.Recv), func(take *trace.Op) bool {
		return take.Thread == t && (op.Object.Field != nil || take.Select != nil && len(take.Loops()) > 0)
	})
}

// skippedReply returns a way for a server to take its next message, after a setback, without answering this one.
func skippedReply(reply *trace.Op, answers trace.Match) (trace.Skip, bool) {
	message := reply.Thread.Find(func(op *trace.Op) bool {
		return op.Kind == trace.Recv && op.Received() != nil && op.Frame.Resolve(op.Received()) == reply.Object.Root()
	})
	if message == nil {
		return trace.Skip{}, false
	}
	// The message may be kept, to be answered later.
	mayAnswer := model.Either(answers, trace.OfKind(trace.Store, trace.Spawn, trace.Send))
	for _, cond := range reply.Conditions() {
		if !isSetback(cond) || !cond.AlwaysAfter(message.Is) {
			continue
		}
		if (trace.Path{From: cond.Opposite(), Avoid: mayAnswer}).Reaches(message.Choice()) {
			return trace.Skip{Turn: cond.Opposite()}, true
		}
	}
	return trace.Skip{}, false
}

// isSetback reports whether a branch tests for what the requester cannot foresee: an error, or a key that is missing and is left so.
func isSetback(cond *trace.Op) bool {
	if cond.Kind != trace.Branch || cond.Opposite() == nil {
		return false
	}
	if cond.Test.Subject().Collection() == nil || cond.Test.IsZero() {
		return cond.DependsOn(trace.Failure) && model.Believable(cond)
	}
	// Anything but going straight on may park the request until the key comes.
	missing := cond.Opposite().Target()
	return missing.Dominates(cond.Instr.Block()) || len(missing.Instrs) == 1 && len(missing.Succs) == 1 && missing.Succs[0].Dominates(cond.Instr.Block())
}

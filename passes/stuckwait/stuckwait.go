package stuckwait

import (
	"cmp"
	_ "embed"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/rule"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

//go:embed doc.go
var source string

// Rule is the stuckwait rule.
var Rule = rule.Rule{Name: "stuckwait", Source: source, Check: check}

var (
	skipsRelease  = verdict.Default.Reason("release-skipped", "")
	neverReleased = verdict.Default.Reason("never-released", "")

	alwaysReleased = verdict.Safe.Reason("always-released", "every feasible path of the other side ends the wait for {name}")
)

func check(m *model.Model) []verdict.Verdict {
	// A select is judged as a whole, at its first case.
	receives := model.Filter(m.Ops(trace.Recv), func(recv *trace.Op) bool {
		return recv.Blocks() && (recv.Select == nil || recv == recv.Select.Cases[0])
	})
	return slices.Concat(
		m.Judge(m.Ops(trace.Wait), func(wait *trace.Op) verdict.Verdict { return judgeWait(m, wait) }),
		m.Judge(receives, func(recv *trace.Op) verdict.Verdict {
			return verdict.Gravest(stoppedClock(m, recv), judgeReceive(m, recv))
		}),
		m.Judge(m.Ops(trace.Close), func(closing *trace.Op) verdict.Verdict { return skippedClose(m, closing) }),
		endlessLoops(m),
	)
}

// omission returns a feasible way for t to go on without doing its duty, or else the reason why there is none.
// The waiter is what depends on that duty; it is nil if it is in unseen code. The premises are what else must happen.
func omission(m *model.Model, t *trace.Thread, duty trace.Match, waiter *trace.Op, premises ...*trace.Op) (trace.Omission, model.Evidence) {
	why := model.Evidence{Reason: alwaysReleased, At: waiter}
	if first := t.Find(duty); first != nil && isReceived(first) {
		if branch := skippedReply(m, first, duty); branch != nil {
			return trace.Omission{Branch: branch}, model.Evidence{}
		}
		return trace.Omission{}, why
	}
	paths := trace.Path{Thread: t, Avoid: duty}
	if waiter != nil {
		if waiter.AlwaysAfter(func(op *trace.Op) bool { return isRequestTo(m, op, t) }) {
			return trace.Omission{}, why // t has just shown that it is there
		}
		if spawn := waiter.Thread.SpawnIn(t); spawn != nil {
			paths.From, paths.Keep = spawn, waiter.Object
		}
		premises = append(premises, waiter)
	}
	for _, o := range paths.Omissions(duty) {
		signal := m.Notices(o.Branch)
		if o.Branch.Kind != trace.Branch && o.Branch.Select == nil || signal != nil && waiter != nil && !m.CanFireBefore(signal, waiter) || !(trace.Path{From: o.Branch}).Ends() {
			continue
		}
		feasible, related := m.Feasible(o.Branch, premises...)
		if why = cmp.Or(related, why); feasible {
			return o, model.Evidence{}
		}
	}
	return trace.Omission{}, why
}

// isReceived reports whether op's thread gets its channel while it runs, so that it owes nothing until then.
func isReceived(op *trace.Op) bool {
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

// skippedReply returns a branch on which a server takes its next message without answering this one, for a reason that the requester cannot foresee; or nil.
func skippedReply(m *model.Model, reply *trace.Op, answers trace.Match) *trace.Op {
	message := reply.Thread.Find(func(op *trace.Op) bool {
		return op.Kind == trace.Recv && op.Received() != nil && op.Frame.Resolve(op.Received()) == reply.Object.Root()
	})
	if message == nil {
		return nil
	}
	// The message may be kept, to be answered later.
	keeps := func(op *trace.Op) bool { return op.Kind == trace.Store && !code.IsFlag(op.Object.Type()) }
	mayAnswer := model.Either(answers, keeps, trace.OfKind(trace.Put, trace.Spawn, trace.Send))
	for _, cond := range reply.Conditions() {
		if isUnforeseen(m, cond, message) && cond.AlwaysAfter(message.Is) &&
			(trace.Path{From: cond.Opposite(), Avoid: mayAnswer}).Reaches(message.Choice()) {
			return cond.Opposite()
		}
	}
	return nil
}

// isUnforeseen reports whether a branch tests for an error, or for a key that is missing and is left so.
func isUnforeseen(m *model.Model, cond, message *trace.Op) bool {
	if cond.Kind != trace.Branch || cond.Opposite() == nil {
		return false
	}
	if cond.Cond.Subject().Collection() == nil || cond.Cond.IsZero() {
		return cond.DependsOn(trace.Failure) && m.IsFeasible(cond)
	}
	// Anything but logging and counting may park the request until the key comes.
	mayPark := func(instr ssa.Instruction) bool {
		store, isStore := instr.(*ssa.Store)
		counts := isStore && code.IsFlag(store.Val.Type())
		return instr != message.Instr && m.HasEffect(instr) && !m.IsHarmless(instr) && !counts
	}
	missing := cond.Opposite().Target()
	first := missing.Instrs[0]
	return missing.Dominates(cond.Instr.Block()) ||
		!slices.ContainsFunc(append(model.Reachable(first, []ssa.Instruction{message.Instr}), first), mayPark)
}

// rate makes a finding a hang if a caller is stuck, or else a leak of the goroutine that is.
func rate(m *model.Model, v verdict.Verdict, wait *trace.Op) verdict.Verdict {
	t := wait.Thread
	countsItems := t.Has(func(op *trace.Op) bool { return op.Kind == trace.Done && op.Repeats() })
	isAwaited := t.Role == trace.Goroutine && !countsItems && t.Parent().Has(func(op *trace.Op) bool { return op.Waits() && op.Kind != trace.Select && m.Joins(wait)(op) })
	if t.Role == trace.Entry || isAwaited {
		v.Harm = verdict.Hang
		return v
	}
	return m.RateLeak(v, t.Spawn, true)
}

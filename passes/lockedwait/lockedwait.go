package lockedwait

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/verdict"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/rule"
)

//go:embed doc.go
var source string

// Rule is the lockedwait rule.
var Rule = rule.Rule{Name: "lockedwait", Source: source, Check: check}

var (
	lockCycle = verdict.Default.Reason("lock-cycle", "")

	otherSideFree  = verdict.Safe.Reason("other-side-is-free", "something that can end the wait gets there without {name}")
	pastTheLock    = verdict.Safe.Reason("past-the-lock", "the other side has recorded, or is known, to be past the lock by then")
	lockHandedOn   = verdict.Safe.Reason("lock-handed-on", "a goroutine that is started under the lock unlocks it")
	strandedAnyway = verdict.Safe.Reason("stranded-anyway", "unguardedsend reports this send, which blocks with or without the lock")
)

func check(m *model.Model) []verdict.Verdict {
	waits := model.Filter(slices.Concat(m.Ops(trace.Send), m.Ops(trace.Recv), m.Ops(trace.Wait)), func(wait *trace.Op) bool {
		return wait.Blocks() && len(wait.Held()) > 0 && model.All(wait.OtherCases(), m.WaitsForSignal)
	})
	return m.Judge(waits, func(wait *trace.Op) verdict.Verdict {
		var v verdict.Verdict
		for _, held := range wait.Held() {
			v = verdict.Gravest(v, cycle(m, wait, held))
		}
		return v
	})
}

// cycle reports a wait that only threads can end which first need the lock that it holds.
func cycle(m *model.Model, wait, held *trace.Op) verdict.Verdict {
	needed := (blockage{m, wait, held}).behind(wait, maxLinks)
	if needed == nil {
		return m.Spare(otherSideFree, held)
	}
	if unlock := handedUnlock(wait, held); unlock != nil {
		return m.Spare(lockHandedOn, unlock)
	}
	if needed.Thread.Root() == wait.Thread.Root() && wait.AlwaysAfter(m.Joins(needed)) || isPastLock(m, needed, wait) {
		return m.Spare(pastTheLock, needed)
	}
	if wait.Kind == trace.Send && wait.Select == nil && wait.Thread.Role == trace.Goroutine {
		if s, _ := m.Stranded(wait); s != nil {
			return m.Spare(strandedAnyway, nil)
		}
	}
	what := map[trace.Kind]string{trace.Send: "send on", trace.Recv: "receive from", trace.Wait: "wait for"}[wait.Kind]
	mutex, other := m.Name(held), m.ThreadName(needed.Thread)
	return verdict.Verdict{
		Reason:  lockCycle,
		Harm:    verdict.Hang,
		Message: fmt.Sprintf("%s %s can deadlock: %s is held, and %s needs it first", what, m.Name(wait), mutex, other),
		Steps:   []verdict.Step{m.Step(held, mutex+" is locked here"), m.Started(needed.Thread), m.Step(needed, other+" waits for the lock here")},
		Advice:  "unlock " + mutex + " before waiting",
		Fix:     fix(m, wait, held),
	}
}

// handedUnlock returns where a goroutine that starts between the lock and the wait unlocks what it has not locked itself; or nil.
func handedUnlock(wait, held *trace.Op) *trace.Op {
	for _, spawn := range wait.Before(trace.OfKind(trace.Spawn), held.Is) {
		if unlock := (trace.Path{Thread: spawn.Child, Avoid: trace.Does(trace.Lock, held.Object)}).To(trace.Does(trace.Unlock, held.Object)); unlock != nil {
			return unlock
		}
	}
	return nil
}

// isPastLock reports whether the wait happens only once the other side has recorded, under the lock, that it is through:
// by a count, or by giving a flag the value that the waiter looks for.
func isPastLock(m *model.Model, needed, wait *trace.Op) bool {
	return slices.ContainsFunc(m.GuardsAgainst(wait, needed), func(guard *trace.Op) bool {
		return guard.Kind == trace.Branch && needed.Thread.Has(func(write *trace.Op) bool {
			value, _ := code.Number(write.Value) // a count is taken to come back to zero
			return write.Kind == trace.Store && code.IsFlag(write.Object.Type()) && (value == 0) == guard.Cond.IsZero() &&
				slices.ContainsFunc(guard.Cond.Reads(), func(read *trace.Object) bool { return model.SameVariable(read, write.Object) })
		})
	})
}

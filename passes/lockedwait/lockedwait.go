package lockedwait

import (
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

// Rule is the lockedwait rule.
var Rule = rule.Rule{Name: "lockedwait", Source: source, Check: check}

func check(m *model.Model) []report.Finding {
	waits := slices.Concat(m.Ops(trace.Send), m.Ops(trace.Recv), m.Ops(trace.Wait))
	return m.Judge(waits, func(wait *trace.Op) *report.Finding {
		if !wait.Blocks() || len(wait.Held()) == 0 || !model.All(wait.Rivals(), m.WaitsForSignal) {
			return nil
		}
		for _, held := range wait.Held() {
			if finding := cycle(m, wait, held); finding != nil {
				return finding
			}
		}
		return nil
	})
}

// cycle reports a wait that only threads can end which first need the lock that it holds.
func cycle(m *model.Model, wait, held *trace.Op) *report.Finding {
	var needed *trace.Op
	switch wait.Kind {
	case trace.Wait:
		needed = memberNeeds(m, wait, held)
	case trace.Send:
		needed = readersNeed(m, wait, held)
	default:
		needed = firersNeed(m, wait, held)
	}
	if needed == nil || needed.Thread.Root() == wait.Thread.Root() && wait.AlwaysAfter(m.Joins(needed)) {
		return nil
	}
	if isPastLock(m, needed, wait) {
		return nil
	}
	if wait.Kind == trace.Send && wait.Select == nil && m.Stranded(wait) != nil && wait.Thread.Role == trace.Goroutine {
		return nil
	}
	what := map[trace.Kind]string{trace.Send: "send on", trace.Recv: "receive from", trace.Wait: "wait for"}[wait.Kind]
	mutex, other := m.Name(held), m.ThreadName(needed.Thread)
	return &report.Finding{
		Pos:     m.At(wait),
		Message: fmt.Sprintf("%s %s can deadlock: %s is held, and %s needs it first", what, m.Name(wait), mutex, other),
		Steps:   []report.Step{m.Step(held, mutex+" is locked here"), m.Started(needed.Thread), m.Step(needed, other+" waits for the lock here")},
		// Tests of locks hold them on purpose, and order their steps in ways that cannot be seen.
		Strict: m.InTest(wait.Pos()),
		Advice: "unlock " + mutex + " before waiting",
		Fix:    fix(m, wait, held),
	}
}

// isPastLock reports whether the wait happens only once the other side has recorded, under the lock, that it is through:
// by a count, or by giving a flag the value that the waiter looks for.
func isPastLock(m *model.Model, needed, wait *trace.Op) bool {
	return slices.ContainsFunc(m.Guards(wait), func(guard *trace.Op) bool {
		return guard.Kind == trace.Branch && needed.Thread.Has(func(write *trace.Op) bool {
			if !m.IsTested(write, guard) || !code.IsFlag(write.Object.Type()) {
				return false
			}
			value, _ := code.Number(write.Value) // a count is taken to come back to zero
			return (value == 0) == guard.Test.IsZero()
		})
	})
}

// takes matches the locks that must wait for held.
func takes(held *trace.Op) trace.Match {
	return func(op *trace.Op) bool {
		if op.Kind != trace.Lock || !model.Contend(op, held) {
			return false
		}
		// Within one entry, two objects of one type are told apart.
		return op.Thread.Root() != held.Thread.Root() || op.Object == held.Object
	}
}

// blockedBefore returns a lock that the thread of release may need on its way there, or nil.
func blockedBefore(m *model.Model, release, held *trace.Op) *trace.Op {
	// A WaitGroup does not wait for a thread that has yet to add itself.
	enlists := trace.Does(trace.Add, release.Object)
	for _, lock := range release.Before(takes(held), enlists) {
		// A flag may tell the thread to keep away from the lock.
		if model.All(m.Guards(lock), func(guard *trace.Op) bool { return m.Probed(guard) != nil }) {
			return lock
		}
	}
	return nil
}

// memberNeeds returns a lock that one member of a WaitGroup needs before it is done, or nil.
func memberNeeds(m *model.Model, wait, held *trace.Op) *trace.Op {
	for _, t := range m.Members(wait) {
		for _, end := range model.Filter(t.Ops, func(op *trace.Op) bool {
			return op.Kind == trace.Done && op.Object.MayBe(wait.Object) || op.Kind == trace.Exit && t.Group.MayBe(wait.Object)
		}) {
			if lock := blockedBefore(m, end, held); lock != nil && t != wait.Thread && sharesOwner(wait, held, lock) {
				return lock
			}
		}
	}
	return nil
}

// firersNeed returns a lock that is needed before anything can make a receive ready, or nil.
func firersNeed(m *model.Model, wait, held *trace.Op) *trace.Op {
	if m.FiresUnseen(wait.Object) || wait.Select != nil || len(wait.Before(trace.OfKind(trace.Hidden), nil)) > 0 {
		return nil
	}
	var needed *trace.Op
	for _, firer := range m.Near(wait, trace.Send, trace.Close) {
		needed = blockedBefore(m, firer, held)
		if needed == nil || firer.Thread == wait.Thread || firer.Thread.Role == trace.Callback || !sharesOwner(wait, held, needed) {
			return nil
		}
	}
	return needed
}

// neverFull is the size above which a buffer is taken to be meant as unbounded.
const neverFull = 10_000

// readersNeed returns a lock that every reader needs between two receives, or nil.
func readersNeed(m *model.Model, send, held *trace.Op) *trace.Op {
	capacity := m.Capacity(send.Object)
	mayBeEnough := send.Object.Maker() != nil || m.MayRunOnce(send) || capacity.N > neverFull || checksRoom(m, send)
	if send.Object.Origins().Exposed(flow.Receive) || capacity.Unbounded || !capacity.IsZero() && mayBeEnough {
		return nil
	}
	var needed *trace.Op
	for _, reader := range m.Near(send, trace.Recv) {
		needed = blockedBefore(m, reader, held)
		if needed == nil || reader.Thread == send.Thread || !sharesOwner(send, held, needed) {
			return nil
		}
		// A buffer fills only if the reader is a loop that can fall behind, or a goroutine that holds a slot while it works.
		holdsSlot := reader.Thread.Parent() == send.Thread && reader.Thread.Spawn.AlwaysAfter(send.Is)
		if !capacity.IsZero() && !holdsSlot && !(trace.Path{From: reader, Keep: reader.Object}).Reaches(needed) {
			return nil
		}
	}
	return needed
}

// sharesOwner reports whether the two locks are surely one mutex: the same object,
// or the same field of the value that also holds what is waited for.
func sharesOwner(wait, held, needed *trace.Op) bool {
	return held.Object == needed.Object || held.Object.Root() == wait.Object.Root()
}

// checksRoom reports whether send depends on the length of a channel.
func checksRoom(m *model.Model, send *trace.Op) bool {
	return slices.ContainsFunc(m.Guards(send), func(guard *trace.Op) bool {
		return guard.DependsOn(trace.State) && guard.DependsOn(trace.Outcome)
	})
}

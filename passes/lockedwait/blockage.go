package lockedwait

import (
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// A blockage is a wait and a lock that is held during it.
type blockage struct {
	m          *model.Model
	wait, held *trace.Op
}

// maxLinks is how many goroutines a cycle can pass through, besides the one that holds the lock.
const maxLinks = 2

// behind returns a Lock operation, stuck behind the held one, that keeps wait from completing; or nil.
func (b blockage) behind(wait *trace.Op, links int) *trace.Op {
	switch {
	case links == 0:
		return nil
	case wait.Kind == trace.Wait:
		return b.memberNeeds(wait, links)
	case wait.Kind == trace.Send:
		return b.readersNeed(wait, links)
	}
	return b.releasesNeed(wait, links)
}

// takes matches the locks that must wait for the held one. They are surely of one mutex:
// the same object, or the same field of the value that also holds what is waited for.
func (b blockage) takes(op *trace.Op) bool {
	if op.Kind != trace.Lock || !model.Contend(op, b.held) {
		return false
	}
	isOneOwner := b.held.Object.Root() == b.wait.Object.Root() || b.wait.Object.Maker() == b.wait.Thread
	return op.Object == b.held.Object || op.Thread.Root() != b.held.Thread.Root() && isOneOwner
}

// before returns a lock that holds up the thread of release on its way there, itself or through a goroutine that it waits for; or nil.
func (b blockage) before(release *trace.Op, links int) *trace.Op {
	// A WaitGroup does not wait for a thread that has yet to add itself.
	enlists := trace.Does(trace.Add, release.Object)
	// A flag that the waiter sets may tell the thread to keep away from the lock, unless it is tested before the thread counts.
	isReached := func(op *trace.Op) bool {
		return model.All(b.m.GuardsAgainst(op, b.wait), func(guard *trace.Op) bool {
			return b.m.Probed(guard) != nil || (trace.Path{From: guard}).Meets(enlists)
		})
	}
	if lock := model.First(release.Before(b.takes, enlists), isReached); lock != nil {
		return lock
	}
	for _, wait := range release.Before(func(op *trace.Op) bool {
		return op != release && op.Select == nil && op.Kind != trace.Call && op.Kind != trace.Hidden && op.Waits() && op.Object != nil
	}, enlists) {
		if lock := b.behind(wait, links-1); lock != nil && lock.Thread != b.wait.Thread && isReached(wait) {
			return lock
		}
	}
	return nil
}

// memberNeeds returns a lock that one member of a WaitGroup needs before it is done, or nil.
func (b blockage) memberNeeds(wait *trace.Op, links int) *trace.Op {
	for _, t := range b.m.Members(wait) {
		for _, end := range model.Filter(t.Ops, func(op *trace.Op) bool {
			return op.Kind == trace.Done && op.Object.MayBe(wait.Object) || op.Kind == trace.Exit && t.Group.MayBe(wait.Object)
		}) {
			if lock := b.before(end, links); lock != nil && t != wait.Thread {
				return lock
			}
		}
	}
	return nil
}

// releasesNeed returns a lock that is needed before anything can make a receive ready, or nil.
func (b blockage) releasesNeed(wait *trace.Op, links int) *trace.Op {
	givesUpOnlyWithCaller := model.All(wait.OtherCases(), func(c *trace.Op) bool { return known.IsContext(c.Object.Type()) })
	if b.m.ReleasedUnseen(wait.Object) || !givesUpOnlyWithCaller || len(wait.Before((*trace.Op).Hides, nil)) > 0 {
		return nil
	}
	var needed *trace.Op
	for _, release := range b.m.Near(wait, trace.Send, trace.Close) {
		isDoneByHolder := wait != b.wait && len(b.wait.Before(release.IsCopy, nil)) > 0
		if needed = b.before(release, links); needed == nil || isDoneByHolder || release.Thread == wait.Thread || release.Thread.Role == trace.Callback {
			return nil
		}
	}
	return needed
}

// readersNeed returns a lock that every reader needs between two receives, or nil.
func (b blockage) readersNeed(send *trace.Op, links int) *trace.Op {
	m, capacity := b.m, b.m.Capacity(send.Object)
	mayBeEnough := send.Object.Maker() != nil || capacity.IsVast() || m.MayRunOnce(send) || send != b.wait
	if send.Object.Origins().Exposed(flow.Receive) || capacity.Unbounded || !capacity.IsZero() && mayBeEnough {
		return nil
	}
	var needed *trace.Op
	readers := m.Near(send, trace.Recv)
	for _, t := range model.ThreadsOf(readers) {
		// A receive that comes before any lock may well be behind the thread by then.
		reader := t.Find(func(op *trace.Op) bool { return slices.Contains(readers, op) && b.before(op, links) != nil })
		if reader == nil {
			return nil
		}
		if needed = b.before(reader, links); needed == nil || reader.Thread == send.Thread {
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

package model

import (
	"cmp"
	"slices"
	"sync"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

const (
	// maxRelays bounds the goroutines through which the end of another is passed on.
	maxRelays      = 4
	maxRelayCopies = 4
)

// Joins matches the operations that cannot complete until op is over for good:
// waits for something that op's thread does afterwards, directly or passed on by other threads.
func (m *Model) Joins(op *trace.Op) trace.Match {
	if m.joins[op] == nil {
		// Most questions meet no wait, and so never pay for the search.
		waits := sync.OnceValues(func() (waits map[*trace.Op]bool, limit string) {
			limit = m.program.Aside(func() []ssa.Instruction { return m.subjectOf(op) }, func() { waits = m.findJoins(op) })
			return waits, limit
		})
		m.joins[op] = Either(m.joinsUnseen(op.Thread), func(other *trace.Op) bool {
			if !mayJoin(other) {
				return false
			}
			joins, limit := waits()
			m.program.Limit = cmp.Or(m.program.Limit, limit)
			return joins[other]
		})
	}
	return m.joins[op]
}

func mayJoin(op *trace.Op) bool {
	return op.Kind == trace.Recv || op.Kind == trace.Wait || op.Kind == trace.Send && op.Blocks() ||
		op.Kind == trace.Branch && op.Cond.FindsEnd()
}

// joinsUnseen matches the operations that may wait for t by means that the model does not follow.
func (m *Model) joinsUnseen(t *trace.Thread) trace.Match {
	signalled := sync.OnceValue(func() []*trace.Object { return signalledBy(t) })
	return func(op *trace.Op) bool {
		asksSignalled := op.Kind == trace.Call && op.Thread != t && slices.Contains(signalled(), op.Object)
		return asksSignalled || m.waitsUnseen(op) || stopsRunner(op, t)
	}
}

func (m *Model) findJoins(op *trace.Op) map[*trace.Op]bool {
	joins, told := map[*trace.Op]bool{}, map[*trace.Op]bool{}
	isJoin := Either(func(other *trace.Op) bool { return mayJoin(other) && joins[other] }, m.joinsUnseen(op.Thread))
	// An announcement shows that op is over if op cannot follow it. A Done in a loop does too, because it is counted.
	isEarly := Among(op.Before(func(other *trace.Op) bool { return announces(other) || other.Kind == trace.Recv }, nil))
	news := Filter(op.Thread.Ops, func(other *trace.Op) bool {
		return other != op && (announces(other) || m.takesRequest(other, op)) &&
			(!isEarly(other) || other.Kind == trace.Done && (trace.Path{From: op}).Reaches(other))
	})
	finished := []*trace.Thread{op.Thread}

	for range maxRelays {
		var waits []*trace.Op
		for _, t := range finished {
			if t.Group != nil {
				waits = append(waits, m.On(t.Group, trace.Wait)...)
			}
		}
		for _, announcement := range news {
			told[announcement] = true
		}
		asked := map[objectKey]bool{}
		for _, announcement := range news {
			if key := (objectKey{announcement.Object, announcement.Kind}); !asked[key] {
				asked[key], waits = true, append(waits, m.awaiting(announcement, told)...)
			}
		}
		waits = Filter(waits, func(wait *trace.Op) bool { return !joins[wait] })
		for _, wait := range waits {
			joins[wait] = true
		}
		news, finished = nil, nil
		for _, t := range relays(op, waits) {
			unjoined := m.Avoiding(trace.Path{From: op.Thread.SpawnIn(t), Thread: t}, isJoin, op)
			early := Among(unjoined.All(announces))
			news = append(news, Filter(t.Ops, func(other *trace.Op) bool {
				return announces(other) && !early(other) && !told[other] && !asksToEnd(other, Among(waits))
			})...)
			if t.Group != nil && !unjoined.Ends() {
				finished = append(finished, t)
			}
		}
	}
	return joins
}

// asksToEnd reports whether a close is followed by a join in the same call, which therefore cannot know that the work is over.
func asksToEnd(closing *trace.Op, joins trace.Match) bool {
	return closing.Kind == trace.Close && !closing.Repeats() && (trace.Path{From: closing}).Meets(func(op *trace.Op) bool {
		return joins(op) && op.Frame.Within(closing.Frame)
	})
}

// signalledBy returns the objects of other packages that a goroutine, or one that starts it, wakes. Others may wait on those.
func signalledBy(t *trace.Thread) []*trace.Object {
	var signalled []*trace.Object
	for ; t.Spawn != nil; t = t.Parent() {
		for _, op := range t.Ops {
			if op.Object != nil && op.Calls(known.AnnounceWords) {
				signalled = append(signalled, op.Object)
			}
		}
	}
	return signalled
}

// stopsRunner reports whether op stops the pool or server to which t is handed as a callback, and so may wait for t.
func stopsRunner(op *trace.Op, t *trace.Thread) bool {
	return t.Role == trace.Callback && op.Object != nil && CallsStop(op) && SameVariable(op.Object, t.Spawn.Args()[0])
}

// relays returns the threads that could pass on the news of op from one of the waits.
// A wait in a helper is laid out under each of its callers, and only a few of those are asked.
func relays(op *trace.Op, waits []*trace.Op) []*trace.Thread {
	copies := map[ssa.Instruction]int{}
	asked := Filter(oneCopy(op, waits, useOf), func(wait *trace.Op) bool {
		copies[wait.Instr]++
		return copies[wait.Instr] <= maxRelayCopies || wait.Thread.Root() == op.Thread.Root()
	})
	return Filter(ThreadsOf(asked), func(t *trace.Thread) bool { return t.Group != nil || t.Has(announces) })
}

func announces(op *trace.Op) bool {
	return op.Kind == trace.Done || op.Kind == trace.Close || op.Kind == trace.Send || op.Kind == trace.Cancel
}

// takesRequest reports whether recv takes a token or a stop request, which lets its sender go on.
func (m *Model) takesRequest(recv, after *trace.Op) bool {
	return recv.Kind == trace.Recv && recv.Choice() != after && recv.Received() == nil && len(recv.Object.Origins().Senders()) > 0
}

// awaiting returns the waits that only the told operations can end, of which announcement is one.
func (m *Model) awaiting(announcement *trace.Op, told map[*trace.Op]bool) []*trace.Op {
	if announcement.Kind == trace.Done {
		return m.On(announcement.Object, trace.Wait)
	}
	if announcement.Kind == trace.Recv {
		return Filter(m.On(announcement.Object, trace.Send), func(send *trace.Op) bool {
			work := cmp.Or(announcement.Thread.SpawnIn(send.Thread), announcement)
			takesEveryToken := len(send.Loops()) > 0 && !(trace.Path{From: send}).Reaches(work)
			return send.Blocks() && (m.Capacity(send.Object).IsZero() || takesEveryToken)
		})
	}
	if announcement.Kind == trace.Send {
		// The receives are taken to be counted, unless they serve whoever sends.
		isShared := announcement.Object.Maker() == nil && slices.ContainsFunc(m.On(announcement.Object, trace.Send), func(other *trace.Op) bool {
			return !announcement.Thread.Has(other.IsCopy)
		})
		return Filter(m.On(announcement.Object, trace.Recv), func(recv *trace.Op) bool { return !isShared || !recv.Choice().Repeats() })
	}
	isTold := func(release *trace.Op) bool { return told[release] || release.Kind == trace.Send }
	others := Filter(m.Near(announcement, trace.Close, trace.Cancel), func(release *trace.Op) bool {
		return !isTold(release) && !m.Excludes(release, announcement).Found() && !m.onlyAfterWait(release)
	})
	if len(others) > 0 || announcement.Kind == trace.Cancel && m.ReleasedUnseen(announcement.Object) {
		return nil
	}
	waits := m.On(announcement.Object, trace.Recv)
	if m.IsSignal(announcement.Object) {
		return waits
	}
	// On a channel that carries values, only finding it closed shows anything.
	var closed []*trace.Op
	for _, t := range ThreadsOf(waits) {
		closed = append(closed, Filter(t.Ops, func(op *trace.Op) bool { return m.Notices(op).MayBe(announcement.Object) })...)
	}
	return append(closed, Filter(waits, func(wait *trace.Op) bool { return wait.Select == nil && len(wait.Loops()) == 0 })...)
}

// onlyAfterWait reports whether release comes after its own thread has seen the signal, as a deferred cancel does.
func (m *Model) onlyAfterWait(release *trace.Op) bool {
	return release.Kind == trace.Cancel && release.Deferred() && release.Thread == release.Object.Maker() &&
		!slices.ContainsFunc(m.On(release.Object, trace.Recv), func(wait *trace.Op) bool { return wait.Thread != release.Thread })
}

// waitsUnseen reports whether op waits by means that the model does not follow, such as a condition variable.
func (m *Model) waitsUnseen(op *trace.Op) bool {
	if op.Kind == trace.Wait {
		return m.IsExposed(op.Object, 0)
	}
	return op.Calls(known.JoinWords) && m.SignalArg(op) == nil
}

// Members returns the threads that a Wait waits for.
func (m *Model) Members(wait *trace.Op) []*trace.Thread {
	members := ThreadsOf(m.Near(wait, trace.Done))
	for _, spawn := range m.Near(wait, trace.Spawn) {
		members = append(members, spawn.Child)
	}
	return members
}

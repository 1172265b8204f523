package model

import (
	"cmp"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// A ReaderExit is a way for a thread to stop reading a channel while a sender may still be at work.
type ReaderExit struct {
	trace.Omission
	// Owns is set if the reader started the sender, or made the channel.
	Owns bool
	// Waits is set if the reader has not left, but waits for the sender before it reads.
	Waits bool
}

var (
	readerStays  = verdict.Safe.Reason("reader-stays", "{who} goes on reading for as long as the sender is at work")
	readerCounts = verdict.Unjudged.Reason("reader-keeps-track", "{who} chooses which channel to read as it goes")
)

// readerExit returns the way for reader to stop reading after the fewest values, or the reason why there is none.
func (m *Model) readerExit(s *Stranding, reader *trace.Thread, joins trace.Match) (ReaderExit, Evidence) {
	reads := Filter(s.Readers, func(op *trace.Op) bool { return op.Thread == reader })
	isRead, ch := Among(reads), reads[0].Object
	if _, isSwitched := reads[0].Channel().(*ssa.Phi); isSwitched && len(reads[0].Loops()) > 0 {
		return ReaderExit{}, Evidence{readerCounts, reads[0]}
	}
	spawn := s.Send.Thread.SpawnIn(reader)
	if slices.ContainsFunc(reads, func(read *trace.Op) bool { return read.Object.Collection() != nil }) {
		return m.exitAmongMany(s, reads, spawn)
	}
	if spawn != nil && len(s.Readers) == len(reads) {
		if wait := m.waitBeforeReading(s.Send, trace.Path{From: spawn, Keep: ch}, isRead, joins); wait != nil {
			return ReaderExit{Omission: trace.Omission{Branch: wait}, Owns: true, Waits: true}, Evidence{}
		}
	}
	// A method that reads a field may be called again, unless it is the one that runs its receiver.
	isFinal := reader.Role != trace.Entry || ch.Maker() != nil || ch.Field == nil ||
		known.StartWords.In(reader.Frame.Func.Name()) || m.runsUntilCancelled(reader.Frame.Func)
	owns := spawn != nil && isFinal || ch.Maker() == reader

	paths := readersPaths(reads[0], m.cueOf(s.Send, reader))
	paths.Avoid = func(op *trace.Op) bool {
		outlastsSender := !isRead(op) && joins(op) && !m.isOneOfMany(op, s.Send)
		return outlastsSender || op.Kind == trace.Branch && (m.Notices(op) == ch || endsBatch(op, reads, spawn))
	}
	why := Evidence{readerStays, reads[0]}
	omissions := Filter(paths.Omissions(isRead), func(o trace.Omission) bool {
		// A receive that follows on some paths may be a drain which knows when it is needed.
		if drains := !isRead(o.Branch) && (trace.Path{From: o.Branch, Keep: ch}).Meets(isRead); drains || !m.leavesEarly(o.Branch, s, isRead, owns) {
			return false
		}
		feasible, related := m.Feasible(o.Branch, s.Send)
		why = cmp.Or(related, why)
		return feasible
	})
	if len(omissions) == 0 {
		return ReaderExit{}, why
	}
	// A timeout or cancellation explains more than some error on the way.
	best := slices.IndexFunc(omissions, func(o trace.Omission) bool { return o.Done == omissions[0].Done && o.Branch.Select != nil })
	return ReaderExit{Omission: omissions[max(best, 0)], Owns: owns}, Evidence{}
}

// endsBatch reports whether branch ends the counted loop that reads what one round of an outer loop has spawned.
// The reader could read again in the next round, but it owes this one nothing.
func endsBatch(branch *trace.Op, reads []*trace.Op, spawn *trace.Op) bool {
	return spawn != nil && isLoopTest(branch) && !branch.Cond.Holds() && slices.ContainsFunc(reads, func(read *trace.Op) bool {
		loops, next := read.Loops(), branch.Instr.Block().Succs
		return len(loops) > 1 && !loops[0].Has(spawn) && loops[1].Has(spawn) &&
			loops[0].Frame == branch.Frame && loops[0].Contains(next[0]) && !loops[0].Contains(next[1])
	})
}

// exitAmongMany is readerExit for a reader that takes its channels from a collection. It is not known
// which of them it has read, but if it started their senders and leaves its loop on an error, some are left.
func (m *Model) exitAmongMany(s *Stranding, reads []*trace.Op, spawn *trace.Op) (ReaderExit, Evidence) {
	read := reads[0]
	if len(s.Readers) == 1 && spawn != nil && spawn.Repeats() && read.Repeats() && s.Send.Object.Maker() == read.Thread {
		for _, o := range (trace.Path{From: read}).Omissions(read.Is) {
			if Fails(o.Branch) && m.IsFeasible(o.Branch, s.Send) {
				return ReaderExit{Omission: trace.Omission{Branch: o.Branch, Return: o.Return}, Owns: true}, Evidence{}
			}
		}
	}
	return ReaderExit{}, Evidence{readerCounts, read}
}

// cueOf returns the operation with which reader sets send going, or nil if it does not start the sender.
// That is the spawn, unless the sender only answers a request.
func (m *Model) cueOf(send *trace.Op, reader *trace.Thread) *trace.Op {
	spawn := send.Thread.SpawnIn(reader)
	if spawn == nil {
		return nil
	}
	for _, take := range send.Before(trace.OfKind(trace.Recv), nil) {
		requests := Filter(m.On(take.Object, trace.Send), func(request *trace.Op) bool { return request.Thread == reader })
		if len(requests) == 1 && len(requests[0].Loops()) == 0 && send.AlwaysAfter(take.Is) {
			return requests[0]
		}
	}
	return spawn
}

// readersPaths begins at the reader's cue to the sender. If there is none, they begin just
// before its first read, since it may come and go before there is anything to read.
func readersPaths(first, cue *trace.Op) trace.Path {
	from := cmp.Or(cue, first.Select)
	if from == nil {
		from = cmp.Or(first.Before(func(*trace.Op) bool { return true }, nil)...)
	}
	if from == nil {
		return trace.Path{Thread: first.Thread}
	}
	return trace.Path{From: from, Keep: first.Object}
}

// waitBeforeReading returns a Wait for the sender, or a start that waits for a free place in its group,
// that comes before the reads on one of the paths; or nil.
func (m *Model) waitBeforeReading(send *trace.Op, paths trace.Path, isRead, joins trace.Match) *trace.Op {
	wait := m.Avoiding(paths, isRead, send).To(func(op *trace.Op) bool {
		return op.Kind == trace.Wait && joins(op) && !op.Object.Origins().Exposed(flow.Any) || op == paths.From && isLimited(op)
	})
	if wait == nil || !(trace.Path{From: wait, Keep: paths.Keep}).Meets(isRead) {
		return nil
	}
	return wait
}

// isLimited reports whether spawn starts a goroutine in a group that lets only a fixed number run at once.
func isLimited(spawn *trace.Op) bool {
	return spawn.Child.Group != nil && spawn.AlwaysAfter(func(op *trace.Op) bool {
		return op.Kind == trace.Call && op.Object == spawn.Child.Group && op.Summary().Effect == known.Limit &&
			Evaluate(op.Args()[1]).IsConstant() && Evaluate(op.Args()[1]).N > 0 && !Trips(spawn.Loops()[0]).IsConstant()
	})
}

// leavesEarly reports whether a reader that takes branch leaves a sender behind, if it can take it at all.
func (m *Model) leavesEarly(branch *trace.Op, s *Stranding, isRead trace.Match, owns bool) bool {
	send := s.Send
	spawn := send.Thread.SpawnIn(branch.Thread)
	isOtherCase := slices.ContainsFunc(branch.OtherCases(), isRead)
	switch {
	case m.WaitsForSignal(branch) && !m.firesDuring(send, branch.Object), m.releases(branch, send):
		return false
	case !owns && branch.Thread.Role != trace.Goroutine:
		// It may be called again, so only a signal that stays fired keeps it away.
		return isOtherCase && branch.Kind == trace.Recv &&
			(m.IsOwnSignal(branch.Object) || m.meansToLeaveOn(send, branch) || isPromise(send) || m.AwaitsCancellation(branch, branch.Thread.Frame))
	case branch == spawn:
		return true
	case isRead(branch):
		return spawn != nil || owns && s.Sends.IsConstant()
	case branch.Select != nil && spawn != nil:
		return true
	case branch.Kind != trace.Branch:
		return m.WaitsForSignal(branch) && (isOtherCase || branch.Thread.Role == trace.Goroutine) ||
			isOtherCase && (owns || branch.Kind == trace.Recv && s.Capacity.IsZero())
	case m.mayFindLastValue(branch, send):
		return false
	}
	hasBegunReading := s.Channel.Maker() != nil && len(branch.Before(isRead, nil)) > 0
	return spawn != nil || branch.DependsOn(trace.Ending) || hasBegunReading || DiesSilently(branch)
}

// isPromise reports whether send is the one answer of a goroutine, which a caller who gives up on it has no reason to ask for again.
func isPromise(send *trace.Op) bool {
	return send.Thread.Role == trace.Goroutine && send.Select == nil && !send.Repeats() && !send.Thread.Spawn.Repeats()
}

// meansToLeaveOn reports whether the sender is in a loop that leaves on a context, and a caller who reads gives up on one too.
// That caller does not come back once the program winds down.
func (m *Model) meansToLeaveOn(send, gaveUp *trace.Op) bool {
	return known.IsContext(gaveUp.Object.Type()) && send.Select == nil && len(send.Loops()) > 0 && send.Thread.Has(func(op *trace.Op) bool {
		return op.Kind == trace.Recv && known.IsContext(op.Object.Type()) && op.Select != nil && send.Loops()[0].Has(op.Select) &&
			!(trace.Path{From: op}).Reaches(send)
	})
}

// DiesSilently reports whether a goroutine leaves its loop on an error, and ends without telling anyone.
func DiesSilently(branch *trace.Op) bool {
	if branch.Thread.Role != trace.Goroutine || !branch.DependsOn(trace.Failure) || branch.Cond.IsZero() || len(branch.Loops()) == 0 {
		return false
	}
	tells := trace.OfKind(trace.Call, trace.Store, trace.Put, trace.Delete, trace.Send, trace.Close, trace.Cancel, trace.Done, trace.Spawn, trace.Hidden)
	return branch.Thread.Group == nil && !(trace.Path{From: branch}).Meets(func(op *trace.Op) bool {
		return tells(op) && !isTally(op)
	})
}

// isTally reports whether op adds one to a count, which tells another thread nothing of what has happened.
func isTally(op *trace.Op) bool { return op.Kind == trace.Store && counted(op, 0) == 1 }

// releases reports whether a reader leaves on another case of the send's select, or goes on from branch to fire one.
func (m *Model) releases(branch, send *trace.Op) bool {
	return slices.ContainsFunc(Filter(send.OtherCases(), m.WaitsForSignal), func(escape *trace.Op) bool {
		signal := escape.Object
		return m.IsOwnSignal(signal) && signal.MayBe(branch.Object) || (trace.Path{From: branch}).Meets(trace.Does(trace.Close, signal))
	})
}

// mayFindLastValue reports whether a branch looks only at a value from a lone sender on the same channel, which may know that it was its last.
func (m *Model) mayFindLastValue(branch, send *trace.Op) bool {
	if !branch.DependsOn(trace.Message) || branch.DependsOn(trace.Settings|trace.Outcome) {
		return false
	}
	fromSender := func(op *trace.Op) bool {
		return op.Kind == trace.Recv && slices.Contains(ThreadsOf(m.On(op.Object, trace.Send)), send.Thread)
	}
	return len(ThreadsOf(m.Near(send, trace.Send))) == 1 && !m.Multiple(send.Thread, send.Object) && len(branch.Before(fromSender, nil)) > 0
}

// isOneOfMany reports whether join only hears from one of several senders.
func (m *Model) isOneOfMany(join, send *trace.Op) bool {
	return join.Kind == trace.Recv && m.Multiple(send.Thread, send.Object) &&
		slices.ContainsFunc(m.On(join.Object, trace.Send), func(op *trace.Op) bool { return op.Thread == send.Thread })
}

// firesDuring reports whether a signal can be given before send is over, for all that order and the owner's state allow.
func (m *Model) firesDuring(send *trace.Op, signal *trace.Object) bool {
	if m.ReleasedUnseen(signal) {
		return true
	}
	releases := oneCopy(send, m.Releases(signal), useOf)
	return slices.ContainsFunc(releases[:min(len(releases), maxCloses)], func(release *trace.Op) bool {
		if release.Thread == send.Thread && !m.Multiple(send.Thread, signal) && (send.Thread.Role != trace.Entry || signal.Maker() != nil) {
			return (trace.Path{From: release}).Reaches(send)
		}
		if release.Thread.Root() == send.Thread.Root() && !isGiven(signal) && m.Precedes(send, release).Found() {
			return false
		}
		if len(send.Held()) == 0 || len(m.GuardsAgainst(send.Choice(), release)) == 0 {
			return true
		}
		witness, _ := m.ReachesAfter(release, send)
		return witness != nil
	})
}

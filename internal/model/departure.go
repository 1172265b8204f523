package model

import (
	"cmp"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// A Departure is a way for a thread to stop reading a channel while a sender may still be at work.
type Departure struct {
	trace.Skip
	// Owns is set if the reader started the sender, or made the channel.
	Owns bool
	// Waits is set if the reader has not left, but waits for the sender before it reads.
	Waits bool
}

// departure returns the way for reader to stop reading after the fewest values.
func (m *Model) departure(s *Stranding, reader *trace.Thread, joins trace.Match) (Departure, bool) {
	reads := Filter(s.Readers, func(op *trace.Op) bool { return op.Thread == reader })
	isRead, ch := Among(reads), reads[0].Object
	if _, isSwitched := reads[0].Channel().(*ssa.Phi); isSwitched && len(reads[0].Loops()) > 0 {
		return Departure{}, false // the reader keeps track of what it expects
	}
	if slices.ContainsFunc(reads, func(read *trace.Op) bool { return read.Object.Collection() != nil }) {
		return Departure{}, false // it is not known which of the elements it has read
	}
	spawn := s.Send.Thread.SpawnIn(reader)
	if spawn != nil && len(s.Readers) == len(reads) {
		if wait := m.waitBeforeReading(trace.Path{From: spawn, Keep: ch}, isRead, joins); wait != nil {
			return Departure{Skip: trace.Skip{Turn: wait}, Owns: true, Waits: true}, true
		}
	}
	// A method that reads a field may be called again, unless it is the one that runs its receiver.
	isFinal := reader.Role != trace.Entry || ch.Maker() != nil || ch.Field == nil || known.StartWords.In(reader.Frame.Func.Name())
	owns := spawn != nil && isFinal || ch.Maker() == reader

	paths := readersPaths(reads[0], m.cueOf(s.Send, reader))
	paths.Avoid = func(op *trace.Op) bool {
		outlastsSender := !isRead(op) && joins(op) && !m.isOneOfMany(op, s.Send)
		return outlastsSender || op.Kind == trace.Branch && m.Notices(op) == ch
	}
	skips := Filter(paths.Skips(isRead), func(skip trace.Skip) bool {
		// A receive that follows on some paths may be a drain which knows when it is needed.
		drains := !isRead(skip.Turn) && (trace.Path{From: skip.Turn, Keep: ch}).Meets(isRead)
		return !drains && m.isDeparture(skip.Turn, s, isRead, owns)
	})
	if len(skips) == 0 {
		return Departure{}, false
	}
	// A timeout or cancellation explains more than some error on the way.
	best := slices.IndexFunc(skips, func(skip trace.Skip) bool { return skip.Done == skips[0].Done && skip.Turn.Select != nil })
	return Departure{Skip: skips[max(best, 0)], Owns: owns}, true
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

// waitBeforeReading returns a Wait for the sender that comes before the reads on one of the paths, or nil.
func (m *Model) waitBeforeReading(paths trace.Path, isRead, joins trace.Match) *trace.Op {
	wait := m.Bypass(paths, isRead).To(func(op *trace.Op) bool {
		return op.Kind == trace.Wait && joins(op) && !op.Object.Origins().Exposed(flow.Any)
	})
	if wait == nil || !(trace.Path{From: wait, Keep: paths.Keep}).Meets(isRead) {
		return nil
	}
	return wait
}

// isDeparture reports whether a reader can take turn while the sender is still at work.
func (m *Model) isDeparture(turn *trace.Op, s *Stranding, isRead trace.Match, owns bool) bool {
	send := s.Send
	spawn := send.Thread.SpawnIn(turn.Thread)
	isRival := slices.ContainsFunc(turn.Rivals(), isRead)
	switch {
	case m.WaitsForSignal(turn) && m.holdsOff(send, turn.Object), m.releases(turn, send):
		return false
	case !owns && turn.Thread.Role != trace.Goroutine:
		// It may be called again, so only a signal that stays fired keeps it away.
		return isRival && turn.Kind == trace.Recv && m.IsOwnSignal(turn.Object)
	case turn == spawn:
		return true
	case isRead(turn):
		return spawn != nil || owns && s.Sends.IsConstant()
	case turn.Select != nil && spawn != nil:
		return true
	case turn.Kind != trace.Branch:
		return isRival && (owns || m.WaitsForSignal(turn) || turn.Kind == trace.Recv && s.Capacity.IsZero())
	case !Believable(turn) || m.mayFindLastValue(turn, send):
		return false
	}
	hasBegunReading := send.Object.Maker() != nil && len(turn.Before(isRead, nil)) > 0
	return spawn != nil || turn.DependsOn(trace.Ending) || hasBegunReading || DiesSilently(turn)
}

// DiesSilently reports whether a goroutine leaves its loop on an error, and ends without telling anyone.
func DiesSilently(turn *trace.Op) bool {
	if turn.Thread.Role != trace.Goroutine || !turn.DependsOn(trace.Failure) || turn.Test.IsZero() || len(turn.Loops()) == 0 {
		return false
	}
	tells := trace.OfKind(trace.Call, trace.Store, trace.Send, trace.Close, trace.Cancel, trace.Done, trace.Spawn, trace.Hidden)
	return turn.Thread.Group == nil && !(trace.Path{From: turn}).Meets(tells)
}

// releases reports whether a reader leaves on another arm of the send's select, or goes on from turn to fire one.
func (m *Model) releases(turn, send *trace.Op) bool {
	return slices.ContainsFunc(Filter(send.Rivals(), m.WaitsForSignal), func(escape *trace.Op) bool {
		signal := escape.Object
		return m.IsOwnSignal(signal) && signal.MayBe(turn.Object) || (trace.Path{From: turn}).Meets(trace.Does(trace.Close, signal))
	})
}

// mayFindLastValue reports whether a branch looks only at a value from a lone sender, which may know that it was its last.
func (m *Model) mayFindLastValue(branch, send *trace.Op) bool {
	return branch.DependsOn(trace.Message) && !branch.DependsOn(trace.Settings|trace.Outcome) &&
		len(ThreadsOf(m.Near(send, trace.Send))) == 1 && !m.Multiple(send.Thread, send.Object)
}

// isOneOfMany reports whether join only hears from one of several senders.
func (m *Model) isOneOfMany(join, send *trace.Op) bool {
	return join.Kind == trace.Recv && m.Multiple(send.Thread, send.Object) &&
		slices.ContainsFunc(m.On(join.Object, trace.Send), func(op *trace.Op) bool { return op.Thread == send.Thread })
}

// holdsOff reports whether send makes a check under a lock without which the signal cannot be fired.
func (m *Model) holdsOff(send *trace.Op, signal *trace.Object) bool {
	firers := m.Firers(signal)
	recordsStop := func(op *trace.Op) bool { return op.Kind == trace.Store && SharedLock(send, op) != nil }
	return len(send.Held()) > 0 && len(firers) > 0 && len(m.Guards(send)) > 0 && All(firers, func(firer *trace.Op) bool {
		return SharedLock(send, firer) != nil || len(firer.Before(recordsStop, nil)) > 0
	})
}

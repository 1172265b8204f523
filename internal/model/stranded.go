package model

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// A Stranding shows how a send is left without a receiver.
type Stranding struct {
	Send *trace.Op
	// Readers are all the receives from the channel, and Departures say how each of their threads stops reading.
	Readers    []*trace.Op
	Departures []Departure
	Sends      Count
	Capacity   Count
}

// A Departure is a way for a thread to stop reading a channel while a sender may still be at work.
type Departure struct {
	trace.Skip
	// Owns is set if the reader started the sender, or made the channel.
	Owns bool
	// Waits is set if the reader has not left, but waits for the sender before it reads.
	Waits bool
}

// Stranded returns how send can find its channel full and nobody left to read it, or nil.
// It is in the model because a send that is stranded must not also be reported as something else.
func (m *Model) Stranded(send *trace.Op) *Stranding {
	ch := send.Object
	if ch.Origins().Exposed(flow.Receive) {
		return nil
	}
	s := &Stranding{Send: send, Readers: m.Distinct(send, trace.Recv), Capacity: m.Capacity(ch)}
	if s.Capacity.Unbounded || slices.Contains(ThreadsOf(s.Readers), send.Thread) {
		return nil
	}
	// A reader may be in code that was not laid out, and a callback may never be called.
	if len(s.Readers) == 0 && (len(ch.Origins().Receivers()) > 0 || send.Thread.IsCallback()) {
		return nil
	}
	s.Sends = m.sendsUpTo(s)
	room := s.room()
	if !s.Sends.Exceeds(room) {
		return nil
	}
	joins := m.Joins(send)
	for _, reader := range ThreadsOf(s.Readers) {
		departure, ok := m.departure(s, reader, joins)
		if !ok {
			return nil
		}
		s.Departures = append(s.Departures, departure)
		if departure.Done > 0 && m.Multiple(reader, ch) && departure.Turn.Kind != trace.Branch {
			return nil // one reader for each sender, perhaps
		}
		room = room.Plus(Count{N: int64(departure.Done)})
	}
	if !s.Sends.Exceeds(room) {
		return nil
	}
	return s
}

// room returns the capacity, less any part that follows the number of readers, which says nothing of the number of values.
func (s *Stranding) room() Count {
	room := s.Capacity
	for _, reader := range ThreadsOf(s.Readers) {
		if reader.Spawn == nil || len(reader.Spawn.Loops()) == 0 || len(s.Sends.Terms) == 0 {
			continue
		}
		pool := Trips(reader.Spawn.Loops()[0]).Terms
		room.Terms = Filter(room.Terms, func(term Term) bool { return !slices.Contains(pool, term) || slices.Contains(s.Sends.Terms, term) })
	}
	return room
}

// sendsUpTo returns how many values can be on their way at once, up to and including that of s.Send.
func (m *Model) sendsUpTo(s *Stranding) Count {
	send, ch := s.Send, s.Send.Object
	scope := send.Thread.Root()
	if frame, _ := ch.Definition(); frame.Thread != nil && send.Thread.Within(frame.Thread) {
		scope = frame.Thread
	}
	if ch.IsVague() {
		return Count{N: 1}
	}
	alone := !m.Multiple(send.Thread, ch)
	senders := Filter(m.On(ch, trace.Send), func(op *trace.Op) bool {
		isLater := alone && op.Thread == send.Thread && !(trace.Path{From: op, Keep: ch}).Reaches(send)
		return op == send || op.Object == ch && op.Select == nil && op.Thread.Within(scope) && !isLater && (op.Thread == send.Thread || send.Thread.Role != trace.Entry)
	})
	readers := ThreadsOf(s.Readers)
	// Sends do not pile up across a receive, nor across a request for the next one.
	// With a buffer, a loop that looks for the last answer before it asks again is taken to ask only once.
	rest := func(op *trace.Op) bool {
		if slices.Contains(s.Readers, op) || !s.Capacity.IsZero() && slices.ContainsFunc(op.Arms, func(arm *trace.Op) bool { return slices.Contains(s.Readers, arm) }) {
			return true
		}
		if op.Kind != trace.Recv || op.Thread != send.Thread {
			return false
		}
		requests := m.On(op.Object, trace.Send)
		room := m.Capacity(op.Object)
		return len(requests) > 0 && room.IsConstant() && room.N <= 1 && All(requests, func(request *trace.Op) bool { return slices.Contains(readers, request.Thread) })
	}
	return m.Tally(scope, senders, ch, rest)
}

// departure returns the way for reader to stop reading after the fewest values.
func (m *Model) departure(s *Stranding, reader *trace.Thread, joins trace.Match) (Departure, bool) {
	send := s.Send
	reads := Filter(s.Readers, func(op *trace.Op) bool { return op.Thread == reader })
	isRead, ch := Among(reads), reads[0].Object
	if _, isSwitched := reads[0].Channel().(*ssa.Phi); isSwitched && len(reads[0].Loops()) > 0 {
		return Departure{}, false // the reader keeps track of what it expects
	}
	spawn := send.Thread.SpawnIn(reader)
	from := trace.Path{From: spawn, Thread: reader, Keep: ch, Avoid: func(op *trace.Op) bool {
		return !isRead(op) && joins(op) && !m.isOneOfMany(op, send) || m.Notices(op) == ch && op.Kind == trace.Branch
	}}
	if spawn == nil { // the reader may have come and gone before there was anything to read
		from.From = reads[0].Choice()
		if from.From == reads[0] {
			from.From = firstOr(reads[0].Before(func(*trace.Op) bool { return true }, nil))
		}
		if from.From == nil {
			from.Keep = nil
		}
	}
	// A method that reads a field may be called again, unless it is the one that runs its receiver.
	isFinal := reader.Role != trace.Entry || ch.Maker() != nil || ch.Field == nil || known.StartWords.In(reader.Frame.Func.Name())
	owns := spawn != nil && isFinal || ch.Maker() == reader
	if spawn != nil && len(s.Readers) == len(reads) {
		isJoin := func(op *trace.Op) bool {
			return op.Kind == trace.Wait && joins(op) && !op.Object.Origins().Exposed(flow.Any)
		}
		if wait := m.Bypass(trace.Path{From: spawn, Keep: ch}, isRead).To(isJoin); wait != nil && (trace.Path{From: wait, Keep: ch}).To(isRead) != nil {
			return Departure{Skip: trace.Skip{Turn: wait}, Owns: true, Waits: true}, true
		}
	}
	skips := Filter(from.Skips(isRead), func(skip trace.Skip) bool {
		// A receive that follows on some paths may be a drain which knows when it is needed.
		drains := !isRead(skip.Turn) && (trace.Path{From: skip.Turn, Keep: ch}).To(isRead) != nil
		return !drains && m.isDeparture(skip.Turn, s, isRead, spawn != nil, owns)
	})
	if len(skips) == 0 {
		return Departure{}, false
	}
	// A timeout or cancellation explains more than some error on the way.
	best := slices.IndexFunc(skips, func(skip trace.Skip) bool { return skip.Done == skips[0].Done && skip.Turn.Select != nil })
	return Departure{Skip: skips[max(best, 0)], Owns: owns}, true
}

func firstOr(ops []*trace.Op) *trace.Op {
	if len(ops) == 0 {
		return nil
	}
	return ops[0]
}

// isOneOfMany reports whether join only hears from one of several senders.
func (m *Model) isOneOfMany(join, send *trace.Op) bool {
	return join.Kind == trace.Recv && m.Multiple(send.Thread, send.Object) &&
		slices.ContainsFunc(m.On(join.Object, trace.Send), func(op *trace.Op) bool { return op.Thread == send.Thread })
}

// isDeparture reports whether a reader can take turn while the sender is still at work.
func (m *Model) isDeparture(turn *trace.Op, s *Stranding, isRead trace.Match, started, owns bool) bool {
	send := s.Send
	isRival := slices.ContainsFunc(turn.Rivals(), isRead)
	if m.WaitsForSignal(turn) && m.holdsOff(send, turn.Object) {
		return false
	}
	if !owns && turn.Thread.Role != trace.Goroutine {
		// It may be called again, so only a signal that stays fired keeps it away.
		return isRival && turn.Kind == trace.Recv && m.IsOwnSignal(turn.Object)
	}
	switch {
	case turn == send.Thread.SpawnIn(turn.Thread):
		return true
	case isRead(turn):
		return started || owns && s.Sends.IsConstant()
	case turn.Kind != trace.Branch:
		return turn.Select != nil && started || isRival && (owns || m.WaitsForSignal(turn) || turn.Kind == trace.Recv && s.Capacity.IsZero())
	case !Believable(turn):
		return false
	}
	// A lone sender may know that it has sent its last value, from the value itself.
	basis := turn.Test.Basis()
	if basis&trace.Message != 0 && basis&(trace.Settings|trace.Outcome) == 0 && len(ThreadsOf(m.Near(send, trace.Send))) == 1 && !m.Multiple(send.Thread, send.Object) {
		return false
	}
	return started || basis&trace.Ending != 0 || send.Object.Maker() != nil && len(turn.Before(isRead, nil)) > 0
}

// holdsOff reports whether send makes a check under a lock without which the signal cannot be fired.
func (m *Model) holdsOff(send *trace.Op, signal *trace.Object) bool {
	firers := m.Firers(signal)
	return len(send.Held()) > 0 && len(firers) > 0 && len(m.Guards(send)) > 0 && All(firers, func(firer *trace.Op) bool {
		return SharedLock(send, firer) != nil || len(firer.Before(func(op *trace.Op) bool { return op.Kind == trace.Store && SharedLock(send, op) != nil }, nil)) > 0
	})
}

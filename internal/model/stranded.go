package model

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// A Stranding shows how a send is left without a receiver.
type Stranding struct {
	Send *trace.Op
	// Channel is the object of Send, or one of the channels that it can be.
	Channel *trace.Object
	// Readers are all the receives from the channel, and Exits say how each of their threads stops reading.
	Readers  []*trace.Op
	Exits    []ReaderExit
	Sends    Count
	Capacity Count
}

var (
	hasRoom     = verdict.Safe.Reason("has-room", "the buffer of {name}, and the receives that are certain, take every value")
	readsItself = verdict.Unjudged.Reason("reads-it-itself", "{who} both sends on {name} and receives from it")
	unknownRoom = verdict.Unjudged.Reason("unknown-buffer", "the size of the buffer of {name} is not known")
)

// Stranded returns how send can find its channel full and nobody left to read it, or else the reason why not.
// It is in the model because a send that is stranded must not also be reported as something else.
func (m *Model) Stranded(send *trace.Op) (*Stranding, Evidence) {
	s, why := m.strandedOnAll(send)
	if s == nil && send.Object.Maker() == nil && len(send.Object.Origins()) > 1 {
		s = m.strandedReply(send)
	}
	return s, why
}

// strandedReply judges, one by one, the channels that callers make for an answer and that they alone read.
func (m *Model) strandedReply(send *trace.Op) *Stranding {
	for _, made := range m.Near(send, trace.Make) {
		ch := made.Object
		s := &Stranding{Send: send, Channel: ch, Readers: m.On(ch, trace.Recv), Sends: Count{N: 1}, Capacity: m.Capacity(ch)}
		isMakers := func(read *trace.Op) bool { return read.Object == ch && read.Thread == made.Thread }
		if !s.Capacity.IsZero() || ch.Origins().Exposed(flow.Receive) || made.Thread == send.Thread || len(s.Readers) == 0 || !All(s.Readers, isMakers) {
			continue
		}
		if exit, why := m.readerExit(s, made.Thread, m.Joins(send)); !why.Found() && exit.Done == 0 {
			s.Exits = []ReaderExit{exit}
			return s
		}
	}
	return nil
}

// strandedOnAll judges a send by the readers and the largest buffer of all the channels that it can be on.
func (m *Model) strandedOnAll(send *trace.Op) (*Stranding, Evidence) {
	ch := send.Object
	if ch.Origins().Exposed(flow.Receive) {
		return nil, Evidence{Escapes, send}
	}
	s := &Stranding{Send: send, Channel: ch, Readers: m.Distinct(send, trace.Recv), Capacity: m.Capacity(ch)}
	switch {
	case s.Capacity.Unbounded:
		return nil, Evidence{unknownRoom, send}
	case slices.Contains(ThreadsOf(s.Readers), send.Thread):
		return nil, Evidence{readsItself, send}
	case len(s.Readers) == 0 && len(ch.Origins().Receivers()) > 0 && !m.areAllElsewhere(ch): // in code that is not laid out
		return nil, Evidence{Escapes, send}
	case len(s.Readers) == 0 && send.Thread.IsCallback():
		return nil, Evidence{inCallback, send}
	}
	s.Sends = m.sendsUpTo(s)
	room := s.room()
	if !s.Sends.Exceeds(room) {
		return nil, Evidence{hasRoom, send}
	}
	joins := m.Joins(send)
	for _, reader := range ThreadsOf(s.Readers) {
		exit, why := m.readerExit(s, reader, joins)
		if why.Found() {
			return nil, why
		}
		s.Exits = append(s.Exits, exit)
		if exit.Done > 0 && m.Multiple(reader, ch) && exit.Branch.Kind != trace.Branch {
			return nil, Evidence{hasRoom, send} // one reader for each sender, perhaps
		}
		if isCalledAgain := send.Thread.Role == trace.Entry && ch.Field != nil; !isCalledAgain || !DiesSilently(exit.Branch) {
			room = room.Plus(Count{N: int64(exit.Done)})
		}
	}
	if !s.Sends.Exceeds(room) {
		return nil, Evidence{hasRoom, send}
	}
	return s, Evidence{}
}

// areAllElsewhere reports whether ch is one particular channel, and every receive that may be from it is seen to be from others.
func (m *Model) areAllElsewhere(ch *trace.Object) bool {
	return ch.Maker() != nil && All(ch.Origins().Receivers(), func(recv ssa.Instruction) bool {
		return len(m.indexed().byInstr[recv]) > 0 && !slices.ContainsFunc(slices.Collect(ch.Maker().Root().Family()), func(t *trace.Thread) bool { return t.Has((*trace.Op).Hides) })
	})
}

// room returns the capacity, less any part that says nothing of the number of values: a setting, or the number of readers.
func (s *Stranding) room() Count {
	room := s.Capacity
	if s.Sends.Unbounded && !slices.ContainsFunc(s.Send.Conditions(), func(cond *trace.Op) bool { return cond.DependsOn(trace.Ending) && cond.Cond.Receive() != nil }) {
		room.Terms = Filter(room.Terms, func(term Term) bool { return term.Length || term.Object.Field == nil })
	}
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
	if ch.IsDetached() {
		return Count{N: 1}
	}
	scope := send.Thread.Root()
	if frame, _ := ch.Definition(); frame.Thread != nil && send.Thread.Within(frame.Thread) {
		scope = frame.Thread
	}
	if jobs, ok := m.jobsOf(send); ok && !jobs.Exceeds(s.Capacity) {
		return jobs
	}
	alone := !m.Multiple(send.Thread, ch)
	competes := func(op *trace.Op) bool {
		if op.Object != ch || op.Select != nil || !op.Thread.Within(scope) {
			return false
		}
		if op.Thread != send.Thread {
			return send.Thread.Role != trace.Entry
		}
		return !alone || (trace.Path{From: op, Keep: ch}).Reaches(send)
	}
	senders := Filter(m.On(ch, trace.Send), Either(send.Is, competes))
	return m.Tally(scope, senders, ch, func(op *trace.Op) bool { return m.makesRoom(op, s) })
}

// jobsOf returns how many jobs there are, if send answers each job of a range over a local channel once.
func (m *Model) jobsOf(send *trace.Op) (Count, bool) {
	for _, cond := range send.Conditions() {
		if !cond.DependsOn(trace.Ending) || cond.Cond.Receive() == nil || cond.Cond.IsZero() {
			continue
		}
		take := cond.Cond.Receive()
		jobs, offers := take.Object, m.On(take.Object, trace.Send)
		areInSight := jobs.Maker() != nil && !jobs.Origins().Exposed(flow.Fire) && len(offers) > 0 &&
			All(offers, func(offer *trace.Op) bool { return offer.Object == jobs })
		if areInSight && !(trace.Path{From: send, Avoid: take.Is}).Reaches(send) {
			return m.Tally(jobs.Maker(), offers, jobs, nil), true
		}
	}
	return Count{}, false
}

// makesRoom reports whether sends do not pile up across op: it is a receive, or takes a reader's request for the next value.
// With a buffer, a loop that looks for the last answer before it asks again is taken to ask only once.
func (m *Model) makesRoom(op *trace.Op, s *Stranding) bool {
	isRead := func(op *trace.Op) bool { return slices.Contains(s.Readers, op) }
	if isRead(op) || !s.Capacity.IsZero() && slices.ContainsFunc(op.Cases, isRead) {
		return true
	}
	if op.Kind != trace.Recv || op.Thread != s.Send.Thread {
		return false
	}
	requests, queue, readers := m.On(op.Object, trace.Send), m.Capacity(op.Object), ThreadsOf(s.Readers)
	return len(requests) > 0 && queue.IsConstant() && queue.N <= 1 && All(requests, func(request *trace.Op) bool {
		return slices.Contains(readers, request.Thread) || !s.Capacity.IsZero() && m.alsoTells(request, readers)
	})
}

// alsoTells reports whether the maker of a request goes on to send to one of the readers, which so learns that an answer is due.
func (m *Model) alsoTells(request *trace.Op, readers []*trace.Thread) bool {
	return (trace.Path{From: request}).Meets(func(notice *trace.Op) bool {
		return notice.Kind == trace.Send && notice.Frame == request.Frame && !notice.Object.MayBe(request.Object) &&
			slices.ContainsFunc(m.On(notice.Object, trace.Recv), func(take *trace.Op) bool { return slices.Contains(readers, take.Thread) })
	})
}

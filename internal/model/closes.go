package model

import (
	"cmp"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// maxCloses bounds the closes of one channel that are tried against an operation. Those with the fewest locks go first.
const maxCloses = 6

// maxCloseCopies bounds the ways to reach one close that are tried.
const maxCloseCopies = 3

// A Clash is a run in which a send or a close finds its channel closed.
type Clash struct {
	Close *trace.Op
	*Witness
}

var (
	neverClosed  = verdict.Safe.Reason("no-other-close", "nothing else in sight closes {name}")
	otherChannel = verdict.Unjudged.Reason("maybe-another-channel", "it is not known that {who} closes this very channel")
	inCallback   = verdict.Unjudged.Reason("unseen-schedule", "nothing is known of when, or whether, unseen code runs {who}")
	recovered    = verdict.Safe.Reason("recovered", "{who} recovers from the panic on purpose")
)

// Clashes returns the runs in which op, a send or a close, comes after a close of its channel: one for each
// close that Order and Reaches allow. Without any, it returns the reason that is the least reassuring.
func (m *Model) Clashes(op *trace.Op) ([]Clash, Evidence) {
	closes := m.closesFor(op)
	if len(closes) > 0 && m.Recovers(op) {
		return nil, Evidence{recovered, op}
	}
	var clashes []Clash
	var why Evidence
	for _, closing := range closes {
		witness, reason := m.clash(closing, op)
		if witness != nil {
			clashes = append(clashes, Clash{closing, witness})
		} else if !why.Found() || reason.Reason.Level < why.Reason.Level {
			why = reason
		}
	}
	return clashes, cmp.Or(why, Evidence{neverClosed, op})
}

// closesFor returns the closes to try against op: a few ways to reach each one, those under op's own entry first.
func (m *Model) closesFor(op *trace.Op) []*trace.Op {
	var chosen []*trace.Op
	for _, isOwn := range []bool{true, false} {
		copies, room := map[ssa.Instruction][]use{}, maxCloses
		for _, closing := range m.closesOf(op.Object) {
			if room == 0 {
				break
			}
			seen := copies[closing.Instr]
			if (closing.Thread.Root() == op.Thread.Root()) != isOwn ||
				closing != op && len(seen) >= maxCloseCopies || !isOwn && slices.Contains(seen, useOf(closing)) {
				continue
			}
			copies[closing.Instr], chosen, room = append(seen, useOf(closing)), append(chosen, closing), room-1
		}
	}
	if op.Kind == trace.Close && !slices.Contains(chosen, op) {
		chosen = append(chosen, op)
	}
	return chosen
}

// A fieldKey is a field, and the field that holds its struct, if one does.
type fieldKey struct{ field, owner *types.Var }

// closesOf returns the closes of a channel, in the order in which they are worth trying. Those of a field are sorted only once.
func (m *Model) closesOf(ch *trace.Object) []*trace.Op {
	var key fieldKey
	if ch.Field != nil {
		key = fieldKey{ch.Field, ch.Owner.Field}
		if closes, ok := m.closes[key]; ok {
			return closes
		}
	}
	closes := m.On(ch, trace.Close)
	slices.SortStableFunc(closes, func(a, b *trace.Op) int { return cmp.Or(len(a.Held())-len(b.Held()), a.Depth()-b.Depth()) })
	if ch.Field != nil {
		m.closes[key] = closes
	}
	return closes
}

func (m *Model) clash(closing, op *trace.Op) (*Witness, Evidence) {
	isOneEntry := closing.Thread.Root() == op.Thread.Root()
	switch {
	case op.Kind == trace.Send && !isOneEntry && snapshotLock(op, closing) != nil:
		return &Witness{Calls: []*trace.Thread{op.Thread.Root(), closing.Thread.Root()}, Overlap: true, Check: snapshotLock(op, closing), Raced: true}, Evidence{}
	case m.isInReplacedFunc(op), op == closing && (isInListedFunc(op) || isNilUnlessRenewed(op)), m.isAskedUnderLock(closing, op):
		return nil, Evidence{Guarded, nil}
	case !m.isSameChannel(closing, op), !isOneEntry && m.isJudgedElsewhere(op, closing):
		return nil, Evidence{otherChannel, closing}
	case op.Thread != closing.Thread && hasUnseenSchedule(op, closing):
		return nil, Evidence{inCallback, op}
	}
	// Within one run, Order decides. What it allows only in another call is left to Reaches.
	order := m.Excludes(op, closing)
	if !order.Found() && op != closing && (op.Kind == trace.Send || op.Thread != closing.Thread) {
		order = m.Precedes(op, closing)
	}
	if order.Reason == joined && !isOneEntry && op.Thread.Role == trace.Entry {
		// A join covers the calls that are under way, and not one that begins afterwards.
		if witness, _ := m.search(closing, op, false); witness != nil && !witness.Overlap && !witness.Raced {
			return witness, Evidence{}
		}
	}
	if order.Found() && (!isOneEntry || op.Thread != closing.Thread && order.Reason == joined || order.Reason == underOnce || !isGiven(op.Object)) {
		return nil, order
	}
	witness, why := m.search(closing, op, order.Found())
	return witness, cmp.Or(why, order)
}

// snapshotLock returns the lock under which a sender has copied its channel out of a map, and under which the closer takes it out; or nil.
func snapshotLock(send, closing *trace.Op) *trace.Op {
	if from := send.Object.Collection(); from == nil || from.Field != nil || len(send.Held()) > 0 {
		return nil
	}
	removes := func(op *trace.Op) bool {
		return op.Kind == trace.Delete && op.Object.Field != nil && op.Object.Origins().Content().Meets(send.Object.Origins())
	}
	if !closing.Thread.Has(removes) || len(send.Before(removes, nil)) > 0 { // a sender that takes it out has it alone
		return nil
	}
	return cmp.Or(send.Before(func(op *trace.Op) bool {
		return op.Kind == trace.Lock && slices.ContainsFunc(closing.Held(), func(lock *trace.Op) bool { return Contend(op, lock) })
	}, nil)...)
}

// isAskedUnderLock reports whether a goroutine closes only on a request, which is made under a lock that op holds.
func (m *Model) isAskedUnderLock(closing, op *trace.Op) bool {
	return len(op.Held()) > 0 && slices.ContainsFunc(closing.Conditions(), func(cond *trace.Op) bool {
		if cond.Kind != trace.Recv {
			return false
		}
		requests := m.On(cond.Object, trace.Send)
		return len(requests) > 0 && All(requests, func(request *trace.Op) bool { return SharedLock(op, request) != nil })
	})
}

// isInReplacedFunc reports whether op is reached through a function variable that its own thread writes, which is a guard too.
func (m *Model) isInReplacedFunc(op *trace.Op) bool {
	for f := range op.Sites() {
		if f.Site != nil && !f.Site.Common().IsInvoke() {
			if variable := f.Caller.Resolve(f.Site.Common().Value); variable.IsVariable() && m.Changes(op.Thread, variable) {
				return true
			}
		}
	}
	return false
}

// isInListedFunc reports whether op is reached through a function that is taken from a collection, so that each round calls another.
func isInListedFunc(op *trace.Op) bool {
	for f := range op.Sites() {
		if f.Site != nil && !f.Site.Common().IsInvoke() && f.Caller.Resolve(f.Site.Common().Value).Root().Collection() != nil {
			return true
		}
	}
	return false
}

// isNilUnlessRenewed reports whether op tests its channel for nil, in a loop that gets a new one in some rounds only.
func isNilUnlessRenewed(op *trace.Op) bool {
	isTested := slices.ContainsFunc(op.Conditions(), func(cond *trace.Op) bool {
		return cond.Kind == trace.Branch && cond.Cond.Subject() == op.Object
	})
	return isTested && slices.ContainsFunc(slices.Collect(op.Chain()), func(link *trace.Op) bool {
		return slices.ContainsFunc(link.Loops(), func(loop trace.Loop) bool { return loop.Renews(op.Object) })
	})
}

// hasUnseenSchedule reports whether op is in a callback, of which it is not known that it can run after closing.
func hasUnseenSchedule(op, closing *trace.Op) bool {
	if op.Kind == trace.Close {
		return op.Thread.IsCallback() && !IsCalledAgain(op.Thread) || closing.Thread.IsCallback() && !IsCalledAgain(closing.Thread) ||
			inCopiesOfCallback(op, closing)
	}
	// The locks under which a callback runs cannot be seen.
	return op.Thread.IsCallback() || closing.Thread.IsCallback() && len(op.Held()) > 0 && SharedLock(op, closing) == nil
}

// inCopiesOfCallback reports whether two operations are under two layouts of one callback, which is given to several calls.
// That is no sign that it runs twice.
func inCopiesOfCallback(a, b *trace.Op) bool {
	around := func(op *trace.Op) *trace.Thread {
		t := op.Thread
		for t.Spawn != nil && t.Role != trace.Callback {
			t = t.Parent()
		}
		return t
	}
	x, y := around(a), around(b)
	return x != y && x.Role == trace.Callback && y.Role == trace.Callback && x.Frame.Func == y.Frame.Func && !IsCalledAgain(x)
}

// isSameChannel reports whether two operations are on one channel, or on one that callers can reach in the same way.
func (m *Model) isSameChannel(a, b *trace.Op) bool {
	if a.Thread.Root() == b.Thread.Root() {
		isStored := a.Object.Maker() != nil && b.Object.Field != nil || b.Object.Maker() != nil && a.Object.Field != nil
		return a.Object == b.Object && (!a.Object.IsDetached() || a.Frame == b.Frame) || isStored && len(a.Object.Origins())+len(b.Object.Origins()) == 2
	}
	if cell := CellOf(a.Object); cell != nil && a.Object.Root().Collection() != nil {
		return isCallers(cell) && isCallers(b.Object) && SameVariable(cell, CellOf(b.Object))
	}
	isReachable := func(o *trace.Object) bool {
		_, isParam := o.Value.(*ssa.Parameter)
		return o.Maker() != nil || isGiven(o) && !isParam && o.Root().Collection() == nil
	}
	onlySource := len(a.Object.Origins()) == 1 && len(b.Object.Origins()) == 1 && !m.isForeign(a.Object)
	return isReachable(a.Object) && isReachable(b.Object) && (onlySource || SameVariable(a.Object, b.Object)) && a.Object.MayBe(b.Object)
}

// isCallers reports whether o is given, or is what a closure has captured of its maker's parameters.
func isCallers(o *trace.Object) bool {
	for o.Root().Collection() != nil {
		o = o.Root().Collection()
	}
	_, isParam := o.Root().Value.(*ssa.Parameter)
	return isGiven(o) || isParam && o.IsDetached()
}

// isJudgedElsewhere reports whether other copies of the two show better how they are ordered:
// those of the call that both starts op's thread and closes, or those under one entry.
func (m *Model) isJudgedElsewhere(op, closing *trace.Op) bool {
	for t := op.Thread; t.Spawn != nil; t = t.Parent() {
		if t.Spawn.Frame.Func == closing.Frame.Func {
			return t.Spawn.Frame != closing.Frame
		}
	}
	root := closing.Thread.Root()
	if !m.showsAllGuards(closing) || !m.showsAllGuards(op) {
		return true
	}
	return op.Kind == trace.Send && closing.Thread.Role == trace.Entry && slices.ContainsFunc(m.indexed().byInstr[op.Instr], func(other *trace.Op) bool {
		return other.Thread.Root() == root && other.Thread.Role == trace.Goroutine
	})
}

// showsAllGuards reports whether no caller that was not laid out can hold a lock, or make a check, that bears on op.
func (m *Model) showsAllGuards(op *trace.Op) bool {
	isOnItsOwn := op.Thread.Role == trace.Goroutine && (op.Object.Maker() != nil || op.Kind == trace.Send && op.Repeats())
	return m.isCallable(op.Thread.Root()) || isOnItsOwn && !m.isUncalled(op.Thread)
}

// IsInevitable reports whether callers cannot be expected to avoid a clash with a send. The code in sight makes all the
// calls; or one side runs in the background, beyond their control; or the type's own check or lock shows that it allows them.
func (m *Model) IsInevitable(send *trace.Op, c Clash) bool {
	closing := c.Close
	takesTwoRuns := closing.Thread.Root() == send.Thread.Root() || closing.Deferred() && closing.Thread.Has(send.IsCopy)
	if len(c.Calls) > 1 && takesTwoRuns && !m.isMeantToRepeat(send, c) {
		return false
	}
	stopsItself := closing.Thread.Role == trace.Goroutine && closing.Thread != send.Thread && len(c.Calls) <= 2 && c.Calls[0] != c.Calls[len(c.Calls)-1] &&
		(closing.Thread.Within(send.Thread) || len(closing.Loops()) > 0)
	return len(c.Calls) == 1 || stopsItself || m.CheckFor(send, c) != nil || !m.isUpToCaller(send, closing)
}

// isMeantToRepeat reports whether a method that both sends and closes is known to be called again, or keeps its calls apart with a lock.
func (m *Model) isMeantToRepeat(send *trace.Op, c Clash) bool {
	return IsCalledAgain(send.Thread.Root()) || c.Check != nil && len(c.Close.Held()) > 0
}

// CheckFor returns the test, select case or lock with which a sender tries to cope with the close; or nil.
func (m *Model) CheckFor(send *trace.Op, c Clash) *trace.Op {
	closer := c.Close.Thread
	watches := func(other *trace.Op) bool {
		return m.WaitsForSignal(other) && closer.Has(func(op *trace.Op) bool { return op.Kind == trace.Close && op.Object.MayBe(other.Object) })
	}
	// A lock counts if the closer leaves a note under it, or takes the channel out of where the sender found it.
	isClosers := func(lock *trace.Op) bool {
		return lock.Kind == trace.Lock && closer.Has(func(write *trace.Op) bool {
			takesOut := write == c.Close && send.Object.Root().Collection() != nil
			return (trace.IsWrite(write) && !isTally(write) || takesOut) &&
				slices.ContainsFunc(write.Held(), func(held *trace.Op) bool { return Contend(lock, held) })
		})
	}
	if c.Check != nil && (c.Check.Kind != trace.Branch || m.readsChangesOf(c.Check, closer) || c.Check.Cond.Context() != nil) {
		return c.Check
	}
	return cmp.Or(First(send.OtherCases(), watches), cmp.Or(send.Before(isClosers, nil)...))
}

// isUpToCaller reports whether a caller can order the send before a close under another entry: it makes the send
// or a call that waits for it, it has a method to wait with, or the sender's own run does the closing.
func (m *Model) isUpToCaller(send, closing *trace.Op) bool {
	entry := send.Thread.Root()
	if entry == send.Thread {
		return true
	}
	offersWait := func(reader *trace.Op) bool {
		return reader.Thread.Role == trace.Entry && reader.Select == nil && reader.Thread != closing.Thread && !send.Repeats()
	}
	return slices.ContainsFunc(m.On(send.Object, trace.Recv), offersWait) || entry == closing.Thread.Root() ||
		send.Thread.Has(func(op *trace.Op) bool { return StopsOnExit(op, closing) }) ||
		!m.Avoiding(trace.Path{From: send.Thread.SpawnIn(entry)}, m.Joins(send), send).Ends()
}

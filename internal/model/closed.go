package model

import (
	"cmp"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// A Collision shows how a send can meet a closed channel.
type Collision struct {
	Close *trace.Op
	// Check is the test with which the sender tries to avoid the close, or nil.
	Check *trace.Op
	// NeedsCaller is set if it takes an unseen caller who sends after, or while, it stops the owner.
	NeedsCaller bool
}

// Collides returns a close that is not ordered after send, or nil.
// It is in the model because a send that panics must not also be reported as blocked.
func (m *Model) Collides(send *trace.Op) *Collision {
	closes := m.Distinct(send, trace.Close)
	if len(closes) == 0 || m.Recovers(send) {
		return nil
	}
	var first *Collision
	for _, closing := range closes {
		c := m.collision(send, closing)
		if c != nil && !c.NeedsCaller {
			return c
		}
		first = cmp.Or(first, c)
	}
	return first
}

func (m *Model) collision(send, closing *trace.Op) *Collision {
	if send.Thread == closing.Thread {
		if send.Object == closing.Object && m.sendsAfter(closing, send) {
			return &Collision{Close: closing}
		}
		return nil
	}
	// Nothing is known of when unseen code runs a callback.
	if send.Thread.IsCallback() || m.isJudgedElsewhere(send, closing) || !isSameChannel(send, closing) {
		return nil
	}
	if !CanBothRun(send, closing) || m.isOrdered(send, closing) || m.sharesClaim(send, closing) || m.sharesLock(send, closing) {
		return nil
	}
	c := &Collision{Close: closing, Check: m.earlyCheck(send, closing)}
	if isSnapshot(send, closing) {
		return c // the lock shows that the two are meant to run at once
	}
	if (c.Check == nil || closing.InHook()) && !All(m.Guards(closing), m.isIdempotence) {
		return nil // the closer may count the senders, or know that the hook is not theirs
	}
	// A caller may know not to send after it has stopped the owner, but not when the owner stops itself.
	stopsItself := closing.Thread.Role == trace.Goroutine && (closing.Thread.Within(send.Thread) || len(closing.Loops()) > 0)
	c.NeedsCaller = c.Check == nil && !stopsItself && m.isUpToCaller(send, closing)
	return c
}

// isUpToCaller reports whether a caller can order the send before a close under another entry: it makes the send
// or a call that waits for it, it has a method to wait with, or the sender's own run does the closing.
func (m *Model) isUpToCaller(send, closing *trace.Op) bool {
	entry := send.Thread.Root()
	if entry == send.Thread || entry == closing.Thread.Root() {
		return entry == send.Thread
	}
	offersWait := func(reader *trace.Op) bool {
		return reader.Thread.Role == trace.Entry && known.JoinWords.In(m.ThreadName(reader.Thread)) && !send.Repeats()
	}
	return slices.ContainsFunc(m.On(send.Object, trace.Recv), offersWait) ||
		send.Thread.Has(func(op *trace.Op) bool { return StopsOnExit(op, closing) }) ||
		!m.Bypass(trace.Path{From: send.Thread.SpawnIn(entry)}, m.Joins(send)).Ends()
}

// isJudgedElsewhere reports whether other copies of the two show better how they are ordered:
// those of the call that both starts the sender and closes, or those under one entry.
func (m *Model) isJudgedElsewhere(send, closing *trace.Op) bool {
	for t := send.Thread; t.Spawn != nil; t = t.Parent() {
		if t.Spawn.Frame.Func == closing.Frame.Func {
			return t.Spawn.Frame != closing.Frame
		}
	}
	root := closing.Thread.Root()
	return root != send.Thread.Root() && slices.ContainsFunc(m.On(send.Object, trace.Send), func(other *trace.Op) bool {
		return send.IsCopy(other) && other.Thread.Root() == root && (other.Thread == closing.Thread || other.Thread.Role == trace.Goroutine)
	})
}

func (m *Model) sendsAfter(closing, send *trace.Op) bool {
	mayRemember := func(op *trace.Op) bool { return op.DependsOn(trace.State|trace.Ending) || m.Probed(op) != nil }
	return (trace.Path{From: closing, Keep: send.Object, Avoid: mayRemember}).Reaches(send)
}

// isSameChannel reports whether the two operations are on one channel, or on one field of a type.
func isSameChannel(send, closing *trace.Op) bool {
	if send.Object == closing.Object {
		return true
	}
	onlySource := len(send.Object.Origins()) == 1 && len(closing.Object.Origins()) == 1
	isReachable := func(o *trace.Object) bool {
		_, isParam := o.Root().Value.(*ssa.Parameter)
		return o.Maker() != nil || o.Field != nil && isParam
	}
	isShared := isReachable(send.Object) && isReachable(closing.Object) && (onlySource || SameVariable(send.Object, closing.Object))
	return send.Thread.Root() != closing.Thread.Root() && (isShared || isSnapshot(send, closing))
}

// isSnapshot reports whether the sender has copied the channel from a collection and given back the lock,
// under which the closer takes it out and closes it. A sender that takes it out itself has it alone.
func isSnapshot(send, closing *trace.Op) bool {
	if send.Object.Collection() == nil || len(send.Held()) > 0 {
		return false
	}
	isClosers := func(op *trace.Op) bool {
		return op.Kind == trace.Lock && slices.ContainsFunc(closing.Held(), func(lock *trace.Op) bool { return Contend(op, lock) })
	}
	removes := func(op *trace.Op) bool {
		return op.Kind == trace.Store && op.Object.Field != nil && op.Object.Origins().Content().Meets(send.Object.Origins())
	}
	isRemoved := len(closing.Before(removes, nil)) > 0 || (trace.Path{From: closing}).Meets(removes)
	return isRemoved && len(send.Before(isClosers, nil)) > 0 && len(send.Before(removes, nil)) == 0
}

// isOrdered reports whether the send is over, or will never begin, when the close happens.
func (m *Model) isOrdered(send, closing *trace.Op) bool {
	// The closer is started by the sender, after its last send.
	if spawn := closing.Thread.SpawnIn(send.Thread); spawn != nil && !(trace.Path{From: spawn, Keep: send.Object}).Reaches(send) {
		return true
	}
	joins := m.Joins(send)
	// Taking a value may be the handshake that shows the send to be over.
	drains := func(op *trace.Op) bool { return op.Kind == trace.Recv && op.Object.MayBe(send.Object) }
	if !(trace.Path{From: send, Keep: send.Object}).Reaches(send) && send.Thread.Root() == closing.Thread.Root() {
		joins = Either(joins, drains)
	}
	for op := closing; op != nil; op = op.Thread.Spawn {
		spawn := send.Thread.SpawnIn(op.Thread)
		if spawn != nil && spawn != op && (trace.Path{From: op, Keep: send.Object}).Reaches(spawn) && !(trace.Path{From: spawn}).Reaches(op) {
			return false // the sender starts afterwards
		}
		path := trace.Path{From: spawn, Thread: op.Thread, Until: op}
		if spawn != nil {
			path.Keep = send.Object
		}
		if spawn != op && !m.Bypass(path, joins).Reaches(op) {
			return true
		}
		if spawn != nil || op.Thread == send.Thread {
			break
		}
	}
	return false
}

// sharesClaim reports whether the send and the close each depend on an atomic update of the same variable.
func (m *Model) sharesClaim(send, closing *trace.Op) bool {
	claims := func(op *trace.Op) []*trace.Object {
		var claimed []*trace.Object
		for _, guard := range m.Guards(op) {
			if guard.Kind == trace.Branch && guard.Test.Subject().Effect() == known.AtomicUpdate {
				claimed = append(claimed, guard.Test.Reads()...)
			}
		}
		return claimed
	}
	return slices.ContainsFunc(claims(send.Choice()), func(claim *trace.Object) bool {
		return slices.ContainsFunc(claims(closing), func(other *trace.Object) bool { return SameVariable(claim, other) })
	})
}

// sharesLock reports whether the sender may check, under a lock that the closer takes, that the channel is open.
func (m *Model) sharesLock(send, closing *trace.Op) bool {
	// A lock that the sender releases afterwards was held, even if another thread took it.
	locks := slices.Concat(send.Held(), (trace.Path{From: send, Avoid: trace.OfKind(trace.Lock)}).All(trace.OfKind(trace.Unlock)))
	isChecked := len(m.Guards(send.Choice())) > 0 || send.Object.Writes().Changes() || send.Thread.Role != trace.Entry
	return isChecked && slices.ContainsFunc(locks, func(lock *trace.Op) bool {
		// The locks under which a callback runs cannot be seen.
		return closing.Thread.IsCallback() || closing.Thread.Has(func(op *trace.Op) bool { return op.Kind == trace.Lock && Contend(op, lock) })
	})
}

// earlyCheck returns the test with which the sender looks for what the closer does, or nil.
func (m *Model) earlyCheck(send, closing *trace.Op) *trace.Op {
	for _, guard := range Filter(m.Guards(send.Choice()), m.isIdempotence) {
		if closing.Thread.Has(func(op *trace.Op) bool { return m.IsTested(op, guard) }) {
			return guard
		}
	}
	// An arm for the closer's signal shows that the send is meant to cope with the close.
	for _, rival := range send.Rivals() {
		fires := func(op *trace.Op) bool { return op.Kind == trace.Close && op.Object.MayBe(rival.Object) }
		if m.WaitsForSignal(rival) && closing.Thread.Has(fires) {
			return rival
		}
	}
	return nil
}

// isIdempotence reports whether a guard may only be there to keep a close from happening twice.
func (m *Model) isIdempotence(guard *trace.Op) bool {
	if m.Probed(guard) != nil {
		return true
	}
	subject := guard.Test.Subject()
	if subject.IsVariable() {
		return IsSwitch(subject) || code.Chan(subject.Type()) != nil
	}
	return subject.Effect() == known.AtomicUpdate && code.IsBool(subject.Type())
}

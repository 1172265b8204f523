package model

import (
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// maxStates bounds the search of one protocol. The last scope has none to fall back on, and gets more.
var maxStates = [...]int{wholeScope: 4000, ownerScope: 4000, nearScope: 20_000}

// A state is one moment of a protocol. At most one thread runs at a time. That of the second operation can be
// parked while others run; any other runs until it ends or is left where it is for good. That finds the races of two.
type state struct {
	values [maxVariables]value
	// written has a bit for each variable that some step has changed.
	written uint16
	// happened is set once the first operation has, to the channel that the search follows.
	happened bool
	// pending counts the started threads that have yet to run, and inherited is what they have from their starter.
	pending   [maxThreads]uint8
	inherited registers
	// called has a bit for each entry that has been called.
	called uint8
	// calledAgain is set once the entry of the two operations has been called a second time.
	calledAgain bool
	// unfinished is set if a call has been left halfway.
	unfinished      bool
	running, parked process
}

// A process is a thread on its way. It is zero if there is none.
type process struct {
	thread *trace.Thread
	at     trace.Point
	read   registers
	// locks has a bit for each variable that is a lock which the process holds.
	locks uint16
	// bound is set once the process has used the channel, or started a thread, so that it must not go on to another.
	bound bool
}

// registers hold the results of protocol.reads.
type registers [maxReads]value

// An edge leads from one step to the next.
type edge struct {
	to trace.Point
	// renews is set if the channel, or its owner, is another one by then.
	renews bool
}

// A visit is a state, with the move that first led to it.
type visit struct {
	state
	from int
	op   *trace.Op
	call *trace.Thread
}

// search goes breadth first, so that the witness is a short one. Calls overlap only if that is allowed.
// It is not over if it gives up for having too many states.
func (p *protocol) search(overlap bool) (w *Witness, isOver bool) {
	visits := []visit{{state: p.initial(), from: -1}}
	seen := map[state]bool{visits[0].state: true}
	var moves []visit
	for i := 0; i < len(visits); i++ {
		if i == maxStates[p.scope] {
			return nil, false
		}
		moves = p.moves(moves[:0], visits[i].state, overlap)
		for _, next := range moves {
			if next.from = i; next.op == p.second && visits[i].happened && (!p.apart || next.calledAgain) && p.channelOf(p.second, visits[i].state) == followed {
				return p.witness(append(visits, next), overlap), true
			}
			if !seen[next.state] {
				seen[next.state], visits = true, append(visits, next)
			}
		}
	}
	return nil, true
}

// moves appends the ways to go on from s.
func (p *protocol) moves(moves []visit, s state, overlap bool) []visit {
	if s.running.thread == nil {
		return p.starts(moves, s, overlap)
	}
	mayWait, mayPark := false, false
	for _, e := range p.edgesFrom(s.running) {
		op, next := e.to.Op(), s
		mayWait = mayWait || op.Kind == trace.Recv
		// To pass more tests first does no harm, so it parks as late as it can: before it acts, or takes a lock.
		mayPark = mayPark || op == p.second || op.Kind == trace.Lock || op.Kind == trace.Once || trace.IsWrite(op)
		if next.running.at = e.to; op.Kind == trace.Exit {
			next.running = process{}
			moves = append(moves, visit{state: next})
		} else if !e.renews || !s.running.bound {
			moves = p.execute(moves, op, next)
		}
	}
	if s.running.at.Op() == nil && s.running.thread.Role == trace.Entry {
		return moves
	}
	left := s
	left.running = process{}
	if mayPark && s.parked.thread == nil && s.running.thread == p.second.Thread && p.leadsToSecond(s.running.at.Op()) {
		parked := left
		parked.parked = s.running
		moves = append(moves, visit{state: parked})
	}
	// A call that waits, or never returns, is meant to be running while others are made.
	left.unfinished = left.unfinished || s.running.thread.Role == trace.Entry && !mayWait && s.running.thread.Has(trace.OfKind(trace.Exit))
	return append(moves, visit{state: left})
}

// leadsToSecond reports whether the second operation can follow a step. The start of a thread, which is nil, is no place to wait.
func (p *protocol) leadsToSecond(step *trace.Op) bool {
	if p.beforeSecond == nil {
		p.beforeSecond = Among(p.second.Before(p.has, nil))
	}
	return step != nil && p.beforeSecond(step)
}

// starts appends the ways to go on when no thread runs: with the parked one, with one that is pending, or with a new call.
func (p *protocol) starts(moves []visit, s state, overlap bool) []visit {
	if s.parked.thread != nil {
		next := s
		next.running, next.parked = s.parked, process{}
		moves = append(moves, visit{state: next})
	}
	for i, t := range p.threads {
		// Each run of a thread that finds the channel for itself finds another.
		if s.pending[i] > 0 && (!p.findsChannel(t) || !p.isInUse(t, s)) {
			next := p.renewed(s, t)
			if next.running = (process{thread: t, at: t.Start(), read: s.inherited}); t.Role != trace.Callback || !IsCalledAgain(t) {
				next.pending[i]--
			}
			moves = append(moves, visit{state: next})
		}
	}
	if busy := s.unfinished || s.parked.thread != nil && s.parked.thread.Role == trace.Entry; busy && !overlap {
		return moves
	}
	for i, entry := range p.entries {
		if p.mayCall(i, s) {
			next := p.renewed(s, entry)
			next.calledAgain = s.calledAgain || p.apart && i == 0 && s.called&1 != 0 && s.happened
			next.running, next.called = process{thread: entry, at: entry.Start(), read: unread}, s.called|1<<i
			moves = append(moves, visit{state: next, call: entry})
		}
	}
	return moves
}

func (p *protocol) findsChannel(t *trace.Thread) bool {
	return p.onChannel && isLocalTo(p.second.Object, t)
}

// isInUse reports whether a run of t has got as far as to use the channel, or to start a thread that may.
func (p *protocol) isInUse(t *trace.Thread, s state) bool {
	for i, started := range p.threads {
		if s.pending[i] > 0 && started.SpawnIn(t) != nil {
			return true
		}
	}
	return s.happened || s.parked.thread != nil && s.parked.thread.Within(t)
}

// isLocalTo reports whether each run of t has an o of its own.
func isLocalTo(o *trace.Object, t *trace.Thread) bool {
	frame, _ := o.Definition()
	return frame.Thread == t && !isGiven(o)
}

// renewed returns the state in which a new run of t begins: with its own variables as new, and without the threads that had the old ones.
func (p *protocol) renewed(s state, t *trace.Thread) state {
	for i, variable := range p.variables {
		if i != p.cell && isLocalTo(variable, t) && variable.Root().IsVariable() && s.parked.thread == nil {
			s.values[i], s.written = p.initialValue(variable), s.written&^(1<<i)
			for j, started := range p.threads {
				if started.SpawnIn(t) != nil {
					s.pending[j] = 0
				}
			}
		}
	}
	return s
}

// mayCall reports whether unseen code can call an entry on the same owner now. One that makes the owner comes first, and only once.
func (p *protocol) mayCall(entry int, s state) bool {
	maker := slices.IndexFunc(p.entries, p.makesOwner)
	switch {
	case maker == entry:
		return s.called == 0
	case p.makesOwner(p.entries[entry]):
		return false
	}
	return maker < 0 || s.called != 0 && !s.unfinished
}

// makesOwner reports whether each call of an entry has a channel of its own, or one that the model cannot tell to be the same.
func (p *protocol) makesOwner(entry *trace.Thread) bool {
	for _, op := range []*trace.Op{p.first, p.second} {
		if op.Thread.Root() != entry {
			continue
		}
		anchor := op.Object
		if !p.onChannel && len(p.variables) > 0 {
			anchor = p.variables[0]
		} else if source := p.sourceOf(op); source != nil {
			anchor = source.Object
		}
		isPassedIn := p.onChannel && anchor != nil && anchor.IsParameter() // each call may be given another
		if isPassedIn || !p.m.isCallable(entry) && p.first.Thread.Root() == p.second.Thread.Root() {
			return true
		}
		return anchor != nil && !isGiven(anchor) && (!anchor.IsDetached() || !IsCalledAgain(entry))
	}
	return false
}

func (p *protocol) edgesFrom(running process) []edge {
	edges, ok := p.edges[running.at]
	if ok {
		return edges
	}
	isStep := func(op *trace.Op) bool { return p.has(op) || op.Kind == trace.Exit }
	var keep *trace.Object
	for _, op := range []*trace.Op{p.first, p.second} {
		if op.Thread.Root() == running.thread.Root() && p.onChannel {
			keep = op.Object
		}
	}
	same := running.at.Next(isStep, keep)
	for _, to := range running.at.Next(isStep, nil) {
		edges = append(edges, edge{to, !slices.Contains(same, to)})
	}
	p.edges[running.at] = edges
	return edges
}

func (p *protocol) witness(visits []visit, overlap bool) *Witness {
	w := &Witness{Overlap: overlap}
	// Going backwards, the second operation's own run ends where its thread begins.
	inOwnRun, passedFirst := true, false
	for i := len(visits) - 1; i > 0; i = visits[i].from {
		v, before := visits[i], visits[visits[i].from]
		if v.call != nil {
			w.Calls = append(w.Calls, v.call)
		}
		isOwn := inOwnRun && v.running.thread == p.second.Thread && v.parked.thread == nil
		inOwnRun = inOwnRun && (!isOwn || v.running.at.Op() != nil || before.parked.thread != nil)
		switch {
		case v.op == nil || i == len(visits)-1:
		case v.op == p.first:
			w.Steps, passedFirst = append(w.Steps, v.op), true
		case v.op.Kind == trace.Branch || v.op.Kind == trace.Default:
			if w.Steps = append(w.Steps, v.op); isOwn && w.Check == nil {
				w.Check, w.Raced = v.op, passedFirst
			}
		case v.op.Kind == trace.Load:
			if isOwn && w.Check != nil && p.sourceOf(w.Check) == v.op { // that is when the check is really made
				w.Raced = passedFirst
			}
		case trace.IsWrite(v.op) || v.op.Kind == trace.Spawn || v.op.Kind == trace.Once:
			w.Steps = append(w.Steps, v.op)
		}
	}
	slices.Reverse(w.Calls)
	slices.Reverse(w.Steps)
	return w
}

package model

import (
	"go/constant"
	"go/token"
	"math"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// A value is the content of a protocol's variable: a constant, with nil and false as 0.
type value int32

const (
	unknown value = math.MinInt32
	// A cell holds nothing, the channel that the search follows, or another one.
	followed, another value = 1, 2
	// A lock is free, has some readers, or is held for writing. A Once is unused, done, or running.
	exclusive value = -1
	// maxCount is how far a counter, or the readers of a lock, are followed.
	maxCount value = 3
)

var unread = registers{unknown, unknown, unknown, unknown, unknown, unknown}

func (p *protocol) initial() state {
	s := state{inherited: unread}
	for i, variable := range p.variables {
		s.values[i] = p.initialValue(variable)
	}
	if p.cell >= 0 {
		cell := p.variables[p.cell]
		isLate := cell.Field != nil && s.values[p.cell] == 0 && !p.holdsMany() && slices.ContainsFunc(p.threads, func(t *trace.Thread) bool {
			return t.Has(func(op *trace.Op) bool {
				return op.Kind == trace.Store && p.has(op) && p.steps[op] == p.cell && !code.IsNil(op.Value)
			})
		})
		if s.values[p.cell] = followed; isLate {
			s.values[p.cell] = 0
		}
	}
	return s
}

// holdsMany reports whether the cell is a collection, of which the search follows one entry.
func (p *protocol) holdsMany() bool {
	return p.first.Object.Root().Collection() != nil || p.second.Object.Root().Collection() != nil
}

func (p *protocol) initialValue(variable *trace.Object) value {
	isLockOrOnce := code.IsStruct(variable.Type()) && !known.IsAtomic(variable.Type())
	switch writes := variable.Writes(); {
	case len(writes.Entries) > 0:
		return unknown
	case isLockOrOnce || p.m.IsSignal(variable) && len(writes.Later) == 0 || !variable.IsVariable() || len(writes.Later) == 0:
		return 0
	case variable.Field != nil && p.m.Flow.Public(variable.Field) && !p.m.isForeign(variable):
		return unknown
	case len(writes.Initial) == 0:
		return 0
	case All(writes.Initial, func(store *ssa.Store) bool { return valueOf(store.Val) == valueOf(writes.Initial[0].Val) }):
		return valueOf(writes.Initial[0].Val)
	}
	return unknown
}

// valueOf returns a constant, 1 for something that is newly made, or else unknown.
func valueOf(v ssa.Value) value {
	if n, ok := code.Number(v); ok {
		return value(n)
	}
	switch v.(type) {
	case *ssa.MakeChan, *ssa.MakeClosure, *ssa.MakeInterface, *ssa.Alloc:
		return 1
	}
	return unknown
}

// execute appends the moves in which the running process does op: none if it cannot.
func (p *protocol) execute(moves []visit, op *trace.Op, s state) []visit {
	variable := p.steps[op]
	possible := true
	switch {
	case variable == opaque || variable == premise || variable == outer || variable == oneSided:
		if possible = p.mayPassUnknown(op, s); !possible {
			p.unknown = op
		}
	case variable == unfollowed:
		p.forget(op, &s)
	case op == p.first || op == p.second:
		possible = p.reach(op, &s)
	case op.Kind == trace.Branch:
		possible = p.passes(op, s)
	case op.Kind == trace.Default:
		possible = !p.isFired(op.Choice().Cases[slices.IndexFunc(op.Choice().Cases, func(c *trace.Op) bool { return c.Object == p.m.Probed(op) })], variable, s)
	case op.Kind == trace.Recv:
		possible = p.isFired(op, variable, s) || p.m.ReleasedUnseen(op.Object) || !p.m.IsSignal(op.Object)
	case op.Kind == trace.Once:
		return p.enterOnce(moves, op, s)
	case op.Kind == trace.Lock:
		possible = lock(&s.values[variable], IsReadLock(op))
		s.running.locks |= 1 << variable
	case op.Kind == trace.Unlock:
		if s.running.locks&(1<<variable) != 0 {
			s.values[variable] = max(s.values[variable]-1, 0)
			s.running.locks &^= 1 << variable
		}
	case op.Kind == trace.Return, op.Kind == trace.Close, op.Kind == trace.Cancel: // the end of a Once, or a signal
		s.values[variable] = 1
	case op.Kind == trace.Load:
		p.remember(op, &s, s.values[variable])
	case trace.IsWrite(op):
		p.write(op, variable, &s)
	}
	if op.Kind == trace.Spawn && slices.Contains(p.threads, op.Child) {
		p.spawn(op.Child, &s)
	}
	if !possible {
		return moves
	}
	return append(moves, visit{state: s, op: op})
}

// mayPassUnknown reports whether a condition that cannot be evaluated has nothing to notice yet.
func (p *protocol) mayPassUnknown(cond *trace.Op, s state) bool {
	switch {
	case p.steps[cond] == opaque || s.happened:
		return false
	case p.steps[cond] == oneSided, p.steps[cond] == outer && p.second.Kind == trace.Send:
		return true
	}
	return s.parked.thread == nil && (s.pending == [maxThreads]uint8{} || p.goesStale(cond))
}

// forget makes unknown the variables that a call which was not followed can write.
func (p *protocol) forget(call *trace.Op, s *state) {
	for i, variable := range p.variables {
		if call.MayRun(variable.Writes().Instrs()) {
			if s.values[i], s.written = unknown, s.written|1<<i; i == p.cell {
				s.values[i] = another
			}
		}
	}
}

// reach does one of the two operations that the search is about.
func (p *protocol) reach(op *trace.Op, s *state) bool {
	if i := slices.IndexFunc(p.variables, op.Object.MayBe); i >= 0 && op.Kind != trace.Send && !p.onChannel { // it is a signal that guards too
		s.values[i] = 1
	}
	which := p.channelOf(op, *s)
	if which == followed && op == p.first {
		s.happened, s.running.bound = true, true
	}
	return which == followed || which == another
}

// channelOf returns which channel op uses.
func (p *protocol) channelOf(op *trace.Op, s state) value {
	if i := slices.Index(p.reads, p.sourceOf(op)); i >= 0 {
		return s.running.read[i]
	}
	if p.cell >= 0 && CellOf(op.Object) != nil {
		return s.values[p.cell]
	}
	return followed
}

func (p *protocol) isFired(look *trace.Op, variable int, s state) bool {
	if variable == channel {
		return s.happened && p.channelOf(look, s) == followed
	}
	return s.values[variable] != 0
}

func lock(mutex *value, isRead bool) bool {
	switch {
	case *mutex == exclusive, *mutex > 0 && !isRead:
		return false
	case isRead:
		*mutex = min(*mutex+1, maxCount)
	default:
		*mutex = exclusive
	}
	return true
}

// enterOnce runs the function of a Once, or passes over it if that has been done.
func (p *protocol) enterOnce(moves []visit, op *trace.Op, s state) []visit {
	once := &s.values[p.steps[op]]
	if *once == 0 {
		*once = exclusive
		return append(moves, visit{state: s, op: op})
	}
	for _, end := range s.running.at.Next(op.Frame.Callee(op).Returns, nil) {
		if s.running.at = end; *once != exclusive {
			moves = append(moves, visit{state: s})
		}
	}
	return moves
}

func (p *protocol) spawn(child *trace.Thread, s *state) {
	i := slices.Index(p.threads, child)
	if s.inherited != s.running.read { // those that were started earlier have other values, and are left out
		s.pending = [maxThreads]uint8{}
	}
	s.pending[i], s.inherited, s.running.bound = min(s.pending[i]+1, 2), s.running.read, true
}

func (p *protocol) remember(op *trace.Op, s *state, v value) {
	if i := slices.Index(p.reads, op); i >= 0 {
		s.running.read[i] = v
	}
}

func (p *protocol) write(op *trace.Op, variable int, s *state) {
	old, now := s.values[variable], valueOf(op.Value)
	result := old
	switch {
	case op.Kind == trace.Delete:
		now = 0
	case variable == p.cell && now != 0:
		now = p.replacement(op, *s)
		result = now
	case op.Kind == trace.Put || code.IsSignal(op.Object.Type()) && now != 0:
		now = unknown
	case op.Call() != nil && known.AtomicKindOf(op.Callee()) == known.CompareAndSwap:
		if expected := valueOf(op.Call().Args[len(op.Call().Args)-2]); expected == unknown || old == unknown {
			now, result = unknown, unknown
		} else if result = 1; old != expected {
			now, result = old, 0
		}
	case now == unknown:
		if now = counted(op, old); op.Call() != nil {
			result = now
		}
	}
	s.values[variable], s.written = now, s.written|1<<variable
	p.remember(op, s, result)
}

// replacement says which channel a cell is given. The search follows the new one, if nothing has come of the old one yet.
func (p *protocol) replacement(op *trace.Op, s state) value {
	isHeld := s.parked.thread != nil || s.pending != [maxThreads]uint8{} || slices.Contains(s.running.read[:], followed)
	if s.happened || isHeld || op.Object.Field == nil || p.holdsMany() && op.Kind == trace.Store {
		return another
	}
	return followed
}

// counted returns the new value if op adds a constant to a small count, or else unknown.
func counted(op *trace.Op, old value) value {
	step := unknown
	if call := op.Call(); call != nil && known.AtomicKindOf(op.Callee()) == known.Increment {
		step = valueOf(call.Args[len(call.Args)-1])
	} else if sum, ok := op.Value.(*ssa.BinOp); ok && op.Frame.Resolve(sum.X) == op.Object && valueOf(sum.Y) != unknown {
		step = map[token.Token]value{token.ADD: 1, token.SUB: -1}[sum.Op] * valueOf(sum.Y)
	}
	if old == unknown || step == unknown || step == 0 || old+step < 0 || old+step > maxCount {
		return unknown
	}
	return old + step
}

// passes reports whether a branch can be taken. One that cannot be evaluated can, until what it reads has been written.
func (p *protocol) passes(branch *trace.Op, s state) bool {
	variable := p.steps[branch]
	if branch.Cond.Context() != nil {
		return variable == channel || (s.values[variable] == 0) == branch.Cond.IsZero() || !branch.Cond.IsZero() && p.m.ReleasedUnseen(branch.Cond.Context())
	}
	subject, number, equal := branch.Cond.Finds()
	compare, isOrdering := subject.Value.(*ssa.BinOp)
	if isOrdering {
		subject = subject.Frame.Resolve(compare.X)
	}
	switch v := p.evaluate(subject, branch, s); {
	case v == unknown:
	case isOrdering && valueOf(compare.Y) != unknown && code.IsBool(compare.Type()):
		holds := constant.Compare(constant.MakeInt64(int64(v)), compare.Op, constant.MakeInt64(int64(valueOf(compare.Y))))
		return holds != equal
	case !isOrdering:
		return (v == value(number)) == equal
	}
	for _, read := range branch.Cond.Reads() {
		if i := p.find(read); i >= 0 && s.written&(1<<i) != 0 || s.happened && p.mayContradict(branch, read) {
			p.unknown = branch
			return false
		}
	}
	return true
}

// mayContradict reports whether the first operation is under a test of the same variable as branch, and not clearly the same one.
func (p *protocol) mayContradict(branch *trace.Op, variable *trace.Object) bool {
	return slices.ContainsFunc(p.first.Conditions(), func(cond *trace.Op) bool {
		if cond.Kind != trace.Branch || !slices.ContainsFunc(cond.Cond.Reads(), func(read *trace.Object) bool { return SameVariable(read, variable) }) {
			return false
		}
		isSameTest := cond.Instr == branch.Instr && cond.Cond.Holds() == branch.Cond.Holds()
		_, isOrdering := branch.Cond.Subject().Value.(*ssa.BinOp)
		_, isOtherOrdering := cond.Cond.Subject().Value.(*ssa.BinOp)
		return !isSameTest && (isOrdering || isOtherOrdering || cond.Cond.IsZero() != branch.Cond.IsZero())
	})
}

// evaluate returns the value of what a branch tests, if that is a variable, an entry of one, or the result of an atomic write.
func (p *protocol) evaluate(subject *trace.Object, branch *trace.Op, s state) value {
	variable := p.find(subject)
	if from := subject.Collection(); from != nil && p.find(from) == p.cell {
		variable = p.cell
	}
	switch source := slices.Index(p.reads, p.sourceOf(branch)); {
	case source >= 0 && (variable >= 0 || subject.Effect() == known.AtomicUpdate):
		return s.running.read[source]
	case variable >= 0:
		return s.values[variable]
	}
	return unknown
}

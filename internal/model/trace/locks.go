package trace

import "slices"

// Held returns the Lock operations whose locks are held on every path to op.
func (op *Op) Held() []*Op {
	t := op.Thread
	if t.locks == nil {
		t.locks = t.findLocks()
	}
	if t.locks.held == nil {
		return nil
	}
	return t.locks.sets[t.locks.held[op.number]]
}

// A lockTable says which locks are held where in a thread. Long runs of operations share one set.
type lockTable struct {
	sets [][]*Op
	// held is listed by Op.number. It is nil if the thread takes no lock.
	held []lockSet
}

// A lockSet is an index of lockTable.sets.
type lockSet int32

const (
	unreached lockSet = iota
	noLocks
)

func (t *Thread) findLocks() *lockTable {
	table := &lockTable{}
	if !t.Has(OfKind(Lock)) {
		return table
	}
	table.sets, table.held = [][]*Op{unreached: nil, noLocks: nil}, make([]lockSet, len(t.Ops))
	held := make([]lockSet, len(t.opAt))
	held[startNode] = noLocks
	for work := []node{startNode}; len(work) > 0; work = work[1:] {
		after := table.after(t.opAt[work[0]], held[work[0]])
		for _, n := range t.after(work[0]) {
			if common := table.common(held[n], after); common != held[n] {
				held[n], work = common, append(work, n)
			}
		}
	}
	for _, op := range t.Ops {
		for _, n := range op.nodes() {
			table.held[op.number] = table.common(table.held[op.number], held[n])
		}
	}
	return table
}

// after returns what is held once op, which may be nil, is done.
func (t *lockTable) after(op *Op, held lockSet) lockSet {
	switch {
	case op == nil:
	case op.Kind == Lock:
		return t.add(append(slices.Clip(t.sets[held]), op))
	case op.Kind == Unlock:
		return t.without(held, func(lock *Op) bool { return lock.Object.MayBe(op.Object) })
	}
	return held
}

// common returns the locks of a that b has too. That is a itself if none is missing.
func (t *lockTable) common(a, b lockSet) lockSet {
	if a == unreached || a == b {
		return b
	}
	return t.without(a, func(x *Op) bool {
		return !slices.ContainsFunc(t.sets[b], func(y *Op) bool { return x.Object == y.Object })
	})
}

func (t *lockTable) without(set lockSet, drop func(*Op) bool) lockSet {
	if !slices.ContainsFunc(t.sets[set], drop) {
		return set
	}
	return t.add(slices.DeleteFunc(slices.Clone(t.sets[set]), drop))
}

func (t *lockTable) add(locks []*Op) lockSet {
	if len(locks) == 0 {
		return noLocks
	}
	t.sets = append(t.sets, locks)
	return lockSet(len(t.sets) - 1)
}

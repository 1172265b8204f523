package trace

import "slices"

// Held returns the Lock operations whose locks are held on every path to op.
func (op *Op) Held() []*Op {
	t := op.Thread
	if t.locks == nil {
		t.findLocks()
	}
	return t.locks[op]
}

func (t *Thread) findLocks() {
	t.locks = map[*Op][]*Op{}
	if t.Find(OfKind(Lock)) == nil {
		return
	}
	held := map[*node][]*Op{t.start: nil}
	for work := []*node{t.start}; len(work) > 0; work = work[1:] {
		after := heldAfter(work[0].op, held[work[0]])
		for _, n := range work[0].next {
			before, seen := held[n]
			if common := commonLocks(before, after, seen); !seen || len(common) < len(before) {
				held[n] = common
				work = append(work, n)
			}
		}
	}
	for _, op := range t.Ops {
		for i, n := range op.nodes {
			t.locks[op] = commonLocks(t.locks[op], held[n], i > 0)
		}
	}
}

func heldAfter(op *Op, held []*Op) []*Op {
	switch {
	case op == nil:
	case op.Kind == Lock:
		return append(slices.Clip(held), op)
	case op.Kind == Unlock:
		return slices.DeleteFunc(slices.Clone(held), func(lock *Op) bool { return lock.Object.MayBe(op.Object) })
	}
	return held
}

func commonLocks(a, b []*Op, both bool) []*Op {
	if !both {
		return b
	}
	return slices.DeleteFunc(slices.Clone(a), func(x *Op) bool {
		return !slices.ContainsFunc(b, func(y *Op) bool { return x.Object == y.Object })
	})
}

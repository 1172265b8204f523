package trace

import "slices"

// maxWalked bounds the nodes that are walked for one question.
const maxWalked = 3_000_000

// A nodeSet holds nodes of one thread.
type nodeSet []uint64

// emptied returns an empty set for the nodes of t, in the memory of s if that is enough.
func (s nodeSet) emptied(t *Thread) nodeSet {
	words := len(t.opAt)/64 + 1
	s = slices.Grow(s[:0], words)[:words]
	clear(s)
	return s
}

func newNodeSet(t *Thread) nodeSet { return nodeSet(nil).emptied(t) }

func (s nodeSet) has(n node) bool { return s[n>>6]&(1<<(n&63)) != 0 }
func (s nodeSet) add(n node)      { s[n>>6] |= 1 << (n & 63) }

// A walker is the memory for one walk. Walks nest, so the program keeps a stack of spare ones.
type walker struct {
	queue []node
	seen  nodeSet
}

// walk visits the nodes after the starts, nearest first, and goes on from those for which visit returns true.
// The operation that visit is given is the node's, and may be nil.
func (t *Thread) walk(starts []node, step func(node) []node, visit func(node, *Op) bool) {
	if len(starts) == 0 || !t.mayWalk() {
		return
	}
	p := t.program
	var w walker
	if last := len(p.walkers) - 1; last >= 0 {
		w, p.walkers = p.walkers[last], p.walkers[:last]
	}
	queue, seen := w.queue[:0], w.seen.emptied(t)
	queue = append(queue, starts...)
	for i := 0; i < len(queue); i++ {
		for _, n := range step(queue[i]) {
			if !seen.has(n) {
				seen.add(n)
				if visit(n, t.opAt[n]) {
					queue = append(queue, n)
				}
			}
		}
	}
	p.walked, p.walkers = p.walked+len(queue), append(p.walkers, walker{queue, seen})
}

func (t *Thread) mayWalk() bool {
	if t.program.walked > maxWalked {
		t.program.Limit = "the search is too long"
	}
	return t.program.walked <= maxWalked
}

// renews returns a test for the nodes at which o becomes something else.
func (t *Thread) renews(o *Object) func(node) bool {
	if o == nil {
		return func(node) bool { return false }
	}
	var defined, called blockID
	if frame, block := o.Definition(); block != nil && frame.Thread == t && block.Parent() == frame.Func {
		defined, called = frame.blockID(block), frame.blockID(block)
		if frame != t.Frame && frame.Site != nil { // each call returns another, whichever way it goes
			called = frame.blockID(frame.Func.Blocks[0])
		}
	}
	return func(n node) bool {
		if op := t.opAt[n]; op != nil {
			return op.Kind == Store && op.Object.Holds(o)
		}
		return defined != 0 && (t.blockAt[n] == defined || t.blockAt[n] == called)
	}
}

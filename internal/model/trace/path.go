package trace

import "slices"

// A Path describes ways through one thread. No path goes on past an operation
// that Hides something, since anything may happen there.
type Path struct {
	// From is the operation after which the path begins. If it is nil, the path begins at the start of Thread.
	From   *Op
	Thread *Thread
	// Avoid picks the operations that the path may not pass.
	Avoid Match
	// Keep, if set, must stay the same thing along the path: neither made anew nor replaced.
	Keep *Object
	// Until, if set, ends the path, so that a duty which only comes after it counts as skipped.
	Until *Op
}

func (p Path) thread() *Thread {
	if p.From != nil {
		return p.From.Thread
	}
	return p.Thread
}

func (p Path) starts() []*node {
	if p.From == nil {
		return []*node{p.Thread.start}
	}
	return p.From.nodes
}

// renews returns a test for the nodes at which o becomes something else.
func renews(o *Object) func(*node) bool {
	if o == nil {
		return func(*node) bool { return false }
	}
	frame, block := o.Definition()
	return func(n *node) bool {
		if n.op != nil {
			return n.op.Kind == Store && n.op.Object.Holds(o)
		}
		return block != nil && n.block == block && n.frame == frame
	}
}

// A nodeSet holds nodes of one thread.
type nodeSet []uint64

func newNodeSet(t *Thread) nodeSet { return make(nodeSet, t.size/64+1) }

func (s nodeSet) has(n *node) bool { return s[n.id/64]&(1<<(n.id%64)) != 0 }
func (s nodeSet) add(n *node)      { s[n.id/64] |= 1 << (n.id % 64) }

// walk visits the nodes after the starts, nearest first, and goes on from those for which visit returns true.
func walk(starts []*node, step func(*node) []*node, visit func(*node) bool) {
	if len(starts) == 0 || !starts[0].thread.mayWalk() {
		return
	}
	p, seen := starts[0].thread.program, newNodeSet(starts[0].thread)
	var queue []*node
	if last := len(p.queues) - 1; last >= 0 {
		queue, p.queues = p.queues[last], p.queues[:last]
	}
	queue = append(queue, starts...)
	for i := 0; i < len(queue); i++ {
		for _, n := range step(queue[i]) {
			if !seen.has(n) {
				seen.add(n)
				if visit(n) {
					queue = append(queue, n)
				}
			}
		}
	}
	p.walked, p.queues = p.walked+len(queue), append(p.queues, queue[:0])
}

// maxWalked bounds the nodes that are walked for one question.
const maxWalked = 3_000_000

func (t *Thread) mayWalk() bool {
	if t.program.walked > maxWalked {
		t.program.Limit = "the search is too long"
	}
	return t.program.walked <= maxWalked
}

func forward(n *node) []*node  { return n.next }
func backward(n *node) []*node { return n.prev }

func (p Path) passes(n *node) bool {
	return n.op == nil || !n.op.Hides() && (p.Avoid == nil || !p.Avoid(n.op)) && n.op != p.Until && !p.From.rulesOut(n.op)
}

// To returns the nearest matching operation on any of the paths, or nil. A match need not be passable.
func (p Path) To(match Match) *Op {
	var found *Op
	renewed := renews(p.Keep)
	walk(p.starts(), forward, func(n *node) bool {
		if found == nil && n.op != nil && match(n.op) {
			found = n.op
		}
		return found == nil && p.passes(n) && !renewed(n)
	})
	return found
}

// Meets reports whether one of the paths leads to a matching operation.
func (p Path) Meets(match Match) bool { return p.To(match) != nil }

// Reaches reports whether one of the paths leads to op.
func (p Path) Reaches(op *Op) bool { return op.Thread == p.thread() && p.To(op.Is) != nil }

// Ends reports whether one of the paths leads to the end of the thread.
func (p Path) Ends() bool { return p.To(OfKind(Exit)) != nil }

// All returns the matching operations on any of the paths, nearest first.
func (p Path) All(match Match) []*Op {
	var all []*Op
	seen := map[*Op]bool{}
	p.To(func(op *Op) bool {
		if !seen[op] && match(op) {
			seen[op] = true
			all = append(all, op)
		}
		return false
	})
	return all
}

// Before returns the matching operations from which op can be reached without passing avoid, nearest first.
func (op *Op) Before(match, avoid Match) []*Op {
	var all []*Op
	walk(op.nodes, backward, func(n *node) bool {
		if n.op != nil && match(n.op) && !slices.Contains(all, n.op) {
			all = append(all, n.op)
		}
		return n.op == nil || avoid == nil || !avoid(n.op)
	})
	return all
}

// AlwaysAfter reports whether every path to op passes a matching operation, or one that Hides something.
func (op *Op) AlwaysAfter(match Match) bool {
	always := true
	walk(op.nodes, backward, func(n *node) bool {
		always = always && n != op.Thread.start
		return always && (n.op == nil || !n.op.Hides() && !match(n.op))
	})
	return always
}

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

func (p Path) starts() []node {
	if p.From == nil {
		return []node{startNode}
	}
	return p.From.nodes()
}

// passes reports whether the path goes on past op, which may be nil.
func (p Path) passes(op *Op) bool {
	return op == nil || !op.Hides() && (p.Avoid == nil || !p.Avoid(op)) && op != p.Until && !p.From.rulesOut(op)
}

// To returns the nearest matching operation on any of the paths, or nil. A match need not be passable.
func (p Path) To(match Match) *Op {
	var found *Op
	t := p.thread()
	renewed := t.renews(p.Keep)
	t.walk(p.starts(), t.after, func(n node, op *Op) bool {
		if found == nil && op != nil && match(op) {
			found = op
		}
		return found == nil && p.passes(op) && !renewed(n)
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
		if match(op) && !seen[op] {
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
	op.Thread.walk(op.nodes(), op.Thread.before, func(_ node, earlier *Op) bool {
		if earlier != nil && match(earlier) && !slices.Contains(all, earlier) {
			all = append(all, earlier)
		}
		return earlier == nil || avoid == nil || !avoid(earlier)
	})
	return all
}

// AlwaysAfter reports whether every path to op passes a matching operation, or one that Hides something.
func (op *Op) AlwaysAfter(match Match) bool {
	always := true
	op.Thread.walk(op.nodes(), op.Thread.before, func(n node, earlier *Op) bool {
		always = always && n != startNode
		return always && (earlier == nil || !earlier.Hides() && !match(earlier))
	})
	return always
}

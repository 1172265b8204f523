package trace

import "slices"

// An Omission is a place where a thread loses its last chance to do something.
type Omission struct {
	// Branch is the branch or select case that leads away, or the last operation that does it.
	Branch *Op
	// Return is the return that follows, as far as there is one.
	Return *Op
	// Done is how often the thread has done it by then, at least.
	Done int
}

// Omissions returns the places on the paths after which the thread can no longer
// reach a duty, and goes on with its life rather than ending the process.
// The paths may pass duties; set Avoid to prevent that.
func (p Path) Omissions(duty Match) []Omission {
	var omissions []Omission
	for _, loss := range p.losses(duty) {
		branch := p.thread().lastOp(loss.at)
		if branch == nil || slices.ContainsFunc(omissions, func(o Omission) bool { return o.Branch == branch }) {
			continue
		}
		if ret, lives := p.livesOn(loss.at, branch.Frame); lives {
			omissions = append(omissions, Omission{Branch: branch, Return: ret, Done: loss.done})
		}
	}
	return omissions
}

// BranchesAway is a cheaper Omissions, which does not look at what follows each branch. It may list one twice.
func (p Path) BranchesAway(duty Match) []*Op {
	var branches []*Op
	for _, loss := range p.losses(duty) {
		if branch := p.thread().lastOp(loss.at); branch != nil {
			branches = append(branches, branch)
		}
	}
	return branches
}

// A loss is one of the first nodes from which no duty can be reached, with the fewest duties on the way to it.
type loss struct {
	at   node
	done int
}

func (p Path) losses(duty Match) []loss {
	var losses []loss
	t := p.thread()
	hopeful, seen := p.leadingTo(duty), newNodeSet(t)
	for done, level := 0, slices.Clone(p.starts()); len(level) > 0; done++ {
		var nextLevel []node
		for ; len(level) > 0; level = level[1:] {
			if !hopeful.has(level[0]) {
				losses = append(losses, loss{level[0], done})
				continue
			}
			for _, n := range t.after(level[0]) {
				op := t.opAt[n]
				if seen.has(n) || !p.passes(op) {
					continue
				}
				if seen.add(n); op != nil && duty(op) {
					nextLevel = append(nextLevel, n)
				} else {
					level = append(level, n)
				}
			}
		}
		level = nextLevel
	}
	return losses
}

// leadingTo returns the nodes from which a matching operation can be reached while Keep stays the same, and before Until.
func (p Path) leadingTo(match Match) nodeSet {
	t := p.thread()
	var goals []node
	for _, op := range t.Ops {
		if match(op) || op.Hides() {
			goals = append(goals, op.nodes()...)
		}
	}
	leading, renewed := newNodeSet(t), t.renews(p.Keep)
	t.walk(goals, t.before, func(n node, op *Op) bool {
		if !renewed(n) && (op == nil || op != p.Until) {
			leading.add(n)
		}
		return leading.has(n)
	})
	return leading
}

func (t *Thread) lastOp(n node) *Op {
	for t.opAt[n] == nil && len(t.before(n)) > 0 {
		n = t.before(n)[0] // the first edge into a node comes from an older one
	}
	return t.opAt[n]
}

var showsLife = OfKind(Exit, Select, Recv, Wait)

// livesOn reports whether the thread can go on from a node to its end, to a
// new round or to a wait, and returns the first return from frame on the way.
func (p Path) livesOn(from node, frame *Frame) (leave *Op, lives bool) {
	t := p.thread()
	renewed := t.renews(p.Keep)
	lives = renewed(from)
	t.walk([]node{from}, t.after, func(n node, op *Op) bool {
		if op != nil && op.Kind == Return && leave == nil && frame.Within(op.Frame) {
			leave = op
		}
		lives = lives || renewed(n) || op != nil && showsLife(op)
		return (!lives || leave == nil) && !renewed(n)
	})
	return leave, lives
}

package trace

// A Point is a place in a thread together with what is known there. An operation can have several.
type Point struct {
	thread *Thread
	at     node
}

// Start returns the point at which t begins.
func (t *Thread) Start() Point { return Point{t, startNode} }

// Op returns the operation at the point. It is nil at the start of a thread.
func (p Point) Op() *Op { return p.thread.opAt[p.at] }

// Next returns the nearest points after p whose operations match.
// If keep is set, it leaves out those that can be reached only by making keep anew.
func (p Point) Next(match Match, keep *Object) []Point {
	var next []Point
	t, renewed := p.thread, p.thread.renews(keep)
	t.walk([]node{p.at}, t.after, func(n node, op *Op) bool {
		if op != nil && match(op) {
			next = append(next, Point{t, n})
			return false
		}
		return op == nil && !renewed(n) || op != nil && !op.Hides()
	})
	return next
}

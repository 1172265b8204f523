package trace

// A Point is a place in a thread together with what is known there. An operation can have several.
type Point struct{ at *node }

// Start returns the point at which t begins.
func (t *Thread) Start() Point { return Point{t.start} }

// Op returns the operation at the point. It is nil at the start of a thread.
func (p Point) Op() *Op { return p.at.op }

// Next returns the nearest points after p whose operations match.
// If keep is set, it leaves out those that can be reached only by making keep anew.
func (p Point) Next(match Match, keep *Object) []Point {
	var next []Point
	renewed := renews(keep)
	walk([]*node{p.at}, forward, func(n *node) bool {
		if n.op != nil && match(n.op) {
			next = append(next, Point{n})
			return false
		}
		return n.op == nil && !renewed(n) || n.op != nil && !n.op.Hides()
	})
	return next
}

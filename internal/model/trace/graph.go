package trace

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A node is an operation, the start of a block or a junction, under one set of facts. It is a number within its thread.
// A large package has millions, and numbers are small and cost the collector nothing.
type node int32

// startNode is where every thread begins.
const startNode node = 0

// A blockID names a block of one frame, within its thread. The zero value names none.
type blockID int32

func (f *Frame) blockID(block *ssa.BasicBlock) blockID { return f.firstBlock + blockID(block.Index) }

// A graph holds the nodes of one thread.
type graph struct {
	// opAt and blockAt give each node's operation, or the block that it starts.
	opAt    []*Op
	blockAt []blockID
	// next and prev are listed by node, and nodesOf by Op.number.
	next, prev, nodesOf nodeLists
	// back holds those of prev that are back edges of a loop.
	back map[node][]node
}

func (op *Op) nodes() []node { return op.Thread.nodesOf.at(op.number) }

func (g *graph) after(n node) []node  { return g.next.at(int32(n)) }
func (g *graph) before(n node) []node { return g.prev.at(int32(n)) }

// nodeLists is a list of lists, packed into two arrays.
type nodeLists struct {
	starts []int32
	nodes  []node
}

func (l *nodeLists) at(i int32) []node { return slices.Clip(l.nodes[l.starts[i]:l.starts[i+1]]) }

// A member is a node in one of several lists.
type member struct {
	list int32
	node node
}

// pack makes count lists, in each of which the members keep their order.
func pack(count int, members []member) nodeLists {
	l := nodeLists{make([]int32, count+1), make([]node, len(members))}
	for _, m := range members {
		l.starts[m.list]++
	}
	for i := range count {
		l.starts[i+1] += l.starts[i]
	}
	for _, m := range slices.Backward(members) {
		l.starts[m.list]--
		l.nodes[l.starts[m.list]] = m.node
	}
	return l
}

// A draft is a graph that is being built. Its arrays serve one thread after another.
type draft struct {
	opAt                []*Op
	blockAt             []blockID
	next, prev, nodesOf []member
	back                map[node][]node
	// arrivals is a stack, with a stretch for each frame that is being laid out.
	arrivals []arrival
	// latest holds the index of the last arrival at each block.
	latest []int32
}

func (d *draft) reset() {
	clear(d.opAt)
	*d = draft{
		opAt: d.opAt[:0], blockAt: d.blockAt[:0], next: d.next[:0], prev: d.prev[:0], nodesOf: d.nodesOf[:0],
		arrivals: d.arrivals[:0], latest: append(d.latest[:0], noArrival),
	}
}

// addFrame gives the blocks of f their IDs.
func (d *draft) addFrame(f *Frame) {
	f.firstBlock = blockID(len(d.latest))
	d.latest = append(d.latest, make([]int32, len(f.Func.Blocks))...)
}

// addNode adds a node for op, which may be nil.
func (d *draft) addNode(op *Op) node {
	n := node(len(d.opAt))
	d.opAt, d.blockAt = append(d.opAt, op), append(d.blockAt, 0)
	if op != nil {
		d.nodesOf = append(d.nodesOf, member{op.number, n})
	}
	return n
}

func (d *draft) link(from, to node) {
	d.next, d.prev = append(d.next, member{int32(from), to}), append(d.prev, member{int32(to), from})
}

func (d *draft) markBackEdge(from, to node) {
	if d.back == nil {
		d.back = map[node][]node{}
	}
	d.back[to] = append(d.back[to], from)
}

// finish returns the graph of a thread with the given number of operations.
func (d *draft) finish(ops int) graph {
	return graph{
		opAt: slices.Clone(d.opAt), blockAt: slices.Clone(d.blockAt), back: d.back,
		next: pack(len(d.opAt), d.next), prev: pack(len(d.opAt), d.prev), nodesOf: pack(ops, d.nodesOf),
	}
}

package flow

import (
	"math/big"
	"slices"

	"golang.org/x/tools/go/callgraph"
	"golang.org/x/tools/go/ssa"
)

// Runs reports whether a call of fn can lead to one of the instructions, in its own goroutine or another.
func (g *Graph) Runs(fn *ssa.Function, instrs []ssa.Instruction) bool {
	node := g.Calls.Nodes[fn]
	return node != nil && slices.ContainsFunc(instrs, func(instr ssa.Instruction) bool {
		return g.callersOf(instr.Parent()).Bit(node.ID) == 1
	})
}

// callersOf returns fn and the functions that can lead to it, as a bit for the ID of each one's node.
func (g *Graph) callersOf(fn *ssa.Function) *big.Int {
	if callers := g.callers[fn]; callers != nil {
		return callers
	}
	callers := new(big.Int)
	var queue []*callgraph.Node
	add := func(node *callgraph.Node) {
		if node != nil && node.Func != nil && callers.Bit(node.ID) == 0 {
			callers.SetBit(callers, node.ID, 1)
			queue = append(queue, node)
		}
	}
	for add(g.Calls.Nodes[fn]); len(queue) > 0; queue = queue[1:] {
		for _, edge := range queue[0].In {
			add(edge.Caller)
		}
		if len(queue[0].In) == 0 { // a closure that unseen code runs
			add(g.Calls.Nodes[queue[0].Func.Parent()])
		}
	}
	g.callers[fn] = callers
	return callers
}

// Callees returns the bodies that a call can run, and whether it can also run unseen code.
func (g *Graph) Callees(site ssa.CallInstruction) (bodies []*ssa.Function, unseen bool) {
	call := site.Common()
	if fn := call.StaticCallee(); fn != nil {
		if body := g.code.Body(fn); body != nil {
			return []*ssa.Function{body}, false
		}
		return nil, true
	}
	origins := g.Origins(call.Value)
	for _, o := range origins {
		if body := g.Target(call, o); body == nil {
			unseen = true
		} else if !slices.Contains(bodies, body) {
			bodies = append(bodies, body)
		}
	}
	return bodies, unseen || len(origins) == 0
}

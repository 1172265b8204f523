package flow

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// Runs reports whether a call of fn can lead to one of the instructions, in its own goroutine or another.
func (g *Graph) Runs(fn *ssa.Function, instrs []ssa.Instruction) bool {
	return slices.ContainsFunc(instrs, func(instr ssa.Instruction) bool { return g.callersOf(instr.Parent())[fn] })
}

// callersOf returns fn and the functions that can lead to it.
func (g *Graph) callersOf(fn *ssa.Function) map[*ssa.Function]bool {
	if g.callers[fn] != nil {
		return g.callers[fn]
	}
	callers := map[*ssa.Function]bool{}
	for queue := []*ssa.Function{fn}; len(queue) > 0; queue = queue[1:] {
		callee := queue[0]
		if callee == nil || callers[callee] || g.Calls.Nodes[callee] == nil {
			continue
		}
		callers[callee] = true
		edges := g.Calls.Nodes[callee].In
		for _, edge := range edges {
			queue = append(queue, edge.Caller.Func)
		}
		if len(edges) == 0 { // a closure that unseen code runs
			queue = append(queue, callee.Parent())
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

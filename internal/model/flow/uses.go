package flow

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// Senders returns the instructions that may send on one of the origins, however they are reached.
func (s Set) Senders() []ssa.Instruction {
	return s.collect(func(o *Origin) []ssa.Instruction { return o.senders })
}

// Closers returns the instructions that may close or cancel one of the origins.
func (s Set) Closers() []ssa.Instruction {
	return s.collect(func(o *Origin) []ssa.Instruction { return o.closers })
}

func (s Set) collect(list func(*Origin) []ssa.Instruction) []ssa.Instruction {
	if len(s) == 1 {
		return slices.Clip(list(s[0]))
	}
	var all []ssa.Instruction
	for _, o := range s {
		all = append(all, list(o)...)
	}
	return all
}

func (g *Graph) sends(instr ssa.Instruction, ch ssa.Value) {
	g.watch(g.node(ch), func(o *Origin) { o.senders = append(o.senders, instr) })
}

func (g *Graph) closes(instr ssa.Instruction, ch ssa.Value) {
	g.watch(g.node(ch), func(o *Origin) { o.closers = append(o.closers, instr) })
}

// Receivers returns the instructions that may receive from one of the origins.
func (s Set) Receivers() []ssa.Instruction {
	return s.collect(func(o *Origin) []ssa.Instruction { return o.receivers })
}

func (g *Graph) receives(instr ssa.Instruction, ch ssa.Value) {
	g.watch(g.node(ch), func(o *Origin) { o.receivers = append(o.receivers, instr) })
}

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

func (g *Graph) counts(instr ssa.Instruction, group ssa.Value) {
	g.watch(g.node(group), func(o *Origin) { o.counters = append(o.counters, instr) })
}

// Counters returns the instructions that may add to, count down or wait for one of the origins, which are groups.
func (s Set) Counters() []ssa.Instruction {
	return s.collect(func(o *Origin) []ssa.Instruction { return o.counters })
}

// Users returns every instruction that may communicate through one of the origins.
func (s Set) Users() []ssa.Instruction {
	return slices.Concat(s.Senders(), s.Receivers(), s.Closers(), s.Counters())
}

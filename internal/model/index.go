package model

import (
	"cmp"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// An index finds the operations of all threads.
type index struct {
	threads  []*trace.Thread
	byKind   map[trace.Kind][]*trace.Op
	byOrigin map[originKey][]*trace.Op
	byObject map[objectKey][]*trace.Op
	byInstr  map[ssa.Instruction][]*trace.Op
	// writes holds the writes to each field and package variable.
	writes map[*types.Var][]*trace.Op
	// callable holds the answers of callableWrites.
	callable map[*types.Var][]*trace.Op
}

type originKey struct {
	origin *flow.Origin
	kind   trace.Kind
	exact  bool
}

type objectKey struct {
	object *trace.Object
	kind   trace.Kind
}

var communicates = trace.OfKind(trace.Make, trace.Send, trace.Recv, trace.Close, trace.Cancel, trace.Spawn, trace.Add, trace.Done, trace.Wait)

// indexed lays out the threads on first use. A dependency never pays for that.
func (m *Model) indexed() *index {
	if m.index != nil {
		return m.index
	}
	m.index = &index{
		byKind: map[trace.Kind][]*trace.Op{}, byOrigin: map[originKey][]*trace.Op{}, byObject: map[objectKey][]*trace.Op{},
		byInstr: map[ssa.Instruction][]*trace.Op{}, writes: map[*types.Var][]*trace.Op{},
		callable: map[*types.Var][]*trace.Op{},
	}
	for _, entry := range m.program.Entries() {
		for t := range entry.Family() {
			m.index.threads = append(m.index.threads, t)
			for _, op := range t.Ops {
				m.index.add(op)
			}
		}
	}
	return m.index
}

func (x *index) add(op *trace.Op) {
	x.byKind[op.Kind] = append(x.byKind[op.Kind], op)
	if op.Kind != trace.Branch && op.Kind != trace.Return {
		x.byInstr[op.Instr] = append(x.byInstr[op.Instr], op)
	}
	switch {
	case op.Object == nil:
	case trace.IsWrite(op):
		if variable := op.Object.Variable(); variable != nil {
			x.writes[variable] = append(x.writes[variable], op)
		}
	case communicates(op):
		x.byObject[objectKey{op.Object, op.Kind}] = append(x.byObject[objectKey{op.Object, op.Kind}], op)
		for _, origin := range op.Object.Origins() {
			key := originKey{origin, op.Kind, op.Object.Maker() != nil}
			x.byOrigin[key] = append(x.byOrigin[key], op)
		}
	}
}

// A change is what a write does to its variable: it gives it a constant, or else whatever its instruction does.
type change struct {
	constant int64
	instr    ssa.Instruction
}

func changeOf(write *trace.Op) change {
	if constant, ok := code.Number(write.Value); ok {
		return change{constant: constant}
	}
	return change{instr: write.Instr}
}

// callableWrites returns a write for each change that unseen code can have made to a variable, by calling an entry.
func (m *Model) callableWrites(variable *types.Var) []*trace.Op {
	x := m.indexed()
	writes, ok := x.callable[variable]
	if !ok {
		seen := map[change]bool{}
		for _, write := range x.writes[variable] {
			if !seen[changeOf(write)] && isGiven(write.Object) && m.isCallable(write.Thread.Root()) {
				seen[changeOf(write)], writes = true, append(writes, write)
			}
		}
		x.callable[variable] = writes
	}
	return writes
}

// Threads returns every thread, each after the one that starts it.
func (m *Model) Threads() []*trace.Thread { return m.indexed().threads }

// Ops returns every operation of a kind. One instruction has an operation for each way to reach it.
func (m *Model) Ops(kind trace.Kind) []*trace.Op { return m.indexed().byKind[kind] }

// Copies returns the operations for op's place in the source, one for each way to reach it.
func (m *Model) Copies(op *trace.Op) []*trace.Op {
	candidates := m.indexed().byInstr[op.Instr]
	if candidates == nil {
		candidates = m.Ops(op.Kind)
	}
	return Filter(candidates, func(other *trace.Op) bool {
		return other.Instr == op.Instr && other.Kind == op.Kind && other.Pos() == op.Pos()
	})
}

// On returns the operations that may act on a channel, context or WaitGroup.
// Those in a function that nothing calls count only for that function's own objects.
func (m *Model) On(o *trace.Object, kinds ...trace.Kind) []*trace.Op {
	x := m.indexed()
	var ops []*trace.Op
	seen := map[*trace.Op]bool{}
	isExact, origins := o.Maker() != nil, o.Origins()
	for _, kind := range kinds {
		lists := [][]*trace.Op{x.byObject[objectKey{o, kind}]}
		for _, origin := range origins {
			lists = append(lists, x.byOrigin[originKey{origin, kind, false}])
			if !isExact {
				lists = append(lists, x.byOrigin[originKey{origin, kind, true}])
			}
		}
		for _, op := range slices.Concat(lists...) {
			if !seen[op] && (op.Object == o || !m.isUncalled(op.Thread) && !o.IsApartFrom(op.Object)) {
				seen[op], ops = true, append(ops, op)
			}
		}
	}
	return ops
}

func (m *Model) isUncalled(t *trace.Thread) bool { return m.Flow.Uncalled(t.Root().Frame.Func) }

// Near is like On for the object of op, but keeps one copy of each instruction
// that is laid out under several entries: the one under op's own entry, if there is one.
func (m *Model) Near(op *trace.Op, kinds ...trace.Kind) []*trace.Op {
	return oneCopy(op, m.On(op.Object, kinds...), func(other *trace.Op) ssa.Instruction { return other.Instr })
}

// Distinct is like Near, but keeps a copy for each function whose thread runs the instruction.
func (m *Model) Distinct(op *trace.Op, kinds ...trace.Kind) []*trace.Op {
	return oneCopy(op, m.On(op.Object, kinds...), useOf)
}

// A use is an instruction, and the function of the thread that runs it.
type use struct {
	instr ssa.Instruction
	by    *ssa.Function
}

func useOf(op *trace.Op) use { return use{op.Instr, cmp.Or(op.Thread.Frame, op.Frame).Func} }

func oneCopy[K comparable](near *trace.Op, ops []*trace.Op, key func(*trace.Op) K) []*trace.Op {
	home := map[K]*trace.Thread{}
	for _, op := range ops {
		if root := op.Thread.Root(); home[key(op)] == nil || root == near.Thread.Root() {
			home[key(op)] = root
		}
	}
	return slices.DeleteFunc(ops, func(op *trace.Op) bool { return home[key(op)] != op.Thread.Root() })
}

// Package model describes the goroutines of one package for the rules.
//
// Its sub-packages build the description: code makes the SSA form, flow finds
// where values come from, and trace lays out the operations of each goroutine.
// This package answers the questions that rules ask of those: which operations
// touch a channel, what ends a context, who waits for a goroutine, how often
// something happens, what guards it, and what a call leaves running.
package model

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/directive"
	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// A Model answers questions about a package.
type Model struct {
	Fset  *token.FileSet
	Info  *types.Info
	Files []*ast.File
	Code  *code.Package
	Flow  *flow.Graph

	// forTests is set for the model that has the test files, and judges only those.
	forTests bool
	program  *trace.Program
	pairs    []directive.Pair
	threads  []*trace.Thread
	byKind   map[trace.Kind][]*trace.Op
	byOrigin map[originKey][]*trace.Op
	byObject map[objectKey][]*trace.Op
	byInstr  map[ssa.Instruction][]*trace.Op
	starts   map[*ssa.Function]*known.Start
	fields   map[*types.Var][]ssa.Value
	stoppers map[*types.Named][]*trace.Thread
	kept     map[*types.Var]*Custody
	joins    map[*trace.Op]trace.Match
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

func (r *Result) newModel(files []*ast.File, forTests bool) *Model {
	m := &Model{
		Fset:     r.fset,
		Info:     r.info,
		Files:    files,
		forTests: forTests,
		pairs:    directive.Pairs(r.pkg, r.info, files),
		starts:   map[*ssa.Function]*known.Start{},
		stoppers: map[*types.Named][]*trace.Thread{},
		kept:     map[*types.Var]*Custody{},
	}
	m.Code = r.buildCode(files, m.pairs)
	m.Flow = flow.Solve(m.Code)
	m.program = trace.New(m.Code, m.Flow)
	m.program.Shallow = forTests
	m.renew()
	return m
}

// renew gives the next rule its own budgets and nothing that they paid for, so that its findings do not depend on the other rules.
func (m *Model) renew() {
	m.program.RenewBudgets()
	m.joins = map[*trace.Op]trace.Match{}
}

// layOut builds the threads. A dependency whose summaries do not need them never pays for it.
func (m *Model) layOut() {
	if m.byKind != nil {
		return
	}
	m.byKind, m.byOrigin, m.byObject = map[trace.Kind][]*trace.Op{}, map[originKey][]*trace.Op{}, map[objectKey][]*trace.Op{}
	for _, entry := range m.program.Entries() {
		m.threads = slices.AppendSeq(m.threads, entry.Family())
	}
	for _, t := range m.threads {
		for _, op := range t.Ops {
			m.byKind[op.Kind] = append(m.byKind[op.Kind], op)
			if op.Object == nil || op.Kind == trace.Call || op.Kind == trace.Lock || op.Kind == trace.Unlock || op.Kind == trace.Store {
				continue
			}
			m.byObject[objectKey{op.Object, op.Kind}] = append(m.byObject[objectKey{op.Object, op.Kind}], op)
			for _, origin := range op.Object.Origins() {
				key := originKey{origin, op.Kind, op.Object.Maker() != nil}
				m.byOrigin[key] = append(m.byOrigin[key], op)
			}
		}
	}
}

// Threads returns every thread, each after the one that starts it.
func (m *Model) Threads() []*trace.Thread {
	m.layOut()
	return m.threads
}

// Ops returns every operation of a kind. One instruction has an operation for each way to reach it.
func (m *Model) Ops(kind trace.Kind) []*trace.Op {
	m.layOut()
	return m.byKind[kind]
}

// On returns the operations that may act on a channel, context or WaitGroup.
func (m *Model) On(o *trace.Object, kinds ...trace.Kind) []*trace.Op {
	m.layOut()
	var ops []*trace.Op
	seen := map[*trace.Op]bool{}
	add := func(more []*trace.Op) {
		for _, op := range more {
			if !seen[op] {
				seen[op], ops = true, append(ops, op)
			}
		}
	}
	for _, kind := range kinds {
		add(m.byObject[objectKey{o, kind}])
		for _, origin := range o.Origins() {
			add(m.byOrigin[originKey{origin, kind, false}])
			if o.Maker() == nil {
				add(m.byOrigin[originKey{origin, kind, true}])
			}
		}
	}
	return ops
}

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

// ThreadsOf returns the threads of the operations, without repeats.
func ThreadsOf(ops []*trace.Op) []*trace.Thread {
	var threads []*trace.Thread
	for _, op := range ops {
		if !slices.Contains(threads, op.Thread) {
			threads = append(threads, op.Thread)
		}
	}
	return threads
}

// Among matches the given operations.
func Among(ops []*trace.Op) trace.Match {
	set := make(map[*trace.Op]bool, len(ops))
	for _, op := range ops {
		set[op] = true
	}
	return func(op *trace.Op) bool { return set[op] }
}

// Either matches what any of the matches does.
func Either(matches ...trace.Match) trace.Match {
	return func(op *trace.Op) bool {
		return slices.ContainsFunc(matches, func(match trace.Match) bool { return match != nil && match(op) })
	}
}

// All reports whether every element passes the test.
func All[T any](list []T, test func(T) bool) bool {
	return !slices.ContainsFunc(list, func(x T) bool { return !test(x) })
}

// Filter returns the elements that pass the test.
func Filter[T any](list []T, test func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(x T) bool { return !test(x) })
}

// AllBranches returns the branches of every thread, and of the methods that
// no thread reaches but that test a private flag which nothing sets.
func (m *Model) AllBranches() []*trace.Op {
	branches := slices.Clone(m.Ops(trace.Branch))
	for _, fn := range m.Code.Funcs {
		if fn.Signature.Recv() == nil || m.program.Concurrent(fn) || !IsStopName(fn.Name()) && !known.StartWords.In(fn.Name()) {
			continue
		}
		if entry := m.program.Lay(fn); entry != nil {
			branches = append(branches, Filter(entry.Ops, trace.OfKind(trace.Branch))...)
		}
	}
	return branches
}

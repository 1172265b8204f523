// Package model describes the goroutines of one package for the rules.
//
// Its sub-packages build the description: code makes the SSA form, flow finds where values come from and where
// handles go, and trace lays out the operations of each goroutine. This package answers the questions that rules
// ask of those, each in one place and with its evidence: Order, Feasible, Often, Reaches and Leaks.
package model

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/directive"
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
	// Unbuilt holds the package's files that are not in this model: its tests, and those of other platforms.
	Unbuilt func() []*ast.File

	// forTests is set for the model that has the test files, and judges only those.
	forTests bool
	program  *trace.Program
	pairs    []directive.Pair
	index    *index
	// explained, if set, picks the operations whose silent verdicts are put in words.
	explained func(token.Pos) bool
	gaps      []token.Pos
	leaks     []Leak

	closes      map[fieldKey][]*trace.Op
	joins       map[*trace.Op]trace.Match
	guards      map[*trace.Op][]*trace.Op
	afterChange map[*trace.Op]bool
	stops       map[*types.Named][]*trace.Thread
	calls       map[ssa.Instruction]frequency
	lifetimes   map[*ssa.Function]*lifetimes
}

func (r *Result) newModel(files []*ast.File, forTests bool) *Model {
	m := &Model{
		Fset:        r.fset,
		Info:        r.info,
		Files:       files,
		Unbuilt:     func() []*ast.File { return r.filesBeside(files) },
		forTests:    forTests,
		pairs:       directive.Pairs(r.pkg, r.info, files),
		closes:      map[fieldKey][]*trace.Op{},
		joins:       map[*trace.Op]trace.Match{},
		guards:      map[*trace.Op][]*trace.Op{},
		afterChange: map[*trace.Op]bool{},
		stops:       map[*types.Named][]*trace.Thread{},
		calls:       map[ssa.Instruction]frequency{},
		lifetimes:   map[*ssa.Function]*lifetimes{},
	}
	m.Code = r.buildCode(files, m.pairs)
	m.Flow = flow.Solve(m.Code)
	m.program = trace.New(m.Code, m.Flow)
	if forTests {
		m.program.Judged = func(fn *ssa.Function) bool { return m.InTestFile(fn.Pos()) }
	}
	return m
}

// remember returns the answer to a question that does not depend on the one in hand, and asks it only once.
// An answer about a slice is not kept, since that would keep the whole slice.
func remember[V bool | []*trace.Op](m *Model, answers map[*trace.Op]V, op *trace.Op, ask func(*trace.Op) V) V {
	answer, ok := answers[op]
	if !ok {
		m.program.Aside(nil, func() { answer = ask(op) })
		if !op.Thread.InSlice() {
			answers[op] = answer
		}
	}
	return answer
}

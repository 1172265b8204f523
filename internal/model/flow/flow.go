// Package flow finds where the channels, contexts, functions and locks of a
// package can come from, where they escape to unseen code, and who calls whom.
//
// It is an inclusion-based points-to analysis that ignores order and callers,
// and has one variable for each struct field. That makes it right for claims
// about every use of something; package trace tells instances apart.
package flow

import (
	"go/types"
	"math/big"
	"slices"

	"golang.org/x/tools/go/callgraph"
	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// A Kind says what an Origin is.
type Kind uint8

// The kinds of origin.
const (
	Unseen   Kind = iota // a parameter, result or field that unseen code supplies
	Chan                 // a make
	Context              // a call that makes a context; also stands for its Done channel and cancel function
	Func                 // a function or closure
	OnceFunc             // a call of sync.OnceFunc
	Variable             // the address of a local, global or field, or a collection of channels
	Concrete             // a type of this package, held in an interface
)

// Access is what unseen code can do with a value that has escaped.
type Access uint8

// The kinds of access.
const (
	Receive Access = 1 << iota
	Fire           // send, close, cancel, call or write
	Any     = Receive | Fire
)

// An Origin is a place where values come from.
type Origin struct {
	Kind  Kind
	Value ssa.Value  // nil for a field or type
	Field *types.Var // for the address or the unseen content of a field
	Type  types.Type // for Concrete
	// Escaped is what unseen code can do with it.
	Escaped Access
	// Returned lists the functions that return it to unseen callers,
	// and Leaked is the access that unseen code gets in any other way.
	Returned []*ssa.Function
	Leaked   Access
	// InField is set if some field can hold it.
	InField bool

	content                               *node
	senders, receivers, closers, counters []ssa.Instruction
}

// A Set is a small set of origins.
type Set []*Origin

// Meets reports whether the sets have an origin in common.
func (s Set) Meets(other Set) bool {
	return slices.ContainsFunc(s, func(o *Origin) bool { return slices.Contains(other, o) })
}

// Exposed reports whether unseen code may have the given access to one of the origins.
func (s Set) Exposed(access Access) bool {
	return len(s) == 0 || slices.ContainsFunc(s, func(o *Origin) bool { return o.Kind == Unseen || o.Escaped&access != 0 })
}

// A Graph is the solved analysis of one package.
type Graph struct {
	// Calls has an edge for each call, spawn and library callback whose target is in the package.
	Calls *callgraph.Graph

	code       *code.Package
	values     map[ssa.Value]*node
	results    map[resultKey]*node
	variables  map[ssa.Value]*Origin
	fields     map[*types.Var]*Origin
	concrete   map[*types.Named]*Origin
	edges      map[edgeKey]bool
	open       map[*ssa.Function]bool
	exposed    map[*types.Named]bool
	public     map[*types.Var]bool
	invoked    map[string]bool
	overflow   *Origin
	uncalled   map[*ssa.Function]bool
	selections map[*types.Var][]ssa.Value
	callers    map[*ssa.Function]*big.Int
	fates      map[fateKey]*Fate
	paths      map[Path]*Path
	pending    []arrival
}

type resultKey struct {
	fn    *ssa.Function
	index int
}

type edgeKey struct {
	site   ssa.CallInstruction
	callee *ssa.Function
}

// Solve analyses pkg.
func Solve(pkg *code.Package) *Graph {
	g := &Graph{
		Calls:      callgraph.New(nil),
		code:       pkg,
		values:     map[ssa.Value]*node{},
		results:    map[resultKey]*node{},
		variables:  map[ssa.Value]*Origin{},
		fields:     map[*types.Var]*Origin{},
		concrete:   map[*types.Named]*Origin{},
		edges:      map[edgeKey]bool{},
		open:       map[*ssa.Function]bool{},
		exposed:    map[*types.Named]bool{},
		public:     map[*types.Var]bool{},
		invoked:    map[string]bool{},
		uncalled:   map[*ssa.Function]bool{},
		selections: map[*types.Var][]ssa.Value{},
		callers:    map[*ssa.Function]*big.Int{},
		fates:      map[fateKey]*Fate{},
		paths:      map[Path]*Path{},
		overflow:   &Origin{Kind: Unseen, Escaped: Any},
	}
	g.exposeAPI()
	for _, fn := range pkg.Funcs {
		g.Calls.CreateNode(fn)
		for instr := range code.Instrs(fn) {
			g.constrain(instr)
		}
	}
	g.propagate()
	for _, fn := range pkg.Funcs {
		// What nothing here calls is still checked by itself.
		if fn.Parent() == nil && !code.IsWrapper(fn) && !code.IsForeign(fn) && len(g.Calls.Nodes[fn].In) == 0 {
			g.uncalled[fn] = !g.open[fn] && fn.Object() != nil && !fn.Object().Exported() && !code.IsRoot(fn)
			g.openFunc(fn)
		}
	}
	g.propagate()
	for _, field := range g.fields {
		for _, o := range field.Content() {
			o.InField = true
		}
	}
	return g
}

// Origins returns where v can come from.
func (g *Graph) Origins(v ssa.Value) Set {
	if n := g.values[v]; n != nil {
		return n.set
	}
	return nil
}

// Content returns where the values held in a variable can come from.
func (o *Origin) Content() Set {
	if o.content == nil {
		return Set{o}
	}
	return o.content.set
}

// Content returns where the values held in any of the variables or collections can come from.
func (s Set) Content() Set {
	var all Set
	for _, o := range s {
		all = append(all, slices.DeleteFunc(slices.Clone(o.Content()), func(held *Origin) bool { return slices.Contains(all, held) })...)
	}
	return all
}

// Open reports whether unseen code can call fn.
func (g *Graph) Open(fn *ssa.Function) bool { return g.open[fn] }

// Uncalled reports whether fn is private, and nothing in the files names it. It does not run.
func (g *Graph) Uncalled(fn *ssa.Function) bool { return g.uncalled[fn] }

// Selections returns the instructions that select a field, or take its address.
func (g *Graph) Selections(field *types.Var) []ssa.Value { return g.selections[field] }

// Public reports whether other packages can name the field.
func (g *Graph) Public(field *types.Var) bool {
	return field.Pkg() != g.code.Types && !g.code.Sealed(field) || g.public[field]
}

// Target returns the body that a call runs when its function or receiver comes from o, or nil.
func (g *Graph) Target(call *ssa.CallCommon, o *Origin) *ssa.Function {
	if !call.IsInvoke() {
		return g.Function(o)
	}
	if o.Kind != Concrete {
		return nil
	}
	return g.Dispatch(o.Type, call.Method)
}

// Function returns the body of a Func origin, or nil.
func (g *Graph) Function(o *Origin) *ssa.Function {
	if o.Kind != Func {
		return nil
	}
	v := o.Value
	if closure, ok := v.(*ssa.MakeClosure); ok {
		v = closure.Fn
	}
	fn, _ := v.(*ssa.Function)
	return g.code.Body(fn)
}

// Dispatch returns the body of t's implementation of method, or nil.
func (g *Graph) Dispatch(t types.Type, method *types.Func) *ssa.Function {
	obj, _, _ := types.LookupFieldOrMethod(t, true, method.Pkg(), method.Name())
	if fn, ok := obj.(*types.Func); ok {
		return g.code.Method(fn)
	}
	return nil
}

package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// A map or slice of channels or functions is followed like a variable that holds all of its elements at once.

// maxNesting bounds collections of collections, whose types may be recursive.
const maxNesting = 3

// elementOf returns the channels or functions, or collections of them, that a map or slice holds as its values or else its keys; or nil.
func elementOf(t types.Type) types.Type { return elementWithin(t, maxNesting) }

func elementWithin(t types.Type, depth int) types.Type {
	var parts []types.Type
	switch u := t.Underlying().(type) {
	case *types.Map:
		parts = []types.Type{u.Elem(), u.Key()}
	case *types.Slice:
		parts = []types.Type{u.Elem()}
	}
	for _, part := range parts {
		if code.Chan(part) != nil || code.IsFunc(part) || depth > 1 && elementWithin(part, depth-1) != nil {
			return part
		}
	}
	return nil
}

// collection returns the origin of the collection that v makes.
func (g *Graph) collection(v ssa.Value, element types.Type) *Origin {
	if g.variables[v] == nil {
		g.variables[v] = newVariable(element)
		g.variables[v].Value = v
	}
	return g.variables[v]
}

// defineElement handles the values that make a collection, or lead into one. It reports whether v is one of them.
func (g *Graph) defineElement(v ssa.Value, n *node) bool {
	switch v := v.(type) {
	case *ssa.MakeMap, *ssa.MakeSlice:
		if elementOf(v.Type()) == nil {
			return false
		}
		g.add(n, g.collection(v, elementOf(v.Type())))
	case *ssa.Slice:
		g.share(v.X, n)
	case *ssa.IndexAddr:
		if g.node(v.X) == nil && backingOf(v.X) == nil {
			return false
		}
		g.share(v.X, n)
	default:
		from := code.TakenFrom(v)
		if from == nil || g.node(from) == nil || !types.Identical(elementOf(from.Type()), v.Type()) {
			return false
		}
		g.load(from, v)
	}
	return true
}

// share makes n stand for the same elements as a slice or array.
func (g *Graph) share(elements ssa.Value, n *node) {
	if element := backingOf(elements); element != nil {
		g.add(n, g.collection(elements, element))
	} else {
		g.connect(g.node(elements), n)
	}
}

// backingOf returns the element type of an array that only the compiler names, behind a slice of channels; or nil.
func backingOf(v ssa.Value) types.Type {
	alloc, ok := v.(*ssa.Alloc)
	if !ok || !slices.Contains([]string{"varargs", "slicelit", "makeslice"}, alloc.Comment) {
		return nil
	}
	if array, ok := code.Pointee(alloc.Type()).Underlying().(*types.Array); ok {
		return elementOf(types.NewSlice(array.Elem()))
	}
	return nil
}

// opens notes a look into a collection. Behind a type parameter, sight of its elements is lost.
func (g *Graph) opens(collection ssa.Value) {
	if collection != nil && elementOf(collection.Type()) == nil {
		g.escapeValue(collection)
	}
}

func (g *Graph) update(instr *ssa.MapUpdate) {
	g.opens(instr.Map)
	element := elementOf(instr.Map.Type())
	for _, v := range []ssa.Value{instr.Key, instr.Value} {
		if element != nil && types.Identical(element, v.Type()) {
			g.store(instr.Map, v)
		} else {
			g.escapeValue(v)
		}
	}
}

// appends gives the result of an append the elements of both operands.
func (g *Graph) appends(call *ssa.Call) {
	g.add(g.node(call), g.collection(call, elementOf(call.Type())))
	for _, operand := range call.Call.Args {
		g.connect(g.node(operand), g.node(call))
	}
}

package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// A handle is a value with which running work is stopped: something with a stop method, a stop channel or a
// cancel function. Handles are few and of any type, so each is followed forwards on demand, and has no origin.

// maxPath bounds the structs and collections around a handle. Deeper than that, sight of it is lost.
const maxPath = 5

// A Path leads from a value to the handle inside it. Pointers and interfaces are no steps. Equal paths are identical.
type Path struct {
	// Field is the first step. It is nil for an element of a map, slice or channel, and at the handle itself.
	Field *types.Var
	// Rest is nil at the handle itself.
	Rest *Path
	// stops holds the handle's stop methods, with a space after each. It is empty if the handle is called or closed.
	stops string
}

// Handle returns the path of a bare handle that the methods stop. With none, it is stopped by a call or a close.
func (g *Graph) Handle(stops ...string) *Path {
	var p Path
	for _, stop := range stops {
		p.stops += stop + " "
	}
	return g.intern(p)
}

// Inside returns the path from a struct to the handle in its field, or from a collection if field is nil.
func (g *Graph) Inside(field *types.Var, rest *Path) *Path {
	return g.intern(Path{Field: field, Rest: rest})
}

func (g *Graph) intern(p Path) *Path {
	if g.paths[p] == nil {
		g.paths[p] = &p
	}
	return g.paths[p]
}

// IsBare reports whether the value is the handle itself.
func (p *Path) IsBare() bool { return p.Rest == nil }

// IsElement reports whether the value is a map, slice or channel with the handle among its elements.
func (p *Path) IsElement() bool { return p.Rest != nil && p.Field == nil }

func (p *Path) passes(field *types.Var) bool {
	return !p.IsBare() && (p.Field == field || p.Rest.passes(field))
}

func (p *Path) depth() int {
	if p.IsBare() {
		return 0
	}
	return 1 + p.Rest.depth()
}

// A Fate is what becomes of a handle.
type Fate struct {
	// Stops holds the instructions that stop it, and Escapes those that give it to unseen code which can.
	Stops, Escapes []ssa.Instruction
	// Keeps holds the places where it is put in memory that outlives the function.
	Keeps []Keep
	// Returns holds the ways in which it leaves the function in which the search began.
	Returns []Return
	// Calls holds the calls of its other methods.
	Calls []ssa.CallInstruction
	// Sealed is the private field in which it leaves, with no method to get at it; or nil.
	Sealed *types.Var
	// Aliases holds the values that are the handle or hold it.
	Aliases []ssa.Value
}

// A Keep is a store of a handle in a field, or in a collection that is in a field.
type Keep struct {
	Instr ssa.Instruction
	Field *types.Var
	// Path leads from the field's content to the handle.
	Path *Path
}

// A Return is a result that is a handle or holds one.
type Return struct {
	Instr *ssa.Return
	Index int
	Path  *Path
}

// MayStop reports whether something stops the handle, or unseen code can.
func (f *Fate) MayStop() bool { return len(f.Stops)+len(f.Escapes) > 0 }

func (f *Fate) absorb(other *Fate) {
	f.Stops, f.Escapes = union(f.Stops, other.Stops), union(f.Escapes, other.Escapes)
	f.Keeps, f.Calls = union(f.Keeps, other.Keeps), union(f.Calls, other.Calls)
	if f.Sealed == nil {
		f.Sealed = other.Sealed
	}
}

func union[T comparable](a, b []T) []T {
	for _, x := range b {
		if !slices.Contains(a, x) {
			a = append(a, x)
		}
	}
	return a
}

type fateKey struct {
	value ssa.Value
	field *types.Var
	path  *Path
}

// Follow returns what the function of v, and those that it calls, do with the handle at path.
func (g *Graph) Follow(v ssa.Value, path *Path) *Fate {
	return g.fate(fateKey{value: v, path: path}, func(t *tracker) { t.value(v, path) })
}

// FollowOut is Follow for a value that is made some calls deep: what those calls return is followed on. The innermost comes first.
func (g *Graph) FollowOut(v ssa.Value, path *Path, calls []ssa.CallInstruction) *Fate {
	fate := g.Follow(v, path)
	for _, site := range calls {
		outer := g.newTracker()
		outer.called(site, fate)
		fate = outer.Fate
	}
	return fate
}

// Kept returns what the whole package does with the handles in a field. It has no Keeps or Returns: they are followed on.
func (g *Graph) Kept(field *types.Var, path *Path) *Fate {
	return g.fate(fateKey{field: field, path: path}, func(t *tracker) {
		for _, selection := range g.selections[field] {
			t.value(selection, path)
			if instr, ok := selection.(ssa.Instruction); ok && g.Public(field) && g.Reaches(field.Type(), path) {
				t.lose(instr)
			}
		}
		t.followReturns()
		for _, keep := range t.Keeps {
			t.absorb(g.Kept(keep.Field, keep.Path))
		}
		t.Keeps, t.Returns = nil, nil
	})
}

func (g *Graph) fate(key fateKey, search func(*tracker)) *Fate {
	if g.fates[key] == nil {
		g.fates[key] = &Fate{} // also ends cycles
		t := g.newTracker()
		search(t)
		g.fates[key] = t.Fate
	}
	return g.fates[key]
}

// followReturns carries a handle that was read from a field on to the callers of the function that returns it.
func (t *tracker) followReturns() {
	for i := 0; i < len(t.Returns); i++ { //nolint:intrange // the list grows
		ret := t.Returns[i]
		fn := ret.Instr.Parent()
		if t.Open(fn) {
			t.escape(ret.Instr, ret.Instr.Results[ret.Index], ret.Path)
		}
		for _, edge := range t.Graph.Calls.Nodes[fn].In {
			if result := resultOf(edge.Site, ret.Index); result != nil {
				t.value(result, ret.Path)
			}
		}
	}
}

// Reaches reports whether unseen code that holds a value of type t can stop the handle at path.
func (g *Graph) Reaches(t types.Type, path *Path) bool {
	switch ch := code.Chan(t); {
	case path.IsBare():
		return ch == nil || ch.Dir() != types.RecvOnly
	case path.IsElement():
		return true
	case path.Field.Exported() && g.Reaches(path.Field.Type(), path.Rest):
		return true
	}
	return g.mayStopInMethod(path)
}

// mayStopInMethod reports whether code that others can call does something with a private field that may stop its handle.
func (g *Graph) mayStopInMethod(path *Path) bool {
	return path.Field.Pkg() != g.code.Types || path.Field.Embedded() && g.lendsStop(path) || g.Kept(path.Field, path.Rest).MayStop()
}

// lendsStop reports whether an embedded field gives its struct a method that stops the handle, and the struct does not hide it.
func (g *Graph) lendsStop(path *Path) bool {
	selections := g.selections[path.Field]
	if len(selections) == 0 {
		return true
	}
	owner, _ := code.Selected(selections[0])
	stops := g.StopMethods(path.Field.Type(), path.Rest)
	return len(stops) == 0 || slices.ContainsFunc(stops, func(stop string) bool {
		_, index, _ := types.LookupFieldOrMethod(owner.Type(), true, g.code.Types, stop)
		return len(index) > 1
	})
}

// StopMethods returns the names of the methods of t that stop the handle at path, the likeliest first.
func (g *Graph) StopMethods(t types.Type, path *Path) []string {
	if path.IsBare() {
		return path.Methods()
	}
	var names []string
	if path.Field != nil && path.Field.Embedded() && g.lendsStop(path) {
		names = g.StopMethods(path.Field.Type(), path.Rest)
	}
	if owner := g.ownerOf(t, path); owner != nil {
		for _, method := range g.code.Methods(owner) {
			if body := g.code.Method(method); body != nil && g.Follow(body.Params[0], path).MayStop() {
				names = union(names, []string{method.Name()})
			}
		}
	}
	slices.Sort(names)
	return known.StopsFirst(names)
}

// ownerOf returns the named struct that has the first field of path, which t may hide behind an interface; or nil.
func (g *Graph) ownerOf(t types.Type, path *Path) *types.Named {
	if !types.IsInterface(t) {
		return known.Named(t)
	}
	return g.Owner(path.Field)
}

// Owner returns the named struct that has the field, or nil.
func (g *Graph) Owner(field *types.Var) *types.Named {
	if selections := g.selections[field]; len(selections) > 0 {
		owner, _ := code.Selected(selections[0])
		return known.Named(owner.Type())
	}
	return nil
}

package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// maxOrigins keeps the solver linear. Whatever meets in a fuller node escapes.
const maxOrigins = 32

// A node holds the origins of one value. A nil node stands for a value that is not tracked.
type node struct {
	set      Set
	watchers []func(*Origin)
	full     bool
}

type arrival struct {
	watcher func(*Origin)
	origin  *Origin
}

func (g *Graph) add(n *node, o *Origin) {
	if n == nil || slices.Contains(n.set, o) {
		return
	}
	if len(n.set) >= maxOrigins && o != g.overflow {
		g.escape(o, Any)
		if !n.full {
			n.full = true
			g.escapeAll(n, Any)
			g.add(n, g.overflow)
		}
		return
	}
	n.set = append(n.set, o)
	for _, watcher := range n.watchers {
		g.pending = append(g.pending, arrival{watcher, o})
	}
}

// watch arranges for watcher to see each origin that n has or gets.
func (g *Graph) watch(n *node, watcher func(*Origin)) {
	if n == nil {
		return
	}
	n.watchers = append(n.watchers, watcher)
	for _, o := range n.set {
		g.pending = append(g.pending, arrival{watcher, o})
	}
}

// connect makes the origins of from flow to to. If only one end is tracked, sight of them is lost.
func (g *Graph) connect(from, to *node) {
	switch {
	case to == nil:
		g.escapeAll(from, Any)
	case from == nil:
		g.add(to, g.overflow)
	default:
		g.watch(from, func(o *Origin) { g.add(to, o) })
	}
}

func (g *Graph) propagate() {
	for len(g.pending) > 0 {
		batch := g.pending
		g.pending = nil
		for _, a := range batch {
			a.watcher(a.origin)
		}
	}
}

// Tracks reports whether values of type t have origins.
func Tracks(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Chan, *types.Signature:
		return true
	case *types.Map, *types.Slice:
		return elementOf(t) != nil
	case *types.Interface:
		return !known.IsError(t)
	case *types.Pointer:
		if inner := code.Pointee(u.Elem()); inner != nil {
			return isPrimitive(inner)
		}
		return isPrimitive(u.Elem()) || Tracks(u.Elem())
	}
	return false
}

// isPrimitive reports whether goroutines coordinate through variables of type t.
func isPrimitive(t types.Type) bool {
	if code.Pointee(t) != nil {
		return false
	}
	if named := known.Named(t); named != nil && named.Obj().Pkg() != nil && code.IsStruct(t) {
		switch named.Obj().Name() {
		case "Mutex", "RWMutex", "WaitGroup", "Group", "Once":
			return true
		}
	}
	return code.IsFlag(t)
}

func (g *Graph) node(v ssa.Value) *node {
	n, ok := g.values[v]
	if ok || !Tracks(v.Type()) {
		return n
	}
	n = &node{}
	g.values[v] = n
	switch v := v.(type) {
	case *ssa.Function:
		g.add(n, &Origin{Kind: Func, Value: v})
	case *ssa.Global:
		g.add(n, g.Variable(v))
	}
	return n
}

func (g *Graph) result(fn *ssa.Function, index int) *node {
	key := resultKey{fn, index}
	if g.results[key] == nil && Tracks(fn.Signature.Results().At(index).Type()) {
		g.results[key] = &node{}
	}
	return g.results[key]
}

// Variable returns the origin of the address of a local variable or a global.
func (g *Graph) Variable(v ssa.Value) *Origin {
	if g.variables[v] == nil {
		o := newVariable(code.Pointee(v.Type()))
		o.Value = v
		g.variables[v] = o
		if global, ok := v.(*ssa.Global); ok && global.Object() != nil && g.isAPI(global.Object()) {
			g.escape(o, Any)
		}
	}
	return g.variables[v]
}

// Field returns the origin of the address of a field, in whichever struct.
func (g *Graph) Field(field *types.Var) *Origin {
	if g.fields[field] == nil {
		o := newVariable(field.Type())
		o.Field = field
		g.fields[field] = o
		if g.Public(field) {
			g.escape(o, Any)
		}
	}
	return g.fields[field]
}

func newVariable(holds types.Type) *Origin {
	o := &Origin{Kind: Variable, Type: holds}
	if Tracks(holds) {
		o.content = &node{}
	}
	return o
}

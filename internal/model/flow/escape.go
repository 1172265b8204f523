package flow

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// accessThrough returns what the holder of a value of type t can do with it.
func accessThrough(t types.Type) Access {
	ch := code.Chan(t)
	switch {
	case known.IsContext(t), ch != nil && ch.Dir() == types.RecvOnly:
		return Receive
	case ch != nil && ch.Dir() == types.SendOnly:
		return Fire
	}
	return Any
}

func (g *Graph) escapeValue(v ssa.Value) { g.escapeAll(g.node(v), accessThrough(v.Type())) }

func (g *Graph) escapeAll(n *node, access Access) {
	g.watch(n, func(o *Origin) { g.escape(o, access) })
}

func (g *Graph) escape(o *Origin, access Access) {
	o.Leaked |= access
	g.expose(o, access)
}

func (g *Graph) expose(o *Origin, access Access) {
	first := o.Escaped == 0
	o.Escaped |= access
	if !first {
		return
	}
	switch o.Kind {
	case Func:
		g.openFunc(g.Function(o))
	case OnceFunc:
		call, _ := code.CallOf(o.Value)
		g.escapeValue(code.FuncArg(call.Common()))
	case Variable:
		g.escapeAll(o.content, accessThrough(o.Type))
		g.add(o.content, &Origin{Kind: Unseen, Value: o.Value, Field: o.Field})
	case Concrete:
		g.openMethods(o.Type, true)
	case Unseen, Chan, Context:
	}
}

// unseen records that v may come from unseen code.
func (g *Graph) unseen(v ssa.Value) {
	if n := g.node(v); n != nil {
		g.add(n, &Origin{Kind: Unseen, Value: v})
	}
}

func (g *Graph) openFunc(fn *ssa.Function) {
	if fn == nil || g.open[fn] {
		return
	}
	g.open[fn] = true
	for _, param := range fn.Params {
		g.unseen(param)
	}
	for i := range fn.Signature.Results().Len() {
		access := accessThrough(fn.Signature.Results().At(i).Type())
		g.watch(g.result(fn, i), func(o *Origin) {
			o.Returned = append(o.Returned, fn)
			g.expose(o, access)
		})
	}
}

// openMethods opens the exported methods of t and, if t is in an interface of
// which sight is lost, the others that this package calls through interfaces.
func (g *Graph) openMethods(t types.Type, inInterface bool) {
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if fn, ok := method.Obj().(*types.Func); ok && (fn.Exported() || inInterface && g.invoked[fn.Name()]) {
			g.openFunc(g.code.Method(fn))
		}
	}
}

func (g *Graph) isAPI(obj types.Object) bool {
	return obj.Pkg() != g.code.Types || obj.Exported() && obj.Pkg().Name() != "main"
}

// exposeAPI opens all that other packages can name.
func (g *Graph) exposeAPI() {
	for _, fn := range g.code.Funcs {
		for instr := range code.Instrs(fn) {
			if call, ok := instr.(ssa.CallInstruction); ok && call.Common().IsInvoke() {
				g.invoked[call.Common().Method.Name()] = true
			}
		}
	}
	scope := g.code.Types.Scope()
	for _, name := range scope.Names() {
		if obj := scope.Lookup(name); g.isAPI(obj) && g.code.Sees(obj) {
			g.exposeType(obj.Type())
			if fn, ok := obj.(*types.Func); ok {
				g.openFunc(g.code.Method(fn))
			}
		}
	}
}

func (g *Graph) exposeType(t types.Type) {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if t = t.Origin(); t.Obj().Pkg() != g.code.Types || g.exposed[t] {
			return
		}
		g.exposed[t] = true
		g.exposeType(t.Underlying())
		g.openMethods(t, false)
		for _, method := range g.code.Methods(t) {
			if method.Exported() {
				g.exposeType(method.Type())
			}
		}
	case *types.Struct:
		for field := range t.Fields() {
			if field.Exported() {
				g.public[field] = true
			}
			if field.Exported() || field.Embedded() {
				g.exposeType(field.Type())
			}
		}
	case *types.Signature:
		for result := range t.Results().Variables() {
			g.exposeType(result.Type())
		}
	case interface{ Elem() types.Type }:
		g.exposeType(t.Elem())
	}
}

// Forget treats all that fn touches as escaped, for when fn cannot be analysed.
func (g *Graph) Forget(fn *ssa.Function) {
	var operands []*ssa.Value
	for instr := range code.Instrs(fn) {
		operands = instr.Operands(operands[:0])
		for _, operand := range operands {
			if *operand != nil {
				g.escapeAll(g.node(*operand), Any)
			}
		}
	}
	g.propagate()
}

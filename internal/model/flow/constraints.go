package flow

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/callgraph"
	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// constrain records how origins flow through one instruction. The elements of channels,
// and of collections of anything but channels and functions, are not followed: what goes in escapes, and what comes out is unseen.
func (g *Graph) constrain(instr ssa.Instruction) {
	if _, field := code.Selected(code.ValueOf(instr)); field != nil {
		g.selections[field] = append(g.selections[field], code.ValueOf(instr))
	}
	if recv, ok := instr.(*ssa.UnOp); ok && recv.Op == token.ARROW {
		g.receives(recv, recv.X)
	}
	switch instr := instr.(type) {
	case ssa.CallInstruction:
		g.call(instr)
	case *ssa.Store:
		g.store(instr.Addr, instr.Val)
	case *ssa.Return:
		for i, result := range instr.Results {
			g.connect(g.node(result), g.result(instr.Parent(), i))
		}
	case *ssa.Send:
		g.sends(instr, instr.Chan)
		g.escapeValue(instr.X)
	case *ssa.Select:
		for _, state := range instr.States {
			if state.Send == nil {
				g.receives(instr, state.Chan)
			} else {
				g.sends(instr, state.Chan)
				g.escapeValue(state.Send)
			}
		}
	case *ssa.MapUpdate:
		g.update(instr)
	case ssa.Value:
		g.opens(code.TakenFrom(instr))
		if n := g.node(instr); n != nil {
			g.define(instr, n)
		}
	}
}

func (g *Graph) define(v ssa.Value, n *node) {
	if source := code.Converted(v); source != nil {
		g.convert(source, v)
		return
	}
	if addr := code.Loaded(v); addr != nil {
		g.load(addr, v)
		return
	}
	if _, field := code.Selected(v); field != nil {
		if _, ok := v.(*ssa.FieldAddr); ok {
			g.add(n, g.Field(field))
		} else {
			g.connect(g.Field(field).content, n)
		}
		return
	}
	if call, _ := code.CallOf(v); call != nil {
		return // the call supplies its results
	}
	switch v := v.(type) {
	case *ssa.Alloc:
		g.add(n, g.Variable(v))
	case *ssa.MakeChan:
		g.add(n, &Origin{Kind: Chan, Value: v})
	case *ssa.MakeClosure:
		o := &Origin{Kind: Func, Value: v}
		g.add(n, o)
		if fn := g.Function(o); fn != nil {
			for i, binding := range v.Bindings {
				g.connect(g.node(binding), g.node(fn.FreeVars[i]))
			}
		}
	case *ssa.Phi:
		for _, edge := range v.Edges {
			g.connect(g.node(edge), n)
		}
	default:
		if !g.defineElement(v, n) {
			g.unseen(v)
		}
	}
}

func (g *Graph) convert(from, to ssa.Value) {
	if _, boxed := to.(*ssa.MakeInterface); boxed {
		if known.IsContext(to.Type()) { // it ends when its own Done says so
			g.unseen(to)
		}
		if named := known.Named(from.Type()); named != nil && named.Obj().Pkg() == g.code.Types {
			if g.concrete[named] == nil {
				g.concrete[named] = &Origin{Kind: Concrete, Type: named}
			}
			g.add(g.node(to), g.concrete[named])
			g.escapeValue(from) // its methods get it as their receiver, by a way that is not followed
			return
		}
	}
	g.connect(g.node(from), g.node(to))
}

func (g *Graph) load(addr, v ssa.Value) {
	if g.node(addr) == nil {
		g.unseen(v)
	}
	g.watch(g.node(addr), func(o *Origin) {
		if o.content == nil {
			g.unseen(v)
		} else {
			g.connect(o.content, g.node(v))
		}
	})
}

func (g *Graph) store(addr, v ssa.Value) {
	if g.node(v) == nil {
		return
	}
	if g.node(addr) == nil {
		g.escapeValue(v)
	}
	if element, ok := addr.(*ssa.IndexAddr); ok && g.isLogArgument(element.X) {
		return
	}
	g.watch(g.node(addr), func(o *Origin) {
		if o.content == nil {
			g.escapeValue(v)
		} else {
			g.connect(g.node(v), o.content)
		}
	})
}

// isLogArgument reports whether array holds the variadic arguments of a harmless call.
func (g *Graph) isLogArgument(array ssa.Value) bool {
	if alloc, ok := array.(*ssa.Alloc); !ok || alloc.Comment != "varargs" {
		return false
	}
	uses := code.Uses(array)
	if slice, ok := uses[len(uses)-1].(*ssa.Slice); ok && len(code.Uses(slice)) == 1 {
		if call, ok := code.Uses(slice)[0].(ssa.CallInstruction); ok {
			return g.code.Summary(call.Common()).Effect.IsHarmless()
		}
	}
	return false
}

func (g *Graph) call(site ssa.CallInstruction) {
	call := site.Common()
	for _, arg := range code.Args(call) {
		g.node(arg)
	}
	if name := code.Builtin(call); name != "" {
		g.builtin(site, name)
		return
	}
	summary := g.code.Summary(call)
	if summary.Effect != known.Opaque {
		g.knownCall(site, summary.Effect)
		return
	}
	if fn, ok := call.Value.(*ssa.Function); ok {
		g.link(site, g.code.Body(fn))
		return
	}
	if g.node(call.Value) == nil {
		g.link(site, nil)
	}
	g.callEach(site, call.Value)
}

func (g *Graph) builtin(site ssa.CallInstruction, name string) {
	switch args := site.Common().Args; {
	case name == "close":
		g.closes(site, args[0])
	case name == "append" && elementOf(args[0].Type()) != nil:
		g.appends(site.Value())
	case name == "copy" || name == "append":
		g.escapeValue(args[0])
		g.escapeValue(args[1])
		g.unseenResults(site)
	default:
		g.unseenResults(site)
	}
}

func (g *Graph) callEach(site ssa.CallInstruction, callee ssa.Value) {
	seen := map[*Origin]bool{}
	var visit func(*Origin)
	visit = func(o *Origin) {
		switch {
		case seen[o]:
		case o.Kind == Context && !site.Common().IsInvoke():
			o.closers = append(o.closers, site)
		case o.Kind == OnceFunc:
			seen[o] = true
			once, _ := code.CallOf(o.Value)
			g.watch(g.node(code.FuncArg(once.Common())), visit)
		default:
			g.link(site, g.Target(site.Common(), o))
		}
	}
	g.watch(g.node(callee), visit)
}

// link connects a call to one of its targets; a nil callee is unseen code.
func (g *Graph) link(site ssa.CallInstruction, callee *ssa.Function) {
	args := code.Args(site.Common())
	if callee != nil && len(callee.Params) != len(args) {
		callee = nil
	}
	if !g.addEdge(site, callee) {
		return
	}
	if callee == nil {
		for _, arg := range site.Common().Args {
			g.escapeValue(arg)
		}
		g.unseenResults(site)
		return
	}
	for i, arg := range args {
		if i == 0 && site.Common().IsInvoke() {
			g.unseen(callee.Params[0])
		} else {
			g.connect(g.node(arg), g.node(callee.Params[i]))
		}
	}
	for i := range callee.Signature.Results().Len() {
		if result := resultOf(site, i); result != nil {
			g.connect(g.result(callee, i), g.node(result))
		}
	}
}

func (g *Graph) addEdge(site ssa.CallInstruction, callee *ssa.Function) bool {
	if g.edges[edgeKey{site, callee}] {
		return false
	}
	g.edges[edgeKey{site, callee}] = true
	if callee != nil {
		callgraph.AddEdge(g.Calls.CreateNode(site.Parent()), site, g.Calls.CreateNode(callee))
	}
	return true
}

func resultOf(site ssa.CallInstruction, i int) ssa.Value {
	if call := site.Value(); call != nil && i < call.Call.Signature().Results().Len() {
		return code.Result(call, i)
	}
	return nil
}

func (g *Graph) unseenResults(site ssa.CallInstruction) {
	if call := site.Value(); call != nil {
		results := 1
		if tuple, ok := call.Type().(*types.Tuple); ok {
			results = tuple.Len()
		}
		for i := range results {
			if result := code.Result(call, i); result != nil {
				g.unseen(result)
			}
		}
	}
}

func (g *Graph) knownCall(site ssa.CallInstruction, effect known.Effect) {
	call, value := site.Common(), site.Value()
	switch effect {
	case known.Once, known.Go, known.Later, known.Repeat:
		g.watch(g.node(code.FuncArg(call)), func(o *Origin) { g.callBack(site, o) })
		if effect == known.Go {
			g.counts(site, code.Args(call)[0])
		}
	case known.OnceFunc:
		if value != nil {
			g.add(g.node(value), &Origin{Kind: OnceFunc, Value: value})
			return
		}
	case known.Background, known.WithValue, known.WithCancel, known.WithTimeout:
		if value != nil {
			g.newContext(value)
			return
		}
	case known.ContextDone:
		if value != nil {
			g.connect(g.node(code.Args(call)[0]), g.node(value))
			return
		}
	case known.Add, known.Done, known.Wait:
		g.counts(site, code.Args(call)[0])
	case known.AtomicStore, known.AtomicUpdate, known.MapStore, known.MapRange:
		for _, arg := range call.Args[1:] {
			g.escapeValue(arg)
		}
	default:
	}
	g.unseenResults(site)
}

// callBack connects a function that a library runs for us.
func (g *Graph) callBack(site ssa.CallInstruction, o *Origin) {
	fn := g.Function(o)
	switch {
	case o.Kind == Context:
		o.closers = append(o.closers, site)
	case fn == nil:
		g.escape(o, Any)
	case g.addEdge(site, fn):
		for _, param := range fn.Params {
			g.unseen(param)
		}
	}
}

func (g *Graph) newContext(call *ssa.Call) {
	o := &Origin{Kind: Context, Value: call}
	g.values[call] = g.nodeOrNew(call)
	g.add(g.values[call], o)
	for i := range call.Call.Signature().Results().Len() {
		result := code.Result(call, i)
		switch {
		case result == nil:
		case known.IsContext(result.Type()) || code.IsFunc(result.Type()):
			g.add(g.node(result), o)
		default: // the Group of errgroup.WithContext
			g.add(g.node(result), &Origin{Kind: Variable, Value: result, Type: result.Type()})
		}
	}
	if g.code.Summary(call.Common()).Effect == known.WithValue {
		g.escapeValue(call.Call.Args[len(call.Call.Args)-1])
	}
}

func (g *Graph) nodeOrNew(v ssa.Value) *node {
	if n := g.node(v); n != nil {
		return n
	}
	return &node{}
}

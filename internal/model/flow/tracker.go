package flow

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// A tracker follows one handle from use to use.
type tracker struct {
	*Graph
	*Fate
	seen map[fateKey]bool
}

func (g *Graph) newTracker() *tracker { return &tracker{g, &Fate{}, map[fateKey]bool{}} }

// Methods returns the stop methods of a bare handle.
func (p *Path) Methods() []string { return strings.Fields(p.stops) }

// value follows v, which holds the handle at path.
func (t *tracker) value(v ssa.Value, path *Path) {
	if key := (fateKey{value: v, path: path}); !t.seen[key] {
		t.seen[key] = true
		t.Aliases = append(t.Aliases, v)
		for _, use := range code.Uses(v) {
			t.use(use, v, path)
		}
	}
}

func (t *tracker) use(use ssa.Instruction, v ssa.Value, path *Path) {
	switch use := use.(type) {
	case *ssa.BinOp, *ssa.DebugRef, *ssa.If, *ssa.Panic:
	case *ssa.Phi, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.MakeInterface, *ssa.Slice, *ssa.Range:
		t.value(code.ValueOf(use), path)
	case *ssa.TypeAssert:
		t.result(use, 0, path)
	case *ssa.FieldAddr, *ssa.Field:
		t.selection(code.ValueOf(use), path)
	case *ssa.UnOp:
		if use.Op == token.MUL {
			t.value(use, path)
		} else {
			t.element(use, 0, path)
		}
	case *ssa.IndexAddr, *ssa.Index:
		t.element(code.ValueOf(use), 0, path)
	case *ssa.Lookup:
		if use.X == v {
			t.element(use, 0, path)
		}
	case *ssa.Next: // the handle may be the key or the value
		t.element(use, 1, path)
		t.element(use, 2, path)
	case *ssa.Return:
		t.Returns = union(t.Returns, []Return{{use, slices.Index(use.Results, v), path}})
	case *ssa.Store:
		if use.Val == v {
			t.store(use, path)
		}
	case *ssa.MapUpdate:
		if use.Map != v {
			t.put(use, use.Map, t.Inside(nil, path))
		}
	case *ssa.Send:
		t.send(use, use.Chan, v, path)
	case *ssa.Select:
		t.choice(use, v, path)
	case *ssa.MakeClosure:
		t.capture(use, v, path)
	case ssa.CallInstruction:
		t.call(use, v, path)
	default:
		t.lose(use)
	}
}

func (t *tracker) stop(instr ssa.Instruction) { t.Stops = union(t.Stops, []ssa.Instruction{instr}) }
func (t *tracker) lose(instr ssa.Instruction) { t.Escapes = union(t.Escapes, []ssa.Instruction{instr}) }

// escape gives v to unseen code, which counts only if that code can get at the handle.
func (t *tracker) escape(instr ssa.Instruction, v ssa.Value, path *Path) {
	if t.Reaches(v.Type(), path) {
		t.lose(instr)
	} else if t.Sealed == nil {
		t.Sealed = path.Field
	}
}

func (t *tracker) result(v ssa.Value, index int, path *Path) {
	if result := code.Result(v, index); result != nil {
		t.value(result, path)
	}
}

func (t *tracker) element(read ssa.Value, index int, path *Path) {
	if path.IsElement() {
		t.result(read, index, path.Rest)
	}
}

// selection follows the field that holds the handle, and those of the handle through which it can be stopped.
func (t *tracker) selection(selection ssa.Value, path *Path) {
	switch _, field := code.Selected(selection); {
	case field == nil:
	case field == path.Field:
		t.value(selection, path.Rest)
	case path.IsBare() && field.Embedded():
		t.value(selection, path)
	case path.IsBare() && field.Pkg() == t.code.Types && (code.IsSignal(field.Type()) || known.Is(field.Type(), "context", "CancelFunc")):
		t.Stops = union(t.Stops, t.Follow(selection, t.Handle()).Stops) // code in its own package needs no method
	}
}

func (t *tracker) send(instr ssa.Instruction, ch, v ssa.Value, path *Path) {
	if ch != v {
		t.put(instr, ch, t.Inside(nil, path))
	} else if path == t.Handle() {
		t.stop(instr)
	}
}

func (t *tracker) choice(sel *ssa.Select, v ssa.Value, path *Path) {
	received := 2 // after the index and ok
	for _, state := range sel.States {
		switch {
		case state.Send == v || state.Send != nil && state.Chan == v:
			t.send(sel, state.Chan, v, path)
		case state.Chan == v:
			t.element(sel, received, path)
		}
		if state.Send == nil {
			received++
		}
	}
}

func (t *tracker) store(store *ssa.Store, path *Path) {
	if ret, index := code.ReturnOf(store); ret != nil {
		t.Returns = union(t.Returns, []Return{{ret, index, path}})
	} else {
		t.put(store, store.Addr, path)
	}
}

// put follows the handle into the memory that place is, or points to. A struct or collection
// that the function has made becomes a holder of the handle; any other keeps it.
func (t *tracker) put(instr ssa.Instruction, place ssa.Value, path *Path) {
	key := fateKey{place, nil, t.Inside(nil, t.Inside(nil, path))} // apart from the keys of value
	if path.depth() > maxPath {
		t.lose(instr)
		return
	}
	if t.seen[key] {
		return
	}
	t.seen[key] = true
	defer delete(t.seen, key)
	if owner, field := code.Selected(place); field != nil {
		if path.passes(field) {
			return // the structs point at each other, and the shorter way is followed already
		}
		if made := t.madeHere(owner); made != nil {
			t.put(instr, made, t.Inside(field, path))
		} else {
			t.Keeps = union(t.Keeps, []Keep{{instr, field, path}})
		}
		return
	}
	if from := code.TakenFrom(place); from != nil {
		t.put(instr, from, t.Inside(nil, path))
		return
	}
	t.putInValue(instr, place, path)
}

func (t *tracker) putInValue(instr ssa.Instruction, place ssa.Value, path *Path) {
	switch place := place.(type) {
	case *ssa.Alloc, *ssa.MakeMap, *ssa.MakeSlice, *ssa.MakeChan:
		t.value(place, path)
	case *ssa.Const:
	case *ssa.Phi:
		for _, edge := range place.Edges {
			t.put(instr, edge, path)
		}
	case *ssa.UnOp: // a map, slice or channel that is read from memory
		if variable, isLocal := place.X.(*ssa.Alloc); isLocal {
			for _, write := range t.code.VariableWrites(variable).Later {
				t.put(instr, write.Value, path)
			}
		}
		t.put(instr, place.X, path)
	default:
		t.lose(instr)
	}
}

// madeHere returns the struct that v points into, if v's function has made it and so has all references to it; or nil.
func (t *tracker) madeHere(v ssa.Value) ssa.Value {
	if owner, _ := code.Selected(v); owner != nil && t.madeHere(owner) != nil {
		return v
	}
	if variable, ok := code.Loaded(v).(*ssa.Alloc); ok { // a pointer that a closure captures
		if writes := t.code.VariableWrites(variable); len(writes.Later) == 1 && writes.Later[0].Value != nil {
			return t.madeHere(writes.Later[0].Value)
		}
	}
	if alloc, ok := v.(*ssa.Alloc); ok && code.IsStruct(code.Pointee(alloc.Type())) {
		return alloc
	}
	return nil
}

// capture follows the handle into a closure. One that can stop it is a handle too, wherever it goes.
func (t *tracker) capture(closure *ssa.MakeClosure, v ssa.Value, path *Path) {
	fn, _ := closure.Fn.(*ssa.Function)
	inner := t.Follow(fn.FreeVars[slices.Index(closure.Bindings, v)], path)
	t.Aliases = append(t.Aliases, inner.Aliases...)
	if code.IsCalledInPlace(closure) {
		for _, site := range code.Uses(closure) {
			if site, ok := site.(ssa.CallInstruction); ok {
				t.called(site, inner)
			}
		}
		return
	}
	if len(inner.Escapes)+len(inner.Keeps)+len(inner.Returns) > 0 {
		t.lose(closure)
	} else if len(inner.Stops) > 0 {
		t.value(closure, t.Handle())
	}
	t.Fate.Calls = union(t.Fate.Calls, inner.Calls)
}

// called adds what a callee does with the handle, and follows it out through the results.
func (t *tracker) called(site ssa.CallInstruction, callee *Fate) {
	t.absorb(callee)
	for _, ret := range callee.Returns {
		if result := resultOf(site, ret.Index); result != nil {
			t.value(result, ret.Path)
		}
	}
}

func (t *tracker) call(site ssa.CallInstruction, v ssa.Value, path *Path) {
	call := site.Common()
	callee, args := code.Callee(call), code.Args(call)
	isReceiver := callee != nil && callee.Signature().Recv() != nil && len(args) > 0 && args[0] == v
	switch effect := t.code.Summary(call).Effect; {
	case code.Builtin(call) != "":
		t.builtin(site, path)
	case call.Value == v && !call.IsInvoke():
		t.stop(site)
	case isReceiver && path.IsBare() && (effect == known.Opaque || effect.IsHarmless()):
		t.method(site, callee, path)
	case effect != known.Opaque:
		t.library(site, effect, v, path)
	default:
		for i, arg := range args {
			if arg == v {
				t.pass(site, i, path)
			}
		}
	}
}

func (t *tracker) builtin(site ssa.CallInstruction, path *Path) {
	switch code.Builtin(site.Common()) {
	case "close":
		if path.IsBare() {
			t.stop(site)
		}
	case "append":
		t.value(site.Value(), path)
	case "copy":
		t.put(site, site.Common().Args[0], path)
	}
}

// method follows a call of one of the handle's own methods.
func (t *tracker) method(site ssa.CallInstruction, callee *types.Func, path *Path) {
	switch {
	case slices.Contains(path.Methods(), callee.Name()):
		t.stop(site)
	case known.IsStopName(callee.Name()): // another way to stop it, perhaps
		t.lose(site)
	default:
		t.Fate.Calls = union(t.Fate.Calls, []ssa.CallInstruction{site})
	}
}

// library follows the handle through a call whose effect is known.
func (t *tracker) library(site ssa.CallInstruction, effect known.Effect, v ssa.Value, path *Path) {
	args := code.Args(site.Common())
	switch effect {
	case known.Once, known.Go, known.Later, known.Repeat:
		if v == code.FuncArg(site.Common()) {
			t.stop(site)
		}
	case known.OnceFunc:
		t.value(site.Value(), path)
	case known.MapStore, known.MapLoad, known.MapDelete:
		if v != args[0] && effect == known.MapStore {
			t.put(site, args[0], t.Inside(nil, path))
		} else if v == args[0] && resultOf(site, 0) != nil {
			t.element(site.Value(), 0, path)
		}
	case known.MapRange:
		t.visit(site, path)
	case known.AtomicStore, known.AtomicUpdate, known.AtomicLoad:
		if v != args[0] {
			t.put(site, args[0], path)
		} else if result := resultOf(site, 0); result != nil {
			t.value(result, path)
		}
	case known.WithValue:
		t.escape(site, v, path)
	default:
	}
}

// visit follows the entries of a concurrent map into the function that is called for each.
func (t *tracker) visit(site ssa.CallInstruction, path *Path) {
	for _, o := range t.Origins(code.FuncArg(site.Common())) {
		fn := t.Function(o)
		if fn == nil || !path.IsElement() {
			t.lose(site)
			continue
		}
		for _, param := range fn.Params {
			t.absorb(t.Follow(param, path.Rest))
		}
	}
}

// pass follows an argument into each function that a call may run.
func (t *tracker) pass(site ssa.CallInstruction, param int, path *Path) {
	call := site.Common()
	arg := code.Args(call)[param]
	if path.IsBare() && t.borrows(call, param) {
		t.Fate.Calls = union(t.Fate.Calls, []ssa.CallInstruction{site})
		return
	}
	bodies, unseen := t.Callees(site)
	if call.IsInvoke() && param == 0 && t.Owner(path.Field) != nil { // the dynamic type is that of the holder
		body := t.Dispatch(t.Owner(path.Field), call.Method)
		if bodies, unseen = nil, body == nil; !unseen {
			bodies = append(bodies, body)
		}
	}
	for _, body := range bodies {
		if unseen = unseen || param >= len(body.Params); param < len(body.Params) {
			inner := t.Follow(body.Params[param], path)
			t.Aliases = append(t.Aliases, body.Params[param])
			t.called(site, inner)
		}
	}
	if unseen {
		t.escape(site, arg, path)
	}
}

// borrows reports whether every function that call may run only uses the argument.
func (t *tracker) borrows(call *ssa.CallCommon, param int) bool {
	callees := []*types.Func{code.Callee(call)}
	if callees[0] == nil {
		callees = nil
		for _, o := range t.Origins(call.Value) {
			fn, _ := o.Value.(*ssa.Function)
			if fn == nil {
				return false
			}
			callees = append(callees, code.Callee(&ssa.CallCommon{Value: fn}))
		}
	}
	return len(callees) > 0 && !slices.ContainsFunc(callees, func(callee *types.Func) bool {
		return !slices.Contains(t.code.SummaryOf(callee).Borrows, param)
	})
}

package model

import (
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
)

// maxCustodyDepth bounds the calls and closures through which a handle is followed.
const maxCustodyDepth = 4

// A Custody is what one function does with a handle: a value that stands for running work.
type Custody struct {
	// Aliases holds the values that are the handle.
	Aliases []ssa.Value
	// Stops holds the instructions that stop it, or that set up a call which does.
	Stops []ssa.Instruction
	// Handovers holds those that give it to someone who may stop it.
	Handovers []ssa.Instruction
	// Stores holds those that put it in a field.
	Stores []*ssa.Store
	// Maps holds the addresses of the fields in whose maps it is put, and from which nothing stops it.
	Maps []ssa.Value
	// Returns maps the results through which it leaves the function to the methods that stop it there.
	Returns map[int][]string
}

// Released reports whether anything stops the handle, or may.
func (c *Custody) Released() bool { return len(c.Stops)+len(c.Handovers) > 0 }

// A tracker follows one handle through one function.
type tracker struct {
	*Custody
	m     *Model
	stops []string
	depth int
	seen  map[ssa.Value]bool
}

// Follow returns what happens to a handle. It is stopped by the named methods, or by being called.
func (m *Model) Follow(handle ssa.Value, stops []string) *Custody {
	return m.follow(handle, stops, 0, (*tracker).value)
}

func (m *Model) follow(v ssa.Value, stops []string, depth int, visit func(*tracker, ssa.Value)) *Custody {
	t := &tracker{Custody: &Custody{Returns: map[int][]string{}}, m: m, stops: stops, depth: depth, seen: map[ssa.Value]bool{}}
	visit(t, v)
	return t.Custody
}

func (t *tracker) visit(v ssa.Value) bool {
	first := !t.seen[v]
	t.seen[v] = true
	return first
}

func (t *tracker) value(v ssa.Value) {
	if !t.visit(v) {
		return
	}
	t.Aliases = append(t.Aliases, v)
	for _, use := range code.Uses(v) {
		switch use := use.(type) {
		case *ssa.BinOp, *ssa.DebugRef:
		case *ssa.Phi, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.MakeInterface, *ssa.TypeAssert, *ssa.Extract:
			t.value(code.ValueOf(use))
		case *ssa.FieldAddr, *ssa.Field:
			t.part(code.ValueOf(use))
		case *ssa.Return:
			t.returns(use, slices.Index(use.Results, v))
		case *ssa.Lookup, *ssa.Range, *ssa.Next:
			t.element(use, v)
		case *ssa.MapUpdate:
			t.update(use, v)
		case *ssa.Store:
			if use.Val == v {
				t.store(use)
			}
		case ssa.CallInstruction:
			t.call(use, v)
		case *ssa.MakeClosure:
			t.capture(use, v, (*tracker).value)
		default:
			t.handOver(use)
		}
	}
}

func (t *tracker) handOver(instr ssa.Instruction) { t.Handovers = append(t.Handovers, instr) }

func (t *tracker) returns(ret *ssa.Return, index int) {
	t.Returns[index] = t.stops
	t.handOver(ret)
}

// element follows what is read from v, a map of handles. A handle that is a key may find what stops it.
func (t *tracker) element(read ssa.Instruction, v ssa.Value) {
	if lookup, ok := read.(*ssa.Lookup); ok && lookup.Index == v {
		t.handOver(read)
	} else {
		t.value(code.ValueOf(read))
	}
}

// update follows a handle into a map, if that is a private field.
func (t *tracker) update(update *ssa.MapUpdate, v ssa.Value) {
	if update.Map == v {
		return
	}
	addr := code.Loaded(update.Map)
	if _, field := code.Selected(addr); field == nil || update.Key == v || t.m.Flow.Public(field) || !t.m.hasOwnMaps(field) ||
		t.m.KeptIn(field, t.stops).Released() {
		t.handOver(update)
	} else {
		t.Maps = append(t.Maps, addr)
	}
}

// hasOwnMaps reports whether a field only ever holds maps that are made for it.
func (m *Model) hasOwnMaps(field *types.Var) bool {
	isNew := func(v ssa.Value) bool {
		made, ok := v.(*ssa.MakeMap)
		return ok && len(code.Uses(made)) == 1 || code.IsNil(v)
	}
	writes := m.Code.FieldWrites(field)
	return All(writes.Initial, func(store *ssa.Store) bool { return isNew(store.Val) }) &&
		All(writes.Later, func(write code.Write) bool { return isNew(write.Value) })
}

// part follows a field of the handle. Methods come from an embedded one,
// and whoever reads a channel or function from another may stop the work directly.
func (t *tracker) part(selection ssa.Value) {
	_, field := code.Selected(selection)
	switch {
	case field == nil:
	case field.Embedded():
		t.value(selection)
		t.variable(selection)
	case field.Pkg() == t.m.Code.Types && (code.IsFunc(field.Type()) || code.Chan(field.Type()) != nil):
		for _, load := range code.Uses(selection) {
			if v := code.ValueOf(load); v != nil && slices.ContainsFunc(code.Uses(v), t.m.Fires) {
				t.Stops = append(t.Stops, load)
			}
		}
	}
}

// Fires reports whether instr closes a channel, sends a bare signal, or calls a cancel function.
func (m *Model) Fires(instr ssa.Instruction) bool {
	if send, ok := instr.(*ssa.Send); ok {
		return code.IsSignal(send.Chan.Type())
	}
	call, ok := instr.(ssa.CallInstruction)
	return ok && (code.Builtin(call.Common()) == "close" || !call.Common().IsInvoke() &&
		slices.ContainsFunc(m.Flow.Origins(call.Common().Value), func(o *flow.Origin) bool { return o.Kind == flow.Context }))
}

// variable follows an address that holds the handle.
func (t *tracker) variable(addr ssa.Value) {
	for _, use := range code.Uses(addr) {
		switch use := use.(type) {
		case *ssa.UnOp:
			t.value(use)
		case *ssa.MakeClosure:
			t.capture(use, addr, (*tracker).variable)
		case *ssa.Store, *ssa.DebugRef:
		default:
			t.value(addr)
		}
	}
}

func (t *tracker) store(store *ssa.Store) {
	if ret, index := code.ReturnOf(store); ret != nil {
		t.returns(ret, index)
		return
	}
	if _, isLocal := store.Addr.(*ssa.Alloc); isLocal {
		t.variable(store.Addr)
		return
	}
	owner, field := code.Selected(store.Addr)
	if field == nil {
		t.handOver(store)
		return
	}
	t.Stores = append(t.Stores, store)
	kept := t.m.Kept(store, t.stops)
	holder, isNew := owner.(*ssa.Alloc)
	switch {
	case !kept.Released():
	case isNew && !code.IsCopy(holder) && len(kept.Handovers) == 0 && t.depth < maxCustodyDepth:
		// A struct that this function is building becomes the handle.
		t.adopt(t.m.follow(holder, t.m.StopMethods(holder.Type(), kept.Stops), t.depth+1, (*tracker).value))
		t.Stops = append(t.Stops, Filter(kept.Stops, func(stop ssa.Instruction) bool { return stop.Parent() == store.Parent() })...)
	default:
		t.handOver(store)
	}
}

func (t *tracker) adopt(holder *Custody) {
	t.Stops = append(t.Stops, holder.Stops...)
	t.Handovers = append(t.Handovers, holder.Handovers...)
	for _, store := range holder.Stores {
		t.handOver(store)
	}
	t.Maps = append(t.Maps, holder.Maps...)
	maps.Copy(t.Returns, holder.Returns)
}

func (t *tracker) capture(closure *ssa.MakeClosure, v ssa.Value, visit func(*tracker, ssa.Value)) {
	fn, _ := closure.Fn.(*ssa.Function)
	t.inside(closure, fn.FreeVars[slices.Index(closure.Bindings, v)], visit)
}

// inside credits instr with what another function does with the handle.
func (t *tracker) inside(instr ssa.Instruction, v ssa.Value, visit func(*tracker, ssa.Value)) {
	if t.depth >= maxCustodyDepth {
		t.handOver(instr)
		return
	}
	inner := t.m.follow(v, t.stops, t.depth+1, visit)
	t.Stores, t.Maps = append(t.Stores, inner.Stores...), append(t.Maps, inner.Maps...)
	if len(inner.Handovers) > 0 {
		t.handOver(instr)
	} else if len(inner.Stops) > 0 {
		t.Stops = append(t.Stops, instr)
	}
}

func (t *tracker) call(site ssa.CallInstruction, v ssa.Value) {
	call := site.Common()
	callee, args := code.Callee(call), code.Args(call)
	isReceiver := callee != nil && callee.Signature().Recv() != nil && args[0] == v
	switch effect := t.m.Code.Summary(call).Effect; {
	case call.Value == v && !call.IsInvoke(), isReceiver && slices.Contains(t.stops, callee.Name()):
		t.Stops = append(t.Stops, site)
	case isReceiver && known.StopWords.In(callee.Name()):
		t.handOver(site) // another way to stop it, perhaps
	case isReceiver, effect == known.Harmless, slices.Contains([]string{"len", "delete", "clear"}, code.Builtin(call)):
	default:
		t.pass(site, slices.Index(args, v))
	}
}

// pass follows the handle into each function that a call may run.
func (t *tracker) pass(site ssa.CallInstruction, param int) {
	call := site.Common()
	targets := t.m.Flow.Origins(call.Value)
	if fn := call.StaticCallee(); fn != nil {
		targets = flow.Set{{Kind: flow.Func, Value: fn}}
	}
	if len(targets) == 0 {
		t.handOver(site)
	}
	for _, target := range targets {
		if body := t.m.Flow.Target(call, target); body != nil && param < len(body.Params) {
			t.inside(site, body.Params[param], (*tracker).value)
		} else if !slices.Contains(t.m.Code.SummaryOf(declared(target.Value)).Borrows, param) {
			t.handOver(site)
		}
	}
}

func declared(v ssa.Value) *types.Func {
	if fn, ok := v.(*ssa.Function); ok {
		return code.Callee(&ssa.CallCommon{Value: fn})
	}
	return nil
}

// Kept returns what the whole package does with the handles in the field to which store writes.
func (m *Model) Kept(store *ssa.Store, stops []string) *Custody {
	owner, field := code.Selected(store.Addr)
	alloc, isLocal := owner.(*ssa.Alloc)
	isPrivateCopy := isLocal && code.IsCopy(alloc) && !m.Flow.Open(store.Parent())
	if m.Flow.Public(field) && !isPrivateCopy || m.LendsStop(owner.Type(), field, stops) {
		return &Custody{Handovers: []ssa.Instruction{store}}
	}
	return m.KeptIn(field, stops)
}

// LendsStop reports whether a field is embedded, and so gives its owner a stop method that the owner does not hide with its own.
func (m *Model) LendsStop(owner types.Type, field *types.Var, stops []string) bool {
	isHidden := func(stop string) bool {
		_, index, _ := types.LookupFieldOrMethod(owner, true, m.Code.Types, stop)
		return len(index) == 1
	}
	return field.Embedded() && (len(stops) == 0 || !All(stops, isHidden))
}

// KeptIn returns what the whole package does with the handles in a field.
func (m *Model) KeptIn(field *types.Var, stops []string) *Custody {
	if m.kept[field] == nil {
		m.kept[field] = &Custody{} // also ends cycles
		m.kept[field] = m.follow(nil, stops, 0, func(t *tracker, _ ssa.Value) {
			for _, selection := range m.Selections(field) {
				if _, isAddress := selection.(*ssa.FieldAddr); isAddress {
					t.variable(selection)
				} else {
					t.value(selection)
				}
			}
		})
	}
	return m.kept[field]
}

// Selections returns the instructions that select a field, or take its address.
func (m *Model) Selections(field *types.Var) []ssa.Value {
	if m.fields == nil {
		m.fields = map[*types.Var][]ssa.Value{}
		for _, fn := range m.Code.Funcs {
			for instr := range code.Instrs(fn) {
				if _, selected := code.Selected(code.ValueOf(instr)); selected != nil {
					m.fields[selected] = append(m.fields[selected], code.ValueOf(instr))
				}
			}
		}
	}
	return m.fields[field]
}

// StopMethods returns the names of the methods of t that can run one of the instructions.
func (m *Model) StopMethods(t types.Type, instrs []ssa.Instruction) []string {
	var names []string
	for _, fn := range m.Callers(instrs) {
		if recv := fn.Signature.Recv(); recv != nil && known.Named(t) != nil && known.Named(recv.Type()) == known.Named(t) {
			names = append(names, fn.Name())
		}
	}
	slices.Sort(names)
	// The most likely stop goes first, for messages and fixes.
	return append(Filter(names, known.StopWords.In), Filter(names, func(name string) bool { return !known.StopWords.In(name) })...)
}

// Callers returns the functions that hold one of the instructions, or can call one that does.
func (m *Model) Callers(instrs []ssa.Instruction) []*ssa.Function {
	var callers []*ssa.Function
	seen := map[*ssa.Function]bool{nil: true}
	add := func(fn *ssa.Function) {
		if !seen[fn] {
			seen[fn], callers = true, append(callers, fn)
		}
	}
	for _, instr := range instrs {
		add(instr.Parent())
	}
	for next := 0; next != len(callers); next++ { // the list grows
		fn := callers[next]
		edges := m.Flow.Calls.Nodes[fn].In
		for _, edge := range edges {
			add(edge.Caller.Func)
		}
		if len(edges) == 0 { // a closure that unseen code runs
			add(fn.Parent())
		}
	}
	return callers
}

package code

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
)

// Writes lists what can change a field or variable.
type Writes struct {
	// Initial holds the stores into a struct that the same function has just made.
	Initial []*ssa.Store
	// Later holds every other store, and the atomic writes.
	Later []Write
	// Entries holds the instructions that add to, or remove from, the map in the variable.
	Entries []ssa.Instruction
	// Aliased is set if the address goes somewhere else, so that there may be more.
	Aliased bool
	// Shared is set if a closure that may run in another goroutine writes the variable.
	Shared bool

	instrs []ssa.Instruction // the last answer of Instrs
}

// A Write is a store or an atomic write.
type Write struct {
	Instr ssa.Instruction
	Addr  ssa.Value
	// Value is nil if the new value is computed from the old one.
	Value ssa.Value
}

// Changes reports whether the value can change after its struct has been built.
func (w *Writes) Changes() bool { return w.Aliased || len(w.Later) > 0 }

// Values returns all that is written. A nil stands for a value that is computed from the old one.
func (w *Writes) Values() []ssa.Value {
	var values []ssa.Value
	for _, store := range w.Initial {
		values = append(values, store.Val)
	}
	for _, write := range w.Later {
		values = append(values, write.Value)
	}
	return values
}

// Instrs returns the instructions that change the variable, or the entries of its map, after its struct has been built.
func (w *Writes) Instrs() []ssa.Instruction {
	if len(w.instrs) != len(w.Entries)+len(w.Later) {
		w.instrs = slices.Clone(w.Entries)
		for _, write := range w.Later {
			w.instrs = append(w.instrs, write.Instr)
		}
	}
	return slices.Clip(w.instrs)
}

// OnlyInitializer returns the value in the declaration of a package variable that nothing else writes, or nil.
func (w *Writes) OnlyInitializer() ssa.Value {
	if w.Aliased || len(w.Later) != 1 || w.Later[0].Instr.Parent().Name() != "init" {
		return nil
	}
	return w.Later[0].Value
}

// FieldWrites returns the writes to a field of any struct.
func (p *Package) FieldWrites(field *types.Var) *Writes {
	if p.fields[field] == nil {
		p.fields[field] = &Writes{}
	}
	return p.fields[field]
}

// VariableWrites returns the writes to a local variable or a global.
func (p *Package) VariableWrites(variable ssa.Value) *Writes {
	if p.variables[variable] == nil {
		p.variables[variable] = &Writes{}
		p.follow(variable, p.variables[variable], false)
	}
	return p.variables[variable]
}

func (p *Package) indexWrites(fn *ssa.Function) {
	var operands []*ssa.Value
	for instr := range Instrs(fn) {
		if addr, ok := instr.(*ssa.FieldAddr); ok {
			if _, field := Selected(addr); field != nil {
				p.follow(addr, p.FieldWrites(field), false)
			}
		}
		operands = instr.Operands(operands[:0])
		for _, operand := range operands {
			if global, ok := (*operand).(*ssa.Global); ok { // a global has no list of uses
				p.record(global, instr, p.VariableWrites(global), false)
			}
		}
	}
}

func (p *Package) follow(addr ssa.Value, w *Writes, shared bool) {
	for _, use := range Uses(addr) {
		p.record(addr, use, w, shared)
	}
}

func (p *Package) record(addr ssa.Value, use ssa.Instruction, w *Writes, shared bool) {
	switch use := use.(type) {
	case *ssa.FieldAddr, *ssa.DebugRef:
	case *ssa.UnOp:
		for _, change := range Uses(use) {
			if ChangedMap(change) == use || p.changesEntry(change, use) {
				w.Entries = append(w.Entries, change)
			}
		}
	case *ssa.Store:
		switch {
		case use.Addr != addr:
			w.Aliased = true
		case IsInitial(use):
			w.Initial = append(w.Initial, use)
		default:
			w.Later = append(w.Later, Write{use, addr, use.Val})
			w.Shared = w.Shared || shared
		}
	case *ssa.MakeClosure:
		for i, binding := range use.Bindings {
			if fn := closureFunc(use); binding == addr {
				p.follow(fn.FreeVars[i], w, shared || !runsInPlace(use))
			}
		}
	case ssa.CallInstruction:
		switch call := use.Common(); p.Summary(call).Effect {
		case known.AtomicLoad, known.MapLoad, known.MapRange:
		case known.MapStore, known.MapDelete:
			w.Entries = append(w.Entries, use)
		case known.AtomicStore, known.AtomicUpdate:
			w.Later = append(w.Later, Write{use, addr, AtomicValue(call)})
			w.Shared = true
		default:
			w.Aliased = true
		}
	default:
		w.Aliased = true
	}
}

// ChangedMap returns the map whose entries instr sets or removes, or nil.
func ChangedMap(instr ssa.Instruction) ssa.Value {
	switch instr := instr.(type) {
	case *ssa.MapUpdate:
		return instr.Map
	case ssa.CallInstruction:
		if name := Builtin(instr.Common()); name == "delete" || name == "clear" {
			return instr.Common().Args[0]
		}
	}
	return nil
}

// AtomicValue returns what an atomic write stores, or nil if that depends on the old value.
func AtomicValue(call *ssa.CallCommon) ssa.Value {
	if known.AtomicKindOf(Callee(call)) <= known.CompareAndSwap {
		return call.Args[len(call.Args)-1]
	}
	return nil
}

// IsInitial reports whether store fills in a field of a struct that its function has just made.
func IsInitial(store *ssa.Store) bool {
	addr := store.Addr
	for {
		field, ok := addr.(*ssa.FieldAddr)
		if !ok {
			break
		}
		addr = field.X
	}
	alloc, ok := addr.(*ssa.Alloc)
	return ok && addr != store.Addr && !IsCopy(alloc)
}

// IsCopy reports whether alloc is the private copy of a parameter.
func IsCopy(alloc *ssa.Alloc) bool {
	for _, param := range alloc.Parent().Params {
		if param.Pos() == alloc.Pos() && param.Pos().IsValid() {
			return true
		}
	}
	return false
}

// IsResult reports whether alloc is a named result.
func IsResult(alloc *ssa.Alloc) bool {
	for result := range alloc.Parent().Signature.Results().Variables() {
		if result.Pos() == alloc.Pos() {
			return true
		}
	}
	return false
}

func closureFunc(closure *ssa.MakeClosure) *ssa.Function {
	fn, _ := closure.Fn.(*ssa.Function)
	return fn
}

// runsInPlace reports whether a closure is only called or deferred where it is made.
func runsInPlace(closure *ssa.MakeClosure) bool {
	return IsCalledInPlace(closure) && !slices.ContainsFunc(Uses(closure), func(use ssa.Instruction) bool {
		_, spawns := use.(*ssa.Go)
		return spawns
	})
}

// IsCalledInPlace reports whether a closure is only called, deferred or spawned where it is made.
func IsCalledInPlace(closure *ssa.MakeClosure) bool {
	return IsLoopBody(closureFunc(closure)) || !slices.ContainsFunc(Uses(closure), func(use ssa.Instruction) bool {
		call, ok := use.(ssa.CallInstruction)
		return !ok || call.Common().Value != closure
	})
}

// changesEntry reports whether instr adds to, or removes from, the concurrent map that pointer points to.
func (p *Package) changesEntry(instr ssa.Instruction, pointer ssa.Value) bool {
	site, ok := instr.(ssa.CallInstruction)
	if !ok {
		return false
	}
	effect := p.Summary(site.Common()).Effect
	return (effect == known.MapStore || effect == known.MapDelete) && Args(site.Common())[0] == pointer
}

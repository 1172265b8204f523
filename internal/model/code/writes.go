package code

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
)

// Writes lists what can change a field or variable.
type Writes struct {
	// Initial holds the stores into a struct that the same function has just made.
	Initial []*ssa.Store
	// Later holds every other store, and the atomic writes.
	Later []Write
	// Aliased is set if the address goes somewhere else, so that there may be more.
	Aliased bool
	// Shared is set if a closure that may run in another goroutine writes the variable.
	Shared bool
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
	case *ssa.UnOp, *ssa.FieldAddr, *ssa.DebugRef:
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
		case known.AtomicLoad:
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

// AtomicValue returns what an atomic write stores, or nil if that depends on the old value.
func AtomicValue(call *ssa.CallCommon) ssa.Value {
	if (known.Vocabulary{"store", "swap", "cas"}).In(Callee(call).Name()) {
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
	if IsLoopBody(closureFunc(closure)) {
		return true
	}
	for _, use := range Uses(closure) {
		call, ok := use.(ssa.CallInstruction)
		if _, spawns := use.(*ssa.Go); !ok || spawns || call.Common().Value != closure {
			return false
		}
	}
	return true
}

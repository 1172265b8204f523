package trace

import (
	"cmp"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// content returns the one value that the variable o holds when load reads it, or else o.
// The load is nil if it is not an instruction of the variable's own function.
func (o *Object) content(load ssa.Instruction) *Object {
	alloc, isLocal := o.Root().Value.(*ssa.Alloc)
	if !isLocal {
		return o
	}
	stored := o.initialValues(alloc)
	if o.Field == nil {
		stored = o.localValues(alloc, load)
	}
	return cmp.Or(o.Frame.only(stored, o), o)
}

// initialValues returns what a field is given when its struct is built, if that never changes.
func (o *Object) initialValues(alloc *ssa.Alloc) []ssa.Value {
	if o.Field == nil || o.Writes().Changes() && !code.IsStruct(o.Type()) {
		return nil
	}
	var stored []ssa.Value
	for _, store := range o.Frame.program.initial[initialKey{alloc, o.Field}] {
		if code.IsNil(store.Val) && store.Block() != alloc.Block() {
			return nil // it is cleared later
		}
		// A flag that is given a constant may also still be zero.
		if o.Frame.Resolve(store.Addr) == o && (!code.IsFlag(o.Type()) || !isConstant(store.Val)) {
			stored = append(stored, store.Val)
		}
	}
	return stored
}

// localValues returns what a local variable can hold, if only its own function writes it.
func (o *Object) localValues(alloc *ssa.Alloc, load ssa.Instruction) []ssa.Value {
	writes := o.Writes()
	if writes.Aliased && !code.IsStruct(o.Type()) {
		return nil
	}
	var stored []ssa.Value
	for _, write := range writes.Later {
		// A flag or an error that is written on some paths only may also still be zero.
		mayBeZero := (isConstant(write.Value) || known.IsError(o.Type())) && write.Instr.Block() != alloc.Block()
		isState := alloc.Heap && (code.IsNil(write.Value) || mayBeZero)
		if write.Instr.Parent() != alloc.Parent() || write.Value == nil || isState {
			return nil
		}
		stored = append(stored, write.Value)
	}
	if latest := latestWrite(alloc, writes.Later, load); latest != nil && known.IsContext(o.Type()) {
		return []ssa.Value{latest}
	}
	return stored
}

// latestWrite returns the value that a variable surely has at load, or in its
// closures if load is nil. That sees through "ctx, cancel := context.WithCancel(ctx)".
func latestWrite(alloc *ssa.Alloc, writes []code.Write, load ssa.Instruction) ssa.Value {
	readers := []ssa.Instruction{load}
	if load == nil {
		readers = slices.DeleteFunc(slices.Clone(code.Uses(alloc)), func(use ssa.Instruction) bool {
			_, captures := use.(*ssa.MakeClosure)
			return !captures
		})
	}
	var latest *code.Write
	for _, write := range writes {
		switch {
		case !slices.ContainsFunc(readers, func(reader ssa.Instruction) bool { return !code.Dominates(write.Instr, reader) }):
			if latest == nil || code.Dominates(latest.Instr, write.Instr) {
				latest = &write
			}
		case load == nil || !code.Dominates(load, write.Instr) || write.Instr.Block() != load.Block():
			return nil
		}
	}
	if latest == nil {
		return nil
	}
	return latest.Value
}

func isConstant(v ssa.Value) bool {
	_, ok := v.(*ssa.Const)
	return ok
}

// IsZeroField reports whether o is a field that its struct's literal leaves out, and that nothing ever writes.
func (o *Object) IsZeroField() bool {
	if o.Field == nil || o.Writes().Changes() || o.Owner.Field != nil {
		return false
	}
	alloc, ok := o.Owner.Value.(*ssa.Alloc)
	return ok && alloc.Comment == "complit" && !alloc.Heap && len(o.Frame.program.initial[initialKey{alloc, o.Field}]) == 0
}

// Literal returns what a field that never changes is given by its struct's literal, or nil.
func (o *Object) Literal() *Object {
	alloc, ok := o.Root().Value.(*ssa.Alloc)
	if !ok || o.Field == nil || o.Writes().Changes() {
		return nil
	}
	if stores := o.Frame.program.initial[initialKey{alloc, o.Field}]; len(stores) == 1 && stores[0].Block() == alloc.Block() {
		return o.Frame.Resolve(stores[0].Val)
	}
	return nil
}

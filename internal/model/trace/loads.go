package trace

import (
	"cmp"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// Load returns the operation that reads the shared state from which v comes in f, or nil if it is read as it is used.
func (f *Frame) Load(v ssa.Value) *Op {
	var passed []ssa.Value // a variable can be computed from itself
	for v != nil && !slices.Contains(passed, v) {
		if _, isVariable := v.(*ssa.Alloc); isVariable {
			passed = append(passed, v)
		}
		if extract, ok := v.(*ssa.Extract); ok {
			v = extract.Tuple
		}
		if instr, ok := v.(ssa.Instruction); ok {
			for _, kind := range []Kind{Load, Store, Put, Delete} {
				if op := f.op(instr, kind, 0); op != nil {
					return op
				}
			}
		}
		f, v = f.earlier(v)
	}
	return nil
}

// earlier takes one step from a value towards the read that it comes from. The value is nil at the end.
func (f *Frame) earlier(v ssa.Value) (*Frame, ssa.Value) {
	owner, _ := code.Selected(v)
	if subject, _, _ := code.Compared(v); subject != v {
		return f, subject
	}
	switch v := v.(type) {
	case *ssa.BinOp:
		return f, v.X
	case *ssa.Parameter:
		if f.args != nil {
			return f.Caller, f.args[slices.Index(f.Func.Params, v)]
		}
	case *ssa.FreeVar:
		if f.closure != nil {
			if closure, ok := f.closure.Value.(*ssa.MakeClosure); ok {
				return f.closure.Frame, closure.Bindings[slices.Index(f.Func.FreeVars, v)]
			}
		}
	case *ssa.Alloc:
		if writes := f.program.Code.VariableWrites(v).Later; len(writes) == 1 && writes[0].Instr.Parent() == f.Func {
			return f, writes[0].Value
		}
	case *ssa.Call:
		if callee := f.findChild(v, f.program.Code.Body(v.Call.StaticCallee())); callee != nil {
			if returns := code.Returns(callee.Func); len(returns) == 1 && len(returns[0].Results) == 1 {
				return callee, returns[0].Results[0]
			}
		}
	}
	return f, cmp.Or(owner, code.Loaded(v), code.Converted(v))
}

// readsAhead reports whether load reads a changing field, and something may happen before the value is used.
func (f *Frame) readsAhead(load ssa.Value, addr ssa.Value) bool {
	_, field := code.Selected(addr)
	if field == nil || len(f.program.Code.FieldWrites(field).Later) == 0 || !f.program.isState(field.Type()) {
		return false
	}
	instr, _ := load.(ssa.Instruction)
	later := instr.Block().Instrs[slices.Index(instr.Block().Instrs, instr)+1:]
	pending := len(code.Uses(load))
	for _, next := range later {
		if slices.Contains(code.Uses(load), next) {
			if _, isSetAside := next.(*ssa.Store); isSetAside {
				return true
			}
			pending--
		}
		switch next.(type) {
		case *ssa.Store, *ssa.Call, *ssa.RunDefers:
			return pending > 0
		}
	}
	return pending > 0
}

package summary

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// originals holds what the importer's own code names in other packages. Summaries are tied
// to the real program through these alone, since no driver can withhold what the code names.
type originals struct {
	funcs   []*types.Func
	fields  map[fieldKey]*types.Var
	globals map[string]*ssa.Global
}

// A fieldKey is the ID of a struct, and the name of one of its fields.
type fieldKey struct{ owner, name string }

func namedBy(funcs []*ssa.Function) *originals {
	named := &originals{fields: map[fieldKey]*types.Var{}, globals: map[string]*ssa.Global{}}
	seen := map[types.Object]bool{}
	isNew := func(obj types.Object) bool {
		// The first function is a declared one or an initializer, never a wrapper without a package.
		if obj == nil || seen[obj] || obj.Pkg() == funcs[0].Pkg.Pkg {
			return false
		}
		seen[obj] = true
		return true
	}
	var operands []*ssa.Value
	for _, fn := range funcs {
		for instr := range code.Instrs(fn) {
			if base, field := code.Selected(code.ValueOf(instr)); field != nil && isNew(field) {
				named.fields[fieldKey{structID(ownerOf(base)), field.Name()}] = field
			}
			operands = instr.Operands(operands[:0])
			for _, operand := range operands {
				named.add(*operand, isNew)
			}
		}
	}
	return named
}

func (o *originals) add(operand ssa.Value, isNew func(types.Object) bool) {
	switch operand := operand.(type) {
	case *ssa.Function:
		if obj, ok := operand.Object().(*types.Func); ok && isNew(obj.Origin()) {
			o.funcs = append(o.funcs, obj.Origin())
		}
	case *ssa.Global:
		if isNew(operand.Object()) {
			o.globals[globalID(operand.Object())] = operand
		}
	}
}

func ownerOf(base ssa.Value) types.Type {
	if pointee := code.Pointee(base.Type()); pointee != nil {
		return pointee
	}
	return base.Type()
}

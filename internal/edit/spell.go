package edit

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// Spell returns an expression that means o at pos, which is in the function of f, and its type; or "".
func (e *Editor) Spell(o *trace.Object, f *trace.Frame, pos token.Pos) (string, types.Type) {
	for _, v := range e.variablesOf(o, f) {
		if e.Lookup(v.Name(), pos) == v {
			return v.Name(), v.Type()
		}
	}
	if o.Field == nil {
		return "", nil
	}
	owner, t := e.Spell(o.Owner, f, pos)
	if owner == "" {
		return "", nil
	}
	if field, _, _ := types.LookupFieldOrMethod(t, true, e.m.Code.Types, o.Field.Name()); field == nil ||
		field.Pos() != o.Field.Pos() {
		return "", nil
	}
	return owner + "." + o.Field.Name(), o.Field.Type()
}

// variablesOf returns the variables of f and its callers that hold o for all their life.
func (e *Editor) variablesOf(o *trace.Object, f *trace.Frame) []*types.Var {
	var found []*types.Var
	seen := map[*ssa.Function]bool{}
	for ; f != nil; f = f.Caller {
		if seen[f.Func] {
			continue
		}
		seen[f.Func] = true
		for _, param := range f.Func.Params {
			if v, ok := param.Object().(*types.Var); ok && f.Resolve(param) == o && e.keepsValue(v) {
				found = append(found, v)
			}
		}
		for instr := range code.Instrs(f.Func) {
			if value, ok := instr.(ssa.Value); ok && isNamable(value) && f.Resolve(value) == o {
				if v := e.VariableOf(value); v != nil && e.keepsValue(v) {
					found = append(found, v)
				}
			}
		}
	}
	return found
}

func isNamable(value ssa.Value) bool {
	switch value.(type) {
	case *ssa.Alloc, *ssa.Call, *ssa.MakeChan, *ssa.MakeMap, *ssa.MakeSlice:
		return true
	}
	return false
}

// VariableOf returns the variable that is declared with value, or with its first result; or nil.
func (e *Editor) VariableOf(value ssa.Value) *types.Var {
	node := e.m.SyntaxAt(value.Pos())
	if expr, ok := node.(ast.Expr); ok {
		if address, ok := e.Parent(expr).(*ast.UnaryExpr); ok && address.Op == token.AND {
			expr = address
		}
		if _, isName := expr.(*ast.Ident); !isName {
			node = e.m.AssignedTo(expr)
		}
	}
	ident, _ := node.(*ast.Ident)
	v, _ := e.m.Info.Defs[ident].(*types.Var)
	return v
}

package code

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
)

// IsRoot reports whether the runtime itself calls fn: it is main or an initializer.
func IsRoot(fn *ssa.Function) bool {
	if fn.Parent() != nil || fn.Signature.Recv() != nil || fn.Pkg == nil {
		return false
	}
	return fn.Name() == "init" || strings.HasPrefix(fn.Name(), "init#") || fn.Name() == "main" && fn.Pkg.Pkg.Name() == "main"
}

// ReceiverType returns the type of which fn, or the function around it, is a method, or nil.
func ReceiverType(fn *ssa.Function) *types.Named {
	if IsWrapper(fn) && len(fn.FreeVars) == 1 {
		return known.Named(fn.FreeVars[0].Type())
	}
	if recv := Outermost(fn).Signature.Recv(); recv != nil {
		return known.Named(recv.Type())
	}
	return nil
}

// maxPredicateDepth is how many calls deep the reads of a predicate are looked for.
const maxPredicateDepth = 3

// FieldsRead returns the fields that fn, or a function close below it, looks at.
func (p *Package) FieldsRead(fn *ssa.Function) []*types.Var {
	var fields []*types.Var
	level, seen := []*ssa.Function{fn}, map[*ssa.Function]bool{fn: true, nil: true}
	for range maxPredicateDepth {
		var next []*ssa.Function
		for _, fn := range level {
			for instr := range Instrs(fn) {
				if _, field := Selected(ValueOf(instr)); field != nil && !slices.Contains(fields, field) {
					fields = append(fields, field)
				}
				if call, ok := instr.(*ssa.Call); ok && !seen[p.Body(call.Call.StaticCallee())] {
					next = append(next, p.Body(call.Call.StaticCallee()))
					seen[next[len(next)-1]] = true
				}
			}
		}
		level = next
	}
	return fields
}

// Recovers reports whether fn defers a call of recover.
func (p *Package) Recovers(fn *ssa.Function) bool {
	for instr := range Instrs(fn) {
		if deferred, ok := instr.(*ssa.Defer); ok && callsRecover(p.Body(deferred.Call.StaticCallee())) {
			return true
		}
	}
	return false
}

func callsRecover(fn *ssa.Function) bool {
	if fn == nil {
		return false
	}
	for instr := range Instrs(fn) {
		if call, ok := instr.(*ssa.Call); ok && Builtin(call.Common()) == "recover" {
			return true
		}
	}
	return false
}

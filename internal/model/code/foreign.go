package code

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
)

// SummaryPath is the path of the package in which the summaries of imported functions are compiled.
const SummaryPath = "lifecyclelint/summaries"

// IsForeign reports whether fn stands in for a function of another package, or is a closure of one that does.
func IsForeign(fn *ssa.Function) bool {
	pkg := Outermost(fn).Pkg
	return pkg != nil && pkg.Pkg.Path() == SummaryPath
}

// StandIns are the compiled summaries of the imported functions that a package names, and of what those call.
type StandIns struct {
	// Funcs lists the stand-ins, without their closures.
	Funcs []*ssa.Function
	// Bodies maps an imported function, in its generic form, to its stand-in.
	Bodies map[*types.Func]*ssa.Function
	// Summaries holds what was known of each function that a stand-in names, where it was summarised.
	Summaries map[*types.Func]known.Summary
	// Rewritten lists the fields that their own package changes in code that has no stand-in.
	Rewritten []*types.Var
	// Sealed holds the fields of hand-written types.
	Sealed map[*types.Var]bool
}

func (p *Package) adopt(standIns StandIns) {
	p.standIns = standIns
	for _, field := range standIns.Rewritten {
		p.FieldWrites(field).Aliased = true
	}
	var operands []*ssa.Value
	own := len(p.Funcs)
	for _, fn := range standIns.Funcs {
		p.include(fn)
	}
	for _, fn := range p.Funcs[own:] {
		for instr := range Instrs(fn) {
			operands = instr.Operands(operands[:0])
			for _, operand := range operands {
				// The rest of its package may write it, and has initialised it.
				if global, ok := (*operand).(*ssa.Global); ok {
					p.VariableWrites(global).Aliased = true
				}
			}
		}
	}
}

// Sealed reports whether field belongs to a hand-written summary of a library.
// That shows all that the library does with it, so unseen code does nothing.
func (p *Package) Sealed(field *types.Var) bool { return p.standIns.Sealed[field] }

// Package code builds the SSA form of a package and answers the questions
// about it that need no flow analysis: who writes a variable, and where the loops are.
package code

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
)

// A Package is the SSA form of some files of one package.
type Package struct {
	Types *types.Package
	// Funcs lists the functions with bodies in source order, each followed by its closures.
	// The stand-ins for imported functions come last.
	Funcs []*ssa.Function

	files     []*ast.File
	prog      *ssa.Program
	imported  func(*types.Func) known.Summary
	standIns  StandIns
	summaries map[*types.Func]known.Summary
	included  map[*ssa.Function]bool
	closures  map[*ssa.Function][]*ssa.Function
	fields    map[*types.Var]*Writes
	variables map[ssa.Value]*Writes
	shapes    map[*ssa.Function]*Shape
	schedules map[*ssa.Function]known.Schedule
}

// New describes the given files of pkg. The summaries of functions that
// internal/known leaves out come from imported, and compile is asked for the stand-ins that the files need.
func New(
	pkg *ssa.Package, info *types.Info, files []*ast.File,
	imported func(*types.Func) known.Summary, compile func(own []*ssa.Function) StandIns,
) *Package {
	p := &Package{
		Types:     pkg.Pkg,
		files:     files,
		prog:      pkg.Prog,
		imported:  imported,
		summaries: map[*types.Func]known.Summary{},
		included:  map[*ssa.Function]bool{},
		closures:  map[*ssa.Function][]*ssa.Function{},
		fields:    map[*types.Var]*Writes{},
		variables: map[ssa.Value]*Writes{},
		shapes:    map[*ssa.Function]*Shape{},
		schedules: map[*ssa.Function]known.Schedule{},
	}
	for _, file := range files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				if obj, ok := info.Defs[decl.Name].(*types.Func); ok {
					p.include(pkg.Prog.FuncValue(obj))
				}
			}
		}
	}
	p.include(pkg.Func("init"))
	p.adopt(compile(p.Funcs))
	for _, fn := range p.Funcs {
		p.indexWrites(fn)
		p.indexSchedules(fn)
	}
	return p
}

func (p *Package) include(fn *ssa.Function) {
	if fn == nil || len(fn.Blocks) == 0 || p.included[fn] {
		return
	}
	p.included[fn] = true
	p.Funcs = append(p.Funcs, fn)
	var operands []*ssa.Value
	for instr := range Instrs(fn) {
		operands = instr.Operands(operands[:0])
		for _, operand := range operands {
			// Closures, and the wrappers of method values, belong to the function that names them.
			if inner, ok := (*operand).(*ssa.Function); ok && (inner.Parent() != nil || IsWrapper(inner)) {
				p.include(inner)
				p.closures[fn] = append(p.closures[fn], inner)
			}
		}
	}
}

// Closures returns the function literals and method values that fn makes.
func (p *Package) Closures(fn *ssa.Function) []*ssa.Function { return p.closures[fn] }

// FileOf returns the file that holds pos, or nil.
func FileOf(files []*ast.File, pos token.Pos) *ast.File {
	for _, file := range files {
		if file.FileStart <= pos && pos <= file.FileEnd {
			return file
		}
	}
	return nil
}

// Sees reports whether obj is imported or is declared in the package's files, which may leave out its tests.
func (p *Package) Sees(obj types.Object) bool {
	return obj.Pkg() != p.Types || FileOf(p.files, obj.Pos()) != nil
}

// Methods returns the methods of t that the package Sees.
func (p *Package) Methods(t *types.Named) []*types.Func {
	return slices.DeleteFunc(slices.Collect(t.Methods()), func(method *types.Func) bool { return !p.Sees(method) })
}

// Body returns the function that runs when fn is called, or nil if it cannot be seen.
// For an imported function that is its stand-in.
func (p *Package) Body(fn *ssa.Function) *ssa.Function {
	if fn == nil || p.included[fn] {
		return fn
	}
	if origin := fn.Origin(); p.included[origin] {
		return origin
	}
	if obj, ok := fn.Object().(*types.Func); ok && !IsWrapper(fn) {
		return p.standIns.Bodies[obj.Origin()]
	}
	return nil
}

// Method returns the body of a function or method, or nil if it cannot be seen.
func (p *Package) Method(fn *types.Func) *ssa.Function {
	if fn.Pkg() != p.Types {
		return p.standIns.Bodies[fn.Origin()]
	}
	return p.Body(p.prog.FuncValue(fn.Origin()))
}

// Summary returns what is known of the function that call names.
func (p *Package) Summary(call *ssa.CallCommon) known.Summary {
	return p.SummaryOf(Callee(call))
}

// SummaryOf returns what is known of fn, which may be nil.
func (p *Package) SummaryOf(fn *types.Func) known.Summary {
	if fn == nil {
		return known.Summary{}
	}
	summary, ok := p.summaries[fn]
	if !ok {
		summary = p.lookup(fn)
		p.summaries[fn] = summary
	}
	return summary
}

func (p *Package) lookup(fn *types.Func) known.Summary {
	if summary, ok := p.standIns.Summaries[fn]; ok {
		return summary
	}
	// A library that is itself being checked speaks through its source.
	if recv := fn.Signature().Recv(); fn.Pkg() != p.Types || recv != nil && types.IsInterface(recv.Type()) {
		if summary, ok := known.Lookup(fn); ok && p.standIns.Bodies[fn] == nil {
			return p.overruled(fn, summary)
		}
	}
	summary := p.imported(fn)
	if summary.IsZero() && fn.Pkg() != p.Types && fn.Signature().Results().Len() == 0 {
		switch {
		case known.ExitWords.In(fn.Name()):
			summary.Effect = known.Exit
		case known.LogWords.In(fn.Name()) && fn.Signature().Variadic() && !known.StopWords.In(fn.Name()):
			summary.Effect = known.Harmless
		}
	}
	return summary
}

// overruled returns the entry of fn in the tables, with the start that a pair directive gives it instead.
func (p *Package) overruled(fn *types.Func, entry known.Summary) known.Summary {
	if fn.Pkg() != nil {
		if start := p.imported(fn).Start; start != nil && start.Taught {
			entry.Start = start
		}
	}
	return entry
}

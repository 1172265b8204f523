package summary

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// A restorer gives compiled summaries back what their source could not say: the names and
// packages of the originals, receivers, interface calls, and the importer's own fields.
//
// go/types has no way to rename an object, so the objects are overwritten in place.
// They belong to this one compilation, and nothing else has seen them yet.
type restorer struct {
	library   Library
	compiled  *types.Package
	originals *originals
	packages  map[string]*types.Package
	funcs     map[string]*ssa.Function
	standIns  code.StandIns
}

func newRestorer(library Library, compiled *types.Package, named *originals) *restorer {
	return &restorer{
		library:   library,
		compiled:  compiled,
		originals: named,
		packages:  map[string]*types.Package{},
		funcs:     map[string]*ssa.Function{},
		standIns: code.StandIns{
			Bodies:    map[*types.Func]*ssa.Function{},
			Summaries: map[*types.Func]known.Summary{},
			Sealed:    map[*types.Var]bool{},
		},
	}
}

// restoreNames renames functions and variables. It comes before SSA form is built, which copies their names.
func (r *restorer) restoreNames(info *types.Info) {
	for _, obj := range info.Defs {
		if v, ok := obj.(*types.Var); ok && !v.IsField() {
			if name, ok := originalName(v.Name()); ok {
				rename(v, r.compiled, name)
			}
		}
	}
	for _, decl := range r.library {
		switch obj := r.compiled.Scope().Lookup(decl.ID).(type) {
		case *types.Func:
			*obj = *types.NewFunc(obj.Pos(), r.compiled, decl.Name, obj.Signature())
		case *types.Var:
			rename(obj, r.compiled, decl.Name)
		}
	}
}

func rename(v *types.Var, pkg *types.Package, name string) {
	kind := v.Kind()
	*v = *types.NewVar(v.Pos(), pkg, name, v.Type())
	v.SetKind(kind)
}

// restore does the rest, which would keep SSA form from being built.
func (r *restorer) restore(built *ssa.Package) code.StandIns {
	fields := r.library.fieldsByOwner()
	for _, decl := range r.library {
		if obj, ok := r.compiled.Scope().Lookup(decl.ID).(*types.TypeName); ok {
			*obj = *types.NewTypeName(obj.Pos(), r.packageOf(decl), decl.Name, obj.Type())
			if decl.Source == openStruct {
				r.restoreFields(obj.Type().(*types.Named), fields[decl.ID])
			}
		}
	}
	globals := map[types.Object]*ssa.Global{}
	for _, decl := range r.library {
		switch obj := r.compiled.Scope().Lookup(decl.ID).(type) {
		case *types.Func:
			r.restoreFunc(built.Prog.FuncValue(obj), obj, decl)
		case *types.Var:
			globals[obj] = r.originals.globals[decl.ID]
			rename(obj, r.packageOf(decl), decl.Name)
		}
	}
	for _, fn := range r.standIns.Funcs {
		restoreBody(fn, globals)
	}
	return r.standIns
}

// packageOf returns an empty package with the path and name of the original's.
func (r *restorer) packageOf(decl Decl) *types.Package {
	if r.packages[decl.Path] == nil {
		r.packages[decl.Path] = types.NewPackage(decl.Path, decl.Package)
	}
	return r.packages[decl.Path]
}

func (r *restorer) restoreFields(owner *types.Named, decls []Decl) {
	fields := slices.Collect(owner.Underlying().(*types.Struct).Fields())
	for i, decl := range decls {
		name := decl.Name
		if slices.ContainsFunc(decls[:i], func(other Decl) bool { return other.Name == name }) {
			name = "_" // a hand-written summary has another type for it than this version of its library
		}
		field := r.originals.fields[fieldKey{decl.Owner, name}]
		if field == nil {
			field = types.NewField(fields[i].Pos(), r.packageOf(decl), name, fields[i].Type(), false)
		}
		fields[i] = field
		r.standIns.Sealed[field] = decl.Sealed
		if decl.Rewritten && !decl.Sealed {
			r.standIns.Rewritten = append(r.standIns.Rewritten, field)
		}
	}
	owner.SetUnderlying(types.NewStruct(fields, nil))
}

func (r *restorer) restoreFunc(fn *ssa.Function, obj *types.Func, decl Decl) {
	var recv *types.Var
	params := slices.Collect(fn.Signature.Params().Variables())
	if decl.Method {
		recv, params = params[0], params[1:]
	}
	results := fn.Signature.Results()
	fn.Signature = types.NewSignatureType(recv, nil, nil, types.NewTuple(params...), results, decl.Variadic)
	*obj = *types.NewFunc(obj.Pos(), r.packageOf(decl), decl.Name, fn.Signature)
	if decl.Method && decl.Kind != Abstract {
		known.Named(recv.Type()).AddMethod(obj)
	}
	r.funcs[decl.ID], r.standIns.Summaries[obj] = fn, decl.Summary
	if decl.Kind == Body {
		r.standIns.Funcs, r.standIns.Bodies[obj] = append(r.standIns.Funcs, fn), fn
	}
}

// restoreBody makes fn and its closures call through interfaces again, and share package variables with the importer.
func restoreBody(fn *ssa.Function, globals map[types.Object]*ssa.Global) {
	if literal, ok := fn.Syntax().(*ast.FuncLit); ok {
		if first, ok := literal.Body.List[0].(*ast.LabeledStmt); ok && first.Label.Name == loopBodyLabel {
			fn.Synthetic = code.LoopBody
		}
	}
	for instr := range code.Instrs(fn) {
		for _, operand := range instr.Operands(nil) {
			if global, ok := (*operand).(*ssa.Global); ok && globals[global.Object()] != nil {
				*operand = globals[global.Object()]
			}
		}
		if site, ok := instr.(ssa.CallInstruction); ok {
			call := site.Common()
			if method := code.Callee(call); method != nil && isAbstract(method) {
				call.Value, call.Method, call.Args = call.Args[0], method, call.Args[1:]
			}
		}
	}
	for _, closure := range fn.AnonFuncs {
		restoreBody(closure, globals)
	}
}

func isAbstract(fn *types.Func) bool {
	recv := fn.Signature().Recv()
	return recv != nil && types.IsInterface(recv.Type())
}

package summary

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

func (w *writer) call(site ssa.CallInstruction) {
	call := site.Common()
	var fun string
	var sig signature
	switch callee := code.Callee(call); {
	case code.Builtin(call) != "":
		w.builtin(site)
		return
	case callee != nil:
		fun, sig = w.callee(callee)
	case is[*types.Signature](call.Value.Type()):
		fun, sig = w.funcValue(call.Value)
	default:
		w.refused = true
		return
	}
	w.perform(site, fun+"("+join(w.arguments(code.Args(call), sig.params))+")", sig.results...)
}

// funcValue returns a function value to call. If its type is generic, it is converted and the arguments are not:
// the model knows a range-over-func loop by the closure that is passed.
func (w *writer) funcValue(v ssa.Value) (string, signature) {
	instance, ok := v.Type().Underlying().(*types.Signature)
	if !ok {
		instance = structure(v.Type()).(*types.Signature)
	}
	fun, sig := w.term(v), signature{w.tuple(instance.Params()), w.tuple(instance.Results())}
	if w.erase(structure(v.Type())) == w.erase(instance) {
		return fun.expr, sig
	}
	return fun.as(w.erase(instance)), sig
}

func (w *writer) arguments(values []ssa.Value, want []erased) []string {
	var list []string
	for i, v := range values {
		list = append(list, w.term(v).as(want[i]))
	}
	return list
}

// perform writes a call in the way that instr makes it.
func (w *writer) perform(instr ssa.Instruction, call string, results ...erased) {
	switch instr := instr.(type) {
	case *ssa.Go:
		w.line("go %s", call)
	case *ssa.Defer:
		// In the body of a range-over-func loop it defers to the enclosing function, which a literal cannot.
		w.refused = w.refused || instr.DeferStack != nil
		w.line("defer %s", call)
	case ssa.Value:
		switch len(results) {
		case 0:
			w.line("%s", call)
		case 1:
			w.define(instr, term{call, results[0]})
		default:
			w.define(instr, term{expr: call}, results...)
		}
	}
}

func (w *writer) builtin(site ssa.CallInstruction) {
	name, args := code.Builtin(site.Common()), site.Common().Args
	isErased := name != "panic" && len(args) > 0 && is[*types.Interface](args[0].Type())
	switch {
	case name == "ssa:deferstack", name == "close" && isErased:
		w.refused = true
	case isErased:
		w.compute(site)
	case name == "recover":
		w.perform(site, "recover()", anyType)
	case name == "close", name == "clear", name == "panic":
		w.perform(site, name+"("+w.term(args[0]).expr+")")
	case name == "len", name == "cap":
		w.perform(site, name+"("+w.operand(args[0]).expr+")", "int")
	case name == "delete":
		key := w.erase(structure(args[0].Type()).(*types.Map).Key())
		w.perform(site, "delete("+w.term(args[0]).expr+","+w.term(args[1]).as(key)+")")
	case name == "append" && len(args) == 2:
		list := w.term(args[0])
		more := "[]" + w.erase(structure(args[0].Type()).(*types.Slice).Elem())
		w.perform(site, "append("+list.expr+","+w.term(args[1]).as(more)+"...)", list.typ)
	case name == "min", name == "max":
		typ := w.erase(args[0].Type())
		w.perform(site, name+"("+join(w.arguments(args, slices.Repeat([]erased{typ}, len(args))))+")", typ)
	default:
		w.compute(site)
	}
}

// compute writes an instruction that a summary cannot spell as a call of unseen code, to which its operands escape.
func (w *writer) compute(instr ssa.Instruction) {
	var sig signature
	var args []string
	escapes := false
	for _, operand := range instr.Operands(nil) {
		if _, isBuiltin := (*operand).(*ssa.Builtin); *operand != nil && !isBuiltin {
			arg := w.term(*operand)
			args, sig.params = append(args, arg.expr), append(sig.params, arg.typ)
			escapes = escapes || carries((*operand).Type())
		}
	}
	if v := code.ValueOf(instr); v != nil {
		if tuple, ok := v.Type().(*types.Tuple); ok {
			sig.results = w.tuple(tuple)
		} else {
			sig.results = []erased{w.erase(v.Type())}
		}
	}
	w.perform(instr, w.computation(sig, escapes)+"("+join(args)+")", sig.results...)
}

// computation returns the ID of a stub that stands for dropped code.
func (d *draft) computation(sig signature, escapes bool) string {
	decl := &Decl{Kind: Stub, Path: code.SummaryPath, Name: "compute", Source: sig.String()}
	if !escapes {
		decl.Name, decl.Summary.Effect = "value", known.Harmless
	}
	decl.ID = newID(funcPrefix, decl.Name, decl.Source)
	d.decls[decl.ID] = decl
	return decl.ID
}

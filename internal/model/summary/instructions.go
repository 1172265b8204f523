package summary

import (
	"fmt"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// instruction writes anything but the last instruction of a block.
func (w *writer) instruction(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Phi, *ssa.Range:
	case ssa.CallInstruction:
		w.call(instr)
	case *ssa.Select:
		w.choose(instr)
	case *ssa.Next:
		w.step(instr)
	case *ssa.MakeClosure:
		w.closure(instr)
	case *ssa.Extract:
		if tuple := w.tuples[instr.Tuple]; tuple != nil {
			w.alias(instr, tuple[instr.Index])
		}
	case *ssa.Alloc:
		if _, isDeclared := w.places[instr]; !isDeclared {
			variable := term{w.variable(instr.Comment), w.erase(structure(instr.Type()).(*types.Pointer).Elem())}
			w.places[instr] = variable
			w.line("var %s %s", variable.expr, variable.typ)
		}
	case *ssa.Store:
		place := w.place(instr.Addr)
		w.line("%s=%s", place.expr, w.term(instr.Val).as(place.typ))
	case *ssa.Send:
		ch, element := w.channel(instr.Chan)
		w.line("%s<-%s", ch, w.term(instr.X).as(element))
	case *ssa.MapUpdate:
		entry := w.entry(instr.Map, instr.Key)
		w.line("%s=%s", entry.expr, w.term(instr.Value).as(entry.typ))
	case *ssa.FieldAddr:
		if base, t := w.aggregate(instr.X); is[*types.Struct](t) {
			id, typ := w.field(t, instr.Field)
			w.places[instr] = term{base + "." + id, typ}
		}
	case *ssa.IndexAddr:
		if base, element := w.elements(instr.X); element != "" {
			w.places[instr] = term{base + "[" + w.integer(instr.Index) + "]", element}
		} else {
			w.compute(instr)
		}
	default:
		if t, ok := w.expression(code.ValueOf(instr)); ok {
			w.defineOK(code.ValueOf(instr), t)
		} else {
			w.compute(instr)
		}
	}
}

// expression returns the Go for an instruction that only yields a value, if there is any under erasure.
func (w *writer) expression(v ssa.Value) (term, bool) {
	switch v := v.(type) {
	case *ssa.UnOp:
		return w.unary(v)
	case *ssa.BinOp:
		return w.binary(v)
	case *ssa.MakeInterface, *ssa.ChangeInterface:
		return w.term(code.Converted(v)), true
	case *ssa.ChangeType:
		if w.converts(v.X.Type(), v.Type()) {
			return w.conversion(w.term(v.X), v.Type()), true
		}
		return w.term(v.X), true
	case *ssa.Convert:
		if isBasic(v.X.Type(), types.IsInteger|types.IsFloat) && isBasic(v.Type(), types.IsInteger|types.IsFloat) {
			return w.conversion(w.operand(v.X), v.Type()), true
		}
	case *ssa.TypeAssert:
		typ := w.erase(v.AssertedType)
		return term{fmt.Sprintf("%s.(%s)", w.term(v.X).as(anyType), typ), typ}, true
	case *ssa.Field:
		if is[*types.Struct](v.X.Type()) {
			// The conversion keeps the struct from needing an address.
			id, typ := w.field(v.X.Type(), v.Field)
			return term{w.conversion(w.term(v.X), v.X.Type()).expr + "." + id, typ}, true
		}
	case *ssa.Lookup:
		return w.entry(v.X, v.Index), true
	case *ssa.Slice:
		return w.slice(v)
	case *ssa.MakeChan:
		return w.make(v, v.Size)
	case *ssa.MakeMap:
		return w.make(v)
	case *ssa.MakeSlice:
		return w.make(v, v.Len, v.Cap)
	}
	return term{}, false
}

func (w *writer) unary(op *ssa.UnOp) (term, bool) {
	switch {
	case op.Op == token.MUL:
		return w.place(op.X), true
	case op.Op == token.ARROW:
		ch, element := w.channel(op.X)
		return term{"<-" + ch, element}, true
	case is[*types.Basic](op.X.Type()):
		x := w.operand(op.X)
		return term{op.Op.String() + x.expr, x.typ}, true
	}
	return term{}, false
}

func (w *writer) binary(op *ssa.BinOp) (term, bool) {
	isEquality := op.Op == token.EQL || op.Op == token.NEQ
	if !isEquality && (!is[*types.Basic](op.X.Type()) || !is[*types.Basic](op.Y.Type())) {
		return term{}, false
	}
	x, y := w.operand(op.X), w.operand(op.Y)
	switch {
	case isEquality && isNilReference(op.Y):
		y.expr = "nil"
	case isEquality && isNilReference(op.X):
		x.expr = "nil"
	case op.Op != token.SHL && op.Op != token.SHR:
		y.expr = y.as(x.typ)
	}
	if op.Op.Precedence() == token.EQL.Precedence() {
		x.typ = boolType
	}
	return term{fmt.Sprintf("%s %s %s", x.expr, op.Op, y.expr), x.typ}, true
}

func isNilReference(v ssa.Value) bool {
	t := v.Type()
	return code.IsNil(v) && !is[*types.Struct](t) && !is[*types.Array](t) && !isBasic(t, types.IsConstType)
}

// converts reports whether Go still allows a change of type once both are erased.
func (w *writer) converts(from, to types.Type) bool {
	source, isChan := structure(from).(*types.Chan)
	if target, ok := structure(to).(*types.Chan); ok && isChan && source.Dir() == types.SendRecv {
		return w.erase(source.Elem()) == w.erase(target.Elem()) && known.Named(from) == nil
	}
	return !is[*types.Struct](from) && !is[*types.Interface](to) && w.erase(structure(from)) == w.erase(structure(to))
}

func (w *writer) conversion(t term, to types.Type) term {
	typ := w.erase(to)
	return term{fmt.Sprintf("(%s)(%s)", typ, t.expr), typ}
}

func (w *writer) entry(m, key ssa.Value) term {
	t, ok := structure(m.Type()).(*types.Map)
	if !ok {
		w.refused = true
		return term{"_", anyType}
	}
	return term{w.term(m).expr + "[" + w.term(key).as(w.erase(t.Key())) + "]", w.erase(t.Elem())}
}

// elements returns a slice, or the array that v points to, and the type of its elements. That is empty for all else.
func (w *writer) elements(v ssa.Value) (string, erased) {
	switch t := structure(v.Type()).(type) {
	case *types.Slice:
		return w.term(v).expr, w.erase(t.Elem())
	case *types.Pointer:
		if array, ok := structure(t.Elem()).(*types.Array); ok {
			base, _ := w.aggregate(v)
			return base, w.erase(array.Elem())
		}
	}
	return "", ""
}

func (w *writer) slice(v *ssa.Slice) (term, bool) {
	base, element := w.elements(v.X)
	if element == "" {
		return term{}, false
	}
	bounds := w.integer(v.Low) + ":" + w.integer(v.High)
	if v.Max != nil {
		bounds += ":" + w.integer(v.Max)
	}
	typ := "[]" + element
	if is[*types.Slice](v.X.Type()) {
		typ = w.erase(v.X.Type())
	}
	return term{base + "[" + bounds + "]", typ}, true
}

func (w *writer) make(v ssa.Value, sizes ...ssa.Value) (term, bool) {
	if is[*types.Interface](v.Type()) {
		return term{}, false
	}
	typ := w.erase(v.Type())
	args := []string{string(typ)}
	for _, size := range sizes {
		args = append(args, w.integer(size))
	}
	return term{"make(" + join(args) + ")", typ}, true
}

package summary

import (
	"fmt"
	"go/constant"
	"go/types"
	"strconv"

	"golang.org/x/tools/go/ssa"
)

// maxText is the length of the longest string constant that is kept: enough for the name of a state.
const maxText = 24

// term returns the expression for an operand.
func (w *writer) term(v ssa.Value) term {
	typ := w.erase(v.Type())
	if expr, ok := w.values[v]; ok {
		return term{expr, typ}
	}
	_, isGlobal := v.(*ssa.Global)
	if _, isPlace := w.places[v]; isPlace || isGlobal {
		place := w.place(v)
		return term{term{"(&" + place.expr + ")", "*" + place.typ}.as(typ), typ}
	}
	switch v := v.(type) {
	case *ssa.Const:
		return term{w.constant(v, typ), typ}
	case *ssa.Function:
		if obj, ok := v.Object().(*types.Func); ok && !isLiteral(v) {
			id, sig := w.callee(obj.Origin())
			return term{term{id, erased("func" + sig.String())}.as(typ), typ}
		}
	}
	return w.unknown(typ)
}

// unknown returns a value of which nothing is known.
func (w *writer) unknown(typ erased) term {
	return term{w.computation(signature{results: []erased{typ}}, false) + "()", typ}
}

func (w *writer) constant(c *ssa.Const, typ erased) string {
	var text string
	switch {
	case c.Value == nil && (is[*types.Struct](c.Type()) || is[*types.Array](c.Type())):
		return fmt.Sprintf("(%s{})", typ)
	case c.Value == nil && isBasic(c.Type(), types.IsConstType):
		return fmt.Sprintf("(*new(%s))", typ)
	case c.Value == nil:
		text = "nil"
	case c.Value.Kind() == constant.String && len(constant.StringVal(c.Value)) <= maxText:
		text = strconv.Quote(constant.StringVal(c.Value))
	case isBasic(c.Type(), types.IsBoolean|types.IsInteger):
		text = c.Value.ExactString()
	default:
		return w.unknown(typ).expr
	}
	return fmt.Sprintf("(%s)(%s)", typ, text)
}

// operand is like term, but puts a constant in a variable, so that the compiler does not
// reject what the original only does at run time, such as an overflow or a division by zero.
func (w *writer) operand(v ssa.Value) term {
	t := w.term(v)
	if _, ok := v.(*ssa.Const); !ok {
		return t
	}
	name := w.temporary()
	w.line("%s:=%s", name, t.expr)
	return term{name, t.typ}
}

// integer returns an index or a size, which may be absent.
func (w *writer) integer(v ssa.Value) string {
	switch {
	case v == nil:
		return ""
	case isBasic(v.Type(), types.IsInteger):
		return w.operand(v).expr
	}
	return w.term(v).as("int")
}

// place returns what an address points to.
func (w *writer) place(addr ssa.Value) term {
	if place, ok := w.places[addr]; ok {
		return place
	}
	if global, ok := addr.(*ssa.Global); ok {
		id, typ := w.global(global)
		return term{id, typ}
	}
	return w.pointee(addr)
}

func (w *writer) pointee(addr ssa.Value) term {
	pointer, ok := structure(addr.Type()).(*types.Pointer)
	if !ok {
		w.refused = true
		return term{"_", anyType}
	}
	return term{"(*" + w.term(addr).expr + ")", w.erase(pointer.Elem())}
}

// aggregate returns the struct or array that addr points to, and its type.
// That differs from its place where a generic struct holds it as a type parameter.
func (w *writer) aggregate(addr ssa.Value) (string, types.Type) {
	place, pointee := w.place(addr), w.pointee(addr)
	if w.refused {
		return "", addr.Type()
	}
	if place.typ != pointee.typ {
		place = pointee
	}
	return place.expr, structure(addr.Type()).(*types.Pointer).Elem()
}

// channel returns a channel and the type of its elements.
func (w *writer) channel(v ssa.Value) (string, erased) {
	ch, ok := structure(v.Type()).(*types.Chan)
	if !ok {
		w.refused = true
		return "_", anyType
	}
	return w.term(v).expr, w.erase(ch.Elem())
}

// define computes t here, as the value of v. A tuple has the given types in place of t's.
func (w *writer) define(v ssa.Value, t term, tuple ...erased) {
	if len(tuple) == 0 {
		w.values[v] = w.temporary()
		w.line("%s:=%s", w.values[v], t.as(w.erase(v.Type())))
		return
	}
	var names []string
	for _, typ := range tuple {
		names = append(names, w.temporary())
		w.tuples[v] = append(w.tuples[v], term{names[len(names)-1], typ})
	}
	w.line("%s:=%s", join(names), t.expr)
}

// defineOK is define for the expressions that have a comma-ok form.
func (w *writer) defineOK(v ssa.Value, t term) {
	if is[*types.Tuple](v.Type()) {
		w.define(v, t, t.typ, boolType)
	} else {
		w.define(v, t)
	}
}

// alias makes v another name for a term that does not change.
func (w *writer) alias(v ssa.Value, t term) { w.values[v] = t.as(w.erase(v.Type())) }

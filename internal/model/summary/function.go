package summary

import (
	"fmt"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// loopBodyLabel marks a function literal that was the body of a range-over-func loop.
const loopBodyLabel = "yield"

// A draft is the source of one summary, closures included, as it is being written.
type draft struct {
	*exporter
	text  strings.Builder
	names int
	size  int
	// refused is set if the function does something that a summary cannot say.
	refused bool
}

// A writer writes one function or closure of a draft.
type writer struct {
	*draft
	*reduction
	fn      *ssa.Function
	results []erased
	values  map[ssa.Value]string
	// places holds the variable, field or element to which an address points.
	places map[ssa.Value]term
	tuples map[ssa.Value][]term
}

// A term is an expression with its type.
type term struct {
	expr string
	typ  erased
}

// as converts t in a way that the model sees through, whether or not Go would allow it.
func (t term) as(want erased) string {
	switch {
	case t.typ == want:
		return t.expr
	case want.isEmptyInterface():
		return fmt.Sprintf("%s(%s)", want, t.expr)
	}
	return fmt.Sprintf("any(%s).(%s)", t.expr, want)
}

func (d *draft) line(format string, args ...any) { fmt.Fprintf(&d.text, format+"\n", args...) }

// temporary returns a new identifier.
func (d *draft) temporary() string {
	d.names++
	return fmt.Sprint("v", d.names)
}

// variable returns a new identifier from which originalName recovers the given name.
func (d *draft) variable(name string) string {
	if strings.ContainsFunc(name, isPunctuation) {
		name = strings.Join(strings.FieldsFunc(name, isPunctuation), "")
	}
	return d.temporary() + "_" + name
}

func originalName(identifier string) (string, bool) {
	_, name, ok := strings.Cut(identifier, "_")
	return name, ok
}

func (d *draft) newWriter(fn *ssa.Function) *writer {
	return &writer{
		draft:     d,
		reduction: d.reduce(fn),
		fn:        fn,
		results:   d.tuple(fn.Signature.Results()),
		values:    map[ssa.Value]string{},
		places:    map[ssa.Value]term{},
		tuples:    map[ssa.Value][]term{},
	}
}

// function writes the signature and the body.
func (w *writer) function() {
	if w.size += len(w.live); w.size > maxSize {
		w.refused = true
	}
	if w.refused {
		return
	}
	w.line("(%s)(%s){", join(w.paramList()), join(w.resultList()))
	if code.IsLoopBody(w.fn) {
		w.line("%s:;", loopBodyLabel)
	}
	w.declareLiterals()
	w.block(w.fn.Blocks[0])
	w.line("}")
}

func (w *writer) paramList() []string {
	var list []string
	for _, param := range w.fn.Params {
		name, typ := w.variable(param.Name()), w.erase(param.Type())
		w.values[param] = name
		list = append(list, name+" "+string(typ))
		if spill := spillOf(param); spill != nil {
			w.places[spill.Addr] = term{name, typ}
			delete(w.live, spill)
		}
	}
	return list
}

// spillOf returns the store that gives a parameter an address, or nil.
func spillOf(param *ssa.Parameter) *ssa.Store {
	if uses := code.Uses(param); len(uses) == 1 {
		if store, ok := uses[0].(*ssa.Store); ok {
			if alloc, ok := store.Addr.(*ssa.Alloc); ok && code.IsCopy(alloc) && alloc.Pos() == param.Pos() {
				return store
			}
		}
	}
	return nil
}

func (w *writer) resultList() []string {
	var list []string
	variables := resultVariables(w.fn)
	for i, typ := range w.results {
		name := ""
		if variables != nil {
			name = w.variable(variables[i].Comment)
			w.places[variables[i]] = term{name, typ}
		}
		list = append(list, name+" "+string(typ))
	}
	return list
}

// declareLiterals writes the function literals that capture nothing, for which SSA form has no instruction.
func (w *writer) declareLiterals() {
	for instr := range code.Instrs(w.fn) {
		if _, captures := instr.(*ssa.MakeClosure); captures || !w.live[instr] {
			continue
		}
		for _, operand := range instr.Operands(nil) {
			if fn, ok := (*operand).(*ssa.Function); ok && isLiteral(fn) && w.values[fn] == "" {
				w.literal(fn, w.newWriter(fn))
			}
		}
	}
}

func isLiteral(fn *ssa.Function) bool { return fn.Parent() != nil || code.IsWrapper(fn) }

func (w *writer) closure(closure *ssa.MakeClosure) {
	inner := w.newWriter(closure.Fn.(*ssa.Function))
	for i, binding := range closure.Bindings {
		free := inner.fn.FreeVars[i]
		if code.IsWrapper(inner.fn) { // it binds the receiver's value
			inner.values[free] = w.temporary()
			w.line("%s:=%s", inner.values[free], w.term(binding).as(w.erase(free.Type())))
		} else {
			inner.places[free] = w.place(binding)
		}
	}
	w.literal(closure, inner)
}

func (w *writer) literal(v ssa.Value, inner *writer) {
	name := w.temporary()
	fmt.Fprintf(&w.text, "%s:=func", name)
	inner.function()
	var params []erased
	for _, param := range inner.fn.Params {
		params = append(params, w.erase(param.Type()))
	}
	w.alias(v, term{name, erased("func" + signature{params, inner.results}.String())})
}

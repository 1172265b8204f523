package summary

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
)

// An erased is a type as a summary spells it. Two are identical if they are spelled alike.
type erased string

const (
	anyType   erased = "any"
	boolType  erased = "bool"
	errorType erased = "error"

	// openStruct is the Source of a struct type, whose fields are declarations of their own.
	openStruct = "struct"
)

func (t erased) isEmptyInterface() bool { return t == anyType || t[0] == interfacePrefix }

// An eraser spells types, and collects the declarations that this needs.
// Named types keep their names, but lose type arguments, methods and unused fields.
type eraser struct {
	decls map[string]*Decl
	// fields holds the original of each Field.
	fields map[string]*types.Var
	// expanding holds the type parameters whose constraints are being spelled.
	expanding []*types.TypeParam
}

func (e *eraser) erase(t types.Type) erased {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		if t.Kind() == types.UnsafePointer || t.Kind() == types.UntypedNil {
			return "*byte"
		}
		return erased(types.Typ[types.Default(t).(*types.Basic).Kind()].Name())
	case *types.Named:
		return e.named(t.Origin())
	case *types.TypeParam:
		return e.typeParam(t)
	case *types.Pointer:
		return "*" + e.erase(t.Elem())
	case *types.Slice:
		return "[]" + e.erase(t.Elem())
	case *types.Array:
		return erased(fmt.Sprintf("[%d]%s", t.Len(), e.erase(t.Elem())))
	case *types.Map:
		return "map[" + e.erase(t.Key()) + "]" + e.erase(t.Elem())
	case *types.Chan:
		keyword := [...]erased{types.SendRecv: "chan", types.SendOnly: "chan<-", types.RecvOnly: "<-chan"}[t.Dir()]
		return keyword + "(" + e.erase(t.Elem()) + ")"
	case *types.Signature:
		return erased("func" + signature{e.tuple(t.Params()), e.tuple(t.Results())}.String())
	case *types.Struct:
		if t.NumFields() == 0 {
			return "struct{}"
		}
		id := structID(t)
		e.decls[id] = &Decl{ID: id, Kind: Type, Name: "struct", Source: openStruct}
		return erased(id)
	}
	return anyType
}

func (e *eraser) named(t *types.Named) erased {
	if t.Obj().Pkg() == nil && known.IsError(t) {
		return errorType
	}
	prefix := typePrefix
	if types.IsInterface(t) {
		prefix = interfacePrefix
	}
	id := namedID(prefix, t)
	if e.decls[id] == nil {
		decl := newDecl(id, Type, t.Obj())
		e.decls[id] = decl // before its parts, which may name it
		if s, ok := t.Underlying().(*types.Struct); ok && s.NumFields() > 0 {
			decl.Source = openStruct
		} else {
			// The spelling must not depend on where the type was first met.
			outer := e.expanding
			e.expanding = nil
			decl.Source = string(e.erase(t.Underlying()))
			e.expanding = outer
		}
	}
	return erased(id)
}

func (e *eraser) typeParam(t *types.TypeParam) erased {
	core := coreType(t)
	if core == nil || slices.Contains(e.expanding, t) {
		return anyType
	}
	e.expanding = append(e.expanding, t)
	defer func() { e.expanding = e.expanding[:len(e.expanding)-1] }()
	return e.erase(core)
}

// field returns the ID and type of a field of the struct type t.
func (e *eraser) field(t types.Type, index int) (string, erased) {
	owner, field := e.erase(t), structure(t).(*types.Struct).Field(index)
	typ := e.erase(field.Type())
	id := newID(variablePrefix, string(owner), field.Name(), string(typ))
	if e.decls[id] == nil {
		decl := newDecl(id, Field, field)
		decl.Owner, decl.Source = string(owner), string(typ)
		e.decls[id], e.fields[id] = decl, field
	}
	return id, typ
}

func (e *eraser) global(global *ssa.Global) (string, erased) {
	id, typ := globalID(global.Object()), e.erase(global.Object().Type())
	e.decls[id] = newDecl(id, Global, global.Object())
	e.decls[id].Source = string(typ)
	return id, typ
}

// A signature lists the types of a function. A receiver is a parameter, and a variadic parameter is a slice.
type signature struct{ params, results []erased }

func (s signature) String() string { return "(" + join(s.params) + ")(" + join(s.results) + ")" }

func (e *eraser) signature(sig *types.Signature) signature {
	params := e.tuple(sig.Params())
	if sig.Recv() != nil {
		params = slices.Insert(params, 0, e.erase(sig.Recv().Type()))
	}
	return signature{params, e.tuple(sig.Results())}
}

func (e *eraser) tuple(tuple *types.Tuple) []erased {
	var list []erased
	for v := range tuple.Variables() {
		list = append(list, e.erase(v.Type()))
	}
	return list
}

func join[S ~string](list []S) string {
	var text strings.Builder
	for i, item := range list {
		if i > 0 {
			text.WriteByte(',')
		}
		text.WriteString(string(item))
	}
	return text.String()
}

// structure returns the type whose erasure underlies that of t.
func structure(t types.Type) types.Type {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return t.Origin().Underlying()
	case *types.TypeParam:
		if core := coreType(t); core != nil {
			return structure(core)
		}
	}
	return t.Underlying()
}

// coreType returns the one term of a constraint, such as the slice in ~[]E, or nil.
func coreType(t types.Type) types.Type {
	switch u := t.Underlying().(type) {
	case *types.Interface:
		for embedded := range u.EmbeddedTypes() {
			if core := coreType(embedded); core != nil {
				return core
			}
		}
		return nil
	case *types.Union:
		if u.Len() > 1 {
			return nil
		}
		return coreType(u.Term(0).Type())
	}
	return t
}

// is reports whether the erasure of t has the structure S.
func is[S types.Type](t types.Type) bool {
	_, ok := structure(t).(S)
	return ok
}

func isBasic(t types.Type, info types.BasicInfo) bool {
	basic, ok := structure(t).(*types.Basic)
	return ok && basic.Info()&info != 0
}

// isData reports whether values of type t are text or measurements, which play no part in a lifecycle.
func isData(t types.Type) bool {
	if slice, ok := t.Underlying().(*types.Slice); ok {
		return types.Identical(slice.Elem(), types.Typ[types.Byte])
	}
	return isBasic(t, types.IsString|types.IsFloat|types.IsComplex)
}

// carries reports whether a value of type t can lead to a channel, function, lock or flag of somebody else's.
func carries(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Kind() == types.UnsafePointer
	case *types.Slice:
		return !is[*types.Basic](u.Elem())
	case *types.Struct:
		isCarrier := func(field *types.Var) bool { return carries(field.Type()) }
		return !known.Is(t, "time", "Time") && slices.ContainsFunc(slices.Collect(u.Fields()), isCarrier)
	}
	return !known.IsError(t)
}

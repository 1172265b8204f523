package trace

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
)

// MayBe reports whether o and other can be the same thing.
func (o *Object) MayBe(other *Object) bool {
	if o == nil || other == nil {
		return false
	}
	return o == other || o.Origins().Meets(other.Origins()) && (o.Maker() == nil || other.Maker() == nil) && !o.IsApartFrom(other)
}

// IsApartFrom reports whether two objects are one field of parts that are kept in different fields, each with a part of its own.
// That tells apart the uses of a wrapper type, which flow merges.
func (o *Object) IsApartFrom(other *Object) bool {
	if o.Field == nil || o.Field != other.Field {
		return false
	}
	a, b := o.Owner, other.Owner
	if a.Field != nil && b.Field != nil && a.Field != b.Field {
		return a.HasOwnPart() && b.HasOwnPart()
	}
	return a.IsApartFrom(b)
}

// HasOwnPart reports whether o is a field that holds a struct by value, or is only ever given new ones.
func (o *Object) HasOwnPart() bool {
	if o.Field == nil || code.IsStruct(o.Type()) {
		return o.Field != nil
	}
	p := o.Frame.program
	isOwn, ok := p.ownParts[o.Field]
	if !ok {
		isShared := func(v ssa.Value) bool {
			return v == nil || !code.IsNil(v) && (v.Parent() == nil || !p.Detached(v.Parent()).Resolve(v).IsNew())
		}
		values := o.Writes().Values()
		isOwn = !o.Writes().Aliased && len(values) > 0 && !p.Flow.Public(o.Field) && !slices.ContainsFunc(values, isShared)
		p.ownParts[o.Field] = isOwn
	}
	return isOwn
}

// IsNew reports whether o is a struct that is made in sight, or returned by a function of another package that is no method.
func (o *Object) IsNew() bool {
	if alloc, ok := o.Value.(*ssa.Alloc); ok {
		return code.IsStruct(o.Type()) && !code.IsCopy(alloc)
	}
	if call := o.Call(); call != nil {
		callee := code.Callee(call.Common())
		return callee != nil && callee.Signature().Recv() == nil && o.Frame.program.Code.Body(call.Call.StaticCallee()) == nil
	}
	return false
}

// IsOwned reports whether o is a field, or is known as it was made and is also put in one.
func (o *Object) IsOwned() bool {
	return o.Field != nil || len(o.Origins()) == 1 && o.Origins()[0].InField && o.Origins()[0].Kind != flow.Unseen
}

// IsMessage reports whether o is a value that was received from a channel, or a part of one.
func (o *Object) IsMessage() bool { return isMessage(o.Root().Value) }

// IsParameter reports whether o is a parameter whose argument is not known.
func (o *Object) IsParameter() bool {
	_, ok := o.Value.(*ssa.Parameter)
	return ok
}

// IsReturned reports whether the function that makes o also returns it.
func (o *Object) IsReturned() bool {
	return slices.ContainsFunc(code.Returns(o.Frame.Func), func(ret *ssa.Return) bool {
		return slices.ContainsFunc(ret.Results, func(result ssa.Value) bool { return o.Frame.Resolve(result) == o })
	})
}

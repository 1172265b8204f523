package code

import (
	"go/types"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
)

// Pointee returns the type that t points to, or nil.
func Pointee(t types.Type) types.Type {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		return pointer.Elem()
	}
	return nil
}

// Chan returns t as a channel type, or nil.
func Chan(t types.Type) *types.Chan {
	ch, _ := t.Underlying().(*types.Chan)
	return ch
}

// IsFunc reports whether t is a function type.
func IsFunc(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

// IsStruct reports whether t is a struct type.
func IsStruct(t types.Type) bool {
	_, ok := t.Underlying().(*types.Struct)
	return ok
}

// IsBool reports whether t is a boolean type.
func IsBool(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsBoolean != 0
}

// IsFlag reports whether t can record a state: a boolean, an integer or an atomic.
func IsFlag(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&(types.IsBoolean|types.IsInteger) != 0 || known.IsAtomic(t)
}

// IsEmpty reports whether t is a struct with no fields.
func IsEmpty(t types.Type) bool {
	s, ok := t.Underlying().(*types.Struct)
	return ok && s.NumFields() == 0
}

// IsSignal reports whether t is a context or a channel of empty structs.
func IsSignal(t types.Type) bool {
	ch := Chan(t)
	return ch != nil && IsEmpty(ch.Elem()) || known.IsContext(t)
}

// IsClock reports whether t is the channel of a timer or ticker.
func IsClock(t types.Type) bool {
	ch := Chan(t)
	return ch != nil && known.Is(ch.Elem(), "time", "Time")
}

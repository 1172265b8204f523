package startedflag

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/verdict"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

var setOnACopy = verdict.Default.Reason("set-on-copy", "")

// setOnCopy reports a write to the flag in a method with a value receiver.
func setOnCopy(m *model.Model, f *flag) verdict.Verdict {
	if !slices.ContainsFunc(f.guards, func(g guard) bool { return g.isLifecycle(m) }) {
		return verdict.Verdict{}
	}
	for _, write := range f.writes.Later {
		copied := receiverCopy(write.Addr)
		if value, _ := code.Number(write.Value); copied == nil || value == 0 || outlivesCall(copied) {
			continue
		}
		method := copied.Parent().Name()
		return verdict.Verdict{
			Reason:  setOnACopy,
			Pos:     m.Start(write.Instr.Pos()),
			Message: fmt.Sprintf("%s is set on a copy: %s has a value receiver, so the guard never sees it", f.field.Name(), method),
			Steps:   []verdict.Step{{Pos: copied.Pos(), Text: "the receiver is copied here"}, m.Step(f.guards[0].open, f.field.Name()+" is tested here")},
			Advice:  "give " + method + " a pointer receiver",
			Fix:     fixCopy(m, f, copied),
		}
	}
	return verdict.Verdict{}
}

// setOnElementCopy reports a write to the flag in a copy of an element of a map or slice, which is not stored back.
func setOnElementCopy(m *model.Model, f *flag) verdict.Verdict {
	i := slices.IndexFunc(f.guards, func(g guard) bool { return g.guardsSpawn() && g.isLifecycle(m) })
	if i < 0 || len(f.writes.Later) > 0 || len(f.writes.Initial) != 1 {
		return verdict.Verdict{}
	}
	g, write := f.guards[i], f.writes.Initial[0]
	base, _ := code.Selected(write.Addr)
	if !isElementCopy(base) || write.Parent() != g.open.Frame.Func {
		return verdict.Verdict{}
	}
	return verdict.Verdict{
		Reason:  setOnACopy,
		Pos:     m.Start(write.Pos()),
		Message: fmt.Sprintf("%s is set on a copy of an element, so %s", f.field.Name(), g.consequence(m)),
		Steps:   []verdict.Step{{Pos: base.Pos(), Text: "the element is copied here"}, m.Step(g.open, f.field.Name()+" is tested here")},
		Advice:  "store the element back, or keep pointers in the collection",
	}
}

// isElementCopy reports whether v is a variable that is filled from a collection, and of which only fields are used.
func isElementCopy(v ssa.Value) bool {
	fills := 0
	for _, use := range code.Uses(v) {
		switch use := use.(type) {
		case *ssa.FieldAddr, *ssa.DebugRef:
		case *ssa.Store:
			if fills++; code.TakenFrom(cmp.Or(code.Loaded(use.Val), use.Val)) == nil {
				return false
			}
		default:
			return false
		}
	}
	return fills == 1
}

// receiverCopy returns the copy of a value receiver that addr points into, or nil.
func receiverCopy(addr ssa.Value) *ssa.Alloc {
	for base, _ := code.Selected(addr); base != nil; base, _ = code.Selected(base) {
		alloc, ok := base.(*ssa.Alloc)
		if ok && code.IsCopy(alloc) && alloc.Parent().Signature.Recv() != nil && alloc.Parent().Params[0].Pos() == alloc.Pos() {
			return alloc
		}
	}
	return nil
}

// outlivesCall reports whether a method returns or stores its copy of the receiver, as a builder does.
func outlivesCall(copied *ssa.Alloc) bool {
	for result := range copied.Parent().Signature.Results().Variables() {
		if known.Named(result.Type()) == known.Named(copied.Type()) || types.IsInterface(result.Type()) && !known.IsError(result.Type()) {
			return true
		}
	}
	return slices.ContainsFunc(code.Uses(copied), func(use ssa.Instruction) bool {
		store, ok := use.(*ssa.Store)
		return ok && store.Val == copied
	})
}

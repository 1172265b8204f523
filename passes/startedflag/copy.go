package startedflag

import (
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
)

// setOnCopy reports a write to the flag in a method with a value receiver.
func setOnCopy(m *model.Model, f *flag) *report.Finding {
	if !slices.ContainsFunc(f.guards, func(g guard) bool { return g.isLifecycle() }) {
		return nil
	}
	for _, write := range f.writes.Later {
		copied := receiverCopy(write.Addr)
		if value, _ := code.Number(write.Value); copied == nil || value == 0 || outlivesCall(copied) {
			continue
		}
		method := copied.Parent().Name()
		return &report.Finding{
			Pos:     m.Start(write.Instr.Pos()),
			Message: fmt.Sprintf("%s is set on a copy: %s has a value receiver, so the guard never sees it", f.field.Name(), method),
			Steps:   []report.Step{{Pos: copied.Pos(), Text: "the receiver is copied here"}, m.Step(f.guards[0].open, f.field.Name()+" is tested here")},
			Advice:  "give " + method + " a pointer receiver",
			Fix:     fixCopy(m, f, copied),
		}
	}
	return nil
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

package unreachablestop

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
)

// startedField judges a start method that is called on a field of some owner.
func startedField(m *model.Model, s started) *report.Finding {
	selection := cmp.Or(code.Loaded(s.handle), s.handle)
	_, field := code.Selected(selection)
	if field == nil || m.Flow.Public(field) || field.Embedded() || s.start.Bound && m.IsBound(s.call) || m.KeptIn(field, s.start.Stops).Released() {
		return nil
	}
	// Whoever supplied the value may stop it.
	writes := m.Code.FieldWrites(field)
	isOwn := func(v ssa.Value) bool {
		return code.IsNil(v) || model.IsLocal(v) && !m.Follow(v, s.start.Stops).Released()
	}
	if !model.All(writes.Initial, func(store *ssa.Store) bool { return isOwn(store.Val) }) ||
		!model.All(writes.Later, func(write code.Write) bool { return write.Value != nil && isOwn(write.Value) }) {
		return nil
	}
	return s.keptIn(m, selection)
}

// keptIn reports a handle in a field from which nothing ever stops it.
func (s started) keptIn(m *model.Model, addr ssa.Value) *report.Finding {
	owner, field := code.Selected(addr)
	finding := s.finding(m, "is kept in "+field.Name()+" and never stopped", "give its owner a way to call "+s.stop())
	if stopper := m.StopMethod(known.Named(owner.Type())); stopper != nil {
		finding.Steps = []report.Step{{Pos: stopper.Pos(), Text: stopper.Name() + " leaves " + field.Name() + " running"}}
		finding.Advice = "call " + s.stop() + " in " + stopper.Name()
		finding.Fix = s.fixKept(m, field, stopper)
	}
	return finding
}

// overwrites reports a handle that replaces a running one in a field.
func (s started) overwrites(m *model.Model) *report.Finding {
	for _, store := range s.custody.Stores {
		_, field := code.Selected(store.Addr)
		if code.IsInitial(store) || store.Parent() != s.call.Parent() || looksAt(m, store.Parent(), field) {
			continue
		}
		for _, earlier := range m.Code.FieldWrites(field).Initial {
			first, _ := code.CallOf(cmp.Or(code.Converted(earlier.Val), earlier.Val))
			if first == nil || m.Starts(first.Common()) == nil || !m.Flow.Open(store.Parent()) {
				continue
			}
			finding := s.finding(m, "", "call "+s.stop()+" on the old value first")
			finding.Message = fmt.Sprintf("%s is overwritten without being stopped, so the goroutine of its old value leaks", field.Name())
			finding.Steps = []report.Step{{Pos: m.Start(first.Pos()), Text: "the old value is started here"}}
			finding.Fix = s.fixOverwritten(m, store)
			return finding
		}
	}
	return nil
}

// looksAt reports whether fn, or something that it calls, reads the field.
func looksAt(m *model.Model, fn *ssa.Function, field *types.Var) bool {
	var reads []ssa.Instruction
	for _, selection := range m.Selections(field) {
		reads = append(reads, model.Filter(code.Uses(selection), func(use ssa.Instruction) bool {
			_, isStore := use.(*ssa.Store)
			return !isStore
		})...)
	}
	return slices.Contains(m.Callers(reads), fn)
}

package model

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// lostFromFields judges the handles that are kept in a field from which something stops them:
// each write that replaces or removes one must go with a stop, and so must the owner's end.
func (m *Model) lostFromFields(keeps []kept) []Leak {
	var leaks []Leak
	judged := map[ssa.Instruction]bool{}
	for _, keep := range keeps {
		fate := m.Flow.Kept(keep.Field, keep.Path)
		if len(fate.Stops) == 0 {
			continue
		}
		leak := Leak{Work: keep.work, Handle: keep.handle, Field: keep.Field, InUse: true}
		isNew := !slices.ContainsFunc(leaks, func(other Leak) bool { return other.Work == keep.work })
		if leak.End = m.forgetfulStop(keep, fate); leak.End != nil && isNew {
			leak.Cause, leak.RestartStops, leak.isUnintended = Kept, fate.Stops, true
			leaks = append(leaks, leak)
		}
		for _, write := range m.Code.FieldWrites(keep.Field).Instrs() {
			leak.End, leak.Write, leak.Cause = nil, write, m.causeOf(write, keep)
			if judged[write] || leak.Cause == NoCause {
				continue
			}
			if judged[write] = true; m.isUnaccompanied(write, keep, fate, leak.Cause) {
				leak.isUnintended = leak.Cause == Removed || m.holdsFromTheStart(keep) ||
					replacesKnowingly(m.markOf(write), keep.Field)
				leaks = append(leaks, leak)
			}
		}
	}
	return leaks
}

// forgetfulStop returns the owner's stop method, if it misses a handle that is stopped only where it is replaced; or nil.
func (m *Model) forgetfulStop(keep kept, fate *flow.Fate) *ssa.Function {
	stops := m.Stops(m.Flow.Owner(keep.Field))
	if len(stops) == 0 || len(fate.Escapes) > 0 || len(keep.work.bounds) > 0 {
		return nil
	}
	for _, selection := range m.Flow.Selections(keep.Field) {
		if fn := selection.Parent(); fn != keep.Instr.Parent() && m.Flow.Follow(selection, keep.Path).MayStop() {
			return nil
		}
	}
	if slices.ContainsFunc(stops, func(stop *trace.Thread) bool { return m.Flow.Runs(stop.Frame.Func, []ssa.Instruction{keep.Instr}) }) ||
		slices.ContainsFunc(fate.Stops, func(stop ssa.Instruction) bool {
			_, ok := stop.(*ssa.Defer)
			return ok || stop.Parent().Parent() != nil
		}) {
		return nil
	}
	return stops[0].Frame.Func
}

// causeOf says what a write does to the handle that is in the field.
func (m *Model) causeOf(write ssa.Instruction, keep kept) Cause {
	store, isStore := write.(*ssa.Store)
	_, isPut := write.(*ssa.MapUpdate)
	switch {
	case write.Parent().Parent() != nil: // a closure may be what the work calls as it ends
		return NoCause
	case write == keep.Instr && keep.Path.IsElement() && m.runsOncePerObject(write.Parent(), maxCallerDepth):
		return NoCause
	case write == keep.Instr && (!isStore || !keep.Path.IsElement()) && code.CalleeName(write) != "LoadOrStore":
		return Overwritten
	case isStore && code.IsNil(store.Val), !isStore && !isPut && write != keep.Instr && m.isRemoval(write):
		return Removed
	}
	return NoCause
}

// isCachedIn reports whether the function that keeps a handle also hands out the one that it has kept before.
func (m *Model) isCachedIn(keep flow.Keep) bool {
	return slices.ContainsFunc(m.Flow.Selections(keep.Field), func(selection ssa.Value) bool {
		return selection.Parent() == keep.Instr.Parent() && len(m.Flow.Follow(selection, keep.Path).Returns) > 0
	})
}

// losesEntries reports whether something takes entries out of the map in a field.
func (m *Model) losesEntries(field *types.Var) bool {
	return slices.ContainsFunc(m.Code.FieldWrites(field).Entries, m.isRemoval)
}

func (m *Model) isRemoval(write ssa.Instruction) bool {
	call, ok := write.(ssa.CallInstruction)
	return ok && (code.ChangedMap(write) != nil || m.Code.Summary(call.Common()).Effect == known.MapDelete)
}

// holdsFromTheStart reports whether the field is given a value when its struct is built, so that even the first write replaces one.
func (m *Model) holdsFromTheStart(keep kept) bool {
	return !keep.Path.IsElement() && slices.ContainsFunc(m.Code.FieldWrites(keep.Field).Initial, func(store *ssa.Store) bool {
		call, _ := code.CallOf(store.Val)
		return call != nil && code.CalleeName(call) == code.CalleeName(keep.work.Site)
	})
}

// maxCallerDepth is how far up the callers of a write are asked whether they stop the old value.
const maxCallerDepth = 3

// isUnaccompanied reports whether nothing on the way to a write, or after it, takes care of the old value.
func (m *Model) isUnaccompanied(write ssa.Instruction, keep kept, fate *flow.Fate, cause Cause) bool {
	care := slices.Concat(fate.Stops, fate.Escapes)
	for _, selection := range m.Flow.Selections(keep.Field) {
		taken := m.Flow.Follow(selection, keep.Path)
		for _, ret := range taken.Returns {
			care = append(care, ret.Instr)
		}
		for _, other := range Filter(taken.Keeps, func(other flow.Keep) bool { return other.Field != keep.Field }) {
			care = append(care, other.Instr)
		}
	}
	level := []ssa.Instruction{write}
	for range maxCallerDepth {
		var callers []ssa.Instruction
		for _, instr := range level {
			if _, isSpawn := instr.(*ssa.Go); cause == Removed && (isSpawn || holdsEntry(instr.Parent(), fate)) || m.takesCare(instr, care, keep, cause) {
				return false
			}
			for _, edge := range m.Flow.Calls.Nodes[instr.Parent()].In {
				callers = append(callers, edge.Site)
			}
		}
		level = callers
	}
	return true
}

// holdsEntry reports whether fn is given a value like those in the field, so that its caller may have the one that is removed.
func holdsEntry(fn *ssa.Function, fate *flow.Fate) bool {
	return slices.ContainsFunc(slices.Concat(valuesOf(fn.Params), valuesOf(fn.FreeVars)), func(given ssa.Value) bool {
		return isReference(given.Type()) && slices.ContainsFunc(fate.Aliases, func(alias ssa.Value) bool { return types.Identical(alias.Type(), given.Type()) })
	})
}

func valuesOf[V ssa.Value](list []V) []ssa.Value {
	values := make([]ssa.Value, len(list))
	for i, v := range list {
		values[i] = v
	}
	return values
}

// takesCare reports whether a path through instr stops the old value or passes it on, or a guard may show that there is none.
func (m *Model) takesCare(instr ssa.Instruction, care []ssa.Instruction, keep kept, cause Cause) bool {
	slice := m.program.Slice(instr.Parent(), append(slices.Clip(care), instr))
	if slice == nil || slice.Cut {
		return true
	}
	mark := slice.Find(func(op *trace.Op) bool { return op.Kind == trace.Mark && op.Instr == instr && op.Frame == slice.Frame })
	if mark == nil {
		return true
	}
	var marks []*trace.Op
	for t := range slice.Family() {
		marks = append(marks, Filter(t.Ops, func(op *trace.Op) bool { return op.Kind == trace.Mark && slices.Contains(care, op.Instr) })...)
	}
	cares := In(slice, marks)
	isAround := isInRoundOf(mark, cares)
	if cause == Overwritten {
		endsEntry := func(op *trace.Op) bool { return m.Notices(op) != nil && m.Notices(op).Root().Collection() != nil }
		return isAround || len(mark.Before(endsEntry, nil)) > 0 ||
			m.limitOf(mark) != nil && !replacesKnowingly(mark, keep.Field) || isOnNewOwner(mark)
	}
	// What has just been seen to end needs no stop.
	return isAround || len(mark.Before(func(op *trace.Op) bool { return m.Notices(op) != nil || op.Kind == trace.Wait }, nil)) > 0
}

// replacesKnowingly reports whether a write can follow a look that finds an entry in the field's map,
// with nothing in between that could show the entry's work to be over.
func replacesKnowingly(write *trace.Op, field *types.Var) bool {
	mayShowEnd := func(op *trace.Op) bool {
		if op.Kind != trace.Branch {
			return op.Kind == trace.Select || op.Waits()
		}
		return op.DependsOn(trace.History|trace.Ending) || len(op.Cond.Asks()) > 0 ||
			findsEntry(op.Opposite(), field) ||
			slices.ContainsFunc(op.Cond.Reads(), func(read *trace.Object) bool {
				writes := read.Writes()
				isSetting := read.Field == nil && (len(writes.Instrs()) == 0 || writes.OnlyInitializer() != nil)
				return read.Field != field && isGiven(read) && !isSetting
			})
	}
	return write != nil && len(write.Loops()) == 0 && write.Thread.Has(func(op *trace.Op) bool {
		return findsEntry(op, field) && (trace.Path{From: op, Avoid: mayShowEnd}).Reaches(write)
	})
}

// findsEntry reports whether op, which may be nil, is the side of a branch on which the field's map has a key.
func findsEntry(op *trace.Op, field *types.Var) bool {
	if op == nil || op.Kind != trace.Branch || op.Cond.IsZero() {
		return false
	}
	subject := op.Cond.Subject()
	if extract, ok := subject.Value.(*ssa.Extract); ok {
		subject = subject.Frame.Resolve(extract.Tuple)
	}
	return subject.Collection() != nil && subject.Collection().Field == field
}

// isInRoundOf reports whether a matching operation can come before or after op, other than in another round of its loop.
func isInRoundOf(op *trace.Op, match trace.Match) bool {
	loops := op.Loops()
	endsRound := func(other *trace.Op) bool {
		return other == op || len(loops) > 0 && other.Kind == trace.Branch && other.Frame == loops[0].Frame &&
			other.Instr.Block() == loops[0].Head && loops[0].Contains(other.Target())
	}
	return len(op.Before(match, endsRound)) > 0 || op.AlwaysAfter(match) || (trace.Path{From: op, Avoid: endsRound}).Meets(match)
}

// isOnNewOwner reports whether a marked call is of a method of something that its function has just made.
func isOnNewOwner(mark *trace.Op) bool {
	return mark.Call() != nil && code.Builtin(mark.Call()) == "" && len(mark.Args()) > 0 && mark.Args()[0].IsNew()
}

package model

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// workPaths are the ways from the start of some work to the end of its function, in a slice that marks the releases of its handles.
type workPaths struct {
	work  *Work
	start *trace.Op
	// origin is where a callee starts the work, if that is marked too and can be reached; or else start.
	origin *trace.Op
	// releases matches what stops the work or passes it on, and moot what shows that it is not running.
	releases, moot trace.Match
	// handle is made anew in each round of a loop, or is nil.
	handle *trace.Object
	// isReleased is set if some path has a release, and isArranged if one comes before the start, and so holds for all.
	isReleased, isArranged bool
	// isTended is set if another goroutine of the function always stops the work in the end.
	isTended bool
}

// pathsFrom reports false if the start cannot be reached, or its function is too large.
func (m *Model) pathsFrom(w *Work, releases []ssa.Instruction, others ...ssa.Instruction) (workPaths, bool) {
	marked := append(slices.Concat(releases, others), w.Site)
	for _, h := range w.Handles {
		for _, call := range h.Fate.Calls { // a helper may read it to its end
			marked = append(append(marked, call), m.helpersGiven(call)...)
		}
	}
	slice := m.program.Slice(w.Site.Parent(), marked)
	if slice == nil {
		m.noteGap(w.Site.Pos())
		return workPaths{}, false
	}
	p := workPaths{work: w, start: slice.Find(func(op *trace.Op) bool { return op.Kind == trace.Mark && op.Instr == w.Site && op.Frame == slice.Frame })}
	if p.start == nil {
		return p, false
	}
	p.origin = p.start
	isMark := func(op *trace.Op) bool {
		return op.Kind == trace.Mark && op != p.start && slices.Contains(releases, op.Instr)
	}
	var own []*trace.Op
	for t := range slice.Family() {
		for _, mark := range Filter(t.Ops, isMark) {
			isScheduled := t.Role == trace.Timer || mark.Summary().Effect == known.Later
			if link := mark.In(slice); !isWithin(link, w.Site) || !isStop(w, mark.Instr) || isScheduled {
				own = append(own, link)
				p.isTended = p.isTended || isScheduled || t.Role == trace.Goroutine && !(trace.Path{Thread: t, Avoid: isMark}).Ends()
				p.isArranged = p.isArranged || isWithin(link, w.Site) || (!isStop(w, mark.Instr) || link != mark) && p.start.AlwaysAfter(link.Is)
			}
		}
	}
	// A release that is in no thread is in a callback, or in a call that is not followed.
	isLost := slices.ContainsFunc(releases, func(release ssa.Instruction) bool {
		return release == ssa.Instruction(w.Site) || (slice.Cut || !isStop(w, release)) && !slices.ContainsFunc(slices.Collect(slice.Family()), func(t *trace.Thread) bool { return t.Runs(release.Parent()) })
	})
	p.releases, p.moot = Among(own), func(op *trace.Op) bool { return m.isMoot(w, op) }
	p.isReleased, p.isArranged = len(own) > 0 || isLost, p.isArranged || isLost
	if len(w.Handles) > 0 && w.Handles[0].Value != nil && w.Handles[0].Value.Parent() == slice.Frame.Func && !isCarried(w.Handles[0]) {
		p.handle = &trace.Object{Frame: slice.Frame, Value: w.Handles[0].Value}
	}
	return p, true
}

// helpersGiven returns the first instruction of each function that is passed the channel which call returns.
func (m *Model) helpersGiven(call ssa.CallInstruction) []ssa.Instruction {
	if call.Value() == nil || code.Chan(call.Value().Type()) == nil {
		return nil
	}
	var firsts []ssa.Instruction
	for _, use := range code.Uses(call.Value()) {
		if pass, ok := use.(*ssa.Call); ok {
			if helper := m.Code.Body(pass.Call.StaticCallee()); helper != nil {
				firsts = append(firsts, helper.Blocks[0].Instrs[0])
			}
		}
	}
	return firsts
}

// isWithin reports whether op is part of the call at site.
func isWithin(op *trace.Op, site ssa.Instruction) bool {
	for f, instr := range op.Sites() {
		if f.Site == nil && instr == site {
			return true
		}
	}
	return false
}

func isStop(w *Work, instr ssa.Instruction) bool {
	return slices.ContainsFunc(w.Handles, func(h Handle) bool { return slices.Contains(h.Fate.Stops, instr) })
}

// isCarried reports whether a handle can outlive a round of its loop, in a variable or a collection.
func isCarried(h Handle) bool {
	return slices.ContainsFunc(h.Fate.Aliases, func(alias ssa.Value) bool {
		_, isPhi := alias.(*ssa.Phi)
		return alias.Parent() == h.Value.Parent() && (isPhi || code.Loaded(alias) != nil || code.TakenFrom(alias) != nil)
	})
}

func (p workPaths) running() trace.Path {
	return trace.Path{From: p.start, Avoid: Either(p.releases, p.moot)}
}

// outlivesCall reports whether the function can return while the work runs.
func (p workPaths) outlivesCall() bool { return p.running().Ends() }

// outlivesSuccess reports whether it can do so without an error.
func (p workPaths) outlivesSuccess() bool {
	return (trace.Path{From: p.start, Avoid: Either(p.releases, p.moot, Fails)}).Ends()
}

// comesRound reports whether the function can start the work again while it runs.
func (p workPaths) comesRound() bool { return p.running().Reaches(p.start) }

// waitBeforeStop returns a call that waits for the work to end, and that none of its stops can come before; or nil.
func (p workPaths) waitBeforeStop(w *Work) *trace.Op {
	if w.Start == nil || w.Start.AwaitedBy == "" || p.isArranged {
		return nil
	}
	owner := p.start.Frame.Resolve(code.Args(w.Site.Common())[0])
	wait := p.running().To(func(op *trace.Op) bool {
		return op.Kind == trace.Call && op.Object == owner && code.CalleeName(op.Instr) == w.Start.AwaitedBy
	})
	if wait == nil || len(wait.Before(p.releases, nil)) > 0 {
		return nil
	}
	return wait
}

// omissions returns the feasible ways on which the function loses its last chance to release the work.
func (p workPaths) omissions(m *Model) []trace.Omission {
	if p.isArranged {
		return nil
	}
	paths := p.running()
	paths.Keep = p.handle
	return Filter(paths.Omissions(p.releases), func(o trace.Omission) bool {
		onward := trace.Path{From: o.Branch, Avoid: paths.Avoid}
		return o.Branch != p.start && !p.isUpToHandle(o.Branch) && m.IsFeasible(o.Branch, p.start, p.origin) && (onward.Ends() || p.handle != nil && onward.Reaches(p.start))
	})
}

// omissionsOf is omissions, with regard to the conditions under which a callee starts the work.
// The callee is laid out only for what would be a finding.
func (m *Model) omissionsOf(p workPaths, releases []ssa.Instruction) []trace.Omission {
	omissions, root := p.omissions(m), p.work.Root()
	if len(omissions) == 0 || root == p.work || code.IsForeign(root.Site.Parent()) {
		return omissions
	}
	deep, ok := m.pathsFrom(p.work, releases, root.Site)
	if !ok {
		return omissions
	}
	slice := deep.start.Thread
	deep.origin = slice.Find(func(op *trace.Op) bool {
		return op.Kind == trace.Mark && op.Instr == root.Site && isWithin(op, p.work.Site)
	})
	switch {
	case deep.origin != nil:
		return deep.omissions(m)
	case !slice.Cut && slice.Has(func(op *trace.Op) bool { return op.Frame.Func == root.Site.Parent() && isWithin(op, p.work.Site) }):
		return nil // these arguments start nothing
	}
	return omissions
}

// isUpToHandle reports whether a branch is the handle's own decision: it is inside a stop, or asks whether the handle is stopped already.
func (p workPaths) isUpToHandle(branch *trace.Op) bool {
	return slices.ContainsFunc(p.work.Handles, func(h Handle) bool {
		for f := range branch.Sites() {
			if f.Site != nil && f.Func.Signature.Recv() != nil && known.IsStopName(f.Func.Name()) {
				return true
			}
		}
		if branch.Kind != trace.Branch {
			return false
		}
		tested, _, _ := code.Compared(branch.Cond.Operand())
		asked, ok := tested.(*ssa.Call)
		return ok && code.IsBool(asked.Type()) && len(code.Args(asked.Common())) > 0 &&
			slices.Contains(h.Fate.Aliases, code.Args(asked.Common())[0]) &&
			(branch.DependsOn(trace.State) || known.OverWords.In(code.CalleeName(asked)))
	})
}

// isMoot reports whether op shows that the work was not started, or has ended.
func (m *Model) isMoot(w *Work, op *trace.Op) bool {
	if op.Kind == trace.Wait || op.Calls(known.JoinWords) && m.SignalArg(op) == nil {
		return len(w.bounds) > 0
	}
	if op.Kind == trace.Recv && w.Goroutine != nil && m.tellsOfEnd(w.Goroutine, op.Object) {
		return true
	}
	if signal := m.Signal(op); signal != nil {
		return w.isEndedBy(m, signal)
	}
	if op.Kind == trace.Call && len(w.bounds) > 0 && op.Calls(known.StartWords) && m.SignalArg(op) != nil &&
		!isWithin(op, w.Site) && !known.Reconciles(w.frame.Func.Signature) {
		return w.isEndedBy(m, m.SignalArg(op)) // it may well run for as long as the work does
	}
	if op.Kind == trace.Close || op.Kind == trace.Cancel || op.Kind == trace.Send || CallsStop(op) {
		return op.Object != nil && !isWithin(op, w.Site) && slices.ContainsFunc(w.bounds, func(b bound) bool { return SameVariable(b.object, op.Object) || b.object.MayBe(op.Object) })
	}
	if op.Kind != trace.Branch {
		return false
	}
	subject, number, equal := code.Compared(op.Cond.Operand())
	isZero := number == 0 && equal == op.Cond.Holds()
	if slices.ContainsFunc(w.Handles, func(h Handle) bool { return slices.Contains(h.Fate.Aliases, subject) }) {
		return isZero
	}
	if isZero && m.isBuiltIn(w, subject) {
		return true
	}
	return op.Frame.Site == nil && isOutcomeOf(w.Site, subject, op.Instr.Block()) && isZero != known.IsError(subject.Type())
}

// isBuiltIn reports whether v is the handle in its holder, or a pointer that the holder is always built with.
// A test of it for nil is there for the holder's zero value, which runs nothing.
func (m *Model) isBuiltIn(w *Work, v ssa.Value) bool {
	holder, field := code.Selected(code.Loaded(v))
	if field == nil || !slices.ContainsFunc(w.Handles, func(h Handle) bool {
		return slices.Contains(h.Fate.Aliases, holder)
	}) {
		return false
	}
	if slices.ContainsFunc(w.Handles, func(h Handle) bool { return h.Path.Field == field && h.Path.Rest.IsBare() }) {
		return !m.Code.FieldWrites(field).Changes()
	}
	writes := m.Code.FieldWrites(field)
	return !writes.Changes() && len(writes.Initial) > 0 && All(writes.Initial, func(store *ssa.Store) bool {
		_, isAddress := store.Val.(*ssa.Alloc)
		return isAddress
	})
}

// isEndedBy reports whether the end of a signal shows that the work is over: it bounds the work, or is the handle's own.
func (w *Work) isEndedBy(m *Model, signal *trace.Object) bool {
	return slices.ContainsFunc(w.bounds, func(b bound) bool { return m.Related(b.object, signal) || SameVariable(b.object, signal) }) ||
		slices.ContainsFunc(w.Handles, func(h Handle) bool {
			isFromMethod := signal.Call() != nil && slices.Contains(h.Fate.Calls, ssa.CallInstruction(signal.Call()))
			return isFromMethod || h.Signal != nil && h.Signal.Value == signal.Value || w.Goroutine == nil && signal.Field != nil && slices.Contains(h.Fate.Aliases, signal.Root().Value)
		})
}

// tellsOfEnd reports whether a goroutine sends on a channel, or closes it, when its work is over.
func (m *Model) tellsOfEnd(t *trace.Thread, ch *trace.Object) bool {
	return t.Has(func(op *trace.Op) bool {
		return (op.Kind == trace.Send || op.Kind == trace.Close) && op.Object.Origins().Meets(ch.Origins()) &&
			!(trace.Path{From: op}).Meets(func(next *trace.Op) bool { _, isExit := m.ExitAt(next); return isExit })
	})
}

// isOutcomeOf reports whether v, as it is tested in a block, is a result that tells whether a call has failed:
// its error, its ok, or an interface, which is nil then.
func isOutcomeOf(site ssa.CallInstruction, v ssa.Value, block *ssa.BasicBlock) bool {
	isResult := func(v ssa.Value) bool {
		call, index := code.CallOf(v)
		isOK := code.IsBool(v.Type()) && index == site.Common().Signature().Results().Len()-1
		return call != nil && call == site.Value() && (types.IsInterface(v.Type()) || isOK)
	}
	if phi, ok := v.(*ssa.Phi); ok {
		return slices.ContainsFunc(phi.Edges, isResult)
	}
	addr := code.Loaded(v)
	if addr == nil {
		return isResult(v)
	}
	// The result went through a variable: look for the last write on the way.
	for _, block := range []*ssa.BasicBlock{block, site.Block()} {
		for _, instr := range slices.Backward(block.Instrs) {
			if store, ok := instr.(*ssa.Store); ok && store.Addr == addr {
				return isResult(store.Val)
			}
		}
	}
	return false
}

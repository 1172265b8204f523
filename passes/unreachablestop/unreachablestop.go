package unreachablestop

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
	"github.com/lifecyclelint/lifecyclelint/internal/rule"
)

//go:embed doc.go
var source string

// Rule is the unreachablestop rule.
var Rule = rule.Rule{Name: "unreachablestop", Source: source, Check: check}

func check(m *model.Model) []report.Finding {
	var findings []report.Finding
	for _, fn := range m.Code.Funcs {
		for instr := range code.Instrs(fn) {
			if call, ok := instr.(ssa.CallInstruction); ok && !code.IsWrapper(fn) {
				if finding := lostHandle(m, call); finding != nil {
					finding.Strict = finding.Strict || m.RunsOnce(call) || servesForGood(m, call)
					findings = append(findings, *finding)
				}
			}
		}
	}
	signalled := slices.Concat(m.Ops(trace.Spawn), m.Ops(trace.Call))
	return slices.Concat(findings,
		m.Judge(signalled, func(op *trace.Op) *report.Finding {
			return cmp.Or(lostSignal(m, op), unstoppable(m, op), skippedWatchStop(m, op))
		}),
		m.Judge(m.Ops(trace.Defer), func(op *trace.Op) *report.Finding { return deferredForever(m, op) }),
	)
}

// servesForGood reports whether a library's server is run by a function that is given no way to end, nor has an owner with one.
func servesForGood(m *model.Model, call ssa.CallInstruction) bool {
	fn := code.Outermost(call.Parent())
	hasStop := m.StopMethod(model.ReceiverType(fn)) != nil
	if results := fn.Signature.Results(); results.Len() > 0 && !hasStop {
		hasStop = m.StopMethod(known.Named(results.At(0).Type())) != nil
	}
	return known.Vocabulary{"serve"}.In(code.CalleeName(call)) && !takesSignal(fn) && !hasStop
}

func takesSignal(fn *ssa.Function) bool {
	return slices.ContainsFunc(fn.Params, func(param *ssa.Parameter) bool { return code.IsSignal(param.Type()) })
}

// A started is a call that leaves something running, and what becomes of its handle.
type started struct {
	call    ssa.CallInstruction
	start   *known.Start
	handle  ssa.Value
	custody *model.Custody
}

// lostHandle reports a start whose handle is not stopped, or given to someone who may stop it, on every path.
func lostHandle(m *model.Model, call ssa.CallInstruction) *report.Finding {
	start := m.Starts(call.Common())
	if _, isDeferred := call.(*ssa.Defer); start == nil || isDeferred {
		return nil
	}
	s := started{call: call, start: start, handle: m.Handle(call, start), custody: &model.Custody{}}
	if s.handle != nil && !model.IsLocal(s.handle) {
		return startedField(m, s)
	}
	if s.handle != nil {
		s.custody = m.Follow(s.handle, start.Stops)
	}
	isBound := start.Bound && m.IsBound(call)
	leave, skips := s.skippingReturn(m)
	switch {
	case isBound && (len(s.custody.Stops) == 0 || cancelsOnReturn(m, call)):
		return nil
	case !s.custody.Released() && len(s.custody.Stores) > 0:
		return s.keptIn(m, s.custody.Stores[0].Addr)
	case !s.custody.Released() && len(s.custody.Maps) > 0:
		finding := s.keptIn(m, s.custody.Maps[0])
		finding.Fix = nil // it would take a loop, and a stop wherever an entry is dropped
		return finding
	case !s.custody.Released() && !skips && s.handle != nil && known.IsWatch(s.handle.Type()):
		return nil // it is read to its end
	case !s.custody.Released():
		finding := s.finding(m, "is never stopped", "call "+s.stop()+" when the work is over, with defer if that is here")
		finding.Fix = s.fixDropped(m)
		return finding
	case skips && leave == nil:
		return s.finding(m, "is not stopped on one way round the loop", "call "+s.stop()+" before each continue")
	case skips:
		finding := s.finding(m, "is not stopped on one path", "call "+s.stop()+" before that return, or defer it")
		who := code.Outermost(call.Parent()).Name()
		finding.Steps = []report.Step{{Pos: m.Start(leave.Pos()), Text: who + " returns here without calling " + s.stop()}}
		finding.Fix = s.fixSkipped(m)
		// What cleans up only at the end of its run gives a caller who fails before that nothing to call.
		finding.Strict = len(start.Stops) > 0 && model.All(start.Stops, model.IsWorkName)
		return finding
	}
	return s.overwrites(m)
}

func cancelsOnReturn(m *model.Model, call ssa.CallInstruction) bool {
	for instr := range code.Instrs(call.Parent()) {
		if deferred, ok := instr.(*ssa.Defer); ok && m.Fires(deferred) {
			return true
		}
	}
	return false
}

func (s started) finding(m *model.Model, fate, advice string) *report.Finding {
	return &report.Finding{
		Pos:     m.Start(s.call.Pos()),
		Message: fmt.Sprintf("what %s starts %s, so its goroutine leaks", m.CallName(s.call.Pos()), fate),
		Advice:  advice,
	}
}

// stop returns the user's words for the call that would stop the work.
func (s started) stop() string {
	if len(s.start.Stops) == 0 {
		return "the returned function"
	}
	return s.start.Stops[0]
}

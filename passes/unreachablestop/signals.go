package unreachablestop

import (
	"fmt"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
)

// lostSignal reports work that only a signal of the package's own making ends, when that is not fired.
func lostSignal(m *model.Model, op *trace.Op) *report.Finding {
	signals, what := stopSignals(m, op)
	if len(signals) == 0 || slices.ContainsFunc(signals, m.FiresUnseen) || !model.All(signals, isStopChannel(m)) {
		return nil
	}
	var firers []*trace.Op
	for _, signal := range signals {
		firers = append(firers, m.Firers(signal)...)
	}
	name := m.ChannelName(signals[0])
	finding := &report.Finding{Pos: m.At(op), Steps: []report.Step{m.Made(signals[0], name+" is made here")}, Strict: m.OncePerProcess(op)}
	if signals[0].Effect() == known.WithCancel {
		finding.Message = fmt.Sprintf("%s runs until %s is cancelled, but nothing cancels it", what, name)
		finding.Steps = []report.Step{{Pos: m.Start(signals[0].Value.Pos()), Text: name + " is made here"}}
		finding.Advice = "call its cancel function when the work is over"
		return finding
	}
	if len(firers) == 0 {
		finding.Message = fmt.Sprintf("%s runs until %s is closed, but nothing closes it", what, name)
		finding.Advice = "close " + name + " when the work is over"
		finding.Fix = fixOrphan(m, op, signals)
		return finding
	}
	leave := skippedFire(op, signals, firers)
	if leave == nil {
		return nil
	}
	finding.Message = fmt.Sprintf("%s runs until %s is closed, but %s can return without closing it", what, name, m.Who(leave))
	finding.Steps = append(finding.Steps, m.Step(leave, m.Who(leave)+" returns here"))
	finding.Advice = "close " + name + " on that path too"
	finding.Fix = fixUnclosed(m, op, firers)
	return finding
}

// stopSignals returns the signals that alone end what op starts, and words for that.
func stopSignals(m *model.Model, op *trace.Op) (signals []*trace.Object, what string) {
	if op.Kind == trace.Call {
		isStart := op.Summary().Until || op.Calls(known.StartWords)
		if isRoot := op.Frame.Thread != op.Thread; isStart && !isRoot && m.SignalArg(op) != nil {
			return []*trace.Object{m.SignalArg(op)}, m.CallName(op.Pos())
		}
		return nil, ""
	}
	if op.Child.Role != trace.Goroutine {
		return nil, ""
	}
	for _, ender := range m.Enders(op.Child) {
		if !m.IsSignal(m.Signal(ender)) {
			return nil, ""
		}
		signals = append(signals, m.Signal(ender))
	}
	return signals, m.ThreadName(op.Child)
}

// isStopChannel leaves out what is meant never to be ready, and the skipped cancels that go vet's lostcancel reports.
func isStopChannel(m *model.Model) func(*trace.Object) bool {
	return func(signal *trace.Object) bool {
		name := m.ChannelName(signal)
		if known.IsContext(signal.Type()) || signal.Effect() == known.WithCancel {
			return signal.Effect() == known.WithCancel && m.NeverFires(signal)
		}
		return name != "" && !known.Vocabulary{"never", "forever"}.In(name) && signal.Root().Value.Parent() != nil
	}
}

// skippedFire returns a return that the starter reaches on an error, while other paths fire the signal; or nil.
func skippedFire(op *trace.Op, signals []*trace.Object, firers []*trace.Op) *trace.Op {
	var duties []*trace.Op
	for _, firer := range firers {
		duty := firer
		if firer.Thread != op.Thread {
			duty = firer.Thread.SpawnIn(op.Thread)
		}
		if duty == nil || duty == op || firer.Object.Maker() != op.Thread || duty.Child != nil && (trace.Path{From: duty}).Reaches(op) {
			return nil
		}
		duties = append(duties, duty)
	}
	isDuty := model.Among(duties)
	for _, skip := range (trace.Path{From: op, Keep: signals[0], Avoid: isDuty}).Skips(isDuty) {
		isOtherFailure := skip.Turn.Kind == trace.Branch && model.Believable(skip.Turn) && skip.Turn.Test.Subject().Call() != op.Instr
		if isOtherFailure && skip.Leave != nil && skip.Leave.Frame.Within(signals[0].Frame) {
			return skip.Leave
		}
	}
	return nil
}

// skippedWatchStop reports a function that reads a watch and stops it by hand before some of its returns.
func skippedWatchStop(m *model.Model, op *trace.Op) *report.Finding {
	if op.Kind != trace.Call || op.Object == nil || op.Callee().Name() != "ResultChan" || !op.Summary().Result.Closed || op.Object.Field == nil {
		return nil
	}
	isStop := func(other *trace.Op) bool {
		return other.Kind == trace.Call && other.Object == op.Object && other.Callee().Name() == "Stop"
	}
	if len(model.Filter(op.Thread.Ops, func(other *trace.Op) bool { return isStop(other) && other.Frame == op.Frame })) < 2 {
		return nil
	}
	for _, skip := range (trace.Path{From: op, Avoid: isStop}).Skips(isStop) {
		if turn := skip.Turn; turn.DependsOn(trace.Failure) && skip.Leave != nil {
			return &report.Finding{
				Pos:     m.At(skip.Leave),
				Message: fmt.Sprintf("%s is not stopped before this return, as it is before the others, so its goroutine leaks", m.Name(op)),
				Steps:   []report.Step{m.Step(op.Thread.Find(isStop), "it is stopped here, on another path")},
				Advice:  "defer the call of Stop",
			}
		}
	}
	return nil
}

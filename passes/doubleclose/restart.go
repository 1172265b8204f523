package doubleclose

import (
	"fmt"
	"go/token"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
)

// afterRestart finds a way to open the only guard again, though the channel is made once.
func (r repeat) afterRestart(m *model.Model, guards []*trace.Op) *repeat {
	ch := r.second.Object
	if len(guards) != 1 || guards[0].Kind != trace.Branch || ch.Writes().Changes() || guards[0].Test.Subject().Owner != ch.Owner {
		return nil
	}
	guard, flag := guards[0], guards[0].Test.Subject()
	if drop := decrementOf(flag); drop != nil && guard.Thread != r.second.Thread {
		r.how = fmt.Sprintf("%s is started again each time %s rises, but the channel is made only once",
			m.ThreadName(r.second.Thread), flag.Name())
		r.steps = append(r.steps, report.Step{Pos: m.Start(drop.Pos()), Text: flag.Name() + " falls here"})
		return &r
	}
	for _, write := range m.Ops(trace.Store) {
		if model.IsSwitch(flag) && write.Instr.Parent() != r.second.Instr.Parent() && reopens(m, write, guard) {
			r.how = fmt.Sprintf("%s can run again, but the channel is made only once", m.Who(write))
			r.steps = append(r.steps, m.Step(write, flag.Name()+" is reset here"))
			return &r
		}
	}
	return nil
}

// reopens reports whether write is in a method that gives the flag the value which passes guard.
// A start that tests the same flag, and nothing else, is meant to be repeated after a stop.
func reopens(m *model.Model, write, guard *trace.Op) bool {
	flag := guard.Test.Subject().Field
	value, isConstant := code.Number(write.Value)
	if write.Object.Field != flag || !isConstant || (value == 0) != guard.Test.IsZero() {
		return false
	}
	checks := m.Guards(write)
	return write.Object.Root() == write.Thread.Root().Frame.Receiver() &&
		len(checks) == 1 && checks[0].Kind == trace.Branch && checks[0].Test.Subject().Field == flag
}

// decrementOf returns an instruction that counts a variable down, or nil.
func decrementOf(counter *trace.Object) ssa.Instruction {
	for _, write := range counter.Writes().Later {
		if difference, ok := write.Value.(*ssa.BinOp); ok && difference.Op == token.SUB {
			return write.Instr
		}
	}
	return nil
}

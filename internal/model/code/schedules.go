package code

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
)

// Schedule returns when a library calls fn: by its signature, or by the library's field in which it is put.
func (p *Package) Schedule(fn *ssa.Function) known.Schedule {
	return max(p.schedules[fn], known.ScheduleOf(fn.Name(), fn.Signature))
}

func (p *Package) indexSchedules(fn *ssa.Function) {
	for instr := range Instrs(fn) {
		if store, ok := instr.(*ssa.Store); ok && IsFunc(store.Val.Type()) {
			if _, field := Selected(store.Addr); field != nil {
				p.schedule(store.Val, known.ScheduleOfField(field))
			}
		}
	}
}

func (p *Package) schedule(function ssa.Value, schedule known.Schedule) {
	if closure, ok := function.(*ssa.MakeClosure); ok {
		function = closure.Fn
	}
	fn, ok := function.(*ssa.Function)
	if !ok || schedule == known.Unscheduled {
		return
	}
	p.schedules[fn] = max(p.schedules[fn], schedule)
	if method, ok := fn.Object().(*types.Func); ok && IsWrapper(fn) && p.Method(method) != nil {
		p.schedule(p.Method(method), schedule)
	}
}

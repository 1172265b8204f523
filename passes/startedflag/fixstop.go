package startedflag

import (
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// restartableStop returns the signal that the owner's stop gives, if each start makes that anew and nothing clears
// the flag; or nil. Such an owner can be started again today, and must stay so.
func (r *repair) restartableStop() *trace.Op {
	if r.g.action == nil || isStop(r.g.action) || len(r.f.writes.Later) > 0 {
		return nil
	}
	for _, stop := range r.m.Stops(code.ReceiverType(r.g.method())) {
		fire := stop.Find(func(op *trace.Op) bool {
			return isStop(op) && op.Object != nil && op.Once() == nil &&
				(trace.Path{From: r.g.open}).Meets(func(renewal *trace.Op) bool {
					return renewal.Kind == trace.Store && model.SameVariable(renewal.Object, op.Object)
				})
		})
		if fire != nil {
			return fire
		}
	}
	return nil
}

// clearAt clears the flag where a stop gives its signal, and reports whether it could.
func (r *repair) clearAt(fire *trace.Op) bool {
	stop := fire.Thread.Frame
	holdsToo := func(lock *trace.Op) bool {
		return slices.ContainsFunc(fire.Held(), func(own *trace.Op) bool {
			return model.SameVariable(own.Object, lock.Object) && !model.IsReadLock(own)
		})
	}
	if r.value != "true" || fire.Frame != stop || fire.Deferred() || !model.All(r.g.open.Held(), holdsToo) {
		return false
	}
	stmt := r.Statement(fire.Pos())
	name, _ := r.Spell(stop.Receiver().Part(r.f.field), stop, stmt.Pos())
	if name == "" || code.Pointee(stop.Receiver().Type()) == nil || len(r.m.Stops(code.ReceiverType(stop.Func))) > 1 {
		return false
	}
	if known.IsAtomic(r.f.field.Type()) {
		r.Before(stmt, name+".Store(false)")
	} else {
		r.Before(stmt, name+" = false")
	}
	return true
}

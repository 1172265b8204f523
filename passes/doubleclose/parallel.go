package doubleclose

import (
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
)

// inParallel finds two threads of one entry that both close a channel.
func inParallel(m *model.Model, second *trace.Op) *repeat {
	ch := second.Object
	if isReplaced(second) || ch.IsVague() {
		return nil
	}
	for _, first := range closesOf(m, ch) {
		if first.Thread.Root() != second.Thread.Root() || isReplaced(first) || !bothRun(m, first, second) || excludeEachOther(m, first, second) {
			continue
		}
		r := &repeat{first: first, second: second, steps: []report.Step{m.Started(first.Thread), m.Started(second.Thread)}}
		switch {
		case len(m.Guards(second)) > 0:
			r.how = "two goroutines can both pass the check before either closes it"
		case first.Thread == second.Thread:
			r.how = "each of several goroutines can close it"
		default:
			r.how = m.ThreadName(first.Thread) + " can close it too"
		}
		return r
	}
	return nil
}

// isReplaced reports whether the channel's variable is written next to the close.
func isReplaced(closing *trace.Op) bool {
	for t := closing.Thread; t != nil; t = t.Parent() {
		if t.Has(func(op *trace.Op) bool { return op.Kind == trace.Store && op.Object.Holds(closing.Object) }) {
			return true
		}
	}
	return false
}

// bothRun reports whether one run of the entry can start the threads of both closes and reach them.
func bothRun(m *model.Model, a, b *trace.Op) bool {
	if a.Thread == b.Thread {
		isHandler := a.Thread.Role == trace.Callback && model.ServesRequests(a.Thread) && !m.InTest(a.Pos())
		isShared := m.Multiple(a.Thread, a.Object) || isHandler && a.Object.Maker() == a.Thread.Parent()
		return a == b && isShared && len(spawnGuards(m, a)) == 0
	}
	x, y := model.Fork(a, b)
	follows := func(x, y *trace.Op) bool {
		return (trace.Path{From: x, Keep: a.Object, Avoid: func(op *trace.Op) bool {
			// A thread that hears from the other may have learnt that it did not close the channel.
			return op.DependsOn((trace.Message | trace.State)) && slices.Contains(y.Conditions(), op)
		}}).Reaches(y)
	}
	if a.Thread.Role == trace.Callback || b.Thread.Role == trace.Callback {
		// Unseen code may call back on failure only, or on success only.
		return false
	}
	return model.CanBothRun(a, b) && (follows(x, y) || follows(y, x)) && !negotiates(m, a, b) && !negotiates(m, b, a)
}

// negotiates reports whether a closes only on a message from b's thread, which may then not close.
func negotiates(m *model.Model, a, b *trace.Op) bool {
	return slices.ContainsFunc(a.Conditions(), func(cond *trace.Op) bool {
		if cond.Select == nil || cond.Object == nil || cond.Object == a.Object {
			return false
		}
		isOtherEnd := func(op *trace.Op) bool { return op.Thread == b.Thread && op.Kind != cond.Kind }
		return slices.ContainsFunc(m.On(cond.Object, trace.Send, trace.Recv, trace.Close), isOtherEnd)
	})
}

// spawnGuards returns the guards that may keep the thread of op from being started twice.
func spawnGuards(m *model.Model, op *trace.Op) []*trace.Op {
	var guards []*trace.Op
	for t := op.Thread; t.Spawn != nil && t != op.Object.Maker(); t = t.Parent() {
		guards = append(guards, m.Guards(t.Spawn)...)
	}
	return guards
}

// excludeEachOther reports whether a Once or a guard may let only one of two concurrent closes through.
func excludeEachOther(m *model.Model, a, b *trace.Op) bool {
	// A Once that each goroutine declares for itself keeps nobody out.
	if a.Once() != nil && (a != b || a.Once().Maker() != a.Thread) && (model.SameVariable(a.Once(), b.Once()) || a.Once().MayBe(b.Once())) {
		return true
	}
	guards := slices.Concat(m.Guards(a), m.Guards(b))
	if len(guards) > 0 && (model.SharedLock(a, b) != nil || a.AlwaysAfter(m.Joins(b)) || b.AlwaysAfter(m.Joins(a))) {
		return true
	}
	return !model.All(guards, func(guard *trace.Op) bool { return isRacy(m, guard, a.Object) })
}

// isRacy reports whether a guard only looks at the channel, or at a flag, with no lock to keep a second thread out.
func isRacy(m *model.Model, guard *trace.Op, ch *trace.Object) bool {
	if !model.All(guard.Held(), model.IsReadLock) {
		return false
	}
	if probed := m.Probed(guard); probed != nil {
		return probed.MayBe(ch)
	}
	subject := guard.Test.Subject()
	// The flag may have been read and claimed under a lock, and only be tested later.
	claimsEarlier := func(op *trace.Op) bool {
		return trace.Does(trace.Store, subject)(op) && !model.All(op.Held(), model.IsReadLock) && !(trace.Path{From: guard}).Reaches(op)
	}
	return subject.IsVariable() && model.IsSwitch(subject) && !guard.Thread.Has(claimsEarlier)
}

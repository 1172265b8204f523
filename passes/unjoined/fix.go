package unjoined

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// endsUnaided is the assumption of every join. None is safe: it adds a wait to executions that had no bug.
func endsUnaided(waiter *trace.Op) string {
	who := model.FuncName(waiter.Thread.Frame.Func)
	return "the goroutine ends while " + who + " waits, and needs no lock that a caller of " + who + " holds"
}

// fixStarter has the starter wait for the worker, as soon as that has been told to end.
func (w worker) fixStarter(m *model.Model, wait *trace.Op) *verdict.Fix {
	spawn := w.thread.Spawn
	e := edit.New(m, spawn.Pos())
	if spawn.Frame != wait.Frame || wait.Deferred() || len(wait.Loops()) > 0 {
		return nil
	}
	cue := wait
	if !slices.Contains(m.Lineage(w.signal), wait.Object) {
		// The starter passes the signal on, and must do so on every path.
		fires := model.Among(m.Releases(w.signal))
		if cue = (trace.Path{From: wait}).To(fires); cue == nil || cue.Deferred() || cue.Frame != wait.Frame {
			return nil
		}
	}
	if !w.isWorthJoining(cue) || !w.isSureToEnd(m, cue) {
		return nil
	}
	// A group that the starter waits for anyway can take one more.
	if join := joinAfter(m, cue); join != nil && w.isSureToEnd(m, join) {
		if group, _ := e.Spell(join.Object, spawn.Frame, spawn.Pos()); group != "" && w.enrol(m, e, group) {
			return e.Fix("count the goroutine in "+group, endsUnaided(wait))
		}
		return nil
	}
	_, body := e.Func(spawn.Pos())
	group := e.FreshLocal("wg", spawn.Pos())
	e.AtStart(body, "var "+group+" "+e.Qualified("sync", "WaitGroup", body.Lbrace))
	if !w.enrol(m, e, group) || !isOnlySignal(m, w, wait) {
		return nil
	}
	if arm := e.Arm(cue); arm != nil {
		e.AtStartOfArm(arm, group+".Wait()")
	} else if stmt, ok := e.Statement(cue.Pos()).(*ast.ExprStmt); ok {
		e.After(stmt, group+".Wait()")
	} else {
		return nil
	}
	return e.Fix("wait for the goroutine before returning", endsUnaided(wait))
}

// joinAfter returns the only Wait of a WaitGroup, if it comes just when cue has; or nil.
func joinAfter(m *model.Model, cue *trace.Op) *trace.Op {
	join := (trace.Path{From: cue}).To(trace.OfKind(trace.Wait))
	switch {
	case join == nil || !known.Is(join.Object.Type(), "sync", "WaitGroup") ||
		join.Frame != cue.Frame || join.Deferred():
		return nil
	case len(m.On(join.Object, trace.Wait)) > len(m.Copies(join)):
		return nil
	case (trace.Path{From: cue, Avoid: join.Is}).Ends() || !join.AlwaysAfter(cue.Is):
		return nil
	}
	return join
}

// isOnlySignal reports whether the other workers of the function, which may come to share the group,
// end no later than this one.
func isOnlySignal(m *model.Model, w worker, wait *trace.Op) bool {
	return !wait.Thread.Has(func(op *trace.Op) bool {
		if op.Kind != trace.Spawn || op.Frame != wait.Frame {
			return false
		}
		others := workers(m, op.Child)
		return len(others) > 0 && others[0].signal != w.signal &&
			!slices.Contains(m.Lineage(others[0].signal), wait.Object)
	})

}

// fixStopper counts the worker in a new field of its owner, for which the stop method waits.
func (w worker) fixStopper(m *model.Model, fires *trace.Op) *verdict.Fix {
	spawn, stopper := w.thread.Spawn, fires.Thread.Frame
	e, owner := edit.New(m, spawn.Pos()), code.ReceiverType(stopper.Func)
	decl, _ := stopper.Func.Syntax().(*ast.FuncDecl)
	signal := fires.Object
	if decl == nil || signal.Field == nil || signal.Owner != stopper.Receiver() || signal.Writes().Changes() ||
		len(m.Stops(owner)) > 1 {
		return nil // the signal may not be this worker's, or may be given in several places
	}
	at := edit.IndexOf(decl.Body.List, fires)
	isIdempotence := func(cond *trace.Op) bool {
		return cond.Kind != trace.Branch || cond.DependsOn(trace.State) || m.Probed(cond) != nil
	}
	if at < 0 || fires.Deferred() || edit.Returns(decl.Body.List[at]) || !model.All(fires.Conditions(), isIdempotence) {
		return nil // the stop method can get to the wait without the signal
	}
	callers := model.Filter(m.Copies(fires), func(op *trace.Op) bool {
		return op.Thread.Frame == nil || op.Thread.Frame.Func != stopper.Func
	})
	if slices.ContainsFunc(callers, func(op *trace.Op) bool {
		return op.Thread.Role != trace.Entry || !w.isSureToEnd(m, op)
	}) || !w.isSureToEnd(m, fires) {
		return nil // a goroutine that stops its own owner would wait for itself
	}
	if w.thread.Has(func(op *trace.Op) bool { return lendsOwner(op, owner) }) {
		return nil // a callback that stops the owner would wait for itself
	}
	holder := w.holder(m, e, owner)
	if holder == "" || !w.isWorthJoining(fires) {
		return nil
	}
	// The field goes last, so that the fixes for all the owner's workers share it.
	fields, _ := owner.Underlying().(*types.Struct)
	group := e.AddSyncField(owner, fields.Field(fields.NumFields()-1), "wg", "WaitGroup")
	if !w.enrol(m, e, holder+"."+group) {
		return nil
	}
	e.After(decl.Body.List[at], stopper.Func.Params[0].Name()+"."+group+".Wait()")
	return e.Fix("wait for the goroutine in "+stopper.Func.Name(), endsUnaided(fires))
}

// lendsOwner reports whether op hands a value of the owner's type to unseen code.
func lendsOwner(op *trace.Op, owner *types.Named) bool {
	return op.Kind == trace.Call && slices.ContainsFunc(op.Args(), func(arg *trace.Object) bool {
		return arg != op.Object && known.Named(arg.Type()) == owner
	})
}

// holder returns the words, at the go statement, for the owner whose signal the worker watches; or "".
func (w worker) holder(m *model.Model, e *edit.Editor, owner *types.Named) string {
	spawn := w.thread.Spawn
	var candidates []*trace.Object
	if w.signal.Owner != nil {
		candidates = append(candidates, w.signal.Owner)
	} else if w.thread.Frame != nil && w.thread.Frame.Receiver() != nil {
		candidates = append(candidates, w.thread.Frame.Receiver())
	} else if signal, ok := m.Operand(w.notice).(*ast.SelectorExpr); ok &&
		known.Named(m.Info.TypeOf(signal.X)) == owner {
		if e.IsFixed(signal.X) && e.IsVisible(signal.X, spawn.Pos()) {
			return e.Text(signal.X)
		}
	}
	for _, o := range candidates {
		if name, t := e.Spell(o, spawn.Frame, spawn.Pos()); name != "" && known.Named(t) != nil &&
			known.Named(t).Origin() == owner.Origin() && code.Pointee(t) != nil {
			return name
		}
	}
	return ""
}

// isWorthJoining reports whether the worker cleans up, or is a loop under which something is torn down after the cue.
// A join can deadlock on a lock that an unseen caller holds, so it must buy something.
func (w worker) isWorthJoining(cue *trace.Op) bool {
	cleansUp := w.notice.Kind != trace.Call && (trace.Path{From: w.notice}).Meets(isCleanup)
	return cleansUp ||
		w.notice.Select != nil && len(w.notice.Loops()) > 0 && (trace.Path{From: cue}).Meets(model.CallsStop)
}

// isSureToEnd reports whether the worker ends after its signal,
// with no help from a thread that waits for it at the given point.
func (w worker) isSureToEnd(m *model.Model, at *trace.Op) bool {
	sees := func(op *trace.Op) bool { return m.Signal(op) == w.signal }
	windsDown := model.Among((trace.Path{From: w.notice}).All(func(*trace.Op) bool { return true }))
	isObstacle := func(op *trace.Op) bool {
		switch {
		case op.Kind == trace.Lock:
			return slices.ContainsFunc(at.Held(), func(lock *trace.Op) bool { return model.Contend(lock, op) })
		case op.Kind == trace.Select:
			return op.Blocks() && !slices.ContainsFunc(op.Cases, sees)
		case op.Kind == trace.Send && m.HasRoom(op.Object), sees(op):
			return false
		case op.Kind == trace.Call && !op.Waits():
			// Code that is not followed may need the lock, or wait for a teardown that comes after the join.
			return len(at.Held()) > 0 || op.Callee() != nil && known.BlockingWords.In(op.Callee().Name()) &&
				!windsDown(op) && m.SignalArg(op) == nil
		}
		return op.Waits() || op.Kind == trace.Sleep && !windsDown(op)
	}
	// Every round of every loop must look at the signal.
	goesRound := func(op *trace.Op) bool {
		return op.Kind == trace.Select && !slices.ContainsFunc(op.Cases, sees) &&
			(trace.Path{From: op, Avoid: func(other *trace.Op) bool {
				return sees(other) || m.Probed(other) == w.signal || slices.ContainsFunc(other.Cases, sees)
			}}).Reaches(op)
	}
	return !w.thread.Has(model.Either(isObstacle, goesRound)) && (trace.Path{From: w.notice}).Ends()
}

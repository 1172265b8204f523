package startedflag

import (
	"cmp"
	"go/types"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// A guard is a test of a flag.
type guard struct {
	// open is the side that leads to action: a start or stop that the other side does not reach. The action may be nil.
	open, action *trace.Op
}

func isLaunch(op *trace.Op) bool { return op.Kind == trace.Spawn && op.Child.Role == trace.Goroutine }

func isStop(op *trace.Op) bool {
	return op.Kind == trace.Close || op.Kind == trace.Cancel || model.CallsStop(op)
}

// isStart matches what starts something out of sight.
func isStart(op *trace.Op) bool {
	return op.Kind == trace.Call && op.Summary().Start != nil || op.Calls(known.StartWords)
}

// controlled returns the start or stop that only this side of a branch leads to, or nil.
func controlled(branch *trace.Op) *trace.Op {
	isAction := model.Either(isLaunch, isStop, isStart)
	otherwise := model.Among((trace.Path{From: branch.Opposite(), Avoid: branch.Is}).All(isAction))
	actions := model.Filter((trace.Path{From: branch}).All(isAction), func(op *trace.Op) bool { return !otherwise(op) })
	if i := slices.IndexFunc(actions, isLaunch); i >= 0 {
		return actions[i]
	}
	if len(actions) > 0 {
		return actions[0]
	}
	return nil
}

// rank orders guards by how well they show what a missing write does: best is a start that runs twice.
func (g guard) rank() int {
	switch {
	case g.action == nil:
		return 0
	case !isLaunch(g.action):
		return 1
	case !known.StartWords.In(g.open.Frame.Func.Name()):
		return 2
	}
	return 3
}

// opensUnset reports whether a flag that is never written passes the guard.
func (g guard) opensUnset() bool {
	_, number, equal := g.open.Cond.Finds()
	return equal == (number == 0)
}

func (g guard) opensOnZero() bool { return g.open.Cond.IsZero() }

// guardsSpawn reports whether the guard lets a goroutine start while the flag is unset.
func (g guard) guardsSpawn() bool { return g.action != nil && isLaunch(g.action) && g.opensOnZero() }

// method returns the function whose second call the guard is about: the outermost caller
// that is a method of the flag's owner or of a type that embeds it, or else the function of the test.
func (g guard) method() *ssa.Function {
	method := code.Outermost(g.open.Frame.Func)
	for f := range g.open.Sites() {
		owner := g.open.Cond.Subject().Owner
		for owner != nil && owner != f.Receiver() && owner.Field != nil && owner.Field.Embedded() {
			owner = owner.Owner
		}
		if owner != nil && owner == f.Receiver() {
			method = f.Func
		}
	}
	return method
}

// guardsStart reports whether the guard is there to prevent a second start, not a start after a stop.
func (g guard) guardsStart() bool {
	name := g.open.Cond.Subject().Name()
	return !known.SignalWords.In(name) && (g.refuses() || known.StartWords.In(g.method().Name()))
}

// refusal returns the one return to which the other side of the guard leads, or nil.
func (g guard) refusal() *trace.Op {
	returns := g.open.Frame.Returns
	if all := (trace.Path{From: g.open.Opposite(), Avoid: returns}).All(returns); len(all) == 1 {
		return all[0]
	}
	return nil
}

// refuses reports whether the other side of the guard returns an error.
func (g guard) refuses() bool {
	leave := g.refusal()
	if leave == nil {
		return false
	}
	for _, instr := range leave.Instr.Block().Instrs {
		if v, ok := instr.(ssa.Value); ok && known.IsError(v.Type()) {
			_, isLocal := code.Loaded(v).(*ssa.Alloc)
			if !isLocal {
				return true
			}
		}
	}
	return false
}

// isLifecycle reports whether the flag records its owner's life, rather than an option or a hook for tests.
func (g guard) isLifecycle(m *model.Model) bool {
	subject := g.open.Cond.Subject()
	name := cmp.Or(wrapperOf(subject), subject.Variable()).Name()
	isNamedSo := known.StateWords.In(name)
	switch {
	case known.OptionWords.In(name):
		return false
	case g.action == nil:
		return isNamedSo && g.opensOnZero() && (g.refuses() || m.IsStop(g.open.Frame.Func))
	case isNamedSo:
		return true
	}
	// An option needs no lock and is never cleared.
	isOwnLock := func(op *trace.Op) bool {
		return op.Kind == trace.Lock && subject.Owner != nil && op.Object.Owner == subject.Owner
	}
	isShared := len(g.open.Held()) > 0 || g.open.AlwaysAfter(isOwnLock) || known.IsAtomic(subject.Type()) || len(subject.Writes().Later) > 0
	// A boolean that nothing sets, and that turns a whole start away before it has done anything, can only mean that it has started.
	isRefusal := g.opensOnZero() && (g.refuses() && known.StartWords.In(g.open.Frame.Func.Name()) ||
		code.IsBool(subject.Type()) && subject.Field != nil && g.open.Instr.Block().Index == 0 && g.open.Frame.Site == nil && isLaunch(g.action))
	return (isShared || isRefusal) && (isLaunch(g.action) || g.action.Kind == trace.Close) && g.leavesAtOnce()
}

func (g guard) leavesAtOnce() bool {
	leave := g.refusal()
	return leave != nil && !(trace.Path{From: g.open.Opposite(), Avoid: leave.Is}).Meets(trace.OfKind(trace.Call))
}

// subject returns the user's words for the flag, or for the state that the guard looks for.
func (g guard) subject(m *model.Model, f *flag) string {
	name := f.name()
	if _, number, _ := g.open.Cond.Finds(); number != 0 {
		return "the state " + stateName(m, g.open.Cond.Subject().Type(), number) + " of " + name
	}
	return name
}

func stateName(m *model.Model, t types.Type, number int64) string {
	scope := m.Code.Types.Scope()
	for _, name := range scope.Names() {
		if c, ok := scope.Lookup(name).(*types.Const); ok && types.Identical(c.Type(), t) && code.NumberOf(c.Val()) == number {
			return name
		}
	}
	return strconv.FormatInt(number, 10)
}

func (g guard) consequence(m *model.Model) string {
	who := g.method().Name()
	switch {
	case g.action == nil:
		return "the guard in " + m.Who(g.open) + " always goes the same way"
	case !g.opensUnset():
		return m.Who(g.open) + " never gets past the guard"
	case isStop(g.action):
		return "a second call of " + who + " does its work again"
	}
	return "a second call of " + who + " starts the work again"
}

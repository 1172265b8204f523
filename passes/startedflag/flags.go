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

// A flag is a private field of one of the package's types, with the tests of it.
type flag struct {
	field  *types.Var
	writes *code.Writes
	// values holds all that is ever written to it; nil stands for an unknown value.
	values []ssa.Value
	// guards has those that control a start first.
	guards []guard
}

// A guard is a test of a flag.
type guard struct {
	// open is the side that leads to action: a start or stop that the other side does not reach. The action may be nil.
	open, action *trace.Op
}

// maxCopies bounds the sides and ways to reach one test that are looked at.
const maxCopies = 4

func flags(m *model.Model) []*flag {
	var all []*flag
	byField := map[*types.Var]*flag{}
	copies := map[ssa.Instruction]int{}
	for _, branch := range m.AllBranches() {
		subject := branch.Test.Subject()
		if subject.Field == nil || !isLocalTo(branch) || !code.IsFlag(subject.Type()) || m.Flow.Public(subject.Field) || subject.Field.Exported() || branch.Opposite() == nil {
			continue
		}
		f := byField[subject.Field]
		if f == nil {
			f = newFlag(subject)
			byField[subject.Field], all = f, append(all, f)
		}
		if copies[branch.Instr]++; copies[branch.Instr] <= maxCopies && !f.writes.Aliased && !m.InTest(subject.Field.Pos()) {
			f.guards = append(f.guards, guard{branch, controlled(branch)})
		}
	}
	for _, f := range all {
		slices.SortStableFunc(f.guards, func(a, b guard) int { return cmp.Compare(b.rank(), a.rank()) })
	}
	return all
}

// isLocalTo reports whether a branch is in its thread's own function, or close to it.
// A test that is deep in some callee does not guard that thread.
func isLocalTo(branch *trace.Op) bool {
	const maxDepth = 3
	return branch.Depth() <= maxDepth || !branch.Test.Subject().Writes().Changes()
}

func newFlag(subject *trace.Object) *flag {
	f := &flag{field: subject.Field, writes: subject.Writes()}
	for _, store := range f.writes.Initial {
		f.values = append(f.values, store.Val)
	}
	for _, write := range f.writes.Later {
		f.values = append(f.values, write.Value)
	}
	return f
}

func (f *flag) isWrite(op *trace.Op) bool {
	return op.Kind == trace.Store && op.Object.Field == f.field
}

func (f *flag) isTest(op *trace.Op) bool {
	return op.Kind == trace.Branch && slices.ContainsFunc(op.Test.Reads(), func(read *trace.Object) bool { return read.Field == f.field })
}

func (f *flag) isSet(op *trace.Op) bool {
	value, isConstant := code.Number(op.Value)
	return f.isWrite(op) && (!isConstant || value != 0)
}

func isLaunch(op *trace.Op) bool { return op.Kind == trace.Spawn && op.Child.Role == trace.Goroutine }

func isStop(op *trace.Op) bool {
	return op.Kind == trace.Close || op.Kind == trace.Cancel || op.Kind == trace.Call && op.Callee() != nil && model.IsStopName(op.Callee().Name())
}

func isStart(op *trace.Op) bool {
	return op.Kind == trace.Call && op.Callee() != nil && known.StartWords.In(op.Callee().Name())
}

// controlled returns the start or stop that only this side of a branch leads to, or nil.
func controlled(branch *trace.Op) *trace.Op {
	isAction := model.Either(isLaunch, isStop, isStart)
	otherwise := model.Among((trace.Path{From: branch.Opposite()}).All(isAction))
	actions := model.Filter((trace.Path{From: branch}).All(isAction), func(op *trace.Op) bool { return !otherwise(op) })
	if i := slices.IndexFunc(actions, isLaunch); i >= 0 {
		return actions[i]
	}
	if len(actions) > 0 {
		return actions[0]
	}
	return nil
}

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

func (g guard) opensOnZero() bool { return g.open.Test.IsZero() }

// guardsStart reports whether the guard is there to prevent a second start, not a start after a stop.
func (g guard) guardsStart() bool {
	name := g.open.Test.Subject().Field.Name()
	return !known.SignalWords.In(name) && (g.refuses() || known.StartWords.In(g.open.Thread.Frame.Func.Name()))
}

// refuses reports whether the other side of the guard returns an error at once.
func (g guard) refuses() bool {
	leave := (trace.Path{From: g.open.Opposite(), Avoid: trace.OfKind(trace.Branch)}).To(trace.OfKind(trace.Return))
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
func (g guard) isLifecycle() bool {
	subject := g.open.Test.Subject()
	isNamedSo := known.StateWords.In(subject.Field.Name())
	switch {
	case known.OptionWords.In(subject.Field.Name()):
		return false
	case g.action == nil:
		return isNamedSo && g.opensOnZero() && (g.refuses() || model.IsStopName(g.open.Frame.Func.Name()))
	case isNamedSo:
		return true
	}
	// An option needs no lock and is never cleared.
	isShared := len(g.open.Held()) > 0 || known.IsAtomic(subject.Type()) || len(subject.Writes().Later) > 0
	isRefusal := g.opensOnZero() && g.refuses() && known.StartWords.In(g.open.Frame.Func.Name())
	return (isShared || isRefusal) && (isLaunch(g.action) || g.action.Kind == trace.Close) && g.leavesAtOnce()
}

func (g guard) leavesAtOnce() bool {
	return (trace.Path{From: g.open.Opposite(), Avoid: model.Either(trace.OfKind(trace.Branch), trace.OfKind(trace.Call))}).To(trace.OfKind(trace.Return)) != nil
}

// subject returns the user's words for the flag, or for the state that the guard looks for.
func (g guard) subject(m *model.Model) string {
	name := g.open.Test.Subject().Field.Name()
	if _, number, _ := g.open.Test.Finds(); number != 0 {
		return "the state " + stateName(m, g.open.Test.Subject().Type(), number) + " of " + name
	}
	return name
}

func stateName(m *model.Model, t types.Type, number int64) string {
	scope := m.Code.Types.Scope()
	for _, name := range scope.Names() {
		if c, ok := scope.Lookup(name).(*types.Const); ok && types.Identical(c.Type(), t) && c.Val().String() == strconv.FormatInt(number, 10) {
			return name
		}
	}
	return strconv.FormatInt(number, 10)
}

func (g guard) consequence(m *model.Model) string {
	who := g.open.Thread.Frame.Func.Name()
	_, number, equal := g.open.Test.Finds()
	switch {
	case g.action == nil:
		return "the guard in " + m.Who(g.open) + " always goes the same way"
	case equal != (number == 0):
		return m.Who(g.open) + " never gets past the guard"
	case isStop(g.action):
		return "a second call of " + who + " does its work again"
	}
	return "a second call of " + who + " starts the work again"
}

package startedflag

import (
	"cmp"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// A flag is a private field or package variable, with the tests of it.
type flag struct {
	field  *types.Var
	writes *code.Writes
	// values holds all that is ever written to it; nil stands for an unknown value.
	values []ssa.Value
	// guards has those that control a start first.
	guards []guard
}

// maxCopies bounds the sides and ways to reach one test that are looked at.
const maxCopies = 4

func flags(m *model.Model) []*flag {
	var all []*flag
	byVariable := map[*types.Var]*flag{}
	copies := map[ssa.Instruction]int{}
	for _, branch := range m.AllBranches() {
		subject := branch.Test.Subject()
		if !testsFlag(m, branch) || !isLocalTo(branch) || branch.Opposite() == nil {
			continue
		}
		f := byVariable[subject.Variable()]
		if f == nil {
			f = newFlag(subject)
			byVariable[f.field], all = f, append(all, f)
		}
		if copies[branch.Instr]++; copies[branch.Instr] <= maxCopies {
			f.guards = append(f.guards, guard{branch, controlled(branch)})
		}
	}
	for _, f := range all {
		slices.SortStableFunc(f.guards, func(a, b guard) int { return cmp.Compare(b.rank(), a.rank()) })
	}
	return all
}

// testsFlag reports whether a branch tests what can record a state, and all writes to that are in sight.
func testsFlag(m *model.Model, branch *trace.Op) bool {
	o := branch.Test.Subject()
	variable := o.Variable()
	if variable == nil || variable.Exported() || variable.Pkg() != m.Code.Types || m.InTest(variable.Pos()) {
		return false
	}
	// Tests and other platforms' files often set a package variable, so it takes a telling name or the package's lock.
	isLocked := slices.ContainsFunc(branch.Held(), func(lock *trace.Op) bool { return lock.Object.Field == nil && lock.Object.Variable() != nil })
	if o.Field == nil && !known.BegunWords.In(variable.Name()) && !isLocked {
		return false
	}
	return code.IsFlag(o.Type()) && !o.Writes().Aliased
}

// isLocalTo reports whether a branch is in its thread's own function, or close to it.
// A test that is deep in some callee does not guard that thread.
func isLocalTo(branch *trace.Op) bool {
	const maxDepth = 3
	return branch.Depth() <= maxDepth || !branch.Test.Subject().Writes().Changes()
}

func newFlag(subject *trace.Object) *flag {
	f := &flag{field: subject.Variable(), writes: subject.Writes()}
	for _, store := range f.writes.Initial {
		f.values = append(f.values, store.Val)
	}
	for _, write := range f.writes.Later {
		f.values = append(f.values, write.Value)
	}
	return f
}

func (f *flag) isWrite(op *trace.Op) bool {
	return op.Kind == trace.Store && op.Object.Variable() == f.field
}

func (f *flag) isTest(op *trace.Op) bool {
	return op.Kind == trace.Branch && slices.ContainsFunc(op.Test.Reads(), func(read *trace.Object) bool { return read.Variable() == f.field })
}

func (f *flag) isSet(op *trace.Op) bool {
	value, isConstant := code.Number(op.Value)
	return f.isWrite(op) && (!isConstant || value != 0)
}

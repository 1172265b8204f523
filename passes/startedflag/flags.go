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
	field *types.Var
	// wrapper is the field whose struct exists only to hold the flag, or nil.
	wrapper *types.Var
	writes  *code.Writes
	// values holds all that is ever written to it; nil stands for an unknown value.
	values []ssa.Value
	// guards has those that control a start first.
	guards []guard
}

// maxCopies bounds the sides and ways to reach one test that are looked at.
const maxCopies = 4

func flags(m *model.Model) []*flag {
	var all []*flag
	byVariable := map[[2]*types.Var]*flag{}
	copies := map[*flag]map[ssa.Instruction]int{}
	for _, branch := range m.GuardBranches() {
		subject := branch.Cond.Subject()
		if !testsFlag(m, branch) || !isLocalTo(branch) || branch.Opposite() == nil {
			continue
		}
		key := [2]*types.Var{subject.Variable(), wrapperOf(subject)}
		f := byVariable[key]
		if f == nil {
			f = newFlag(m, subject)
			byVariable[key], copies[f], all = f, map[ssa.Instruction]int{}, append(all, f)
		}
		if copies[f][branch.Instr]++; copies[f][branch.Instr] <= maxCopies {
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
	o := branch.Cond.Subject()
	variable := o.Variable()
	if variable == nil || variable.Exported() || variable.Pkg() != m.Code.Types || m.InTestFile(variable.Pos()) {
		return false
	}
	// Tests and other platforms' files often set a package variable, so it takes a telling name or the package's lock.
	isLocked := slices.ContainsFunc(branch.Held(), func(lock *trace.Op) bool { return lock.Object.Field == nil && lock.Object.Variable() != nil })
	if o.Field == nil && !known.BegunWords.In(variable.Name()) && !isLocked {
		return false
	}
	return (code.IsFlag(o.Type()) || isPhase(o.Type())) && !o.Writes().Aliased
}

// isLocalTo reports whether a branch is in its thread's own function, or close to it.
// A test that is deep in some callee does not guard that thread.
func isLocalTo(branch *trace.Op) bool {
	const maxDepth = 3
	return branch.Depth() <= maxDepth || !branch.Cond.Subject().Writes().Changes()
}

// isPhase reports whether t is a string type of its own, whose constants may name states.
func isPhase(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Kind() == types.String && known.Named(t) != nil
}

// wrapperOf returns the private field that holds, by value, a small struct of which o is the only flag; or nil.
func wrapperOf(o *trace.Object) *types.Var {
	if o.Field == nil || o.Owner.Field == nil || o.Owner.Field.Exported() || o.Owner.Field.Embedded() {
		return nil
	}
	const maxFields = 2 // the flag and its lock
	if fields, ok := o.Owner.Type().Underlying().(*types.Struct); ok && fields.NumFields() <= maxFields {
		return o.Owner.Field
	}
	return nil
}

func newFlag(m *model.Model, subject *trace.Object) *flag {
	f := &flag{field: subject.Variable(), wrapper: wrapperOf(subject), writes: subject.Writes(), values: subject.Writes().Values()}
	if f.wrapper != nil && !m.WritesThrough(f.wrapper, f.writes.Instrs()) {
		f.values = nil
	}
	return f
}

// declared returns the variable that the user thinks of as the flag.
func (f *flag) declared() *types.Var { return cmp.Or(f.wrapper, f.field) }

func (f *flag) name() string { return f.declared().Name() }

func (f *flag) isWrite(op *trace.Op) bool {
	return op.Kind == trace.Store && op.Object.Variable() == f.field
}

func (f *flag) isTest(op *trace.Op) bool {
	return op.Kind == trace.Branch && slices.ContainsFunc(op.Cond.Reads(), func(read *trace.Object) bool { return read.Variable() == f.field })
}

func (f *flag) isSet(op *trace.Op) bool {
	value, isConstant := code.Number(op.Value)
	return f.isWrite(op) && (!isConstant || value != 0)
}

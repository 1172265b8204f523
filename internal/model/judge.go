package model

import (
	"cmp"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// Evidence is the reason for an answer of the model, and the operation that shows it. That may be nil.
type Evidence struct {
	Reason verdict.Reason
	At     *trace.Op
}

// Found reports whether there is any evidence.
func (e Evidence) Found() bool { return e.Reason.Name != "" }

// The reasons that several rules share.
var (
	Escapes = verdict.Unjudged.Reason("escapes", "code that is not in sight can use {name}")
	// Guarded is for a related condition that the model cannot evaluate.
	Guarded    = verdict.Unjudged.Reason("guarded", "it depends on a test of something that the other side changes")
	LibraryOwn = verdict.Unjudged.Reason("inside-a-dependency", "it is all inside the function that is called here")

	overBudget   = verdict.Unjudged.Tolerated("over-budget", "the code is too large or tangled for the search")
	inProduction = verdict.Unjudged.Tolerated("production-code-takes-part", "code outside the tests uses {name} too")
)

// Spare returns a silent verdict. The evidence is at an operation, which may be nil.
func (m *Model) Spare(reason verdict.Reason, at *trace.Op) verdict.Verdict {
	v := verdict.Verdict{Reason: reason}
	if m.explained != nil {
		v.Message, v.Steps = m.describe(Evidence{reason, at}), []verdict.Step{m.Step(at, "see here")}
	}
	return v
}

// SpareFor returns the silent verdict for an answer of the model.
func (m *Model) SpareFor(e Evidence) verdict.Verdict { return m.Spare(e.Reason, e.At) }

// Demote makes a finding a strict one, whose last step says what it depends on. It does nothing without evidence.
func (m *Model) Demote(v verdict.Verdict, e Evidence) verdict.Verdict {
	if e.Found() && v.IsFinding() && v.Reason.Level == verdict.Default {
		v.Reason = e.Reason
		v.Steps = append(slices.Clip(v.Steps), verdict.Step{Pos: cmp.Or(m.At(e.At), v.Pos), Text: "strict only: " + m.describe(e)})
	}
	return v
}

func (m *Model) describe(e Evidence) string {
	if e.At == nil {
		return strings.NewReplacer("{name}", "it", "{who}", "the function").Replace(e.Reason.Text)
	}
	return strings.NewReplacer("{name}", m.Name(e.At), "{who}", m.Who(e.At)).Replace(e.Reason.Text)
}

// For an object that callers share, the ways to reach one instruction are much alike, and only the shortest are judged.
const (
	maxCopiesPerEntry = 2
	maxCopiesPerRole  = 6
)

// worthJudging returns ops, less the longer ways to reach an instruction that acts on a shared object.
func worthJudging(ops []*trace.Op) []*trace.Op {
	type way struct {
		pos  token.Pos
		role trace.Role
		by   *ssa.Function
	}
	shared := Filter(ops, func(op *trace.Op) bool { return op.Object != nil && op.Object.Maker() == nil && !op.IsForeign() })
	slices.SortStableFunc(shared, func(a, b *trace.Op) int { return cmp.Or(a.Depth()-b.Depth(), len(a.Thread.Ops)-len(b.Thread.Ops)) })
	copies := map[way]int{}
	isSurplus := Among(Filter(shared, func(op *trace.Op) bool {
		own := way{op.Pos(), op.Thread.Role, op.Thread.Root().Frame.Func}
		if copies[own]++; copies[own] > maxCopiesPerEntry {
			return true
		}
		own.by = nil
		copies[own]++
		return copies[own] > maxCopiesPerRole
	}))
	return Filter(ops, func(op *trace.Op) bool { return !isSurplus(op) })
}

// Judge asks for a verdict on each operation, and returns the gravest for each place.
// Silent verdicts are returned only for the places that are being explained.
func (m *Model) Judge(ops []*trace.Op, judge func(*trace.Op) verdict.Verdict) []verdict.Verdict {
	var verdicts []verdict.Verdict
	places := map[token.Pos]int{}
	var undecided []*trace.Op
	for _, op := range worthJudging(ops) {
		i, seen := places[op.Pos()]
		if m.InTestFile(op.Pos()) != m.forTests || seen && verdicts[i].IsFinding() && verdicts[i].Reason.Level == verdict.Default {
			continue
		}
		v := m.judgeOne(op, judge)
		if !seen {
			i, places[op.Pos()], verdicts = len(verdicts), len(verdicts), append(verdicts, v)
		}
		if verdicts[i] = verdict.Gravest(verdicts[i], v); v.Reason == overBudget {
			undecided = append(undecided, op)
		}
	}
	for _, op := range undecided {
		if !verdicts[places[op.Pos()]].IsFinding() {
			m.noteGap(op.Pos())
		}
	}
	return m.Wanted(verdicts)
}

func (m *Model) judgeOne(op *trace.Op, judge func(*trace.Op) verdict.Verdict) verdict.Verdict {
	defer m.program.Focus(nil)
	hidden := false
	m.program.Focus(func() []ssa.Instruction { hidden = true; return m.subjectOf(op) })
	v := judge(op)
	exceeded := m.program.Limit != ""
	if hidden && !exceeded && !v.IsFinding() {
		// A call that was not followed leaves a gap only if it is all that keeps this from being a finding.
		m.program.Focus(nil)
		bolder := judge(op)
		exceeded = bolder.IsFinding() && bolder.Reason.Level == verdict.Default
	}
	switch {
	case exceeded:
		v = m.Spare(overBudget, nil)
	case !v.IsFinding():
	case m.forTests && m.leavesTests(op):
		v = m.Spare(inProduction, op)
	case m.IsLibrarys(op) && !m.hasTwoPlaces(v) && !m.isOursToRead(op):
		v = m.Spare(LibraryOwn, op)
	}
	if !v.Pos.IsValid() && (v.IsFinding() || m.explained != nil) {
		v.Pos = m.At(op)
	}
	return m.rateScripted(v, op)
}

// subjectOf returns the instructions that bear on a question about op: those that use what op, or its goroutine, does.
func (m *Model) subjectOf(op *trace.Op) []ssa.Instruction {
	ops := slices.Concat([]*trace.Op{op}, op.Choice().Cases)
	for _, t := range []*trace.Thread{op.Thread, op.Child} {
		if t != nil && t.Role == trace.Goroutine {
			ops = append(ops, Filter(t.Ops, func(other *trace.Op) bool { return other.Kind == trace.Done || other.Kind == trace.Close })...)
			ops = append(ops, t.Spawn) // it acts on the goroutine's group, if there is one
		}
	}
	var subject []ssa.Instruction
	for _, op := range Filter(ops, func(op *trace.Op) bool { return op.Object != nil }) {
		subject = append(subject, op.Object.Origins().Users()...)
	}
	return subject
}

// leavesTests reports whether production code that is not laid out under op's test uses its object.
func (m *Model) leavesTests(op *trace.Op) bool {
	return slices.ContainsFunc(m.subjectOf(op), func(instr ssa.Instruction) bool {
		return !m.InTestFile(instr.Parent().Pos()) && !code.IsForeign(instr.Parent()) &&
			!slices.ContainsFunc(m.indexed().byInstr[instr], func(other *trace.Op) bool { return other.Thread.Root() == op.Thread.Root() })
	})
}

// IsLibrarys reports whether another package does op to something of its own, rather than to what we give it.
func (m *Model) IsLibrarys(op *trace.Op) bool {
	return op.IsForeign() && op.Object != nil && m.isForeign(op.Object)
}

// isForeign reports whether o is made, or kept in private, by another package.
func (m *Model) isForeign(o *trace.Object) bool {
	if o.Field != nil {
		return o.Field.Pkg() != m.Code.Types && !o.Field.Exported()
	}
	return o.Frame.Func != nil && code.IsForeign(o.Frame.Func) || o.Variable() != nil && o.Variable().Pkg() != m.Code.Types
}

// isOursToRead reports whether op is a library's send, on a channel that our code reads.
func (m *Model) isOursToRead(op *trace.Op) bool {
	return op.Kind == trace.Send && slices.ContainsFunc(m.On(op.Object, trace.Recv), func(recv *trace.Op) bool { return !recv.IsForeign() })
}

// hasTwoPlaces reports whether a finding comes of more than one call of ours.
func (m *Model) hasTwoPlaces(v verdict.Verdict) bool {
	return v.Harm == verdict.Panic && slices.ContainsFunc(v.Steps, func(step verdict.Step) bool { return step.Pos.IsValid() && step.Pos != v.Pos })
}

// Wanted applies the policy for tests, and drops the silent verdicts that nobody has asked about.
func (m *Model) Wanted(verdicts []verdict.Verdict) []verdict.Verdict {
	var wanted []verdict.Verdict
	for _, v := range verdicts {
		if v.IsFinding() || v.Reason.Name != "" && m.explained != nil && m.explained(v.Pos) {
			v.Steps = Filter(v.Steps, func(step verdict.Step) bool { return m.File(step.Pos) != nil })
			wanted = append(wanted, m.rateInTests(v))
		}
	}
	return wanted
}

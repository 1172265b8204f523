package model

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// Tally may count too few, so that a finding is true. The counts in this file may be too many, so that a fix is safe.

// MostSends returns a number that the sends on a channel cannot exceed during its life.
func (m *Model) MostSends(ch *trace.Object) Count {
	maker, sends := ch.Maker(), m.On(ch, trace.Send)
	if maker == nil || m.SoleMake(ch) == nil ||
		!All(sends, func(send *trace.Op) bool { return send.Object == ch && send.Thread.Within(maker) }) {
		return Count{Unbounded: true}
	}
	return m.MostRuns(maker, sends, ch)
}

// MostRuns returns a number that the runs of ops by t and its descendants cannot exceed during the life of o.
func (m *Model) MostRuns(t *trace.Thread, ops []*trace.Op, o *trace.Object) Count {
	var links []*trace.Op
	for _, op := range ops {
		if op.Thread != t {
			op = op.Thread.SpawnIn(t)
		}
		if op != nil && !slices.Contains(links, op) {
			links = append(links, op)
		}
	}
	if t.Has(trace.OfKind(trace.Hidden)) {
		return Count{Unbounded: true}
	}
	// Links that exclude each other share a slot, which is as large as the largest of them.
	var slots [][]*trace.Op
	var sizes []Count
	for _, link := range links {
		size := m.mostRounds(link, o)
		if link.Child != nil {
			size = size.Times(m.MostRuns(link.Child, ops, o))
		}
		i := slices.IndexFunc(slots, func(slot []*trace.Op) bool {
			return All(slot, func(other *trace.Op) bool {
				return !(trace.Path{From: link, Keep: o}).Reaches(other) &&
					!(trace.Path{From: other, Keep: o}).Reaches(link)
			})
		})
		if i >= 0 && size.IsConstant() && sizes[i].IsConstant() {
			slots[i], sizes[i] = append(slots[i], link), larger(sizes[i], size)
		} else {
			slots, sizes = append(slots, []*trace.Op{link}), append(sizes, size)
		}
	}
	var total Count
	for _, size := range sizes {
		total = total.Plus(size)
	}
	return total
}

func (m *Model) mostRounds(op *trace.Op, o *trace.Object) Count {
	rounds := Count{N: 1}
	if (trace.Path{From: op, Keep: o}).Reaches(op) {
		for _, loop := range op.Loops() {
			if !loop.Renews(o) {
				rounds = rounds.Times(m.mostTrips(loop))
			}
		}
		for f := range op.Sites() {
			rounds.Unbounded = rounds.Unbounded || f.Repeats
		}
	}
	repeatsOutsideLoops := len(op.Loops()) == 0 && (trace.Path{From: op, Keep: o}).Reaches(op)
	rounds.Unbounded = rounds.Unbounded || repeatsOutsideLoops || op.Child != nil && mayRunAgain(op.Child)
	return rounds
}

// mayRunAgain reports whether one start can run a thread several times: it is a callback, or a timer that may be reset.
func mayRunAgain(t *trace.Thread) bool {
	timer := code.ValueOf(t.Spawn.Instr)
	if t.Role != trace.Timer || timer == nil || !known.HasMethod(timer.Type(), "Reset") {
		return t.Role == trace.Callback
	}
	return slices.ContainsFunc(code.Uses(timer), func(use ssa.Instruction) bool {
		return code.CalleeName(use) != "Stop"
	})
}

// mostTrips is Trips, and also counts "for i := 0; i < n; i++" where a closure captures i,
// which hides the counter in memory.
func (m *Model) mostTrips(loop trace.Loop) Count {
	trips := Trips(loop)
	branch, ok := loop.Head.Instrs[len(loop.Head.Instrs)-1].(*ssa.If)
	if !trips.Unbounded || !ok {
		return trips
	}
	test, ok := branch.Cond.(*ssa.BinOp)
	if !ok || test.Op != token.LSS {
		return trips
	}
	stmt := Innermost[*ast.ForStmt](m, test.Pos())
	if stmt == nil || stmt.Post == nil || test.Pos() > stmt.Post.Pos() || !m.countsFromZero(stmt) {
		return trips
	}
	return Evaluate(loop.Frame.Resolve(test.Y))
}

// countsFromZero reports whether a loop has the form "for i := 0; i < n; i++", and its body only reads i.
func (m *Model) countsFromZero(loop *ast.ForStmt) bool {
	first, isAssign := loop.Init.(*ast.AssignStmt)
	test, isTest := loop.Cond.(*ast.BinaryExpr)
	step, isStep := loop.Post.(*ast.IncDecStmt)
	if !isAssign || !isTest || !isStep || step.Tok != token.INC || types.ExprString(first.Rhs[0]) != "0" {
		return false
	}
	isCounter := func(expr ast.Expr) bool { return types.ExprString(expr) == types.ExprString(first.Lhs[0]) }
	for node := range ast.Preorder(loop.Body) {
		var changed []ast.Expr
		switch node := node.(type) {
		case *ast.AssignStmt:
			if node.Tok != token.DEFINE {
				changed = node.Lhs
			}
		case *ast.IncDecStmt:
			changed = []ast.Expr{node.X}
		case *ast.UnaryExpr:
			changed = []ast.Expr{node.X}
		}
		if slices.ContainsFunc(changed, isCounter) {
			return false
		}
	}
	return isCounter(test.X) && isCounter(step.X)
}

// HasRoom reports whether no send on a channel can ever find its buffer full.
func (m *Model) HasRoom(ch *trace.Object) bool {
	sends, capacity := m.MostSends(ch), m.Capacity(ch)
	if sends.Unbounded || capacity.Unbounded {
		return false
	}
	spare, hasAll := capacity.termsBeyond(sends)
	return hasAll && sends.N <= capacity.N && All(spare, func(term Term) bool { return term.Length }) &&
		All(sends.Terms, func(term Term) bool { return m.keepsValue(term, ch) })
}

// keepsValue reports whether a term is the same where a channel is made and where a loop counts to it.
func (m *Model) keepsValue(term Term, ch *trace.Object) bool {
	_, isMap := term.Object.Type().Underlying().(*types.Map)
	field := term.Object.Field
	if !isMap && !term.Object.Writes().Changes() && (field == nil || !m.Flow.Public(field)) {
		return true
	}
	made := First(m.On(ch, trace.Make), trace.Does(trace.Make, ch))
	if made == nil {
		return false
	}
	var loops []ssa.Instruction
	for _, op := range made.Thread.Ops {
		for _, loop := range op.Loops() {
			if loop.Frame == made.Frame && slices.Contains(m.mostTrips(loop).Terms, term) {
				loops = append(loops, loop.Head.Instrs[0])
			}
		}
	}
	return len(loops) > 0 && !slices.ContainsFunc(Reachable(made.Instr, loops), func(instr ssa.Instruction) bool {
		call, isCall := instr.(*ssa.Call)
		isOpaque := isCall && code.Builtin(call.Common()) == "" && m.Code.Summary(call.Common()).Effect == known.Opaque
		return isOpaque || code.ChangedMap(instr) != nil || slices.Contains(term.Object.Writes().Instrs(), instr)
	})
}

package unreachablestop

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// skippingReturn returns a return that the start reaches without passing anything that releases its handle, or nil.
// The return is nil if the path goes round a loop to the start instead.
func (s started) skippingReturn(m *model.Model) (leave *ssa.Return, skips bool) {
	releases := slices.Concat(s.custody.Stops, s.custody.Handovers)
	for _, release := range releases {
		// What is arranged before the start, or in another function, may cover every path.
		if _, isReturn := release.(*ssa.Return); release.Parent() != s.call.Parent() || !isReturn && code.Dominates(release, s.call) {
			return nil, false
		}
	}
	seen := map[*ssa.BasicBlock]bool{}
	queue := [][]ssa.Instruction{after(s.call)}
	for ; len(queue) > 0; queue = queue[1:] {
		instrs := queue[0]
		if slices.ContainsFunc(instrs, func(instr ssa.Instruction) bool { return slices.Contains(releases, instr) || halts(m, instr) }) {
			continue
		}
		last := instrs[len(instrs)-1]
		if ret, ok := last.(*ssa.Return); ok {
			return ret, true
		}
		for side, next := range last.Block().Succs {
			if next == s.call.Block() && !s.isExcused(last, side) && !s.isCarried() && (len(s.custody.Stops) > 0 || !s.custody.Released()) {
				return nil, true
			}
			if !seen[next] && !s.isExcused(last, side) {
				seen[next], queue = true, append(queue, next.Instrs)
			}
		}
	}
	return nil, false
}

// isCarried reports whether the handle can outlive a round of its loop, in a variable.
func (s started) isCarried() bool {
	return slices.ContainsFunc(s.custody.Aliases, func(alias ssa.Value) bool {
		_, isPhi := alias.(*ssa.Phi)
		return isPhi || code.Loaded(alias) != nil
	})
}

func after(instr ssa.Instruction) []ssa.Instruction {
	return instr.Block().Instrs[slices.Index(instr.Block().Instrs, instr)+1:]
}

func halts(m *model.Model, instr ssa.Instruction) bool {
	call, ok := instr.(*ssa.Call)
	if !ok {
		return false
	}
	body := m.Code.Body(call.Call.StaticCallee())
	return m.Code.Summary(call.Common()).Effect == known.Exit || body != nil && len(code.Returns(body)) == 0
}

// isExcused reports whether one side of a branch shows that nothing was started or that it has ended,
// or repeats the test that led to the start.
func (s started) isExcused(instr ssa.Instruction, side int) bool {
	branch, ok := instr.(*ssa.If)
	if !ok {
		return false
	}
	subject, number, equal := code.Compared(branch.Cond)
	isZero := equal == (side == 0)
	if slices.Contains(s.custody.Aliases, subject) || s.findsEnd(subject, number) {
		return isZero
	}
	if s.isOwnOutcome(subject, branch) {
		return isZero != known.IsError(subject.Type())
	}
	for block := s.call.Block(); block.Idom() != nil; block = block.Idom() {
		earlier, ok := block.Idom().Instrs[len(block.Idom().Instrs)-1].(*ssa.If)
		if ok && len(block.Preds) == 1 {
			tested, _, wasEqual := code.Compared(earlier.Cond)
			if isSameTest(tested, subject) && (wasEqual == (block == block.Idom().Succs[0])) != isZero {
				return true
			}
		}
	}
	return false
}

// findsEnd reports whether (v == number) shows that the handle has stopped itself:
// a range over its results is over, or a select has received from its Done channel.
func (s started) findsEnd(v ssa.Value, number int64) bool {
	result, ok := v.(*ssa.Extract)
	if !ok {
		return false
	}
	switch wait := result.Tuple.(type) {
	case *ssa.UnOp:
		return result.Index == 1 && s.methodOf(wait.X) == "ResultChan"
	case *ssa.Select:
		return result.Index == 0 && number >= 0 && known.SignalWords.In(s.methodOf(wait.States[number].Chan))
	}
	return false
}

// methodOf returns the name of the handle's method that returned v, or "".
func (s started) methodOf(v ssa.Value) string {
	call, _ := code.CallOf(v)
	if call == nil {
		return ""
	}
	method, args := code.Callee(call.Common()), code.Args(call.Common())
	if method == nil || len(args) != 1 || !slices.Contains(s.custody.Aliases, args[0]) {
		return ""
	}
	return method.Name()
}

func isSameTest(a, b ssa.Value) bool {
	_, fieldA := code.Selected(code.Loaded(a))
	_, fieldB := code.Selected(code.Loaded(b))
	return a == b || fieldA != nil && fieldA == fieldB
}

// isOwnOutcome reports whether v, as tested by branch, is the error or ok result of the start.
func (s started) isOwnOutcome(v ssa.Value, branch *ssa.If) bool {
	isResult := func(v ssa.Value) bool {
		call, _ := code.CallOf(v)
		return call != nil && call == s.call.Value()
	}
	if phi, ok := v.(*ssa.Phi); ok {
		return slices.ContainsFunc(phi.Edges, isResult)
	}
	addr := code.Loaded(v)
	if addr == nil {
		return isResult(v)
	}
	// The result went through a variable: look for the last write on the way.
	for _, block := range []*ssa.BasicBlock{branch.Block(), s.call.Block()} {
		for _, instr := range slices.Backward(block.Instrs) {
			if store, ok := instr.(*ssa.Store); ok && store.Addr == addr {
				return isResult(store.Val)
			}
		}
	}
	return false
}

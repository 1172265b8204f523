package trace

import (
	"cmp"
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// A value is a known number, with nil and false as 0, or else nonZero.
type value int64

const nonZero value = math.MinInt64

// A fact is something that holds on one path. It is one of: the value of an
// SSA value or of a private variable; a result on its way to the caller; a deferred call.
// Facts keep impossible paths out of the graph, such as an error return that the caller takes for success.
type fact struct {
	frame    *Frame
	value    ssa.Value
	result   int
	deferred *ssa.Defer
	is       value
}

// facts is an immutable list. Deferred calls are in the order of their registration.
type facts []fact

func (fs facts) get(f *Frame, v ssa.Value, result int) (value, bool) {
	for _, x := range fs {
		if x.frame == f && x.value == v && x.result == result && x.deferred == nil {
			return x.is, true
		}
	}
	return 0, false
}

func (fs facts) without(drop func(fact) bool) facts {
	first := slices.IndexFunc(fs, drop)
	if first < 0 {
		return fs
	}
	// Often only the end is dropped, and the rest can be shared.
	kept := slices.Clip(fs[:first])
	for _, x := range fs[first+1:] {
		if !drop(x) {
			kept = append(slices.Grow(kept, len(fs)-1-len(kept)), x)
		}
	}
	return kept
}

// with adds a fact in a fixed order, so that equal knowledge makes equal lists.
func (fs facts) with(x fact) facts {
	if slices.Contains(fs, x) {
		return fs
	}
	fs = fs.without(func(y fact) bool { y.is = x.is; return y == x })
	i := len(fs)
	for i > 0 && compareFacts(fs[i-1], x) > 0 {
		i--
	}
	return slices.Concat(fs[:i], facts{x}, fs[i:])
}

func compareFacts(a, b fact) int {
	switch {
	case a.value == nil || b.value == nil:
		return cmp.Compare(rankOf(a), rankOf(b))
	case a.frame.depth != b.frame.depth:
		return cmp.Compare(a.frame.depth, b.frame.depth)
	}
	return cmp.Compare(a.frame.program.number(a.value), b.frame.program.number(b.value))
}

// number gives values an order.
func (p *Program) number(v ssa.Value) int {
	if p.numbers[v] == 0 {
		p.numbers[v] = len(p.numbers) + 1
	}
	return p.numbers[v]
}

func rankOf(x fact) int {
	switch {
	case x.deferred != nil:
		return 0
	case x.value != nil:
		return 1
	}
	return 2 + x.result
}

// forgotten keeps only what cannot be done without: the deferred calls, the error that they may ask for,
// and the chosen arm of a select.
func (fs facts) forgotten() facts {
	return fs.without(func(x fact) bool {
		variable, _ := x.value.(*ssa.Alloc)
		isResult := variable != nil && known.IsError(code.Pointee(variable.Type())) && code.IsResult(variable)
		return x.deferred == nil && !isSelectIndex(x.value) && !isResult
	})
}

func (fs facts) deferring(f *Frame, instr *ssa.Defer) facts {
	return fs.with(fact{frame: f, deferred: instr})
}

// lastDeferred removes the next call to run when f returns.
func (fs facts) lastDeferred(f *Frame) (last fact, rest facts, ok bool) {
	if code.IsLoopBody(f.Func) {
		return fact{}, fs, false
	}
	for _, x := range slices.Backward(fs) {
		if x.deferred != nil && x.frame.Within(f) {
			return x, fs.without(func(y fact) bool { return y == x }), true
		}
	}
	return fact{}, fs, false
}

// A usage says how long a value is worth knowing.
type usage struct {
	tests    int
	lastRank int
}

// usages finds the values of fn that decide a branch, here or in a caller.
func (p *Program) usages(fn *ssa.Function) map[ssa.Value]*usage {
	if p.tested[fn] != nil {
		return p.tested[fn]
	}
	usages, shape := map[ssa.Value]*usage{}, p.Code.Shape(fn)
	var use func(ssa.Value, *ssa.BasicBlock)
	use = func(v ssa.Value, block *ssa.BasicBlock) {
		v, _, _ = code.Compared(v)
		u := usages[v]
		if u == nil {
			u = &usage{}
			usages[v] = u
			if call, ok := v.(*ssa.Call); ok && p.Code.Summary(call.Common()).Effect == known.Wrap && len(call.Call.Args) > 0 {
				use(call.Call.Args[0], block)
			}
			if phi, ok := v.(*ssa.Phi); ok {
				for i, edge := range phi.Edges {
					use(edge, phi.Block().Preds[i])
				}
			}
		}
		u.tests++
		u.lastRank = max(u.lastRank, shape.Rank(block))
	}
	for instr := range code.Instrs(fn) {
		switch instr := instr.(type) {
		case *ssa.If:
			use(instr.Cond, instr.Block())
		case *ssa.Return:
			for _, result := range instr.Results {
				if isOutcome(result) {
					use(result, instr.Block())
				}
			}
		case *ssa.Store:
			if isOutcome(instr.Val) {
				use(instr.Val, instr.Block())
			}
		}
	}
	p.tested[fn] = usages
	return usages
}

func isOutcome(v ssa.Value) bool { return code.IsBool(v.Type()) || known.IsError(v.Type()) }

// eval returns the value of v, if the path decides it.
func (f *Frame) eval(fs facts, v ssa.Value) (value, bool) {
	subject, number, equal := code.Compared(v)
	if subject != v {
		is, ok := f.eval(fs, subject)
		switch {
		case !ok || is == nonZero && number != 0:
			return 0, false
		case (is == value(number)) == equal:
			return 1, true
		}
		return 0, true
	}
	if n, ok := code.Number(v); ok {
		return value(n), true
	}
	if _, isAddress := v.(*ssa.Alloc); !isAddress {
		if is, ok := fs.get(f, v, 0); ok {
			return is, true
		}
	}
	switch v := v.(type) {
	case *ssa.Parameter:
		if f.args != nil {
			if is, ok := f.Caller.eval(nil, f.args[slices.Index(f.Func.Params, v)]); ok {
				return is, true
			}
			_, isMade := f.Resolve(v).Value.(*ssa.MakeChan)
			return nonZero, isMade
		}
	case *ssa.MakeChan, *ssa.MakeInterface, *ssa.MakeClosure, *ssa.Alloc:
		return nonZero, true
	case *ssa.ChangeType:
		return f.eval(fs, v.X)
	case *ssa.Call:
		if f.program.Code.Summary(v.Common()).Effect == known.Wrap && known.IsError(v.Type()) && len(v.Call.Args) > 0 {
			return f.eval(fs, v.Call.Args[0])
		}
		return nonZero, f.isFailure(v)
	case *ssa.BinOp:
		return f.compare(v)
	}
	if is, ok := f.literalField(v); ok {
		return is, true
	}
	_, isSentinel := code.Loaded(v).(*ssa.Global)
	return nonZero, isSentinel && known.IsError(v.Type())
}

// literalField returns whether v, which is read from a struct that a caller has built and passed by value, is zero.
func (f *Frame) literalField(v ssa.Value) (value, bool) {
	if _, field := code.Selected(cmp.Or(code.Loaded(v), v)); field == nil || f.args == nil || field.Pkg() != f.program.Code.Types {
		return 0, false
	}
	o := f.Resolve(v)
	if _, isAddress := o.Value.(*ssa.Alloc); isAddress && code.Pointee(v.Type()) != nil && types.Identical(o.Value.Type(), v.Type()) {
		return nonZero, true
	}
	return 0, o.IsZeroField()
}

// compare decides a comparison of constants or sentinels that a caller passes in, such as a mode or a name.
func (f *Frame) compare(v *ssa.BinOp) (value, bool) {
	if sentinel := f.sentinel(v.X); sentinel != nil && sentinel == f.sentinel(v.Y) && (v.Op == token.EQL || v.Op == token.NEQ) {
		if v.Op == token.EQL {
			return 1, true
		}
		return 0, true
	}
	x, y := f.constant(v.X), f.constant(v.Y)
	if x == nil || y == nil || !code.IsBool(v.Type()) || x.Kind() != y.Kind() {
		return 0, false
	}
	if constant.Compare(x, v.Op, y) {
		return 1, true
	}
	return 0, true
}

// sentinel returns the package variable, set only by its initializer, from which v is read; or nil.
func (f *Frame) sentinel(v ssa.Value) *ssa.Global {
	if param, ok := v.(*ssa.Parameter); ok && f.args != nil {
		return f.Caller.sentinel(f.args[slices.Index(f.Func.Params, param)])
	}
	global, ok := code.Loaded(v).(*ssa.Global)
	if !ok || code.Pointee(v.Type()) == nil || f.Resolve(global).Writes().OnlyInitializer() == nil {
		return nil
	}
	return global
}

func (f *Frame) constant(v ssa.Value) constant.Value {
	switch v := v.(type) {
	case *ssa.Const:
		return v.Value
	case *ssa.Parameter:
		if f.args != nil {
			return f.Caller.constant(f.args[slices.Index(f.Func.Params, v)])
		}
	}
	return nil
}

// isFailure reports whether call returns an error that is surely not nil. That
// includes a context's error that one side of a branch returns without testing it.
func (f *Frame) isFailure(call *ssa.Call) bool {
	switch f.program.Code.Summary(call.Common()).Effect {
	case known.NewError:
		return known.IsError(call.Type())
	case known.ContextErr:
		return len(call.Block().Preds) == 1 && !slices.ContainsFunc(code.Uses(call), func(use ssa.Instruction) bool {
			_, compared := use.(*ssa.BinOp)
			return compared
		})
	default:
		return false
	}
}

func (f *Frame) learn(fs facts, v ssa.Value, is value) facts {
	if v == nil || f.program.usages(f.Func)[v] == nil {
		return fs
	}
	return fs.with(fact{frame: f, value: v, is: is})
}

// assume returns the facts on one side of a branch, and whether that side can be taken.
func (f *Frame) assume(fs facts, cond ssa.Value, holds bool) (facts, bool) {
	if is, ok := f.eval(fs, cond); ok {
		return fs, (is != 0) == holds
	}
	subject, number, equal := code.Compared(cond)
	is := value(number)
	if equal != holds {
		if number != 0 {
			return fs, true
		}
		is = nonZero
	}
	if variable := f.private(code.Loaded(subject)); variable != nil {
		fs = fs.with(fact{frame: variable.Frame, value: variable.Value, is: is})
	}
	if f.program.usages(f.Func)[subject].tests > 1 {
		fs = f.learn(fs, subject, is)
	}
	return fs, true
}

// across returns the facts after an edge: those of the phis that it feeds, less those that are dead.
func (f *Frame) across(fs facts, from, to *ssa.BasicBlock) facts {
	usages, rank := f.program.usages(f.Func), f.program.Code.Shape(f.Func).Rank(to)
	after := fs.without(func(x fact) bool {
		if _, isVariable := x.value.(*ssa.Alloc); x.frame != f || x.value == nil || isVariable {
			return false
		}
		if instr, ok := x.value.(ssa.Instruction); ok {
			if instr.Block() == to || !instr.Block().Dominates(to) || isSelectIndex(x.value) && !endsInDispatch(to, x.value) {
				return true
			}
		}
		return usages[x.value].lastRank < rank
	})
	for _, instr := range to.Instrs {
		phi, ok := instr.(*ssa.Phi)
		if !ok {
			break
		}
		if is, ok := f.eval(fs, phi.Edges[slices.Index(to.Preds, from)]); ok {
			after = f.learn(after, phi, is)
		}
	}
	return after
}

func endsInDispatch(block *ssa.BasicBlock, index ssa.Value) bool {
	branch, ok := block.Instrs[len(block.Instrs)-1].(*ssa.If)
	if !ok {
		return false
	}
	subject, _, _ := code.Compared(branch.Cond)
	return subject == index
}

// private returns the variable at addr if it records an outcome and only this thread writes it.
func (f *Frame) private(addr ssa.Value) *Object {
	switch addr.(type) {
	case *ssa.Alloc, *ssa.FreeVar:
	default:
		return nil
	}
	if t := code.Pointee(addr.Type()); t == nil || !code.IsFlag(t) && !known.IsError(t) {
		return nil // resolving every variable would keep an Object for each
	}
	o := f.Resolve(addr)
	alloc, ok := o.Value.(*ssa.Alloc)
	if !ok || o.Frame.Thread != f.Thread || o.Writes().Aliased || o.Writes().Shared {
		return nil
	}
	if isLoopExit := !alloc.Pos().IsValid() && code.IsFlag(o.Type()); isLoopExit || code.IsBool(o.Type()) || known.IsError(o.Type()) {
		return o
	}
	return nil
}

func (f *Frame) declared(fs facts, alloc *ssa.Alloc) facts {
	if f.private(alloc) == nil {
		return fs
	}
	return fs.with(fact{frame: f, value: alloc})
}

func (f *Frame) stored(fs facts, addr, v ssa.Value) facts {
	variable := f.private(addr)
	if variable == nil {
		return fs
	}
	if is, ok := f.eval(fs, v); ok {
		return fs.with(fact{frame: variable.Frame, value: variable.Value, is: is})
	}
	return fs.without(func(x fact) bool { return x.frame == variable.Frame && x.value == variable.Value })
}

func (f *Frame) computed(fs facts, load *ssa.UnOp) facts {
	if variable := f.private(code.Loaded(load)); variable != nil {
		if is, ok := fs.get(variable.Frame, variable.Value, 0); ok {
			return f.learn(fs, load, is)
		}
	}
	return fs
}

// returning trades the facts of f for those of its results.
func (f *Frame) returning(fs facts, ret *ssa.Return) facts {
	after := fs.without(func(x fact) bool { return x.frame == f && x.deferred == nil })
	for i, result := range ret.Results {
		if is, ok := f.eval(fs, result); ok && f.Site != nil {
			after = after.with(fact{frame: f, result: i, is: is})
		}
	}
	return after
}

// foreseen adds the results that are the same at every return of one of our functions, where a library calls it.
// They tell whether the library's loop can end, which is not worth following the call for.
func (f *Frame) foreseen(fs facts, site ssa.CallInstruction, callee *ssa.Function) facts {
	call, returns := site.Value(), code.Returns(callee)
	if call == nil || len(returns) == 0 || !code.IsForeign(f.Func) || code.IsForeign(callee) ||
		f.program.Code.Summary(call.Common()).Effect != known.Opaque {
		return fs
	}
	for i, result := range returns[0].Results {
		first, ok := code.Number(result)
		differs := func(ret *ssa.Return) bool { n, ok := code.Number(ret.Results[i]); return !ok || n != first }
		if ok && !slices.ContainsFunc(returns, differs) {
			fs = f.learn(fs, code.Result(call, i), value(first))
		}
	}
	return fs
}

// received hands the results of callee to its call, if that is where they go.
func (f *Frame) received(fs facts, callee *Frame) facts {
	after := fs.without(func(x fact) bool { return x.frame == callee })
	if call := callee.Site.Value(); call != nil && f.program.Code.Summary(call.Common()).Effect == known.Opaque && callee.Thread == f.Thread {
		for _, x := range fs {
			if x.frame == callee && x.deferred == nil {
				after = f.learn(after, code.Result(call, x.result), x.is)
			}
		}
	}
	return after
}

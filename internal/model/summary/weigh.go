package summary

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// A weight is the most that a function does, itself or through its closures and callees.
type weight uint8

const (
	pure       weight = iota // computes and logs
	opaque                   // calls unseen code, or keeps something
	guarding                 // locks, uses a flag, calls its argument, or works on a package variable
	iterating                // calls its argument in a loop, or under a lock or Once
	concurrent               // communicates, waits, spawns or hands out a signal
)

// deserves reports whether the callers of fn gain from a summary.
func (e *exporter) deserves(fn *ssa.Function) bool {
	shares := slices.ContainsFunc(fn.Params, func(param *ssa.Parameter) bool { return carries(param.Type()) })
	for result := range fn.Signature.Results().Variables() {
		shares = shares || carries(result.Type())
	}
	w := e.weigh(fn)
	return shares && (w >= iterating || w == guarding && e.wrapsGuard(fn, maxWrapperDepth))
}

const maxWrapperDepth = 3

// wrapsGuard reports whether fn is a method that does nothing but lock, and read or write flags.
func (e *exporter) wrapsGuard(fn *ssa.Function, depth int) bool {
	if fn == nil || fn.Signature.Recv() == nil || depth == 0 {
		return false
	}
	guards := false
	for instr := range code.Instrs(fn) {
		switch instr := instr.(type) {
		case *ssa.MapUpdate, *ssa.Lookup, *ssa.Range:
			return false
		case *ssa.Store:
			if !code.IsFlag(instr.Val.Type()) && localOf(instr.Addr) == nil {
				return false
			}
		case *ssa.Return:
			if slices.ContainsFunc(instr.Results, func(v ssa.Value) bool { return carries(v.Type()) }) {
				return false
			}
		case ssa.CallInstruction:
			if call := instr.Common(); e.weighCall(instr) != pure {
				guards = isGuard(e.effect(call)) || e.wrapsGuard(e.code.Body(call.StaticCallee()), depth-1)
				if !guards {
					return false
				}
			}
		}
	}
	return guards
}

func isGuard(effect known.Effect) bool {
	return slices.Contains([]known.Effect{
		known.Lock, known.ReadLock, known.Unlock, known.AtomicLoad, known.AtomicStore, known.AtomicUpdate,
	}, effect)
}

func (e *exporter) weigh(fn *ssa.Function) weight {
	if w, ok := e.weights[fn]; ok {
		return w
	}
	e.weights[fn] = opaque // for a recursive call
	w := pure
	if len(code.Returns(fn)) == 0 {
		w = guarding
	}
	for instr := range code.Instrs(fn) {
		w = max(w, e.weighInstr(instr))
	}
	for _, closure := range fn.AnonFuncs {
		w = max(w, e.weigh(closure))
	}
	e.weights[fn] = w
	return w
}

func (e *exporter) weighInstr(instr ssa.Instruction) weight {
	switch instr := instr.(type) {
	case *ssa.Go, *ssa.MakeChan, *ssa.Select:
		return concurrent
	case *ssa.Send:
		return operatesOn(instr.Chan)
	case *ssa.UnOp:
		if instr.Op == token.ARROW {
			return operatesOn(instr.X)
		}
	case *ssa.MapUpdate:
		return opaque
	case *ssa.Store:
		return weighStore(instr)
	case *ssa.Return:
		w := pure
		for _, result := range instr.Results {
			w = max(w, weighResult(result))
		}
		return w
	case ssa.CallInstruction:
		return e.weighCall(instr)
	}
	return pure
}

func weighStore(store *ssa.Store) weight {
	_, field := code.Selected(store.Addr)
	switch t := store.Val.Type(); {
	case field != nil && is[*types.Chan](t):
		return operatesOn(store.Addr)
	case localOf(store.Addr) != nil:
		return pure
	case code.IsFlag(t):
		return guarding
	}
	return opaque
}

func weighResult(v ssa.Value) weight {
	_, field := code.Selected(code.Loaded(v))
	switch t := v.Type(); {
	case code.IsNil(v):
		return pure
	case is[*types.Chan](t), field != nil && known.IsContext(t):
		return operatesOn(v)
	case field != nil && code.IsBool(t):
		return guarding
	case carries(t):
		return opaque
	}
	return pure
}

func (e *exporter) weighCall(site ssa.CallInstruction) weight {
	call := site.Common()
	switch code.Builtin(call) {
	case "":
	case "close":
		return operatesOn(call.Args[0])
	case "recover":
		return guarding
	case "copy", "delete", "clear":
		return opaque
	default:
		return pure
	}
	switch e.effect(call) {
	case known.Opaque:
		return e.weighCallee(site)
	case known.Harmless, known.NewError:
		return pure
	case known.Once, known.OnceFunc:
		return e.weighOnce(code.FuncArg(call))
	case known.Add, known.Done, known.Wait, known.Go, known.Later:
		return operatesOn(code.Args(call)[0])
	default:
		return guarding
	}
}

// weighOnce weighs a Once by what it runs. Most only initialise something lazily.
func (e *exporter) weighOnce(run ssa.Value) weight {
	if isFuncParam(run) {
		return iterating
	}
	if closure, ok := run.(*ssa.MakeClosure); ok {
		return max(guarding, e.weigh(closure.Fn.(*ssa.Function)))
	}
	return guarding
}

func (e *exporter) weighCallee(site ssa.CallInstruction) weight {
	call := site.Common()
	if body := e.code.Body(call.StaticCallee()); body != nil {
		w := e.weigh(body)
		if w == iterating && !slices.ContainsFunc(call.Args, isFuncParam) {
			return guarding
		}
		return w
	}
	switch fn := site.Parent(); {
	case call.IsInvoke():
		return opaque
	case isCancelFunc(call.Value.Type()):
		return operatesOn(call.Value)
	case !isFuncParam(call.Value):
		return opaque
	case e.code.Shape(fn).LoopOf(site.Block()) != nil || code.IsLoopBody(fn) || e.locks(fn):
		return iterating
	}
	return guarding
}

func isCancelFunc(t types.Type) bool {
	return known.Is(t, "context", "CancelFunc") || known.Is(t, "context", "CancelCauseFunc")
}

// locks reports whether fn, or a function around it, takes a lock or uses a Once.
func (e *exporter) locks(fn *ssa.Function) bool {
	for instr := range code.Instrs(fn) {
		if call, ok := instr.(*ssa.Call); ok {
			if slices.Contains([]known.Effect{known.Lock, known.ReadLock, known.Once}, e.effect(call.Common())) {
				return true
			}
		}
	}
	return fn.Parent() != nil && e.locks(fn.Parent())
}

// isFuncParam reports whether v is a parameter of function type, which may have been captured.
func isFuncParam(v ssa.Value) bool {
	switch addr := code.Loaded(v).(type) {
	case *ssa.Alloc:
		return code.IsFunc(v.Type()) && code.IsCopy(addr)
	case *ssa.FreeVar:
		for fn := addr.Parent().Parent(); fn != nil; fn = fn.Parent() {
			if slices.ContainsFunc(fn.Params, func(param *ssa.Parameter) bool { return param.Pos() == addr.Pos() }) {
				return code.IsFunc(v.Type())
			}
		}
	}
	_, isParam := v.(*ssa.Parameter)
	return isParam && code.IsFunc(v.Type())
}

// operatesOn weighs an operation on v. One on a package variable is nothing that a caller can name.
func operatesOn(v ssa.Value) weight {
	for v != nil {
		if _, ok := v.(*ssa.Global); ok {
			return guarding
		}
		if base, _ := code.Selected(v); base != nil {
			v = base
		} else {
			v = code.Loaded(v)
		}
	}
	return concurrent
}

// localOf returns the variable of the function's own into which addr points, or nil.
func localOf(addr ssa.Value) *ssa.Alloc {
	switch addr := addr.(type) {
	case *ssa.Alloc:
		return addr
	case *ssa.FieldAddr:
		return localOf(addr.X)
	case *ssa.IndexAddr:
		return localOf(addr.X)
	}
	return nil
}

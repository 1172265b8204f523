package unreachablestop

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/callgraph"
	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// setUpWords name a function whose purpose is to leave something running.
var setUpWords = known.Vocabulary{
	"start", "launch", "begin", "spawn", "open", "connect", "watch", "listen", "subscribe", "register", "add",
	"new", "make", "create", "build", "init", "initialize", "setup", "set", "install", "configure", "ensure", "enable",
}

// isErrand reports whether the function of a start goes on to do a job of its own, which ends when it returns.
func isErrand(m *model.Model, start ssa.CallInstruction) bool {
	fn := start.Parent()
	isHandler := fn.Parent() != nil && fn.Signature.Results().Len() > 0
	if setUpWords.In(code.Outermost(fn).Name()) && !isHandler {
		return false
	}
	if fn.Parent() != nil && slices.ContainsFunc(m.Flow.Calls.Nodes[fn].In, func(edge *callgraph.Edge) bool {
		return m.Code.Summary(edge.Site.Common()).Effect == known.Once
	}) {
		return false
	}
	for instr := range code.Instrs(fn) {
		if instr != start && code.Dominates(start, instr) && isWork(m, instr, fn) {
			return true
		}
	}
	return false
}

// isWork reports whether instr waits, or calls something that does more than set things up.
func isWork(m *model.Model, instr ssa.Instruction, fn *ssa.Function) bool {
	switch instr := instr.(type) {
	case *ssa.Select:
		return instr.Blocking
	case *ssa.UnOp:
		return instr.Op == token.ARROW
	case *ssa.Call:
		effect, callee := m.Code.Summary(instr.Common()).Effect, code.Callee(instr.Common())
		if code.Builtin(instr.Common()) != "" || effect != known.Opaque {
			return effect == known.Wait
		}
		// A Run that does not wait for anything only sets things going.
		return callee == nil ||
			!setUpWords.In(callee.Name()) && !known.LogWords.In(callee.Name()) && !known.StartWords.In(fn.Name())
	}
	return false
}

// leavesBehind reports whether fn returns or stores anything but plain data.
func leavesBehind(fn *ssa.Function) bool {
	if !isData(fn.Signature.Results()) {
		return true
	}
	for instr := range code.Instrs(fn) {
		switch instr := instr.(type) {
		case *ssa.Store:
			_, isLocal := instr.Addr.(*ssa.Alloc)
			_, isElement := instr.Addr.(*ssa.IndexAddr)
			if !isLocal && !isElement && !code.IsInitial(instr) && !isData(instr.Val.Type()) {
				return true
			}
		case *ssa.MapUpdate:
			if !isData(instr.Value.Type()) {
				return true
			}
		}
	}
	return false
}

// maxDataDepth bounds the nesting of the types that are looked into.
const maxDataDepth = 4

// isData reports whether a value of type t cannot refer to running work.
func isData(t types.Type) bool { return isDataTo(t, maxDataDepth) }

func isDataTo(t types.Type, depth int) bool {
	if known.IsError(t) || known.Is(t, "time", "Time") {
		return true
	}
	isPart := func(v *types.Var) bool { return isDataTo(v.Type(), depth-1) }
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return true
	case *types.Pointer:
		return isScalar(t.Elem())
	case *types.Slice:
		return depth > 0 && isDataTo(t.Elem(), depth-1)
	case *types.Map:
		return depth > 0 && isDataTo(t.Key(), depth-1) && isDataTo(t.Elem(), depth-1)
	case *types.Struct:
		return depth > 0 && model.All(slices.Collect(t.Fields()), isPart)
	case *types.Tuple:
		return model.All(slices.Collect(t.Variables()), isPart)
	}
	return false
}

// isConfined reports whether a handle, and all that is derived from it, is of no use once its function has returned.
func isConfined(m *model.Model, handle ssa.Value) bool {
	if handle == nil {
		return false
	}
	seen := map[ssa.Value]bool{}
	for queue := []ssa.Value{handle}; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		if seen[v] || isData(v.Type()) {
			continue
		}
		seen[v] = true
		for _, use := range code.Uses(v) {
			derived, ok := derive(m, use, v)
			if !ok {
				return false
			}
			queue = append(queue, derived...)
		}
	}
	return true
}

// derive returns the values that a use makes of v, and whether it keeps v within the function.
func derive(m *model.Model, use ssa.Instruction, v ssa.Value) ([]ssa.Value, bool) {
	switch use := use.(type) {
	case *ssa.DebugRef, *ssa.BinOp:
		return nil, true
	case *ssa.Store:
		_, isLocal := use.Addr.(*ssa.Alloc)
		return []ssa.Value{use.Addr}, isLocal || use.Addr == v && (isData(use.Val.Type()) || code.IsInitial(use))
	case *ssa.Call:
		return []ssa.Value{use}, onlyUses(m, use.Common(), v)
	case *ssa.Defer:
		return nil, onlyUses(m, use.Common(), v)
	case *ssa.Select:
		return []ssa.Value{use}, !slices.ContainsFunc(use.States, func(state *ssa.SelectState) bool {
			return state.Send == v
		})
	case *ssa.MakeClosure: // it may run later
		return nil, false
	case ssa.Value:
		return []ssa.Value{use}, true
	}
	return nil, false
}

// onlyUses reports whether a call neither keeps v, nor gives it something to serve from then on.
func onlyUses(m *model.Model, call *ssa.CallCommon, v ssa.Value) bool {
	callee, args := code.Callee(call), code.Args(call)
	if m.Code.Summary(call).Effect == known.Harmless || code.Builtin(call) == "len" ||
		call.Value == v && len(args) == 0 {
		return true
	}
	if callee == nil {
		return false
	}
	if callee.Signature().Recv() == nil {
		// A constructor wraps it, and the result is followed.
		return known.Vocabulary{"new"}.In(cmp.Or(slices.Collect(known.Words(callee.Name()))...)) && len(args) == 1
	}
	return args[0] == v && !slices.ContainsFunc(args[1:], func(arg ssa.Value) bool {
		isHook := code.IsFunc(arg.Type()) || code.Chan(arg.Type()) != nil || types.IsInterface(arg.Type())
		return isHook && !known.IsContext(arg.Type()) && !known.IsError(arg.Type())
	})
}

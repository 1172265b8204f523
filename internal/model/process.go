package model

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/callgraph"
	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// maxCallerDepth bounds the search for the callers of a function.
const maxCallerDepth = 6

// OncePerProcess reports whether op runs at most once in a process or a test,
// so that what it leaves behind does not pile up.
func (m *Model) OncePerProcess(op *trace.Op) bool {
	if once := op.Once(); once != nil && once.Root().Value.Parent() == nil || m.InTest(op.Pos()) {
		return true
	}
	for ; !op.Repeats(); op = op.Thread.Spawn {
		if op.Thread.Role == trace.Entry {
			return m.isProcessEntry(op.Thread.Frame.Func)
		}
		if op.Thread.Role == trace.Callback && ServesRequests(op.Thread) {
			break
		}
	}
	return false
}

// EndsProcess reports whether the process ends soon after op, and with it whatever op leaves behind.
func (m *Model) EndsProcess(op *trace.Op) bool {
	isMain := func(fn *ssa.Function) bool {
		return m.Code.Types.Name() == "main" && fn.Name() == "main" || known.RunsCommand(fn.Signature)
	}
	if op.Repeats() || op.Thread.Role == trace.Goroutine {
		return false
	}
	inMain := isMain(op.Thread.Frame.Func)
	isInterrupt := op.Kind == trace.Recv && op.Object.Call() != nil && known.AwaitsInterrupt(code.Callee(op.Object.Call().Common()))
	goesOn := func(next *trace.Op) bool { return MayWait(next) || next.Calls(known.StartWords) }
	return inMain && op.Frame == op.Thread.Frame || (inMain || isInterrupt) && !(trace.Path{From: op}).Meets(goesOn)
}

// RunsOnce is OncePerProcess for an instruction, however it is reached.
func (m *Model) RunsOnce(instr ssa.Instruction) bool { return m.runsOnce(instr, maxCallerDepth) }

func (m *Model) runsOnce(instr ssa.Instruction, depth int) bool {
	fn := instr.Parent()
	if m.InTest(fn.Pos()) {
		return true
	}
	if depth == 0 || m.Code.Shape(fn).LoopOf(instr.Block()) != nil {
		return false
	}
	callers := m.Flow.Calls.Nodes[fn].In
	if m.Flow.Open(fn) || len(callers) == 0 {
		return m.isProcessEntry(fn) || len(callers) > 0 && All(callers, m.isWiring)
	}
	for _, edge := range callers {
		call := edge.Site.Common()
		if m.Code.Summary(call).Effect == known.Once {
			if _, global := call.Args[0].(*ssa.Global); global {
				continue
			}
		}
		if !m.runsOnce(edge.Site, depth-1) {
			return false
		}
	}
	return true
}

// isWiring reports whether a call is one step of an exported function that starts a program's parts.
// That shows what an exported constructor is for, though others could call it too.
func (m *Model) isWiring(call *callgraph.Edge) bool {
	fn := call.Caller.Func
	return fn.Parent() == nil && fn.Signature.Recv() == nil && m.Flow.Open(fn) && known.Vocabulary{"start", "setup"}.In(fn.Name()) &&
		!servesRequests(fn.Signature) && m.Code.Shape(fn).LoopOf(call.Site.Block()) == nil
}

func (m *Model) isProcessEntry(fn *ssa.Function) bool {
	if outer := code.Outermost(fn); outer.Name() == "init" || strings.HasPrefix(outer.Name(), "init#") {
		return outer == fn || !servesRequests(fn.Signature)
	}
	if m.InTest(fn.Pos()) || known.RunsCommand(fn.Signature) {
		return true
	}
	// By convention, the packages under cmd are parts of a main package.
	isCommand := m.Code.Types.Name() == "main" || slices.Contains(strings.Split(m.Code.Types.Path(), "/"), "cmd")
	return isCommand && fn.Signature.Recv() == nil && !servesRequests(fn.Signature)
}

// ServesRequests reports whether t is a handler or reconciler, which runs again for each request.
func ServesRequests(t *trace.Thread) bool {
	return t.Role != trace.Goroutine && t.Frame != nil && (servesRequests(t.Frame.Func.Signature) || t.Frame.Func.Name() == "Reconcile")
}

func servesRequests(sig *types.Signature) bool {
	for param := range sig.Params().Variables() {
		if named := known.Named(param.Type()); named != nil && strings.HasSuffix(named.Obj().Name(), "Request") {
			return true
		}
	}
	return false
}

// InTest reports whether pos is in a test file.
func (m *Model) InTest(pos token.Pos) bool { return isTest(m.Fset, pos) }

package trace

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
)

// A weight is the most that a function does, itself or through its callees.
type weight uint8

const (
	inert      weight = iota // computes and logs
	opaque                   // calls unseen code
	guarding                 // locks, writes a flag or a handle, or never returns
	concurrent               // communicates, waits or starts something
	spawning                 // has goroutines of its own
)

// Concurrent reports whether fn, or something that it calls, communicates, spawns, waits or starts something.
func (p *Program) Concurrent(fn *ssa.Function) bool { return p.weights[fn] >= concurrent }

// Spawns reports whether fn, or something that it calls, starts a goroutine.
func (p *Program) Spawns(fn *ssa.Function) bool { return p.weights[fn] == spawning }

func (p *Program) weigh() {
	p.weights = map[*ssa.Function]weight{}
	var raise func(*ssa.Function, weight)
	raise = func(fn *ssa.Function, w weight) {
		if w > p.weights[fn] {
			p.weights[fn] = w
			for _, edge := range p.Flow.Calls.Nodes[fn].In {
				raise(edge.Caller.Func, w)
			}
			if fn.Parent() != nil && p.Flow.Calls.Nodes[fn.Parent()] != nil {
				raise(fn.Parent(), w)
			}
		}
	}
	for _, fn := range p.Code.Funcs {
		if len(code.Returns(fn)) == 0 {
			raise(fn, guarding)
		}
		for instr := range code.Instrs(fn) {
			raise(fn, p.weightOf(instr))
		}
	}
}

func (p *Program) weightOf(instr ssa.Instruction) weight {
	switch instr := instr.(type) {
	case *ssa.Go:
		return spawning
	case *ssa.Send, *ssa.Select, *ssa.MakeChan:
		return concurrent
	case *ssa.UnOp:
		if instr.Op == token.ARROW {
			return concurrent
		}
	case *ssa.Store:
		if isStateWrite(instr) && (p.isState(instr.Val.Type()) || p.isPhase(instr)) {
			return guarding
		}
	case *ssa.If:
		if isCheck(instr) {
			return guarding
		}
	case *ssa.MapUpdate:
		if p.isState(instr.Value.Type()) && !code.IsFlag(instr.Value.Type()) {
			return guarding
		}
	case ssa.CallInstruction:
		return p.weightOfCall(instr.Common())
	}
	return inert
}

func (p *Program) weightOfCall(call *ssa.CallCommon) weight {
	if name := code.Builtin(call); name == "close" {
		return concurrent
	} else if name == "delete" {
		return guarding
	} else if name != "" {
		return inert
	}
	summary := p.Code.Summary(call)
	if summary.Start != nil || summary.Blocks != nil || summary.Stream {
		return concurrent
	}
	switch summary.Effect {
	case known.Go:
		return spawning
	case known.Later, known.Add, known.Done, known.Wait:
		return concurrent
	case known.Lock, known.ReadLock, known.Unlock, known.AtomicStore, known.AtomicUpdate, known.Sleep,
		known.Exit, known.Panic, known.Goexit, known.MapStore, known.MapDelete:
		return guarding
	case known.Opaque, known.Repeat:
	default:
		return inert
	}
	for _, o := range p.Flow.Origins(call.Value) {
		if o.Kind == flow.Context && !call.IsInvoke() {
			return concurrent
		}
	}
	if p.Code.Body(call.StaticCallee()) != nil {
		return inert
	}
	if callee := code.Callee(call); callee != nil && callee.Signature().Recv() != nil && known.StopWords.In(callee.Name()) {
		return guarding
	}
	return opaque
}

// isCheck reports whether branch is all that its function does: it turns a private flag into an error.
func isCheck(branch *ssa.If) bool {
	const maxBlocks = 3
	subject, _, _ := code.Compared(branch.Cond)
	_, field := code.Selected(code.Loaded(subject))
	results := branch.Parent().Signature.Results()
	return field != nil && !field.Exported() && code.IsFlag(field.Type()) && len(branch.Parent().Blocks) <= maxBlocks &&
		results.Len() == 1 && known.IsError(results.At(0).Type())
}

// isState reports whether a variable of type t can decide what happens to a channel: it is one, holds one, or is a flag.
func (p *Program) isState(t types.Type) bool {
	if code.IsFlag(t) || code.Chan(t) != nil || known.IsContext(t) {
		return true
	}
	named := known.Named(t)
	if named == nil || named.Obj().Pkg() != p.Code.Types {
		return known.Is(t, "context", "CancelFunc")
	}
	fields, ok := named.Underlying().(*types.Struct)
	for i := 0; ok && i < fields.NumFields(); i++ {
		if code.Chan(fields.Field(i).Type()) != nil {
			return true
		}
	}
	return false
}

// isPhase reports whether store gives a private field a constant, as if to name a state.
func (p *Program) isPhase(store *ssa.Store) bool {
	_, field := code.Selected(store.Addr)
	return field != nil && !field.Exported() && isConstant(store.Val) && !code.IsNil(store.Val)
}

// isStateWrite reports whether store changes a field, global or captured variable.
func isStateWrite(store *ssa.Store) bool {
	switch addr := store.Addr.(type) {
	case *ssa.IndexAddr:
		return false
	case *ssa.Alloc:
		return addr.Heap
	}
	return !code.IsInitial(store)
}

// rewrites reports whether a loop repeats a store into a struct that was made before it.
func (f *Frame) rewrites(store *ssa.Store) bool {
	loop := f.program.Code.Shape(f.Func).LoopOf(store.Block())
	return loop != nil && code.IsInitial(store) && !(Loop{f, loop}).Renews(f.Resolve(store.Addr))
}

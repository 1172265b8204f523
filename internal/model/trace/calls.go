package trace

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

const (
	maxTargets = 4 // a call with more possible callees is not followed
	// maxGuardDepth is how far to follow calls that only lock or write flags.
	maxGuardDepth = 3
)

var effectKinds = map[known.Effect]Kind{
	known.Lock: Lock, known.ReadLock: Lock, known.Unlock: Unlock,
	known.Add: Add, known.Done: Done, known.Wait: Wait,
	known.AtomicStore: Store, known.AtomicUpdate: Store,
}

// call lays out a call, whether it is plain, deferred or the body of a go statement.
func (b *builder) call(c cursor, f *Frame, site ssa.CallInstruction) []cursor {
	call := site.Common()
	if name := code.Builtin(call); name != "" {
		switch name {
		case "close":
			c = b.emit(c, f, site, Close, call.Args[0])
		case "delete", "clear":
			c = b.emit(c, f, site, Store, call.Args[0])
		}
		return []cursor{c}
	}
	summary := b.program.Code.Summary(call)
	if kind, ok := effectKinds[summary.Effect]; ok && len(code.Args(call)) > 0 {
		c = b.emit(c, f, site, kind, code.Args(call)[0])
		if kind == Store {
			c.at.op.Value = code.AtomicValue(call)
		}
		return []cursor{c}
	}
	switch summary.Effect {
	case known.Opaque:
		if body := loopBody(call); body != nil {
			return b.callBack(c, f, site, known.Repeat, f.functions(f.Resolve(body), 0))
		}
		return b.dispatch(c, f, site, f.targets(call), code.Args(call))
	case known.Exit:
		b.emit(c, f, site, Halt, nil)
		return nil
	case known.Sleep:
		c = b.emit(c, f, site, Sleep, nil)
	case known.Once, known.Go, known.Later, known.Repeat:
		if fn := code.FuncArg(call); fn != nil {
			return b.callBack(c, f, site, summary.Effect, f.functions(f.Resolve(fn), 0))
		}
	default:
	}
	return []cursor{c}
}

// loopBody returns the body of the range-over-func loop that call runs, or nil.
// The iterator is not followed, so that it becomes an entry if it matters.
func loopBody(call *ssa.CallCommon) ssa.Value {
	if len(call.Args) == 1 {
		if closure, ok := call.Args[0].(*ssa.MakeClosure); ok {
			if fn, ok := closure.Fn.(*ssa.Function); ok && code.IsLoopBody(fn) {
				return closure
			}
		}
	}
	return nil
}

// callBack lays out a library call that runs one of our functions.
func (b *builder) callBack(c cursor, f *Frame, site ssa.CallInstruction, effect known.Effect, targets []target) []cursor {
	body := func(c cursor) []cursor { return b.dispatch(c, f, site, targets, nil) }
	switch effect {
	case known.Once:
		for i := range targets {
			targets[i].once = f.Resolve(site.Common().Args[0])
		}
		return body(c)
	case known.Go:
		c = b.spawn(c, f, site, Goroutine, 0, body)
		c.at.op.Object = f.Resolve(site.Common().Args[0])
		c.at.op.Child.Group = c.at.op.Object
		return []cursor{c}
	case known.Later:
		return []cursor{b.spawn(c, f, site, Timer, 0, body)}
	default:
		c = b.emit(c, f, site, Call, nil)
		return b.repeat(c, f, site, targets[0], body)
	}
}

// repeat lays out a body that runs any number of times. A loop body ends the loop by returning false.
func (b *builder) repeat(c cursor, f *Frame, site ssa.CallInstruction, t target, body func(cursor) []cursor) []cursor {
	rounds := []cursor{b.pass(c, nil)}
	var ends []cursor
	for i := 0; i < len(rounds) && b.budget >= 0; i++ {
		ends = append(ends, rounds[i])
		for _, end := range body(rounds[i]) {
			result, decided := end.facts.get(f.children[childKey{site, t.fn}], nil, 0)
			end.facts = end.facts.without(func(x fact) bool { return x.value == nil && x.deferred == nil })
			if decided && (result == 0) == code.IsLoopBody(t.fn) {
				ends = append(ends, end)
				continue
			}
			end = b.emit(end, f, site, Sleep, nil)
			if len(rounds) >= maxVariants {
				end.facts = end.facts.forgotten()
			}
			if j := slices.IndexFunc(rounds, func(r cursor) bool { return slices.Equal(r.facts, end.facts) }); j >= 0 {
				link(end.at, rounds[j].at)
			} else {
				rounds = append(rounds, b.pass(end, nil))
			}
		}
	}
	if frame := f.children[childKey{site, t.fn}]; frame != nil {
		frame.Repeats = true
	}
	return ends
}

func (b *builder) spawn(c cursor, f *Frame, site ssa.CallInstruction, role Role, index int, body func(cursor) []cursor) cursor {
	op, fresh := b.op(f, site, Spawn, index)
	if fresh {
		op.Child = &Thread{Role: role, Spawn: op}
		b.start(op.Child, f, body)
	}
	return b.pass(c, op)
}

// dispatch lays out each thing that a call can do. args is nil if a library makes the call.
func (b *builder) dispatch(c cursor, f *Frame, site ssa.CallInstruction, targets []target, args []ssa.Value) []cursor {
	var ends []cursor
	for _, t := range targets {
		switch {
		case t.cancels:
			cancel := site.Common().Value
			if site.Common().StaticCallee() != nil {
				cancel = code.FuncArg(site.Common())
			}
			ends = append(ends, b.emit(c, f, site, Cancel, cancel))
		case t.fn == nil:
			ends = append(ends, b.callUnseen(c, f, site, args)...)
		default:
			ends = append(ends, b.callSeen(c, f, site, t, args, len(targets))...)
		}
	}
	return ends
}

func (b *builder) callSeen(c cursor, f *Frame, site ssa.CallInstruction, t target, args []ssa.Value, choices int) []cursor {
	w := b.program.weights[t.fn]
	isRoot := b.thread != f.Thread
	followed := (f.depth < b.maxDepth || t.fn.Parent() != nil && f.depth < 2*b.maxDepth) && f.running(t.fn) == nil && choices <= maxTargets
	switch {
	case followed && (isRoot || w >= concurrent || w == guarding && !b.sketching && b.guardDepth(f) < maxGuardDepth || code.IsLoopBody(t.fn)):
	case w >= concurrent:
		if f.running(t.fn) == nil {
			b.cutOff = append(b.cutOff, t.fn)
		}
		return []cursor{b.emit(c, f, site, Hidden, nil)}
	case w == inert:
		return []cursor{c}
	default:
		return []cursor{b.emit(c, f, site, Call, receiver(site.Common()))}
	}
	frame := f.child(site, t, args)
	frame.Once = t.once
	if isRoot && b.thread.Frame == nil {
		b.thread.Frame = frame
	}
	ends := slices.Clone(b.enter(frame, c))
	if !code.IsLoopBody(t.fn) && b.program.Code.Summary(site.Common()).Effect != known.Repeat {
		for i := range ends {
			ends[i].facts = f.received(ends[i].facts, frame)
		}
	}
	return ends
}

func (b *builder) guardDepth(f *Frame) int {
	depth := 0
	for ; f != nil && !b.program.Concurrent(f.Func); f = f.Caller {
		depth++
	}
	return depth
}

func receiver(call *ssa.CallCommon) ssa.Value {
	if callee := code.Callee(call); callee != nil && callee.Signature().Recv() != nil && len(code.Args(call)) > 0 {
		return code.Args(call)[0]
	}
	return nil
}

// callUnseen lays out a call of code in another package: what its summary says, and the functions passed to it.
func (b *builder) callUnseen(c cursor, f *Frame, site ssa.CallInstruction, args []ssa.Value) []cursor {
	if args == nil {
		return []cursor{b.emit(c, f, site, Call, nil)}
	}
	for i, arg := range args {
		if !code.IsFunc(arg.Type()) {
			continue
		}
		targets := f.functions(f.Resolve(arg), 0)
		if len(targets) == 1 && b.program.Concurrent(targets[0].fn) {
			c = b.spawn(c, f, site, Callback, i+1, func(c cursor) []cursor { return b.dispatch(c, f, site, targets, nil) })
		}
	}
	c = b.emit(c, f, site, Call, receiver(site.Common()))
	summary := b.program.Code.Summary(site.Common())
	for _, send := range summary.Sends {
		op, _ := b.op(f, site, Send, send.Param)
		op.Object = f.Resolve(args[send.Param])
		if c = b.pass(c, op); send.Repeats {
			link(c.at, c.at)
		}
	}
	for _, param := range summary.Closes {
		op, _ := b.op(f, site, Close, param)
		op.Object = f.Resolve(args[param])
		c = b.pass(c, op)
	}
	return []cursor{c}
}

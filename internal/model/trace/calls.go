package trace

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// maxTargets bounds the possible callees of a call that is followed.
const maxTargets = 4

var effectKinds = map[known.Effect]Kind{
	known.Lock: Lock, known.ReadLock: Lock, known.Unlock: Unlock,
	known.Add: Add, known.Done: Done, known.Wait: Wait,
	known.AtomicStore: Store, known.AtomicUpdate: Store,
	known.MapLoad: Load, known.MapStore: Put, known.MapDelete: Delete,
}

// call lays out a call, whether it is plain, deferred or the body of a go statement.
func (b *builder) call(c cursor, f *Frame, site ssa.CallInstruction) []cursor {
	call := site.Common()
	if name := code.Builtin(call); name != "" {
		switch name {
		case "close":
			c = b.emit(c, f, site, Close, call.Args[0])
		case "delete", "clear":
			c = b.emit(c, f, site, Delete, call.Args[0])
		}
		return []cursor{c}
	}
	summary := b.program.Code.Summary(call)
	if kind, ok := effectKinds[summary.Effect]; ok && len(code.Args(call)) > 0 {
		c = b.emit(c, f, site, kind, code.Args(call)[0])
		switch kind {
		case Store:
			b.opAt[c.at].Value = code.AtomicValue(call)
		case Put:
			b.opAt[c.at].Value = call.Args[len(call.Args)-1]
		}
		return []cursor{c}
	}
	switch summary.Effect {
	case known.Opaque:
		targets := f.targets(call)
		if body := loopBody(call); body != nil && (len(targets) > 1 || !b.program.Concurrent(targets[0].fn)) {
			return b.callBack(c, f, site, known.Repeat, f.functions(f.Resolve(body), 0))
		}
		return b.dispatch(c, f, site, targets, code.Args(call))
	case known.Exit, known.Panic, known.Goexit:
		b.abort(c, f, site, summary.Effect)
		return nil
	case known.AtomicLoad:
		if site.Value() != nil && f.readsAhead(site.Value(), call.Args[0]) {
			c = b.emit(c, f, site, Load, call.Args[0])
		}
	case known.Limit:
		c = b.emit(c, f, site, Call, call.Args[0])
	case known.Sleep:
		c = b.emit(c, f, site, Sleep, nil)
	case known.Once, known.Go, known.Later, known.Repeat, known.MapRange:
		if fn := code.FuncArg(call); fn != nil {
			return b.callBack(c, f, site, summary.Effect, f.functions(f.Resolve(fn), 0))
		}
	default:
	}
	return []cursor{c}
}

// loopBody returns the body of the range-over-func loop that call runs, or nil.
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
		b.opAt[c.at].Object = f.Resolve(site.Common().Args[0])
		b.opAt[c.at].Child.Group = b.opAt[c.at].Object
		return []cursor{c}
	case known.Later:
		return []cursor{b.spawn(c, f, site, Timer, 0, body)}
	default:
		c = b.emit(c, f, site, Call, nil)
		return b.repeat(c, f, site, targets[0], body)
	}
}

// repeat lays out a body that runs any number of times. It ends the loop by returning false.
func (b *builder) repeat(c cursor, f *Frame, site ssa.CallInstruction, t target, body func(cursor) []cursor) []cursor {
	rounds := []cursor{b.pass(c, nil)}
	var ends []cursor
	for i := 0; i < len(rounds) && b.budget >= 0; i++ {
		ends = append(ends, rounds[i])
		for _, end := range body(rounds[i]) {
			result, decided := end.facts.get(f.findChild(site, t.fn), nil, 0)
			end.facts = end.facts.without(func(x fact) bool { return x.value == nil && x.deferred == nil })
			if decided && result == 0 {
				ends = append(ends, end)
				continue
			}
			end = b.emit(end, f, site, Sleep, nil)
			if len(rounds) >= maxVariants {
				end.facts = end.facts.forgotten()
			}
			if j := slices.IndexFunc(rounds, func(r cursor) bool { return slices.Equal(r.facts, end.facts) }); j >= 0 {
				b.link(end.at, rounds[j].at)
			} else {
				rounds = append(rounds, b.pass(end, nil))
			}
		}
	}
	if frame := f.findChild(site, t.fn); frame != nil {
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
	switch {
	case f.running(t.fn) == nil && choices <= maxTargets && (t.once != nil || b.follows(f, t.fn, args, isRoot)):
	case w >= concurrent:
		if f.running(t.fn) == nil {
			b.cutOff = append(b.cutOff, t.fn)
		}
		c = b.emit(c, f, site, Hidden, nil)
		b.opAt[c.at].callee = t.fn
		return []cursor{c}
	case w == inert:
		return []cursor{{c.at, f.foreseen(c.facts, site, t.fn)}}
	default:
		c = b.emit(c, f, site, Call, receiver(site.Common()))
		b.opAt[c.at].callee = t.fn
		return []cursor{{c.at, f.foreseen(c.facts, site, t.fn)}}
	}
	if t.once != nil {
		c = b.emit(c, f, site, Once, nil)
		b.opAt[c.at].Object, b.opAt[c.at].callee = t.once, t.fn
	}
	frame := f.child(site, t, args)
	if frame.Thread != nil && frame.Thread != b.thread { // one call is given the same callback twice
		frame = f.newChild(site, t, args)
	}
	frame.Once = t.once
	if isRoot && b.thread.Frame == nil {
		b.thread.Frame = frame
	}
	ends := slices.Clone(b.enter(frame, c))
	if effect := b.program.Code.Summary(site.Common()).Effect; (args != nil || !code.IsLoopBody(t.fn)) && effect != known.MapRange {
		for i := range ends {
			ends[i].facts = f.received(ends[i].facts, frame)
		}
	}
	return ends
}

func receiver(call *ssa.CallCommon) ssa.Value {
	if callee := code.Callee(call); callee != nil && callee.Signature().Recv() != nil && len(code.Args(call)) > 0 {
		return code.Args(call)[0]
	}
	return nil
}

// callUnseen lays out a call of unseen code, which may run the functions that it is given.
func (b *builder) callUnseen(c cursor, f *Frame, site ssa.CallInstruction, args []ssa.Value) []cursor {
	if args == nil {
		return []cursor{b.emit(c, f, site, Call, nil)}
	}
	var functions []*Object
	for _, arg := range args {
		switch arg.Type().Underlying().(type) {
		case *types.Basic, *types.Slice: // most arguments, and not worth resolving
		default:
			functions = append(functions, f.Resolve(arg).functions(maxLiteralDepth)...)
		}
	}
	for i, function := range functions {
		if targets := function.Frame.functions(function, 0); len(targets) == 1 && b.program.Concurrent(targets[0].fn) {
			c = b.spawn(c, f, site, Callback, i+1, func(c cursor) []cursor { return b.dispatch(c, f, site, targets, nil) })
		}
	}
	return []cursor{b.emit(c, f, site, Call, receiver(site.Common()))}
}

// maxLiteralDepth bounds the nesting of the struct literals in which callbacks are looked for.
const maxLiteralDepth = 2

// functions returns o if it is a function, or the functions in it if it is a literal of another package's struct.
func (o *Object) functions(depth int) []*Object {
	if code.IsFunc(o.Type()) {
		return []*Object{o}
	}
	fields, isStruct := o.Type().Underlying().(*types.Struct)
	if _, isLiteral := o.Root().Value.(*ssa.Alloc); !isStruct || !isLiteral || depth == 0 {
		return nil
	}
	var functions []*Object
	for field := range fields.Fields() {
		if isPart := code.IsFunc(field.Type()) || code.IsStruct(field.Type()); isPart && field.Pkg() != o.Frame.program.Code.Types {
			if part := o.Part(field.Origin()); part.Field == nil || code.IsStruct(part.Type()) {
				functions = append(functions, part.functions(depth-1)...)
			}
		}
	}
	return functions
}

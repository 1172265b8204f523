package trace

import (
	"cmp"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// maxVariants bounds the copies of one block or call that differ in what is known on arrival.
const maxVariants = 6

// A cursor is one way of arriving somewhere.
type cursor struct {
	at    node
	facts facts
}

// A builder lays out one entry and the threads that descend from it.
type builder struct {
	program *Program
	*draft
	plan
	budget int
	// abrupt holds the ends of the current thread that are not returns.
	abrupt  []cursor
	thread  *Thread
	waiting []func()
	frames  []*Frame
	runs    map[*Frame][]*run
	cutOff  []*ssa.Function
}

// A run is the layout of a frame under the facts with which it was entered.
type run struct {
	frame *Frame
	entry cursor
	exits []cursor
}

// An arrival is one variant of a block.
type arrival struct {
	cursor
	// earlier is the index of the variant before it, and variants counts them up to this one.
	earlier, variants int32
}

const noArrival = -1

func (b *builder) build(fn *ssa.Function) *Thread {
	b.runs = map[*Frame][]*run{}
	entry := &Thread{Frame: &Frame{Func: fn, program: b.program}}
	b.start(entry, entry.Frame, func(c cursor) []cursor { return b.enter(entry.Frame, c) })
	for i := 0; i < len(b.waiting) && b.budget >= 0; i++ {
		b.waiting[i]()
	}
	return entry
}

// start queues the layout of a thread, so that threads are built one at a time.
func (b *builder) start(t *Thread, from *Frame, body func(cursor) []cursor) {
	b.waiting = append(b.waiting, func() {
		b.thread, t.program, t.funcs = t, b.program, map[*ssa.Function]bool{}
		b.reset()
		b.abrupt = nil
		if ends := append(body(cursor{at: b.newNode(nil)}), b.abrupt...); len(ends) > 0 {
			exit := b.newNode(b.newOp(Exit, cmp.Or(t.Frame, from)))
			for _, c := range ends {
				b.link(c.at, exit)
			}
		}
		if b.budget >= 0 {
			t.graph = b.finish(len(t.Ops))
		}
	})
}

func (b *builder) newNode(op *Op) node {
	b.budget--
	return b.addNode(op)
}

func (b *builder) newOp(kind Kind, f *Frame) *Op {
	op := &Op{Kind: kind, Thread: b.thread, Frame: f, number: int32(len(b.thread.Ops))}
	b.thread.Ops = append(b.thread.Ops, op)
	return op
}

// op returns the current thread's operation for an instruction, and whether it is new.
func (b *builder) op(f *Frame, instr ssa.Instruction, kind Kind, index int) (op *Op, fresh bool) {
	if op := f.op(instr, kind, index); op != nil && op.Thread == b.thread {
		return op, false
	}
	op = b.newOp(kind, f)
	op.Instr, op.index = instr, int32(index)
	op.sibling, f.ops[instr.Block().Index] = f.ops[instr.Block().Index], op
	return op, true
}

func (b *builder) pass(c cursor, op *Op) cursor {
	n := b.newNode(op)
	b.link(c.at, n)
	return cursor{n, c.facts}
}

// emit adds an operation on operand, which may be nil.
func (b *builder) emit(c cursor, f *Frame, instr ssa.Instruction, kind Kind, operand ssa.Value) cursor {
	op, fresh := b.op(f, instr, kind, 0)
	if fresh && operand != nil {
		op.Object = f.Resolve(operand)
	}
	return b.pass(c, op)
}

// enter lays out a frame, and returns the ways out of it.
func (b *builder) enter(f *Frame, c cursor) []cursor {
	if f.Thread == nil {
		f.Thread, b.thread.funcs[f.Func] = b.thread, true
		b.frames, f.ops = append(b.frames, f), make([]*Op, len(f.Func.Blocks))
		b.addFrame(f)
	}
	if len(b.runs[f]) >= maxVariants {
		c.facts = c.facts.forgotten()
	}
	for _, r := range b.runs[f] {
		if slices.Equal(r.entry.facts, c.facts) {
			b.link(c.at, r.entry.at)
			return r.exits
		}
	}
	r := &run{frame: f, entry: b.pass(c, nil)}
	b.runs[f] = append(b.runs[f], r)
	for _, block := range f.Func.Blocks {
		b.latest[f.blockID(block)] = noArrival
	}
	first := len(b.arrivals)
	b.arrive(r, nil, f.Func.Blocks[0], r.entry)
	for i := first; i < len(b.arrivals) && b.budget >= 0; i++ {
		b.layBlock(r, b.arrivals[i].cursor)
	}
	b.arrivals, r.exits = slices.Delete(b.arrivals, first, len(b.arrivals)), b.merge(r.exits)
	return r.exits
}

// arrive follows the edge from one block to another.
func (b *builder) arrive(r *run, from, to *ssa.BasicBlock, c cursor) {
	start := b.variant(r.frame.blockID(to), r.frame.across(c.facts, from, to))
	b.link(c.at, start)
	if from != nil && to.Dominates(from) {
		b.markBackEdge(c.at, start)
	}
}

// variant returns the node at which a block starts under some facts. A new one is queued to be laid out.
func (b *builder) variant(block blockID, fs facts) node {
	latest, variants := b.latest[block], int32(0)
	if latest != noArrival {
		variants = b.arrivals[latest].variants
	}
	if variants >= maxVariants {
		fs = fs.forgotten()
	}
	for i := latest; i != noArrival; i = b.arrivals[i].earlier {
		if slices.Equal(b.arrivals[i].facts, fs) {
			return b.arrivals[i].at
		}
	}
	start := b.newNode(nil)
	b.blockAt[start], b.latest[block] = block, int32(len(b.arrivals))
	b.arrivals = append(b.arrivals, arrival{cursor{start, fs}, latest, variants + 1})
	return start
}

// merge joins the cursors that know the same facts.
func (b *builder) merge(cursors []cursor) []cursor {
	if len(cursors) < 2 {
		return cursors
	}
	var merged []cursor
	for _, c := range cursors {
		same := func(other cursor) bool { return slices.Equal(other.facts, c.facts) }
		if len(merged) >= 2*maxVariants && !slices.ContainsFunc(merged, same) {
			c.facts = c.facts.forgotten()
		}
		if i := slices.IndexFunc(merged, same); i >= 0 {
			b.link(c.at, merged[i].at)
		} else {
			merged = append(merged, b.pass(c, nil))
		}
	}
	return merged
}

func (b *builder) layBlock(r *run, start cursor) {
	cursors := []cursor{start}
	for _, instr := range r.frame.Func.Blocks[b.blockAt[start.at]-r.frame.firstBlock].Instrs {
		if _, isDeferred := instr.(*ssa.Defer); b.marks[instr] && !isDeferred {
			for i, c := range cursors {
				cursors[i] = b.emit(c, r.frame, instr, Mark, nil)
			}
		}
		switch instr.(type) {
		case *ssa.Select, *ssa.Call, *ssa.RunDefers, *ssa.If, *ssa.Jump, *ssa.Return, *ssa.Panic:
			if len(cursors) == 1 { // the common case needs no new list
				cursors = b.merge(b.fork(r, instr, cursors[0]))
				break
			}
			var next []cursor
			for _, c := range cursors {
				next = append(next, b.fork(r, instr, c)...)
			}
			cursors = b.merge(next)
		default:
			for i, c := range cursors {
				cursors[i] = b.step(r.frame, instr, c)
			}
		}
		if b.budget < 0 {
			return
		}
	}
}

// step lays out an instruction that has one way out.
func (b *builder) step(f *Frame, instr ssa.Instruction, c cursor) cursor {
	switch instr := instr.(type) {
	case *ssa.MakeChan:
		return b.emit(c, f, instr, Make, instr)
	case *ssa.Send:
		c = b.emit(c, f, instr, Send, instr.Chan)
		b.opAt[c.at].Value = instr.X
	case *ssa.Store:
		c.facts = f.stored(c.facts, instr.Addr, instr.Val)
		if isStateWrite(instr) || f.rewrites(instr) {
			c = b.emit(c, f, instr, Store, instr.Addr)
			b.opAt[c.at].Value = instr.Val
		}
	case *ssa.MapUpdate:
		if m := f.Resolve(instr.Map); m.IsVariable() || len(m.Origins()) > 0 {
			c = b.emit(c, f, instr, Put, instr.Map)
			b.opAt[c.at].Value = instr.Value
		}
	case *ssa.Lookup, *ssa.Next:
		if from := code.TakenFrom(code.ValueOf(instr)); f.Resolve(from).Field != nil && len(f.Resolve(from).Writes().Entries) > 0 {
			c = b.emit(c, f, instr, Load, from)
		}
	case *ssa.Go:
		return b.spawn(c, f, instr, Goroutine, 0, func(c cursor) []cursor { return b.call(c, f, instr) })
	case *ssa.Defer:
		c = b.emit(c, f, instr, Defer, nil)
		c.facts = c.facts.deferring(f, instr)
	case *ssa.UnOp:
		if instr.Op == token.ARROW {
			return b.emit(c, f, instr, Recv, instr.X)
		}
		c.facts = f.computed(c.facts, instr)
		if instr.Op == token.MUL && f.readsAhead(instr, instr.X) {
			c = b.emit(c, f, instr, Load, instr.X)
		}
	case *ssa.Alloc:
		c.facts = f.declared(c.facts, instr)
	}
	return c
}

// fork lays out an instruction that has any number of ways out.
func (b *builder) fork(r *run, instr ssa.Instruction, c cursor) []cursor {
	f := r.frame
	switch instr := instr.(type) {
	case *ssa.Select:
		return b.choose(c, f, instr)
	case *ssa.Call:
		return b.call(c, f, instr)
	case *ssa.RunDefers:
		return b.unwind(b.leave(c, f, instr), f)
	case *ssa.If:
		b.branch(r, instr, c)
	case *ssa.Jump:
		b.arrive(r, instr.Block(), instr.Block().Succs[0], c)
	case *ssa.Return:
		if !slices.ContainsFunc(instr.Block().Instrs, isRunDefers) {
			c = b.leave(c, f, instr)
		}
		// A defer in a range-over-func body has no RunDefers of its own.
		for _, c := range b.unwind(c, f) {
			r.exits = append(r.exits, cursor{c.at, f.returning(c.facts, instr)})
		}
	case *ssa.Panic:
		b.abort(c, f, instr, known.Panic)
	}
	return nil
}

// abort lays out a call that does not return. The thread ends in order if that is what the call is for, or if it recovers.
func (b *builder) abort(c cursor, f *Frame, instr ssa.Instruction, effect known.Effect) {
	root := b.thread.Frame
	if root == nil || !instr.Pos().IsValid() || effect == known.Exit || effect == known.Panic && !b.program.Code.Recovers(root.Func) {
		b.emit(c, f, instr, Halt, nil)
		return
	}
	b.abrupt = append(b.abrupt, b.unwind(b.emit(c, f, instr, Return, nil), root)...)
}

func isRunDefers(instr ssa.Instruction) bool {
	_, ok := instr.(*ssa.RunDefers)
	return ok
}

func (b *builder) leave(c cursor, f *Frame, instr ssa.Instruction) cursor {
	instrs := instr.Block().Instrs
	return b.emit(c, f, instrs[len(instrs)-1], Return, nil)
}

// unwind runs the calls that f has deferred.
func (b *builder) unwind(c cursor, f *Frame) []cursor {
	last, rest, ok := c.facts.lastDeferred(f)
	if !ok || b.budget < 0 {
		return []cursor{c}
	}
	var ends []cursor
	if b.marks[last.deferred] {
		c = b.emit(c, last.frame, last.deferred, Mark, nil)
	}
	for _, next := range b.merge(b.call(cursor{c.at, rest}, last.frame, last.deferred)) {
		ends = append(ends, b.unwind(next, f)...)
	}
	return ends
}

func (b *builder) choose(c cursor, f *Frame, instr *ssa.Select) []cursor {
	sel, fresh := b.op(f, instr, Select, 0)
	if fresh {
		for i, state := range instr.States {
			kind := Recv
			if state.Send != nil {
				kind = Send
			}
			arm, _ := b.op(f, instr, kind, i)
			arm.Select, arm.Object, arm.Value = sel, f.Resolve(state.Chan), state.Send
			sel.Cases = append(sel.Cases, arm)
		}
		if !instr.Blocking {
			arm, _ := b.op(f, instr, Default, -1)
			arm.Select = sel
			sel.Cases = append(sel.Cases, arm)
		}
	}
	c = b.pass(c, sel)
	var taken []cursor
	for _, arm := range sel.Cases {
		next := b.pass(c, arm)
		next.facts = f.learn(next.facts, code.Result(instr, 0), value(arm.index))
		taken = append(taken, next)
	}
	return taken
}

func (b *builder) branch(r *run, instr *ssa.If, c cursor) {
	f := r.frame
	for side, succ := range instr.Block().Succs {
		assumed, possible := f.assume(c.facts, instr.Cond, side == 0)
		if !possible {
			continue
		}
		next := cursor{c.at, assumed}
		if !dispatchesSelect(instr) {
			op, fresh := b.op(f, instr, Branch, side)
			if fresh {
				op.Cond = &Cond{op: op}
			}
			_, decided := f.eval(c.facts, instr.Cond)
			op.Cond.open = op.Cond.open || !decided
			next = b.pass(next, op)
		}
		b.arrive(r, instr.Block(), succ, next)
	}
}

// dispatchesSelect reports whether branch only jumps to the arm that a select has chosen.
func dispatchesSelect(branch *ssa.If) bool {
	subject, _, _ := code.Compared(branch.Cond)
	return isSelectIndex(subject)
}

func isSelectIndex(v ssa.Value) bool {
	extract, ok := v.(*ssa.Extract)
	if ok {
		_, ok = extract.Tuple.(*ssa.Select)
	}
	return ok && extract.Index == 0
}

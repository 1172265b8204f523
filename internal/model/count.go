package model

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// A Count is a number that may depend on the program's data: N plus its Terms.
type Count struct {
	N     int64
	Terms []Term
	// Unbounded is set if the count has no limit that can be named.
	Unbounded bool
}

// A Term is an integer, or the length of a collection.
type Term struct {
	Object *trace.Object
	Length bool
}

// IsConstant reports whether the count is just N.
func (c Count) IsConstant() bool { return !c.Unbounded && len(c.Terms) == 0 }

// IsZero reports whether the count is the constant zero.
func (c Count) IsZero() bool { return c.IsConstant() && c.N == 0 }

// IsVast reports whether the count is a capacity so large that it is meant as unbounded.
func (c Count) IsVast() bool { return c.N > 10_000 }

// Equals reports whether two counts are known to be the same.
func (c Count) Equals(d Count) bool {
	return !c.Unbounded && !d.Unbounded && c.N == d.N && slices.Equal(c.Terms, d.Terms)
}

// Plus returns the sum of two counts.
func (c Count) Plus(d Count) Count {
	return Count{c.N + d.N, slices.Concat(c.Terms, d.Terms), c.Unbounded || d.Unbounded}
}

// maxRepeatedTerms bounds the constant by which a term is multiplied.
const maxRepeatedTerms = 8

// Times returns the product of two counts.
func (c Count) Times(d Count) Count {
	if d.IsConstant() {
		c, d = d, c
	}
	switch {
	case c.IsZero() || d.IsZero():
		return Count{}
	case d.IsConstant():
		return Count{N: c.N * d.N}
	case !c.IsConstant() || c.N < 0 || c.N > maxRepeatedTerms:
		return Count{Unbounded: true}
	}
	return Count{c.N * d.N, slices.Repeat(d.Terms, int(c.N)), d.Unbounded}
}

// Exceeds reports whether c can be shown to be more than limit for some data.
// A limit with a term that c lacks may have been chosen to be enough.
func (c Count) Exceeds(limit Count) bool {
	rest, hasAll := c.termsBeyond(limit)
	if !hasAll {
		return false
	}
	if len(limit.Terms) > 0 && (len(rest) > 0 || c.Unbounded) || limit.Unbounded {
		return false
	}
	return c.Unbounded || len(rest) > 0 || c.N > limit.N
}

// termsBeyond returns the terms of c that are left when those of d are taken away, and whether c has all of those.
func (c Count) termsBeyond(d Count) (rest []Term, hasAll bool) {
	rest = slices.Clone(c.Terms)
	for _, term := range d.Terms {
		i := slices.Index(rest, term)
		if i < 0 {
			return nil, false
		}
		rest = slices.Delete(rest, i, i+1)
	}
	return rest, true
}

func larger(a, b Count) Count {
	if b.Unbounded || !a.Unbounded && (len(b.Terms) > len(a.Terms) || len(b.Terms) == len(a.Terms) && b.N > a.N) {
		return b
	}
	return a
}

// maxOperators bounds the depth of the sums that are taken apart.
const maxOperators = 6

// Evaluate returns the value of an integer.
func Evaluate(o *trace.Object) Count { return evaluateTo(o, maxOperators) }

func evaluateTo(o *trace.Object, depth int) Count {
	if n, ok := code.Number(o.Value); ok {
		return Count{N: n}
	}
	if o.IsZeroField() {
		return Count{}
	}
	if given := o.Literal(); given != nil && depth > 0 {
		return evaluateTo(given, depth-1)
	}
	operand := func(v ssa.Value) Count { return evaluateTo(o.Frame.Resolve(v), depth-1) }
	switch v := o.Value.(type) {
	case *ssa.Global: // a private setting that nothing changes
		if n, ok := code.Number(o.Writes().OnlyInitializer()); ok && !v.Object().Exported() {
			return Count{N: n}
		}
	case *ssa.Convert:
		if depth > 0 {
			return operand(v.X)
		}
	case *ssa.BinOp:
		if n, ok := code.Number(v.Y); ok && v.Op == token.SUB && depth > 0 {
			return operand(v.X).Plus(Count{N: -n})
		}
		if v.Op == token.MUL && depth > 0 && (operand(v.X).IsConstant() || operand(v.Y).IsConstant()) {
			return operand(v.X).Times(operand(v.Y))
		}
		if v.Op == token.ADD && depth > 0 {
			return operand(v.X).Plus(operand(v.Y))
		}
	case *ssa.Call:
		if code.Builtin(v.Common()) == "len" {
			return lengthOf(o.Frame.Resolve(v.Call.Args[0]))
		}
	}
	return Count{Terms: []Term{{Object: o}}}
}

func lengthOf(o *trace.Object) Count {
	if slice, ok := o.Value.(*ssa.Slice); ok && slice.Low == nil && slice.High == nil {
		if pointee := code.Pointee(slice.X.Type()); pointee != nil {
			if array, ok := pointee.Underlying().(*types.Array); ok {
				return Count{N: array.Len()}
			}
		}
	}
	return Count{Terms: []Term{{o, true}}}
}

// Capacity returns the size of a channel's buffer. It is unbounded if that is not known.
func (m *Model) Capacity(ch *trace.Object) Count {
	var capacity Count
	sources := ch.Sources()
	for _, source := range sources {
		made, ok := source.Value.(*ssa.MakeChan)
		if !ok {
			return Count{Unbounded: true}
		}
		capacity = larger(capacity, Evaluate(source.Frame.Resolve(made.Size)))
	}
	capacity.Unbounded = capacity.Unbounded || len(sources) == 0 || len(sources) < len(ch.Origins())
	return capacity
}

// IsBuffered reports whether a channel is made with a buffer somewhere in sight, even if others may supply one too.
func (m *Model) IsBuffered(ch *trace.Object) bool {
	return slices.ContainsFunc(ch.Sources(), func(source *trace.Object) bool {
		made, ok := source.Value.(*ssa.MakeChan)
		return ok && !Evaluate(source.Frame.Resolve(made.Size)).IsZero()
	})
}

// Trips returns how often a loop goes round, at most.
func Trips(loop trace.Loop) Count {
	bound, offset := loop.Trips()
	if bound == nil {
		return Count{Unbounded: true}
	}
	if !code.IsFlag(bound.Type()) {
		return lengthOf(loop.Frame.Resolve(bound))
	}
	return Evaluate(loop.Frame.Resolve(bound)).Plus(Count{N: offset})
}

// Rounds returns how often op's own thread can run it in a row during the life of o, with no rest in between.
func (m *Model) Rounds(op *trace.Op, o *trace.Object, rest trace.Match) Count {
	rounds := Count{N: 1}
	if !(trace.Path{From: op, Keep: o, Avoid: rest}).Reaches(op) {
		return rounds
	}
	loops := Filter(op.Loops(), func(loop trace.Loop) bool { return !loop.Renews(o) })
	for _, loop := range loops {
		rounds = rounds.Times(Trips(loop))
	}
	for f := range op.Sites() {
		rounds.Unbounded = rounds.Unbounded || f.Repeats
	}
	return rounds
}

// Tally returns how many of ops t and its descendants can run during the life of o,
// with no rest in between. A guard that may let only one of them through is taken to do so.
func (m *Model) Tally(t *trace.Thread, ops []*trace.Op, o *trace.Object, rest trace.Match) Count {
	guarded := Filter(ops, func(op *trace.Op) bool { return op.Thread.Within(t) && m.MayRunOnce(op) })
	isGuarded := Among(guarded)
	total := m.tally(t, Filter(ops, func(op *trace.Op) bool { return !isGuarded(op) }), o, rest)
	return larger(total, Count{N: int64(min(len(guarded), 1))})
}

// MayRunOnce reports whether a Once, or a flag that its thread sets, may keep op from running again.
func (m *Model) MayRunOnce(op *trace.Op) bool {
	for f := range op.Sites() {
		if f.Once != nil {
			return true
		}
	}
	return slices.ContainsFunc(m.Guards(op), func(guard *trace.Op) bool {
		if findsCount(guard) {
			return true
		}
		// A test for a panic stands in for what the panic has skipped, and one of the length finds room.
		return guard.DependsOn(trace.History) && guard.DependsOn(trace.Outcome) || guard.DependsOn(trace.State) && slices.ContainsFunc(guard.Cond.Reads(), func(read *trace.Object) bool {
			return code.IsFlag(read.Type()) && m.Changes(op.Thread, read)
		})
	})
}

// tally finds the heaviest chain of operations and spawns that one path through t can pass.
func (m *Model) tally(t *trace.Thread, ops []*trace.Op, o *trace.Object, rest trace.Match) Count {
	var links []*trace.Op
	for _, op := range ops {
		link := op
		if op.Thread != t {
			link = op.Thread.SpawnIn(t)
		}
		if link != nil && !slices.Contains(links, link) {
			links = append(links, link)
		}
	}
	isLink := Among(links)
	heaviest := map[*trace.Op]Count{}
	var chain func(*trace.Op) Count
	chain = func(link *trace.Op) Count {
		if weight, ok := heaviest[link]; ok {
			return weight
		}
		heaviest[link] = Count{} // a cycle adds nothing that Rounds does not count
		weight := m.Rounds(link, o, rest)
		if link.Child != nil {
			if link.Child.Role != trace.Goroutine || m.MayRunOnce(link) {
				weight = Count{N: 1}
			}
			weight = weight.Times(m.tally(link.Child, ops, o, rest))
		}
		var tail Count
		for _, next := range (trace.Path{From: link, Keep: o, Avoid: Either(rest, isLink)}).All(isLink) {
			if next.Choice() != link.Choice() && !sharesLoop(link, next, o) {
				tail = larger(tail, chain(next))
			}
		}
		heaviest[link] = weight.Plus(tail)
		return heaviest[link]
	}
	var total Count
	for _, link := range links {
		total = larger(total, chain(link))
	}
	return total
}

// sharesLoop reports whether a and b are in one loop, where they may be alternatives in each round.
func sharesLoop(a, b *trace.Op, o *trace.Object) bool {
	return slices.ContainsFunc(a.Loops(), func(loop trace.Loop) bool { return !loop.Renews(o) && loop.Has(b) })
}

// Multiple reports whether several runs of t can see the same o.
func (m *Model) Multiple(t *trace.Thread, o *trace.Object) bool {
	frame, _ := o.Definition()
	for ; t.Spawn != nil && t != frame.Thread; t = t.Parent() {
		if (trace.Path{From: t.Spawn, Keep: o}).Reaches(t.Spawn) {
			return true
		}
	}
	return false
}

// findsCount reports whether guard finds the counter of its loop at one value, which it has in one round only.
func findsCount(guard *trace.Op) bool {
	if !guard.DependsOn(trace.Counter) || !guard.Cond.Holds() {
		return false
	}
	compare, ok := guard.Cond.Operand().(*ssa.BinOp)
	if !ok || compare.Op != token.EQL {
		return false
	}
	_, isCounter := compare.X.(*ssa.Phi)
	return isCounter
}

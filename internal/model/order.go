package model

import (
	"cmp"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// An Order says how two operations on one object stand in time.
type Order uint8

// The orders.
const (
	Parallel  Order = iota // nothing in sight keeps either from coming first, or from coming again after the other
	Before                 // the first is over for good when the second begins
	After                  // the second is over for good when the first begins
	Exclusive              // one run of their entry does not lead to both
)

var (
	programOrder  = verdict.Safe.Reason("program-order", "{who} is done with it by then")
	joined        = verdict.Safe.Reason("joined", "{who} waits for the other side first")
	differentWays = verdict.Safe.Reason("different-paths", "no path leads to both")
	oppositeTests = verdict.Safe.Reason("opposite-tests", "the two are on opposite sides of the same test")
	underOnce     = verdict.Safe.Reason("under-once", "both run under {name}")
)

// Order is happens-before: by program order, by the start of a goroutine, by a join, and by a Once or a test that
// lets only one of the two happen. What flags and locks rule out is a matter for Reaches.
func (m *Model) Order(a, b *trace.Op) (Order, Evidence) {
	if why := m.Excludes(a, b); why.Found() {
		return Exclusive, why
	}
	if why := m.Precedes(a, b); why.Found() {
		return Before, why
	}
	if why := m.Precedes(b, a); why.Found() {
		return After, why
	}
	return Parallel, Evidence{}
}

// Excludes is the part of Order that finds two operations Exclusive.
func (m *Model) Excludes(a, b *trace.Op) Evidence {
	// A Once that each goroutine declares for itself keeps nobody out.
	if once := a.Once(); once != nil && (a != b || once.Maker() != a.Thread) && (SameVariable(once, b.Once()) || once.MayBe(b.Once())) {
		if isSameRun := a != b && onceFrame(a) == onceFrame(b); !isSameRun {
			return Evidence{underOnce, a.Thread.Find(trace.Does(trace.Once, once))}
		}
	}
	if a.Thread.Root() != b.Thread.Root() || a == b {
		return Evidence{}
	}
	x, y := fork(a, b)
	if x != y && !(trace.Path{From: x, Keep: keptBy(a, b)}).Reaches(y) && !(trace.Path{From: y, Keep: keptBy(a, b)}).Reaches(x) {
		return Evidence{differentWays, b}
	}
	if premise := oppositePremise(a, b); premise != nil {
		return Evidence{oppositeTests, premise}
	}
	return Evidence{}
}

func onceFrame(op *trace.Op) *trace.Frame {
	f := op.Frame
	for f != nil && f.Once == nil {
		f = f.Caller
	}
	return f
}

// keptBy returns the object that must stay the same between two operations, or nil if they know it in different ways.
func keptBy(a, b *trace.Op) *trace.Object {
	if a.Object == b.Object {
		return a.Object
	}
	return nil
}

// fork returns the operations of one thread that are, or that start the threads of, two operations under one entry.
func fork(a, b *trace.Op) (x, y *trace.Op) {
	common := a.Thread
	for !b.Thread.Within(common) {
		common = common.Parent()
	}
	return a.In(common), b.In(common)
}

// oppositePremise returns a test of unchanging values that lets a happen only if another keeps b from it; or nil.
func oppositePremise(a, b *trace.Op) *trace.Op {
	premises := func(op *trace.Op) []*trace.Op {
		return Filter(op.Conditions(), func(cond *trace.Op) bool {
			return cond.Kind == trace.Branch && !cond.DependsOn(trace.State) && len(cond.Loops()) == 0 && op.AlwaysAfter(cond.Is)
		})
	}
	others := premises(b)
	return First(premises(a), func(x *trace.Op) bool {
		return slices.ContainsFunc(others, func(y *trace.Op) bool { return x.Cond.Contradicts(y.Cond) })
	})
}

// Precedes is the part of Order that finds a Before b: it is over for good, or will never begin, when b happens.
func (m *Model) Precedes(a, b *trace.Op) Evidence {
	// b's thread is a's, or a's starts it.
	if link := b.In(a.Thread); link != nil {
		if link != a && !(trace.Path{From: link, Keep: a.Object}).Reaches(a) && (a.Object == nil || !m.Multiple(a.Thread, a.Object)) {
			return Evidence{programOrder, a}
		}
		if a.Thread == b.Thread && (a.Object == nil || !m.Multiple(a.Thread, a.Object)) {
			return Evidence{}
		}
	}
	joins := m.Joins(a)
	// Taking its one value shows a send to be over.
	if a.Kind == trace.Send && a.Thread.Root() == b.Thread.Root() && !(trace.Path{From: a, Keep: a.Object}).Reaches(a) {
		joins = Either(joins, func(op *trace.Op) bool { return op.Kind == trace.Recv && op.Object.MayBe(a.Object) })
	}
	for link := range b.Chain() {
		spawn := a.Thread.SpawnIn(link.Thread)
		if spawn == link {
			break
		}
		path := trace.Path{From: spawn, Thread: link.Thread, Until: link}
		if spawn != nil {
			if (trace.Path{From: link, Keep: a.Object}).Reaches(spawn) && !(trace.Path{From: spawn}).Reaches(link) {
				break // a's thread starts afterwards
			}
			path.Keep = a.Object
		}
		if earlier := link.Before(joins, nil); (len(earlier) > 0 || spawn != nil) && !m.Avoiding(path, joins, a).Reaches(link) {
			return Evidence{joined, cmp.Or(earlier...)}
		}
		if spawn != nil || link.Thread == a.Thread {
			break
		}
	}
	return Evidence{}
}

// CanFireBefore reports whether signal can be closed or cancelled while op has yet to complete.
func (m *Model) CanFireBefore(signal *trace.Object, op *trace.Op) bool {
	return m.FiresByItself(signal) || slices.ContainsFunc(m.Releases(signal), func(release *trace.Op) bool {
		// The copy in op's own thread shows the order.
		isCopy := release.Thread.Root() != op.Thread.Root() && op.Thread.Has(release.IsCopy)
		return release.Kind != trace.Send && !isCopy && !m.Precedes(op, release).Found()
	})
}

package model

import (
	"cmp"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// A protocol is the life of one owner as a small state machine, cut down to what bears on two operations.
// Its state is the flags, Onces and locks that guard them, and which channel their field holds.
// Its steps are the operations on those, in the owner's methods and goroutines.
type protocol struct {
	m             *Model
	first, second *trace.Op
	// onChannel is set if first closes a channel, and second counts only on that same one.
	onChannel bool
	// apart is set if one call of an entry cannot lead to the two in this order.
	apart bool
	scope scope
	// entries are those that callers may call, in any order; threads are theirs, as far as they have steps.
	entries, threads []*trace.Thread
	variables        []*trace.Object
	// cell is the index of the variable that holds the channel, or -1 if that is always the same.
	cell int
	// steps gives the variable that each operation of the slice acts on, or -1.
	steps map[*trace.Op]int
	// reads lists the steps whose result is used by a later one.
	reads []*trace.Op
	edges map[trace.Point][]edge
	// beforeSecond matches the steps from which second can be reached. It is nil until it is needed.
	beforeSecond trace.Match
	// unknown is a guard that the search cannot evaluate, and so has not passed.
	unknown *trace.Op
}

// A scope says how much a slice keeps. A narrower one is tried when the search is too large.
type scope uint8

const (
	wholeScope scope = iota
	ownerScope       // only the two operations' own threads, and the variables of their owner
	nearScope        // of those, only the variables that are tested close to them
)

// The bounds of a protocol.
const (
	maxVariables = 12
	maxReads     = 6
	maxThreads   = 12
	maxHelpers   = 3 // entries that take part only because they write a variable
)

// A Witness is a run in which one operation happens and then the other.
type Witness struct {
	// Calls lists the entries that are called, in order.
	Calls []*trace.Thread
	// Overlap is set if one of the calls has to begin before another has returned.
	Overlap bool
	// Steps lists the tests, writes and spawns on the way, and the first operation, in order.
	Steps []*trace.Op
	// Check is a test of the state that the second operation's thread passes on its way there, or nil.
	Check *trace.Op
	// Raced is set if the first operation happens between Check and the second.
	Raced bool
}

var ruledOut = verdict.Safe.Reason("ruled-out-by-state", "the flags, locks and Onces of its owner allow no sequence of calls that gets there")

// ReachesAfter searches for a run in which second happens after first. They may be one operation.
// It knows nothing of joins, so ask Order first. Without a witness it returns the reason.
func (m *Model) ReachesAfter(first, second *trace.Op) (*Witness, Evidence) {
	return (&protocol{m: m, first: first, second: second}).solve()
}

// search is ReachesAfter for a close, and a later operation on the same channel. They may have to be in different calls.
func (m *Model) search(closing, op *trace.Op, apart bool) (*Witness, Evidence) {
	return (&protocol{m: m, first: closing, second: op, onChannel: true, apart: apart}).solve()
}

func (p *protocol) solve() (*Witness, Evidence) {
	for p.scope = range nearScope + 1 {
		fresh := *p
		if witness, why := fresh.try(); why.Reason != overBudget {
			return witness, why
		}
	}
	p.m.program.Limit = "the owner has too many states"
	return nil, Evidence{overBudget, nil}
}

func (p *protocol) try() (*Witness, Evidence) {
	p.cell, p.steps, p.edges = -1, map[*trace.Op]int{}, map[trace.Point][]edge{}
	for _, op := range []*trace.Op{p.first, p.second} {
		if cell := CellOf(op.Object); cell != nil && p.onChannel && cell.Writes().Aliased {
			return nil, Evidence{Guarded, nil}
		}
	}
	if p.onChannel {
		if test := cmp.Or(testOfTimer(p.first.Thread, p.second.Thread), testOfTimer(p.second.Thread, p.first.Thread)); test != nil {
			return nil, Evidence{Guarded, test}
		}
	}
	if !p.slice() {
		return nil, Evidence{overBudget, nil}
	}
	for _, overlap := range []bool{false, true} {
		if witness, isOver := p.search(overlap); witness != nil {
			return witness, Evidence{}
		} else if !isOver {
			return nil, Evidence{overBudget, nil}
		}
	}
	if p.unknown != nil {
		return nil, Evidence{Guarded, p.unknown}
	}
	return nil, Evidence{ruledOut, First(p.second.Conditions(), p.has)}
}

func (p *protocol) has(op *trace.Op) bool {
	_, ok := p.steps[op]
	return ok
}

// slice picks the variables, threads and steps. It reports false if they are too many.
func (p *protocol) slice() bool {
	p.enter(p.first.Thread.Root())
	p.enter(p.second.Thread.Root())
	for _, op := range []*trace.Op{p.first, p.second} {
		if cell := CellOf(op.Object); cell != nil && p.onChannel {
			p.cell = p.variable(cell)
		}
	}
	p.include(p.first, -1)
	p.include(p.second, -1)
	// Writes bring their own guards, and those bring more variables.
	for done := 0; done < len(p.variables) && p.fits(); {
		done = len(p.variables)
		p.includeWrites()
		if p.onChannel && p.scope == wholeScope && p.enlistHelpers() {
			p.includeWrites()
		}
	}
	p.includeLocks()
	return p.fits()
}

func (p *protocol) fits() bool {
	return len(p.variables) <= maxVariables && len(p.threads) <= maxThreads && len(p.reads) <= maxReads
}

func (p *protocol) enter(entry *trace.Thread) {
	if !slices.Contains(p.entries, entry) {
		p.entries = append(p.entries, entry)
	}
}

// CellOf returns the variable on the way to a channel whose content can be replaced: its field, the field of its struct,
// or the collection that it is in. It is nil if there is none.
func CellOf(o *trace.Object) *trace.Object {
	for ; o != nil; o = o.Owner {
		if from := o.Collection(); from != nil {
			if from.IsVariable() {
				return from
			}
			return nil
		}
		writes := o.Writes()
		if o.IsVariable() && !code.IsStruct(o.Type()) && len(writes.Later) > 0 && writes.OnlyInitializer() == nil {
			return o
		}
	}
	return nil
}

// find returns the index of a variable, or -1.
func (p *protocol) find(o *trace.Object) int {
	return slices.IndexFunc(p.variables, func(variable *trace.Object) bool {
		return SameVariable(variable, o) || o != nil && o.Field == nil && o.Maker() == nil && !o.IsVariable() && variable.MayBe(o)
	})
}

func (p *protocol) variable(o *trace.Object) int {
	if p.find(o) < 0 {
		p.variables = append(p.variables, o)
	}
	return p.find(o)
}

// include makes op a step, with all that decides whether it is reached.
func (p *protocol) include(op *trace.Op, variable int) {
	if p.has(op) || !p.fits() {
		return
	}
	p.steps[op] = variable
	if !slices.Contains(p.threads, op.Thread) {
		p.threads = append(p.threads, op.Thread)
	}
	if source := p.sourceOf(op); source != nil && !slices.Contains(p.reads, source) && p.find(source.Object) >= 0 {
		p.reads = append(p.reads, source)
		p.include(source, p.find(source.Object))
	}
	if op.Kind == trace.Branch || op.Kind == trace.Default {
		return // what it controls brings the conditions
	}
	for _, cond := range op.Conditions() {
		if p.scope == wholeScope || p.leadsToGoal(op) || isTransition(op, cond) {
			for _, alternative := range cond.Alternatives() {
				p.includeCondition(alternative)
			}
		}
	}
	for f := range op.Sites() {
		if f.Once != nil && (p.scope == wholeScope || p.leadsToGoal(op)) {
			p.includeOnce(f)
		}
	}
	if op.Thread.Spawn != nil {
		p.include(op.Thread.Spawn, -1)
	}
}

// isTransition reports whether cond tests the variable that op writes. Without it, a state machine could go from any state to any other.
func isTransition(op, cond *trace.Op) bool {
	return trace.IsWrite(op) && cond.Kind == trace.Branch && SameVariable(cond.Cond.Subject(), op.Object)
}

// leadsToGoal reports whether op is one of the two operations, or starts the thread of one.
func (p *protocol) leadsToGoal(op *trace.Op) bool {
	return p.first.In(op.Thread) == op || p.second.In(op.Thread) == op
}

// isLeftOut reports whether the scope does without what a condition reads.
func (p *protocol) isLeftOut(cond *trace.Op) bool {
	if p.scope == wholeScope || len(cond.Cond.Reads()) == 0 || p.isBeside(cond) {
		return false
	}
	home := cmp.Or(p.second.Object, p.first.Object)
	return !slices.ContainsFunc(cond.Cond.Reads(), func(read *trace.Object) bool {
		isOwners := home != nil && read.Field != nil && (home.Field == nil || p.m.Flow.Owner(read.Field) == p.m.Flow.Owner(home.Field))
		return p.find(read) >= 0 || isOwners && p.scope == ownerScope
	})
}

// isBeside reports whether cond is in the function of one of the two operations, or in a helper that this calls.
func (p *protocol) isBeside(cond *trace.Op) bool {
	return slices.ContainsFunc([]*trace.Op{p.first, p.second}, func(op *trace.Op) bool {
		return cond.Frame.Func == op.Frame.Func || cond.Frame.Caller == op.Frame && p.scope == ownerScope
	})
}

func (p *protocol) includeCondition(cond *trace.Op) {
	if cond.Kind != trace.Branch {
		p.includeChoice(cond)
		return
	}
	if isLoopTest(cond) {
		return
	}
	if p.isLeftOut(cond) {
		if slices.ContainsFunc(cond.Cond.Reads(), p.isWritten) {
			p.steps[cond] = outer
		}
		return
	}
	variable := -1
	for _, read := range cond.Cond.Reads() {
		if cond.Cond.Context() == read && p.isOwnSignal(read) {
			variable = p.signal(read)
		} else if p.find(read) >= 0 || p.isWritten(read) {
			variable = p.variable(read)
		}
	}
	if p.isOpaque(cond) {
		p.steps[cond] = opaque
		if p.isCommon(cond) || p.goesStale(cond) {
			p.steps[cond] = premise
		} else if p.isOneSided(cond) {
			p.steps[cond] = oneSided
		}
	} else if variable >= 0 {
		p.include(cond, variable)
		if cond.Opposite() != nil {
			p.include(cond.Opposite(), variable)
		}
	}
}

// includeChoice adds the signals on which it depends that a select takes this arm.
func (p *protocol) includeChoice(cond *trace.Op) {
	for _, c := range cond.Choice().Cases {
		if c.Kind == trace.Recv && p.isOwnSignal(c.Object) && cond.Select != nil {
			p.include(c, p.signal(c.Object))
		}
	}
	if probed := p.m.Probed(cond); probed != nil && p.isOwnSignal(probed) {
		p.include(cond, p.signal(probed))
	} else if takesToken(cond) || probed != nil && !p.m.IsSignal(probed) {
		p.steps[cond] = opaque
	}
}

// The values of steps that are not variables.
const (
	opaque     = -2 // a related condition that cannot be evaluated
	channel    = -3 // a look at the channel itself
	premise    = -4 // an opaque condition that can be passed once, before anything has happened
	outer      = -5 // a test of what the scope leaves out, which a sender and its closer can pass until the close
	unfollowed = -6 // a call that can write variables, and was not laid out
	oneSided   = -7 // an opaque condition that can be passed until the first operation has happened
)

// isCommon reports whether cond decides if the two operations are reached at all, and not which of them is.
func (p *protocol) isCommon(cond *trace.Op) bool {
	return All([]*trace.Op{p.first, p.second}, func(op *trace.Op) bool {
		link := op.In(cond.Thread)
		return link != nil && slices.Contains(link.Conditions(), cond)
	})
}

// isOneSided reports whether cond decides if the thread of one operation is started, while nothing like it stands before the other.
// It takes two conditions to agree on which of the two happens.
func (p *protocol) isOneSided(cond *trace.Op) bool {
	isOpaque := func(other *trace.Op) bool {
		return other.Kind == trace.Branch && p.isOpaque(other) && !p.isCommon(other) && !isLoopTest(other)
	}
	isFree := func(op *trace.Op) bool {
		return All(slices.Collect(op.Chain()), func(link *trace.Op) bool { return !slices.ContainsFunc(link.Conditions(), isOpaque) })
	}
	if p.second.Kind != trace.Send || cond.Thread == p.first.Thread || cond.Thread == p.second.Thread {
		return false
	}
	return isFree(p.first) || isFree(p.second)
}

// goesStale reports whether cond only reads variables on the way to the second operation, so that the first may come just after it.
func (p *protocol) goesStale(cond *trace.Op) bool {
	return cond.Thread == p.second.Thread && cond.Thread != p.first.Thread && len(cond.Cond.Asks()) == 0 &&
		!cond.DependsOn(trace.Counter|trace.History|trace.Message) && slices.Contains(p.second.Conditions(), cond)
}

// takesToken reports whether cond is a try at a channel of tokens, which may succeed just once.
func takesToken(cond *trace.Op) bool {
	return !cond.Blocks() && cond.Object != nil && code.IsSignal(cond.Object.Type()) && len(cond.Object.Origins().Senders()) > 0
}

// isOpaque reports whether a condition is related to the two operations by something other than a variable.
func (p *protocol) isOpaque(cond *trace.Op) bool {
	if cond.DependsOn(trace.Counter|trace.History) || slices.ContainsFunc(cond.Cond.Reads(), func(read *trace.Object) bool {
		return !read.IsVariable() && cond.Cond.Context() != read || read.Writes().Aliased && p.isWritten(read)
	}) {
		return true
	}
	other := p.first.Thread
	if cond.Thread == other {
		other = p.second.Thread
	}
	return p.m.readsMarkOf(cond, other) || slices.ContainsFunc(cond.Cond.Asks(), func(asked *trace.Object) bool { return tells(other, asked, cond) })
}

// isWritten reports whether one of the two operations' own entries can change a variable, or both depend on it.
// Any other can be whatever it takes.
func (p *protocol) isWritten(variable *trace.Object) bool {
	isTestedBy := func(op *trace.Op) bool {
		return slices.ContainsFunc(op.Conditions(), func(cond *trace.Op) bool {
			return cond.Kind == trace.Branch && SameVariable(cond.Cond.Subject(), variable)
		})
	}
	changes := func(op *trace.Op) bool {
		return p.m.Changes(op.Thread.Root(), variable) || p.m.Changes(op.Thread, variable)
	}
	return changes(p.first) || changes(p.second) ||
		p.first != p.second && isTestedBy(p.first) && isTestedBy(p.second)
}

// isOwnSignal reports whether o is the channel, or another signal that one of the two operations' own entries gives.
func (p *protocol) isOwnSignal(o *trace.Object) bool {
	return p.isChannel(o) || p.m.IsSignal(o) && slices.ContainsFunc(p.m.Releases(o), func(release *trace.Op) bool {
		return release.Thread.Root() == p.first.Thread.Root() || release.Thread.Root() == p.second.Thread.Root()
	})
}

func (p *protocol) isChannel(o *trace.Object) bool {
	return p.onChannel && (o.MayBe(p.first.Object) || o.MayBe(p.second.Object))
}

func (p *protocol) signal(o *trace.Object) int {
	if p.isChannel(o) {
		return channel
	}
	if i := slices.IndexFunc(p.variables, o.MayBe); i >= 0 {
		return i
	}
	return p.variable(o)
}

func (p *protocol) includeOnce(f *trace.Frame) {
	for _, op := range f.Thread.Ops {
		isEntry := op.Kind == trace.Once && op.Frame == f.Caller && op.Instr == ssa.Instruction(f.Site)
		if isEntry || f.Returns(op) {
			p.include(op, p.variable(f.Once))
		}
	}
}

// includeWrites adds what the entries do to the variables and to the channel.
func (p *protocol) includeWrites() {
	var writes []ssa.Instruction
	for _, variable := range p.variables {
		writes = append(writes, variable.Writes().Instrs()...)
	}
	for _, entry := range p.entries {
		for t := range entry.Family() {
			if p.scope != wholeScope && p.first.In(t) == nil && p.second.In(t) == nil {
				continue
			}
			for _, op := range t.Ops {
				switch {
				case trace.IsWrite(op) && p.find(op.Object) >= 0:
					p.include(op, p.find(op.Object))
				case op.Kind == trace.Once && p.find(op.Object) >= 0:
					p.includeOnce(op.Frame.Callee(op))
				case op.Kind == trace.Close || op.Kind == trace.Cancel:
					p.includeSignal(op)
				case slices.Contains(p.threads, t) && !p.has(op) && op.MayRun(writes):
					p.steps[op] = unfollowed
				}
			}
		}
	}
}

func (p *protocol) includeSignal(op *trace.Op) {
	if p.isChannel(op.Object) {
		return
	}
	for i, variable := range p.variables {
		if i != p.cell && p.m.IsSignal(variable) && p.m.Ends(op.Object, variable) {
			p.include(op, i)
		}
	}
}

// enlistHelpers adds the other methods that write a variable, such as the Start that undoes a Stop. It reports whether there are any.
func (p *protocol) enlistHelpers() bool {
	before := len(p.entries)
	for _, variable := range p.variables {
		for _, write := range p.m.callableWrites(variable.Variable()) {
			if len(p.entries) < 2+maxHelpers && !p.writesAlike(write) {
				p.enter(write.Thread.Root())
			}
		}
	}
	return len(p.entries) > before
}

// writesAlike reports whether an entry that takes part already gives the same variable the same constant.
func (p *protocol) writesAlike(write *trace.Op) bool {
	isAlike := func(op *trace.Op) bool {
		return trace.IsWrite(op) && op.Object.Variable() == write.Object.Variable() && changeOf(op) == changeOf(write)
	}
	for _, entry := range p.entries {
		for t := range entry.Family() {
			if t.Has(isAlike) {
				return true
			}
		}
	}
	return false
}

// isCallable reports whether unseen code can call an entry as it is laid out, with no lock or check around it.
func (m *Model) isCallable(entry *trace.Thread) bool { return !entry.Cut && !m.isUncalled(entry) }

// includeLocks adds the locks that are held at some step: the critical sections with a step in them, and the empty ones, which are barriers.
func (p *protocol) includeLocks() {
	isLock := make([]bool, maxVariables+1)
	for _, t := range p.threads {
		for _, op := range Filter(t.Ops, p.has) {
			for _, lock := range op.Held() {
				isLock[min(p.variable(lock.Object), maxVariables)] = true
			}
		}
	}
	sections := map[*trace.Op]int{}
	for _, t := range p.threads {
		for _, lock := range Filter(t.Ops, trace.OfKind(trace.Lock)) {
			i := p.find(lock.Object)
			if i < 0 || i >= maxVariables || !isLock[i] {
				continue
			}
			unlocks := func(op *trace.Op) bool { return op.Kind == trace.Unlock && p.find(op.Object) == i }
			section := trace.Path{From: lock, Avoid: unlocks}
			isWork := func(op *trace.Op) bool { return !unlocks(op) && op.Kind != trace.Defer && op.Kind != trace.Return }
			if section.Meets(p.has) || !section.Meets(isWork) {
				for _, op := range append(section.All(unlocks), lock) {
					sections[op] = i
				}
			}
		}
	}
	maps.Copy(p.steps, sections)
}

// sourceOf returns the earlier step from which op has the value that it tests, or the channel that it uses; or nil.
func (p *protocol) sourceOf(op *trace.Op) *trace.Op {
	if op.Kind == trace.Branch {
		return op.Frame.Load(op.Cond.Operand())
	}
	if op.Channel() == nil || p.cell < 0 || !p.isChannel(op.Object) {
		return nil
	}
	if CellOf(op.Object) != nil {
		return op.Frame.Load(op.Channel())
	}
	// The channel is known as it was made, and the cell is given it.
	for link := range op.Chain() {
		if store := link.Thread.Find(func(store *trace.Op) bool {
			return trace.IsWrite(store) && store.Value != nil && p.find(store.Object) == p.cell && store.Frame.Resolve(store.Value) == op.Object
		}); store != nil {
			return store
		}
	}
	return nil
}

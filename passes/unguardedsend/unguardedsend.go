package unguardedsend

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/rule"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

//go:embed doc.go
var source string

// Rule is the unguardedsend rule.
var Rule = rule.Rule{Name: "unguardedsend", Source: source, Check: check}

var (
	strandedSend = verdict.Default.Reason("stranded", "")

	endsWithProcess = verdict.Strict.Reason("ends-with-process", "the process ends soon after {who} leaves")
	needsFullBuffer = verdict.Strict.Reason("needs-full-buffer", "it takes enough sends to fill the buffer after the reader has left")
	needsLateSender = verdict.Strict.Reason("needs-late-sender", "it needs a caller to call {who} after the reader has left")

	neverBlocks = verdict.Safe.Reason("never-blocks", "the select has a default case")
	hasWayOut   = verdict.Safe.Reason("has-way-out", "the select can also leave on {name}")
	endsOnClose = verdict.Safe.Reason("ends-on-close", "{name} gets closed, so that the send panics and does not block")
)

func check(m *model.Model) []verdict.Verdict {
	return m.Judge(m.Ops(trace.Send), func(send *trace.Op) verdict.Verdict { return judge(m, send) })
}

func judge(m *model.Model, send *trace.Op) verdict.Verdict {
	if !send.Blocks() {
		return m.Spare(neverBlocks, send)
	}
	if escape := model.First(send.OtherCases(), func(c *trace.Op) bool { return !isDoubtful(m, c) }); escape != nil {
		return m.Spare(hasWayOut, escape)
	}
	s, why := m.Stranded(send)
	if s == nil {
		return verdict.Gravest(handedOut(m, send), m.SpareFor(why))
	}
	if escape := model.First(send.OtherCases(), func(c *trace.Op) bool { return !isUseless(m, c, s) }); escape != nil {
		return m.Spare(hasWayOut, escape)
	}
	clashes, _ := m.Clashes(send)
	if slices.ContainsFunc(clashes, func(c model.Clash) bool { return m.IsInevitable(send, c) }) || m.Recovers(send) && len(m.On(send.Object, trace.Close)) > 0 {
		return m.Spare(endsOnClose, send)
	}
	v := m.Demote(stranded(m, s), dependsOn(m, s))
	if v.Harm == verdict.Leak && send.Thread.Spawn != nil && (len(s.Exits) == 0 || s.Exits[0].Owns) {
		return m.RateLeak(v, send.Thread.Spawn, true)
	}
	return v
}

// stranded reports a send whose readers can all leave.
func stranded(m *model.Model, s *model.Stranding) verdict.Verdict {
	send, name := s.Send, m.Name(s.Send)
	v := verdict.Verdict{
		Reason:  strandedSend,
		Harm:    harm(m, s),
		Message: fmt.Sprintf("send on %s can block forever: %s", name, cause(m, s)),
		Steps:   []verdict.Step{m.Made(s.Channel, name+" is made "+describeBuffer(s.Capacity)), m.Started(send.Thread)},
		Advice:  "select on a signal that fires when the reader leaves",
		Fix:     fixStranded(m, s),
	}
	switch {
	case readersClose(s):
		v.Message = fmt.Sprintf("send on %s can panic: %s, and closes it", name, cause(m, s))
		v.Harm, v.Advice, v.Fix = verdict.Panic, "leave "+name+" open, and "+v.Advice, nil
	case send.Select != nil:
		v.Message = fmt.Sprintf("send on %s can outlast its reader: %s, and the select waits for %s instead", name, cause(m, s), m.Name(send.OtherCases()[0]))
	case !m.MostSends(send.Object).Unbounded:
		v.Advice = "give " + name + " a slot for every send, or " + v.Advice
	}
	for _, exit := range s.Exits {
		if exit.Waits {
			v.Steps = append(v.Steps, m.Step(exit.Branch, leaver(m, s, exit)+" waits here before it reads"))
		} else {
			v.Steps = append(v.Steps, m.Step(cmp.Or(exit.Return, exit.Branch), leaver(m, s, exit)+" stops reading here"))
		}
	}
	return v
}

// firstRead returns the first receive of the reader that takes exit, or nil.
func firstRead(s *model.Stranding, exit model.ReaderExit) *trace.Op {
	return model.First(s.Readers, func(read *trace.Op) bool { return read.Thread == exit.Branch.Thread })
}

// leaver names the function that gives up reading. A helper that only fails, or only does the receive, is not it.
func leaver(m *model.Model, s *model.Stranding, exit model.ReaderExit) string {
	read := firstRead(s, exit)
	for f := range exit.Branch.Sites() {
		if read == nil || f == exit.Branch.Frame && read.Frame.Within(f) {
			break
		}
		if read.Frame.Within(f) && f.Func.Parent() == nil && f.Func.Object() != nil && !code.IsForeign(f.Func) {
			return f.Func.Name()
		}
	}
	return m.Who(exit.Branch)
}

// readersClose reports whether every reader closes the channel as it leaves.
func readersClose(s *model.Stranding) bool {
	return len(s.Exits) > 0 && model.All(s.Exits, func(exit model.ReaderExit) bool {
		read := firstRead(s, exit)
		return !exit.Waits && read != nil && (trace.Path{From: exit.Branch}).Meets(trace.Does(trace.Close, read.Object))
	})
}

// harm tells a goroutine that is merely left behind from a caller, or a goroutine that one waits for.
func harm(m *model.Model, s *model.Stranding) verdict.Harm {
	joins := m.Joins(s.Send)
	isAwaited := slices.ContainsFunc(s.Exits, func(exit model.ReaderExit) bool {
		return exit.Waits || (trace.Path{From: exit.Branch}).Meets(func(op *trace.Op) bool { return op.Kind == trace.Wait && joins(op) })
	})
	if s.Send.Thread.Role == trace.Entry && !s.Send.Thread.IsCallback() || isAwaited {
		return verdict.Hang
	}
	return verdict.Leak
}

// dependsOn returns what a stranding needs besides the code in sight, if anything.
func dependsOn(m *model.Model, s *model.Stranding) model.Evidence {
	send := s.Send
	if exit := model.First(s.Exits, func(exit model.ReaderExit) bool { return !exit.Waits && m.EndsProcess(exit.Branch) }); exit.Branch != nil {
		return model.Evidence{Reason: endsWithProcess, At: exit.Branch}
	}
	if send.Thread.IsCallback() && !s.Capacity.IsZero() && !model.IsCalledAgain(send.Thread) {
		return model.Evidence{Reason: needsFullBuffer}
	}
	isOwn := func(exit model.ReaderExit) bool { return exit.Owns }
	isNear := func(exit model.ReaderExit) bool { return exit.Owns || exit.Branch.Thread.Root() == send.Thread.Root() }
	if len(s.Exits) == 0 || slices.ContainsFunc(s.Exits, isOwn) && model.All(s.Exits, isNear) {
		return model.Evidence{}
	}
	if s.Capacity.N > 1 || !s.Capacity.IsConstant() && send.Object.Maker() == nil {
		return model.Evidence{Reason: needsFullBuffer, At: send}
	}
	startsReaders := model.All(s.Readers, func(reader *trace.Op) bool { return reader.Thread.Within(send.Thread) })
	readersDie := model.All(s.Exits, func(exit model.ReaderExit) bool { return model.DiesSilently(exit.Branch) })
	if runsByItself(send) || startsReaders || readersDie || overlapsStop(m, s) || s.Capacity.IsZero() && guardedSibling(m, s) != nil {
		return model.Evidence{}
	}
	return model.Evidence{Reason: needsLateSender, At: send}
}

// guardedSibling returns a case with which another send to the same loop gives up, and so shows that late senders are expected; or nil.
func guardedSibling(m *model.Model, s *model.Stranding) *trace.Op {
	for _, inbox := range slices.Concat(s.Readers[:1], s.Readers[0].OtherCases()) {
		if inbox.Kind != trace.Recv || m.IsSignal(inbox.Object) {
			continue
		}
		for _, other := range m.On(inbox.Object, trace.Send) {
			if escape := model.First(other.OtherCases(), m.WaitsForSignal); escape != nil {
				return escape
			}
		}
	}
	return nil
}

// overlapsStop reports whether a method hands work to a loop that the type's own stop method ends at any time.
func overlapsStop(m *model.Model, s *model.Stranding) bool {
	send := s.Send
	if !s.Capacity.IsZero() || !send.Object.IsOwned() || m.IsStop(send.Thread.Frame.Func) {
		return false
	}
	return model.All(s.Exits, func(exit model.ReaderExit) bool {
		isFired := m.WaitsForSignal(exit.Branch) && len(exit.Branch.Object.Origins().Closers()) > 0
		return isFired && m.StopMethod(model.ThreadOwner(exit.Branch.Thread)) != nil
	})
}

// runsByItself reports whether no caller decides when send happens: it is in the background, or in an endless loop.
func runsByItself(send *trace.Op) bool {
	for link := range send.Chain() {
		if link.Thread.Role == trace.Goroutine || link.Thread.Role == trace.Timer {
			return true
		}
	}
	return slices.ContainsFunc(send.Loops(), func(loop trace.Loop) bool {
		return send.Thread.Has(func(op *trace.Op) bool {
			return op.Kind == trace.Select && op.Blocks() && loop.Has(op) && op != send.Select
		})
	})
}

func cause(m *model.Model, s *model.Stranding) string {
	if len(s.Exits) == 0 {
		return "nothing receives from it"
	}
	exit := s.Exits[0]
	switch who := leaver(m, s, exit); {
	case exit.Waits:
		return who + " waits for the sender before it receives"
	case slices.Contains(s.Readers, exit.Branch):
		return who + " receives fewer values than are sent"
	case exit.Done == 0 && len(s.Readers[0].Loops()) == 0:
		return who + " returns" + m.Occasion(exit.Branch) + " without receiving"
	default:
		return who + " stops receiving" + m.Occasion(exit.Branch)
	}
}

func describeBuffer(capacity model.Count) string {
	switch {
	case capacity.IsZero():
		return "without a buffer"
	case capacity.IsConstant():
		return fmt.Sprintf("with a buffer of %d", capacity.N)
	}
	return "with too small a buffer"
}

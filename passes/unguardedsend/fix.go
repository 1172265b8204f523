package unguardedsend

import (
	"cmp"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

func fixStranded(m *model.Model, s *model.Stranding) *verdict.Fix {
	return cmp.Or(fixBuffer(m, s), fixSelect(m, s), fixOwnArm(m, s.Send, sharedWatch(m, s)))
}

// fixBuffer gives a slot for every send to each channel on which the send can be stranded.
func fixBuffer(m *model.Model, s *model.Stranding) *verdict.Fix {
	e := edit.New(m, s.Send.Pos())
	var gifts []string
	assumption := edit.Safe
	for _, made := range strandedChannels(m, s.Send) {
		size := sizeFor(m, made)
		if size == "" {
			return nil
		}
		e.Resize(made, mostSends(m, made))
		gifts = append(gifts, cmp.Or(m.ChannelName(made.Object), "the channel")+" a buffer of "+size)
		for _, copied := range m.Copies(made) {
			assumption = cmp.Or(assumption, bufferAssumes(m, copied))
		}
	}
	return e.Fix("give "+strings.Join(gifts, " and "), assumption)
}

// strandedChannels returns one make for each channel on which a copy of send is stranded,
// or nil if a buffer cannot cure one of them.
func strandedChannels(m *model.Model, send *trace.Op) []*trace.Op {
	var makes []*trace.Op
	for _, copied := range m.Copies(send) {
		s, _ := m.Stranded(copied)
		if s == nil {
			continue
		}
		made := m.SoleMake(copied.Object)
		if made == nil || len(s.Readers) == 0 {
			return nil // unseen code may send too, or a buffer would hide that every value is lost
		}
		if !slices.ContainsFunc(makes, made.IsCopy) {
			makes = append(makes, made)
		}
	}
	return makes
}

// sizeFor returns the words for a buffer that suits every caller of a make, or "".
func sizeFor(m *model.Model, made *trace.Op) string {
	var sizes []string
	for _, copied := range m.Copies(made) {
		if !model.All(m.On(copied.Object, trace.Send), func(send *trace.Op) bool { return mayRunAhead(m, send) }) {
			return ""
		}
		sizes = append(sizes, edit.New(m, made.Pos()).Resize(copied, mostSends(m, copied)))
	}
	if len(slices.Compact(sizes)) != 1 {
		return ""
	}
	return sizes[0]
}

// maxSafeSlots is the largest constant size whose memory nobody will miss.
const maxSafeSlots = 1024

// bufferAssumes returns what a buffer for every send rests on. It is safe if each send is its goroutine's last act:
// a reader cannot tell a value in the buffer from a sender that waits, and nobody can tell that the sender has gone.
func bufferAssumes(m *model.Model, made *trace.Op) string {
	ch := made.Object
	count := mostSends(m, made)
	switch {
	case !model.All(m.On(ch, trace.Send), m.IsLastAct):
		return "the sender may go on before its value is read, and also if it never is"
	case !m.IsOnlyUsedInSight(ch):
		return "nothing else depends on the size of the buffer"
	case count.N > maxSafeSlots || !model.All(count.Terms, isInMemory):
		return "a buffer of that size is never too large to allocate"
	}
	return edit.Safe
}

// isInMemory reports whether a term is the length of something that takes up room already.
func isInMemory(term model.Term) bool {
	list, isList := term.Object.Type().Underlying().(*types.Slice)
	return term.Length && (!isList || !code.IsEmpty(list.Elem()))
}

// mayRunAhead reports whether it is harmless for send to complete before its value is read.
func mayRunAhead(m *model.Model, send *trace.Op) bool {
	switch {
	case send.Select != nil:
		return false // its other arms, which may clean up, would no longer run
	case m.IsLastAct(send):
		return m.ClosesAfter(send)
	case code.IsSignal(send.Object.Type()) &&
		(trace.Path{From: send}).Meets(func(op *trace.Op) bool { return isBlindWork(m, op) }):
		return false // the send may be a gate, past which work must not go once the reader has left
	case send.Thread.Role == trace.Entry && send.Object.Maker() != nil,
		slices.ContainsFunc(m.Near(send, trace.Recv), func(reader *trace.Op) bool {
			return reader.Thread.Within(send.Thread)
		}):
		return false // a command to a worker: the sender may count on its having been taken
	}
	return m.ClosesAfter(send) && !m.NeedsHandshake(send)
}

// isBlindWork reports whether op is a call that is not told of a cancellation, and is no mere cleanup.
func isBlindWork(m *model.Model, op *trace.Op) bool {
	return op.Kind == trace.Call && !op.Deferred() && m.SignalArg(op) == nil && len(op.Loops()) == 0
}

func mostSends(m *model.Model, made *trace.Op) model.Count {
	count := m.MostSends(made.Object)
	if count.Unbounded && isAnsweredOnce(m, made) {
		return model.Count{N: 1}
	}
	return count
}

// isAnsweredOnce reports whether the channel is sent off in one request, whose receiver sends on it once.
func isAnsweredOnce(m *model.Model, made *trace.Op) bool {
	sends := m.On(made.Object, trace.Send)
	return len(sends) > 0 && model.All(sends, func(send *trace.Op) bool {
		receipt := receiptOf(send)
		if receipt == nil || m.SoleMake(receipt.Object) == nil {
			return false
		}
		requests := m.On(receipt.Object, trace.Send)
		isFresh := func(request *trace.Op) bool { return !request.Thread.Within(receipt.Thread) }
		return model.All(requests, isFresh) && isOne(m.MostRuns(made.Thread, requests, made.Object)) &&
			isOne(m.MostRuns(receipt.Thread, sends, receipt.Frame.Resolve(receipt.Received())))
	})
}

func isOne(count model.Count) bool { return count.IsConstant() && count.N == 1 }

// receiptOf returns the receive that brings the channel of send, bare or in a message; or nil.
func receiptOf(send *trace.Op) *trace.Op {
	message := send.Object.Root()
	if _, isParam := message.Value.(*ssa.Parameter); isParam || message.Frame.Thread == nil {
		return nil
	}
	return message.Frame.Thread.Find(func(op *trace.Op) bool {
		return op.Kind == trace.Recv && op.Received() != nil && op.Frame.Resolve(op.Received()) == message
	})
}

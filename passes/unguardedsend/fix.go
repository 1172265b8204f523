package unguardedsend

import (
	"cmp"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/verdict"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

func fixStranded(m *model.Model, s *model.Stranding) *verdict.Fix {
	return cmp.Or(fixBuffer(m, s), fixSelect(m, s))
}

// fixBuffer gives the channel a slot for every send.
func fixBuffer(m *model.Model, s *model.Stranding) *verdict.Fix {
	made := m.SoleMake(s.Send.Object)
	if made == nil {
		return nil // unseen code may send too
	}
	if len(s.Readers) == 0 {
		return nil // a buffer would hide that the values are lost
	}
	var size string
	var e *edit.Editor
	for _, copied := range m.Copies(made) {
		e = edit.New(m, s.Send.Pos())
		previous := size
		if size = e.Resize(copied, mostSends(m, copied)); size == "" || previous != "" && size != previous {
			return nil // no one size is known to suit every caller
		}
		if !model.All(m.On(copied.Object, trace.Send), func(send *trace.Op) bool { return mayRunAhead(m, send) }) {
			return nil
		}
	}
	return e.Fix("give " + cmp.Or(m.ChannelName(made.Object), "the channel") + " a buffer of " + size)
}

// mayRunAhead reports whether it is harmless for send to complete before its value is read.
func mayRunAhead(m *model.Model, send *trace.Op) bool {
	switch {
	case send.Select != nil:
		return false // its other arms, which may clean up, would no longer run
	case code.IsSignal(send.Object.Type()) && (trace.Path{From: send}).Meets(func(op *trace.Op) bool { return isBlindWork(m, op) }):
		return false // the send may be a gate, past which work must not go once the reader has left
	case send.Thread.Role == trace.Entry && send.Object.Maker() != nil,
		slices.ContainsFunc(m.Near(send, trace.Recv), func(reader *trace.Op) bool { return reader.Thread.Within(send.Thread) }):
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

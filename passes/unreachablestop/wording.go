package unreachablestop

import (
	"cmp"
	"fmt"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// started is a leak, as this rule puts it in words and fixes it.
type started struct{ model.Leak }

func (s started) describe(m *model.Model) verdict.Verdict {
	what, stop := s.what(m), s.stop(m)
	v := verdict.Verdict{Reason: servesNobody}
	switch s.Cause {
	case model.Endless:
		v.Message, v.Advice = s.endless(m)
	case model.Outlasted:
		v.Message = what + " runs until a signal that outlasts many starts, so each start leaks one"
		v.Advice = "give each start its own cancel function, and call the old one first; or start it only once"
		v.Fix = s.fixDropped(m)
	case model.Dropped:
		v = s.dropped(m)
	case model.Skipped:
		v = s.skipped(m)
	case model.Kept:
		v.Message = fmt.Sprintf("%s leaks: it is kept in %s and never stopped", what, s.Field.Name())
		v.Steps = []verdict.Step{{Pos: s.Field.Pos(), Text: "nothing stops what is in " + s.Field.Name()}}
		if stops := s.RestartStops; len(stops) > 0 {
			v.Message = fmt.Sprintf("%s leaks: it is kept in %s and stopped only when it is replaced", what, s.Field.Name())
			v.Steps = []verdict.Step{{Pos: m.Start(stops[0].Pos()), Text: "this stops the old value, and never the last one"}}
		}
		v.Advice = "give its owner a way to " + stop
		if s.End != nil {
			v.Advice, v.Fix = stop+" in "+s.End.Name(), s.fixKept(m)
		}
	case model.Overwritten:
		v.Message = fmt.Sprintf("%s is overwritten without being stopped, so the goroutine of its old value leaks", s.Field.Name())
		v.Steps = []verdict.Step{{Pos: m.Start(s.Site.Pos()), Text: "the old value is started here"}}
		v.Advice, v.Fix = "stop the old value first", s.fixLost(m)
	case model.Removed:
		v.Message = fmt.Sprintf("what is in %s is removed without being stopped, so its goroutine leaks", s.Field.Name())
		v.Steps = []verdict.Step{{Pos: m.Start(s.Site.Pos()), Text: "it is started here"}}
		v.Reason, v.Advice, v.Fix = skipsStop, "stop it before it is removed", s.fixLost(m)
	case model.Awaited:
		wait := m.CallName(s.Wait.Pos())
		v.Message = fmt.Sprintf("%s is stopped only after %s, which waits for it and so blocks", what, wait)
		v.Steps = []verdict.Step{m.Step(s.Wait, wait+" waits here, and stops nothing")}
		v.Reason, v.Harm, v.Advice = skipsStop, verdict.Hang, stop+" first; deferred calls run in reverse order"
	case model.NoCause:
	}
	return v
}

func (s started) endless(m *model.Model) (message, advice string) {
	what := s.what(m)
	switch start, signal := s.Root().Start, s.Unsignalled; {
	case start != nil && start.Shared:
		return m.CallName(s.Site.Pos()) + " adds goroutines on each call, and nothing removes them", "do it once, behind a sync.Once or a flag"
	case signal == nil:
		return what + " has no way to stop, so it leaks", "give the goroutine a context or stop channel, or start it once"
	case m.ChannelName(signal) == "" || signal.Effect() == known.Background:
		return what + " runs until a signal that never comes, so it leaks", "give it a context or stop channel that ends, or start it once"
	case known.IsContext(signal.Type()):
		return fmt.Sprintf("%s runs until %s is cancelled, but nothing cancels it", what, m.ChannelName(signal)), "call its cancel function when the work is over"
	}
	name := m.ChannelName(s.Unsignalled)
	return fmt.Sprintf("%s runs until %s is closed, but nothing closes it", what, name), "close " + name + " when the work is over"
}

func (s started) dropped(m *model.Model) verdict.Verdict {
	what, stop := s.what(m), s.stop(m)
	v := verdict.Verdict{Reason: servesNobody, Message: what + " leaks: it is never stopped", Advice: stop + " when the work is over, with defer if that is here"}
	v.Steps = []verdict.Step{{Pos: s.Site.Parent().Pos(), Text: model.FuncName(s.Site.Parent()) + " neither stops it nor passes it on"}}
	if s.InUse {
		v.Advice = "keep the handle with what goes on using it, and " + stop + " when that ends"
	}
	if signal := s.Handle.Signal; signal != nil {
		v.Message = fmt.Sprintf("%s runs until %s, but nothing %s it", what, s.signalled(m), s.verb("closes", "cancels"))
		v.Steps = append(v.Steps, m.Made(signal, "it is made here"))
	}
	if !s.InUse {
		v.Fix = s.fixDropped(m)
	}
	return v
}

func (s started) skipped(m *model.Model) verdict.Verdict {
	what, stop, who := s.what(m), s.stop(m), model.FuncName(s.Site.Parent())
	first := s.Omissions[0]
	v := verdict.Verdict{Reason: skipsStop, Message: what + " leaks: it is not stopped on one path", Advice: stop + " before that return, or defer it"}
	switch {
	case first.Return == nil:
		v.Message, v.Advice = what+" leaks: it is not stopped on one way round the loop", stop+" before each continue"
		v.Steps = []verdict.Step{m.Step(first.Branch, "from here the loop starts another")}
		return v
	case s.Handle.Signal != nil:
		v.Message = fmt.Sprintf("%s runs until %s, but %s can return without %s it", what, s.signalled(m), who, s.verb("closing", "cancelling"))
	}
	v.Steps, v.Fix = []verdict.Step{m.Step(first.Return, who+" returns here, and leaves it running")}, s.fixSkipped(m)
	return v
}

// what names the work as its user knows it.
func (s started) what(m *model.Model) string {
	if s.Goroutine != nil {
		return m.ThreadName(s.Goroutine)
	}
	return "the goroutine of " + m.CallName(s.Site.Pos())
}

// stop returns the user's words for what would stop the work.
func (s started) stop(m *model.Model) string {
	switch h := s.Handle; {
	case h.Path == nil:
		return "stop it"
	case h.Signal != nil:
		return s.verb("close ", "cancel ") + cmp.Or(m.ObjectName(h.Signal), "it")
	case len(s.stops(m)) > 0:
		return "call " + s.stops(m)[0]
	case code.IsFunc(h.Type):
		return "call the returned function"
	}
	return "stop it"
}

func (s started) stops(m *model.Model) []string {
	return m.Flow.StopMethods(s.Handle.Type, s.Handle.Path)
}

func (s started) signalled(m *model.Model) string {
	return cmp.Or(m.ObjectName(s.Handle.Signal), s.verb("its stop channel", "its context")) + s.verb(" is closed", " is cancelled")
}

func (s started) verb(forChannel, forContext string) string {
	if known.IsContext(s.Handle.Signal.Type()) {
		return forContext
	}
	return forChannel
}

// origin returns the steps from the call down to where the work is first started.
func (s started) origin(m *model.Model) []verdict.Step {
	root := s.Work
	for root.Inner != nil && !code.IsForeign(root.Inner.Site.Parent()) {
		root = root.Inner
	}
	switch {
	case root.Start != nil && root.Start.Origin != "":
		return []verdict.Step{{Pos: m.Start(root.Site.Pos()), Text: m.CallName(root.Site.Pos()) + " starts it at " + root.Start.Origin}}
	case root != s.Work:
		return []verdict.Step{{Pos: m.Start(root.Site.Pos()), Text: model.FuncName(root.Site.Parent()) + " starts it here"}}
	}
	return nil
}

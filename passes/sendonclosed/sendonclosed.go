package sendonclosed

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
	"github.com/lifecyclelint/lifecyclelint/internal/rule"
)

//go:embed doc.go
var source string

// Rule is the sendonclosed rule.
var Rule = rule.Rule{Name: "sendonclosed", Source: source, Check: check}

func check(m *model.Model) []report.Finding {
	return m.Judge(m.Ops(trace.Send), func(send *trace.Op) *report.Finding {
		closes := m.Distinct(send, trace.Close)
		if len(closes) == 0 || m.Recovers(send) {
			return nil
		}
		var strict *report.Finding
		for _, closing := range closes {
			switch finding := race(m, send, closing); {
			case finding == nil:
			case !finding.Strict:
				finding.Fix = fix(m, send, closing)
				return finding
			default:
				strict = cmp.Or(strict, finding)
			}
		}
		return strict
	})
}

func race(m *model.Model, send, closing *trace.Op) *report.Finding {
	name := m.Name(send)
	finding := &report.Finding{
		Pos:    m.At(send),
		Steps:  []report.Step{m.Started(send.Thread), m.Step(closing, name+" is closed here")},
		Advice: "close the channel only after every sender has finished, or leave it open and signal the end on another one",
		Strict: m.InTest(send.Pos()),
	}
	if send.Thread == closing.Thread {
		finding.Message = fmt.Sprintf("send on %s can panic: it is already closed on one path to here", name)
		if send.Object != closing.Object || !follows(m, closing, send) {
			return nil
		}
		return finding
	}
	// Nothing is known of when unseen code runs a callback.
	isCallback := send.Thread.Role == trace.Callback || send.Thread.Role == trace.Entry && send.Thread.Frame.Func.Parent() != nil
	if isCallback || !isSameChannel(send, closing) || isOrdered(m, send, closing) || isLockedOut(m, send, closing) {
		return nil
	}
	finding.Message = fmt.Sprintf("send on %s can panic: %s closes it without waiting for the sender", name, m.Who(closing))
	switch check := earlyCheck(m, send, closing); {
	case check != nil:
		finding.Message = fmt.Sprintf("send on %s can panic: %s can close it between the check and the send", name, m.Who(closing))
		finding.Steps = append(finding.Steps, m.Step(check, "the check is made here, and no lock is held from here to the send"))
		finding.Advice = "hold a lock that the closer takes from the check to the send"
	case len(m.Guards(closing)) > 0 && !model.All(m.Guards(closing), isIdempotence(m)):
		return nil // it may count the senders
	case send.Thread.Role != trace.Goroutine && send.Thread.Role != trace.Timer && closing.Thread.SpawnIn(send.Thread) == nil:
		// An unseen caller may know not to send after it has stopped the owner, but not when the owner stops itself.
		finding.Strict = finding.Strict || closing.Thread.Role != trace.Goroutine || closing.Thread.Root() == send.Thread.Root() || len(closing.Loops()) == 0
	}
	return finding
}

func follows(m *model.Model, closing, send *trace.Op) bool {
	return (trace.Path{From: closing, Keep: send.Object, Avoid: func(op *trace.Op) bool {
		return op.Kind == trace.Branch && op.Test.Basis()&(trace.State|trace.Ending) != 0 || m.Probed(op) != nil
	}}).Reaches(send)
}

// isSameChannel reports whether the two operations are on one channel, or on one field of a type.
func isSameChannel(send, closing *trace.Op) bool {
	if send.Object == closing.Object {
		return true
	}
	onlySource := len(send.Object.Origins()) == 1 && len(closing.Object.Origins()) == 1
	isReachable := func(o *trace.Object) bool {
		_, isParam := o.Root().Value.(*ssa.Parameter)
		return o.Maker() != nil || o.Field != nil && isParam
	}
	return (onlySource || model.SameVariable(send.Object, closing.Object)) && isReachable(send.Object) && isReachable(closing.Object) && send.Thread.Root() != closing.Thread.Root()
}

// isOrdered reports whether the send is over, or will never begin, when the close happens.
func isOrdered(m *model.Model, send, closing *trace.Op) bool {
	// The closer is started by the sender, after its last send.
	if spawn := closing.Thread.SpawnIn(send.Thread); spawn != nil && !(trace.Path{From: spawn, Keep: send.Object}).Reaches(send) {
		return true
	}
	joins := m.Joins(send)
	// Taking a value may be the handshake that shows the send to be over.
	drains := func(op *trace.Op) bool { return op.Kind == trace.Recv && op.Object.MayBe(send.Object) }
	if !(trace.Path{From: send, Keep: send.Object}).Reaches(send) && send.Thread.Root() == closing.Thread.Root() {
		joins = model.Either(joins, drains)
	}
	for op := closing; op != nil; op = op.Thread.Spawn {
		spawn := send.Thread.SpawnIn(op.Thread)
		if spawn != nil && spawn != op && (trace.Path{From: op, Keep: send.Object}).Reaches(spawn) && !(trace.Path{From: spawn}).Reaches(op) {
			return false // the sender starts afterwards
		}
		path := trace.Path{From: spawn, Thread: op.Thread}
		if spawn != nil {
			path.Keep = send.Object
		}
		if spawn != op && !m.Bypass(path, joins).Reaches(op) {
			return true
		}
		if spawn != nil || op.Thread == send.Thread {
			break
		}
	}
	return false
}

// isLockedOut reports whether a lock or an atomic claim keeps the send and the close apart.
func isLockedOut(m *model.Model, send, closing *trace.Op) bool {
	guards := m.Guards(send.Choice())
	if slices.ContainsFunc(m.Guards(closing), func(claim *trace.Op) bool {
		return claim.Kind == trace.Branch && claim.Test.Subject().Effect() == known.AtomicUpdate &&
			slices.ContainsFunc(guards, func(guard *trace.Op) bool { return guard.Instr == claim.Instr })
	}) {
		return true
	}
	if len(guards) == 0 && !send.Object.Writes().Changes() {
		return false
	}
	// The closer must change what the sender tests, or close, under the sender's lock.
	return closing.Thread.Find(func(op *trace.Op) bool {
		tells := op == closing || op.Kind == trace.Store || op.Kind == trace.Close
		return tells && len(send.Held()) > 0 && model.SharedLock(send, op) != nil && (op == closing || isTested(m, op, guards))
	}) != nil
}

// earlyCheck returns the test with which the sender looks for what the closer does, or nil.
func earlyCheck(m *model.Model, send, closing *trace.Op) *trace.Op {
	for _, guard := range model.Filter(m.Guards(send.Choice()), isIdempotence(m)) {
		if closing.Thread.Find(func(op *trace.Op) bool { return isTested(m, op, []*trace.Op{guard}) }) != nil {
			return guard
		}
	}
	// An arm for the closer's signal shows that the send is meant to cope with the close.
	for _, rival := range send.Rivals() {
		if rival.Kind == trace.Recv && closing.Thread.Find(func(op *trace.Op) bool { return op.Kind == trace.Close && op.Object.MayBe(rival.Object) }) != nil {
			return rival
		}
	}
	return nil
}

// isIdempotence matches the guards that only keep a close from happening twice.
func isIdempotence(m *model.Model) trace.Match {
	return func(guard *trace.Op) bool {
		if m.Probed(guard) != nil {
			return true
		}
		subject := guard.Test.Subject()
		return subject.IsVariable() && (code.IsBool(subject.Type()) || code.Chan(subject.Type()) != nil) ||
			subject.Effect() == known.AtomicUpdate && code.IsBool(subject.Type())
	}
}

// isTested reports whether one of the guards looks at what op changes.
func isTested(m *model.Model, op *trace.Op, guards []*trace.Op) bool {
	return slices.ContainsFunc(guards, func(guard *trace.Op) bool {
		if probed := m.Probed(guard); probed != nil {
			return (op.Kind == trace.Close || op.Kind == trace.Cancel) && op.Object.MayBe(probed)
		}
		return op.Kind == trace.Store && slices.ContainsFunc(guard.Test.Reads(), func(read *trace.Object) bool { return model.SameVariable(op.Object, read) })
	})
}

package sendonclosed

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/rule"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

//go:embed doc.go
var source string

// Rule is the sendonclosed rule.
var Rule = rule.Rule{Name: "sendonclosed", Source: source, Check: check}

var (
	meetsClose  = verdict.Default.Reason("meets-close", "")
	needsCaller = verdict.Strict.Reason("needs-send-after-close", "it needs a caller to call {who} after, or during, the call that closes {name}")
)

func check(m *model.Model) []verdict.Verdict {
	return m.Judge(m.Ops(trace.Send), func(send *trace.Op) verdict.Verdict {
		clashes, why := m.Clashes(send)
		if len(clashes) == 0 {
			return m.SpareFor(why)
		}
		i := slices.IndexFunc(clashes, func(c model.Clash) bool { return m.IsInevitable(send, c) })
		if i < 0 {
			return m.Demote(describe(m, send, clashes[0]), model.Evidence{Reason: needsCaller, At: send})
		}
		v := describe(m, send, clashes[i])
		v.Fix = fix(m, send, clashes[i].Close)
		return v
	})
}

func describe(m *model.Model, send *trace.Op, c model.Clash) verdict.Verdict {
	name, closer := m.Name(send), m.Who(c.Close)
	v := verdict.Verdict{
		Pos:     m.At(send),
		Reason:  meetsClose,
		Harm:    verdict.Panic,
		Message: fmt.Sprintf("send on %s can panic: %s closes it without waiting for the sender", name, closer),
		Steps:   []verdict.Step{m.Started(send.Thread), m.Step(c.Close, name+" is closed here"), m.Witnessed(c.Witness, send)},
		Advice:  "close the channel only after every sender has finished, or leave it open and signal the end on another one",
	}
	switch check := m.CheckFor(send, c); {
	case c.Close.Thread == send.Thread && len(c.Calls) == 1 && (trace.Path{From: c.Close}).Reaches(send):
		v.Message = fmt.Sprintf("send on %s can panic: it is already closed on one path to here", name)
	case check == nil:
	case len(send.Held()) > 0 && !c.Raced:
		v.Message = fmt.Sprintf("send on %s can panic: nothing keeps %s from sending once %s has closed it", name, m.Who(send), closer)
		v.Advice = "test under the lock whether " + closer + " has run"
	default:
		v.Message = fmt.Sprintf("send on %s can panic: %s can close it between the check and the send", name, closer)
		v.Steps = append(v.Steps, m.Step(check, "the check is made here, and no lock is held from here to the send"))
		v.Advice = "hold a lock that the closer takes from the check to the send"
	}
	return v
}

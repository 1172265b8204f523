package sendonclosed

import (
	_ "embed"
	"fmt"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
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
		collision := m.Collides(send)
		if collision == nil {
			return nil
		}
		name, closer := m.Name(send), m.Who(collision.Close)
		finding := &report.Finding{
			Pos:     m.At(send),
			Message: fmt.Sprintf("send on %s can panic: %s closes it without waiting for the sender", name, closer),
			Steps:   []report.Step{m.Started(send.Thread), m.Step(collision.Close, name+" is closed here")},
			Advice:  "close the channel only after every sender has finished, or leave it open and signal the end on another one",
			Strict:  collision.NeedsCaller,
		}
		switch {
		case collision.Close.Thread == send.Thread:
			finding.Message = fmt.Sprintf("send on %s can panic: it is already closed on one path to here", name)
		case collision.Check != nil:
			finding.Message = fmt.Sprintf("send on %s can panic: %s can close it between the check and the send", name, closer)
			finding.Steps = append(finding.Steps, m.Step(collision.Check, "the check is made here, and no lock is held from here to the send"))
			finding.Advice = "hold a lock that the closer takes from the check to the send"
		}
		if !finding.Strict {
			finding.Fix = fix(m, send, collision.Close)
		}
		return finding
	})
}

package driver

import (
	"go/token"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
	"github.com/lifecyclelint/lifecyclelint/internal/report"
)

// A Line is one line of a file, which is named by its absolute path.
type Line struct {
	File   string
	Number int
}

func (l Line) holds(position token.Position) bool {
	return position.Filename == l.File && position.Line == l.Number
}

// explain records each verdict of a rule on the line that Config.Why names.
func (r *analysisRun) explain(rule string, result *report.Result) {
	if r.Why == nil || result.Why == nil {
		return
	}
	// Under a //line directive, either name of the line will do.
	accept := func(pos token.Pos) bool {
		return r.Why.holds(r.fset.Position(pos)) || r.Why.holds(r.fset.PositionFor(pos, false))
	}
	for _, v := range result.Why(accept) {
		r.unit.found.Verdicts = append(r.unit.found.Verdicts, outcome.Verdict{
			Span: r.span(v.Pos, v.Pos), Rule: rule, Reason: v.Reason, Message: v.Message, Steps: r.steps(v.Steps),
		})
	}
}

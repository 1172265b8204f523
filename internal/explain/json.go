package explain

import (
	"cmp"
	"encoding/json"
	"io"

	"github.com/lifecyclelint/lifecyclelint/internal/output"
)

// The shapes below are documented in docs/explain.md.
type (
	jsonReport struct {
		Goroutines int         `json:"goroutines"`
		Aside      Aside       `json:"set_aside"`
		Groups     []jsonGroup `json:"groups"`
		Errors     []string    `json:"errors,omitempty"`
	}
	jsonGroup struct {
		Count      int           `json:"count"`
		State      string        `json:"state,omitempty"`
		Minutes    int           `json:"minutes,omitempty"`
		Leaked     bool          `json:"leaked,omitempty"`
		Panicked   bool          `json:"panicked,omitempty"`
		Panic      string        `json:"panic,omitempty"`
		At         *jsonFrame    `json:"at"`
		StartedAt  *jsonFrame    `json:"started_at,omitempty"`
		Stack      []*jsonFrame  `json:"stack"`
		Mismatches []string      `json:"mismatches,omitempty"`
		Causes     []jsonFinding `json:"causes"`
		Related    []jsonFinding `json:"related,omitempty"`
		Waits      []jsonWait    `json:"waits,omitempty"`
	}
	jsonFrame struct {
		Function   string `json:"function"`
		File       string `json:"file"`
		Line       int    `json:"line"`
		Found      bool   `json:"found"`
		Dependency string `json:"dependency,omitempty"`
	}
	jsonFinding struct {
		Rule string `json:"rule"`
		jsonNote
		Link       link       `json:"link"`
		Dependency string     `json:"dependency,omitempty"`
		Steps      []jsonNote `json:"steps,omitempty"`
		Fix        string     `json:"fix,omitempty"`
	}
	jsonWait struct {
		Kind     operationKind `json:"kind"`
		Operand  string        `json:"operand,omitempty"`
		Releases []jsonNote    `json:"releases,omitempty"`
	}
	jsonNote struct {
		Posn    string `json:"posn"`
		Message string `json:"message"`
	}
)

// WriteJSON writes the report as one object.
func (r *Report) WriteJSON(w io.Writer) error {
	report := jsonReport{
		Goroutines: r.goroutines(), Aside: r.Aside, Groups: []jsonGroup{}, Errors: output.Explain(r.dir, r.Failures),
	}
	for _, g := range r.Groups {
		report.Groups = append(report.Groups, r.jsonGroup(g))
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "\t")
	return encoder.Encode(report)
}

func (r *Report) jsonGroup(g *Group) jsonGroup {
	s := g.stack
	group := jsonGroup{
		Count: g.count, State: g.state(), Minutes: g.minutes, Leaked: s.Leaked, Panicked: s.Panicked, Panic: s.Message,
		At: newJSONFrame(s.site), StartedAt: newJSONFrame(s.creator), Mismatches: g.mismatches,
		Causes: r.jsonFindings(g.causes), Related: r.jsonFindings(g.related),
	}
	for _, f := range s.frames {
		group.Stack = append(group.Stack, newJSONFrame(f))
	}
	for _, op := range g.waits {
		wait := jsonWait{Kind: op.kind, Operand: op.operand}
		for _, release := range op.releases {
			wait.Releases = append(wait.Releases, jsonNote{release.position.String(), release.text})
		}
		group.Waits = append(group.Waits, wait)
	}
	return group
}

func newJSONFrame(f *frame) *jsonFrame {
	if f == nil {
		return nil
	}
	return &jsonFrame{
		Function: f.Function, File: cmp.Or(f.local, f.File), Line: f.Line,
		Found: f.pkg != nil, Dependency: f.pkg.dependency(),
	}
}

func (r *Report) jsonFindings(matches []match) []jsonFinding {
	findings := []jsonFinding{}
	for _, m := range matches {
		finding := jsonFinding{
			Rule: m.Rule, jsonNote: jsonNote{m.Start.String(), m.Summary()},
			Link: m.link, Dependency: r.build.named(m.Package).dependency(),
		}
		for _, step := range m.Steps {
			finding.Steps = append(finding.Steps, jsonNote{step.Start.String(), step.Text})
		}
		if m.Fix != nil {
			finding.Fix = m.Fix.String()
		}
		findings = append(findings, finding)
	}
	return findings
}

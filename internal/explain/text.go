package explain

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
	"github.com/lifecyclelint/lifecyclelint/internal/output"
)

// maxListed is how many findings or releases the text lists in one place. JSON has them all.
const maxListed = 5

var linkTexts = map[link]string{
	onStack:      "at a line of the stack",
	atStep:       "with a step at that line",
	atStart:      "about the go statement",
	callsStart:   "at a call that leads to the go statement",
	sameFunction: "in the same function",
	samePackage:  "at a call into the package that started it",
}

// waitTexts says what a goroutine waits for, who could end that, and what it means if nobody is in sight.
var waitTexts = map[operationKind]struct{ waits, some, none string }{
	sendKind:      {"to send on ", "could be released by", "no receiver is in sight"},
	receiveKind:   {"to receive from ", "could be released by", "nothing that sends on it or ends it is in sight"},
	waitGroupKind: {"for the WaitGroup ", "could be released by", "no call of Done is in sight"},
	lockKind:      {"to lock ", "may be held by", "no holder is in sight"},
	condKind:      {"on the condition ", "could be released by", "no Signal or Broadcast is in sight"},
	timerKind:     {waits: "for the timer "},
	foreverKind:   {waits: "forever, in a select with no cases"},
}

// A textWriter builds the text of a report. All that it takes from the dump goes through line.
type textWriter struct {
	*Report
	text strings.Builder
}

// WriteText writes a summary line, and a paragraph for each group.
func (r *Report) WriteText(w io.Writer) error {
	t := &textWriter{Report: r}
	t.line(0, "%s: %s, %d explained; set aside: %d of the runtime, %d of testing",
		output.Count(r.goroutines(), "goroutine", "goroutines"), output.Count(len(r.Groups), "group", "groups"),
		r.Explained(), r.Aside.Runtime, r.Aside.Testing)
	for _, g := range r.Groups {
		if err := t.group(g); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, output.Inert(t.text.String()))
	return err
}

func (t *textWriter) line(indent int, format string, args ...any) {
	t.text.WriteString(strings.Repeat("\t", indent) + output.Printable(fmt.Sprintf(format, args...)) + "\n")
}

func (t *textWriter) group(g *Group) error {
	s := g.stack
	t.line(0, "")
	t.line(0, "%s%s", output.Count(g.count, "goroutine", "goroutines"), g.condition())
	if s.callee != nil {
		t.line(1, "in %s", s.callee.Function)
	}
	t.frame("at", s.site)
	t.frame("called from", s.ownCaller())
	if outermost := s.outermost(); (s.creator == nil || !s.creator.pkg.isOwn()) && outermost != s.site &&
		outermost != s.ownCaller() {
		t.frame("under", outermost)
	}
	t.frame("started at", s.creator)
	for _, mismatch := range g.mismatches {
		t.line(1, "The source does not match the dump: %s.", mismatch)
	}
	if len(g.causes) > 0 {
		return t.findings("Explained by a finding", g.causes)
	}
	switch {
	case s.entry == nil:
		t.line(1, "No finding explains it. Its stack is all in the standard library.")
	case t.failed(s.site):
		t.line(1, "Its package could not be analysed.")
	default:
		t.line(1, "No finding explains it.")
	}
	if dependency := s.site.pkg.dependency(); dependency != "" {
		t.line(1, "It is in the dependency %s.", dependency)
	}
	for i, op := range g.waits {
		t.wait(op, i == 0)
	}
	return t.findings("Perhaps related is a finding", g.related)
}

func (t *textWriter) failed(f *frame) bool {
	return f.pkg != nil && slices.ContainsFunc(t.Failures, func(failure outcome.Failure) bool {
		return t.build.named(failure.Package) == f.pkg
	})
}

// condition spells the state of the goroutines much as the runtime does.
func (g *Group) condition() string {
	if g.stack.Panicked {
		return strings.TrimSuffix(fmt.Sprintf(" panicked: %.300s", g.stack.Message), ": ")
	}
	var parts []string
	if state := g.state(); state != "" {
		parts = append(parts, state)
	}
	if g.stack.Leaked {
		parts = append(parts, "leaked")
	}
	if g.minutes > 0 {
		parts = append(parts, "up to "+output.Count(g.minutes, "minute", "minutes"))
	}
	if len(parts) == 0 {
		return ""
	}
	return " [" + strings.Join(parts, ", ") + "]"
}

func (t *textWriter) frame(role string, f *frame) {
	if f != nil {
		file := output.Relative(t.dir, cmp.Or(f.local, f.File))
		t.line(1, "%s %s:%d, in %s", role, file, f.Line, path.Base(f.Function))
	}
}

func (t *textWriter) wait(op *operation, first bool) {
	texts, lead := waitTexts[op.kind], "Or it waits "
	if first {
		lead = "It waits "
	}
	lead += texts.waits + op.operand
	switch {
	case texts.some == "":
		t.line(1, "%s.", lead)
	case len(op.releases) == 0:
		t.line(1, "%s; %s in its package.", lead, texts.none)
	default:
		t.line(1, "%s, which %s:", lead, texts.some)
		for _, r := range op.releases[:min(maxListed, len(op.releases))] {
			t.line(2, "%s: %s", output.Place(t.dir, r.position), r.text)
		}
		t.more(2, len(op.releases))
	}
}

func (t *textWriter) more(indent, total int) {
	if total > maxListed {
		t.line(indent, "and %d more, which -json lists", total-maxListed)
	}
}

func (t *textWriter) findings(lead string, matches []match) error {
	for _, m := range matches[:min(maxListed, len(matches))] {
		where := ""
		if dependency := t.build.named(m.Package).dependency(); dependency != "" {
			where = ", in the dependency " + dependency
		}
		t.line(1, "%s %s%s:", lead, linkTexts[m.link], where)
		var finding strings.Builder
		report := output.Report{Outcome: &outcome.Outcome{Findings: []outcome.Finding{*m.Finding}}, Dir: t.dir}
		if err := output.Text(&finding, report, output.Style{}); err != nil {
			return err
		}
		for line := range strings.Lines(finding.String()) {
			t.text.WriteString("\t\t" + line)
		}
	}
	t.more(1, len(matches))
	return nil
}

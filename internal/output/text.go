package output

import (
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
)

// A Style says how much of a terminal the text may use. The zero value suits a pipe.
type Style struct {
	// Source shows the line of each finding, and spaces findings out.
	Source bool
	Colour bool
}

// Parameters of the escape sequence that sets a terminal's colours.
const (
	bold  = "1"
	faint = "2"
	red   = "31"
	green = "32"
)

func (s Style) paint(colour, text string) string {
	if !s.Colour {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

// Text writes each finding as a file:line:col line, with its steps indented below.
func Text(w io.Writer, report Report, style Style) error {
	var text strings.Builder
	for _, finding := range report.Findings {
		fmt.Fprintf(&text, "%s %s %s\n", style.paint(bold, Place(report.Dir, finding.Start)+":"),
			Printable(finding.Summary()), style.paint(red, "("+finding.Rule+")"))
		if prefix, ok := before(finding.Span); ok && style.Source {
			indent := len(finding.Line) - len(strings.TrimLeft(finding.Line, " \t"))
			fmt.Fprintf(&text, "\t%s %s\n\t%[1]s %[3]s\n", style.paint(faint, "|"), Printable(finding.Line[indent:]),
				blank(Printable(strings.TrimLeft(prefix, " \t")))+style.paint(red, "^"))
		}
		steps, remedy := splitRemedy(finding)
		for _, step := range steps {
			fmt.Fprintf(&text, "\t%s %s\n", style.paint(faint, Place(report.Dir, step.Start)+":"), Printable(step.Text))
		}
		if remedy != "" {
			fmt.Fprintf(&text, "\t%s\n", style.paint(green, Printable(remedy)))
		}
		if style.Source {
			text.WriteByte('\n')
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// blank returns white space as wide as text.
func blank(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\t' {
			return r
		}
		return ' '
	}, text)
}

// maxCauses is how many errors are shown for one package, as with the compiler.
const maxCauses = 10

const onlyTests = "its tests only; -test=false leaves them out"

// Explain describes each failure in a paragraph. Packages that fail only
// because of a dependency share one, since they can number hundreds, and so do
// the rules that fail on one package for one cause.
func Explain(dir string, failures []outcome.Failure) []string {
	var paragraphs, brokenImports []string
	victims := map[string][]string{}
	sameCause := func(a, b outcome.Failure) bool { return a.Package == b.Package && slices.Equal(a.Causes, b.Causes) }
	for _, failure := range slices.CompactFunc(slices.Clone(failures), sameCause) {
		if broken := failure.BrokenImport; broken != "" {
			if victims[broken] == nil {
				brokenImports = append(brokenImports, broken)
			}
			victim := failure.Package
			if failure.OnlyTests {
				victim += " (" + onlyTests + ")"
			}
			victims[broken] = append(victims[broken], victim)
			continue
		}
		lines := []string{failure.Package + " was not analysed:"}
		if failure.OnlyTests {
			lines[0] = failure.Package + " was not analysed (" + onlyTests + "):"
		} else if failure.Stage != outcome.LoadStage {
			lines[0] = failure.Stage + " failed on " + failure.Package + ":"
		}
		for _, cause := range failure.Causes[:min(maxCauses, len(failure.Causes))] {
			cause = strings.TrimPrefix(strings.TrimSpace(cause), dir+string(filepath.Separator))
			lines = append(lines, strings.Split(cause, "\n")...)
		}
		if more := len(failure.Causes) - maxCauses; more > 0 {
			lines = append(lines, "and "+Count(more, "more error", "more errors"))
		}
		paragraphs = append(paragraphs, Paragraph(lines))
	}
	for _, broken := range brokenImports {
		head := fmt.Sprintf("%s not analysed because of %s:", Count(len(victims[broken]), "package was", "packages were"), broken)
		paragraphs = append(paragraphs, Paragraph(append([]string{head}, victims[broken]...)))
	}
	return paragraphs
}

// maxNamed is how many functions the line about skips names.
const maxNamed = 3

// Gap says in one line which functions were not judged. It is empty if all were.
func Gap(skips []outcome.Skip) string {
	if len(skips) == 0 {
		return ""
	}
	var names []string
	for _, skip := range skips[:min(maxNamed, len(skips))] {
		names = append(names, path.Base(skip.Package)+"."+skip.Function)
	}
	if more := len(skips) - maxNamed; more > 0 {
		names = append(names, fmt.Sprintf("and %d more (see -skipped)", more))
	}
	return Printable(fmt.Sprintf("%s skipped for exceeding a budget, and may have bugs: %s",
		Count(len(skips), "function was", "functions were"), strings.Join(names, ", ")))
}

// Paragraph joins lines, with all but the first indented.
func Paragraph(lines []string) string {
	printable := make([]string, len(lines))
	for i, line := range lines {
		printable[i] = Printable(line)
	}
	return strings.Join(printable, "\n\t")
}

// RuleList returns a line for each rule, with its name and summary.
func RuleList(rules []*analysis.Analyzer) string {
	width := 0
	for _, rule := range rules {
		width = max(width, len(rule.Name))
	}
	var list strings.Builder
	for _, rule := range rules {
		fmt.Fprintf(&list, "  %-*s  %s\n", width, rule.Name, Summary(rule))
	}
	return list.String()
}

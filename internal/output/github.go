package output

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
)

var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// GitHub writes the text report and then an annotation for each finding and
// failure. The text is there because GitHub shows only ten annotations a step.
func GitHub(w io.Writer, report Report) error {
	var plain, text strings.Builder
	if err := Text(&plain, report, Style{}); err != nil {
		return err
	}
	if plain.Len() > 0 {
		// actions/setup-go has the runner take each line of the text for an error, which would use up the ten.
		text.WriteString("::remove-matcher owner=go::\n")
	}
	text.WriteString(Inert(plain.String()))
	for _, finding := range report.Findings {
		lines := []string{finding.Summary()}
		steps, remedy := splitRemedy(finding)
		for _, step := range steps {
			lines = append(lines, Place(report.Root, step.Start)+": "+step.Text)
		}
		if remedy != "" {
			lines = append(lines, remedy)
		}
		file := filepath.ToSlash(Relative(report.Root, finding.Start.Filename))
		fmt.Fprintf(&text, "::error file=%s,line=%d,col=%d,title=%s::%s\n",
			escapeProperty.Replace(file), finding.Start.Line, column(finding.Span),
			escapeProperty.Replace("lifecyclelint: "+finding.Rule), escapeMessage.Replace(strings.Join(lines, "\n")))
	}
	for _, paragraph := range Explain(report.Root, report.Failures) {
		fmt.Fprintf(&text, "::error title=lifecyclelint::%s\n", escapeMessage.Replace(paragraph))
	}
	if gap := Gap(report.Skips); gap != "" {
		fmt.Fprintf(&text, "::warning title=lifecyclelint::%s\n", escapeMessage.Replace(gap))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// Inert breaks up what GitHub's runner would take for a command in a log:
// "::" at the start of a line, and "##[" anywhere.
func Inert(text string) string {
	var inert strings.Builder
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			line = strings.Replace(line, "::", ": :", 1)
		}
		inert.WriteString(strings.ReplaceAll(line, "##[", "## ["))
	}
	return inert.String()
}

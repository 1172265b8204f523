package output

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"go/doc/comment"
	"io"
	"net/url"
	"path/filepath"
	"strings"
	"unicode/utf16"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// SARIF writes a SARIF 2.1.0 log in the form that GitHub's code scanning reads.
func SARIF(w io.Writer, report Report) error {
	run := sarifRun{
		Tool: sarifTool{sarifDriver{
			Name:           "lifecyclelint",
			Version:        report.Version,
			InformationURI: "https://github.com/lifecyclelint/lifecyclelint",
			Rules:          []sarifRule{},
		}},
		ColumnKind: "utf16CodeUnits",
		Results:    []sarifResult{},
	}
	for _, rule := range report.Rules {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, newSARIFRule(rule))
	}
	invocation := sarifInvocation{Successful: len(report.Failures) == 0}
	for _, paragraph := range Explain(report.Root, report.Failures) {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"error", message(paragraph)})
	}
	if gap := Gap(report.Skips); gap != "" {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"warning", message(gap)})
	}
	run.Invocations = []sarifInvocation{invocation}

	occurrences := map[[sha256.Size]byte]int{}
	for _, finding := range report.Findings {
		result := newSARIFResult(report.Root, finding)
		site := sha256.Sum256(fmt.Appendf(nil, "%s\n%s\n%s\n%s", finding.Site.Package, finding.Site.Function, finding.Rule, finding.Site.Code))
		occurrences[site]++
		result.Fingerprints = map[string]string{"lifecyclelintSite/v1": fmt.Sprintf("%x:%d", site[:8], occurrences[site])}
		run.Results = append(run.Results, result)
	}

	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "\t")
	return encoder.Encode(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

// maxDescription is GitHub's limit on a rule's full description, in characters.
const maxDescription = 1000

func newSARIFRule(rule *analysis.Analyzer) sarifRule {
	paragraphs := strings.SplitN(rule.Doc, "\n\n", 3)
	opening := strings.Join(strings.Fields(paragraphs[min(1, len(paragraphs)-1)]), " ")
	if lead, ok := strings.CutSuffix(opening, ":"); ok { // of the example that follows on the page
		opening = lead + "."
	}
	description := []rune(opening)
	markdown := new(comment.Printer)
	markdown.HeadingID = func(*comment.Heading) string { return "" }
	return sarifRule{
		ID:               rule.Name,
		ShortDescription: sarifText{Text: Summary(rule)},
		FullDescription:  sarifText{Text: string(description[:min(maxDescription, len(description))])},
		Help:             sarifText{rule.Doc, string(markdown.Markdown(new(comment.Parser).Parse(rule.Doc)))},
	}
}

func newSARIFResult(root string, finding outcome.Finding) sarifResult {
	steps, remedy := splitRemedy(finding)
	result := sarifResult{
		RuleID:    finding.Rule,
		Level:     sarifLevel(finding.Harm),
		Message:   message(strings.TrimSpace(finding.Summary() + "\n" + remedy)),
		Locations: []sarifLocation{{Physical: physicalLocation(root, finding.Span)}},
	}
	if len(steps) > 0 {
		var flow sarifThreadFlow
		for _, step := range steps {
			flow.Locations = append(flow.Locations, sarifFlowLocation{sarifLocation{physicalLocation(root, step.Span), message(step.Text)}})
		}
		flow.Locations = append(flow.Locations, sarifFlowLocation{sarifLocation{result.Locations[0].Physical, message(finding.Summary())}})
		result.CodeFlows = []sarifCodeFlow{{[]sarifThreadFlow{flow}}}
	}
	if fix := finding.Fix; fix != nil && len(fix.Edits) > 0 {
		change := sarifChange{Artifact: artifact(root, fix.File)}
		for _, edit := range fix.Edits {
			var deleted sarifRegion
			deleted.StartLine, deleted.StartColumn = endOf(fix.Content[:edit.Start])
			deleted.EndLine, deleted.EndColumn = endOf(fix.Content[:edit.End])
			change.Replacements = append(change.Replacements, sarifReplacement{deleted, sarifText{Text: edit.New}})
		}
		result.Fixes = []sarifFix{{message(fix.String()), []sarifChange{change}}}
	}
	return result
}

func sarifLevel(harm verdict.Harm) string {
	if harm == verdict.Panic || harm == verdict.Hang {
		return "error"
	}
	return "warning"
}

var (
	escapePlaceholders = strings.NewReplacer("{", "{{", "}", "}}")
	escapeLinks        = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)
)

// message keeps Go such as handlers[i](0) from being read as a link or a placeholder.
func message(text string) sarifText {
	if strings.Contains(text, "](") {
		text = escapeLinks.Replace(text)
	}
	return sarifText{Text: escapePlaceholders.Replace(text)}
}

// physicalLocation covers the rest of the line, which is SARIF's default end.
func physicalLocation(root string, span outcome.Span) sarifPhysicalLocation {
	return sarifPhysicalLocation{
		Artifact: artifact(root, span.Start.Filename),
		Region:   sarifRegion{StartLine: max(1, span.Start.Line), StartColumn: column(span)},
	}
}

func artifact(root, file string) sarifArtifact {
	relative := Relative(root, file)
	if filepath.IsAbs(relative) {
		path := "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")
		return sarifArtifact{URI: (&url.URL{Scheme: "file", Path: path}).String()}
	}
	return sarifArtifact{(&url.URL{Path: filepath.ToSlash(relative)}).String(), "%SRCROOT%"}
}

// column returns the column of a span in UTF-16 units, where Go counts bytes.
func column(span outcome.Span) int {
	prefix, ok := before(span)
	if !ok {
		return max(1, span.Start.Column)
	}
	_, column := endOf(prefix)
	return column
}

// endOf returns the line and the UTF-16 column just after text.
func endOf(text string) (line, column int) {
	text = strings.TrimPrefix(text, byteOrderMark)
	lastLine := text[strings.LastIndexByte(text, '\n')+1:]
	return strings.Count(text, "\n") + 1, len(utf16.Encode([]rune(lastLine))) + 1
}

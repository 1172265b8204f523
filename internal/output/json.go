package output

import (
	"encoding/json"
	"io"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
)

// The shapes below are those of go vet -json.
type (
	jsonDiagnostic struct {
		Category string        `json:"category,omitempty"`
		Posn     string        `json:"posn"`
		End      string        `json:"end"`
		Message  string        `json:"message"`
		Fixes    []jsonFix     `json:"suggested_fixes,omitempty"`
		Related  []jsonRelated `json:"related,omitempty"`
	}
	jsonFix struct {
		Message string     `json:"message"`
		Edits   []jsonEdit `json:"edits"`
	}
	jsonEdit struct {
		Filename string `json:"filename"`
		Start    int    `json:"start"`
		End      int    `json:"end"`
		New      string `json:"new"`
	}
	jsonRelated struct {
		Posn    string `json:"posn"`
		End     string `json:"end"`
		Message string `json:"message"`
	}
)

// A jsonResult is what one rule made of one package: diagnostics, or else errors.
type jsonResult struct {
	diagnostics []jsonDiagnostic
	errors      []string
}

// MarshalJSON gives a list of diagnostics, or an object with the key "error".
func (r *jsonResult) MarshalJSON() ([]byte, error) {
	if len(r.errors) > 0 {
		return json.Marshal(map[string]string{"error": strings.Join(r.errors, "\n")})
	}
	return json.Marshal(r.diagnostics)
}

// JSON writes one object that maps each package, and then each rule, to its diagnostics.
func JSON(w io.Writer, report Report) error {
	tree := map[string]map[string]*jsonResult{}
	leaf := func(pkg, rule string) *jsonResult {
		if tree[pkg] == nil {
			tree[pkg] = map[string]*jsonResult{}
		}
		if tree[pkg][rule] == nil {
			tree[pkg][rule] = &jsonResult{}
		}
		return tree[pkg][rule]
	}
	for _, finding := range report.Findings {
		result := leaf(finding.Package, finding.Rule)
		result.diagnostics = append(result.diagnostics, newJSONDiagnostic(finding, report.UnsafeFixes))
	}
	for _, failure := range report.Failures {
		result := leaf(failure.Package, failure.Stage)
		result.errors = append(result.errors, failure.Causes...)
		if failure.OnlyTests {
			result.errors = append(result.errors, "("+onlyTests+")")
		}
	}
	// Readers of this format take any list for findings and any object for a failure. An empty list is neither.
	for _, skip := range report.Skips {
		leaf(skip.Package, "skipped "+skip.Function).diagnostics = []jsonDiagnostic{}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "\t")
	return encoder.Encode(tree)
}

func newJSONDiagnostic(finding outcome.Finding, unsafeFixes bool) jsonDiagnostic {
	diagnostic := jsonDiagnostic{
		Category: finding.Category,
		Posn:     finding.Start.String(),
		End:      finding.End.String(),
		Message:  finding.Message,
	}
	for _, step := range finding.Steps {
		diagnostic.Related = append(diagnostic.Related, jsonRelated{step.Start.String(), step.End.String(), step.Text})
	}
	if finding.Fix != nil && (unsafeFixes || finding.Fix.IsSafe()) {
		fix := jsonFix{Message: finding.Fix.Message}
		for _, edit := range finding.Fix.Edits {
			fix.Edits = append(fix.Edits, jsonEdit{finding.Fix.File, edit.Start, edit.End, edit.New})
		}
		diagnostic.Fixes = []jsonFix{fix}
	}
	return diagnostic
}

package driver

import (
	"cmp"
	"go/ast"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// record joins each diagnostic of a rule to the verdict at its position, and keeps the other verdicts as unreported.
func (r *analysisRun) record(rule string, diagnostics []analysis.Diagnostic, verdicts []verdict.Verdict) {
	left := make(map[token.Pos]verdict.Verdict, len(verdicts))
	for _, v := range verdicts {
		left[v.Pos] = v
	}
	for _, diagnostic := range diagnostics {
		r.unit.found.Findings = append(r.unit.found.Findings, r.resolve(rule, diagnostic, left[diagnostic.Pos]))
		delete(left, diagnostic.Pos)
	}
	for _, v := range left {
		finding := r.resolve(rule, analysis.Diagnostic{Pos: v.Pos, Message: v.Message + " (" + rule + ")"}, v)
		finding.Steps = r.steps(v.Steps)
		r.unit.found.Unreported = append(r.unit.found.Unreported, finding)
	}
}

func (r *analysisRun) steps(steps []verdict.Step) (resolved []outcome.Step) {
	for _, step := range steps {
		if step.Pos.IsValid() {
			resolved = append(resolved, outcome.Step{Span: r.span(step.Pos, step.Pos), Text: step.Text})
		}
	}
	return resolved
}

// resolve copies out of the package all that is needed to show, record or fix a diagnostic.
func (r *analysisRun) resolve(rule string, diagnostic analysis.Diagnostic, v verdict.Verdict) outcome.Finding {
	finding := outcome.Finding{
		Span:       r.span(diagnostic.Pos, diagnostic.End),
		Package:    r.unit.path,
		Rule:       rule,
		Category:   diagnostic.Category,
		Message:    diagnostic.Message,
		Site:       outcome.Site{Package: r.sitePackage(diagnostic.Pos)},
		Harm:       v.Harm,
		StrictOnly: v.Reason.Level == verdict.Strict,
	}
	for _, related := range diagnostic.Related {
		finding.Steps = append(finding.Steps, outcome.Step{Span: r.span(related.Pos, related.End), Text: related.Message})
	}
	at := slices.IndexFunc(r.pkg.files, func(file *ast.File) bool {
		return file.FileStart <= diagnostic.Pos && diagnostic.Pos <= file.FileEnd
	})
	if at < 0 {
		return finding
	}
	syntax, file := r.pkg.files[at], r.fset.File(diagnostic.Pos)
	finding.Site.Function, finding.Site.Code = siteOf(syntax, r.pkg.sources[file], diagnostic.Pos)
	finding.Nearby = r.nearbyNames(syntax, diagnostic.Pos)
	if v.Fix == nil && len(diagnostic.SuggestedFixes) > 0 {
		v.Fix = &verdict.Fix{SuggestedFix: diagnostic.SuggestedFixes[0]}
	}
	if v.Fix != nil && !ast.IsGenerated(syntax) {
		finding.Fix = r.fix(file, v.Fix)
	}
	return finding
}

func (r *analysisRun) sitePackage(pos token.Pos) string {
	if file := r.fset.File(pos); file != nil && strings.HasSuffix(file.Name(), "_test.go") && !r.unit.isExternalTest() {
		return r.unit.path + testSuffix
	}
	return r.unit.path
}

// isUsersOwn reports whether a file may be edited. Those that the go command
// manages may not, also if a symbolic link leads to them.
func (s *session) isUsersOwn(u *unit, file string) bool {
	if filepath.Dir(file) != u.Dir || s.replaced[file] != "" {
		return false // cgo's copy in the build cache, or a file whose content comes from elsewhere
	}
	file, err := filepath.EvalSymlinks(file)
	if err != nil {
		return false
	}
	managed := []string{s.toolchain.GOMODCACHE, s.toolchain.GOROOT}
	for _, manifest := range []string{s.toolchain.GOMOD, s.toolchain.GOWORK} {
		if filepath.IsAbs(manifest) {
			managed = append(managed, filepath.Join(filepath.Dir(manifest), "vendor"))
		}
	}
	return !slices.ContainsFunc(managed, func(dir string) bool {
		dir, err := filepath.EvalSymlinks(dir)
		return err == nil && strings.HasPrefix(file, dir+string(filepath.Separator))
	})
}

func (r *analysisRun) span(start, end token.Pos) outcome.Span {
	span := outcome.Span{Start: r.fset.Position(start), End: r.fset.Position(cmp.Or(end, start))}
	source := r.pkg.sources[r.fset.File(start)]
	if source != "" && span.Start == r.fset.PositionFor(start, false) {
		line, _, _ := strings.Cut(source[span.Start.Offset-(span.Start.Column-1):], "\n")
		span.Line = strings.TrimSuffix(line, "\r")
	}
	return span
}

// fix returns nil if an edit lies outside file.
func (r *analysisRun) fix(file *token.File, suggested *verdict.Fix) *outcome.Fix {
	fix := &outcome.Fix{
		Message: suggested.Message, Assumption: suggested.Assumption, File: file.Name(), Content: r.pkg.sources[file],
	}
	for _, edit := range suggested.TextEdits {
		end := cmp.Or(edit.End, edit.Pos)
		if r.fset.File(edit.Pos) != file || r.fset.File(end) != file || end < edit.Pos {
			return nil
		}
		fix.Edits = append(fix.Edits, outcome.Edit{Start: file.Offset(edit.Pos), End: file.Offset(end), New: string(edit.NewText)})
	}
	slices.SortStableFunc(fix.Edits, outcome.CompareEdits)
	return fix
}

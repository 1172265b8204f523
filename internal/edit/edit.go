// Package edit builds suggested fixes, and answers the questions about syntax that their preconditions ask.
//
// Edits touch as few tokens as they can, so that comments stay and two fixes seldom
// overlap. New lines are indented; alignment is left to the gofmt run of every driver.
package edit

import (
	"cmp"
	"go/ast"
	"go/format"
	"go/token"
	"go/version"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// An Editor collects the edits of one fix. An edit that cannot be made,
// such as one in another file, spoils the whole fix.
type Editor struct {
	m       *model.Model
	file    *ast.File
	edits   []analysis.TextEdit
	spoiled bool
}

// New returns an editor for the file that holds a finding.
func New(m *model.Model, finding token.Pos) *Editor {
	file := m.File(finding)
	return &Editor{m: m, file: file, spoiled: file == nil}
}

// Safe is the assumption of a fix that needs none: it changes only the executions in which the bug happens.
// Wherever it is used, a comment gives the argument.
const Safe = ""

// Fix returns the edits as a fix, or nil if they are spoiled or overlap.
// The assumption is Safe, or a clause that can follow "assumes that".
func (e *Editor) Fix(message, assumption string) *verdict.Fix {
	slices.SortStableFunc(e.edits, func(a, b analysis.TextEdit) int {
		if a.Pos != b.Pos {
			return int(a.Pos - b.Pos)
		}
		return int(a.End - b.End)
	})
	for i := 1; i < len(e.edits); i++ {
		e.spoiled = e.spoiled || e.edits[i].Pos < e.edits[i-1].End
	}
	if e.spoiled || len(e.edits) == 0 {
		return nil
	}
	fix := &verdict.Fix{SuggestedFix: analysis.SuggestedFix{Message: message, TextEdits: e.edits}}
	if assumption != Safe {
		fix.Assumption = "assumes that " + assumption
	}
	return fix
}

// Best returns the first safe fix, or else the first that is not nil.
func Best(fixes ...*verdict.Fix) *verdict.Fix {
	safe := model.First(fixes, func(fix *verdict.Fix) bool { return fix != nil && fix.IsSafe() })
	return cmp.Or(safe, cmp.Or(fixes...))
}

// HasGo reports whether the file may use what came with a version such as "go1.21".
func (e *Editor) HasGo(release string) bool {
	return version.Compare(e.m.Info.FileVersions[e.file], release) >= 0
}

// Text returns the source of a node, without its comments.
func (e *Editor) Text(node ast.Node) string {
	var text strings.Builder
	if format.Node(&text, e.m.Fset, node) != nil {
		e.spoiled = true
	}
	return text.String()
}

// Insert adds text at pos.
func (e *Editor) Insert(pos token.Pos, text string) { e.splice(pos, pos, text) }

// Replace puts text in the place of a node.
func (e *Editor) Replace(node ast.Node, text string) { e.ReplaceRange(node.Pos(), node.End(), text) }

// ReplaceRange puts text in the place of a range. The fix is spoiled if that would lose a comment.
func (e *Editor) ReplaceRange(pos, end token.Pos, text string) {
	e.spoiled = e.spoiled || len(e.comments(pos, end)) > 0
	e.splice(pos, end, text)
}

func (e *Editor) splice(pos, end token.Pos, text string) {
	if !e.holds(pos) {
		return
	}
	same := func(other analysis.TextEdit) bool {
		return other.Pos == pos && other.End == end && string(other.NewText) == text
	}
	if !slices.ContainsFunc(e.edits, same) {
		e.edits = append(e.edits, analysis.TextEdit{Pos: pos, End: end, NewText: []byte(text)})
	}
}

// holds reports whether pos is in the file, and spoils the fix if not.
func (e *Editor) holds(pos token.Pos) bool {
	holds := e.file != nil && e.file.FileStart <= pos && pos <= e.file.FileEnd
	e.spoiled = e.spoiled || !holds
	return holds
}

// comments returns the comments that overlap a range.
func (e *Editor) comments(pos, end token.Pos) []*ast.Comment {
	var found []*ast.Comment
	if file := e.m.File(pos); file != nil {
		for _, group := range file.Comments {
			found = append(found, model.Filter(group.List, func(c *ast.Comment) bool {
				return c.Pos() < end && pos < c.End()
			})...)
		}
	}
	return found
}

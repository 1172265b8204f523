package edit

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// Before adds lines above a statement, and above the comment that introduces it.
func (e *Editor) Before(stmt ast.Stmt, lines ...string) {
	if !e.startsLine(stmt) {
		e.split(stmt.Pos(), lines)
		return
	}
	start := stmt.Pos()
	for _, comment := range slices.Backward(e.comments(e.previous(stmt), start)) {
		if e.line(comment.End()) >= e.line(start)-1 && e.line(comment.Pos()) > e.line(e.previous(stmt)) {
			start = comment.Pos()
		}
	}
	e.Insert(e.lineStart(start), indented(e.indent(stmt.Pos()), lines))
}

// After adds lines below a statement, and below the comment on its last line.
func (e *Editor) After(stmt ast.Stmt, lines ...string) {
	e.below(stmt.End(), e.next(stmt), e.indent(stmt.Pos()), lines)
}

// AtStart adds lines at the top of a block.
func (e *Editor) AtStart(block *ast.BlockStmt, lines ...string) {
	if len(block.List) > 0 {
		e.Before(block.List[0], lines...)
	} else {
		e.below(block.Lbrace+1, block.Rbrace, e.indent(block.Rbrace)+"\t", lines)
	}
}

// AtStartOfArm adds lines at the top of an arm of a select.
func (e *Editor) AtStartOfArm(arm *ast.CommClause, lines ...string) {
	if len(arm.Body) > 0 {
		e.Before(arm.Body[0], lines...)
	} else {
		e.AtEndOfArm(arm, lines...)
	}
}

// AtEndOfArm adds lines at the bottom of an arm of a select.
func (e *Editor) AtEndOfArm(arm *ast.CommClause, lines ...string) {
	end := arm.End()
	for _, comment := range e.comments(end, e.next(arm)) {
		if len(e.indent(comment.Pos())) > len(e.indent(arm.Pos())) {
			end = comment.End()
		}
	}
	e.below(end, e.next(arm), e.indent(arm.Pos())+"\t", lines)
}

// below adds lines between two tokens, on lines of their own.
func (e *Editor) below(end, next token.Pos, indent string, lines []string) {
	for _, comment := range e.comments(end, next) {
		if e.line(comment.Pos()) == e.line(end) {
			end = comment.End()
		}
	}
	if e.line(end) == e.line(next) {
		e.split(end, lines)
	} else {
		e.Insert(e.nextLineStart(end), indented(indent, lines))
	}
}

// split adds lines in the middle of one. The fix is spoiled if that would part a directive
// from the code that it is about.
func (e *Editor) split(pos token.Pos, lines []string) {
	for _, comment := range e.comments(pos, e.m.File(pos).FileEnd) {
		isDirective := strings.HasPrefix(comment.Text, "//lifecyclelint:") ||
			strings.HasPrefix(comment.Text, "//nolint")
		e.spoiled = e.spoiled || isDirective && e.line(comment.Pos()) == e.line(pos)
	}
	e.Insert(pos, "\n"+indented("", lines))
}

// Delete removes a statement, with its line unless something else is on it.
func (e *Editor) Delete(stmt ast.Stmt) {
	pos, end := stmt.Pos(), stmt.End()
	if e.startsLine(stmt) && e.line(end) < e.line(e.next(stmt)) &&
		len(e.comments(e.lineStart(pos), e.nextLineStart(end))) == 0 {
		pos, end = e.lineStart(pos), e.nextLineStart(end)
	} else if next := e.Next(stmt); next != nil && e.line(next.Pos()) == e.line(end) {
		end = next.Pos() // takes the semicolon too
	}
	e.ReplaceRange(pos, end, "")
}

// Move takes a statement out, and returns its text with the comment on its line.
func (e *Editor) Move(stmt ast.Stmt) string {
	if !e.startsLine(stmt) || e.line(stmt.End()) == e.line(e.next(stmt)) {
		e.Delete(stmt)
		return e.Text(stmt)
	}
	text, end := e.Text(stmt), e.nextLineStart(stmt.End())
	for _, comment := range e.comments(stmt.Pos(), end) {
		text += " " + comment.Text
		e.spoiled = e.spoiled || comment.End() > end
	}
	e.splice(e.lineStart(stmt.Pos()), end, "")
	return text
}

// Unwrap replaces a select by the communication and the body of one arm. The comments of the rest stay.
func (e *Editor) Unwrap(sel *ast.SelectStmt, arm *ast.CommClause) {
	indent := e.indent(sel.Pos())
	var above, below string
	for _, comment := range e.comments(sel.Pos(), arm.Comm.Pos()) {
		above += comment.Text + "\n" + indent
	}
	for _, comment := range e.comments(arm.End(), sel.End()) {
		if e.line(comment.Pos()) == e.line(arm.End()) {
			below += " " + comment.Text
		} else {
			above += comment.Text + "\n" + indent
		}
	}
	e.splice(sel.Pos(), arm.Comm.Pos(), above)
	e.splice(arm.Colon, arm.Colon+1, e.separator(arm))
	e.splice(arm.End(), sel.End(), below)
}

func (e *Editor) separator(arm *ast.CommClause) string {
	if len(arm.Body) > 0 && !e.startsLine(arm.Body[0]) {
		return "\n"
	}
	return ""
}

// previous returns the end of the token before a statement.
func (e *Editor) previous(stmt ast.Stmt) token.Pos {
	if list, i := e.Siblings(stmt); i > 0 {
		return list[i-1].End()
	}
	switch parent := e.Parent(stmt).(type) {
	case *ast.BlockStmt:
		return parent.Lbrace + 1
	case *ast.CaseClause:
		return parent.Colon + 1
	case *ast.CommClause:
		return parent.Colon + 1
	}
	return stmt.Pos()
}

// next returns the position of the token after a statement.
func (e *Editor) next(stmt ast.Stmt) token.Pos {
	if list, i := e.Siblings(stmt); i >= 0 && i+1 < len(list) {
		return list[i+1].Pos()
	}
	switch parent := e.Parent(stmt).(type) {
	case *ast.BlockStmt:
		return parent.Rbrace
	case *ast.CaseClause:
		return e.next(parent)
	case *ast.CommClause:
		return e.next(parent)
	}
	return stmt.End()
}

func (e *Editor) startsLine(stmt ast.Stmt) bool { return e.line(e.previous(stmt)) < e.line(stmt.Pos()) }

// line and the functions below pay no heed to line directives.
func (e *Editor) line(pos token.Pos) int { return e.m.Fset.PositionFor(pos, false).Line }

func (e *Editor) lineStart(pos token.Pos) token.Pos { return e.m.Fset.File(pos).LineStart(e.line(pos)) }

func (e *Editor) nextLineStart(pos token.Pos) token.Pos {
	return e.m.Fset.File(pos).LineStart(e.line(pos) + 1)
}

// indent returns the tabs before a token that starts its line.
func (e *Editor) indent(pos token.Pos) string { return strings.Repeat("\t", int(pos-e.lineStart(pos))) }

func indented(indent string, lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(indent + line + "\n")
	}
	return text.String()
}

// Lines returns text that continues the line of stmt, and goes on in lines indented like it.
func (e *Editor) Lines(stmt ast.Stmt, lines ...string) string {
	return strings.Join(lines, "\n"+e.indent(stmt.Pos()))
}

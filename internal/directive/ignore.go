package directive

import (
	"go/ast"
	"go/token"
)

// An Ignore hides one rule's findings on one line.
type Ignore struct {
	Pos token.Pos // of the comment
	// Line is the line of the comment's file that is covered, without regard to //line directives.
	Line int
}

// Ignores returns the well-formed ignores for a rule in a file. One that follows
// code covers its own line. One that stands alone covers the line below its
// block of comments, so several can be stacked.
func Ignores(fset *token.FileSet, file *ast.File, rule string) []Ignore {
	lineOf := func(pos token.Pos) int { return fset.PositionFor(pos, false).Line }
	var ignores []Ignore
	var hasCode map[int]bool
	for d := range directivesIn(file) {
		if d.verb != verbIgnore || d.rule != rule {
			continue
		}
		if hasCode == nil {
			hasCode = linesWithCode(file, lineOf)
		}
		line := lineOf(d.pos)
		if !hasCode[line] {
			line = lineOf(d.group.List[len(d.group.List)-1].End()) + 1
		}
		ignores = append(ignores, Ignore{Pos: d.pos, Line: line})
	}
	return ignores
}

// linesWithCode returns the lines on which a piece of syntax begins or ends.
func linesWithCode(file *ast.File, lineOf func(token.Pos) int) map[int]bool {
	lines := make(map[int]bool)
	ast.Inspect(file, func(node ast.Node) bool {
		switch node.(type) {
		case nil, *ast.CommentGroup:
			return false
		}
		lines[lineOf(node.Pos())] = true
		lines[lineOf(node.End())] = true
		return true
	})
	return lines
}

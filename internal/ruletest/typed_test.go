package ruletest

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"
)

// A typed is a file of a case, with what the type checker knows of it.
type typed struct {
	source
	syntax *ast.File
	pass   *analysis.Pass
}

// keepTypes returns an analyzer that puts each file into files by its path, without the source.
func keepTypes(files map[string]typed) *analysis.Analyzer {
	var mu sync.Mutex
	return &analysis.Analyzer{Name: "keep", Doc: "keep the types", Run: func(pass *analysis.Pass) (any, error) {
		mu.Lock()
		defer mu.Unlock()
		for _, file := range pass.Files {
			files[pass.Fset.File(file.Package).Name()] = typed{syntax: file, pass: pass}
		}
		return nil, nil
	}}
}

// An edit replaces some bytes within one line, so that every line keeps its origin.
type edit struct {
	pos    token.Pos
	length int
	text   string
}

func (f typed) position(pos token.Pos) token.Position { return f.pass.Fset.PositionFor(pos, false) }

func (f typed) typeOf(expr ast.Expr) types.Type { return f.pass.TypesInfo.TypeOf(expr) }

// importing returns the edit that adds an import, on the line of the package clause.
func (f typed) importing(name, path string) edit {
	return edit{pos: f.syntax.Name.End(), text: "; import " + name + ` "` + path + `"`}
}

// edited returns the file with the edits, of which those at one place come out in their order, and more lines.
func (f typed) edited(edits []edit, more ...line) source {
	lines := slices.Concat(f.lines, more)
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.pos, b.pos) })
	for _, e := range slices.Backward(edits) {
		at := f.position(e.pos)
		text := &lines[at.Line-1].text
		*text = (*text)[:at.Column-1] + e.text + (*text)[at.Column-1+e.length:]
	}
	return source{f.name, lines}
}

// statements returns those of a block or a clause, and none for any other node.
func statements(node ast.Node) []ast.Stmt {
	switch node := node.(type) {
	case *ast.CaseClause:
		return node.Body
	case *ast.CommClause:
		return node.Body
	case *ast.BlockStmt:
		return slices.DeleteFunc(slices.Clone(node.List), func(stmt ast.Stmt) bool {
			switch stmt.(type) {
			case *ast.CaseClause, *ast.CommClause:
				return true
			}
			return false
		})
	}
	return nil
}

package ruletest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"
)

func (s source) parse(t *testing.T) (*ast.File, *token.File) {
	t.Helper()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, s.name, s.text(), parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	return file, fset.File(file.Package)
}

func importName(spec *ast.ImportSpec) string {
	if spec.Name != nil {
		return spec.Name.Name
	}
	return path.Base(strings.Trim(spec.Path.Value, `"`))
}

// A declaration has the comments above it among its lines.
type declaration struct {
	syntax ast.Decl
	lines  []line
}

// A layout is a file in parts, from which others can be put together.
type layout struct {
	header       []line
	imports      []*ast.ImportSpec
	declarations []declaration
}

func (s source) layout(t *testing.T) layout {
	t.Helper()
	file, positions := s.parse(t)
	from := positions.Line(file.Name.End())
	l := layout{header: s.lines[:from], imports: file.Imports}
	for _, decl := range file.Decls {
		to := positions.Line(decl.End())
		if general, ok := decl.(*ast.GenDecl); !ok || general.Tok != token.IMPORT {
			l.declarations = append(l.declarations, declaration{decl, s.lines[from:to]})
		}
		from = to
	}
	// A directive may come after the last declaration.
	l.declarations = append(l.declarations, declaration{&ast.GenDecl{}, s.lines[from:]})
	return l
}

// file returns a file of some declarations, with the imports that they use.
func (l layout) file(name string, declarations []declaration) source {
	qualifiers := map[string]bool{"_": true}
	var body []line
	for _, d := range declarations {
		body = append(body, d.lines...)
		for node := range ast.Preorder(d.syntax) {
			if selector, ok := node.(*ast.SelectorExpr); ok {
				qualifiers[types.ExprString(selector.X)] = true
			}
		}
	}
	var imports []line
	for _, spec := range l.imports {
		if qualifiers[importName(spec)] {
			imports = append(imports, line{text: "import " + importName(spec) + " " + spec.Path.Value})
		}
	}
	return source{name, slices.Concat(l.header, imports, body)}
}

// reorder shuffles the declarations of each file.
func reorder(t *testing.T, r *rand.Rand, files []source) []source {
	t.Helper()
	var reordered []source
	for _, s := range files {
		l := s.layout(t)
		list := l.declarations
		r.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
		reordered = append(reordered, l.file(s.name, list))
	}
	return reordered
}

// split deals the declarations of each file out to two files.
func split(t *testing.T, r *rand.Rand, files []source) []source {
	t.Helper()
	var parts []source
	for _, s := range files {
		l := s.layout(t)
		var halves [2][]declaration
		for _, d := range l.declarations {
			i := r.IntN(len(halves))
			halves[i] = append(halves[i], d)
		}
		dir, name := path.Split(s.name)
		parts = append(parts, l.file(dir+"a_"+name, halves[0]), l.file(dir+"b_"+name, halves[1]))
	}
	return parts
}

package ruletest

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"math/rand/v2"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
)

// A source is a Go file whose lines remember where they stood before a rewrite.
type source struct {
	name  string
	lines []line
}

type line struct{ text, origin string }

func newSource(name, text string) source {
	s := source{name: name}
	for i, text := range strings.Split(text, "\n") {
		s.lines = append(s.lines, line{text, fmt.Sprintf("%s:%d", name, i+1)})
	}
	return s
}

func (s source) text() string {
	var text strings.Builder
	for _, l := range s.lines {
		text.WriteString(l.text + "\n")
	}
	return text.String()
}

func (s source) parse(t *testing.T) (*ast.File, *token.File) {
	t.Helper()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, s.name, s.text(), parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	return file, fset.File(file.Package)
}

// knownWords returns the words of every vocabulary, so that a new one needs no change here.
func knownWords(t *testing.T) known.Vocabulary {
	t.Helper()
	var words known.Vocabulary
	text := testtree.Read(t, filepath.Join("..", "known", "words.go"))
	for _, match := range regexp.MustCompile(`"([a-z]+)"`).FindAllStringSubmatch(text, -1) {
		words = append(words, match[1])
	}
	return words
}

// rename gives random names to the variables, parameters, constants, labels, types and functions
// of a package, unless they hold a meaningful word. Each spelling changes everywhere, so scopes are kept.
func rename(t *testing.T, r *rand.Rand, files []source, meaningful known.Vocabulary) []source {
	t.Helper()
	names := map[string]string{"_": "_", "main": "main", "init": "init"}
	for _, s := range files {
		file, _ := s.parse(t)
		for _, name := range fixedNames(file) {
			names[name] = name
		}
	}
	var renamed []source
	for _, s := range files {
		file, positions := s.parse(t)
		lines := slices.Clone(s.lines)
		for _, id := range slices.Backward(identifiers(file)) {
			if types.Universe.Lookup(id.Name) != nil || meaningful.In(id.Name) {
				continue
			}
			if names[id.Name] == "" {
				first := 'a'
				if id.IsExported() {
					first = 'A'
				}
				names[id.Name] = fmt.Sprintf("%c%d", first+r.Int32N(26), 1000+len(names))
			}
			at := positions.PositionFor(id.Pos(), false)
			text := &lines[at.Line-1].text
			*text = (*text)[:at.Column-1] + names[id.Name] + (*text)[at.Column-1+len(id.Name):]
		}
		renamed = append(renamed, source{s.name, lines})
	}
	return renamed
}

// identifiers returns those in node, in the order of the text.
func identifiers(node ast.Node) []*ast.Ident {
	var ids []*ast.Ident
	for n := range ast.Preorder(node) {
		if id, ok := n.(*ast.Ident); ok {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, func(a, b *ast.Ident) int { return int(a.Pos() - b.Pos()) })
	return ids
}

// fixedNames returns the names that something outside the package's scopes may depend on:
// those of packages, fields, methods and tests, and those in directives.
func fixedNames(file *ast.File) []string {
	names := []string{file.Name.Name}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.ImportSpec:
			names = append(names, importName(node))
		case *ast.SelectorExpr:
			names = append(names, node.Sel.Name)
		case *ast.KeyValueExpr:
			names = append(names, types.ExprString(node.Key))
		case *ast.InterfaceType:
			for _, method := range node.Methods.List {
				for _, name := range method.Names {
					names = append(names, name.Name)
				}
			}
		case *ast.FuncDecl:
			if node.Recv != nil || strings.HasPrefix(node.Name.Name, "Test") {
				names = append(names, node.Name.Name)
			}
		}
	}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if strings.HasPrefix(comment.Text, "//lifecyclelint:pair") {
				names = append(names, regexp.MustCompile(`\w+`).FindAllString(comment.Text, -1)...)
			}
		}
	}
	return names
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
		parts = append(parts, l.file("a_"+s.name, halves[0]), l.file("b_"+s.name, halves[1]))
	}
	return parts
}

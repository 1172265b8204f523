package patch

import (
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/tools/go/ast/astutil"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
)

const byteOrderMark = "\ufeff"

// tidy finishes an edited file: it drops the imports that the edits left unused,
// and formats what they touched. All else stays as in old, down to its line ends.
func tidy(old, edited string) (string, error) {
	old, marked := strings.CutPrefix(old, byteOrderMark)
	plainOld := strings.ReplaceAll(old, "\r\n", "\n")
	edited = strings.ReplaceAll(strings.TrimPrefix(edited, byteOrderMark), "\r\n", "\n")

	edited, err := dropOrphanedImports(plainOld, edited)
	if err != nil {
		return "", err
	}
	if edited, err = formatChanges(plainOld, edited); err != nil {
		return "", err
	}
	if old != plainOld {
		edited = restoreLineEnds(old, plainOld, edited)
	}
	if marked {
		edited = byteOrderMark + edited
	}
	return edited, nil
}

// parse gives a tree in which a position, less FileStart, is an offset into text.
func parse(text string) (*token.FileSet, *ast.File, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", text, parser.ParseComments|parser.SkipObjectResolution)
	return fset, file, err
}

func dropOrphanedImports(old, edited string) (string, error) {
	_, before, err := parse(old)
	if err != nil {
		return "", err
	}
	fset, after, err := parse(edited)
	if err != nil {
		return "", err
	}
	usedBefore, usedAfter := qualifiers(before), qualifiers(after)
	dropped := false
	for _, spec := range slices.Clone(after.Imports) {
		importPath, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		alias, name := "", path.Base(importPath)
		if spec.Name != nil {
			alias, name = spec.Name.Name, spec.Name.Name
		}
		if usedBefore[name] && !usedAfter[name] {
			dropped = astutil.DeleteNamedImport(fset, after, alias, importPath) || dropped
		}
	}
	if !dropped {
		return edited, nil
	}
	var text strings.Builder
	err = format.Node(&text, fset, after)
	return text.String(), err
}

// qualifiers returns the names that stand before a dot, which include those of the used imports.
func qualifiers(file *ast.File) map[string]bool {
	names := map[string]bool{}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if ident, ok := selector.X.(*ast.Ident); ok {
				names[ident.Name] = true
			}
		}
	}
	return names
}

// formatChanges runs gofmt on the whole file if old was formatted, and otherwise
// only on the declarations that differ, so that a patch shows nothing but its fixes.
func formatChanges(old, edited string) (string, error) {
	if formatted, err := format.Source([]byte(old)); err == nil && string(formatted) == old {
		formatted, err = format.Source([]byte(edited))
		return string(formatted), err
	}
	_, file, err := parse(edited)
	if err != nil {
		return "", err
	}
	var edits []outcome.Edit
	for _, decl := range file.Decls {
		start, end := int(decl.Pos()-file.FileStart), int(decl.End()-file.FileStart)
		if strings.Contains(old, edited[start:end]) {
			continue
		}
		const clause = "package p\n\n"
		formatted, err := format.Source([]byte(clause + edited[start:end]))
		if err != nil {
			return "", err
		}
		edits = append(edits, outcome.Edit{Start: start, End: end, New: strings.TrimSpace(string(formatted[len(clause):]))})
	}
	return apply(edited, edits)
}

// restoreLineEnds gives the lines of edited that are also in plainOld the ends
// they have in old, and new lines the end that is most common there.
func restoreLineEnds(old, plainOld, edited string) string {
	lineEnd := "\n"
	if 2*strings.Count(old, "\r\n") >= strings.Count(old, "\n") {
		lineEnd = "\r\n"
	}
	lines := strings.SplitAfter(old, "\n")
	lineAt := func(offset int) int {
		if offset == len(plainOld) {
			return len(lines)
		}
		return strings.Count(plainOld[:offset], "\n")
	}
	var text strings.Builder
	done := 0
	for _, edit := range udiff.Lines(plainOld, edited) {
		text.WriteString(strings.Join(lines[done:lineAt(edit.Start)], ""))
		text.WriteString(strings.ReplaceAll(edit.New, "\n", lineEnd))
		done = lineAt(edit.End)
	}
	return text.String() + strings.Join(lines[done:], "")
}

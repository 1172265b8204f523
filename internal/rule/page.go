package rule

import (
	"go/parser"
	"go/token"
	"strings"
)

// page cuts an analyzer's Doc out of the text of its doc.go: the summary that
// follows "NAME: ", on one line, and then the prose. It returns "" if the
// package comment is not laid out that way, which analysis.Validate rejects.
func page(name, source string) string {
	file, err := parser.ParseFile(token.NewFileSet(), "doc.go", source, parser.PackageClauseOnly|parser.ParseComments)
	if err != nil {
		return ""
	}
	_, text, _ := strings.Cut(file.Doc.Text(), "# Analyzer "+name+"\n\n"+name+": ")
	summary, prose, _ := strings.Cut(text, "\n\n")
	return strings.TrimSpace(strings.Join(strings.Fields(summary), " ") + "\n\n" + prose)
}

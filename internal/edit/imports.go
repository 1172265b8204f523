package edit

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
)

// Qualified returns the way to write a name of a standard package at pos, and imports the package if need be.
func (e *Editor) Qualified(pkg, name string, pos token.Pos) string {
	if !e.holds(pos) {
		return ""
	}
	for _, spec := range e.file.Imports {
		imported := e.m.Info.PkgNameOf(spec)
		if imported != nil && imported.Imported().Path() == pkg && imported.Name() != "_" {
			if imported.Name() == "." {
				obj := e.Lookup(name, pos)
				e.spoiled = e.spoiled || obj == nil || obj.Pkg() != imported.Imported()
				return name
			}
			e.spoiled = e.spoiled || e.Lookup(imported.Name(), pos) != imported
			return imported.Name() + "." + name
		}
	}
	// The name must be free in the whole file, so that every fix adds the same import.
	local, spec := pkg, strconv.Quote(pkg)
	if e.m.Code.Types.Scope().Lookup(pkg) != nil || e.m.Info.Scopes[e.file].Lookup(pkg) != nil ||
		Fresh(pkg, e.file) != pkg {
		local = Fresh("std"+pkg, e.file)
		spec = local + " " + spec
	}
	e.addImport(spec)
	return local + "." + name
}

// addImport puts spec in the first group of imports, which is where standard packages go.
func (e *Editor) addImport(spec string) {
	var decl *ast.GenDecl
	if len(e.file.Decls) > 0 {
		decl, _ = e.file.Decls[0].(*ast.GenDecl)
	}
	if decl == nil || decl.Tok != token.IMPORT || len(decl.Specs) == 0 {
		e.below(e.file.Name.End(), e.file.Decls[0].Pos(), "", []string{"", "import " + spec})
		return
	}
	line := "\t" + spec + "\n"
	if first := e.file.Imports[0]; !isStandard(e.m.Info.PkgNameOf(first)) {
		line += "\n"
	}
	if decl.Lparen.IsValid() {
		e.below(decl.Lparen+1, decl.Specs[0].Pos(), "", []string{line[:len(line)-1]})
		return
	}
	// The parentheses are edits of their own, so that fixes which add different imports can share them.
	e.Insert(decl.TokPos+token.Pos(len("import")), " (\n")
	e.Insert(decl.Specs[0].Pos(), line+"\t")
	e.below(decl.End(), e.file.Decls[1].Pos(), "", []string{")"})
}

func isStandard(imported *types.PkgName) bool {
	if imported == nil {
		return false
	}
	root, _, _ := strings.Cut(imported.Imported().Path(), "/")
	return known.IsStandardRoot(root)
}

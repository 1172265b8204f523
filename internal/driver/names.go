package driver

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// declaredNames returns the top-level names of a package, as Site.Function spells them.
// Those of files outside this build count too: such a function is not gone.
func (r *analysisRun) declaredNames() (names []string) {
	files := slices.Clone(r.pkg.files)
	for _, name := range r.unit.ignoredFiles() {
		source, _ := r.read(r.unit, name)
		// Of a file with errors, the parser returns what it could read.
		file, _ := parser.ParseFile(token.NewFileSet(), name, skimQuietly(source), parser.SkipObjectResolution)
		files = append(files, file)
	}
	for _, file := range files {
		for _, decl := range file.Decls {
			names = append(names, namesOf(decl)...)
		}
	}
	return names
}

func namesOf(decl ast.Decl) (names []string) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		names = append(names, functionName(decl))
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name.Name)
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					names = append(names, name.Name)
				}
			}
		}
	}
	return names
}

// nearbyNames returns the names of outcome.Finding.Nearby for a finding at pos.
func nearbyNames(info *types.Info, file *ast.File, pos token.Pos) (names []string) {
	path := enclosing(file, pos)
	start, end := statementAt(path)
	if !start.IsValid() {
		return nil
	}
	selected := map[*ast.Ident]bool{}
	for node := range ast.Preorder(path[len(path)-2]) { // the last is the file
		switch node := node.(type) {
		case *ast.SelectorExpr:
			selected[node.Sel] = true
			if start <= node.Pos() && node.Pos() < end {
				for _, member := range membersOf(info, node.X) {
					names = append(names, "."+member)
				}
			}
		case *ast.Ident:
			if !selected[node] {
				names = append(names, node.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Clone(slices.Compact(names))
}

// membersOf returns the names that can follow operand and a dot.
func membersOf(info *types.Info, operand ast.Expr) (names []string) {
	if ident, ok := operand.(*ast.Ident); ok {
		if imported, ok := info.Uses[ident].(*types.PkgName); ok {
			return slices.DeleteFunc(imported.Imported().Scope().Names(), func(name string) bool { return !ast.IsExported(name) })
		}
	}
	owner := info.TypeOf(operand)
	if owner == nil {
		return nil
	}
	for _, method := range typeutil.IntuitiveMethodSet(owner, nil) {
		names = append(names, method.Obj().Name())
	}
	return append(names, fieldsOf(owner, map[*types.Struct]bool{})...)
}

func fieldsOf(owner types.Type, seen map[*types.Struct]bool) (names []string) {
	if pointer, ok := owner.Underlying().(*types.Pointer); ok {
		owner = pointer.Elem()
	}
	fields, ok := owner.Underlying().(*types.Struct)
	if !ok || seen[fields] {
		return nil
	}
	seen[fields] = true
	for field := range fields.Fields() {
		names = append(names, field.Name())
		if field.Embedded() {
			names = append(names, fieldsOf(field.Type(), seen)...)
		}
	}
	return names
}

package driver

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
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
func (r *analysisRun) nearbyNames(file *ast.File, pos token.Pos) []string {
	path := enclosing(file, pos)
	start, end := statementAt(path)
	if !start.IsValid() {
		return nil
	}
	decl := path[len(path)-2] // the last is the file
	if r.namesIn[decl] == nil {
		r.namesIn[decl] = bareNames(decl)
	}
	names := slices.Clip(r.namesIn[decl])
	statement := path[slices.IndexFunc(path, func(node ast.Node) bool { return node.Pos() <= start && end <= node.End() })]
	for node := range ast.Preorder(statement) {
		if _, opensBody := node.(*ast.BlockStmt); opensBody || node.Pos() >= end {
			break // as the recorded code does
		}
		if selector, ok := node.(*ast.SelectorExpr); ok {
			for _, member := range membersOf(r.pkg.info, selector.X) {
				names = append(names, "."+member)
			}
		}
	}
	return names
}

// bareNames returns the names in decl that do not follow a dot.
func bareNames(decl ast.Node) []string {
	names, selected := map[string]bool{}, map[*ast.Ident]bool{}
	for node := range ast.Preorder(decl) {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			selected[node.Sel] = true
		case *ast.Ident:
			if !selected[node] {
				names[node.Name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// membersOf returns the names that can follow operand and a dot.
func membersOf(info *types.Info, operand ast.Expr) (names []string) {
	if ident, ok := operand.(*ast.Ident); ok {
		if imported, ok := info.Uses[ident].(*types.PkgName); ok {
			names = imported.Imported().Scope().Names()
			return slices.DeleteFunc(names, func(name string) bool { return !ast.IsExported(name) })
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

package summary

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// Compile builds in prog the stand-ins for the imported functions that funcs name. An error is a bug in Export.
func (im *Imports) Compile(prog *ssa.Program, funcs []*ssa.Function) (code.StandIns, error) {
	named := namedBy(funcs)
	decls, ids := map[string]*Decl{}, map[*types.Func]string{}
	for _, fn := range named.funcs {
		if decl := im.body(fn); decl != nil {
			ids[fn] = decl.ID
		}
	}
	if len(ids) == 0 {
		return code.StandIns{}, nil
	}
	for _, id := range ids {
		gather(decls, id, im.find)
	}
	standIns, byID, err := libraryOf(decls).compile(prog, named)
	if err != nil {
		return code.StandIns{}, err
	}
	for fn, id := range ids {
		standIns.Bodies[fn] = byID[id]
	}
	return standIns, nil
}

// compile builds the whole library, and returns its functions by ID too.
func (l Library) compile(prog *ssa.Program, named *originals) (code.StandIns, map[string]*ssa.Function, error) {
	pkg := types.NewPackage(code.SummaryPath, "summaries")
	file, info, err := check(prog.Fset, pkg, l.source(), nil)
	if err != nil {
		return code.StandIns{}, nil, fmt.Errorf("compiling the summaries of imported functions: %w", err)
	}
	r := newRestorer(l, pkg, named)
	r.restoreNames(info)
	built := prog.CreatePackage(pkg, []*ast.File{file}, info, false)
	built.Build()
	return r.restore(built), r.funcs, nil
}

// source returns the library as a Go file.
func (l Library) source() string {
	fields := l.fieldsByOwner()
	var text strings.Builder
	text.WriteString("package summaries\n")
	for _, decl := range l {
		switch {
		case decl.Kind == Field:
		case decl.Kind == Global:
			fmt.Fprintf(&text, "var %s %s\n", decl.ID, decl.Source)
		case decl.Kind != Type:
			fmt.Fprintf(&text, "func %s%s\n", decl.ID, decl.Source)
		case decl.Source != openStruct:
			fmt.Fprintf(&text, "type %s %s\n", decl.ID, decl.Source)
		default:
			fmt.Fprintf(&text, "type %s struct{", decl.ID)
			for _, field := range fields[decl.ID] {
				fmt.Fprintf(&text, "%s %s;", field.ID, field.Source)
			}
			text.WriteString("_ int}\n") // or a channel of it would pass for a signal
		}
	}
	return text.String()
}

func (l Library) fieldsByOwner() map[string][]Decl {
	fields := map[string][]Decl{}
	for _, decl := range l {
		if decl.Kind == Field {
			fields[decl.Owner] = append(fields[decl.Owner], decl)
		}
	}
	return fields
}

// check parses and type-checks the one file of pkg. It allows unused variables and labels.
func check(fset *token.FileSet, pkg *types.Package, source string, im types.Importer) (*ast.File, *types.Info, error) {
	file, err := parser.ParseFile(fset, pkg.Path()+".go", source, parser.SkipObjectResolution)
	if err != nil {
		return nil, nil, err
	}
	info := &types.Info{
		Types:        map[ast.Expr]types.TypeAndValue{},
		Defs:         map[*ast.Ident]types.Object{},
		Uses:         map[*ast.Ident]types.Object{},
		Implicits:    map[ast.Node]types.Object{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		FileVersions: map[*ast.File]string{},
	}
	var problems []error
	config := types.Config{Importer: im, Error: func(err error) {
		if problem, ok := errors.AsType[types.Error](err); !ok || !problem.Soft {
			problems = append(problems, err)
		}
	}}
	_ = types.NewChecker(&config, fset, pkg, info).Files([]*ast.File{file}) // config.Error has seen it
	return file, info, errors.Join(problems...)
}

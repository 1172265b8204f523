package model_test

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// preamble makes a file of a sample. The functions that it declares stand for unseen code.
const preamble = `

import ("context"; "os"; "sync"; "sync/atomic"; "time")

var _, _, _, _ = context.Background, sync.OnceFunc, atomic.AddInt32, time.Sleep

func try() error { return os.Remove("lease") }
func work()      { _ = try() }

`

var standard = importer.Default()

// A sample is the model of a small source, in which comments such as /*a*/ mark what a test asks about.
type sample struct {
	*model.Model
	t    *testing.T
	text string
}

// newSample makes a library of the declarations, or a command if they have a main function.
func newSample(t *testing.T, declarations string) sample {
	t.Helper()
	name := "p"
	if strings.Contains(declarations, "func main()") {
		name = "main"
	}
	s := sample{t: t, text: "package " + name + preamble + declarations}
	result := newResult(t, map[string]string{"p.go": s.text})
	if err := result.Inspect(func(m *model.Model, _ func(token.Pos) bool) { s.Model = m }); err != nil {
		t.Fatal(err)
	}
	return s
}

// newResult runs the analyzer on a package with the given text for each file.
func newResult(t *testing.T, files map[string]string) *model.Result {
	t.Helper()
	pass := &analysis.Pass{
		Fset: token.NewFileSet(), TypesInfo: newInfo(),
		ImportPackageFact: func(*types.Package, analysis.Fact) bool { return false },
		ExportPackageFact: func(analysis.Fact) {},
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, err := parser.ParseFile(pass.Fset, name, files[name], parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		pass.Files = append(pass.Files, file)
	}
	config := types.Config{Importer: standard}
	var err error
	if pass.Pkg, err = config.Check("example.com/p", pass.Fset, pass.Files, pass.TypesInfo); err != nil {
		t.Fatal(err)
	}
	result, err := model.Analyzer.Run(pass)
	if err != nil {
		t.Fatal(err)
	}
	return result.(*model.Result)
}

func newInfo() *types.Info {
	return &types.Info{
		Types:        map[ast.Expr]types.TypeAndValue{},
		Instances:    map[*ast.Ident]types.Instance{},
		Defs:         map[*ast.Ident]types.Object{},
		Uses:         map[*ast.Ident]types.Object{},
		Implicits:    map[ast.Node]types.Object{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		Scopes:       map[ast.Node]*types.Scope{},
		FileVersions: map[*ast.File]string{},
	}
}

// marks reports whether the statement or expression that begins at pos comes right after a mark.
func (s sample) marks(mark string, pos token.Pos) bool {
	return pos.IsValid() && strings.HasSuffix(s.text[:s.Fset.Position(pos).Offset], "/*"+mark+"*/ ")
}

// op returns the marked operation. For a condition, that is the side on which it holds.
func (s sample) op(mark string) *trace.Op {
	s.t.Helper()
	for _, kind := range []trace.Kind{trace.Branch, trace.Send, trace.Recv, trace.Close, trace.Spawn} {
		for _, op := range s.Ops(kind) {
			if s.marks(mark, s.At(op)) && (kind != trace.Branch || op.Target() == op.Instr.Block().Succs[0]) {
				return op
			}
		}
	}
	s.t.Fatalf("no operation is marked %s in\n%s", mark, s.text)
	return nil
}

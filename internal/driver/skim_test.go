package driver

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"testing"
)

const tricky = "package p\n" + `
// A comment with { and ' and ".
type T struct {
	F   func() struct{ x int } "tag }"
	Len [len([...]int{1, 2, 3})]int
}
type I[E interface{ ~int }] interface /* { */ {
	M(...E)
}
var Counted = [... /* three */]struct{ a int }{{1}, {2}, {3}}
var Keyed, Other = [...]string{9: "}"}, []T{{}}
var Call = func() [2]int { return [2]int{'}', '\'', '\\'}[:][0:2:2][0].(x) }
var Element = map[string]T{"\"{": {}}["a"].Len
const Size = len([4]int{1}) / 2 /*/ } */
func (T) Method(a, b int) (interface{ M() }, error) {
	_ = a / b // }
	return nil, nil }; func After() {}
func Raw() string {
	return ` + "`\n}\\`" + `
}
func Last() struct{} { return struct{}{} }
`

// declarations describes each object of a file, with its line, as an importer would see it.
func declarations(source []byte) ([]string, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "p.go", source, 0)
	if err != nil {
		return nil, err
	}
	pkg, err := (&types.Config{IgnoreFuncBodies: true}).Check("p", fset, []*ast.File{file}, nil)
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		line := fmt.Sprint(fset.PositionFor(object.Pos(), false).Line, object, types.NewMethodSet(object.Type()))
		if constant, ok := object.(*types.Const); ok {
			line += constant.Val().String()
		}
		lines = append(lines, line)
	}
	return lines, nil
}

func TestSkimDropsBodiesAndElements(t *testing.T) {
	if _, err := declarations([]byte(tricky)); err != nil {
		t.Fatal(err)
	}
	got := string(skim([]byte("var x = []int{1,\n2}\nfunc f(struct{ a int }) { g() }\nfunc unfinished() { g(")))
	if want := "var x = []int{\n}\nfunc f(struct{ a int }) {}\nfunc unfinished() { g("; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzSkimKeepsDeclarations(f *testing.F) {
	f.Add([]byte(tricky))
	f.Fuzz(func(t *testing.T, source []byte) {
		skimmed := skim(source)
		want, err := declarations(source)
		if err != nil {
			return
		}
		if got, err := declarations(skimmed); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s\ndeclares %q, %v; want %q", skimmed, got, err, want)
		}
	})
}

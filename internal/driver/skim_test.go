package driver

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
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
var Nested = [...][len([2]int{})]int{{1, 2}, {3, 4}}
var Deeper = [...][len([...]int{1})]func(){{nil}, {nil}}
var Keyed, Other = [...]string{9: "}"}, []T{{}}
var Call = func() [2]int { return [2]int{'}', '\'', '\\'}[:][0:2:2][0].(x) }
var Element = map[string]T{"\"{": {}}["a"].Len
const Size = len([4]int{1}) / 2 /*/ } */
func (T) Method(a, b int) (interface{ M() }, error) {
	_ = a / b // }
	go f(1.E3, x.(T).F, func(...T) {})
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
	got := string(skim([]byte("var x = []int{1,\n2}\nfunc f(struct{ a int }) { g() }\nfunc unfinished() { g("), nil))
	if want := "var x = []int{\n}\nfunc f(struct{ a int }) {}\nfunc unfinished() { g("; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzSkimKeepsDeclarations(f *testing.F) {
	f.Add([]byte(tricky))
	f.Fuzz(func(t *testing.T, source []byte) {
		skimmed := outline(source)
		want, err := declarations(source)
		if err != nil {
			return
		}
		if got, err := declarations(skimmed); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s\ndeclares %q, %v; want %q", skimmed, got, err, want)
		}
	})
}

func TestOutlineKeepsGoStatementsAndSelectedNames(t *testing.T) {
	long := strings.Repeat(" ", model.MaxForwarderBytes)
	source := "var v = T{a.B}\nfunc f() { go a.B(); go a.\n/**/ C(1.E3).D.e(\"x.Y\"); goto z" + long + "}"
	got := string(outline([]byte(source)))
	if want := "var v = T{}\nfunc f() {\n}\nfunc _() {a.B();go _();a.C();_.D();}"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// If this fails, model.NeedsBodies has begun to look at syntax that digest must note too.
func TestOutlinesNeedBodiesWheneverTheirFilesDo(t *testing.T) {
	needsBodies := func(source []byte) (bool, error) {
		file, err := parser.ParseFile(token.NewFileSet(), "p.go", source, parser.SkipObjectResolution)
		return err == nil && model.NeedsBodies([]*ast.File{file}, func(string) *model.Facts { return nil }), err
	}
	needy := 0
	// The project's own source and test cases have every kind of concurrency that it knows.
	err := filepath.WalkDir(filepath.Join("..", ".."), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		source, err := os.ReadFile(path)
		if whole, _ := needsBodies(source); whole {
			needy++
			if outlined, err := needsBodies(outline(source)); !outlined {
				t.Errorf("the outline of %s needs no bodies (error: %v)", path, err)
			}
		}
		return err
	})
	if err != nil || needy == 0 {
		t.Errorf("%d files need bodies: %v", needy, err)
	}
}

func TestOutlineKeepsTheBodiesOfHelpers(t *testing.T) {
	padding := "/*" + strings.Repeat(" ", model.MaxForwarderBytes) + "*/"
	for _, test := range []struct {
		body string
		kept bool
	}{
		{"<-c", true},
		{"close /**/ (c)", true},
		{"t.mu.\nLock()", true},
		{"for range 3 { f() }", true},
		{"for yield(1) {}", true},
		{"f()", false},
		{"for range 3 { g(); t.f() }", false},
		{"x := a < b", false},
		{"<-c" + strings.Repeat(" ", model.MaxHelperBytes), false},
	} {
		source := "package p\nfunc g() {}\nfunc F(f func()) func() {" + test.body + padding + "}"
		if got := strings.HasPrefix(string(outline([]byte(source))), source); got != test.kept {
			t.Errorf("%.40q is kept: %t, want %t", test.body, got, test.kept)
		}
	}
	const forwarder = "func (t T) Stop() { t.latch.Trip() }"
	if !strings.HasPrefix(string(outline([]byte(forwarder))), forwarder) {
		t.Errorf("the body of %s is dropped", forwarder)
	}
}

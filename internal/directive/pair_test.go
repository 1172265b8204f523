package directive

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"
)

const librarySource = `package bus

type Subscription interface{ Cancel() }

type Bus interface {
	Subscribe(topic string) (Subscription, error)
	Connect() error
	Cancel()
	Listen(topic string) (int, error)
	Unlisten(id int, cause error)
}

type Factory interface {
	Start(stop <-chan struct{})
	WaitForCacheSync(stop <-chan struct{})
	Shutdown()
}

type Latch interface {
	Lock()
	Unlock()
}

func Dial() (int, Bus, Subscription) { return 0, nil, nil }
func hidden() Bus                    { return nil }

type Private struct{}

func (Private) Open()  {}
func (Private) close() {}
`

const userDeclarations = `
type Pump struct{ Halt func() }

func NewPump() Pump       { return Pump{} }
func (*Pump) Run()        {}
func (*Pump) Stop()       {}
func (*Pump) drain()      {}

type Alias = Pump

type Outer struct{ *Pump }

func (Outer) Close() {}

type Queue[T any] struct{}

func NewQueue[T any]() *Queue[T] { return nil }
func (*Queue[T]) Open()          {}
func (*Queue[T]) ShutDown()      {}

type IntQueue = Queue[int]

var pump Pump
`

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

// check type-checks sources as one package, in which every import is the library above.
func check(t testing.TB, path string, sources ...string) (*types.Package, *types.Info, []*ast.File) {
	t.Helper()
	fset := token.NewFileSet()
	files := make([]*ast.File, len(sources))
	for i, source := range sources {
		var err error
		if files[i], err = parser.ParseFile(fset, fmt.Sprint(i, ".go"), source, parser.ParseComments); err != nil {
			t.Fatal(err)
		}
	}
	config := types.Config{
		DisableUnusedImportCheck: true,
		Importer: importerFunc(func(path string) (*types.Package, error) {
			library, _, _ := check(t, path, librarySource)
			return library, nil
		}),
	}
	info := &types.Info{Defs: map[*ast.Ident]types.Object{}, Implicits: map[ast.Node]types.Object{}}
	pkg, err := config.Check(path, fset, files, info)
	if err != nil {
		t.Fatal(err)
	}
	return pkg, info, files
}

func TestPairResolution(t *testing.T) {
	tests := []struct{ importName, args, want string }{
		{"", "NewPump Stop", "user.NewPump 0 Stop"},
		{"", "NewPump drain", "user.NewPump 0 drain"},
		{"", "Pump.Run Stop", "(*user.Pump).Run -1 Stop"},
		{"", "Alias.Run Stop", "(*user.Pump).Run -1 Stop"},
		{"", "Outer.Run Stop", "(*user.Pump).Run -1 Stop"},
		{"", "NewQueue ShutDown", "user.NewQueue 0 ShutDown"},
		{"", "Queue.Open ShutDown", "(*user.Queue[T]).Open -1 ShutDown"},
		{"", "IntQueue.Open ShutDown", "(*user.Queue[T]).Open -1 ShutDown"},
		{"", "bus.Dial Cancel", "x/v2.Dial 1 Cancel"},
		{"", "bus.Bus.Subscribe Cancel", "(x/v2.Bus).Subscribe 0 Cancel"},
		{"", "bus.Bus.Connect Cancel", "(x/v2.Bus).Connect -1 Cancel"},
		{"", "bus.Bus.Listen Unlisten", "(x/v2.Bus).Listen 0 Unlisten"},
		{"", "bus.Bus.Connect Unlisten", "(x/v2.Bus).Connect -1 Unlisten"},
		{"mq", "mq.Dial Cancel", "x/v2.Dial 1 Cancel"},
		{"_", "bus.Dial Cancel", "x/v2.Dial 1 Cancel"},
		{".", "Bus.Connect Cancel", "(x/v2.Bus).Connect -1 Cancel"},

		{"", "Missing Stop", "Missing is neither declared in this package nor imported by this file"},
		{"mq", "bus.Dial Cancel", "bus is neither declared in this package nor imported by this file"},
		{"", "bus.hidden Cancel", "package bus does not export hidden"},
		{"", "bus Cancel", "bus is not a function or a method of a type"},
		{"", "Pump Stop", "Pump is not a function or a method of a type"},
		{"", "pump.Run Stop", "pump.Run is not a function or a method of a type"},
		{"", "Pump.Run.Now Stop", "Pump.Run.Now is not a function or a method of a type"},
		{"", "Pump.Halt Stop", "Pump has no method Halt"},
		{"", "NewPump Halt", "no result of NewPump has a method Halt"},
		{"", "Outer.Run Close", "neither a result of Outer.Run nor its receiver *user.Pump has a method Close"},
		{"", "bus.Private.Open close", "neither a result of bus.Private.Open nor its receiver bus.Private has a method close"},
		{"", "Pump.Run Run", "Pump.Run cannot be its own stop"},
		{"", "bus.Latch.Lock Unlock", "the meaning of bus.Latch.Lock is built in, and a pair cannot change it"},
		{
			"", "bus.Factory.Start Shutdown",
			"Shutdown stops nothing: it waits for what bus.Factory.Start starts, which ends with its argument",
		},
	}
	for _, test := range tests {
		source := fmt.Sprintf("package user\nimport %s \"x/v2\"\n//lifecyclelint:pair %s\n", test.importName, test.args)
		pkg, info, files := check(t, "user", source, "package user\n"+userDeclarations)
		var got []string
		for _, pair := range Pairs(pkg, info, files) {
			got = append(got, fmt.Sprint(pair.Start.FullName(), " ", pair.Result, " ", pair.Stop))
		}
		for _, problem := range Problems(pkg, info, files, nil) {
			got = append(got, problem.Err.Error())
		}
		if len(got) != 1 || got[0] != test.want {
			t.Errorf("pair %s: got %q, want %q", test.args, got, test.want)
		}
		if !HasPair(files[0]) || HasPair(files[1]) {
			t.Errorf("pair %s: HasPair does not single out the first file", test.args)
		}
	}
}

func TestPairsUseTheirOwnFilesImports(t *testing.T) {
	const pair = "//lifecyclelint:pair bus.Dial Cancel\n"
	pkg, info, files := check(t, "user", "package user\nimport \"bus\"\n"+pair+pair, "package user\n"+pair)
	if pairs := Pairs(pkg, info, files); len(pairs) != 1 {
		t.Errorf("got %d pairs, want the repeated one once", len(pairs))
	}
	if problems := Problems(pkg, info, files, nil); len(problems) != 1 || problems[0].Pos < files[1].FileStart {
		t.Errorf("got %v, want one problem, in the file without the import", problems)
	}
}

func TestProblemsKnowTheRules(t *testing.T) {
	pkg, info, files := check(t, "user", "package user\n//lifecyclelint:ignore b why\n//lifecyclelint:ignore c why\n")
	problems := Problems(pkg, info, files, []string{"a", "b"})
	if len(problems) != 1 || problems[0].Err.Error() != `unknown rule "c": want one of a, b` {
		t.Errorf("got %v, want only c to be unknown", problems)
	}
}

// FuzzResolve holds that a directive either takes effect or is reported: never both, never neither.
func FuzzResolve(f *testing.F) {
	for _, args := range []string{"NewPump Stop", "Queue.Open ShutDown", "bus.Bus.Connect Cancel", "bus _", "_.Dial Cancel"} {
		f.Add(args)
	}
	pkg, info, files := check(f, "user", "package user\nimport \"bus\"\nimport _ \"other\"\n"+userDeclarations)
	f.Fuzz(func(t *testing.T, args string) {
		file := *files[0]
		file.Comments = []*ast.CommentGroup{{List: []*ast.Comment{{Text: "//lifecyclelint:pair " + args}}}}
		pairs, problems := Pairs(pkg, info, []*ast.File{&file}), Problems(pkg, info, []*ast.File{&file}, nil)
		if len(pairs)+len(problems) != 1 {
			t.Fatalf("got pairs %v and problems %v", pairs, problems)
		}
		if len(pairs) == 1 && !strings.Contains(args, pairs[0].Start.Name()) {
			t.Fatalf("resolved to %v, which it does not name", pairs[0].Start)
		}
	})
}

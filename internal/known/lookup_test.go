package known

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"reflect"
	"strings"
	"testing"
)

var standardLibrary = importer.Default()

// declare returns a package with this import path and these declarations, or the standard one if there are none.
func declare(t *testing.T, pkgPath, declarations string) *types.Package {
	t.Helper()
	if declarations == "" {
		pkg, err := standardLibrary.Import(pkgPath)
		if err != nil {
			t.Fatal(err)
		}
		return pkg
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "p.go", "package p; "+declarations, 0)
	if err != nil {
		t.Fatal(err)
	}
	config := types.Config{Importer: standardLibrary, IgnoreFuncBodies: true}
	pkg, err := config.Check(pkgPath, fset, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return pkg
}

// function returns Func or Type.Method.
func function(t *testing.T, pkg *types.Package, name string) *types.Func {
	t.Helper()
	first, method, isMethod := strings.Cut(name, ".")
	obj := pkg.Scope().Lookup(first)
	if isMethod && obj != nil {
		obj, _, _ = types.LookupFieldOrMethod(obj.Type(), true, pkg, method)
	}
	fn, ok := obj.(*types.Func)
	if !ok {
		t.Fatalf("%s has no function %s", pkg.Path(), name)
	}
	return fn
}

func TestEffects(t *testing.T) {
	const (
		ours    = "example.com/p"
		loggers = "type Logger interface { Infof(string); Fatalf(string); Named(string) Logger; Flush() }"
		metrics = "github.com/prometheus/client_golang/prometheus"
		vectors = "type Vec struct{}; func (Vec) Reset(); func (Vec) Collect(chan<- int)"
	)
	for _, test := range []struct {
		name                  string
		want                  Effect
		pkgPath, declarations string
	}{
		{"Mutex.Lock", Lock, "sync", ""},
		{"RWMutex.RLock", ReadLock, "sync", ""},
		{"RWMutex.RUnlock", Unlock, "sync", ""},
		{"WaitGroup.Go", Go, "sync", ""},
		{"Once.Do", Once, "sync", ""},
		{"Map.LoadAndDelete", MapDelete, "sync", ""},
		{"Bool.Load", AtomicLoad, "sync/atomic", ""},
		{"Bool.CompareAndSwap", AtomicUpdate, "sync/atomic", ""},
		{"WithoutCancel", Background, "context", ""},
		{"WithDeadlineCause", WithTimeout, "context", ""},
		{"AfterFunc", Later, "time", ""},
		{"Vec.Reset", Harmless, metrics, vectors},
		{"Vec.Collect", Opaque, metrics, vectors},
		{"Printf", Harmless, "log", ""},
		{"Logger.Fatalf", Exit, "log", ""},
		{"Remove", Opaque, "os", ""},

		{"Wrap", Wrap, "github.com/pkg/errors", "func Wrap(error, string) error"},
		{"Errorf", NewError, "github.com/pkg/errors", "func Errorf(string) error"},
		{"Wrap", Opaque, ours, "func Wrap(error, string) error"},

		{"T.Lock", Lock, ours, "type T interface { Lock(); Unlock() }"},
		{"T.Lock", Opaque, ours, "type T interface { Lock() }"},
		{"T.Lock", Opaque, ours, "type T interface { Lock(key string); Unlock(key string) }"},

		{"Logger.Infof", Harmless, ours, loggers},
		{"Logger.Named", Harmless, ours, loggers},
		{"Logger.Fatalf", Exit, ours, loggers},
		{"Logger.Flush", Opaque, ours, loggers},
	} {
		got, _ := Lookup(function(t, declare(t, test.pkgPath, test.declarations), test.name))
		if got.Effect != test.want {
			t.Errorf("%s.%s in %q has effect %d, want %d",
				test.pkgPath, test.name, test.declarations, got.Effect, test.want)
		}
	}
}

func TestGeneratedStartsAreKnownByShape(t *testing.T) {
	pkg := declare(t, "example.com/generated", `
		type Stream interface { ResultChan() <-chan int; Stop() }
		type Pods interface { Watch() (Stream, error) }
		type Files interface { Watch() (<-chan int, error) }
		type Factory interface { Start(<-chan struct{}); WaitForCacheSync(<-chan struct{}) }
		type Worker interface { Start(<-chan struct{}) }`)
	for name, want := range map[string]*Start{
		"Pods.Watch":    {Stops: []string{"Stop"}, Bound: true},
		"Files.Watch":   nil,
		"Factory.Start": {Result: Receiver, Bound: true, AwaitedBy: "Shutdown"},
		"Worker.Start":  nil,
	} {
		if got, _ := Lookup(function(t, pkg, name)); !reflect.DeepEqual(got.Start, want) {
			t.Errorf("%s starts %+v, want %+v", name, got.Start, want)
		}
	}
}

func TestSchedules(t *testing.T) {
	pkg := declare(t, "example.com/p", `
		type GetRequest struct{}
		type T interface { Reconcile(); OnAdd(any); Get(*GetRequest); Run() }
		func Reconcile()`)
	for name, want := range map[string]Schedule{
		"T.Reconcile": EachEvent, "T.OnAdd": EachObject, "T.Get": EachEvent,
		"T.Run": Unscheduled, "Reconcile": Unscheduled,
	} {
		fn := function(t, pkg, name)
		if got := ScheduleOf(fn.Name(), fn.Signature()); got != want {
			t.Errorf("%s has schedule %d, want %d", name, got, want)
		}
	}
}

func TestAtomicKinds(t *testing.T) {
	pkg := declare(t, "sync/atomic", "")
	for name, want := range map[string]AtomicKind{
		"StoreInt32": Store, "Bool.Swap": Swap, "Int32.CompareAndSwap": CompareAndSwap,
		"AddInt64": Increment, "Int32.And": OtherUpdate,
	} {
		if got := AtomicKindOf(function(t, pkg, name)); got != want {
			t.Errorf("%s is of kind %d, want %d", name, got, want)
		}
	}
}

// Lookup takes a malformed pattern for one that matches nothing.
func TestEveryPatternIsWellFormed(t *testing.T) {
	for _, table := range []map[string][]entry{standard, modules, kubernetes} {
		for pkgPath, entries := range table {
			for _, e := range entries {
				for pattern := range strings.FieldsSeq(e.patterns) {
					if _, err := path.Match(pattern, ""); err != nil {
						t.Errorf("%s: %s: %v", pkgPath, pattern, err)
					}
				}
			}
		}
	}
}

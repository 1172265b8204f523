package known

import (
	"go/types"
	"path"
	"slices"
	"strings"
	"testing"
)

// functions returns the functions and methods of a package, by their Name.
func functions(pkg *types.Package) map[string]*types.Func {
	all := map[string]*types.Func{}
	for _, name := range pkg.Scope().Names() {
		obj := pkg.Scope().Lookup(name)
		if fn, ok := obj.(*types.Func); ok {
			all[name] = fn
			continue
		}
		for _, t := range []types.Type{obj.Type(), types.NewPointer(obj.Type())} {
			for method := range types.NewMethodSet(t).Methods() {
				all[Name(method.Obj().(*types.Func))] = method.Obj().(*types.Func)
			}
		}
	}
	return all
}

func TestStandardEntriesNameRealFunctions(t *testing.T) {
	// These lists serve other libraries too, which have more.
	shared := []string{"errors", "log"}
	for pkgPath, entries := range standard {
		all := functions(declare(t, pkgPath, ""))
		for _, e := range entries {
			for pattern := range strings.FieldsSeq(e.patterns) {
				found := slices.Contains(shared, pkgPath)
				for name := range all {
					matched, _ := path.Match(pattern, name)
					found = found || matched
				}
				if !found {
					t.Errorf("%s has nothing like %s", pkgPath, pattern)
				}
			}
		}
	}
}

func TestNoEntryHidesALaterOne(t *testing.T) {
	for _, table := range []map[string][]entry{standard, modules, kubernetes} {
		for pkgPath := range table {
			var earlier []string
			for _, e := range entriesOf(pkgPath) {
				for pattern := range strings.FieldsSeq(e.patterns) {
					hides := func(other string) bool { matched, _ := path.Match(other, pattern); return matched }
					if i := slices.IndexFunc(earlier, hides); i >= 0 {
						t.Errorf("%s: %s hides %s", pkgPath, earlier[i], pattern)
					}
					earlier = append(earlier, pattern)
				}
			}
		}
	}
}

func TestGeneratedStubsOnlyBorrow(t *testing.T) {
	all := functions(declare(t, "google.golang.org/grpc", `
		type ServiceRegistrar any
		type ClientConnInterface any
		func RegisterEchoServer(ServiceRegistrar, any)
		func Adopt(ClientConnInterface)
		func EchoClient(ClientConnInterface)`))
	for name, want := range map[string][]int{"RegisterEchoServer": {0}, "EchoClient": {0}, "Adopt": nil} {
		if got, _ := Lookup(all[name]); !slices.Equal(got.Borrows, want) {
			t.Errorf("%s borrows %v, want %v", name, got.Borrows, want)
		}
	}
}

func TestNamesCoverTablesAndBodies(t *testing.T) {
	for _, name := range []string{
		"sync.Once.Do", apimachinery + "util/wait.Poll", clientGo + "tools/portforward.PortForwarder.ForwardPorts",
	} {
		if !slices.Contains(Names(), name) {
			t.Errorf("%s is missing", name)
		}
	}
}

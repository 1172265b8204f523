package knowledge

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
)

const (
	apimachinery      = "k8s.io/apimachinery/pkg/"
	clientGo          = "k8s.io/client-go/"
	controllerRuntime = "sigs.k8s.io/controller-runtime/pkg/"
)

// A check shows that what is known of a library's function, variable, field or type is true.
type check func(t *testing.T, obj types.Object)

// A library holds checks by import path, and then by Func, Type.Method or another name.
type library map[string]map[string]check

func allChecks() library {
	all := library{}
	for _, part := range []library{startChecks(), blockingChecks(), waitChecks(), callbackChecks(), otherChecks()} {
		for pkgPath, checks := range part {
			if all[pkgPath] == nil {
				all[pkgPath] = map[string]check{}
			}
			maps.Copy(all[pkgPath], checks)
		}
	}
	return all
}

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	os.Exit(m.Run())
}

func TestWhatIsKnownIsTrue(t *testing.T) {
	checks, libraries := allChecks(), loadOnce()
	for _, pkgPath := range slices.Sorted(maps.Keys(checks)) {
		for _, name := range slices.Sorted(maps.Keys(checks[pkgPath])) {
			t.Run(pkgPath+"."+name, func(t *testing.T) {
				obj := libraries[pkgPath][name]
				if obj == nil {
					t.Fatal("the library has no such name")
				}
				checks[pkgPath][name](t, obj)
			})
		}
	}
}

func TestEachEntryHasACheck(t *testing.T) {
	checks, libraries := allChecks(), loadOnce()
	for _, name := range known.Names() {
		if !strings.HasPrefix(name, "k8s.io/") && !strings.HasPrefix(name, "sigs.k8s.io/") {
			continue
		}
		dir, rest := path.Split(name)
		base, pattern, _ := strings.Cut(rest, ".")
		pkgPath := dir + base
		matches := func(name string) bool { matched, _ := path.Match(pattern, name); return matched }
		if !slices.ContainsFunc(slices.Collect(maps.Keys(checks[pkgPath])), matches) {
			t.Errorf("%s has no check", name)
		}
		// A pattern must not claim work for a function that nobody has looked at.
		for member, obj := range libraries[pkgPath] {
			summary := summaryOf(obj)
			if (summary.Start != nil || summary.Blocks != nil) && matches(member) && checks[pkgPath][member] == nil {
				t.Errorf("%s covers %s, which has no check", name, member)
			}
		}
	}
}

func summaryOf(obj types.Object) known.Summary {
	if fn, ok := obj.(*types.Func); ok {
		summary, _ := known.Lookup(fn)
		return summary
	}
	return known.Summary{}
}

var loadOnce = sync.OnceValue(load)

// load returns the members of each package that has checks, from the compiler's export data.
func load() map[string]map[string]types.Object {
	paths := slices.Collect(maps.Keys(allChecks()))
	args := append([]string{"list", "-export", "-f", "{{.ImportPath}}={{.Export}}"}, paths...)
	listing := must(exec.Command("go", args...).Output())
	files := map[string]string{}
	for line := range strings.Lines(string(listing)) {
		pkgPath, file, _ := strings.Cut(strings.TrimSpace(line), "=")
		files[pkgPath] = file
	}
	open := func(pkgPath string) (io.ReadCloser, error) { return os.Open(files[pkgPath]) }
	imports := importer.ForCompiler(token.NewFileSet(), "gc", open)
	libraries := map[string]map[string]types.Object{}
	for _, pkgPath := range paths {
		libraries[pkgPath] = members(must(imports.Import(pkgPath)))
	}
	return libraries
}

// members returns what a package exports, under the names that the tables use. A field has its bare name.
func members(pkg *types.Package) map[string]types.Object {
	all := map[string]types.Object{}
	add := func(name string, obj types.Object) {
		if obj.Exported() && obj.Pkg() == pkg && all[name] == nil {
			all[name] = obj
		}
	}
	var named []*types.Named
	for _, name := range pkg.Scope().Names() {
		obj := pkg.Scope().Lookup(name)
		add(name, obj)
		if t, ok := obj.Type().(*types.Named); ok && t.Obj() == obj && obj.Exported() {
			named = append(named, t)
		}
	}
	for _, t := range named {
		methods := t.Methods()
		switch underlying := t.Underlying().(type) {
		case *types.Interface:
			methods = underlying.ExplicitMethods()
		case *types.Struct:
			for field := range underlying.Fields() {
				add(field.Name(), field)
			}
		}
		for method := range methods {
			add(known.Name(method), method)
		}
	}
	return all
}

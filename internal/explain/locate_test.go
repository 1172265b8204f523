package explain

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/dump"
)

func TestLocate(t *testing.T) {
	own := &analysis.Module{Path: "example.com/app", Main: true}
	library := &analysis.Module{Path: "example.com/Lib/v2", Version: "v2.1.0"}
	run := []string{"run.go"}
	b := newBuild()
	for _, p := range []*listedPackage{
		{ImportPath: "sync", Standard: true},
		{ImportPath: "example.com/app/cmd/a", Name: "main", Dir: "a", Module: own, GoFiles: run},
		{ImportPath: "example.com/app/cmd/b", Name: "main", Dir: "b", Module: own, GoFiles: run},
		{
			ImportPath: "example.com/app/pool", Name: "pool", Dir: "pool", Module: own,
			GoFiles: run, XTestGoFiles: []string{"run_test.go"}, IgnoredGoFiles: []string{"run_plan9.go"},
		},
		{ImportPath: "example.com/Lib/v2", Name: "lib", Dir: "lib", Module: library, GoFiles: run},
	} {
		b.add(p)
	}
	for _, test := range []struct{ function, file, want string }{
		{"example.com/app/pool.Run", "/build/pool/run.go", "pool/run.go"},
		{"example.com/app/pool.Run", "example.com/app/pool/run.go", "pool/run.go"},
		{"example.com/app/pool_test.TestRun", "D:/a/pool/run_test.go", "pool/run_test.go"},
		{"example.com/Lib/v2.Run", "/go/pkg/mod/example.com/!lib/v2@v2.0.0/run.go", "lib/run.go"},
		{"main.main", "/build/cmd/b/run.go", "b/run.go"},
		{"main.main", "/build/run.go", "fits several packages"},

		// A closure whose maker was inlined.
		{"main.main.Run.func1", "/build/pool/run.go", "pool/run.go"},
		{"example.com/app/pool.New.Run.func1", "example.com/Lib/v2@v2.1.0/run.go", "lib/run.go"},
		{"main.main.OnceFunc.func2", "/usr/local/go/src/sync/oncefunc.go", "standard"},

		{"sync/newer.Run", "/usr/local/go/src/sync/newer/run.go", "standard"},
		{"example.com/other/pool.Run.func1", "/build/pool/run.go", "example.com/other/pool is not in this module"},
		{"example.com/app/pool.Run", "/build/pool/old.go", "has no file old.go"},
		{"example.com/app/pool.Run", "/build/pool/run_plan9.go", "build constraints"},
	} {
		f := b.locate(dump.Frame{Function: test.function, File: test.file, Line: 1})
		got := filepath.ToSlash(f.local) + f.missing
		if f.standard {
			got = "standard"
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%s in %s: got %q, want %q", test.function, test.file, got, test.want)
		}
	}
}

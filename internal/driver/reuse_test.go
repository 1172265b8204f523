package driver

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/cache"
	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
	"github.com/lifecyclelint/lifecyclelint/passes"
)

const (
	loop    = "for { select { case <-w.quit: return; case <-w.In: } }"
	worker  = "package base\ntype W struct{ quit, In chan int }\nfunc (w *W) Stop() { close(w.quit) }\n"
	newW    = "func New() *W { w := &W{make(chan int), make(chan int)}; "
	bus     = "type Bus interface{ Open() Sub }\ntype Sub interface{ End() }\n"
	twice   = "func Twice() {\n\tc := make(chan int)\n\tclose(c)\n\tclose(c)"
	abandon = "func Ask(quit chan int) { c := make(chan int); go func() { c <- 1 }(); select { case <-c: case <-quit: } }\n"
	leaks   = "func Leak(all []bool) { for _, bad := range all { w := mid.New(); if bad { continue }; w.Stop() } }\n"
	opens   = "func Open(b mid.Bus, all []bool) { for _, bad := range all { s := b.Open(); if bad { continue }; s.End() } }\n"
	appHead = "package app\nimport \"m/mid\"\n"
	midHead = "package mid\nimport \"example.com/base\"\nfunc New() *base.W { return base.New() }\nfunc hidden() {}\n"
)

// versions holds the contents that each file takes in turn. The first is sound, and an empty one deletes the file.
var versions = map[string][]string{
	"go.mod": {
		"module m\ngo 1.26\nrequire example.com/base v0.0.0\nreplace example.com/base => ./base\n",
		"module m\ngo 1.21\nrequire example.com/base v0.0.0\nreplace example.com/base => ./base\n",
	},
	"base/go.mod": {"module example.com/base\ngo 1.21\n"},
	"base/base.go": {
		worker + newW + "go func() { " + loop + " }(); return w }\n",
		worker + newW + "return w }\n",
		"\n\n" + worker + newW + "go func() { " + loop + " }(); return w }\n",
	},
	"mid/mid.go": {midHead + bus, midHead + "//lifecyclelint:pair Bus.Open End\n" + bus, midHead + bus + abandon},
	"app/app.go": {
		appHead + leaks + opens,
		appHead + leaks + opens + twice + "\n}\n",
		appHead + opens + twice + " //lifecyclelint:ignore doubleclose on purpose\n}\n",
		appHead + "import \"example.com/base\"\nimport \"unicode/utf8\"\nvar _, _ = base.New, utf8.UTFMax\n" + leaks,
		appHead + "var _ = mid.hidden\n",
	},
	// Only -strict reports this.
	"app/service.go": {"package app\ntype S struct{ done chan int }\nfunc NewS() *S { return &S{make(chan int)} }\n" +
		"func (s *S) Wait() { <-s.done }\nfunc (s *S) Stop() { close(s.done) }\n"},
	"app/extra.go":    {"", "//go:build extra\npackage app\n" + abandon, "package app\n" + abandon},
	"app/app_test.go": {"", "package app\n" + strings.Replace(twice, "Twice", "_", 1) + "\n}\n", "package app\nvar _ = absent\n"},
	"mid/mid_test.go": {"", "package mid\nvar Hidden = hidden\n"},
	"mid/all_test.go": {"", "package mid_test\nimport (\"m/app\"; \"m/mid\")\nvar _, _ = mid.New, app.Open\n"},
}

func setVersion(t *testing.T, dir, name string, version int) {
	path := filepath.Join(dir, name)
	testtree.Write(t, path, versions[name][version])
	if versions[name][version] == "" {
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
	}
}

func newVersionedTree(t *testing.T) string {
	dir := testtree.New(t, "")
	for name := range versions {
		setVersion(t, dir, name, 0)
	}
	return dir
}

// answer returns all of a run's outcome, as text.
func answer(t *testing.T, config Config, strict bool) string {
	var err error
	if config.Analyzers, err = passes.New(passes.Config{Strict: strict}); err != nil {
		t.Error(err)
	}
	config.Settings = fmt.Sprint(strict)
	result, err := Run(t.Context(), config)
	if err != nil {
		t.Error(err)
	}
	text, err := json.Marshal(result)
	if err != nil {
		t.Error(err)
	}
	return strings.ReplaceAll(string(text), "[]", "null")
}

// damage spoils or removes a few of the files in a cache.
func damage(t *testing.T, random *rand.Rand, dir string) {
	files, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	for _, file := range files {
		switch content := testtree.Read(t, file); random.IntN(12) {
		case 0:
			testtree.Write(t, file, content[:len(content)/2])
		case 1:
			if err := os.Remove(file); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestTheCacheNeverChangesAnAnswer(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	dir, cacheDir := newVersionedTree(t), t.TempDir()
	names := slices.Sorted(maps.Keys(versions))
	config, strict := Config{Dir: dir, Patterns: []string{"./..."}, Tests: true}, false
	answers := map[string]bool{}
	for step := range 80 {
		switch name := names[random.IntN(len(names))]; random.IntN(12) {
		case 0:
			config.Tags = []string{"", "extra"}[random.IntN(2)]
		case 1:
			config.Tests = !config.Tests
		case 2, 5:
			strict = !strict
		case 3:
			config.Patterns = [][]string{{"./..."}, {"./app"}, {"app/app.go"}}[random.IntN(3)]
		case 4:
			damage(t, random, cacheDir)
		default:
			setVersion(t, dir, name, random.IntN(len(versions[name])))
		}
		cached := config
		cached.Cache = cache.New(cacheDir, nil)
		want := answer(t, config, strict)
		if got := answer(t, cached, strict); got != want {
			t.Fatalf("step %d: with the cache\n%s\nand without it\n%s", step, got, want)
		}
		answers[want] = true
	}
	if len(answers) < 20 {
		t.Errorf("the edits led to only %d different answers", len(answers))
	}
}

func TestRunsAtOnceAndAnUnwritableCacheGiveTheSameAnswer(t *testing.T) {
	t.Parallel()
	config := Config{Dir: newVersionedTree(t), Patterns: []string{"./..."}}
	want, shared := answer(t, config, true), t.TempDir()
	var runs sync.WaitGroup
	for _, dir := range []string{shared, shared, shared, filepath.Join(config.Dir, "go.mod")} {
		cached := config
		cached.Cache = cache.New(dir, nil)
		runs.Go(func() {
			if got := answer(t, cached, true); got != want {
				t.Errorf("with a cache in %s\n%s\nand without it\n%s", dir, got, want)
			}
		})
	}
	runs.Wait()
}

// Stored types have no unexported names, so with them this error would be "undefined".
func TestAnErrorIsWordedAsWithoutTheCache(t *testing.T) {
	t.Parallel()
	config := Config{Dir: newVersionedTree(t), Cache: cache.New(t.TempDir(), nil)}
	run(t, config)
	testtree.Write(t, filepath.Join(config.Dir, "app/app.go"), appHead+"var _ = mid.hidden\n")
	for range 2 {
		if failures := run(t, config).Failures; !strings.Contains(fmt.Sprint(failures), "not exported") {
			t.Errorf("failures = %v", failures)
		}
	}
}

func TestOnlyWhatChangedIsProcessedAgain(t *testing.T) {
	t.Parallel()
	dir := newVersionedTree(t)
	config := Config{Dir: dir, Cache: cache.New(t.TempDir(), nil)}
	expect := func(when string, want int) {
		got := 0
		config.Progress = func(int, int) { got++ }
		if run(t, config); got != want {
			t.Errorf("%s: %d packages were processed, want %d", when, got, want)
		}
	}
	expect("at first", 3)
	expect("again", 0)
	setVersion(t, dir, "app/app.go", 1)
	expect("after an edit at the top", 1)
	setVersion(t, dir, "base/base.go", 1)
	expect("after an edit at the bottom", 3)
	config.Settings = "other"
	expect("with other settings", 2)
	config.Why = &Line{}
	expect("for Why", 3)
}

func TestAFileSavedDuringTheRunIsNotStoredUnderItsOldKey(t *testing.T) {
	t.Parallel()
	dir := newVersionedTree(t)
	var once sync.Once
	saves := &analysis.Analyzer{Name: "saves", Run: func(*analysis.Pass) (any, error) {
		once.Do(func() { testtree.Write(t, filepath.Join(dir, "app/app.go"), appHead+"var _ mid.Bus\n"+abandon) })
		return nil, nil
	}}
	config := Config{
		Dir: dir, Patterns: []string{"./..."}, Analyzers: []*analysis.Analyzer{saves, sends}, Cache: cache.New(t.TempDir(), nil),
	}
	for _, want := range []int{1, 0} {
		if result, err := Run(t.Context(), config); err != nil || len(result.Findings) != want {
			t.Fatalf("got %+v, %v; want %d findings", result, err, want)
		}
		setVersion(t, dir, "app/app.go", 0)
	}
}

package model

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/model/summary"
)

func TestGateOpensForHelpersAndNotForTheirTwins(t *testing.T) {
	long := "/*" + strings.Repeat(" ", MaxHelperBytes) + "*/"
	crowd := strings.Repeat("\nfunc f() {}", maxUtilityFuncs)
	const each = "func Each(xs []int, f Visit) { for _, x := range xs { f(x) } }"
	imported := func(string) *Facts {
		trip := summary.Decl{Path: "lib", Name: "Trip", Concurrent: true}
		return &Facts{Bodies: summary.Library{trip, {Path: "lib", Name: "Len"}}}
	}
	for _, test := range []struct{ opens, staysShut string }{
		{"type Events = chan int", "type Events = []int"},
		{"type T struct{ c chan int }", "type T interface{ C() chan int }"},
		{"func Finish(c lib.Events) { close(c) }", "func Finish(c lib.Events) { c.close() }"},
		{"func pause(ctx C) { <-ctx.Done() }", "func pause(ctx C) { <-ctx.Done()" + long + "}"},
		{"func (t *T) C() <-chan int", "func (t *T) c() <-chan int"},
		{"func Settle(wg *sync.WaitGroup)", "func Clear(m *sync.Map)"},
		{"func (t *T) Wait() { t.wg.Wait() }", "func Wait() { wg.Wait() }"},
		{"func (t *T) Stop() { t.cancel() }", "func (t *T) Stop() { t.flush() }"},
		{"func (t *T) Do(f func()) { t.once.Do(f) }", "func (t *T) Init() { t.once.Do(t.load) }"},
		{"func (t *T) With(f Job) { t.mu.Lock(); f() }", "func (t *T) With(f Job) { f() }"},
		{"func (t *T) Set() { t.on.Store(true) }", "func (t *T) Put(k string) { t.m.Store(k, true) }"},
		{"func (t *T) Lock() { t.mu.Lock() }", "func (t *T) Save() { t.mu.Lock(); t.write() }"},
		{"func (t *T) Context() context.Context { return t.ctx }", "func (t *T) Name() string { return t.name }"},
		{"func (t *T) Stop() { t.latch.Trip() }", "func (t *T) Size() int { return t.list.Len() }"},
		{"func All() Seq { return func(yield Y) { for yield(1) {} } }", "func All() { for next() {} }"},
		{each, each + crowd},
	} {
		for source, want := range map[string]bool{test.opens: true, test.staysShut: false} {
			const header = `package p; import ("context"; "lib"; "sync"); `
			file, err := parser.ParseFile(token.NewFileSet(), "p.go", header+source, 0)
			if err != nil {
				t.Fatal(err)
			}
			if got := NeedsBodies([]*ast.File{file}, imported); got != want {
				t.Errorf("%.80s needs bodies: %t, want %t", source, got, want)
			}
		}
	}
}

func TestAModuleMayBeNamedLikeAStandardPackage(t *testing.T) {
	for module, want := range map[string]bool{"": true, "std": true, "database": false} {
		pass := &analysis.Pass{Pkg: types.NewPackage("database/sql", "sql"), Module: &analysis.Module{Path: module}}
		if got := isStandard(pass); got != want {
			t.Errorf("database/sql in module %q is standard: %t, want %t", module, got, want)
		}
	}
}

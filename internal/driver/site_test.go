package driver

import (
	"go/parser"
	"go/token"
	"strings"
	"testing"
)

// Users' baselines hold these strings, so none of them may ever change.
func TestSitesAreStableAndIgnoreLayout(t *testing.T) {
	for _, test := range []struct {
		function, code string
		// Each layout marks the finding with ‸.
		layouts []string
	}{
		{"Run", "s.errCh <-", []string{
			"func Run() { ‸s.errCh <- work() }",
			"func Run() { go func() {\ns.\n/* why */ errCh‸<-other(1) }() }",
			"func Run() { select { ‸case s.errCh <- 1: stop() } }",
		}},
		{"Pool.Stop", "defer close(p.done)", []string{
			"func (p *Pool[K, V]) Stop() { defer ‸close(p.done) }",
			"func (p Pool[_, _]) Stop() { ‸defer close(\np.done,\n) }",
		}},
		{"F", "<-ctx.Done()", []string{"func F() { for { select { ‸case <- ctx.Done(): log() } } }"}},
		{"F", "go func(a, b int)", []string{"func F() { ‸go func(a,\nb int,\n) { body() }(1, 2) }"}},
		{"F", "if !s.started && n > 0xff", []string{"func F() { if !‸s.started&&n>0XFF { return } }"}},
		{"F", `w, err := c.Watch(ctx, "a  b")`, []string{"func F() { w,err := c.Watch‸(ctx, // first\n\"a  b\") }"}},
		{"F", "for range t.C", []string{"func F() { ‸for range t.C { a(); b() } }"}},
		{"hook", "close(c)", []string{"var hook = func() { var x = func() { ‸close(c) } }"}},
		{"T", "started bool", []string{"type T struct { ‸started   bool }"}},
		{"F", "//lifecyclelint:ignore doubleclose", []string{"func F() {\n‸//lifecyclelint:ignore doubleclose any reason\nclose(c) }"}},
		{"", "//lifecyclelint:nonsense", []string{"‸//lifecyclelint:nonsense\n\nvar x int"}},
	} {
		for _, layout := range test.layouts {
			before, after, _ := strings.Cut("package p\n"+layout, "‸")
			file, err := parser.ParseFile(token.NewFileSet(), "p.go", before+after, parser.ParseComments)
			if err != nil {
				t.Fatal(err)
			}
			function, code := siteOf(file, before+after, file.FileStart+token.Pos(len(before)))
			if function != test.function || code != test.code {
				t.Errorf("%q: site = %q %q, want %q %q", layout, function, code, test.function, test.code)
			}
		}
	}
}

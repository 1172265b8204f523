package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lifecyclelint/lifecyclelint/internal/driver"
	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
	"github.com/lifecyclelint/lifecyclelint/passes"
)

// repeat formats text once for each number below n.
func repeat(n int, text string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return all.String()
}

// abandon starts a goroutine and may leave it without a receiver.
const abandon = `
	c# := make(chan int)
	go func() { c# <- work() }()
	select {
	case <-c#:
	case <-quit:
		return
	}
`

// BenchmarkScale analyses packages that grow tenfold in one direction each.
// They import nothing, so little but the analysis and one go list is measured.
func BenchmarkScale(b *testing.B) {
	const service = "func (s *S) Stop() { close(s.quit) }\nfunc work() int { return 0 }\n"
	shapes := []struct {
		name   string
		source func(n int) string
	}{
		{"functions", func(n int) string {
			return repeat(n, "func F#(quit chan int, work func() int) {"+abandon+"}\n")
		}},
		{"goroutines", func(n int) string {
			return service + "type S struct{ quit, out chan int }\n" +
				"func New() *S { return &S{make(chan int), make(chan int)} }\n" +
				"func (s *S) Start() {\n" + repeat(n, "go s.loop#()\n") + "}\n" +
				repeat(n, "func (s *S) loop#() { for { select { case s.out <- work(): case <-s.quit: return } } }\n")
		}},
		{"fields", func(n int) string {
			return service + "type S struct {\nquit chan int\n" + repeat(n, "c# chan int\n") + "}\n" +
				"func New() *S { return &S{\nquit: make(chan int),\n" + repeat(n, "c#: make(chan int),\n") + "} }\n" +
				repeat(n, "func (s *S) Put#() { go func() { s.c# <- work() }() }\nfunc (s *S) Get#() { select { case <-s.c#: case <-s.quit: } }\n")
		}},
		{"length", func(n int) string {
			return "func F(quit chan int, work func() int) {" + repeat(n, abandon) + "}\n"
		}},
	}
	analyzers, err := passes.New(passes.Config{Strict: true})
	if err != nil {
		b.Fatal(err)
	}
	for _, shape := range shapes {
		for _, n := range []int{100, 1000} {
			b.Run(fmt.Sprint(shape.name, "=", n), func(b *testing.B) {
				dir := testtree.New(b, "-- go.mod --\nmodule m\n\ngo 1.26\n")
				testtree.Write(b, filepath.Join(dir, "m.go"), "package m\n"+shape.source(n))
				b.ReportAllocs()
				for b.Loop() {
					result, err := driver.Run(b.Context(), driver.Config{Dir: dir, Patterns: []string{"."}, Analyzers: analyzers})
					if err != nil || len(result.Failures) > 0 {
						b.Fatal(err, result)
					}
					b.ReportMetric(float64(len(result.Findings)), "findings")
					b.ReportMetric(float64(len(result.Skips)), "skipped")
				}
			})
		}
	}
}

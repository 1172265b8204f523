//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A shape is a package that grows in one direction. It is measured at size, and at a tenth of that.
type shape struct {
	name  string
	size  int
	files func(n int) (code, tests string)
}

var shapes = []shape{
	{"tests that each run one server", 1000, func(n int) (string, string) {
		parts := repeat(30, "func (s *Server) part#() {\n"+strings.Repeat("\ts.signal()\n", 8)+"}\n")
		run := "func Run() {\n\ts := New()\n" + repeat(30, "\ts.part#()\n") + "}\n"
		return server + parts + run, "import \"testing\"\n" + repeat(n, "func Test#(t *testing.T) { Run() }\n")
	}},
	{"methods that close or send on one channel", 600, func(n int) (string, string) {
		return server + repeat(n, closer), ""
	}},
	{"bugs in one function", 300, func(n int) (string, string) {
		return server + "func All(quit <-chan struct{}, f func() int) {\n" + repeat(n, stranded) + "}\n", ""
	}},
}

const (
	server = `import "sync"

type Server struct {
	mu     sync.Mutex
	n      int
	closed bool
	kick   chan struct{}
}

func New() *Server { return &Server{kick: make(chan struct{}, 1)} }

func (s *Server) Kicks() <-chan struct{} { return s.kick }

func (s *Server) signal() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.n++; s.n > 3 && !s.closed {
		select { case s.kick <- struct{}{}: default: }
	}
}
`
	closer = `
func (s *Server) Step#(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed { return }
	if err != nil { s.closed = true; close(s.kick); return }
	select { case s.kick <- struct{}{}: default: }
}
`
	stranded = `
	c# := make(chan int)
	go func() { c# <- f() }()
	select { case <-c#: case <-quit: }
`
)

// repeat writes text n times, with its number in place of each #.
func repeat(n int, text string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.ReplaceAll(text, "#", strconv.Itoa(i)))
	}
	return all.String()
}

func (s shape) write(dir string, n int) error {
	code, tests := s.files(n)
	write := func(name, content string) error {
		return os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)
	}
	err := errors.Join(write("go.mod", "module example.com/big\n\ngo 1.26\n"), write("big.go", "package big\n"+code))
	if tests != "" {
		err = errors.Join(err, write("big_test.go", "package big\n"+tests))
	}
	return err
}

// measureShapes runs binary, with tests, on each shape at both of its sizes.
func measureShapes(ctx context.Context, binary, scratch string, runs int) error {
	fmt.Printf("\nGenerated packages, medians of %d runs:\n\n", runs)
	fmt.Print("| Shape | CPU s | Against a tenth of the size | Peak MiB | Findings | Not judged |\n")
	fmt.Print("| --- | ---: | ---: | ---: | ---: | ---: |\n")
	for _, s := range shapes {
		dir, err := os.MkdirTemp(scratch, "")
		if err != nil {
			return err
		}
		ours := tool{"lifecyclelint", dir, []string{binary}}
		var medians []cost
		for _, n := range []int{s.size / 10, s.size} {
			costs := make([]cost, runs)
			err := s.write(dir, n)
			for i := 0; i < runs && err == nil; i++ {
				costs[i], err = ours.measure(ctx)
			}
			if err != nil {
				return err
			}
			medians = append(medians, median(costs))
		}
		c, err := cover(ctx, ours, []string{"."}, true)
		if err != nil {
			return err
		}
		small, large := medians[0], medians[1]
		fmt.Printf("| %d %s | %.2f | %.1f× | %.0f | %d | %d |\n",
			s.size, s.name, large.cpu, large.cpu/small.cpu, large.peak, c.findings, c.skipped)
	}
	return nil
}

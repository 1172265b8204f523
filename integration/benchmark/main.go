//go:build unix

// Benchmark measures lifecyclelint on a module, beside a plain load of the same
// packages and beside staticcheck. Run it from its own directory:
//
//	go run . [-runs N] [-test] [-staticcheck=false] DIR [packages]
//
// See docs/performance.md for the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	runs := flag.Int("runs", 3, "how many pairs of lifecyclelint and the plain load to run")
	tests := flag.Bool("test", false, "load test files too")
	staticcheck := flag.Bool("staticcheck", true, "also compare with staticcheck from empty caches, which takes minutes")
	flag.Parse()
	if flag.NArg() == 0 || *runs < 1 {
		return errors.New("usage: go run . [-runs N] [-test] [-staticcheck=false] DIR [packages]")
	}
	dir, patterns := flag.Arg(0), flag.Args()[1:]
	if len(patterns) == 0 {
		patterns = []string{"./..."}
	}

	scratch, err := os.MkdirTemp("", "benchmark-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	newTool := func(name, module, pkg, testFlag string) (tool, error) {
		binary := filepath.Join(scratch, filepath.Base(pkg))
		if out, err := exec.CommandContext(ctx, "go", "build", "-C", module, "-o", binary, pkg).CombinedOutput(); err != nil {
			return tool{}, fmt.Errorf("building %s: %w\n%s", name, err, out)
		}
		return tool{name, dir, slices.Concat([]string{binary, testFlag + "=" + strconv.FormatBool(*tests)}, patterns)}, nil
	}
	ours, err := newTool("lifecyclelint", filepath.Join("..", ".."), "./cmd/lifecyclelint", "-test")
	if err != nil {
		return err
	}
	plain, err := newTool("packages.LoadAllSyntax", ".", "./plainload", "-test")
	if err != nil {
		return err
	}

	fmt.Printf("%s %v, tests %t; %s %s/%s, %d cores\n", dir, patterns, *tests, runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if err := compareWarm(ctx, ours, plain, *runs); err != nil || !*staticcheck {
		return err
	}
	peer, err := newTool("staticcheck", ".", "honnef.co/go/tools/cmd/staticcheck", "-tests")
	if err != nil {
		return err
	}
	return compareCold(ctx, ours, peer, scratch)
}

// compareWarm alternates the two tools, so that a change in the machine's load hits both.
func compareWarm(ctx context.Context, ours, other tool, runs int) error {
	var ourCosts, otherCosts []cost
	for range runs + 1 {
		ourCost, err := ours.measure(ctx)
		if err != nil {
			return err
		}
		otherCost, err := other.measure(ctx)
		if err != nil {
			return err
		}
		ourCosts, otherCosts = append(ourCosts, ourCost), append(otherCosts, otherCost)
	}
	// The first pair only downloads modules and fills the caches.
	fmt.Printf("\nWarm caches, medians of %d pairs:\n\n%s", runs, table(ours.name, other.name, median(ourCosts[1:]), median(otherCosts[1:])))
	return nil
}

// compareCold runs each tool once, with build and result caches of its own that start empty.
func compareCold(ctx context.Context, ours, other tool, scratch string) error {
	var costs []cost
	for _, t := range []tool{ours, other} {
		caches := filepath.Join(scratch, t.name+"-caches")
		c, err := t.measure(ctx, "GOCACHE="+filepath.Join(caches, "go"), "STATICCHECK_CACHE="+filepath.Join(caches, "staticcheck"))
		if err != nil {
			return err
		}
		costs = append(costs, c)
	}
	fmt.Printf("\nEmpty build cache, one run each:\n\n%s", table(ours.name, other.name, costs[0], costs[1]))
	return nil
}

//go:build unix

// Benchmark measures lifecyclelint on a module, beside a plain load of the same
// packages and beside staticcheck. Run it from its own directory:
//
//	go run . [-runs N] [-test] [-staticcheck=false] [-edit FILE] DIR [packages]
//	go run . [-runs N] -generated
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
	edited := flag.String("edit", "", "also measure the cache, with an edit of this `file`, which is relative to DIR")
	generated := flag.Bool("generated", false, "measure generated packages instead of a module")
	flag.Parse()
	if *generated != (flag.NArg() == 0) || *runs < 1 {
		return errors.New("usage: go run . [flags] DIR [packages], or go run . -generated; -h lists the flags")
	}
	dir, err := filepath.Abs(flag.Arg(0))
	if err != nil {
		return err
	}
	patterns := []string{"./..."}
	if flag.NArg() > 1 {
		patterns = flag.Args()[1:]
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
	if *generated {
		return measureShapes(ctx, ours.args[0], scratch, *runs)
	}
	plain, err := newTool("packages.LoadAllSyntax", ".", "./plainload", "-test")
	if err != nil {
		return err
	}

	fmt.Printf("%s %v, tests %t; %s %s/%s, %d cores\n", dir, patterns, *tests, runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if err := compareWarm(ctx, ours, plain, *runs); err != nil {
		return err
	}
	covered, err := cover(ctx, ours, patterns, *tests)
	if err != nil {
		return err
	}
	fmt.Printf("\n%v\n", covered)
	if *edited != "" {
		err = compareReruns(ctx, ours, *edited, scratch, *runs)
	}
	if err != nil || !*staticcheck {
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
	fmt.Printf("\nWarm build cache, medians of %d pairs:\n\n%s", runs, table(ours.name, other.name, median(ourCosts[1:]), median(otherCosts[1:])))
	return nil
}

// compareCold runs each tool twice, with build and result caches of its own that start empty.
func compareCold(ctx context.Context, ours, other tool, scratch string) error {
	var cold, warm []cost
	for _, t := range []tool{ours, other} {
		caches := filepath.Join(scratch, t.name+"-caches")
		for _, costs := range []*[]cost{&cold, &warm} {
			c, err := t.measure(ctx, "GOCACHE="+filepath.Join(caches, "go"),
				"STATICCHECK_CACHE="+filepath.Join(caches, "results"),
				"LIFECYCLELINT_CACHE="+filepath.Join(caches, "results"))
			if err != nil {
				return err
			}
			*costs = append(*costs, c)
		}
	}
	fmt.Printf("\nEmpty caches, one run each:\n\n%s", table(ours.name, other.name, cold[0], cold[1]))
	fmt.Printf("\nThe next run of each:\n\n%s", table(ours.name, other.name, warm[0], warm[1]))
	return nil
}

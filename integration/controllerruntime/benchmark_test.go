package controllerruntime

import (
	"context"
	"fmt"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/lifecyclelint/lifecyclelint/lifecycle"
)

// A cycle runs one task for each name until ctx ends, and waits for them.
type cycle func(ctx context.Context, names []string, task lifecycle.Func) error

func lifecycleCycle(ctx context.Context, names []string, task lifecycle.Func) error {
	m := lifecycle.New(quiet)
	for _, name := range names {
		if err := m.Add(name, task); err != nil {
			return err
		}
	}
	return m.Start(ctx)
}

func errgroupCycle(ctx context.Context, names []string, task lifecycle.Func) error {
	group, ctx := errgroup.WithContext(ctx)
	for range names {
		group.Go(func() error { return task(ctx) })
	}
	return group.Wait()
}

// BenchmarkStartStop adds n idle tasks, waits until all are running, and stops
// them. It reports time and heap allocation for each; stacks are not counted.
func BenchmarkStartStop(b *testing.B) {
	for _, library := range []struct {
		name string
		run  cycle
	}{{"lifecycle", lifecycleCycle}, {"errgroup", errgroupCycle}} {
		for _, n := range []int{10, 1_000, 10_000} {
			b.Run(fmt.Sprintf("%s/n=%d", library.name, n), func(b *testing.B) {
				names := make([]string, n)
				for i := range names {
					names[i] = strconv.Itoa(i)
				}
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				for b.Loop() {
					must(b, startAndStop(b.Context(), library.run, names))
				}
				runtime.ReadMemStats(&after)
				tasks := float64(b.N * n)
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/tasks, "ns/runnable")
				b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/tasks, "B/runnable")
			})
		}
	}
}

func startAndStop(ctx context.Context, run cycle, names []string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var running atomic.Int64
	return run(ctx, names, func(ctx context.Context) error {
		if running.Add(1) == int64(len(names)) {
			cancel()
		}
		<-ctx.Done()
		return nil
	})
}

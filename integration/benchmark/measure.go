//go:build unix

package main

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A tool is a command to measure, which exits with 1 for findings and above for a failure.
type tool struct {
	name, dir string
	args      []string
}

// A cost covers a process and its children. peak is that of the largest one.
type cost struct {
	wall, cpu float64 // seconds
	peak      float64 // MiB
}

func (t tool) measure(ctx context.Context, env ...string) (cost, error) {
	_, c, err := t.run(ctx, env...)
	return c, err
}

// run returns the tool's output and its cost. lifecyclelint's cache is off unless env says otherwise.
func (t tool) run(ctx context.Context, env ...string) ([]byte, cost, error) {
	cmd := exec.CommandContext(ctx, t.args[0], t.args[1:]...)
	cmd.Dir = t.dir
	cmd.Env = slices.Concat(cmd.Environ(), []string{"LIFECYCLELINT_CACHE=off"}, env)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	start := time.Now()
	out, err := cmd.Output()
	wall := time.Since(start)
	state := cmd.ProcessState
	if err != nil && state.ExitCode() != 1 {
		return nil, cost{}, fmt.Errorf("%s: %w\n%s", t.name, err, &stderr)
	}
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" {
		peak /= 1024 // it counts bytes, where the others count KiB
	}
	return out, cost{wall.Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), peak}, nil
}

// median takes the median of each quantity on its own.
func median(costs []cost) cost {
	of := func(quantity func(cost) float64) float64 {
		var values []float64
		for _, c := range costs {
			values = append(values, quantity(c))
		}
		slices.Sort(values)
		return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	}
	return cost{of(func(c cost) float64 { return c.wall }), of(func(c cost) float64 { return c.cpu }), of(func(c cost) float64 { return c.peak })}
}

// table sets two costs side by side, in Markdown.
func table(ourName, otherName string, ours, other cost) string {
	row := func(name string, c cost) string {
		return fmt.Sprintf("| %s | %.1f | %.1f | %.0f |\n", name, c.wall, c.cpu, c.peak)
	}
	return "| | Wall s | CPU s | Peak MiB |\n| --- | ---: | ---: | ---: |\n" + row(ourName, ours) + row(otherName, other) +
		fmt.Sprintf("| ratio | %.3f | %.3f | %.3f |\n", ours.wall/other.wall, ours.cpu/other.cpu, ours.peak/other.peak)
}

// A row is the cost of one kind of run.
type row struct {
	name string
	cost
}

// shares lists costs in Markdown, each with its CPU time as a share of the first one's.
func shares(rows []row) string {
	var text strings.Builder
	text.WriteString("| | Wall s | CPU s | Peak MiB | CPU ratio |\n| --- | ---: | ---: | ---: | ---: |\n")
	for _, r := range rows {
		fmt.Fprintf(&text, "| %s | %.2f | %.2f | %.0f | %.3f |\n", r.name, r.wall, r.cpu, r.peak, r.cpu/rows[0].cpu)
	}
	return text.String()
}

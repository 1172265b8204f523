package lifecycle_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"testing"

	"github.com/lifecyclelint/lifecyclelint/lifecycle"
)

// BenchmarkPhases adds, starts and stops n phases of one runnable each.
func BenchmarkPhases(b *testing.B) {
	for _, order := range []struct {
		name string
		step int
	}{{"ascending", 1}, {"descending", -1}} {
		for _, n := range []int{1_000, 10_000} {
			b.Run(fmt.Sprintf("%s/n=%d", order.name, n), func(b *testing.B) {
				for b.Loop() {
					if err := cyclePhases(b.Context(), n, order.step); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func cyclePhases(ctx context.Context, n, step int) error {
	m := lifecycle.New(quiet)
	for i := range n {
		if err := m.Add(strconv.Itoa(i), lifecycle.Func(idle), lifecycle.InPhase(i*step)); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	result := make(chan error, 1)
	go func() { result <- m.Start(ctx) }()
	err := m.WaitReady(ctx)
	cancel()
	return errors.Join(err, <-result)
}

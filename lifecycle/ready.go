package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// exitGrace is how long a check may take to notice that its runnable became
// ready just before it returned. Without it, the scheduler would decide
// whether such a runnable had failed.
const exitGrace = time.Second

// awaitReady runs t's readiness check, and returns when the check does.
// It keeps the clocks itself, so they work on a check that ignores ctx.
func (m *Manager) awaitReady(ctx context.Context, t *task, returned <-chan struct{}) {
	verdict := call(ctx, t.name, t.checkUnlessStopping)
	var timeout, graceOver <-chan time.Time
	if t.readyTimeout != Forever {
		timeout = time.After(t.readyTimeout)
	}
	for {
		select {
		case err := <-verdict:
			m.settle(t, err)
			return
		case <-ctx.Done():
			m.settle(t, <-verdict)
			return
		case <-timeout:
			m.failTask(t, fmt.Errorf("%w after %v: %w", ErrNotReady, t.readyTimeout, context.DeadlineExceeded))
		case <-returned:
			returned = nil
			graceOver = time.After(exitGrace)
		case <-graceOver:
			m.failTask(t, fmt.Errorf("%w: it has already returned", ErrNotReady))
		}
	}
}

func (m *Manager) settle(t *task, verdict error) {
	if verdict != nil {
		m.failTask(t, fmt.Errorf("%w: %w", ErrNotReady, verdict))
		return
	}
	m.markReady(t)
}

// checkUnlessStopping discards the answer of a check that was cancelled:
// "not ready" is what it should say then, and must not spoil a clean stop.
func (t *task) checkUnlessStopping(ctx context.Context) error {
	if err := t.check(ctx); ctx.Err() == nil {
		return err
	}
	return nil
}

// ownCheck returns the readiness check that runnable has as a method, or nil.
func ownCheck(runnable Runnable) func(context.Context) error {
	switch r := runnable.(type) {
	case interface{ WaitReady(context.Context) error }:
		return r.WaitReady
	case interface{ WaitForCacheSync(context.Context) bool }:
		return func(ctx context.Context) error {
			if !r.WaitForCacheSync(ctx) {
				return errors.New("its cache did not sync")
			}
			return nil
		}
	}
	return nil
}

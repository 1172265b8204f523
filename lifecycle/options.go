package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"
)

// These timeouts have names because zero is too often an unset field, and
// libraries disagree on what a negative duration means.
const (
	// Forever is a timeout that never expires.
	Forever time.Duration = math.MaxInt64
	// NoWait is a stop timeout that cancels all runnables and waits for none.
	// As the time to drain an [HTTPServer], it cancels all requests at once.
	NoWait time.Duration = math.MinInt64
)

const (
	defaultStopTimeout  = 25 * time.Second // Kubernetes kills a pod after 30
	defaultReadyTimeout = 2 * time.Minute
)

// An Option configures a [Manager].
type Option func(*Manager)

// WithStopTimeout sets how long stopping may take, for all phases together.
// The default is 25 seconds. Unless d is positive, [Forever] or [NoWait],
// Start fails without starting anything.
func WithStopTimeout(d time.Duration) Option {
	return func(m *Manager) { m.stopTimeout = d }
}

// WithLogger sets where the manager logs. The default, which nil leaves in
// place, is [slog.Default].
func WithLogger(log *slog.Logger) Option {
	return func(m *Manager) {
		if log != nil {
			m.log = log
		}
	}
}

// LeaderOnly makes [Manager.NeedLeaderElection] report true.
func LeaderOnly() Option {
	return func(m *Manager) { m.needsLeader = true }
}

// An AddOption configures one runnable.
type AddOption func(*task) error

// InPhase puts the runnable in phase n instead of phase 0. Lower phases start
// earlier and stop later. The numbers may be negative and may have gaps.
func InPhase(n int) AddOption {
	return func(t *task) error {
		t.order = n
		return nil
	}
}

// Essential makes it a failure, [ErrReturnedEarly], if the runnable returns nil
// before the manager has begun to stop. Give it to what the program is useless without.
func Essential() AddOption {
	return func(t *task) error {
		t.essential = true
		return nil
	}
}

// ReadyWhen sets the runnable's readiness check. It is called once, beside the
// runnable's Start, and blocks until the runnable is ready (nil) or never will
// be (an error). Its context ends when the manager begins to stop, and what it
// returns after that is ignored.
//
// A runnable that returns nil before it is ready has failed, unless the check
// passes within a second. So a one-off job can be ready when it is done.
func ReadyWhen(check func(ctx context.Context) error) AddOption {
	return func(t *task) error {
		if check == nil {
			return errors.New("the readiness check is nil")
		}
		t.check = check
		return nil
	}
}

// ReadyWithin sets how long the runnable's readiness check may take.
// The default is two minutes; d must be positive or [Forever].
func ReadyWithin(d time.Duration) AddOption {
	return func(t *task) error {
		if d <= 0 {
			return fmt.Errorf("readiness timeout is %v; want a positive duration or Forever", d)
		}
		t.readyTimeout = d
		return nil
	}
}

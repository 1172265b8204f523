package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// A Runnable is a part of a program that runs until its context ends.
type Runnable interface {
	// Start blocks until the work is over, and should leave no goroutine
	// behind. An error stops the whole manager; nil only ends this runnable,
	// unless it is [Essential].
	Start(ctx context.Context) error
}

// Func makes a [Runnable] of a function.
type Func func(ctx context.Context) error

// Start calls f.
func (f Func) Start(ctx context.Context) error { return f(ctx) }

// A Manager runs a set of runnables, once. Make one with [New].
// Its methods may be called at any time and from any goroutine.
// A Manager is itself a [Runnable].
type Manager struct {
	log         *slog.Logger
	stopTimeout time.Duration
	needsLeader bool

	changed  chan struct{} // holds a token when another runnable may be due to start
	ready    chan struct{} // closed on entering Running
	stopping chan struct{} // closed on entering Stopping

	// mu guards the fields below, and the progress of each phase and task.
	// Nothing blocks while holding it, and no user code runs: not the logger,
	// nor a method of an error.
	mu       sync.Mutex
	state    State
	names    map[string]bool
	unready  phaseHeap      // every phase that is not ready, and some that have become so
	phases   map[int]*phase // frozen once stopping is closed
	cleanups []cleanup      // frozen likewise
	cause    error          // why the manager is stopping; frozen likewise
	errs     []error        // in the order raised
}

// New returns a manager with no runnables. It starts no goroutine or timer,
// so a manager that is never started needs no stopping.
func New(options ...Option) *Manager {
	m := &Manager{
		log:         slog.Default(),
		stopTimeout: defaultStopTimeout,
		changed:     make(chan struct{}, 1),
		ready:       make(chan struct{}),
		stopping:    make(chan struct{}),
		names:       make(map[string]bool),
		phases:      make(map[int]*phase),
	}
	for _, apply := range options {
		apply(m)
	}
	return m
}

// Start runs the runnables until ctx ends or one of them fails, then stops
// them and runs the cleanups. It keeps running when they have all finished,
// since more can be added.
//
// Each runnable's context has the values of ctx, but ends only when its phase
// is stopped. Its [context.Cause] then wraps [ErrStopped] and the reason.
//
// Start returns nil after a clean stop. Otherwise it joins a [*RunnableError]
// for each failure, first cause first. No goroutine of the manager is left,
// unless a [*StopTimeoutError] is among them.
//
// Every call but the first returns [ErrAlreadyStarted].
func (m *Manager) Start(ctx context.Context) error {
	m.mu.Lock()
	if m.state != Pending {
		m.mu.Unlock()
		return ErrAlreadyStarted
	}
	m.state = Starting
	m.mu.Unlock()

	if m.stopTimeout <= 0 && m.stopTimeout != NoWait {
		m.fail(fmt.Errorf("lifecycle: stop timeout is %v; want a positive duration, Forever or NoWait", m.stopTimeout))
	}
	m.supervise(ctx)
	m.stop(context.WithoutCancel(ctx))

	m.mu.Lock()
	defer m.mu.Unlock()
	m.state = Stopped
	return errors.Join(m.errs...)
}

// WaitReady blocks until start-up is complete, and returns nil from then on.
// If the manager begins to stop before that, the error wraps [ErrStopped] and
// the reason. If ctx ends first, it is ctx.Err().
func (m *Manager) WaitReady(ctx context.Context) error {
	select {
	case <-m.ready:
	case <-m.stopping:
	case <-ctx.Done():
	}
	// Several may be closed by now, and the answer must not be left to chance.
	switch {
	case isClosed(m.ready):
		return nil
	case isClosed(m.stopping):
		return m.cause
	default:
		return ctx.Err()
	}
}

// NeedLeaderElection tells a controller-runtime manager, to which m was added,
// whether to start m only on the leader. It is false without [LeaderOnly].
func (m *Manager) NeedLeaderElection() bool { return m.needsLeader }

// fail records err for Start to return, and stops the manager if it is not
// stopping already. It needs no reader, so it is safe after Start has returned.
func (m *Manager) fail(err error) {
	cause := stopCause(err)
	m.mu.Lock()
	m.errs = append(m.errs, err)
	m.beginStopLocked(cause)
	m.mu.Unlock()
	m.log.Error("lifecycle: failure", "error", err)
}

func (m *Manager) beginStopLocked(cause error) {
	if m.state == Stopping || m.state == Stopped {
		return
	}
	m.state = Stopping
	m.cause = cause
	close(m.stopping)
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

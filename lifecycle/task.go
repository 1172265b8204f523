package lifecycle

import (
	"context"
	"sync"
	"time"
)

// A task is one runnable and its progress.
type task struct {
	name         string
	runnable     Runnable
	order        int
	phase        *phase
	check        func(context.Context) error // nil if the runnable is ready at once
	readyTimeout time.Duration
	essential    bool

	done chan struct{} // made at launch; closed when Start and the check have returned

	// Guarded by Manager.mu.
	state State
	errs  []error
}

// run is the goroutine that owns a task: it outlasts the runnable's Start and
// its readiness check, and records how they ended, however late that is.
func (m *Manager) run(ctx, checkCtx context.Context, t *task) {
	defer close(t.done)
	m.log.Debug("lifecycle: starting runnable", "name", t.name, "phase", t.order)
	result := call(ctx, t.name, t.start)

	var checking sync.WaitGroup
	returned := make(chan struct{})
	if t.check == nil {
		m.markReady(t)
	} else {
		checking.Go(func() { m.awaitReady(checkCtx, t, returned) })
	}

	if err := <-result; err != nil {
		m.failTask(t, err)
	} else if t.essential && !isClosed(m.stopping) {
		m.failTask(t, ErrReturnedEarly)
	}
	close(returned)
	checking.Wait()

	m.log.Debug("lifecycle: runnable returned", "name", t.name)
	m.mu.Lock()
	t.state = Stopped
	m.mu.Unlock()
}

// start calls the runnable, for which obeying a cancellation is no failure.
func (t *task) start(ctx context.Context) error {
	err := t.runnable.Start(ctx)
	if ctx.Err() != nil && onlyCancellation(err, context.Cause(ctx)) {
		return nil
	}
	return err
}

func (m *Manager) markReady(t *task) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.state == Stopping || m.state == Stopped {
		return
	}
	t.state = Running
	t.phase.ready++
	if t.phase.ready == len(t.phase.tasks) {
		m.notify()
	}
}

func (m *Manager) failTask(t *task, err error) {
	m.mu.Lock()
	t.errs = append(t.errs, err)
	m.mu.Unlock()
	m.fail(&RunnableError{Name: t.name, Err: err})
}

package lifecycle

import (
	"context"
	"slices"
	"time"
)

const (
	// minCleanupTime lets a cleanup do its work when runnables have used up the deadline.
	minCleanupTime = time.Second
	// reminderInterval is how often a slow stop is logged.
	reminderInterval = 5 * time.Second
)

type cleanup struct {
	name    string
	release func(context.Context) error
}

// stop ends the phases, last first, and then runs the cleanups.
func (m *Manager) stop(ctx context.Context) {
	m.log.Info("lifecycle: stopping", "cause", m.cause)
	// The process may be killed before the deadline, and the log is then the
	// only record of who held it up.
	progress := startReminder(reminderInterval, m.logProgress)
	defer progress.stop()

	ctx, cancel := withTimeout(ctx, m.stopTimeout)
	defer cancel()

	var stragglers, abandoned []string
	for _, p := range slices.Backward(m.phasesInOrder()) {
		if p.cancel == nil {
			continue // never started
		}
		unfinished := m.markStopping(p)
		p.cancel(m.cause)
		if ctx.Err() != nil {
			abandoned = append(abandoned, unfinished...)
			continue
		}
		p.join(ctx)
		stragglers = append(stragglers, m.stoppingNames(p)...)
	}
	for _, c := range slices.Backward(m.cleanups) {
		if !m.runCleanup(ctx, c) {
			stragglers = append(stragglers, c.name)
		}
	}
	if len(stragglers)+len(abandoned) > 0 {
		m.fail(&StopTimeoutError{Stragglers: stragglers, Abandoned: abandoned})
	}
}

// markStopping moves p's unfinished runnables to Stopping, and names them.
func (m *Manager) markStopping(p *phase) []string {
	m.mu.Lock()
	for _, t := range p.tasks[:p.launched] {
		if t.state != Stopped {
			t.state = Stopping
		}
	}
	m.mu.Unlock()
	return m.stoppingNames(p)
}

func (m *Manager) stoppingNames(p *phase) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	var names []string
	for _, t := range p.tasks {
		if t.state == Stopping {
			names = append(names, t.name)
		}
	}
	return names
}

// join waits until p's runnables have returned or ctx ends.
func (p *phase) join(ctx context.Context) {
	for _, t := range p.tasks[:p.launched] {
		select {
		case <-t.done:
		case <-ctx.Done():
			return
		}
	}
}

// runCleanup reports whether c returned in time.
func (m *Manager) runCleanup(ctx context.Context, c cleanup) bool {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < minCleanupTime {
		extended, cancel := context.WithTimeout(context.WithoutCancel(ctx), minCleanupTime)
		defer cancel()
		ctx = extended
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := <-call(ctx, c.name, c.release); err != nil {
			m.fail(&RunnableError{Name: c.name, Err: err})
		}
	}()
	select {
	case <-done:
		return true
	case <-ctx.Done():
		return false
	}
}

func (m *Manager) logProgress() {
	var names []string
	for _, p := range m.phasesInOrder() {
		names = append(names, m.stoppingNames(p)...)
	}
	if len(names) == 0 {
		m.log.Warn("lifecycle: still running cleanups")
		return
	}
	m.log.Warn("lifecycle: still waiting for runnables", "names", names)
}

func withTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	if d == Forever {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, max(d, 0))
}

package lifecycle

import "context"

// supervise starts runnables as they fall due, until the manager must stop.
// Nothing is started anywhere else, so nothing starts once it has returned.
func (m *Manager) supervise(ctx context.Context) {
	// The end of ctx must not reach all phases at once.
	detached := context.WithoutCancel(ctx)
	checkCtx, cancelChecks := context.WithCancel(detached)
	defer cancelChecks()

	for {
		for ctx.Err() == nil {
			t := m.nextDue()
			if t == nil {
				break
			}
			p := t.phase
			if p.ctx == nil {
				p.ctx, p.cancel = context.WithCancelCause(detached)
			}
			t.done = make(chan struct{})
			go m.run(p.ctx, checkCtx, t)
		}
		select {
		case <-m.changed:
		case <-m.stopping:
			return
		case <-ctx.Done():
			cause := stopCause(context.Cause(ctx))
			m.mu.Lock()
			m.beginStopLocked(cause)
			m.mu.Unlock()
			return
		}
	}
}

// nextDue claims a runnable that has not been started and whose earlier phases
// are ready, or returns nil. When it finds all phases ready, start-up is over.
func (m *Manager) nextDue() *task {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.state == Stopping {
		return nil
	}
	if p := m.firstUnreadyLocked(); p != nil {
		if p.launched == len(p.tasks) {
			return nil
		}
		t := p.tasks[p.launched]
		p.launched++
		t.state = Starting
		return t
	}
	if m.state == Starting {
		m.state = Running
		close(m.ready)
	}
	return nil
}

// notify makes supervise look again. One token stands for any number of changes.
func (m *Manager) notify() {
	select {
	case m.changed <- struct{}{}:
	default:
	}
}

package lifecycle

import (
	"errors"
	"fmt"
)

// State is how far a manager or a runnable has got. It only moves forward.
type State int

// The states, in order. Any but Pending may be skipped.
const (
	Pending  State = iota // not started
	Starting              // started, and not yet ready
	Running               // ready
	Stopping              // told to stop, and not yet returned
	Stopped               // returned
)

// String returns the state's name in lower case.
func (s State) String() string {
	switch s {
	case Pending:
		return "pending"
	case Starting:
		return "starting"
	case Running:
		return "running"
	case Stopping:
		return "stopping"
	case Stopped:
		return "stopped"
	}
	return fmt.Sprintf("State(%d)", int(s))
}

// Status is a snapshot of a manager.
type Status struct {
	State State
	// Runnables are sorted by phase, and within one in the order added.
	Runnables []RunnableStatus
	// Err joins every error so far, with those raised after Start returned.
	Err error
}

// RunnableStatus is a snapshot of one runnable.
type RunnableStatus struct {
	Name  string
	Phase int
	State State
	Err   error // from its Start and its readiness check
}

// Status returns the current state. It never waits for a runnable, a check,
// a cleanup or the logger, so it can serve a health probe.
func (m *Manager) Status() Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	status := Status{State: m.state, Err: errors.Join(m.errs...)}
	for _, p := range m.phasesInOrder() {
		for _, t := range p.tasks {
			status.Runnables = append(status.Runnables,
				RunnableStatus{Name: t.name, Phase: p.order, State: t.state, Err: errors.Join(t.errs...)})
		}
	}
	return status
}

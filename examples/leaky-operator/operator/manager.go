// Package operator backs up databases.
package operator

import (
	"context"
	"errors"
	"sync"
)

// A Manager runs controllers until one fails or its context ends.
type Manager struct {
	mu          sync.Mutex
	started     bool
	controllers []func(context.Context) error
	errs        chan error
}

// NewManager returns a manager with no controllers.
func NewManager() *Manager {
	return &Manager{errs: make(chan error)}
}

// Add registers a controller for Start to run.
func (m *Manager) Add(controller func(context.Context) error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.controllers = append(m.controllers, controller)
}

// Start runs the controllers, and returns the first error.
func (m *Manager) Start(ctx context.Context) error {
	m.mu.Lock()
	if m.started {
		m.mu.Unlock()
		return errors.New("manager already started")
	}
	for _, controller := range m.controllers {
		go func() {
			if err := controller(ctx); err != nil {
				m.errs <- err
			}
		}()
	}
	m.mu.Unlock()

	select {
	case err := <-m.errs:
		return err
	case <-ctx.Done():
		return nil
	}
}

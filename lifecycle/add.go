package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"reflect"
)

// Add registers a runnable under a name that no other runnable or cleanup has.
// It never blocks. The runnable is started once Start has been called and every
// runnable of an earlier phase is ready, unless the manager stops before that.
// When stopping has begun, Add returns [ErrStopped].
//
// The runnable's readiness check is the first of these that it has:
//
//   - the one given with [ReadyWhen]
//   - a method WaitReady(context.Context) error, as a [Manager] and an [HTTPServer] have
//   - a method WaitForCacheSync(context.Context) bool, as a controller-runtime cache has
//
// Without one, it is ready as soon as its goroutine has been started.
func (m *Manager) Add(name string, runnable Runnable, options ...AddOption) error {
	if isNil(runnable) {
		return fmt.Errorf("lifecycle: runnable %q is nil", name)
	}
	t := &task{name: name, runnable: runnable, check: ownCheck(runnable), readyTimeout: defaultReadyTimeout}
	for _, apply := range options {
		if err := apply(t); err != nil {
			return fmt.Errorf("lifecycle: runnable %q: %w", name, err)
		}
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.admitLocked(name); err != nil {
		return err
	}
	m.enrolLocked(t)
	m.notify()
	return nil
}

// AddCleanup registers a function that Start calls just before it returns,
// whatever the reason. Cleanups run after the runnables have stopped or timed
// out, one at a time, last added first.
//
// A cleanup's context ends at the stop deadline, but no sooner than a second
// after the cleanup began. One that has not returned by then is left running
// and named as a straggler.
//
// When stopping has begun, AddCleanup returns [ErrStopped]. After any error,
// release will not be called.
func (m *Manager) AddCleanup(name string, release func(ctx context.Context) error) error {
	if release == nil {
		return fmt.Errorf("lifecycle: cleanup %q is nil", name)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.admitLocked(name); err != nil {
		return err
	}
	m.cleanups = append(m.cleanups, cleanup{name: name, release: release})
	return nil
}

// admitLocked reserves name, or says why nothing can be added under it.
func (m *Manager) admitLocked(name string) error {
	switch {
	case m.state == Stopping || m.state == Stopped:
		return ErrStopped
	case name == "":
		return errors.New("lifecycle: the name is empty")
	case m.names[name]:
		return fmt.Errorf("lifecycle: the name %q is already in use", name)
	}
	m.names[name] = true
	return nil
}

// isNil also catches a nil pointer or Func inside the interface, which would
// otherwise panic later, far from the mistake.
func isNil(runnable Runnable) bool {
	if runnable == nil {
		return true
	}
	v := reflect.ValueOf(runnable)
	return (v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil()
}

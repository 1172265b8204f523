// Package leaky leaves goroutines behind.
package leaky

// Probe strands its goroutine if it is cancelled.
func Probe(cancelled <-chan struct{}, check func() error) error {
	errs := make(chan error)
	go func() { errs <- check() }()
	select {
	case err := <-errs:
		return err
	case <-cancelled:
		return nil
	}
}

// A Watcher runs until it is stopped.
type Watcher struct{ stop chan struct{} }

// Watch starts a Watcher.
func Watch() *Watcher {
	w := &Watcher{stop: make(chan struct{})}
	go func() { <-w.stop }()
	return w
}

// Stop ends the Watcher.
func (w *Watcher) Stop() { close(w.stop) }

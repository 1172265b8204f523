package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

var (
	// ErrAlreadyStarted is the result of every call of Start but the first.
	ErrAlreadyStarted = errors.New("lifecycle: manager already started")
	// ErrStopped means that the manager has begun to stop.
	ErrStopped = errors.New("lifecycle: manager stopped")
	// ErrNotReady is wrapped by the error of a runnable whose readiness check
	// failed or timed out, or that returned before it was ready.
	ErrNotReady = errors.New("not ready")
	// ErrReturnedEarly is the failure of an [Essential] runnable that returned nil.
	ErrReturnedEarly = errors.New("returned before the manager began to stop")
)

// A RunnableError is the failure of one runnable or cleanup.
type RunnableError struct {
	Name string
	Err  error
}

// Error returns the name and the failure.
func (e *RunnableError) Error() string { return fmt.Sprintf("%s: %v", e.Name, e.Err) }

// Unwrap returns e.Err.
func (e *RunnableError) Unwrap() error { return e.Err }

// A PanicError is a panic, or a call of [runtime.Goexit], in a runnable's
// Start, a readiness check or a cleanup.
type PanicError struct {
	Value any    // what was passed to panic; nil after Goexit
	Stack []byte // of the goroutine, at that moment
}

// Error returns the value and the stack.
func (e *PanicError) Error() string {
	if e.Value == nil {
		return fmt.Sprintf("runtime.Goexit was called\n\n%s", e.Stack)
	}
	return fmt.Sprintf("panic: %v\n\n%s", e.Value, e.Stack)
}

// A StopTimeoutError names what was still running when Start gave up waiting.
// It matches [context.DeadlineExceeded]. [Manager.Status] shows how they end.
type StopTimeoutError struct {
	// Stragglers are the runnables and cleanups that were waited for in vain.
	Stragglers []string
	// Abandoned are the runnables of earlier phases. They were cancelled only
	// when the time was up, so they are not to blame.
	Abandoned []string
}

// Error lists the names.
func (e *StopTimeoutError) Error() string {
	text := "lifecycle: stop timed out"
	if len(e.Stragglers) > 0 {
		text += " waiting for " + strings.Join(e.Stragglers, ", ")
	}
	if len(e.Abandoned) > 0 {
		text += "; did not wait for " + strings.Join(e.Abandoned, ", ")
	}
	return text
}

// Unwrap returns [context.DeadlineExceeded].
func (e *StopTimeoutError) Unwrap() error { return context.DeadlineExceeded }

// stopCause makes the cause of the runnables' contexts. It is a new value, so a
// runnable that returns it can be told from one that fails for a like reason.
func stopCause(reason error) error { return fmt.Errorf("%w: %w", ErrStopped, reason) }

// onlyCancellation reports whether err says nothing but that a context with
// this cause was cancelled. errors.Is would not do: it also matches a
// cancellation joined with a real error, which would then be lost.
//
//nolint:errorlint // walks the tree one node at a time
func onlyCancellation(err, cause error) bool {
	if err == cause {
		return true
	}
	var parts []error
	switch e := err.(type) {
	case *RunnableError:
		return false // a nested manager has judged it a failure
	case interface{ Unwrap() error }:
		parts = []error{e.Unwrap()}
	case interface{ Unwrap() []error }:
		parts = e.Unwrap()
	case interface{ Errors() []error }: // Kubernetes' aggregate
		parts = e.Errors()
	default:
		return errors.Is(err, context.Canceled)
	}
	for _, part := range parts {
		if !onlyCancellation(part, cause) {
			return false
		}
	}
	return len(parts) > 0
}

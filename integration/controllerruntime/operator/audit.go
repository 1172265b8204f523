package main

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"
)

// An auditLog writes lines in batches, so that a slow output delays no reconcile.
type auditLog struct {
	out io.Writer

	mu      sync.Mutex
	pending []byte
}

func (a *auditLog) printf(format string, args ...any) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.pending = fmt.Appendln(a.pending, fmt.Sprintf(format, args...))
}

// Start writes a batch every second. Its context ends only after the later
// phases have returned, so the last batch has all that they logged.
func (a *auditLog) Start(ctx context.Context) error {
	for {
		select {
		case <-time.After(time.Second):
			if err := a.flush(); err != nil {
				return err
			}
		case <-ctx.Done():
			return a.flush()
		}
	}
}

func (a *auditLog) flush() error {
	a.mu.Lock()
	batch := a.pending
	a.pending = nil
	a.mu.Unlock()
	_, err := a.out.Write(batch)
	return err
}

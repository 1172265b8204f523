package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// grace is how long a run has to unwind after a signal. It needs longer only if it is stuck on a pipe.
const grace = 600 * time.Millisecond

// watchSignals returns a context that ends on Ctrl-C, SIGTERM or SIGHUP. The process then ends within grace.
func (c *command) watchSignals() (context.Context, func()) {
	// With a handler, a closed pipe is a write error and not a silent death.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	disarm := context.AfterFunc(ctx, func() {
		time.Sleep(grace)
		c.writing.Lock()
		os.Exit(statusFailed)
	})
	return ctx, func() { disarm(); stop() }
}

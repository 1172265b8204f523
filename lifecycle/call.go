package lifecycle

import (
	"context"
	"runtime/debug"
	"runtime/pprof"
)

// profileLabel is the pprof label under which user code carries its name.
const profileLabel = "lifecycle.runnable"

// call runs user code in a goroutine of its own. The channel gets exactly one
// result and has room for it, so the goroutine never waits for a reader.
//
// A panic becomes the result. The usual objections are that a recovered panic
// surfaces late, loses its stack, and can leave others deadlocked. Here it is
// logged and stops the manager at once, it keeps its stack, and the stop has
// a deadline.
func call(ctx context.Context, name string, work func(context.Context) error) <-chan error {
	result := make(chan error, 1)
	go func() {
		var err error
		returned := false
		defer func() {
			if !returned {
				err = &PanicError{Value: recover(), Stack: debug.Stack()}
			}
			result <- err
		}()
		labelled := pprof.WithLabels(ctx, pprof.Labels(profileLabel, name))
		pprof.SetGoroutineLabels(labelled)
		err = work(labelled)
		returned = true
	}()
	return result
}

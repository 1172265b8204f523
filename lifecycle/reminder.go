package lifecycle

import "time"

// A reminder calls a function at intervals until it is stopped.
type reminder struct {
	quit chan struct{}
	done chan struct{}
}

func startReminder(interval time.Duration, remind func()) *reminder {
	r := &reminder{quit: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(r.done)
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				remind()
			case <-r.quit:
				return
			}
		}
	}()
	return r
}

// stop returns once the goroutine has finished. Call it exactly once.
func (r *reminder) stop() {
	close(r.quit)
	<-r.done
}

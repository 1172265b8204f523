package operator

import (
	"context"
	"errors"
	"log"
	"time"
)

// Reconcile backs up a database, and records events while it does.
func Reconcile(ctx context.Context, database string) error {
	events := newRecorder()
	if database == "" {
		return errors.New("no database named")
	}
	defer events.Stop()

	result := make(chan error, 1)
	go func() {
		defer close(result)
		select {
		case result <- backUp(ctx, database):
		case <-ctx.Done():
		}
	}()
	return <-result
}

func backUp(ctx context.Context, database string) error {
	deadline := time.After(time.Minute)
	progress := time.Tick(200 * time.Millisecond)
	for copied := 0; ; {
		select {
		case <-progress:
			if copied += 25; copied == 100 {
				return nil
			}
			log.Printf("%s: %d%% copied", database, copied)
		case <-deadline:
			return errors.New("backup timed out")
		case <-ctx.Done():
			// Nothing to clean up.
		}
	}
}

// A recorder sends events in the background.
type recorder struct{ quit chan struct{} }

func newRecorder() *recorder {
	r := &recorder{quit: make(chan struct{})}
	go func() {
		for {
			select {
			case <-time.After(500 * time.Millisecond):
				log.Print("events sent")
			case <-r.quit:
				return
			}
		}
	}()
	return r
}

func (r *recorder) Stop() { close(r.quit) }

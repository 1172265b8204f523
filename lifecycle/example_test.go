package lifecycle_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/lifecyclelint/lifecyclelint/lifecycle"
)

var quiet = lifecycle.WithLogger(slog.New(slog.DiscardHandler))

// The worker starts when the database is ready, and stops before it.
func Example() {
	// In a program, this comes from signal.NotifyContext.
	ctx, shutDown := context.WithCancel(context.Background())
	defer shutDown()

	connected := make(chan struct{})
	database := lifecycle.Func(func(ctx context.Context) error {
		fmt.Println("database connected")
		close(connected)
		<-ctx.Done()
		fmt.Println("database closed")
		return nil
	})
	isConnected := func(ctx context.Context) error {
		select {
		case <-connected:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	worker := lifecycle.Func(func(ctx context.Context) error {
		fmt.Println("worker started")
		shutDown()
		<-ctx.Done()
		fmt.Println("worker stopped")
		return ctx.Err()
	})

	m := lifecycle.New(quiet)
	if err := errors.Join(
		m.Add("database", database, lifecycle.ReadyWhen(isConnected)),
		m.Add("worker", worker, lifecycle.InPhase(1)),
	); err != nil {
		panic(err)
	}
	fmt.Println("result:", m.Start(ctx))
	// Output:
	// database connected
	// worker started
	// worker stopped
	// database closed
	// result: <nil>
}

// One failure stops everything, and Start returns every error, the cause first.
func ExampleManager_Start() {
	m := lifecycle.New(quiet)
	if err := errors.Join(
		m.Add("journal", lifecycle.Func(func(ctx context.Context) error {
			<-ctx.Done()
			fmt.Println("journal saw:", context.Cause(ctx))
			return errors.New("disk full")
		})),
		m.Add("consumer", lifecycle.Func(func(context.Context) error {
			return errors.New("broker is gone")
		}), lifecycle.InPhase(1)),
		m.AddCleanup("lock file", func(context.Context) error {
			fmt.Println("lock file removed")
			return nil
		}),
	); err != nil {
		panic(err)
	}
	fmt.Println(m.Start(context.Background()))
	// Output:
	// journal saw: lifecycle: manager stopped: consumer: broker is gone
	// lock file removed
	// consumer: broker is gone
	// journal: disk full
}

// A runnable that ignores its context cannot hold up the program, and is named.
func ExampleStopTimeoutError() {
	ctx, shutDown := context.WithCancel(context.Background())
	defer shutDown()
	release := make(chan struct{})
	defer close(release)

	m := lifecycle.New(quiet, lifecycle.WithStopTimeout(500*time.Millisecond))
	if err := m.Add("uploader", lifecycle.Func(func(context.Context) error {
		shutDown()
		<-release
		return nil
	})); err != nil {
		panic(err)
	}
	if timeout, ok := errors.AsType[*lifecycle.StopTimeoutError](m.Start(ctx)); ok {
		fmt.Println("still running:", timeout.Stragglers)
	}
	// Output: still running: [uploader]
}

// An HTTP server as a runnable, serving the manager's own state as a probe.
func ExampleHTTPServer() {
	m := lifecycle.New()
	server := &http.Server{
		Addr:              "localhost:8081",
		ReadHeaderTimeout: 10 * time.Second,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if m.Status().State != lifecycle.Running {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}),
	}
	// The lowest phase is the first up and the last down.
	probe := lifecycle.NewHTTPServer(server, 5*time.Second)
	if err := m.Add("probe", probe, lifecycle.InPhase(-1)); err != nil {
		panic(err)
	}
	if err := m.Start(context.Background()); err != nil {
		panic(err)
	}
}

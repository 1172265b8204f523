package lifecycle_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lifecyclelint/lifecyclelint/lifecycle"
)

var errBoom = errors.New("boom")

// bubble runs test on fake time, and fails it if it leaves a goroutine of the manager.
func bubble(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		test(t)
		wantNoGoroutines(t)
	})
}

// wantNoGoroutines looks once, without letting the clock advance.
func wantNoGoroutines(t *testing.T) {
	t.Helper()
	synctest.Wait()
	dump := make([]byte, 1<<18)
	for stack := range strings.SplitSeq(string(dump[:runtime.Stack(dump, true)]), "\n\n") {
		// One outside the bubble is the last of a test on real time, on its way out.
		if strings.Contains(stack, "synctest bubble") && strings.Contains(stack, "/lifecycle.") {
			t.Fatalf("a goroutine was left behind:\n%s", stack)
		}
	}
}

// A fixture is a manager under test, and a log of what its runnables did.
type fixture struct {
	*lifecycle.Manager
	t     *testing.T
	epoch time.Time

	cancel   context.CancelCauseFunc
	returned chan struct{}
	err      error
	endedAt  time.Duration

	mu     sync.Mutex
	events []string
}

func newFixture(t *testing.T, options ...lifecycle.Option) *fixture {
	t.Helper()
	options = slices.Insert(options, 0, lifecycle.WithLogger(slog.New(slog.DiscardHandler)))
	return &fixture{Manager: lifecycle.New(options...), t: t, epoch: time.Now()}
}

func (f *fixture) now() time.Duration { return time.Since(f.epoch) }

func (f *fixture) add(name string, run lifecycle.Func, options ...lifecycle.AddOption) {
	f.t.Helper()
	if err := f.Add(name, run, options...); err != nil {
		f.t.Fatalf("Add(%q): %v", name, err)
	}
}

func (f *fixture) addCleanup(name string, release func(context.Context) error) {
	f.t.Helper()
	if err := f.AddCleanup(name, release); err != nil {
		f.t.Fatalf("AddCleanup(%q): %v", name, err)
	}
}

// launch calls Start in the background, and lets everything settle.
func (f *fixture) launch(ctx context.Context) {
	ctx, f.cancel = context.WithCancelCause(ctx)
	f.returned = make(chan struct{})
	go func() {
		defer close(f.returned)
		f.err = f.Start(ctx)
		f.endedAt = f.now()
	}()
	synctest.Wait()
}

// wait returns Start's result. Unless that is a stop timeout, nothing may be left running.
func (f *fixture) wait() error {
	f.t.Helper()
	select {
	case <-f.returned:
	case <-time.After(24 * time.Hour):
		f.t.Fatalf("Start did not return: %+v", f.Status())
	}
	f.cancel(nil)
	if stopTimeout(f.err) == nil {
		wantNoGoroutines(f.t)
	}
	return f.err
}

// stop cancels Start's context and waits.
func (f *fixture) stop() error {
	f.t.Helper()
	f.cancel(nil)
	return f.wait()
}

// run starts the manager and waits for it to stop by itself.
func (f *fixture) run() error {
	f.t.Helper()
	f.launch(f.t.Context())
	return f.wait()
}

func (f *fixture) record(event string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.events = append(f.events, fmt.Sprintf("%v %s", f.now(), event))
}

// traced is a runnable that records its life, and takes linger to stop.
func (f *fixture) traced(name string, linger time.Duration) lifecycle.Func {
	return func(ctx context.Context) error {
		f.record(name + " started")
		<-ctx.Done()
		f.record(name + " cancelled")
		time.Sleep(linger)
		return nil
	}
}

func (f *fixture) wantEvents(want ...string) {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	wantList(f.t, "events", f.events, want...)
}

func (f *fixture) wantEndedAt(want time.Duration) {
	f.t.Helper()
	if f.endedAt != want {
		f.t.Errorf("Start returned at %v, want %v", f.endedAt, want)
	}
}

// wantStates compares the manager's state and each runnable's with a line such as "running: a=running".
func (f *fixture) wantStates(want string) {
	f.t.Helper()
	synctest.Wait()
	status := f.Status()
	words := []string{status.State.String() + ":"}
	for _, r := range status.Runnables {
		words = append(words, fmt.Sprintf("%s=%v", r.Name, r.State))
	}
	if got := strings.Join(words, " "); got != want {
		f.t.Errorf("states are %q, want %q", got, want)
	}
}

func wantList(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s are %q, want %q", what, got, want)
	}
}

// wantIs checks that err matches target, which may be nil.
func wantIs(t *testing.T, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Errorf("error is %v, want %v", err, target)
	}
}

func wantText(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || err.Error() != want {
		t.Errorf("error is\n%v\nwant\n%s", err, want)
	}
}

func stopTimeout(err error) *lifecycle.StopTimeoutError {
	timeout, _ := errors.AsType[*lifecycle.StopTimeoutError](err)
	return timeout
}

// idle runs until it is cancelled. As a check, it is never ready.
func idle(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

// after returns err after d, deaf to its context.
func after(d time.Duration, err error) lifecycle.Func {
	return func(context.Context) error {
		time.Sleep(d)
		return err
	}
}

// lingering returns err, d after it is cancelled.
func lingering(d time.Duration, err error) lifecycle.Func {
	return func(ctx context.Context) error {
		<-ctx.Done()
		time.Sleep(d)
		return err
	}
}

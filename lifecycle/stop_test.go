package lifecycle_test

import (
	"context"
	"fmt"
	"runtime/pprof"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lifecyclelint/lifecyclelint/lifecycle"
)

func TestStartJoinsEverything(t *testing.T) {
	// Each part in turn is the last to finish. The fixture then checks for goroutines.
	for _, slowest := range []string{"runnable", "check", "added later", "cleanup"} {
		t.Run(slowest, func(t *testing.T) {
			bubble(t, func(t *testing.T) {
				takes := map[string]time.Duration{slowest: 7 * time.Second}
				f := newFixture(t)
				f.add("a", lingering(takes["runnable"], nil), lifecycle.ReadyWhen(lingering(takes["check"], nil)))
				f.addCleanup("c", after(takes["cleanup"], nil))
				f.launch(t.Context())
				f.add("b", lingering(takes["added later"], nil))
				synctest.Wait()
				wantIs(t, f.stop(), nil)
				f.wantEndedAt(7 * time.Second)
				f.wantStates("stopped: a=stopped b=stopped")
			})
		})
	}
}

func TestReverseStop(t *testing.T) {
	for timeout, want := range map[time.Duration][]string{
		time.Minute:             {"0s web cancelled", "3s cache cancelled", "5s db cancelled"},
		3500 * time.Millisecond: {"0s web cancelled", "3s cache cancelled", "3.5s db cancelled"},
	} {
		bubble(t, func(t *testing.T) {
			f := newFixture(t, lifecycle.WithStopTimeout(timeout))
			f.add("db", f.traced("db", 0))
			f.add("cache", f.traced("cache", 2*time.Second), lifecycle.InPhase(1))
			f.add("web", f.traced("web", time.Second), lifecycle.InPhase(2))
			f.add("slow sibling", lingering(3*time.Second, nil), lifecycle.InPhase(2))
			f.launch(t.Context())
			f.events = nil
			if err := f.stop(); (err == nil) != (timeout == time.Minute) {
				t.Errorf("with %v to stop, Start returned %v", timeout, err)
			}
			time.Sleep(time.Minute)
			f.wantEvents(want...)
		})
	}
}

func TestStoppingStartsNothing(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t)
		// db turns ready during the stop, which would otherwise let web start.
		f.add("db", lingering(5*time.Second, nil), lifecycle.ReadyWhen(lingering(time.Second, nil)))
		f.add("web", f.traced("web", 0), lifecycle.InPhase(1), lifecycle.ReadyWhen(f.traced("check", 0)))
		f.launch(t.Context())
		wantIs(t, f.stop(), nil)
		f.wantEvents()
		f.wantStates("stopped: db=stopped web=pending")
	})
}

func TestBoundedStop(t *testing.T) {
	tests := map[string]struct {
		options []lifecycle.Option
		want    error
		endsAt  time.Duration
	}{
		"default": {nil, context.DeadlineExceeded, 25 * time.Second},
		"set":     {[]lifecycle.Option{lifecycle.WithStopTimeout(50 * time.Second)}, context.DeadlineExceeded, 50 * time.Second},
		"forever": {[]lifecycle.Option{lifecycle.WithStopTimeout(lifecycle.Forever)}, nil, time.Minute},
		"no wait": {[]lifecycle.Option{lifecycle.WithStopTimeout(lifecycle.NoWait)}, context.DeadlineExceeded, 0},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T) {
				f := newFixture(t, test.options...)
				for phase := range 3 { // each would be in time if it had a deadline of its own
					f.add(fmt.Sprint(phase), lingering(20*time.Second, nil), lifecycle.InPhase(phase))
				}
				f.launch(t.Context())
				wantIs(t, f.stop(), test.want)
				f.wantEndedAt(test.endsAt)
				time.Sleep(time.Minute)
			})
		})
	}
	for _, ambiguous := range []time.Duration{0, -1} {
		bubble(t, func(t *testing.T) {
			f := newFixture(t, lifecycle.WithStopTimeout(ambiguous))
			f.add("a", f.traced("a", 0))
			wantText(t, f.run(), fmt.Sprintf("lifecycle: stop timeout is %v; want a positive duration, Forever or NoWait", ambiguous))
			f.wantEvents()
		})
	}
}

func TestStragglersAreNamed(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t)
		f.add("db", idle)
		f.add("finished", after(0, nil))
		f.add("stuck", lingering(time.Hour, nil), lifecycle.InPhase(1))
		f.add("prompt", idle, lifecycle.InPhase(1))
		f.add("stuck check", idle, lifecycle.InPhase(1), lifecycle.ReadyWhen(lingering(time.Hour, nil)))
		f.launch(t.Context())
		err := f.stop()
		wantIs(t, err, context.DeadlineExceeded)
		wantText(t, err, "lifecycle: stop timed out waiting for stuck, stuck check; did not wait for db")
		timeout := stopTimeout(err)
		if timeout == nil {
			t.Fatal("the error is no StopTimeoutError")
		}
		wantList(t, "stragglers", timeout.Stragglers, "stuck", "stuck check")
		wantList(t, "abandoned", timeout.Abandoned, "db")

		var profile strings.Builder
		wantIs(t, pprof.Lookup("goroutine").WriteTo(&profile, 1), nil)
		for _, name := range timeout.Stragglers {
			if label := fmt.Sprintf(`"lifecycle.runnable":%q`, name); !strings.Contains(profile.String(), label) {
				t.Errorf("the goroutine profile has no label %s", label)
			}
		}
		time.Sleep(time.Hour)
	})
}

func TestCleanups(t *testing.T) {
	tests := map[string]struct {
		run    lifecycle.Func
		cancel time.Duration // when Start's context ends
		option lifecycle.Option
		at     time.Duration // when the cleanups begin
	}{
		"cancelled before Start": {run: idle},
		"cancelled":              {run: lingering(time.Second, nil), cancel: time.Second, at: 2 * time.Second},
		"failure":                {run: after(time.Second, errBoom), cancel: time.Hour, at: time.Second},
		"panic":                  {run: explode, cancel: time.Hour},
		"stop timeout":           {run: lingering(time.Minute, nil), cancel: time.Second, at: 26 * time.Second},
		"no wait":                {run: idle, cancel: time.Second, option: lifecycle.WithStopTimeout(lifecycle.NoWait), at: time.Second},
		"bad option":             {run: idle, cancel: time.Hour, option: lifecycle.WithStopTimeout(0)},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T) {
				var options []lifecycle.Option
				if test.option != nil {
					options = append(options, test.option)
				}
				f := newFixture(t, options...)
				f.add("a", test.run)
				const takes = 900 * time.Millisecond
				for _, name := range []string{"first", "second"} {
					f.addCleanup(name, func(ctx context.Context) error {
						time.Sleep(takes)
						f.record(name)
						wantIs(t, ctx.Err(), nil)
						wantIs(t, f.AddCleanup("too late", idle), lifecycle.ErrStopped)
						return nil
					})
				}
				ctx, cancel := context.WithTimeout(t.Context(), test.cancel)
				defer cancel()
				f.launch(ctx)
				_ = f.wait() // other tests check each of these results
				f.wantEndedAt(test.at + 2*takes)
				wantIs(t, f.Start(ctx), lifecycle.ErrAlreadyStarted)
				time.Sleep(time.Hour)
				f.wantEvents(fmt.Sprint(test.at+takes, " second"), fmt.Sprint(test.at+2*takes, " first"))
			})
		})
	}
}

func TestBadCleanupDoesNotHoldUpTheRest(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t)
		f.addCleanup("fails", after(0, errBoom))
		f.addCleanup("stuck too", after(time.Hour, nil))
		f.addCleanup("stuck", after(time.Hour, errBoom))
		f.launch(t.Context())
		const want = "fails: boom\nlifecycle: stop timed out waiting for stuck, stuck too"
		wantText(t, f.stop(), want)
		f.wantEndedAt(26 * time.Second)
		time.Sleep(time.Hour)
		wantText(t, f.Status().Err, want+"\nstuck: boom")
	})
}

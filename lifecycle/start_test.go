package lifecycle_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lifecyclelint/lifecyclelint/lifecycle"
)

func TestInertUntilStarted(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t)
		f.add("a", f.traced("a", 0), lifecycle.ReadyWhen(f.traced("check", 0)), lifecycle.ReadyWithin(time.Second))
		f.addCleanup("c", f.traced("c", 0))
		wantNoGoroutines(t)

		time.Sleep(time.Hour) // any timer would fire
		f.wantEvents()
		f.wantStates("pending: a=pending")
		wantIs(t, f.Status().Err, nil)
	})
}

func TestSingleUse(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t)
		f.add("a", f.traced("a", 0))
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()

		var refused atomic.Int32
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() {
				err := f.Start(ctx)
				if errors.Is(err, lifecycle.ErrAlreadyStarted) && f.now() == 0 {
					refused.Add(1)
					return
				}
				wantIs(t, err, nil)
			})
		}
		time.Sleep(time.Second)
		if n := refused.Load(); n != 19 {
			t.Errorf("%d of 20 calls were refused at once, want 19", n)
		}
		over, end := context.WithCancel(t.Context())
		end()
		wantIs(t, f.Start(over), lifecycle.ErrAlreadyStarted)
		f.wantStates("running: a=running")

		callers.Wait()
		wantIs(t, f.Start(t.Context()), lifecycle.ErrAlreadyStarted)
		f.wantEvents("0s a started", "1m0s a cancelled")
	})
}

func TestCancellationInEveryState(t *testing.T) {
	t.Run("before Start", func(t *testing.T) {
		bubble(t, func(t *testing.T) {
			f := newFixture(t)
			f.add("a", f.traced("a", 0))
			ctx, cancel := context.WithCancel(t.Context())
			cancel()
			f.launch(ctx)
			wantIs(t, f.wait(), nil)
			f.wantEvents()
			f.wantEndedAt(0)
		})
	})
	// Fake time stands still while a goroutine spins, so a spin hangs this test.
	for state, check := range map[string]lifecycle.Func{
		"starting":                     idle,
		"starting, check slow to stop": lingering(time.Second, errBoom),
		"running":                      after(0, nil),
	} {
		t.Run(state, func(t *testing.T) {
			bubble(t, func(t *testing.T) {
				f := newFixture(t)
				f.add("a", f.traced("a", 2*time.Second), lifecycle.ReadyWhen(check))
				f.launch(t.Context())
				time.Sleep(time.Minute)
				wantIs(t, f.stop(), nil)
				f.wantEvents("0s a started", "1m0s a cancelled")
				f.wantEndedAt(time.Minute + 2*time.Second)
			})
		})
	}
	t.Run("stopping", func(t *testing.T) {
		bubble(t, func(t *testing.T) {
			f := newFixture(t)
			f.add("slow", lingering(5*time.Second, nil))
			f.add("bad", after(time.Second, errBoom))
			f.launch(t.Context())
			time.Sleep(2 * time.Second)
			wantText(t, f.stop(), "bad: boom")
			f.wantEndedAt(6 * time.Second)
		})
	})
}

func TestOrderedStart(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t)
		f.add("web", f.traced("web", 0), lifecycle.InPhase(10))
		f.add("cache", f.traced("cache", 0), lifecycle.ReadyWhen(after(3*time.Second, nil)))
		f.add("quick", idle, lifecycle.ReadyWhen(after(time.Second, nil)))
		f.add("db", f.traced("db", 0), lifecycle.InPhase(-1), lifecycle.ReadyWhen(after(2*time.Second, nil)))
		f.launch(t.Context())
		f.wantStates("starting: db=starting cache=pending quick=pending web=pending")

		wantIs(t, f.WaitReady(t.Context()), nil)
		f.wantStates("running: db=running cache=running quick=running web=running")
		f.wantEvents("0s db started", "2s cache started", "5s web started")
		wantIs(t, f.stop(), nil)
	})
}

func TestReadinessCannotWedge(t *testing.T) {
	tests := map[string]struct {
		run, check lifecycle.Func
		within     time.Duration
		want       string
		endsAt     time.Duration
	}{
		"failed check":         {idle, after(time.Second, errBoom), lifecycle.Forever, ": boom", time.Second},
		"timeout":              {idle, idle, 5 * time.Second, " after 5s: context deadline exceeded", 5 * time.Second},
		"default timeout":      {idle, idle, 0, " after 2m0s: context deadline exceeded", 2 * time.Minute},
		"late ready signal":    {idle, after(7*time.Second, nil), 5 * time.Second, " after 5s: context deadline exceeded", 7 * time.Second},
		"exit before it is up": {after(time.Second, nil), idle, lifecycle.Forever, ": it has already returned", 2 * time.Second},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T) {
				f := newFixture(t)
				options := []lifecycle.AddOption{lifecycle.ReadyWhen(test.check)}
				if test.within != 0 {
					options = append(options, lifecycle.ReadyWithin(test.within))
				}
				f.add("db", test.run, options...)
				f.add("web", f.traced("web", 0), lifecycle.InPhase(1))
				err := f.run()
				wantIs(t, err, lifecycle.ErrNotReady)
				wantText(t, err, "db: not ready"+test.want)
				f.wantEvents()
				f.wantEndedAt(test.endsAt)
			})
		})
	}
}

func TestFailureActsAtOnce(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t)
		f.add("unready", f.traced("unready", 0), lifecycle.ReadyWhen(idle))
		f.add("bad", after(time.Second, errBoom), lifecycle.ReadyWhen(after(3*time.Second, nil)))
		wantText(t, f.run(), "bad: boom")
		f.wantEvents("0s unready started", "1s unready cancelled")
	})
}

func TestAddAtAnyTime(t *testing.T) {
	t.Run("from a runnable", func(t *testing.T) {
		bubble(t, func(t *testing.T) {
			f := newFixture(t)
			f.add("parent", func(ctx context.Context) error {
				time.Sleep(time.Second)
				wantIs(t, f.Add("child", f.traced("child", 0)), nil)
				<-ctx.Done()
				wantIs(t, f.Add("too late", f.traced("too late", 0)), lifecycle.ErrStopped)
				return nil
			})
			f.launch(t.Context())
			time.Sleep(time.Minute)
			wantIs(t, f.stop(), nil)
			wantIs(t, f.Add("later still", lifecycle.Func(idle)), lifecycle.ErrStopped)
			f.wantEvents("1s child started", "1m0s child cancelled")
		})
	})
	t.Run("keeps the order of phases", func(t *testing.T) {
		bubble(t, func(t *testing.T) {
			f := newFixture(t)
			f.launch(t.Context())
			f.add("db", f.traced("db", 0), lifecycle.ReadyWhen(after(time.Second, nil)))
			f.add("web", f.traced("web", time.Second), lifecycle.InPhase(1))
			time.Sleep(time.Minute)
			wantIs(t, f.stop(), nil)
			f.wantEvents("0s db started", "1s web started", "1m0s web cancelled", "1m1s db cancelled")
		})
	})
	t.Run("to a phase that was ready", func(t *testing.T) {
		bubble(t, func(t *testing.T) {
			f := newFixture(t)
			f.add("web", idle, lifecycle.InPhase(1))
			f.add("db", idle)
			f.launch(t.Context())
			f.add("cache", idle, lifecycle.ReadyWhen(after(time.Second, nil)))
			f.add("admin", f.traced("admin", 0), lifecycle.InPhase(1))
			f.wantStates("running: db=running cache=starting web=running admin=pending")
			time.Sleep(time.Minute)
			f.wantEvents("1s admin started")
			wantIs(t, f.stop(), nil)
		})
	})
	t.Run("racing with the stop", func(t *testing.T) {
		bubble(t, func(t *testing.T) {
			f := newFixture(t)
			f.launch(t.Context())
			var accepted atomic.Int32
			var adders sync.WaitGroup
			for i := range 100 {
				adders.Go(func() {
					if i == 50 {
						f.cancel(nil)
					}
					if err := f.Add(fmt.Sprint(i), lifecycle.Func(idle), lifecycle.InPhase(i%3)); err != nil {
						wantIs(t, err, lifecycle.ErrStopped)
						return
					}
					accepted.Add(1)
				})
			}
			adders.Wait()
			wantIs(t, f.wait(), nil)
			if got, want := len(f.Status().Runnables), int(accepted.Load()); got != want {
				t.Errorf("Status lists %d runnables, want the %d accepted", got, want)
			}
		})
	})
	t.Run("refuses bad input", func(t *testing.T) {
		bubble(t, func(t *testing.T) {
			f := newFixture(t)
			ok := lifecycle.Func(idle)
			f.add("taken", ok)
			wantText(t, f.Add("a", nil), `lifecycle: runnable "a" is nil`)
			wantText(t, f.Add("a", lifecycle.Func(nil)), `lifecycle: runnable "a" is nil`)
			wantText(t, f.Add("a", (*lifecycle.Manager)(nil)), `lifecycle: runnable "a" is nil`)
			wantText(t, f.Add("", ok), "lifecycle: the name is empty")
			wantText(t, f.Add("taken", ok), `lifecycle: the name "taken" is already in use`)
			wantText(t, f.Add("a", ok, lifecycle.ReadyWhen(nil)), `lifecycle: runnable "a": the readiness check is nil`)
			wantText(t, f.Add("a", ok, lifecycle.ReadyWithin(0)),
				`lifecycle: runnable "a": readiness timeout is 0s; want a positive duration or Forever`)
			wantText(t, f.AddCleanup("a", nil), `lifecycle: cleanup "a" is nil`)
			wantText(t, f.AddCleanup("taken", ok), `lifecycle: the name "taken" is already in use`)
			f.add("a", ok) // a refusal does not use up the name
			f.wantStates("pending: taken=pending a=pending")
		})
	})
}

func TestOneOffJobIsReadyWhenDone(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t)
		// The check notices a little after the job has returned, as one that polls would.
		f.add("migrate", after(5*time.Second, nil), lifecycle.ReadyWhen(after(5100*time.Millisecond, nil)))
		f.add("web", f.traced("web", 0), lifecycle.InPhase(1))
		f.launch(t.Context())
		time.Sleep(time.Minute)
		f.wantStates("running: migrate=stopped web=running")
		f.wantEvents("5.1s web started")
		wantIs(t, f.stop(), nil)
	})
}

// A cache takes a second to sync, or to fail to.
type cache struct {
	lifecycle.Func
	syncs bool
}

func (c cache) WaitForCacheSync(context.Context) bool {
	time.Sleep(time.Second)
	return c.syncs
}

func TestWaitForCacheSyncIsTheCheck(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t)
		wantIs(t, f.Add("good", cache{idle, true}), nil)
		wantIs(t, f.Add("overridden", cache{idle, false}, lifecycle.ReadyWhen(after(0, nil))), nil)
		wantIs(t, f.Add("bad", cache{idle, false}, lifecycle.InPhase(1)), nil)
		wantText(t, f.run(), "bad: not ready: its cache did not sync")
		f.wantEndedAt(2 * time.Second)
	})
}

func TestWaitReady(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t)
		f.add("db", idle, lifecycle.ReadyWhen(after(time.Minute, errBoom)))
		f.launch(t.Context())

		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		wantIs(t, f.WaitReady(impatient), context.DeadlineExceeded)

		err := f.WaitReady(t.Context())
		wantIs(t, err, lifecycle.ErrStopped)
		wantIs(t, err, errBoom)
		wantIs(t, f.wait(), errBoom)
	})
}

func TestNestedManagers(t *testing.T) {
	bubble(t, func(t *testing.T) {
		inner, outer := newFixture(t), newFixture(t)
		inner.add("db", lingering(0, errBoom), lifecycle.ReadyWhen(after(time.Second, nil)))
		wantIs(t, outer.Add("storage", inner.Manager), nil)
		outer.add("web", outer.traced("web", 0), lifecycle.InPhase(1))
		outer.launch(t.Context())
		time.Sleep(time.Minute)
		wantText(t, outer.stop(), "storage: db: boom")
		outer.wantEvents("1s web started", "1m0s web cancelled")
		wantIs(t, inner.WaitReady(t.Context()), nil)
	})
}

func TestNeedLeaderElection(t *testing.T) {
	if lifecycle.New().NeedLeaderElection() || !lifecycle.New(lifecycle.LeaderOnly()).NeedLeaderElection() {
		t.Error("NeedLeaderElection should be true with LeaderOnly, and only then")
	}
}

package lifecycle_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/lifecyclelint/lifecyclelint/lifecycle"
)

func TestReportingNeverBlocks(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t)
		for i := range 5 {
			f.add(fmt.Sprint(i), lingering(time.Minute, errBoom))
		}
		f.launch(t.Context())
		wantIs(t, f.stop(), context.DeadlineExceeded)

		time.Sleep(time.Minute)
		wantNoGoroutines(t)
		f.wantStates("stopped: 0=stopped 1=stopped 2=stopped 3=stopped 4=stopped")
		status := f.Status()
		wantIs(t, status.Err, errBoom)
		for _, r := range status.Runnables {
			wantIs(t, r.Err, errBoom)
		}
	})
}

func TestNoErrorIsLost(t *testing.T) {
	t.Run("in the order raised", func(t *testing.T) {
		bubble(t, func(t *testing.T) {
			f := newFixture(t)
			f.addCleanup("files", after(0, errors.New("close failed")))
			f.add("db", lingering(0, errors.New("flush failed")))
			f.add("web", lingering(time.Second, errors.New("drain failed")), lifecycle.InPhase(1))
			f.add("worker", after(time.Second, errBoom), lifecycle.InPhase(1))
			err := f.run()
			wantText(t, err, "worker: boom\nweb: drain failed\ndb: flush failed\nfiles: close failed")
			wantIs(t, err, errBoom)
			if first, ok := errors.AsType[*lifecycle.RunnableError](err); !ok || first.Name != "worker" {
				t.Errorf("the first RunnableError is %v, want worker's", first)
			}
		})
	})
	t.Run("raised together", func(t *testing.T) {
		bubble(t, func(t *testing.T) {
			f := newFixture(t)
			var want []error
			for i := range 50 {
				running, stopping := fmt.Errorf("running %d", i), fmt.Errorf("stopping %d", i)
				want = append(want, running, stopping)
				f.add(running.Error(), after(time.Second, running))
				f.add(stopping.Error(), lingering(0, stopping))
			}
			err := f.run()
			for _, target := range want {
				wantIs(t, err, target)
			}
		})
	})
}

// aggregate has the shape of Kubernetes' error list.
type aggregate []error

func (a aggregate) Error() string        { return errors.Join(a...).Error() }
func (a aggregate) Errors() []error      { return a }
func (a aggregate) Is(target error) bool { return errors.Is(errors.Join(a...), target) }

func TestCleanStopIsNil(t *testing.T) {
	returnsCause := func(ctx context.Context) error {
		<-ctx.Done()
		return fmt.Errorf("watch: %w", context.Cause(ctx))
	}
	nestedFailure := &lifecycle.RunnableError{Name: "inner", Err: context.Canceled}
	tests := map[string]struct {
		run  lifecycle.Func
		want error
	}{
		"nil":                     {lingering(0, nil), nil},
		"Canceled":                {idle, nil},
		"wrapped Canceled":        {lingering(0, fmt.Errorf("watch: %w", context.Canceled)), nil},
		"Canceled twice":          {lingering(0, errors.Join(context.Canceled, context.Canceled)), nil},
		"the cause":               {returnsCause, nil},
		"Canceled by another":     {after(time.Second, context.Canceled), context.Canceled},
		"Canceled before us":      {after(61*time.Second, context.Canceled), context.Canceled},
		"joined with an error":    {lingering(0, errors.Join(context.Canceled, errBoom)), errBoom},
		"aggregated with one":     {lingering(0, aggregate{context.Canceled, errBoom}), errBoom},
		"a deadline of its own":   {lingering(0, context.DeadlineExceeded), context.DeadlineExceeded},
		"a nested manager's loss": {lingering(0, nestedFailure), nestedFailure},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T) {
				f := newFixture(t)
				f.add("a", test.run)
				f.add("keeps a live until 62s", lingering(2*time.Second, nil), lifecycle.InPhase(1))
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				f.launch(ctx)
				wantIs(t, f.wait(), test.want)
			})
		})
	}
	t.Run("finished is not failed", func(t *testing.T) {
		bubble(t, func(t *testing.T) {
			f := newFixture(t)
			f.add("job", after(time.Second, nil))
			f.launch(t.Context())
			time.Sleep(time.Hour)
			f.wantStates("running: job=stopped")
			wantIs(t, f.stop(), nil)
		})
	})
}

func TestEssential(t *testing.T) {
	t.Run("an early nil stops the manager", func(t *testing.T) {
		bubble(t, func(t *testing.T) {
			f := newFixture(t)
			f.add("job", after(time.Second, nil))
			f.add("consumer", after(time.Minute, nil), lifecycle.Essential())
			err := f.run()
			wantIs(t, err, lifecycle.ErrReturnedEarly)
			wantText(t, err, "consumer: returned before the manager began to stop")
			f.wantEndedAt(time.Minute)
		})
	})
	t.Run("an error is not replaced", func(t *testing.T) {
		bubble(t, func(t *testing.T) {
			f := newFixture(t)
			f.add("consumer", after(time.Second, errBoom), lifecycle.Essential())
			wantText(t, f.run(), "consumer: boom")
		})
	})
	t.Run("nil during the stop is clean", func(t *testing.T) {
		bubble(t, func(t *testing.T) {
			f := newFixture(t)
			f.add("before its turn", after(time.Second, nil), lifecycle.Essential())
			f.add("cancelled", lingering(2*time.Second, nil), lifecycle.Essential(), lifecycle.InPhase(1))
			f.launch(t.Context())
			wantIs(t, f.stop(), nil)
		})
	})
}

func explode(context.Context) error { panic(context.Canceled) }

func vanish(context.Context) error {
	runtime.Goexit()
	return nil
}

func TestPanicAndGoexit(t *testing.T) {
	faults := map[string]struct {
		fault lifecycle.Func
		value error
		text  string
	}{
		"explode": {explode, context.Canceled, "panic: context canceled"},
		"vanish":  {vanish, nil, "runtime.Goexit was called"},
	}
	places := map[string]func(*fixture, lifecycle.Func){
		"runnable": func(f *fixture, fault lifecycle.Func) { f.add("bad", fault) },
		"check":    func(f *fixture, fault lifecycle.Func) { f.add("bad", idle, lifecycle.ReadyWhen(fault)) },
		"cleanup": func(f *fixture, fault lifecycle.Func) {
			f.addCleanup("bad", fault)
			f.cancel(nil)
		},
	}
	for function, test := range faults {
		for place, plant := range places {
			t.Run(function+" in a "+place, func(t *testing.T) {
				bubble(t, func(t *testing.T) {
					f := newFixture(t)
					f.add("db", f.traced("db", 0))
					f.add("web", f.traced("web", time.Second), lifecycle.InPhase(1))
					f.launch(t.Context())
					f.events = nil
					plant(f, test.fault)
					err := f.wait()

					panicked, ok := errors.AsType[*lifecycle.PanicError](err)
					if !ok {
						t.Fatalf("error is %v, want a PanicError", err)
					}
					value, _ := panicked.Value.(error)
					wantIs(t, value, test.value)
					for _, part := range []string{"bad: ", test.text, "lifecycle_test." + function} {
						if !strings.Contains(err.Error(), part) {
							t.Errorf("the error lacks %q:\n%v", part, err)
						}
					}
					f.wantEvents("0s web cancelled", "1s db cancelled")
				})
			})
		}
	}
}

func TestContextValuesAndCause(t *testing.T) {
	type key struct{}
	for _, trigger := range []string{"cancellation", "failure"} {
		t.Run(trigger, func(t *testing.T) {
			bubble(t, func(t *testing.T) {
				f := newFixture(t)
				readValue := lifecycle.Func(func(ctx context.Context) error {
					f.record(fmt.Sprint(ctx.Value(key{})))
					return nil
				})
				var cause error
				f.add("a", func(ctx context.Context) error {
					<-ctx.Done()
					cause = context.Cause(ctx)
					return readValue(ctx)
				}, lifecycle.ReadyWhen(readValue))
				f.addCleanup("c", readValue)
				f.launch(context.WithValue(t.Context(), key{}, "value"))

				want := "lifecycle: manager stopped: boom"
				if trigger == "failure" {
					want = "lifecycle: manager stopped: bad: boom"
					f.add("bad", after(0, errBoom))
					wantIs(t, f.wait(), errBoom)
				} else {
					f.cancel(errBoom)
					wantIs(t, f.wait(), nil)
				}
				wantText(t, cause, want)
				wantIs(t, cause, lifecycle.ErrStopped)
				wantIs(t, cause, errBoom)
				f.wantEvents("0s value", "0s value", "0s value")
			})
		})
	}
}

//nolint:staticcheck // the tables cover the deprecated functions too
package knowledge

import (
	"context"
	"errors"
	"go/types"
	"reflect"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
)

// An ending is what ends a loop whose function never asks for that.
type ending uint8

const (
	bySignal ending = 1 << iota
	byDeadline
	byNothing ending = 0
)

func waitChecks() library {
	checks := map[string]check{
		"ContextForChannel": endsWithChannel,
		"Forever":           goesOnForever,
		"NeverStop":         isNeverClosed,
		"Group.Start":       joins(func(g *wait.Group, f func()) { g.Start(f) }),
		"Group.Wait":        joins(func(g *wait.Group, f func()) { g.Start(f) }),
		"Group.StartWithChannel": joins(func(g *wait.Group, f func()) {
			g.StartWithChannel(nil, func(<-chan struct{}) { f() })
		}),
		"Group.StartWithContext": joins(func(g *wait.Group, f func()) {
			g.StartWithContext(context.Background(), func(context.Context) { f() })
		}),
	}
	for end, functions := range map[ending][]any{
		byNothing:  {wait.PollInfinite, wait.PollImmediateInfinite},
		byDeadline: {wait.Poll, wait.PollImmediate, wait.ExponentialBackoff},
		bySignal: {
			wait.Until, wait.UntilWithContext, wait.NonSlidingUntil, wait.NonSlidingUntilWithContext,
			wait.JitterUntil, wait.JitterUntilWithContext, wait.BackoffUntil, wait.BackoffUntilWithContext,
			wait.PollUntil, wait.PollUntilWithContext, wait.PollInfiniteWithContext, wait.PollUntilContextCancel,
			wait.PollImmediateUntil, wait.PollImmediateUntilWithContext, wait.PollImmediateInfiniteWithContext,
		},
		bySignal | byDeadline: {
			wait.PollWithContext, wait.PollImmediateWithContext, wait.PollUntilContextTimeout,
			wait.ExponentialBackoffWithContext,
		},
	} {
		for _, fn := range functions {
			name := runtime.FuncForPC(reflect.ValueOf(fn).Pointer()).Name()
			checks[name[strings.LastIndex(name, ".")+1:]] = loops(fn, end)
		}
	}
	return library{apimachinery + "util/wait": checks}
}

// loop returns a call of fn that runs round every second, for an hour if fn takes a limit.
func loop(ctx context.Context, fn any, round func() (bool, error)) call {
	c, durations := function(fn), []time.Duration{time.Second, time.Hour}
	for param := range reflect.TypeOf(fn).Ins() {
		var arg any
		switch param {
		case reflect.TypeFor[time.Duration]():
			arg, durations = durations[0], durations[1:]
		case reflect.TypeFor[context.Context]():
			arg = ctx
		case reflect.TypeFor[<-chan struct{}]():
			arg = ctx.Done()
		case reflect.TypeFor[wait.Backoff]():
			arg = wait.Backoff{Duration: time.Second, Steps: 3600}
		case reflect.TypeFor[wait.BackoffManager]():
			arg = wait.NewJitteredBackoffManager(time.Second, 0, clock.RealClock{})
		case reflect.TypeFor[wait.ConditionFunc]():
			arg = round
		case reflect.TypeFor[wait.ConditionWithContextFunc]():
			arg = func(context.Context) (bool, error) { return round() }
		case reflect.TypeFor[func()]():
			arg = func() { _, _ = round() }
		case reflect.TypeFor[func(context.Context)]():
			arg = func(context.Context) { _, _ = round() }
		}
		c.args = append(c.args, arg)
	}
	return c
}

func loops(fn any, end ending) check {
	return func(t *testing.T, _ types.Object) {
		if got := endingOf(t, fn); got != end {
			t.Errorf("got ending %d, want %d", got, end)
		}
		if reflect.TypeOf(fn).NumOut() == 0 {
			return
		}
		for _, failure := range []error{nil, errors.New("failed")} {
			inBubble(t, func(t *testing.T, ctx context.Context, _ context.CancelFunc) {
				rounds := 0
				third := func() (bool, error) {
					if rounds++; rounds < 3 {
						return false, nil
					}
					return failure == nil, failure
				}
				err, _ := reflect.TypeAssert[error](loop(ctx, fn, third).run("")[0])
				if rounds != 3 || !errors.Is(err, failure) {
					t.Errorf("it returns %v after %d rounds, want %v after 3", err, rounds, failure)
				}
			})
		}
	}
}

// endingOf tries each way to end a loop.
func endingOf(t *testing.T, fn any) ending {
	var found ending
	for _, way := range []ending{bySignal, byDeadline} {
		inBubble(t, func(_ *testing.T, ctx context.Context, cancel context.CancelFunc) {
			var isOver atomic.Bool
			defer isOver.Store(true)
			returned := background(func() {
				loop(ctx, fn, func() (bool, error) {
					if isOver.Load() {
						runtime.Goexit()
					}
					return false, nil
				}).run("")
			})
			if way == bySignal {
				cancel()
			} else {
				time.Sleep(time.Hour)
			}
			if returned() {
				found |= way
			}
		})
	}
	return found
}

// goesOnForever runs outside a bubble, which cannot wait on NeverStop.
func goesOnForever(t *testing.T, _ types.Object) {
	rounds, result := 0, make(chan int, 1)
	go func() {
		defer func() { result <- rounds }()
		wait.Forever(func() {
			if rounds++; rounds == 10 {
				runtime.Goexit()
			}
		}, 0)
	}()
	if got := <-result; got != 10 {
		t.Errorf("it returns after %d rounds", got)
	}
}

func isNeverClosed(t *testing.T, variable types.Object) {
	select {
	case <-wait.NeverStop:
		t.Error("it is closed")
	default:
	}
	if ch, ok := variable.Type().(*types.Chan); !ok || ch.Dir() != types.RecvOnly || !known.NeverReady(variable) {
		t.Error("its users could close it, or it is not known")
	}
}

func endsWithChannel(t *testing.T, fn types.Object) {
	stop := make(chan struct{})
	if wait.ContextForChannel(stop).Done() != stop || summaryOf(fn).Effect != known.ContextDone {
		t.Error("the context is not one with its channel")
	}
}

func joins(start func(*wait.Group, func())) check {
	return func(t *testing.T, _ types.Object) {
		inBubble(t, func(t *testing.T, ctx context.Context, cancel context.CancelFunc) {
			var group wait.Group
			start(&group, func() { <-ctx.Done() })
			joined := background(group.Wait)
			if joined() {
				t.Error("Wait returns before the goroutine")
			}
			if cancel(); !joined() {
				t.Error("Wait does not return after the goroutine")
			}
		})
	}
}

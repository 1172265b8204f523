package knowledge

import (
	"context"
	"go/types"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
)

// must is for setting up. It takes no test, so that it can wrap a call with two results.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A call is a function of a library with its arguments, ready to be made.
type call struct {
	fn, receiver any
	args         []any
}

func function(fn any, args ...any) call { return call{fn: fn, args: args} }

// on is a call of the method that the check is about.
func on(receiver any, args ...any) call { return call{receiver: receiver, args: args} }

// A setup prepares a call. It gives ctx to whatever takes a context or a stop channel.
type setup func(t *testing.T, ctx context.Context) call

func plain(fn any, args ...any) setup {
	return func(*testing.T, context.Context) call { return function(fn, args...) }
}

// run makes the call, as the function or method of this name. A nil argument is the zero value.
func (c call) run(name string) []reflect.Value {
	fn := reflect.ValueOf(c.fn)
	if c.fn == nil {
		fn = reflect.ValueOf(c.receiver).MethodByName(name)
	}
	args := make([]reflect.Value, len(c.args))
	for i, arg := range c.args {
		if args[i] = reflect.ValueOf(arg); arg == nil {
			args[i] = reflect.Zero(fn.Type().In(i))
		}
	}
	return fn.Call(args)
}

// settle lets a minute of the bubble's time pass, and returns the number of its goroutines.
func settle() int {
	time.Sleep(time.Minute)
	synctest.Wait()
	stacks := make([]byte, 1<<20)
	return strings.Count(string(stacks[:runtime.Stack(stacks, true)]), ", synctest bubble ")
}

// inBubble runs f on a fake clock. It fails if a goroutine is left once f's context has ended.
func inBubble(t *testing.T, f func(t *testing.T, ctx context.Context, cancel context.CancelFunc)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer settle()
		defer cancel()
		f(t, ctx, cancel)
	})
}

// byContext stands in a list of stop methods for the end of the context.
const byContext = "its context"

// takesSignal reports whether fn has a way to be given a context or a stop channel.
func takesSignal(fn types.Object) bool {
	sig := fn.Type().(*types.Signature)
	return sig.Variadic() || slices.ContainsFunc(slices.Collect(sig.Params().Variables()), func(param *types.Var) bool {
		_, isChannel := param.Type().(*types.Chan)
		return isChannel || known.IsContext(param.Type())
	})
}

// starts checks that a call leaves goroutines, and that each of the known ways to end them does.
func starts(prepare setup) check {
	return func(t *testing.T, fn types.Object) {
		start := summaryOf(fn).Start
		if start == nil {
			t.Fatal("it is not known to start anything")
		}
		ways := slices.Clip(start.Stops)
		if start.Bound && takesSignal(fn) {
			ways = append(ways, byContext)
		}
		if len(ways) == 0 {
			t.Fatal("nothing is known to end it")
		}
		for _, way := range ways {
			inBubble(t, func(t *testing.T, ctx context.Context, cancel context.CancelFunc) {
				c := prepare(t, ctx)
				before := settle()
				results := c.run(fn.Name())
				if !start.Bound {
					cancel()
				}
				if settle() <= before {
					t.Fatal("it leaves nothing running")
				}
				if way == byContext {
					cancel()
				} else {
					on(results[start.Result].Interface()).run(way)
				}
				if left := settle() - before; left > 0 {
					t.Errorf("%d goroutines are left after %s", left, way)
				}
			})
		}
	}
}

// startsNothing checks that a call leaves no goroutine, and that the tables allow for that.
func startsNothing(prepare setup) check {
	return func(t *testing.T, fn types.Object) {
		if start := summaryOf(fn).Start; start != nil && start.Unless == "" {
			t.Error("it is known to start something")
		}
		inBubble(t, func(t *testing.T, ctx context.Context, _ context.CancelFunc) {
			c := prepare(t, ctx)
			before := settle()
			if c.run(fn.Name()); settle() != before {
				t.Error("it leaves something running")
			}
		})
	}
}

// pilesUp checks that each call adds goroutines, which end with the receiver.
func pilesUp(prepare setup) check {
	return func(t *testing.T, fn types.Object) {
		if start := summaryOf(fn).Start; start == nil || !start.Shared {
			t.Fatal("it is not known to add to its receiver's work")
		}
		inBubble(t, func(t *testing.T, ctx context.Context, _ context.CancelFunc) {
			c := prepare(t, ctx)
			for range 2 {
				before := settle()
				if c.run(fn.Name()); settle() <= before {
					t.Error("it adds no goroutine")
				}
			}
		})
	}
}

// blocks checks that a call does not return until it is told to, in each of the known ways.
func blocks(prepare setup) check {
	return func(t *testing.T, fn types.Object) {
		blocks := summaryOf(fn).Blocks
		if blocks == nil {
			t.Fatal("it is not known to block")
		}
		ways := slices.Clip(blocks.Stops)
		if blocks.Bound {
			ways = append(ways, byContext)
		}
		for _, way := range ways {
			inBubble(t, func(t *testing.T, ctx context.Context, cancel context.CancelFunc) {
				c := prepare(t, ctx)
				returned := background(func() { c.run(fn.Name()) })
				if returned() {
					t.Fatal("it returns by itself")
				}
				if way == byContext {
					cancel()
				} else {
					on(c.receiver).run(way)
				}
				if !returned() {
					t.Errorf("it does not return after %s", way)
				}
			})
		}
	}
}

// background runs f in a goroutine of the bubble. The result tells whether f has ended, once things have settled.
func background(f func()) func() bool {
	ended := make(chan bool, 1)
	go func() {
		defer func() { ended <- true }()
		f()
	}()
	return func() bool {
		settle()
		return len(ended) > 0
	}
}

func both(first, second check) check {
	return func(t *testing.T, obj types.Object) {
		first(t, obj)
		second(t, obj)
	}
}

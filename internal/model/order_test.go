package model_test

import (
	"testing"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
)

// Each body is that of a function with a new channel c, a WaitGroup wg, a Once and a parameter x.
var orderTests = []struct {
	name   string
	want   model.Order
	reason string
	body   string
}{
	{"one after the other", model.Before, "program-order", `/*a*/ c <- 1; /*b*/ close(c)`},
	{"after a loop", model.Before, "program-order", `for try() != nil { /*a*/ c <- 1 }; /*b*/ close(c)`},
	{"in one loop", model.Parallel, "", `for try() != nil { /*a*/ c <- 1; /*b*/ close(c) }`},
	{"deferred", model.Before, "program-order", `defer func() { /*b*/ close(c) }(); /*a*/ c <- 1`},
	{"before a start", model.Before, "program-order", `/*a*/ c <- 1; go func() { /*b*/ close(c) }()`},
	{"after a start", model.Parallel, "", `go func() { /*b*/ close(c) }(); /*a*/ c <- 1`},
	{"in two goroutines", model.Parallel, "", `go func() { /*a*/ c <- 1 }(); go func() { /*b*/ close(c) }()`},

	{"joined by Go", model.Before, "joined", `wg.Go(func() { /*a*/ c <- 1 }); wg.Wait(); /*b*/ close(c)`},
	{"joined too late", model.Parallel, "", `wg.Go(func() { /*a*/ c <- 1 }); /*b*/ close(c); wg.Wait()`},
	{"joined on one path", model.Parallel, "", `wg.Go(func() { /*a*/ c <- 1 }); if x { wg.Wait() }; /*b*/ close(c)`},
	{"joined by Done", model.Before, "joined", `
		wg.Add(1)
		go func() { defer wg.Done(); /*a*/ c <- 1 }()
		wg.Wait()
		/*b*/ close(c)`},
	{"many joined at once", model.Before, "joined", `
		for range 3 { wg.Go(func() { /*a*/ c <- 1 }) }
		wg.Wait()
		/*b*/ close(c)`},
	{"done too early", model.Parallel, "", `
		wg.Add(1)
		go func() { wg.Done(); /*a*/ c <- 1 }()
		wg.Wait()
		/*b*/ close(c)`},
	{"joined by a close", model.Before, "joined", `
		done := make(chan struct{})
		go func() { defer close(done); /*a*/ c <- 1 }()
		<-done
		/*b*/ close(c)`},
	{"join given up", model.Parallel, "", `
		done := make(chan struct{})
		go func() { defer close(done); /*a*/ c <- 1 }()
		select { case <-done: case <-time.After(time.Second): }
		/*b*/ close(c)`},
	{"joined through a third goroutine", model.Before, "joined", `
		done := make(chan struct{})
		wg.Go(func() { /*a*/ c <- 1 })
		go func() { wg.Wait(); close(done) }()
		<-done
		/*b*/ close(c)`},
	{"joined by a sibling", model.Before, "joined", `
		wg.Go(func() { /*a*/ c <- 1 })
		go func() { wg.Wait(); /*b*/ close(c) }()`},
	{"only value taken", model.Before, "joined", `go func() { /*a*/ c <- 1 }(); <-c; /*b*/ close(c)`},
	{"first of many values taken", model.Parallel, "", `go func() { for { /*a*/ c <- 1 } }(); <-c; /*b*/ close(c)`},

	{"if and else", model.Exclusive, "different-paths", `if x { /*a*/ c <- 1 } else { /*b*/ close(c) }`},
	{"start or else", model.Exclusive, "different-paths", `
		if x { go func() { /*a*/ c <- 1 }(); return }
		/*b*/ close(c)`},
	{"opposite tests", model.Exclusive, "opposite-tests", `
		go func() { if x { /*a*/ c <- 1 } }()
		go func() { if !x { /*b*/ close(c) } }()`},
	{"same test", model.Parallel, "", `
		go func() { if x { /*a*/ c <- 1 } }()
		go func() { if x { /*b*/ close(c) } }()`},
	{"one Once", model.Exclusive, "under-once", `
		go once.Do(func() { /*a*/ c <- 1 })
		once.Do(func() { /*b*/ close(c) })`},
	{"two Onces", model.Parallel, "", `
		var other sync.Once
		go once.Do(func() { /*a*/ c <- 1 })
		other.Do(func() { /*b*/ close(c) })`},
}

func TestOrder(t *testing.T) {
	names := map[model.Order]string{
		model.Parallel: "Parallel", model.Before: "Before", model.After: "After", model.Exclusive: "Exclusive",
	}
	for _, test := range orderTests {
		t.Run(test.name, func(t *testing.T) {
			s := newSample(t, `func F(x bool) {
				c := make(chan int, 1)
				var wg sync.WaitGroup
				var once sync.Once
				_, _ = &wg, &once
				`+test.body+"\n}")
			expect := func(first, second string, want model.Order) {
				if got, why := s.Order(s.op(first), s.op(second)); got != want || why.Reason.Name != test.reason {
					t.Errorf("Order(%s, %s) is %s for %q, want %s for %q",
						first, second, names[got], why.Reason.Name, names[want], test.reason)
				}
			}
			expect("a", "b", test.want)
			if test.want == model.Before {
				expect("b", "a", model.After)
			} else {
				expect("b", "a", test.want)
			}
		})
	}
}

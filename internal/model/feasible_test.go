package model_test

import "testing"

// Each body is that of a method of T with a new channel c. It asks whether the branch can be taken while the send
// happens too. It can, unless there is a reason.
var feasibleTests = []struct{ name, reason, body string }{
	{"parameter", "", `go func() { /*send*/ c <- 1 }(); if /*branch*/ n > 3 { return }; <-c`},
	{"length of an input", "", `go func() { /*send*/ c <- 1 }(); if /*branch*/ len(keys) == 0 { return }; <-c`},
	{"error", "", `go func() { /*send*/ c <- 1 }(); if /*branch*/ try() != nil { return }; <-c`},
	{"field that neither side writes", "", `
		go func() { /*send*/ c <- 1 }()
		if /*branch*/ t.count == 1 { return }
		<-c`},
	{"field that the sender writes", "related-state", `
		go func() { t.count = 1; /*send*/ c <- 1 }()
		if /*branch*/ t.count == 0 { return }
		<-c`},
	{"field that the sender writes in a helper", "related-state", `
		go func() { t.bump(); /*send*/ c <- 1 }()
		if /*branch*/ t.count == 0 { return }
		<-c`},
	{"other field than the sender writes", "", `
		go func() { t.count = 1; /*send*/ c <- 1 }()
		if /*branch*/ t.limit == 0 { return }
		<-c`},
	{"atomic that the sender writes", "related-state", `
		var state atomic.Int32
		go func() { state.Store(1); /*send*/ c <- 1 }()
		if /*branch*/ state.Load() == 0 { return }
		<-c`},
	{"map that the sender fills", "related-state", `
		go func() { t.seen["key"] = 1; /*send*/ c <- 1 }()
		if /*branch*/ t.seen["key"] == 0 { return }
		<-c`},
	{"test that the sender makes too", "related-test", `
		go func() { if n <= 3 { /*send*/ c <- 1 } }()
		if /*branch*/ n > 3 { return }
		<-c`},
	{"other test than the sender makes", "", `
		go func() { if len(keys) > 0 { /*send*/ c <- 1 } }()
		if /*branch*/ n > 3 { return }
		<-c`},
	{"count of the values so far", "related-history", `
		go func() { for range keys { /*send*/ c <- 1 } }()
		for taken := 0; ; taken++ {
			if /*branch*/ taken == len(keys) { return }
			<-c
		}`},
	{"timeout", "", `
		go func() { /*send*/ c <- 1 }()
		select { case <-c: case /*branch*/ <-time.After(time.Second): }`},
	{"signal that comes only afterwards", "dead-case", `
		quit := make(chan struct{})
		defer close(quit)
		go func() { /*send*/ c <- 1 }()
		select { case <-c: case /*branch*/ <-quit: }`},
	{"signal from another goroutine", "", `
		quit := make(chan struct{})
		go func() { work(); close(quit) }()
		go func() { /*send*/ c <- 1 }()
		select { case <-c: case /*branch*/ <-quit: }`},
}

func TestFeasible(t *testing.T) {
	for _, test := range feasibleTests {
		t.Run(test.name, func(t *testing.T) {
			s := newSample(t, `
				type T struct { count, limit int; seen map[string]int }

				func New(limit int) *T { return &T{limit: limit, seen: map[string]int{}} }
				func (t *T) Reset()    { t.bump() }
				func (t *T) bump()     { t.count++ }

				func (t *T) F(n int, keys []string) {
					c := make(chan int)
					`+test.body+"\n}")
			got, why := s.Feasible(s.op("branch"), s.op("send"))
			if got != (test.reason == "") || why.Reason.Name != test.reason {
				t.Errorf("feasible: %t, for %q; want the reason %q", got, why.Reason.Name, test.reason)
			}
		})
	}
}

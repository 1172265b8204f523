package model_test

import (
	"testing"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
)

// owner is the type whose methods the tests of protocols declare.
const owner = `
type T struct {
	mu    sync.RWMutex
	once  sync.Once
	off   bool
	state int
	flag  atomic.Bool
	c     chan int
	quit  chan struct{}
}

func New() *T { return &T{c: make(chan int, 1), quit: make(chan struct{})} }

func (t *T) with(f func()) { t.mu.Lock(); defer t.mu.Unlock(); f() }
`

// A protocolTest wants the calls of a witness, with "at once" if they overlap, or else the reason why there is none.
type protocolTest struct{ name, want, methods string }

func (s sample) tell(w *model.Witness, why model.Evidence) string {
	switch {
	case w == nil:
		return why.Reason.Name
	case w.Overlap:
		return s.Sequence(w) + " at once"
	}
	return s.Sequence(w)
}

var repeatTests = []protocolTest{
	{"no guard", "Go; Go", `func (t *T) Go() { /*op*/ go work() }`},
	{"flag under a lock", "ruled-out-by-state", `
		func (t *T) Go() { t.with(func() { if !t.off { t.off = true; /*op*/ go work() } }) }`},
	{"flag without a lock", "Go; Go at once", `func (t *T) Go() { if !t.off { t.off = true; /*op*/ go work() } }`},
	{"flag under a read lock", "Go; Go at once", `
		func (t *T) Go() { t.mu.RLock(); defer t.mu.RUnlock(); if !t.off { t.off = true; /*op*/ go work() } }`},
	{"flag set by the goroutine", "Go; Go", `
		func (t *T) Go() { if !t.flag.Load() { /*op*/ go func() { t.flag.Store(true); work() }() } }`},
	{"load and store", "Go; Go at once", `
		func (t *T) Go() { if !t.flag.Load() { t.flag.Store(true); /*op*/ go work() } }`},
	{"compare and swap", "ruled-out-by-state", `
		func (t *T) Go() { if t.flag.CompareAndSwap(false, true) { /*op*/ go work() } }`},
	{"swap", "ruled-out-by-state", `func (t *T) Go() { if !t.flag.Swap(true) { /*op*/ go work() } }`},
	{"Once", "ruled-out-by-state", `func (t *T) Go() { t.once.Do(func() { /*op*/ go work() }) }`},
	{"count with room for two", "Go; Go", `
		func (t *T) Go() { t.with(func() { if t.state < 2 { t.state++; /*op*/ go work() } }) }`},
	{"count with room for one", "ruled-out-by-state", `
		func (t *T) Go() { t.with(func() { if t.state < 1 { t.state++; /*op*/ go work() } }) }`},
	{"state that cannot be worked out", "guarded", `
		func (t *T) Go() { t.with(func() { if t.state == 0 { t.state = os.Getpid(); /*op*/ go work() } }) }`},
}

func TestProtocolLetsAnOperationRepeat(t *testing.T) {
	for _, test := range repeatTests {
		t.Run(test.name, func(t *testing.T) {
			s := newSample(t, owner+test.methods)
			if got := s.tell(s.ReachesAfter(s.op("op"), s.op("op"))); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

var clashTests = []protocolTest{
	{"never closed", "no-other-close", `func (t *T) Put() { /*op*/ t.c <- 1 }`},
	{"no guard", "Shut; Put", `
		func (t *T) Put()  { /*op*/ t.c <- 1 }
		func (t *T) Shut() { close(t.c) }`},
	{"flag under the lock", "ruled-out-by-state", `
		func (t *T) Put()  { t.with(func() { if !t.off { /*op*/ t.c <- 1 } }) }
		func (t *T) Shut() { t.with(func() { t.off = true; close(t.c) }) }`},
	{"lock let go before the send", "Put; Shut at once", `
		func (t *T) Put()  { t.mu.Lock(); off := t.off; t.mu.Unlock(); if !off { /*op*/ t.c <- 1 } }
		func (t *T) Shut() { t.with(func() { t.off = true; close(t.c) }) }`},
	{"close after the lock is let go", "ruled-out-by-state", `
		func (t *T) Put()  { t.with(func() { if !t.off { /*op*/ t.c <- 1 } }) }
		func (t *T) Shut() { t.with(func() { t.off = true }); close(t.c) }`},
	{"flag set after the close", "Shut; Put at once", `
		func (t *T) Put()  { t.with(func() { if !t.off { /*op*/ t.c <- 1 } }) }
		func (t *T) Shut() { close(t.c); t.with(func() { t.off = true }) }`},
	{"flag cleared by a third method", "Shut; Go; Put", `
		func (t *T) Go()   { t.with(func() { t.off = false; go work() }) }
		func (t *T) Put()  { t.with(func() { if !t.off { /*op*/ t.c <- 1 } }) }
		func (t *T) Shut() { t.with(func() { t.off = true; close(t.c) }) }`},
	{"flag cleared with a new channel", "ruled-out-by-state", `
		func (t *T) Go()   { t.with(func() { t.off, t.c = false, make(chan int, 1); go work() }) }
		func (t *T) Put()  { t.with(func() { if !t.off { /*op*/ t.c <- 1 } }) }
		func (t *T) Shut() { t.with(func() { t.off = true; close(t.c) }) }`},
	{"field set to nil", "ruled-out-by-state", `
		func (t *T) Put()  { t.with(func() { if t.c != nil { /*op*/ t.c <- 1 } }) }
		func (t *T) Shut() { t.with(func() { close(t.c); t.c = nil }) }`},
	{"signal looked at under the lock", "ruled-out-by-state", `
		func (t *T) Put()  { t.with(func() { select { case <-t.quit: default: /*op*/ t.c <- 1 } }) }
		func (t *T) Shut() { t.with(func() { close(t.quit); close(t.c) }) }`},
	{"goroutine of an earlier call", "Go; Shut", `
		func (t *T) Go()   { t.with(func() { if !t.off { go func() { /*op*/ t.c <- 1 }() } }) }
		func (t *T) Shut() { t.with(func() { t.off = true; close(t.c) }) }`},
	{"panic recovered", "recovered", `
		func (t *T) Put()  { defer func() { _ = recover() }(); /*op*/ t.c <- 1 }
		func (t *T) Shut() { close(t.c) }`},

	{"second close", "Shut; Shut", `func (t *T) Shut() { /*op*/ close(t.c) }`},
	{"look and close", "Shut; Shut at once", `
		func (t *T) Shut() { select { case <-t.quit: default: /*op*/ close(t.quit) } }`},
	{"look and close under the lock", "ruled-out-by-state", `
		func (t *T) Shut() { t.with(func() { select { case <-t.quit: default: /*op*/ close(t.quit) } }) }`},
	{"restart", "Go; Shut; Go; Shut", `
		func (t *T) Go()   { t.with(func() { if t.state == 0 { t.state = 1; go work() } }) }
		func (t *T) Shut() { t.with(func() { if t.state == 1 { t.state = 0; /*op*/ close(t.c) } }) }`},
	{"no way back", "ruled-out-by-state", `
		func (t *T) Go()   { t.with(func() { if t.state == 0 { t.state = 1; go work() } }) }
		func (t *T) Shut() { t.with(func() { if t.state == 1 { t.state = 2; /*op*/ close(t.c) } }) }`},
}

func TestProtocolLetsAnOperationMeetAClose(t *testing.T) {
	for _, test := range clashTests {
		t.Run(test.name, func(t *testing.T) {
			s := newSample(t, owner+test.methods)
			clashes, why := s.Clashes(s.op("op"))
			var witness *model.Witness
			if len(clashes) > 0 {
				witness = clashes[0].Witness
			}
			if got := s.tell(witness, why); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

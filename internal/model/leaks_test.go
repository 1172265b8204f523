package model_test

import (
	"slices"
	"testing"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// pump is the work that the tests of leaks start.
const pump = `
type Pump struct{ quit chan struct{} }

func spin(quit <-chan struct{}) { for { select { case <-quit: return; case <-time.After(time.Second): work() } } }

func prime() *Pump {
	p := &Pump{make(chan struct{})}
	go spin(p.quit)
	return p
}

func (p *Pump) Bye()       { close(p.quit) }
func (p *Pump) Level() int { return os.Getpid() }
`

// The reason is why the work is spared if it has no cause, or else how the leak is rated.
// A leak that is a default finding without being repeated keeps its rule's reason, which is "unintended" here.
var leakTests = []struct {
	name   string
	want   model.Cause
	reason string
	source string
}{
	{"deferred stop", model.NoCause, "stopped", `func F() { p := /*at*/ prime(); defer p.Bye(); work() }`},
	{"returned", model.NoCause, "stopped", `func F() *Pump { return /*at*/ prime() }`},
	{"given to unseen code", model.NoCause, "stopped", `func F(keep func(*Pump)) { keep( /*at*/ prime()) }`},
	{"stopped by a helper", model.NoCause, "stopped", `
		func end(p *Pump) { p.Bye() }
		func F()          { p := /*at*/ prime(); work(); end(p) }`},
	{"bound to a parameter", model.NoCause, "left-to-caller", `func F(quit chan struct{}) { /*at*/ go spin(quit) }`},
	{"in a function that never returns", model.NoCause, "does-not-outlive-call", `
		func F() { p := /*at*/ prime(); for { p.Level(); time.Sleep(time.Second) } }`},

	{"endless in main", model.Endless, "once-per-process", `func main() { /*at*/ go func() { for { work() } }() }`},
	{"endless in a library", model.Endless, "latent", `func F() { /*at*/ go func() { for { work() } }() }`},
	{"endless for each message", model.Endless, "repeats-in-loop", `
		func F(c chan int) { for range c { /*at*/ go func() { for { work() } }() } }`},
	{"bound to a context that never ends", model.Endless, "latent", `
		func F() { /*at*/ go spin(context.Background().Done()) }`},

	{"dropped", model.Dropped, "unintended", `func F() int { return /*at*/ prime().Level() }`},
	{"dropped in main", model.Dropped, "once-per-process", `func main() { /*at*/ prime().Level() }`},
	{"stop channel dropped", model.Dropped, "unintended", `func F() { /*at*/ go spin(make(chan struct{})) }`},

	{"skipped on an error", model.Skipped, "unintended", `
		func F() error {
			p := /*at*/ prime()
			if err := try(); err != nil { return err }
			p.Bye()
			return nil
		}`},
	{"skipped by a constructor", model.Skipped, "unintended", `
		func F() (*Pump, error) {
			p := /*at*/ prime()
			if err := try(); err != nil { return nil, err }
			return p, nil
		}`},

	{"kept by an owner with no stop", model.Kept, "latent", `
		type T struct{ p *Pump }
		func New() *T { return &T{ /*at*/ prime()} }`},
	{"missed by its owner's stop", model.Kept, "unintended", `
		type T struct{ a, b *Pump }
		func New() *T       { return &T{prime(), /*at*/ prime()} }
		func (t *T) Close() { t.a.Bye() }`},
	{"stopped by its owner", model.NoCause, "stopped", `
		type T struct{ p *Pump }
		func New() *T       { return &T{ /*at*/ prime()} }
		func (t *T) Close() { t.p.Bye() }`},

	{"one signal for every round", model.Outlasted, "repeats-in-loop", `
		func F(c chan int, quit chan struct{}) { for range c { /*at*/ go spin(quit) } }`},
	{"one signal for a pool", model.NoCause, "left-to-caller", `
		func F(n int, quit chan struct{}) { for range n { /*at*/ go spin(quit) } }`},

	{"overwritten", model.Overwritten, "unintended", `
		type T struct{ p *Pump }
		func New() *T       { return &T{prime()} }
		func (t *T) Swap()  { t.p = /*at*/ prime() }
		func (t *T) Close() { t.p.Bye() }`},
	{"stopped and then overwritten", model.NoCause, "stopped", `
		type T struct{ p *Pump }
		func New() *T       { return &T{prime()} }
		func (t *T) Swap()  { t.p.Bye(); t.p = /*at*/ prime() }
		func (t *T) Close() { t.p.Bye() }`},
	{"removed from a map", model.Removed, "unintended", `
		type T struct{ pumps map[int]*Pump }
		func (t *T) Add(k int)  { if t.pumps[k] == nil { t.pumps[k] = /*at*/ prime() } }
		func (t *T) Drop(k int) { delete(t.pumps, k) }
		func (t *T) Close()     { for _, p := range t.pumps { p.Bye() } }`},
	{"stopped and then removed", model.NoCause, "stopped", `
		type T struct{ pumps map[int]*Pump }
		func (t *T) Add(k int)  { if t.pumps[k] == nil { t.pumps[k] = /*at*/ prime() } }
		func (t *T) Drop(k int) { t.pumps[k].Bye(); delete(t.pumps, k) }`},
}

func TestLeaks(t *testing.T) {
	names := map[model.Cause]string{
		model.NoCause: "NoCause", model.Endless: "Endless", model.Dropped: "Dropped", model.Skipped: "Skipped",
		model.Kept: "Kept", model.Outlasted: "Outlasted", model.Overwritten: "Overwritten", model.Removed: "Removed",
	}
	for _, test := range leakTests {
		t.Run(test.name, func(t *testing.T) {
			s := newSample(t, pump+test.source)
			leak := s.leak("at")
			reason := leak.Spared.Reason
			if leak.Cause != model.NoCause {
				reason = s.Rate(verdict.Verdict{Reason: verdict.Reason{Name: "unintended"}}, leak).Reason
			}
			if leak.Cause != test.want || reason.Name != test.reason {
				t.Errorf("got %s for %q, want %s for %q", names[leak.Cause], reason.Name, names[test.want], test.reason)
			}
		})
	}
}

// leak returns a conclusion about the marked start: one with a cause, if there is any.
func (s sample) leak(mark string) model.Leak {
	s.t.Helper()
	leaks := model.Filter(s.Leaks(), func(leak model.Leak) bool { return s.marks(mark, s.Start(leak.Site.Pos())) })
	if len(leaks) == 0 {
		s.t.Fatalf("no work is marked %s in\n%s", mark, s.text)
	}
	return leaks[max(0, slices.IndexFunc(leaks, func(leak model.Leak) bool { return leak.Cause != model.NoCause }))]
}

package model_test

import (
	"testing"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
)

// Each source says how start is called.
var oftenTests = []struct {
	name   string
	want   model.Often
	reason string
	source string
}{
	{"main", model.Once, "once-per-process", `func main() { start() }`},
	{"init", model.Once, "once-per-process", `func init() { start() }`},
	{"pool of a fixed size", model.Once, "once-per-process", `func main() { for range 4 { start() } }`},
	{"items at start-up", model.Once, "once-per-process", `func main() { for range os.Args { start() } }`},
	{"exported in a command", model.Once, "once-per-process", `func Setup() { start() }; func main() { Setup() }`},
	{"Once of the package", model.Once, "once-per-process", `var once sync.Once; func F() { once.Do(start) }`},

	{"Once of an owner", model.PerOwner, "once-per-owner", `
		type T struct{ once sync.Once }
		func (t *T) F() { t.once.Do(start) }`},
	{"flag of an owner", model.PerOwner, "once-per-owner", `
		type T struct{ on bool }
		func (t *T) F() { if !t.on { t.on = true; start() } }`},
	{"key of an owner", model.PerOwner, "once-per-owner", `
		type T struct{ seen map[string]bool }
		func (t *T) Reconcile(key string) { if !t.seen[key] { t.seen[key] = true; start() } }`},

	{"exported", model.Unknown, "latent", `func F() { start() }`},
	{"exported pool", model.Unknown, "latent", `func F(n int) { for range n { start() } }`},
	{"Once of each call", model.Unknown, "latent", `func F() { var once sync.Once; once.Do(start) }`},
	{"retried", model.Unknown, "latent", `func main() { for { start(); if try() == nil { return } } }`},

	{"endless loop", model.Many, "repeats-in-loop", `func main() { for { start(); time.Sleep(time.Second) } }`},
	{"each message", model.Many, "repeats-in-loop", `func F(c chan int) { for range c { start() } }`},
	{"each item", model.Many, "repeats-in-loop", `func F(keys []string) { for range keys { start() } }`},
	{"loop two calls up", model.Many, "repeats-in-loop", `
		func step() { start() }
		func main() { for range time.Tick(time.Second) { step() } }`},
	{"goroutine of a loop", model.Many, "repeats-in-loop", `
		func F(c chan int) { for range c { go func() { start() }() } }`},
	{"Reconcile", model.Many, "repeats-in-handler", `type T struct{}; func (T) Reconcile() { start() }`},
	{"Reconcile with an unrelated test", model.Many, "repeats-in-handler", `
		type T struct{ paused bool }
		func New(paused bool) *T { return &T{paused} }
		func (t *T) Reconcile(key string) { if key != "" && !t.paused { start() } }`},
	{"event handler", model.Many, "repeats-in-handler", `type T struct{}; func (T) OnAdd(any) { start() }`},
	{"request", model.Many, "repeats-in-handler", `
		type T struct{}
		type GetRequest struct{}
		func (T) Get(*GetRequest) { start() }`},
}

func TestOften(t *testing.T) {
	names := map[model.Often]string{
		model.Once: "Once", model.PerOwner: "PerOwner", model.Unknown: "Unknown", model.Many: "Many",
	}
	for _, test := range oftenTests {
		t.Run(test.name, func(t *testing.T) {
			s := newSample(t, "func start() { /*start*/ go work() }\n"+test.source)
			if got, why := s.Often(s.op("start")); got != test.want || why.Reason.Name != test.reason {
				t.Errorf("got %s for %q, want %s for %q", names[got], why.Reason.Name, names[test.want], test.reason)
			}
		})
	}
}

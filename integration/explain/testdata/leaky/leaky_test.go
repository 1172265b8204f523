package leaky_test

import (
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/fortytw2/leaktest"
	"go.uber.org/goleak"

	"example.com/leaky"
)

func strand() {
	cancelled, release := make(chan struct{}), make(chan struct{})
	close(cancelled)
	for range 3 {
		_ = leaky.Probe(cancelled, func() error { <-release; return nil })
	}
	close(release)
}

func TestGoleak(t *testing.T) {
	defer goleak.VerifyNone(t)
	strand()
}

func TestLeaktest(t *testing.T) {
	defer leaktest.CheckTimeout(t, time.Second)()
	strand()
}

func TestLeakProfile(t *testing.T) {
	strand()
	var profile strings.Builder
	for !strings.Contains(profile.String(), "total 3") {
		time.Sleep(time.Millisecond)
		profile.Reset()
		if err := pprof.Lookup("goroutineleak").WriteTo(&profile, 1); err != nil {
			t.Fatal(err)
		}
	}
	t.Error(&profile)
}

func TestNoStop(t *testing.T) {
	defer goleak.VerifyNone(t)
	for range 2 {
		leaky.Watch()
	}
}

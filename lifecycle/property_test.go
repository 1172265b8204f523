package lifecycle_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/lifecyclelint/lifecyclelint/lifecycle"
)

// never is later than anything in a schedule.
const never = 1000 * time.Hour

// TestRandomSchedules plays scripted runnables against the manager, and holds
// what they saw to the guarantees. Times are drawn from a few values, so
// that many events tie and race. The checks allow either outcome of a tie.
func TestRandomSchedules(t *testing.T) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			bubble(t, func(t *testing.T) {
				s := newSchedule(t, rand.New(rand.NewPCG(seed, 0)))
				s.play()
				for _, a := range s.actors {
					s.checkAdmission(a)
					s.checkStart(a)
					s.checkStop(a)
					s.checkErrors(a)
				}
				s.checkResult()
			})
		})
	}
}

// An actor is a scripted runnable.
type actor struct {
	name        string
	phase       int
	addAt       time.Duration // negative: before Start
	runFor      time.Duration // unless cancelled
	linger      time.Duration // once cancelled
	ending      string        // "nil", "ctx.Err", "error", "panic" or "Goexit"
	check       string        // "", "passes" or "fails"
	checkFor    time.Duration
	readyWithin time.Duration

	// What happened.
	addErr                                      error
	starts                                      int
	startedAt, readyAt, cancelledAt, returnedAt time.Duration
}

type schedule struct {
	*fixture
	actors   []*actor
	cancelAt time.Duration
	timeout  time.Duration

	// Worked out by play from what the actors saw.
	stopAt, deadline time.Duration
}

func newSchedule(t *testing.T, random *rand.Rand) *schedule {
	t.Helper()
	seconds := func(from, to int) time.Duration { return time.Duration(from+random.IntN(to-from+1)) * time.Second }
	s := &schedule{
		cancelAt: seconds(0, 20),
		timeout:  oneOf(random, lifecycle.NoWait, lifecycle.Forever, seconds(1, 10), 25*time.Second),
	}
	s.fixture = newFixture(t, lifecycle.WithStopTimeout(s.timeout))
	for i := range 1 + random.IntN(8) {
		s.actors = append(s.actors, &actor{
			name:        fmt.Sprint("r", i),
			phase:       random.IntN(4) - 1,
			addAt:       oneOf(random, -1, seconds(0, 12)),
			runFor:      oneOf(random, never, never, seconds(0, 10)),
			linger:      oneOf(random, 0, seconds(0, 8)),
			ending:      oneOf(random, "nil", "nil", "ctx.Err", "ctx.Err", "error", "error", "panic", "Goexit"),
			check:       oneOf(random, "", "", "", "passes", "passes", "passes", "passes", "fails"),
			checkFor:    oneOf(random, 0, seconds(0, 4)+time.Millisecond),                 // never ties with its own limits
			readyWithin: oneOf(random, lifecycle.Forever, seconds(2, 6)+time.Microsecond), // nor with its return; see sleep
			startedAt:   never, readyAt: never, cancelledAt: never, returnedAt: never,
		})
	}
	return s
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (s *schedule) play() {
	var adders sync.WaitGroup
	for _, a := range s.actors {
		if a.addAt < 0 {
			s.enlist(a)
			continue
		}
		adders.Go(func() {
			time.Sleep(a.addAt)
			s.enlist(a)
		})
	}
	for _, name := range []string{"first", "second"} {
		s.addCleanup(name, func(context.Context) error { s.record(name); return nil })
	}
	ctx, cancel := context.WithTimeout(s.t.Context(), s.cancelAt)
	defer cancel()
	s.launch(ctx)
	_ = s.wait() // kept in s.err
	adders.Wait()
	time.Sleep(time.Hour) // for the stragglers
	wantNoGoroutines(s.t)

	s.stopAt = s.cancelAt
	for _, a := range s.actors {
		s.stopAt = min(s.stopAt, a.failedAt(), a.gaveUpAt())
	}
	s.deadline = s.stopAt + min(max(s.timeout, 0), never)
}

func (s *schedule) enlist(a *actor) {
	options := []lifecycle.AddOption{lifecycle.InPhase(a.phase), lifecycle.ReadyWithin(a.readyWithin)}
	if a.check != "" {
		options = append(options, lifecycle.ReadyWhen(func(ctx context.Context) error {
			if !sleep(ctx, a.checkFor) || a.check == "fails" {
				return errBoom
			}
			a.readyAt = s.now()
			return nil
		}))
	}
	a.addErr = s.Add(a.name, lifecycle.Func(func(ctx context.Context) error {
		a.starts++
		a.startedAt = s.now()
		if a.check == "" {
			a.readyAt = a.startedAt
		}
		if !sleep(ctx, a.runFor) {
			a.cancelledAt = s.now()
			time.Sleep(a.linger)
		}
		a.returnedAt = s.now()
		return a.end(ctx)
	}), options...)
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	// Under -race, Go 1.26 can crash when a goroutine in a bubble selects on a
	// timer that is already due: all the bubble's timers share one race context.
	if d == 0 {
		return true
	}
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func (a *actor) end(ctx context.Context) error {
	switch a.ending {
	case "ctx.Err":
		return ctx.Err()
	case "error":
		return errBoom
	case "panic":
		panic(a.name)
	case "Goexit":
		runtime.Goexit()
	}
	return nil
}

// failedAt is when a's Start failed.
func (a *actor) failedAt() time.Duration {
	if a.ending == "nil" || a.ending == "ctx.Err" {
		return never
	}
	return a.returnedAt
}

// gaveUpAt is when a failed to be ready, or would have had the manager run on.
func (a *actor) gaveUpAt() time.Duration {
	if a.check == "" || a.starts == 0 {
		return never
	}
	verdict := a.startedAt + a.checkFor
	limit := min(a.startedAt+min(a.readyWithin, never), a.returnedAt+time.Second)
	switch {
	case a.check == "fails":
		return min(verdict, limit)
	case verdict > limit:
		return limit
	}
	return never
}

func (s *schedule) checkAdmission(a *actor) {
	switch {
	case a.addAt < s.stopAt:
		wantIs(s.t, a.addErr, nil)
	case a.addAt > s.stopAt:
		wantIs(s.t, a.addErr, lifecycle.ErrStopped)
	}
	if a.starts > 1 || a.starts == 1 && a.addErr != nil {
		s.t.Errorf("%s was started %d times after Add returned %v", a.name, a.starts, a.addErr)
	}
}

// checkStart wants a started no sooner than its earlier phases were ready, no
// later than they allowed, and not once stopping had begun.
func (s *schedule) checkStart(a *actor) {
	startedAt := a.startedAt
	if a.starts == 0 {
		startedAt = s.stopAt
	}
	if startedAt > s.stopAt {
		s.t.Errorf("%s started at %v, after the stop began at %v", a.name, startedAt, s.stopAt)
	}
	due := max(a.addAt, 0)
	for _, earlier := range s.actors {
		if earlier.phase >= a.phase || earlier.addErr != nil || earlier.addAt > startedAt {
			continue
		}
		due = max(due, earlier.readyAt)
		if a.starts > 0 && earlier.addAt < startedAt && earlier.readyAt > startedAt {
			s.t.Errorf("%s started at %v, before %s was ready", a.name, startedAt, earlier.name)
		}
	}
	if startedAt > due {
		s.t.Errorf("%s was due at %v, but had not started before %v", a.name, due, startedAt)
	}
}

// drainedAt is when the phases after the given one had returned or timed out.
func (s *schedule) drainedAt(phase int) time.Duration {
	at := s.stopAt
	for _, a := range s.actors {
		if a.starts > 0 && a.phase > phase {
			at = max(at, a.returnedAt)
		}
	}
	return min(at, s.deadline)
}

func (s *schedule) checkStop(a *actor) {
	if a.starts == 0 {
		return
	}
	want := s.drainedAt(a.phase)
	if a.cancelledAt != want && (a.cancelledAt != never || a.returnedAt > want) {
		s.t.Errorf("%s was cancelled at %v, want %v", a.name, a.cancelledAt, want)
	}
	timeout := stopTimeout(s.err)
	named := timeout != nil && slices.Contains(slices.Concat(timeout.Stragglers, timeout.Abandoned), a.name)
	// A check that is still out keeps a runnable unfinished until the stop begins.
	if end := max(a.returnedAt, s.stopAt); end != s.deadline && named != (end > s.deadline) {
		s.t.Errorf("%s returned at %v with the deadline at %v, but Start returned: %v", a.name, a.returnedAt, s.deadline, s.err)
	}
}

func (s *schedule) checkErrors(a *actor) {
	failed := a.failedAt() != never
	if failed && a.returnedAt < s.deadline && !errorNamed(s.err, a.name) {
		s.t.Errorf("the failure of %s is missing from: %v", a.name, s.err)
	}
	reported := errorNamed(s.Status().Err, a.name)
	if failed && !reported || reported && !failed && a.gaveUpAt() > s.stopAt {
		s.t.Errorf("%s ended with %s, but Status has: %v", a.name, a.ending, s.Status().Err)
	}
}

func (s *schedule) checkResult() {
	end := s.drainedAt(-100)
	s.wantEndedAt(end)
	s.wantEvents(fmt.Sprint(end, " second"), fmt.Sprint(end, " first"))
	if s.stopAt == s.cancelAt {
		return
	}
	first, ok := errors.AsType[*lifecycle.RunnableError](s.err)
	if !ok || !slices.ContainsFunc(s.actors, func(a *actor) bool {
		return a.name == first.Name && min(a.failedAt(), a.gaveUpAt()) == s.stopAt
	}) {
		s.t.Errorf("the failure at %v is not the first in: %v", s.stopAt, s.err)
	}
}

// errorNamed reports whether a joined error has a part with this name.
func errorNamed(err error, name string) bool {
	joined, ok := errors.AsType[interface {
		error
		Unwrap() []error
	}](err)
	return ok && slices.ContainsFunc(joined.Unwrap(), func(part error) bool {
		named, ok := errors.AsType[*lifecycle.RunnableError](part)
		return ok && named.Name == name
	})
}

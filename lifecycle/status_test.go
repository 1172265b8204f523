package lifecycle_test

import (
	"context"
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/lifecyclelint/lifecyclelint/lifecycle"
)

// A meddler calls back into the manager from wherever the manager calls it,
// which deadlocks if the manager's lock is held.
type meddler struct{ f *fixture }

func (m *meddler) meddle(where string) {
	m.f.Status()
	m.f.record(where)
}

func (m *meddler) Write(p []byte) (int, error) { m.meddle("logger"); return len(p), nil }
func (m *meddler) Error() string               { m.meddle("Error"); return "meddler" }
func (m *meddler) Is(error) bool               { m.meddle("Is"); return false }

func debugLog(w io.Writer) lifecycle.Option {
	dropTime := func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return a
	}
	return lifecycle.WithLogger(slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: dropTime})))
}

func TestStatusNeverBlocks(t *testing.T) {
	t.Run("in any state", func(t *testing.T) {
		bubble(t, func(t *testing.T) {
			f := newFixture(t)
			f.add("db", idle, lifecycle.ReadyWhen(after(time.Second, nil)))
			f.add("web", lingering(time.Second, nil), lifecycle.InPhase(7))
			f.addCleanup("c", after(time.Second, nil))
			f.wantStates("pending: db=pending web=pending")
			f.launch(t.Context())
			f.wantStates("starting: db=starting web=pending")
			time.Sleep(time.Second)
			f.wantStates("running: db=running web=running")
			f.cancel(nil)
			f.wantStates("stopping: db=running web=stopping")
			time.Sleep(time.Second)
			f.wantStates("stopping: db=stopped web=stopped")
			wantIs(t, f.wait(), nil)
			f.wantStates("stopped: db=stopped web=stopped")
			f.wantEndedAt(3 * time.Second)
			if phase := f.Status().Runnables[1].Phase; phase != 7 {
				t.Errorf("web is in phase %d, want 7", phase)
			}
		})
	})
	t.Run("from user code", func(t *testing.T) {
		bubble(t, func(t *testing.T) {
			m := &meddler{}
			f := newFixture(t, debugLog(m))
			m.f = f
			f.add("a", func(ctx context.Context) error {
				m.meddle("runnable")
				<-ctx.Done()
				return m
			}, lifecycle.ReadyWhen(func(context.Context) error { m.meddle("check"); return nil }))
			f.addCleanup("c", func(context.Context) error { m.meddle("cleanup"); return nil })
			f.launch(t.Context())
			f.cancel(m)
			wantIs(t, f.wait(), m)
			for _, where := range []string{"runnable", "check", "cleanup", "logger", "Error", "Is"} {
				if !strings.Contains(strings.Join(f.events, "\n"), where) {
					t.Errorf("the manager never called the %s", where)
				}
			}
		})
	})
}

func TestLogging(t *testing.T) {
	bubble(t, func(t *testing.T) {
		var log strings.Builder
		f := newFixture(t, debugLog(&log), lifecycle.WithLogger(nil))
		f.add("web", lingering(6*time.Second, errBoom))
		f.addCleanup("c", after(6*time.Second, nil))
		f.launch(t.Context())
		wantIs(t, f.stop(), errBoom)
		wantList(t, "log lines", strings.Split(strings.TrimSpace(log.String()), "\n"),
			`level=DEBUG msg="lifecycle: starting runnable" name=web phase=0`,
			`level=INFO msg="lifecycle: stopping" cause="lifecycle: manager stopped: context canceled"`,
			`level=WARN msg="lifecycle: still waiting for runnables" names=[web]`,
			`level=ERROR msg="lifecycle: failure" error="web: boom"`,
			`level=DEBUG msg="lifecycle: runnable returned" name=web`,
			`level=WARN msg="lifecycle: still running cleanups"`,
		)
	})
}

package controllerruntime

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/lifecyclelint/lifecyclelint/integration/controllerruntime/internal/apistub"
	"github.com/lifecyclelint/lifecyclelint/lifecycle"
)

// Each side fits the other with no adapter.
var (
	_ lifecycle.Runnable             = manager.Manager(nil)
	_ lifecycle.Runnable             = cache.Cache(nil)
	_ lifecycle.Runnable             = webhook.Server(nil)
	_ lifecycle.Runnable             = (*certwatcher.CertWatcher)(nil)
	_ manager.Runnable               = (*lifecycle.Manager)(nil)
	_ manager.LeaderElectionRunnable = (*lifecycle.Manager)(nil)
)

var (
	errBoom  = errors.New("boom")
	quiet    = lifecycle.WithLogger(slog.New(slog.DiscardHandler))
	settings = client.ObjectKey{Namespace: apistub.Namespace, Name: apistub.Name}
)

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	os.Exit(m.Run())
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newTheirs(t *testing.T, api *apistub.Server, options ctrl.Options) manager.Manager {
	t.Helper()
	options.Metrics = metrics.Options{BindAddress: "0"} // off
	theirs, err := ctrl.NewManager(api.Config, options)
	must(t, err)
	return theirs
}

// testContext bounds a test that would otherwise hang.
func testContext(t *testing.T) (context.Context, context.CancelFunc) {
	t.Helper()
	return context.WithTimeout(t.Context(), time.Minute)
}

func TestTheirManagerInsideOurs(t *testing.T) {
	api := apistub.Start(t)
	ctx, shutDown := testContext(t)
	defer shutDown()
	theirs := newTheirs(t, api, ctrl.Options{})
	ours := lifecycle.New(quiet)

	must(t, ours.Add("controllers", theirs, lifecycle.ReadyWhen(func(ctx context.Context) error {
		if !theirs.GetCache().WaitForCacheSync(ctx) {
			return errors.New("the cache did not sync")
		}
		return nil
	})))
	var atStart, atStop corev1.ConfigMap
	watchesAtStop := 0
	must(t, ours.Add("reader", lifecycle.Func(func(ctx context.Context) error {
		// A cache that has not been started refuses to be read.
		if err := theirs.GetCache().Get(ctx, settings, &atStart); err != nil {
			return err
		}
		shutDown()
		<-ctx.Done()
		watchesAtStop = api.OpenWatches()
		return theirs.GetCache().Get(context.WithoutCancel(ctx), settings, &atStop)
	}), lifecycle.InPhase(1)))

	must(t, ours.Start(ctx))
	if atStart.Data["colour"] != "blue" || atStop.Data["colour"] != "blue" || watchesAtStop != 1 {
		t.Errorf("the reader saw %v at its start, and %v with %d watches at its stop", atStart.Data, atStop.Data, watchesAtStop)
	}
	apistub.Eventually(t, "the watch is closed", func() bool { return api.OpenWatches() == 0 })
}

func TestTheirCacheGatesTheNextPhase(t *testing.T) {
	ctx, shutDown := testContext(t)
	defer shutDown()
	informers, err := cache.New(apistub.Start(t).Config, cache.Options{})
	must(t, err)
	informer, err := informers.GetInformer(ctx, &corev1.ConfigMap{})
	must(t, err)

	ours := lifecycle.New(quiet)
	synced := false
	must(t, ours.Add("cache", informers))
	must(t, ours.Add("reader", lifecycle.Func(func(context.Context) error {
		synced = informer.HasSynced()
		shutDown()
		return nil
	}), lifecycle.InPhase(1)))
	must(t, ours.Start(ctx))
	if !synced {
		t.Error("the reader did not start after the cache had synced")
	}
}

func TestOurManagerInsideTheirs(t *testing.T) {
	for name, option := range map[string]lifecycle.Option{"on every replica": quiet, "on the leader": lifecycle.LeaderOnly()} {
		t.Run(name, func(t *testing.T) {
			ctx, shutDown := testContext(t)
			defer shutDown()
			theirs := newTheirs(t, apistub.Start(t), ctrl.Options{})
			ours := lifecycle.New(quiet, option)
			var configMap corev1.ConfigMap
			must(t, ours.Add("reader", lifecycle.Func(func(ctx context.Context) error {
				defer shutDown()
				return theirs.GetClient().Get(ctx, settings, &configMap)
			})))
			must(t, theirs.Add(ours))

			must(t, theirs.Start(ctx))
			if status := ours.Status(); status.State != lifecycle.Stopped || status.Err != nil || configMap.Name != apistub.Name {
				t.Errorf("their Start returned with ours at %+v, having read %q", status, configMap.Name)
			}
		})
	}
}

func TestFailureCrossesBothBoundaries(t *testing.T) {
	ctx, cancel := testContext(t)
	defer cancel()
	outer, inner := lifecycle.New(quiet), lifecycle.New(quiet)
	theirs := newTheirs(t, apistub.Start(t), ctrl.Options{})
	must(t, inner.Add("job", lifecycle.Func(func(context.Context) error { return errBoom })))
	must(t, theirs.Add(inner))
	must(t, outer.Add("controllers", theirs))

	if err := outer.Start(ctx); !errors.Is(err, errBoom) || err.Error() != "controllers: job: boom" {
		t.Errorf("Start returned %v, want controllers: job: boom", err)
	}
}

package knowledge

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// An emptyCluster answers in memory, so that it works in a bubble. Its lists are empty, and its watches silent.
type emptyCluster struct{}

func (emptyCluster) RoundTrip(r *http.Request) (*http.Response, error) {
	body := io.NopCloser(strings.NewReader("{}"))
	if r.URL.Query().Get("watch") == "true" {
		reader, writer := io.Pipe()
		context.AfterFunc(r.Context(), func() { _ = writer.Close() })
		body = reader
	}
	header := http.Header{"Content-Type": {"application/json"}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: body}, nil
}

func config() *rest.Config {
	return &rest.Config{Host: "http://cluster.invalid", Transport: emptyCluster{}}
}

func clientset() kubernetes.Interface { return kubernetes.NewForConfigOrDie(config()) }

func newManager() manager.Manager {
	return must(manager.New(config(), manager.Options{Metrics: metrics.Options{BindAddress: "0"}}))
}

func newController(options controller.Options) controller.Controller {
	if options.SkipNameValidation = new(true); options.Reconciler == nil {
		options.Reconciler = reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) {
			return reconcile.Result{}, nil
		})
	}
	return must(controller.NewUnmanaged("test", options))
}

// running starts r until ctx ends.
func running[R manager.Runnable](ctx context.Context, r R) R {
	go func() { _ = r.Start(ctx) }()
	return r
}

// A podSource lists no pods, and then passes on the events that a test gives it.
type podSource struct{ *watch.RaceFreeFakeWatcher }

func newPodSource() podSource { return podSource{watch.NewRaceFreeFake()} }

func (podSource) IsWatchListSemanticsUnSupported() bool               { return true }
func (podSource) List(metav1.ListOptions) (runtime.Object, error)     { return &corev1.PodList{}, nil }
func (s podSource) Watch(metav1.ListOptions) (watch.Interface, error) { return s, nil }

func (s podSource) WatchWithContext(context.Context, metav1.ListOptions) (watch.Interface, error) {
	return s, nil
}

func (s podSource) informer() cache.SharedIndexInformer {
	return cache.NewSharedIndexInformer(s, &corev1.Pod{}, 0, nil)
}

func (s podSource) runningInformer(ctx context.Context) cache.SharedIndexInformer {
	informer := s.informer()
	go informer.RunWithContext(ctx)
	return informer
}

// A lease is a leader's lock in memory.
type lease struct {
	mu     sync.Mutex
	record *resourcelock.LeaderElectionRecord
}

func (*lease) RecordEvent(string) {}
func (*lease) Identity() string   { return "us" }
func (*lease) Describe() string   { return "lease" }

func (l *lease) Get(context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.record == nil {
		return nil, nil, apierrors.NewNotFound(schema.GroupResource{}, "lease")
	}
	return new(*l.record), []byte(l.record.HolderIdentity), nil
}

func (l *lease) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.Update(ctx, record)
}

func (l *lease) Update(_ context.Context, record resourcelock.LeaderElectionRecord) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.record = &record
	return nil
}

func (l *lease) election() leaderelection.LeaderElectionConfig {
	return leaderelection.LeaderElectionConfig{
		Lock: l, LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) {},
			OnStoppedLeading: func() {},
		},
	}
}

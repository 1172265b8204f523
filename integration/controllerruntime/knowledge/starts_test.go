//nolint:staticcheck // the tables cover the deprecated functions too
package knowledge

import (
	"context"
	"go/types"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/tools/record"
	watchtools "k8s.io/client-go/tools/watch"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
)

func startChecks() library {
	return library{
		apimachinery + "watch": {
			"NewBroadcaster":          starts(plain(watch.NewBroadcaster, 1, nil)),
			"NewLongQueueBroadcaster": starts(plain(watch.NewLongQueueBroadcaster, 1, nil)),
		},
		clientGo + "informers": {
			"SharedInformerFactory.Start": both(shutdownOnlyWaits, starts(func(_ *testing.T, ctx context.Context) call {
				return on(podFactory(), ctx.Done())
			})),
			"SharedInformerFactory.StartWithContext": starts(func(_ *testing.T, ctx context.Context) call {
				return on(podFactory(), ctx)
			}),
		},
		clientGo + "kubernetes/typed/core/v1": {
			"PodInterface.Watch": starts(func(_ *testing.T, ctx context.Context) call {
				return on(clientset().CoreV1().Pods(""), ctx, metav1.ListOptions{})
			}),
		},
		clientGo + "tools/cache":    handlerChecks("SharedInformer."),
		clientGo + "tools/events":   eventsChecks(),
		clientGo + "tools/record":   recordChecks(),
		clientGo + "tools/watch":    watcherChecks(),
		clientGo + "util/workqueue": queueChecks(),

		controllerRuntime + "cache/cacheapi": handlerChecks("Informer."),
		controllerRuntime + "controller": {
			"TypedController.Watch": pilesUp(func(_ *testing.T, ctx context.Context) call {
				c := running(ctx, newController(controller.Options{}))
				watch := func() error {
					return c.Watch(source.Channel(make(chan event.GenericEvent), &handler.EnqueueRequestForObject{}))
				}
				return function(watch)
			}),
		},
		controllerRuntime + "controller/priorityqueue": {"New": starts(plain(priorityqueue.New[string], ""))},
		controllerRuntime + "manager": {
			"Manager.Add": pilesUp(func(_ *testing.T, ctx context.Context) call {
				idle := manager.RunnableFunc(func(ctx context.Context) error { <-ctx.Done(); return nil })
				return on(running(ctx, newManager()), idle)
			}),
		},
	}
}

func podFactory() informers.SharedInformerFactory {
	factory := informers.NewSharedInformerFactory(clientset(), 0)
	factory.Core().V1().Pods().Informer()
	return factory
}

func shutdownOnlyWaits(t *testing.T, start types.Object) {
	inBubble(t, func(t *testing.T, ctx context.Context, cancel context.CancelFunc) {
		factory := podFactory()
		factory.Start(ctx.Done())
		returned := background(func() { on(factory).run(summaryOf(start).Start.AwaitedBy) })
		if returned() {
			t.Error("it is shut down while its stop channel is open")
		}
		if cancel(); !returned() {
			t.Error("it is not shut down once its stop channel is closed")
		}
	})
}

// handlerChecks serves both libraries: controller-runtime's informers are client-go's.
func handlerChecks(prefix string) map[string]check {
	adding := func(args ...any) check {
		return pilesUp(func(_ *testing.T, ctx context.Context) call {
			return on(ctrlcache.Informer(newPodSource().runningInformer(ctx)), args...)
		})
	}
	funcs := cache.ResourceEventHandlerFuncs{}
	checks := map[string]check{
		prefix + "AddEventHandler":                 both(adding(funcs), removalEndsHandler),
		prefix + "AddEventHandlerWithResyncPeriod": adding(funcs, nil),
		prefix + "AddEventHandlerWithOptions":      adding(funcs, nil),
	}
	if prefix == "SharedInformer." {
		checks["TypedSharedIndexInformer.AddTypedEventHandler"] = pilesUp(func(_ *testing.T, ctx context.Context) call {
			typed := cache.NewTypedSharedIndexInformer[*corev1.Pod](newPodSource().runningInformer(ctx))
			return on(typed, cache.TypedResourceEventHandlerFuncs[*corev1.Pod]{})
		})
	}
	return checks
}

func removalEndsHandler(t *testing.T, _ types.Object) {
	inBubble(t, func(t *testing.T, ctx context.Context, _ context.CancelFunc) {
		informer := newPodSource().runningInformer(ctx)
		before := settle()
		err := informer.RemoveEventHandler(must(informer.AddEventHandler(cache.ResourceEventHandlerFuncs{})))
		if left := settle() - before; err != nil || left != 0 {
			t.Errorf("its removal leaves %d goroutines, and returns %v", left, err)
		}
	})
}

// hasStops checks a type that is known to be a handle.
func hasStops(t *testing.T, handle types.Object) {
	stops := known.HandleStops(handle.Pkg().Path(), handle.Name())
	if len(stops) != 1 || !known.HasMethod(handle.Type(), stops[0]) {
		t.Errorf("it is not stopped by %v", stops)
	}
}

func eventsChecks() map[string]check {
	return map[string]check{
		"EventBroadcaster": hasStops,
		"NewBroadcaster":   starts(plain(events.NewBroadcaster, nil)),
		"NewEventBroadcasterAdapter": starts(func(*testing.T, context.Context) call {
			return function(events.NewEventBroadcasterAdapter, clientset())
		}),
		"NewEventBroadcasterAdapterWithContext": starts(func(_ *testing.T, ctx context.Context) call {
			return function(events.NewEventBroadcasterAdapterWithContext, ctx, clientset())
		}),
	}
}

func recordChecks() map[string]check {
	prepare := func(t *testing.T, _ context.Context) call {
		broadcaster := record.NewBroadcaster()
		t.Cleanup(broadcaster.Shutdown)
		return on(broadcaster, nil)
	}
	watches := both(starts(prepare), pilesUp(prepare))
	return map[string]check{
		"EventBroadcaster": hasStops,
		"NewBroadcaster": starts(func(_ *testing.T, ctx context.Context) call {
			return function(record.NewBroadcaster, record.WithContext(ctx))
		}),
		"NewBroadcasterForTests":                  starts(plain(record.NewBroadcasterForTests, time.Second)),
		"NewBroadcasterWithCorrelatorOptions":     starts(plain(record.NewBroadcasterWithCorrelatorOptions, nil)),
		"EventBroadcaster.StartEventWatcher":      watches,
		"EventBroadcaster.StartLogging":           watches,
		"EventBroadcaster.StartRecordingToSink":   watches,
		"EventBroadcaster.StartStructuredLogging": watches,
	}
}

func watcherChecks() map[string]check {
	return map[string]check{
		"NewRetryWatcher": starts(func(*testing.T, context.Context) call {
			return function(watchtools.NewRetryWatcher, "1", newPodSource())
		}),
		"NewRetryWatcherWithContext": starts(func(_ *testing.T, ctx context.Context) call {
			return function(watchtools.NewRetryWatcherWithContext, ctx, "1", newPodSource())
		}),
		"NewIndexerInformerWatcher": starts(func(*testing.T, context.Context) call {
			return function(watchtools.NewIndexerInformerWatcher, newPodSource(), &corev1.Pod{})
		}),
		"NewIndexerInformerWatcherWithLogger": starts(func(*testing.T, context.Context) call {
			fn := watchtools.NewIndexerInformerWatcherWithLogger
			return function(fn, klog.Background(), newPodSource(), &corev1.Pod{})
		}),
	}
}

func queueChecks() map[string]check {
	delaying := func(t *testing.T) workqueue.DelayingInterface {
		queue := workqueue.NewDelayingQueue()
		t.Cleanup(queue.ShutDown)
		return queue
	}
	configured := func(fn any) check {
		return both(starts(plain(fn, nil, nil)), startsNothing(func(t *testing.T, _ context.Context) call {
			return function(fn, nil, workqueue.RateLimitingQueueConfig{DelayingQueue: delaying(t)})
		}))
	}
	return map[string]check{
		"New":                startsNothing(plain(workqueue.New)),
		"NewNamed":           startsNothing(plain(workqueue.NewNamed, "")),
		"NewTyped":           startsNothing(plain(workqueue.NewTyped[any])),
		"NewTypedWithConfig": startsNothing(plain(workqueue.NewTypedWithConfig[any], nil)),
		"NewWithConfig":      startsNothing(plain(workqueue.NewWithConfig, nil)),

		"NewDelayingQueue":                starts(plain(workqueue.NewDelayingQueue)),
		"NewDelayingQueueWithConfig":      starts(plain(workqueue.NewDelayingQueueWithConfig, nil)),
		"NewDelayingQueueWithCustomQueue": starts(plain(workqueue.NewDelayingQueueWithCustomQueue, nil, "")),
		"NewNamedDelayingQueue":           starts(plain(workqueue.NewNamedDelayingQueue, "")),
		"NewTypedDelayingQueue":           starts(plain(workqueue.NewTypedDelayingQueue[any])),
		"NewTypedDelayingQueueWithConfig": starts(plain(workqueue.NewTypedDelayingQueueWithConfig[any], nil)),
		"NewDelayingQueueWithCustomClock": starts(
			plain(workqueue.NewDelayingQueueWithCustomClock, clock.RealClock{}, ""),
		),

		"NewNamedRateLimitingQueue":           starts(plain(workqueue.NewNamedRateLimitingQueue, nil, "")),
		"NewRateLimitingQueue":                starts(plain(workqueue.NewRateLimitingQueue, nil)),
		"NewRateLimitingQueueWithConfig":      configured(workqueue.NewRateLimitingQueueWithConfig),
		"NewTypedRateLimitingQueue":           starts(plain(workqueue.NewTypedRateLimitingQueue[any], nil)),
		"NewTypedRateLimitingQueueWithConfig": configured(workqueue.NewTypedRateLimitingQueueWithConfig[any]),
		"NewRateLimitingQueueWithDelayingInterface": startsNothing(func(t *testing.T, _ context.Context) call {
			return function(workqueue.NewRateLimitingQueueWithDelayingInterface, delaying(t), nil)
		}),
	}
}

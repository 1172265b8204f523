package knowledge

import (
	"context"
	"go/types"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
)

func callbackChecks() library {
	return library{
		clientGo + "tools/cache": {
			"AddFunc":                       handles("add", known.EachObject, 2),
			"UpdateFunc":                    handles("update", known.EachEvent, 4),
			"DeleteFunc":                    handles("delete", known.EachEvent, 2),
			"ResourceEventHandler.OnAdd":    isScheduled(known.EachObject),
			"ResourceEventHandler.OnUpdate": isScheduled(known.EachEvent),
			"ResourceEventHandler.OnDelete": isScheduled(known.EachEvent),
		},
		clientGo + "tools/leaderelection": {
			"OnStartedLeading": both(isScheduled(known.EachTerm), leadsOnce),
			"OnNewLeader":      both(isScheduled(known.EachEvent), hearsOfEachLeader),
		},
		controllerRuntime + "config":     {"ReconciliationTimeout": limitsReconcile},
		controllerRuntime + "controller": {"ReconciliationTimeout": limitsReconcile},
		controllerRuntime + "handler":    {"MapFunc": isScheduled(known.EachEvent)},
		controllerRuntime + "reconcile": {
			"Func":    both(isScheduled(known.EachEvent), keepsItsContext),
			"Request": isType,
		},
		controllerRuntime + "source": {
			"Channel":      readsChannel(source.Channel),
			"TypedChannel": readsChannel(source.TypedChannel),
		},
		controllerRuntime + "webhook/admission": {
			"Validator.ValidateCreate": isScheduled(known.EachEvent),
			"Warnings":                 isType,
		},
	}
}

func isType(t *testing.T, obj types.Object) {
	if _, ok := obj.(*types.TypeName); !ok {
		t.Error("it is no type")
	}
}

// isScheduled checks that a real field, method or function type is recognised as a callback.
func isScheduled(want known.Schedule) check {
	return func(t *testing.T, obj types.Object) {
		got := known.ScheduleOf(obj.Name(), obj.Type().Underlying().(*types.Signature))
		if field, ok := obj.(*types.Var); ok {
			got = known.ScheduleOfField(field)
		}
		if got != want {
			t.Errorf("got schedule %d, want %d", got, want)
		}
	}
}

func pod(name string) *corev1.Pod { return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}} }

// handles counts the calls of a handler for two pods, each of which is added twice, changed and deleted.
func handles(kind string, schedule known.Schedule, want int) check {
	return both(isScheduled(schedule), func(t *testing.T, _ types.Object) {
		inBubble(t, func(t *testing.T, ctx context.Context, _ context.CancelFunc) {
			pods, calls := newPodSource(), map[string]*atomic.Int32{"add": {}, "update": {}, "delete": {}}
			must(pods.runningInformer(ctx).AddEventHandler(cache.ResourceEventHandlerFuncs{
				AddFunc:    func(any) { calls["add"].Add(1) },
				UpdateFunc: func(_, _ any) { calls["update"].Add(1) },
				DeleteFunc: func(any) { calls["delete"].Add(1) },
			}))
			settle()
			for _, name := range []string{"a", "b"} {
				pods.Add(pod(name))
				pods.Add(pod(name))
				pods.Modify(pod(name))
				pods.Delete(pod(name))
			}
			if settle(); int(calls[kind].Load()) != want {
				t.Errorf("got %d calls, want %d", calls[kind].Load(), want)
			}
		})
	})
}

func leadsOnce(t *testing.T, _ types.Object) {
	inBubble(t, func(t *testing.T, ctx context.Context, _ context.CancelFunc) {
		terms, election := make(chan context.Context, 2), new(lease).election()
		election.Callbacks.OnStartedLeading = func(term context.Context) { terms <- term }
		run, resign := context.WithTimeout(ctx, time.Hour)
		defer resign()
		leaderelection.RunOrDie(run, election)
		if len(terms) != 1 || (<-terms).Err() == nil {
			t.Error("a run has no term, or several, or one that outlives it")
		}
	})
}

func hearsOfEachLeader(t *testing.T, _ types.Object) {
	inBubble(t, func(t *testing.T, ctx context.Context, _ context.CancelFunc) {
		held := &lease{record: &resourcelock.LeaderElectionRecord{HolderIdentity: "them", LeaseDurationSeconds: 5}}
		var leaders atomic.Int32
		election := held.election()
		election.Callbacks.OnNewLeader = func(string) { leaders.Add(1) }
		go leaderelection.RunOrDie(ctx, election)
		if settle(); leaders.Load() != 2 {
			t.Errorf("it hears of %d leaders, want the old one and us", leaders.Load())
		}
	})
}

// reconciled returns the contexts of the calls of Reconcile for two events about one pod.
func reconciled(ctx context.Context, timeout time.Duration, newSource channelSource) chan context.Context {
	contexts, events := make(chan context.Context, 2), make(chan event.TypedGenericEvent[*corev1.Pod])
	note := func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
		contexts <- ctx
		return reconcile.Result{}, nil
	}
	c := newController(controller.Options{ReconciliationTimeout: timeout, Reconciler: reconcile.Func(note)})
	if err := c.Watch(newSource(events, &handler.TypedEnqueueRequestForObject[*corev1.Pod]{})); err != nil {
		panic(err)
	}
	running(ctx, c)
	for range cap(contexts) {
		events <- event.TypedGenericEvent[*corev1.Pod]{Object: pod("a")}
		settle()
	}
	return contexts
}

type channelSource = func(
	<-chan event.TypedGenericEvent[*corev1.Pod], handler.TypedEventHandler[*corev1.Pod, reconcile.Request],
	...source.ChannelOpt[*corev1.Pod, reconcile.Request],
) source.Source

// readsChannel relies on the bubble to show that the reader ends with the controller.
func readsChannel(newSource channelSource) check {
	return func(t *testing.T, _ types.Object) {
		inBubble(t, func(t *testing.T, ctx context.Context, _ context.CancelFunc) {
			if calls := len(reconciled(ctx, 0, newSource)); calls != 2 {
				t.Errorf("two events lead to %d calls", calls)
			}
		})
	}
}

func keepsItsContext(t *testing.T, obj types.Object) {
	if !known.Reconciles(obj.Type().Underlying().(*types.Signature)) {
		t.Error("its signature is not recognised")
	}
	inBubble(t, func(t *testing.T, ctx context.Context, cancel context.CancelFunc) {
		first := <-reconciled(ctx, 0, source.Channel)
		if first.Err() != nil {
			t.Error("its context ends with the call")
		}
		if cancel(); first.Err() == nil {
			t.Error("its context outlives the controller")
		}
	})
}

func limitsReconcile(t *testing.T, option types.Object) {
	inBubble(t, func(t *testing.T, ctx context.Context, _ context.CancelFunc) {
		if first := <-reconciled(ctx, time.Hour, source.Channel); first.Err() == nil || !known.LimitsReconcile(option) {
			t.Error("the context outlives the call, or the option is not known")
		}
	})
}

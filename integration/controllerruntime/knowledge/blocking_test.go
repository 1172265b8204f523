//nolint:staticcheck // the tables cover the deprecated queues too
package knowledge

import (
	"context"
	"go/types"
	"os"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/workqueue"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/lifecyclelint/lifecyclelint/integration/controllerruntime/internal/apistub"
)

func untilContext[R any](newReceiver func() R) check {
	return blocks(func(_ *testing.T, ctx context.Context) call { return on(newReceiver(), ctx) })
}

func untilChannel[R any](newReceiver func() R) check {
	return blocks(func(_ *testing.T, ctx context.Context) call { return on(newReceiver(), ctx.Done()) })
}

func untilStopped[R any](newReceiver func() R) check {
	return blocks(func(*testing.T, context.Context) call { return on(newReceiver()) })
}

func blockingChecks() library {
	informer := func() cache.SharedInformer { return newPodSource().informer() }
	reflector := func() *cache.Reflector {
		return cache.NewReflector(newPodSource(), &corev1.Pod{}, cache.NewStore(cache.MetaNamespaceKeyFunc), 0)
	}
	plainInformer := func() cache.Controller {
		_, c := cache.NewInformerWithOptions(cache.InformerOptions{
			ListerWatcher: newPodSource(), ObjectType: &corev1.Pod{}, Handler: cache.ResourceEventHandlerFuncs{},
		})
		return c
	}
	return library{
		clientGo + "tools/cache": {
			"Controller.Run":                untilChannel(plainInformer),
			"Controller.RunWithContext":     untilContext(plainInformer),
			"Reflector.Run":                 untilChannel(reflector),
			"Reflector.RunWithContext":      untilContext(reflector),
			"SharedInformer.Run":            untilChannel(informer),
			"SharedInformer.RunWithContext": untilContext(informer),
		},
		clientGo + "tools/leaderelection": {
			"LeaderElector.Run": untilContext(func() *leaderelection.LeaderElector {
				return must(leaderelection.NewLeaderElector(new(lease).election()))
			}),
			"RunOrDie": blocks(func(_ *testing.T, ctx context.Context) call {
				return function(leaderelection.RunOrDie, ctx, new(lease).election())
			}),
		},
		clientGo + "util/workqueue": {
			"Interface.Get":      untilStopped(func() workqueue.Interface { return workqueue.New() }),
			"Typed.Get":          untilStopped(workqueue.NewTyped[string]),
			"TypedInterface.Get": untilStopped(workqueue.NewTypedDelayingQueue[string]),
		},
		controllerRuntime + "cache/cacheapi": {
			"Informers.Start": untilContext(func() ctrlcache.Cache {
				return must(ctrlcache.New(config(), ctrlcache.Options{}))
			}),
		},
		controllerRuntime + "certwatcher": {"CertWatcher.Start": watchesCertificate},
		controllerRuntime + "cluster": {
			"Cluster.Start": untilContext(func() cluster.Cluster { return must(cluster.New(config())) }),
		},
		controllerRuntime + "controller": {
			"TypedController.Start": untilContext(func() controller.Controller {
				return newController(controller.Options{})
			}),
		},
		controllerRuntime + "controller/priorityqueue": {
			"PriorityQueue.GetWithPriority": untilStopped(func() priorityqueue.PriorityQueue[string] {
				return priorityqueue.New[string]("")
			}),
		},
		controllerRuntime + "manager": {"Manager.Start": untilContext(newManager)},
	}
}

// watchesCertificate runs outside a bubble, because the watcher waits for the operating system.
func watchesCertificate(t *testing.T, start types.Object) {
	if blocks := summaryOf(start).Blocks; blocks == nil || !blocks.Bound {
		t.Fatal("it is not known to run until its context ends")
	}
	file := filepath.Join(t.TempDir(), "tls.pem")
	renew := func() {
		certificate, key, err := cert.GenerateSelfSignedCertKey("test", nil, nil)
		if err != nil || os.WriteFile(file, append(certificate, key...), 0o600) != nil {
			t.Fatal("cannot write a certificate")
		}
	}
	renew()
	watcher := must(certwatcher.New(file, file))
	first := must(watcher.GetCertificate(nil))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result := make(chan error, 1)
	go func() { result <- watcher.Start(ctx) }()
	renew()
	apistub.Eventually(t, "it has the new certificate", func() bool {
		return must(watcher.GetCertificate(nil)) != first
	})
	if len(result) > 0 {
		t.Error("it returns by itself")
	}
	cancel()
	if err := <-result; err != nil {
		t.Error(err)
	}
}

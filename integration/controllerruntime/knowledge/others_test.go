package knowledge

import (
	"context"
	"errors"
	"go/types"
	"runtime"
	"testing"

	"github.com/go-logr/logr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	_ "sigs.k8s.io/controller-runtime/pkg/envtest" // keeps its dependencies in go.mod
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
)

func otherChecks() library {
	return library{
		apimachinery + "util/runtime": {
			"HandleCrash": isHarmless(plain(utilruntime.HandleCrash)),
			"HandleError": isHarmless(plain(utilruntime.HandleError, errors.New("failed"))),
		},
		"k8s.io/api/core/v1":           {"PodSpec": isA(known.IsAPIType)},
		clientGo + "dynamic":           {"Interface": isA(known.IsAPIClient)},
		clientGo + "kubernetes":        {"Interface": isA(known.IsAPIClient)},
		clientGo + "tools/events":      {"EventRecorder": isA(known.IsAPIClient)},
		clientGo + "tools/portforward": forwardingChecks(),
		clientGo + "tools/record":      {"EventRecorder": isA(known.IsAPIClient)},
		"k8s.io/klog/v2": {
			"Info":         isHarmless(plain(klog.Info, "a")),
			"Fatal":        exits(function(klog.Fatal, "a")),
			"Exit":         exits(function(klog.Exit, "a")),
			"FlushAndExit": exits(function(klog.FlushAndExit, klog.ExitFlushTimeout, 1)),
		},
		"sigs.k8s.io/controller-runtime": {
			"LoggerInto":         derives(ctrl.LoggerInto),
			"SetupSignalHandler": awaitsInterrupt,
		},
		controllerRuntime + "client":          {"Client": isA(known.IsAPIClient)},
		controllerRuntime + "envtest":         {"Environment.Start": hasItsStops},
		controllerRuntime + "log":             {"IntoContext": derives(log.IntoContext)},
		controllerRuntime + "manager/signals": {"SetupSignalHandler": awaitsInterrupt},
		controllerRuntime + "reconcile":       {"Result": isA(known.IsRetryRequest)},
	}
}

func isA(recognises func(types.Type) bool) check {
	return func(t *testing.T, obj types.Object) {
		if !recognises(obj.Type()) {
			t.Error("it is not recognised")
		}
	}
}

func isHarmless(prepare setup) check {
	return both(startsNothing(prepare), func(t *testing.T, fn types.Object) {
		if !summaryOf(fn).Effect.IsHarmless() {
			t.Error("it is not known to be harmless")
		}
	})
}

func exits(c call) check {
	return func(t *testing.T, fn types.Object) {
		original, exited := klog.OsExit, make(chan bool, 1)
		defer func() { klog.OsExit = original }()
		klog.OsExit = func(int) { exited <- true; runtime.Goexit() }
		go func() { c.run(fn.Name()); exited <- false }()
		if !<-exited || summaryOf(fn).Effect != known.Exit {
			t.Error("it does not exit, or is not known to")
		}
	}
}

func derives(derive func(context.Context, logr.Logger) context.Context) check {
	return func(t *testing.T, fn types.Object) {
		if derive(t.Context(), logr.Discard()).Done() != t.Context().Done() || !known.Derives(fn) {
			t.Error("its context does not end with the parent, or is not known to")
		}
	}
}

// awaitsInterrupt checks only the shape, because the function takes over the signals of the process for good.
func awaitsInterrupt(t *testing.T, fn types.Object) {
	if got := fn.Type().String(); got != "func() context.Context" || !known.AwaitsInterrupt(fn) {
		t.Errorf("it is a %s, or is not known", got)
	}
}

// hasItsStops checks only the shape, for a start that needs the programs of a cluster.
func hasItsStops(t *testing.T, fn types.Object) {
	start := summaryOf(fn).Start
	if start == nil || start.Result != known.Receiver {
		t.Fatal("it is not known to start its receiver")
	}
	for _, stop := range start.Stops {
		if !known.HasMethod(fn.Type().(*types.Signature).Recv().Type(), stop) {
			t.Errorf("its receiver has no %s", stop)
		}
	}
}

package known

import (
	"go/types"
	"slices"
)

// The import paths under which the Kubernetes libraries have their packages.
const (
	apimachinery      = "k8s.io/apimachinery/pkg/"
	clientGo          = "k8s.io/client-go/"
	controllerRuntime = "sigs.k8s.io/controller-runtime/pkg/"
)

var (
	queueStops = []string{"ShutDown", "ShutDownWithDrain"}
	// Each registration has two goroutines, until it is passed to RemoveEventHandler or the informer stops.
	eventHandlers = entry{"*Informer.Add*EventHandler*", Summary{Start: &Start{Shared: true}, Repeats: true}}
	caches        = []entry{runsUntil("Informers.Start"), eventHandlers}
)

// adds describes methods that give their receiver more work, which nothing takes away again.
func adds(patterns string) entry { return startsLike(patterns, Start{Result: NoHandle, Shared: true}) }

// kubernetes is the part of the tables that the tests in integration/controllerruntime hold to the real libraries.
var kubernetes = map[string][]entry{
	apimachinery + "util/runtime": {does(Harmless, "Handle*")},
	apimachinery + "util/wait": {
		does(Go, "Group.Start*"),
		does(Wait, "Group.Wait"),
		does(ContextDone, "ContextForChannel"), // a context and its channel are one thing to the model
	},
	apimachinery + "watch": {starts("NewBroadcaster NewLongQueueBroadcaster", "Shutdown")},

	clientGo + "tools/cache":          {runsUntil("*Informer.Run* Controller.Run* Reflector.Run*"), eventHandlers},
	clientGo + "tools/events":         {starts("NewBroadcaster NewEventBroadcasterAdapter*", "Shutdown")},
	clientGo + "tools/leaderelection": {runsUntil("LeaderElector.Run RunOrDie")},
	clientGo + "tools/record": {
		startsBound("NewBroadcaster*", "Shutdown"),
		startsLike("EventBroadcaster.Start*", Start{Stops: []string{"Stop"}, Shared: true}),
	},
	clientGo + "tools/watch": {
		starts("NewRetryWatcher", "Stop"),
		startsBound("NewRetryWatcherWithContext", "Stop"),
		startsLike("NewIndexerInformerWatcher*", Start{Result: 2, Stops: []string{"Stop"}}),
	},
	clientGo + "util/workqueue": {
		// A plain queue has a goroutine only if it has both a name and metrics.
		does(Opaque, "New NewTyped NewNamed NewWithConfig NewTypedWithConfig"),
		does(Opaque, "NewRateLimitingQueueWithDelayingInterface"),
		startsLike("New*DelayingQueue* New*RateLimitingQueue*", Start{Stops: queueStops, Unless: "DelayingQueue"}),
		{"*Interface.Get Type*.Get", Summary{Blocks: &Blocks{Stops: queueStops}}},
	},
	"k8s.io/klog/v2": {does(Exit, "Fatal* Exit* FlushAndExit"), does(Harmless, "*")},

	controllerRuntime + "cache/cacheapi": caches,
	controllerRuntime + "certwatcher":    {runsUntil("CertWatcher.Start")},
	controllerRuntime + "cluster":        {runsUntil("Cluster.Start")},
	controllerRuntime + "controller":     {runsUntil("*Controller.Start"), adds("*Controller.Watch")},
	controllerRuntime + "controller/priorityqueue": {
		starts("New", queueStops...),
		{"PriorityQueue.GetWithPriority", Summary{Blocks: &Blocks{Stops: queueStops}}},
	},
	controllerRuntime + "envtest": {startsLike("Environment.Start", Start{Result: Receiver, Stops: []string{"Stop"}})},
	controllerRuntime + "manager": {runsUntil("Manager.Start"), adds("Manager.Add")},
}

// retired has the paths of older versions, which the tests cannot import beside the newer ones.
var retired = map[string][]entry{
	"k8s.io/klog":               logger,
	controllerRuntime + "cache": caches,
}

// apiClients lists the packages whose interfaces only talk to the API server.
var apiClients = []string{
	clientGo + "dynamic", clientGo + "kubernetes", clientGo + "tools/events", clientGo + "tools/record",
	clientGo + "tools/internal/events", controllerRuntime + "client",
}

// IsAPIClient reports whether t is a client of the API server, which knows nothing of what its process has started.
func IsAPIClient(t types.Type) bool {
	named := Named(t)
	return named != nil && named.Obj().Pkg() != nil && slices.Contains(apiClients, named.Obj().Pkg().Path())
}

// IsAPIType reports whether t is an object of the API or a part of one, by the method that is generated for those.
func IsAPIType(t types.Type) bool { return HasMethod(t, "DeepCopyInto") }

// IsRetryRequest reports whether t is what a step of a Reconcile returns to be called again later.
func IsRetryRequest(t types.Type) bool {
	return Is(t, "time", "Duration") || Is(t, controllerRuntime+"reconcile", "Result")
}

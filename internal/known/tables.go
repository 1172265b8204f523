package known

import "strings"

// An entry describes the functions that match one of its patterns, which are
// separated by spaces. A pattern is Func or Type.Method, with path.Match wildcards.
// The first entry that matches counts.
type entry struct {
	patterns string
	summary  Summary
}

func does(effect Effect, patterns string) entry { return entry{patterns, Summary{Effect: effect}} }

func runsUntil(effect Effect, patterns string) entry {
	return entry{patterns, Summary{Effect: effect, Until: true}}
}

func starts(patterns string, stops ...string) entry {
	return entry{patterns, Summary{Start: &Start{Stops: stops}}}
}

func startsBound(patterns string, stops ...string) entry {
	return entry{patterns, Summary{Start: &Start{Stops: stops, Bound: true}}}
}

var (
	harmless = []entry{does(Harmless, "*")}
	logger   = []entry{does(Exit, "Fatal* *.Fatal* Panic* *.Panic* Exit* FlushAndExit"), does(Harmless, "*")}
	errs     = []entry{does(NewError, "New* Error Errorf Wrap* With*"), does(Harmless, "*")}
	atomics  = []entry{
		does(AtomicLoad, "Load* *.Load"),
		does(AtomicStore, "Store* *.Store"),
		does(AtomicUpdate, "*"),
	}
	mutexes = []entry{
		does(Lock, "*Mutex.Lock Locker.Lock"),
		does(ReadLock, "RWMutex.RLock"),
		does(Unlock, "*Mutex.Unlock RWMutex.RUnlock Locker.Unlock"),
	}
	contexts = []entry{
		does(Background, "Background TODO WithoutCancel"),
		does(WithValue, "WithValue"),
		does(WithCancel, "WithCancel WithCancelCause"),
		does(WithTimeout, "WithTimeout* WithDeadline*"),
		does(Later, "AfterFunc"),
		does(ContextDone, "Context.Done"),
		does(ContextErr, "Context.Err Cause"),
		does(Harmless, "*"),
	}
)

var standard = map[string][]entry{
	"bytes":         harmless,
	"cmp":           harmless,
	"context":       contexts,
	"database/sql":  {starts("Open OpenDB", "Close")},
	"errors":        errs,
	"fmt":           {does(NewError, "Errorf"), does(Harmless, "Print* Sprint* Append* Stringer.*")},
	"log":           logger,
	"log/slog":      harmless,
	"math":          harmless,
	"math/rand":     harmless,
	"math/rand/v2":  harmless,
	"net/http":      {{"Server.ListenAndServe*", Summary{Start: &Start{Result: Receiver, Stops: []string{"Shutdown", "Close"}}}}},
	"os":            {does(Exit, "Exit")},
	"os/signal":     {does(WithTimeout, "NotifyContext"), does(Harmless, "Stop")},
	"runtime":       {does(Exit, "Goexit"), does(Sleep, "Gosched"), does(Harmless, "Stack Caller* Num* GOMAXPROCS")},
	"runtime/debug": harmless,
	"strconv":       harmless,
	"strings":       harmless,
	"sync": append([]entry{
		does(Add, "WaitGroup.Add"),
		does(Done, "WaitGroup.Done"),
		does(Wait, "WaitGroup.Wait"),
		does(Go, "WaitGroup.Go"),
		does(Once, "Once.Do"),
		does(OnceFunc, "OnceFunc OnceValue*"),
	}, mutexes...),
	"sync/atomic": atomics,
	"testing":     {does(Exit, "*.Fatal* *.FailNow *.Skip *.Skipf *.SkipNow"), does(Harmless, "*.Log* *.Error* *.Helper")},
	"time":        {does(Sleep, "Sleep"), does(Later, "AfterFunc"), does(Harmless, "*")},
}

var modules = map[string][]entry{
	"github.com/fsnotify/fsnotify":                   {starts("NewWatcher NewBufferedWatcher", "Close")},
	"github.com/go-logr/logr":                        harmless,
	"github.com/golang/glog":                         logger,
	"github.com/jackc/pgx/v5/pgxpool":                {starts("New NewWithConfig", "Close")},
	"github.com/nats-io/nats.go":                     {starts("Connect Options.Connect", "Close", "Drain")},
	"github.com/onsi/ginkgo":                         {does(Exit, "Fail Skip"), does(Harmless, "GinkgoRecover")},
	"github.com/onsi/ginkgo/v2":                      {does(Exit, "Fail Skip"), does(Harmless, "GinkgoRecover")},
	"github.com/pkg/errors":                          errs,
	"github.com/prometheus/client_golang/prometheus": harmless,
	"github.com/rabbitmq/amqp091-go":                 {starts("Dial*", "Close", "CloseDeadline")},
	"github.com/rs/zerolog":                          harmless,
	"github.com/sasha-s/go-deadlock":                 mutexes,
	"github.com/sirupsen/logrus":                     logger,
	"github.com/sourcegraph/conc":                    {does(Go, "WaitGroup.Go"), does(Wait, "WaitGroup.Wait*")},
	"go.etcd.io/etcd/client/v3":                      {starts("New NewFromURL*", "Close")},
	"go.etcd.io/etcd/client/v3/concurrency":          {starts("NewSession", "Close", "Orphan")},
	"go.opentelemetry.io/otel/sdk/metric":            {starts("NewPeriodicReader", "Shutdown")},
	"go.opentelemetry.io/otel/sdk/trace":             {starts("NewBatchSpanProcessor", "Shutdown")},
	"go.opentelemetry.io/otel/trace":                 {does(Harmless, "Span.*")},
	"go.uber.org/atomic":                             append([]entry{does(Harmless, "New*")}, atomics...),
	"go.uber.org/zap":                                logger,
	"golang.org/x/net/context":                       contexts,
	"golang.org/x/sync/errgroup": {
		does(WithTimeout, "WithContext"),
		does(Go, "Group.Go Group.TryGo"),
		does(Wait, "Group.Wait"),
		does(Harmless, "Group.SetLimit"),
	},
	"google.golang.org/grpc": {
		starts("NewClient Dial DialContext", "Close"),
		{"Server.Serve", Summary{Start: &Start{Result: Receiver, Stops: []string{"GracefulStop", "Stop"}}}},
	},
	"google.golang.org/grpc/grpclog":       logger,
	"google.golang.org/grpc/status":        errs,
	"gopkg.in/fsnotify.v1":                 {starts("NewWatcher", "Close")},
	"k8s.io/apimachinery/pkg/util/runtime": {does(Harmless, "Handle*")},
	"k8s.io/apimachinery/pkg/util/wait": {
		runsUntil(Repeat, "Until* JitterUntil* NonSlidingUntil* BackoffUntil*"),
		does(Repeat, "Poll* ExponentialBackoff* Forever"),
		does(Go, "Group.Start*"),
		does(Wait, "Group.Wait"),
	},
	"k8s.io/apimachinery/pkg/watch": {starts("NewBroadcaster NewLongQueueBroadcaster", "Shutdown")},
	"k8s.io/client-go/tools/cache": {
		runsUntil(Opaque, "*Informer.Run* Controller.Run* Reflector.Run*"),
	},
	"k8s.io/client-go/tools/events":         {starts("NewBroadcaster", "Shutdown")},
	"k8s.io/client-go/tools/leaderelection": {runsUntil(Opaque, "LeaderElector.Run RunOrDie")},
	"k8s.io/client-go/tools/record":         {startsBound("NewBroadcaster*", "Shutdown")},
	"k8s.io/client-go/util/workqueue": {
		starts("New*DelayingQueue* New*RateLimitingQueue*", "ShutDown", "ShutDownWithDrain"),
	},
	"k8s.io/klog":    logger,
	"k8s.io/klog/v2": logger,
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue": {starts("New", "ShutDown", "ShutDownWithDrain")},
}

// handles lists the types that libraries hand out for the work that they start, and their stop methods.
var handles = map[string][]string{
	"k8s.io/client-go/tools/events.EventBroadcaster": {"Shutdown"},
	"k8s.io/client-go/tools/record.EventBroadcaster": {"Shutdown"},
}

// interrupted lists the methods that return as soon as another one begins, before that has finished.
var interrupted = map[string]string{
	"net/http.Server.ListenAndServe":    "Shutdown",
	"net/http.Server.ListenAndServeTLS": "Shutdown",
	"net/http.Server.Serve":             "Shutdown",
	"net/http.Server.ServeTLS":          "Shutdown",
}

// commands lists the first parameter, and the number of parameters, of the function that does a command's work.
var commands = map[string]int{
	"github.com/spf13/cobra.Command":   2,
	"github.com/urfave/cli.Context":    1,
	"github.com/urfave/cli/v2.Context": 1,
}

var interrupts = []string{"os/signal.NotifyContext", "sigs.k8s.io/controller-runtime/pkg/manager/signals.SetupSignalHandler"}

var neverReady = []string{"k8s.io/apimachinery/pkg/util/wait.NeverStop"}

// closedFields lists channel fields that their library closes, and the method that does so.
var closedFields = map[string]string{
	"github.com/fsnotify/fsnotify.Events": "Close",
	"github.com/fsnotify/fsnotify.Errors": "Close",
}

var standardRoots = strings.Fields(`
	archive bufio bytes cmp compress container context crypto database debug embed encoding errors expvar flag
	fmt go hash html image index internal io iter log maps math mime net os path plugin reflect regexp runtime
	simd slices sort strconv strings structs sync syscall testing text time unicode unique unsafe uuid vendor weak
`)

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

// runsUntil describes calls that do their work until their context or stop channel ends.
func runsUntil(patterns string) entry {
	return entry{patterns, Summary{Blocks: &Blocks{Bound: true, Serves: true}}}
}

// serves describes methods that do their receiver's work until one of its stops is called.
// A listener stays the caller's.
func serves(patterns string, stops ...string) entry {
	return entry{patterns, Summary{Blocks: &Blocks{Stops: stops, Serves: true}, Borrows: []int{1}}}
}

func starts(patterns string, stops ...string) entry { return startsLike(patterns, Start{Stops: stops}) }

func startsBound(patterns string, stops ...string) entry {
	return startsLike(patterns, Start{Stops: stops, Bound: true})
}

func startsLike(patterns string, start Start) entry { return entry{patterns, Summary{Start: &start}} }

var (
	harmless = []entry{does(Harmless, "*")}
	logger   = []entry{
		does(Exit, "Fatal* *.Fatal* Exit* FlushAndExit"),
		does(Panic, "Panic* *.Panic*"),
		does(Harmless, "*"),
	}
	// A logger's Writer has a goroutine that reads what is written.
	logrus = append([]entry{starts("*.Writer *.WriterLevel", "Close", "CloseWithError")}, logger...)
	errs   = []entry{does(Wrap, "Wrap* With*"), does(NewError, "New* Error Errorf"), does(Harmless, "*")}
	// An option is known by its name, which a summary of its body would hide.
	options = does(Opaque, "With*")
	atomics = []entry{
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
	"bytes":        harmless,
	"cmp":          harmless,
	"context":      contexts,
	"database/sql": {starts("Open OpenDB", "Close")},
	"errors":       errs,
	"fmt":          {does(NewError, "Errorf"), does(Harmless, "Print* Sprint* Append* Stringer.*")},
	"iter":         {startsLike("Pull Pull2", Start{Result: 1})},
	"log":          logger,
	"log/slog":     harmless,
	"math":         harmless,
	"math/rand":    harmless,
	"math/rand/v2": harmless,
	"net/http": {
		serves("Server.ListenAndServe* Server.Serve Server.ServeTLS", "Shutdown", "Close"),
		{"ListenAndServe*", Summary{Blocks: &Blocks{Serves: true}}},
		{"HandleFunc ServeMux.HandleFunc", Summary{Repeats: true}},
	},
	"net/http/httptest": {starts("NewServer NewTLSServer", "Close")},
	"os":                {does(Exit, "Exit")},
	"os/signal": {
		{"NotifyContext", Summary{Effect: WithTimeout, Start: &Start{Result: 1, Bound: true}}},
		does(Harmless, "Stop"),
	},
	"runtime":       {does(Goexit, "Goexit"), does(Sleep, "Gosched"), does(Harmless, "Stack Caller* Num* GOMAXPROCS")},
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
		does(MapLoad, "Map.Load"),
		does(MapStore, "Map.Store Map.Swap Map.LoadOrStore Map.CompareAndSwap"),
		does(MapDelete, "Map.Delete Map.LoadAndDelete Map.CompareAndDelete Map.Clear"),
		does(MapRange, "Map.Range"),
	}, mutexes...),
	"sync/atomic": atomics,
	"testing": {
		does(Exit, "*.Fatal* *.FailNow *.Skip *.Skipf *.SkipNow"),
		does(Harmless, "*.Log* *.Error* *.Helper"),
	},
	"time": {does(Sleep, "Sleep"), does(Later, "AfterFunc"), does(Harmless, "*")},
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
	"github.com/rs/zerolog":                          logger, // Fatal begins an event that exits when it is sent
	"github.com/rs/zerolog/log":                      logger,
	"github.com/sasha-s/go-deadlock":                 mutexes,
	"github.com/sirupsen/logrus":                     logrus,
	"github.com/sourcegraph/conc":                    {does(Go, "WaitGroup.Go"), does(Wait, "WaitGroup.Wait*")},
	"go.etcd.io/etcd/client/v3":                      {starts("New NewFromURL*", "Close")},
	"go.etcd.io/etcd/client/v3/concurrency":          {startsBound("NewSession", "Close", "Orphan")},
	"go.opentelemetry.io/otel/sdk/metric": {
		starts("NewPeriodicReader", "Shutdown"),
		startsLike("NewMeterProvider", Start{Stops: []string{"Shutdown"}, Needs: []string{"NewPeriodicReader"}}),
		options,
	},
	"go.opentelemetry.io/otel/sdk/trace": {
		starts("NewBatchSpanProcessor", "Shutdown"),
		startsLike("NewTracerProvider", Start{
			Stops: []string{"Shutdown"}, Needs: []string{"WithBatcher", "NewBatchSpanProcessor"},
		}),
		options,
	},
	"go.opentelemetry.io/otel/trace": {does(Harmless, "Span.*")},
	"go.uber.org/atomic":             append([]entry{does(Harmless, "New*")}, atomics...),
	"go.uber.org/zap":                logger,
	"golang.org/x/net/context":       contexts,
	"golang.org/x/sync/errgroup": {
		does(WithTimeout, "WithContext"),
		does(Go, "Group.Go Group.TryGo"),
		does(Wait, "Group.Wait"),
		does(Limit, "Group.SetLimit"),
	},
	"google.golang.org/grpc": {
		starts("NewClient Dial DialContext", "Close"),
		does(Opaque, "NewServer"),
		serves("Server.Serve", "GracefulStop", "Stop"),
	},
	"google.golang.org/grpc/grpclog":    logger,
	"google.golang.org/grpc/reflection": {{"Register*", Summary{Borrows: []int{0}}}},
	"google.golang.org/grpc/status":     errs,
	"gopkg.in/fsnotify.v1":              {starts("NewWatcher", "Close")},
}

// handles lists the types that libraries hand out for the work that they start, and their stop methods.
var handles = map[string][]string{
	"k8s.io/client-go/tools/events.EventBroadcaster": {"Shutdown"},
	"k8s.io/client-go/tools/record.EventBroadcaster": {"Shutdown"},
	"google.golang.org/grpc.ClientConn":              {"Close"},
}

// interrupted lists the methods that return as soon as another one begins, before that has finished.
var interrupted = map[string]string{
	"net/http.Server.ListenAndServe":    "Shutdown",
	"net/http.Server.ListenAndServeTLS": "Shutdown",
	"net/http.Server.Serve":             "Shutdown",
	"net/http.Server.ServeTLS":          "Shutdown",
}

// commands lists the type of a parameter, and the number of parameters, of the function that does a command's work.
var commands = map[string]int{
	"github.com/spf13/cobra.Command":   2,
	"github.com/urfave/cli.Context":    1,
	"github.com/urfave/cli/v2.Context": 1,
	"github.com/urfave/cli/v3.Command": 2,
}

// interrupts lists the functions, and the variables that hold one, whose context ends when the process is told to.
var interrupts = []string{
	"os/signal.NotifyContext",
	"sigs.k8s.io/controller-runtime.SetupSignalHandler",
	"sigs.k8s.io/controller-runtime/pkg/manager/signals.SetupSignalHandler",
}

// derivers lists the functions, and the variables that hold one, whose context is their argument with more values.
var derivers = []string{
	"go.opentelemetry.io/otel/trace.ContextWithSpan",
	"go.opentelemetry.io/otel/trace.Tracer.Start",
	"google.golang.org/grpc/metadata.AppendToOutgoingContext",
	"google.golang.org/grpc/metadata.NewOutgoingContext",
	"sigs.k8s.io/controller-runtime.LoggerInto",
	"sigs.k8s.io/controller-runtime/pkg/log.IntoContext",
}

var testFrameworks = []string{
	"testing", "github.com/onsi/ginkgo", "github.com/onsi/gomega", "github.com/stretchr/testify",
}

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

// Operator shows package lifecycle around and inside a controller-runtime
// manager. It writes each ConfigMap's number of keys into an annotation, and
// keeps an audit log of what it changed.
//
//	lifecycle.Manager
//	├─ phase 0: audit log           first up, last down: no entry is lost
//	└─ phase 1: controller-runtime manager
//	            ├─ the ConfigMap controller
//	            └─ lifecycle.Manager       on the leader only
//	               └─ census
//
// It acts on the cluster of the current kubeconfig. Its test runs it against
// a stub API server.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	ctrlconfig "sigs.k8s.io/controller-runtime/pkg/config"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/lifecyclelint/lifecyclelint/lifecycle"
)

func main() {
	flag.Parse() // controller-runtime defines -kubeconfig
	ctrl.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	if err := run(ctrl.SetupSignalHandler(), ctrl.GetConfigOrDie(), os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, config *rest.Config, out io.Writer) error {
	audit := &auditLog{out: out}
	controllers, err := newControllers(config, audit)
	if err != nil {
		return err
	}
	m := lifecycle.New()
	if err := errors.Join(
		m.Add("audit log", audit),
		m.Add("controllers", controllers, lifecycle.InPhase(1)),
	); err != nil {
		return err
	}
	return m.Start(ctx)
}

// newControllers gives each manager less time to stop than the one around it,
// so that the innermost straggler is the one that gets named.
func newControllers(config *rest.Config, audit *auditLog) (ctrl.Manager, error) {
	controllers, err := ctrl.NewManager(config, ctrl.Options{
		Metrics:                 metrics.Options{BindAddress: "0"}, // off
		GracefulShutdownTimeout: new(20 * time.Second),
		// Controller names are global, and a test may run this more than once.
		Controller: ctrlconfig.Controller{SkipNameValidation: new(true)},
	})
	if err != nil {
		return nil, err
	}
	counter := &keyCounter{client: controllers.GetClient(), audit: audit}
	jobs := lifecycle.New(lifecycle.LeaderOnly(), lifecycle.WithStopTimeout(15*time.Second))
	return controllers, errors.Join(
		ctrl.NewControllerManagedBy(controllers).For(&corev1.ConfigMap{}).Complete(counter),
		jobs.Add("census", lifecycle.Func(counter.census)),
		controllers.Add(jobs),
	)
}

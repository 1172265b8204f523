// Operator stops a controller-runtime manager whose runnables fail after its
// grace period, when nobody reads their errors, and prints the goroutines.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"runtime"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

const (
	runnables = 4
	stranded  = runnables - 1 // the manager's channel has one slot
)

func main() {
	// Nothing is watched, so no request is made.
	mgr, err := manager.New(&rest.Config{Host: "http://127.0.0.1:1"}, manager.Options{
		Metrics:                 server.Options{BindAddress: "0"},
		GracefulShutdownTimeout: new(10 * time.Millisecond),
	})
	if err != nil {
		log.Fatal(err)
	}
	var started sync.WaitGroup
	started.Add(runnables)
	stopped := make(chan struct{})
	for range runnables {
		if err := mgr.Add(manager.RunnableFunc(func(context.Context) error {
			started.Done()
			<-stopped
			return errors.New("too late")
		})); err != nil {
			log.Fatal(err)
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		started.Wait()
		cancel()
	}()
	log.Print(mgr.Start(ctx))
	time.Sleep(100 * time.Millisecond) // for the manager's reader of errors to leave
	close(stopped)

	buffer := make([]byte, 1<<20)
	var dump string
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if dump = string(buffer[:runtime.Stack(buffer, true)]); strings.Count(dump, "[chan send]") >= stranded {
			break
		}
	}
	fmt.Print(dump)
}

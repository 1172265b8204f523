package controllerruntime

// These tests back what docs/runtime.md says of other libraries. If one fails
// after an upgrade, the library has changed, and so must that page.

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/oklog/run"
	"golang.org/x/sync/errgroup"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/lifecyclelint/lifecyclelint/integration/controllerruntime/internal/apistub"
)

func TestPeersReturnOnlyTheFirstError(t *testing.T) {
	peers := map[string]func(t *testing.T, tasks ...manager.RunnableFunc) error{
		"controller-runtime": func(t *testing.T, tasks ...manager.RunnableFunc) error {
			theirs := newTheirs(t, apistub.Start(t), ctrl.Options{})
			for _, task := range tasks {
				must(t, theirs.Add(task))
			}
			return theirs.Start(t.Context())
		},
		"errgroup": func(t *testing.T, tasks ...manager.RunnableFunc) error {
			group, ctx := errgroup.WithContext(t.Context())
			for _, task := range tasks {
				group.Go(func() error { return task(ctx) })
			}
			return group.Wait()
		},
		"oklog/run": func(t *testing.T, tasks ...manager.RunnableFunc) error {
			var group run.Group
			for _, task := range tasks {
				ctx, cancel := context.WithCancel(t.Context())
				group.Add(func() error { return task(ctx) }, func(error) { cancel() })
			}
			return group.Run()
		},
	}
	for name, runAll := range peers {
		t.Run(name, func(t *testing.T) {
			errFlush := errors.New("flush failed")
			started := make(chan struct{})
			err := runAll(t,
				func(ctx context.Context) error { close(started); <-ctx.Done(); return errFlush },
				func(context.Context) error { <-started; return errBoom },
			)
			if !errors.Is(err, errBoom) || errors.Is(err, errFlush) {
				t.Errorf("the result is %v, want only the first error", err)
			}
		})
	}
}

// An uploader ignores its context.
type uploader struct {
	started func()
	release <-chan struct{}
}

func (u uploader) Start(context.Context) error {
	u.started()
	<-u.release
	return nil
}

func TestControllerRuntimeDoesNotNameStragglers(t *testing.T) {
	ctx, shutDown := testContext(t)
	defer shutDown()
	theirs := newTheirs(t, apistub.Start(t), ctrl.Options{GracefulShutdownTimeout: new(50 * time.Millisecond)})
	must(t, theirs.Add(uploader{started: shutDown, release: t.Context().Done()}))
	if err := theirs.Start(ctx); !errors.Is(err, context.DeadlineExceeded) || strings.Contains(err.Error(), "uploader") {
		t.Errorf("Start returned %v, want a timeout with no name", err)
	}
}

// A slowCache obeys its context, and syncs only when told to.
type slowCache struct {
	cache.Cache
	started func()
	failure error
	synced  chan struct{}
}

func (c *slowCache) GetCache() cache.Cache { return c }

func (c *slowCache) Start(ctx context.Context) error {
	c.started()
	if c.failure == nil {
		<-ctx.Done()
	}
	return c.failure
}

func (c *slowCache) WaitForCacheSync(ctx context.Context) bool {
	select {
	case <-c.synced:
		return true
	case <-ctx.Done():
		return false
	}
}

func TestControllerRuntimeCannotStopWhileACacheSyncs(t *testing.T) {
	for trigger, failure := range map[string]error{"cancellation": nil, "failure": errBoom} {
		t.Run(trigger, func(t *testing.T) {
			ctx, shutDown := testContext(t)
			defer shutDown()
			started := make(chan struct{})
			slow := &slowCache{started: func() { close(started) }, failure: failure, synced: make(chan struct{})}
			theirs := newTheirs(t, apistub.Start(t), ctrl.Options{GracefulShutdownTimeout: new(50 * time.Millisecond)})
			must(t, theirs.Add(slow))

			result := make(chan error, 1)
			go func() { result <- theirs.Start(ctx) }()
			<-started
			if failure == nil {
				shutDown()
			}
			select {
			case err := <-result:
				t.Errorf("Start returned %v before the cache had synced", err)
			case <-time.After(500 * time.Millisecond): // ten times its stop timeout
				close(slow.synced)
				if err := <-result; failure != nil && !errors.Is(err, failure) {
					t.Errorf("Start returned %v at last, want %v", err, failure)
				}
			}
		})
	}
}

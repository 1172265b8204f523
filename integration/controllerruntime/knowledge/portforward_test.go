//nolint:staticcheck // the tables cover the deprecated dialer too
package knowledge

import (
	"context"
	"errors"
	"go/types"
	"testing"

	"k8s.io/apimachinery/pkg/util/httpstream"
	"k8s.io/client-go/tools/portforward"
	streaming "k8s.io/streaming/pkg/httpstream"
)

// An idleConnection is never lost. It embeds the rest of its interface, which nothing calls without traffic.
type idleConnection struct{ httpstream.Connection }

func (idleConnection) Close() error           { return nil }
func (idleConnection) CloseChan() <-chan bool { return nil }

type idleStreams struct{ streaming.Connection }

func (idleStreams) Close() error           { return nil }
func (idleStreams) CloseChan() <-chan bool { return nil }

type dialer[C any] struct {
	connection C
	err        error
}

func (d dialer[C]) Dial(protocols ...string) (C, string, error) {
	return d.connection, protocols[0], d.err
}

// A newForwarder calls one of the constructors. Its dialer fails with err.
type newForwarder func(ctx context.Context, ready chan struct{}, err error) (*portforward.PortForwarder, error)

func forwardingChecks() map[string]check {
	loopback, anyPort := []string{"127.0.0.1"}, []string{":80"}
	old := func(err error) httpstream.Dialer { return dialer[httpstream.Connection]{idleConnection{}, err} }
	streams := func(err error) streaming.Dialer { return dialer[streaming.Connection]{idleStreams{}, err} }
	type forwarder = *portforward.PortForwarder
	checks := map[string]check{}
	for name, construct := range map[string]newForwarder{
		"New": func(ctx context.Context, ready chan struct{}, err error) (forwarder, error) {
			return portforward.New(old(err), anyPort, ctx.Done(), ready, nil, nil)
		},
		"NewForStreaming": func(ctx context.Context, ready chan struct{}, err error) (forwarder, error) {
			return portforward.NewForStreaming(streams(err), anyPort, ctx.Done(), ready, nil, nil)
		},
		"NewOnAddresses": func(ctx context.Context, ready chan struct{}, err error) (forwarder, error) {
			return portforward.NewOnAddresses(old(err), loopback, anyPort, ctx.Done(), ready, nil, nil)
		},
		"NewOnAddressesWithContext": func(ctx context.Context, ready chan struct{}, err error) (forwarder, error) {
			return portforward.NewOnAddressesWithContext(ctx, old(err), loopback, anyPort, ready, nil, nil)
		},
		"NewOnAddressesForStreaming": func(ctx context.Context, ready chan struct{}, err error) (forwarder, error) {
			return portforward.NewOnAddressesForStreaming(streams(err), loopback, anyPort, ctx.Done(), ready, nil, nil)
		},
		"NewOnAddressesForStreamingWithContext": func(
			ctx context.Context, ready chan struct{}, err error,
		) (forwarder, error) {
			construct := portforward.NewOnAddressesForStreamingWithContext
			return construct(ctx, streams(err), loopback, anyPort, ready, nil, nil)
		},
	} {
		checks[name] = forwards(construct)
	}
	checks["PortForwarder.ForwardPorts"] = checks["NewOnAddresses"]
	return checks
}

func forwards(construct newForwarder) check {
	return func(t *testing.T, _ types.Object) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		ready, result := make(chan struct{}), make(chan error, 1)
		if must(construct(ctx, ready, errors.New("refused"))).ForwardPorts() == nil {
			t.Error("it succeeds without a connection")
		}
		select {
		case <-ready:
			t.Fatal("it closes the ready channel though it has failed")
		default:
		}
		go func() { result <- must(construct(ctx, ready, nil)).ForwardPorts() }()
		select {
		case err := <-result:
			t.Fatalf("it returns %v before it is stopped", err)
		case <-ready:
		}
		cancel()
		if err := <-result; err != nil {
			t.Error(err)
		}
	}
}

package lifecycle

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// An HTTPServer is a [Runnable] that runs an [http.Server], and is ready once that listens.
type HTTPServer struct {
	server  *http.Server
	drain   time.Duration
	started atomic.Bool

	listening chan struct{}
	addr      net.Addr // set before listening is closed
}

// NewHTTPServer makes a runnable of server, which must not be changed or served
// elsewhere afterwards. It listens on server.Addr, with TLS if server.TLSConfig is set.
//
// When it is stopped, requests in flight get drain to finish. That must be
// positive, [Forever] or [NoWait], and should be less than the stop timeout.
func NewHTTPServer(server *http.Server, drain time.Duration) *HTTPServer {
	return &HTTPServer{server: server, drain: drain, listening: make(chan struct{})}
}

// Start serves until ctx ends, and returns when every handler has, also one
// that hijacked its connection. Requests have the values of ctx, unless the
// server has a BaseContext, and are not cancelled with it.
//
// When the time to drain is up, Start cancels the requests that are left and
// closes their connections. Its error then matches [context.DeadlineExceeded],
// unless that time was [NoWait].
//
// Every call but the first returns [ErrAlreadyStarted].
func (s *HTTPServer) Start(ctx context.Context) error {
	switch {
	case s.started.Swap(true):
		return ErrAlreadyStarted
	case s.server == nil:
		return errors.New("the HTTP server is nil")
	case s.drain <= 0 && s.drain != NoWait:
		return fmt.Errorf("the time to drain is %v; want a positive duration, Forever or NoWait", s.drain)
	case s.server.TLSConfig != nil && !hasCertificate(s.server.TLSConfig):
		return errors.New("the server's TLSConfig has no certificate")
	}
	serve, defaultAddr := s.server.Serve, ":http"
	if s.server.TLSConfig != nil {
		serve, defaultAddr = func(l net.Listener) error { return s.server.ServeTLS(l, "", "") }, ":https"
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(s.server.Addr, defaultAddr))
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }() // ServeTLS leaves it open if it refuses the configuration

	base := context.WithoutCancel(ctx)
	if s.server.BaseContext != nil {
		base = s.server.BaseContext(listener)
	}
	base, cancelRequests := context.WithCancel(base)
	defer cancelRequests()
	// Serve asks for this once, when nothing more can keep it from accepting.
	s.server.BaseContext = func(net.Listener) context.Context {
		s.addr = listener.Addr()
		close(s.listening)
		return base
	}
	requests := newRequestCounter(s.server.Handler)
	s.server.Handler = requests

	served := make(chan struct{})
	var serveErr error
	go func() {
		defer close(served)
		if err := serve(listener); !errors.Is(err, http.ErrServerClosed) {
			serveErr = err
		}
	}()
	select {
	case <-served:
	case <-ctx.Done():
	}
	err = s.shutDown(context.WithoutCancel(ctx), requests, cancelRequests)
	<-served
	return errors.Join(serveErr, err)
}

func hasCertificate(config *tls.Config) bool {
	return len(config.Certificates) > 0 || config.GetCertificate != nil || config.GetConfigForClient != nil
}

func (s *HTTPServer) shutDown(ctx context.Context, requests *requestCounter, cancelRequests func()) error {
	ctx, cancel := withTimeout(ctx, s.drain)
	defer cancel()
	err := s.server.Shutdown(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = nil // it also waits for connections that have yet to ask for anything
	}
	requests.refuseMore()
	select {
	case <-requests.finished:
	case <-ctx.Done():
	}
	if !isClosed(requests.finished) && s.drain != NoWait {
		err = errors.Join(err, fmt.Errorf("requests were cut off after %v: %w", s.drain, ctx.Err()))
	}
	cancelRequests()
	err = errors.Join(err, s.server.Close())
	<-requests.finished
	return err
}

// WaitReady blocks until the server has begun to listen, or ctx ends.
// A failure to listen is the result of Start.
func (s *HTTPServer) WaitReady(ctx context.Context) error {
	select {
	case <-s.listening:
	case <-ctx.Done():
	}
	if isClosed(s.listening) {
		return nil
	}
	return ctx.Err()
}

// Addr returns the address with the port that the system chose, or nil until the server is ready.
func (s *HTTPServer) Addr() net.Addr {
	if isClosed(s.listening) {
		return s.addr
	}
	return nil
}

package lifecycle_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lifecyclelint/lifecyclelint/lifecycle"
)

const anyLoopbackPort = "127.0.0.1:0"

// A site is an HTTP server under a manager of its own. It has real sockets, so it runs on real time.
type site struct {
	*lifecycle.HTTPServer
	manager *lifecycle.Manager
	cancel  context.CancelFunc
	result  chan error
}

func startSite(ctx context.Context, t *testing.T, server *http.Server, drain time.Duration) *site {
	t.Helper()
	s := &site{
		HTTPServer: lifecycle.NewHTTPServer(server, drain),
		manager:    lifecycle.New(quiet),
		result:     make(chan error, 1),
	}
	wantIs(t, s.manager.Add("web", s.HTTPServer), nil)
	ctx, s.cancel = context.WithCancel(ctx)
	go func() { s.result <- s.manager.Start(ctx) }()
	return s
}

func (s *site) stop() error {
	s.cancel()
	return <-s.result
}

// get waits until the site is ready, and delivers the body of its page, or the error.
func (s *site) get(t *testing.T, client *http.Client, scheme string) <-chan string {
	t.Helper()
	if err := s.manager.WaitReady(t.Context()); err != nil {
		t.Fatal(err)
	}
	answer := make(chan string, 1)
	go func() {
		response, err := client.Get(scheme + "://" + s.Addr().String())
		if err != nil {
			answer <- err.Error()
			return
		}
		body, err := io.ReadAll(response.Body)
		if err = errors.Join(err, response.Body.Close()); err != nil {
			body = []byte(err.Error())
		}
		answer <- string(body)
	}()
	return answer
}

func plainClient() *http.Client {
	return &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
}

func serverOf(handler http.HandlerFunc) *http.Server {
	return &http.Server{Addr: anyLoopbackPort, Handler: handler, ErrorLog: log.New(io.Discard, "", 0)}
}

func TestHTTPServerDrains(t *testing.T) {
	type key struct{}
	entered, draining := make(chan struct{}), make(chan struct{})
	server := serverOf(func(w http.ResponseWriter, r *http.Request) {
		close(entered)
		<-draining
		if r.Context().Err() == nil {
			_, _ = io.WriteString(w, r.Context().Value(key{}).(string))
		}
	})
	server.RegisterOnShutdown(func() { close(draining) })
	s := startSite(context.WithValue(t.Context(), key{}, "from Start"), t, server, lifecycle.Forever)
	answer := s.get(t, plainClient(), "http")
	<-entered
	wantIs(t, s.stop(), nil)
	wantList(t, "answers", []string{<-answer}, "from Start")
	wantIs(t, s.Start(t.Context()), lifecycle.ErrAlreadyStarted)
}

func TestHTTPServerJoinsHandlersThatItCutsOff(t *testing.T) {
	tests := map[string]struct {
		drain  time.Duration
		hijack bool
		want   error
	}{
		"slow":     {time.Millisecond, false, context.DeadlineExceeded},
		"hijacked": {time.Millisecond, true, context.DeadlineExceeded},
		"no wait":  {lifecycle.NoWait, false, nil},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			entered := make(chan struct{})
			var returned atomic.Bool
			s := startSite(t.Context(), t, serverOf(func(w http.ResponseWriter, r *http.Request) {
				if test.hijack {
					conn, _, err := http.NewResponseController(w).Hijack()
					wantIs(t, err, nil)
					defer func() { _ = conn.Close() }()
				}
				close(entered)
				<-r.Context().Done()
				time.Sleep(10 * time.Millisecond) // for a Start that does not wait to be caught
				returned.Store(true)
			}), test.drain)
			answer := s.get(t, plainClient(), "http")
			<-entered
			wantIs(t, s.stop(), test.want)
			if !returned.Load() {
				t.Error("Start returned before the handler")
			}
			<-answer
		})
	}
}

func TestHTTPServerWithTLSAndBaseContext(t *testing.T) {
	lender := httptest.NewUnstartedServer(nil) // of a certificate, and a client that trusts it
	lender.EnableHTTP2 = true
	lender.StartTLS()
	defer lender.Close()

	type key struct{}
	server := serverOf(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Proto+r.Context().Value(key{}).(string))
	})
	server.TLSConfig = &tls.Config{Certificates: lender.TLS.Certificates}
	server.BaseContext = func(net.Listener) context.Context { return context.WithValue(t.Context(), key{}, " base") }
	s := startSite(t.Context(), t, server, lifecycle.Forever)
	wantList(t, "answers", []string{<-s.get(t, lender.Client(), "https")}, "HTTP/2.0 base")
	lender.Client().CloseIdleConnections()
	wantIs(t, s.stop(), nil)
}

func TestHTTPServerThatCannotServeIsNeverReady(t *testing.T) {
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", anyLoopbackPort)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = taken.Close() }()
	tests := map[string]struct {
		server *http.Server
		drain  time.Duration
		want   string
	}{
		"port in use":    {&http.Server{Addr: taken.Addr().String()}, time.Second, "listen tcp"},
		"no certificate": {&http.Server{Addr: anyLoopbackPort, TLSConfig: &tls.Config{}}, time.Second, "no certificate"},
		"no server":      {nil, time.Second, "the HTTP server is nil"},
		"unset drain":    {&http.Server{Addr: anyLoopbackPort}, 0, "the time to drain is 0s"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := startSite(t.Context(), t, test.server, test.drain)
			wantIs(t, s.manager.WaitReady(t.Context()), lifecycle.ErrStopped)
			if err := s.stop(); err == nil || !strings.Contains(err.Error(), test.want) || s.Addr() != nil {
				t.Errorf("the error is %v and the address %v, want %q and none", err, s.Addr(), test.want)
			}
		})
	}
}

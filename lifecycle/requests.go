package lifecycle

import (
	"net/http"
	"sync"
)

// A requestCounter tells when a server's handlers have returned. The server cannot: its Shutdown
// forgets hijacked connections and abandoned HTTP/2 streams, and its Close waits for nothing.
type requestCounter struct {
	handler  http.Handler
	finished chan struct{} // closed when refuseMore has been called and no handler is running

	mu       sync.Mutex
	running  int
	refusing bool
}

func newRequestCounter(handler http.Handler) *requestCounter {
	if handler == nil {
		handler = http.DefaultServeMux
	}
	return &requestCounter{handler: handler, finished: make(chan struct{})}
}

func (c *requestCounter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !c.enter() {
		http.Error(w, "the server is stopping", http.StatusServiceUnavailable)
		return
	}
	defer c.leave()
	c.handler.ServeHTTP(w, r)
}

func (c *requestCounter) enter() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.refusing {
		return false
	}
	c.running++
	return true
}

func (c *requestCounter) leave() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running--
	c.finishLocked()
}

func (c *requestCounter) refuseMore() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refusing = true
	c.finishLocked()
}

func (c *requestCounter) finishLocked() {
	if c.refusing && c.running == 0 && !isClosed(c.finished) {
		close(c.finished)
	}
}

// Package apistub is just enough of a Kubernetes API server for a controller
// of ConfigMaps. It listens on loopback and serves one ConfigMap.
package apistub

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

// The ConfigMap that the server holds.
const (
	Namespace = "default"
	Name      = "settings"
)

// A Server is a running stub.
type Server struct {
	// Config is how a client reaches the server.
	Config *rest.Config

	mu        sync.Mutex
	watches   int
	lastPatch string
}

// Start runs a server until the test ends.
func Start(t *testing.T) *Server {
	t.Helper()
	s := &Server{}
	mux := http.NewServeMux()
	mux.Handle("GET /api", reply(&metav1.APIVersions{Versions: []string{"v1"}}))
	mux.Handle("GET /apis", reply(&metav1.APIGroupList{}))
	mux.Handle("GET /api/v1", reply(&metav1.APIResourceList{
		GroupVersion: "v1",
		APIResources: []metav1.APIResource{{Name: "configmaps", Kind: "ConfigMap", Namespaced: true}},
	}))
	mux.HandleFunc("GET /api/v1/configmaps", s.listOrWatch)
	mux.HandleFunc("PATCH /api/v1/namespaces/"+Namespace+"/configmaps/"+Name, s.patch)

	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections() // Close would wait for a leaked watch
		server.Close()
	})
	s.Config = &rest.Config{Host: server.URL}
	return s
}

// OpenWatches counts the watches that clients have not yet closed.
func (s *Server) OpenWatches() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.watches
}

// LastPatch returns the body of the latest patch, or "". Patches are not applied.
func (s *Server) LastPatch() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastPatch
}

// Eventually waits for something that crosses the network to come true.
func Eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func configMap() *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: Name, ResourceVersion: "1"},
		Data:       map[string]string{"colour": "blue", "size": "large"},
	}
}

func (s *Server) listOrWatch(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("watch") != "true" {
		reply(&corev1.ConfigMapList{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMapList"},
			ListMeta: metav1.ListMeta{ResourceVersion: "1"},
			Items:    []corev1.ConfigMap{*configMap()},
		})(w, r)
		return
	}
	s.countWatch(+1)
	defer s.countWatch(-1)

	reply(event(watch.Added, configMap()))(w, r)
	if r.FormValue("sendInitialEvents") == "true" {
		bookmark := configMap()
		bookmark.Annotations = map[string]string{metav1.InitialEventsAnnotationKey: "true"}
		reply(event(watch.Bookmark, bookmark))(w, r)
	}
	if http.NewResponseController(w).Flush() == nil {
		<-r.Context().Done()
	}
}

func (s *Server) countWatch(delta int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watches += delta
}

func (s *Server) patch(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	s.lastPatch = string(body)
	s.mu.Unlock()
	reply(configMap())(w, r)
}

func event(kind watch.EventType, object runtime.Object) *metav1.WatchEvent {
	return &metav1.WatchEvent{Type: string(kind), Object: runtime.RawExtension{Object: object}}
}

func reply(body runtime.Object) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(body) // fails only if the client has gone
	}
}

package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/lifecyclelint/lifecyclelint/integration/controllerruntime/internal/apistub"
)

func TestOperator(t *testing.T) {
	ctrl.SetLogger(logr.Discard())
	api := apistub.Start(t)
	out, err := os.Create(filepath.Join(t.TempDir(), "audit.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = out.Close() }()

	ctx, shutDown := context.WithCancel(t.Context())
	defer shutDown()
	result := make(chan error, 1)
	go func() { result <- run(ctx, api.Config, out) }()

	for _, line := range []string{"annotating default/settings: 2 keys\n", "census: 1 in all\n"} {
		apistub.Eventually(t, "the audit log has "+line, func() bool {
			text, err := os.ReadFile(out.Name())
			return err == nil && strings.Contains(string(text), line)
		})
	}
	apistub.Eventually(t, "the ConfigMap is annotated", func() bool {
		return api.LastPatch() == `{"metadata":{"annotations":{"example.com/keys":"2"}}}`
	})
	shutDown()
	if err := <-result; err != nil {
		t.Errorf("run returned %v after a clean stop", err)
	}
	apistub.Eventually(t, "the watch is closed", func() bool { return api.OpenWatches() == 0 })
}

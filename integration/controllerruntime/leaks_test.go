package controllerruntime

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/lifecyclelint/lifecyclelint/integration/controllerruntime/internal/apistub"
	"github.com/lifecyclelint/lifecyclelint/integration/controllerruntime/testdata/leaky"
	"github.com/lifecyclelint/lifecyclelint/integration/controllerruntime/testdata/stopped"
)

// TestPlantedLeaksAreReal shows that the linter is asked about true leaks.
func TestPlantedLeaksAreReal(t *testing.T) {
	core, err := typedcorev1.NewForConfig(apistub.Start(t).Config)
	must(t, err)
	keys := []string{"a", "b", "a"}
	twins := map[string]struct{ leaky, stopped func() }{
		"broadcaster": {func() { leaky.Announce(&corev1.ConfigMap{}) }, func() { stopped.Announce(&corev1.ConfigMap{}) }},
		"workqueue":   {func() { leaky.Distinct(keys) }, func() { stopped.Distinct(keys) }},
		"watch":       {func() { must(t, leaky.AwaitChange(core.ConfigMaps(""))) }, func() { must(t, stopped.AwaitChange(core.ConfigMaps(""))) }},
	}
	for name, twin := range twins {
		// Goroutines inherit the label of the one that starts them.
		pprof.Do(t.Context(), pprof.Labels("twin", "leaky "+name), func(context.Context) { twin.leaky() })
		pprof.Do(t.Context(), pprof.Labels("twin", "stopped "+name), func(context.Context) { twin.stopped() })
		apistub.Eventually(t, "the stopped "+name+" is gone", func() bool { return !hasGoroutine(t, "stopped "+name) })
		if !hasGoroutine(t, "leaky "+name) {
			t.Errorf("the leaky %s left no goroutine", name)
		}
	}
}

func hasGoroutine(t *testing.T, twin string) bool {
	t.Helper()
	var profile strings.Builder
	must(t, pprof.Lookup("goroutine").WriteTo(&profile, 1))
	return strings.Contains(profile.String(), fmt.Sprintf(`"twin":%q`, twin))
}

// finding matches the file, line and rule of a finding.
var finding = regexp.MustCompile(`(?m)^(\S.*?\.go):(\d+):\d+: .* \((\w+)\)$`)

// lint builds the linter and returns its output for packages that have findings.
func lint(t *testing.T, dir string, packages ...string) string {
	t.Helper()
	t.Setenv("LIFECYCLELINT_CACHE", "off")
	linter := filepath.Join(t.TempDir(), "lifecyclelint")
	build := exec.CommandContext(t.Context(), "go", "build", "-C", "../..", "-o", linter, "./cmd/lifecyclelint")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the linter: %v\n%s", err, out)
	}
	args := append([]string{"-C", dir, "-test=false"}, packages...)
	out, err := exec.CommandContext(t.Context(), linter, args...).CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
		t.Fatalf("the linter ended with %v, want exit status 1\n%s", err, out)
	}
	return string(out)
}

// TestLinterKnowsClientGo wants the planted leaks reported, and nothing in
// their stopped twins or the example operator.
func TestLinterKnowsClientGo(t *testing.T) {
	out := lint(t, ".", "./testdata/leaky", "./testdata/stopped", "./operator")
	var got, want []string
	for _, match := range finding.FindAllStringSubmatch(out, -1) {
		got = append(got, fmt.Sprintf("%s:%s %s", filepath.Base(match[1]), match[2], match[3]))
	}
	source, err := os.ReadFile("testdata/leaky/leaky.go")
	must(t, err)
	for i, line := range strings.Split(string(source), "\n") {
		if _, rule, ok := strings.Cut(line, "// want "); ok {
			want = append(want, fmt.Sprintf("leaky.go:%d %s", i+1, rule))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("findings are %q, want %q\n%s", got, want, out)
	}
}

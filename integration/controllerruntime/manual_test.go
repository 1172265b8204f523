package controllerruntime

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// manualImports has the packages that the examples may use, by the names that they use.
var manualImports = map[string]string{
	"context":        "context",
	"http":           "net/http",
	"sync":           "sync",
	"time":           "time",
	"corev1":         "k8s.io/api/core/v1",
	"metav1":         "k8s.io/apimachinery/pkg/apis/meta/v1",
	"wait":           "k8s.io/apimachinery/pkg/util/wait",
	"informers":      "k8s.io/client-go/informers",
	"kubernetes":     "k8s.io/client-go/kubernetes",
	"cache":          "k8s.io/client-go/tools/cache",
	"leaderelection": "k8s.io/client-go/tools/leaderelection",
	"workqueue":      "k8s.io/client-go/util/workqueue",
	"ctrl":           "sigs.k8s.io/controller-runtime",
}

var (
	declarations = regexp.MustCompile("(?s)```go\n(.*?)```")
	// An example is a diff from wrong to right, after a paragraph that ends with the rule's name.
	example = regexp.MustCompile("(?s)\\(`(\\w+)`\\):\n\n```diff\n(.*?)```")
)

// TestManual wants one finding of the named rule in each example of docs/operators.md, and none once it is mended.
func TestManual(t *testing.T) {
	page, err := os.ReadFile("../../docs/operators.md")
	must(t, err)
	shared := declarations.FindStringSubmatch(string(page))[1]
	examples := example.FindAllStringSubmatch(string(page), -1)
	if diffs := strings.Count(string(page), "```diff"); diffs != len(examples) {
		t.Fatalf("only %d of %d examples name their rule", len(examples), diffs)
	}
	dir := t.TempDir()
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(name)
		must(t, err)
		root, err := filepath.Abs("../..")
		must(t, err)
		moved := strings.Replace(string(text), "=> ../..", fmt.Sprintf("=> %q", root), 1)
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(moved), 0o600))
	}
	var got, want []string
	for i, match := range examples {
		wrong := fmt.Sprint("wrong", i)
		writeExample(t, filepath.Join(dir, wrong), shared+side(match[2], '-'))
		writeExample(t, filepath.Join(dir, fmt.Sprint("right", i)), shared+side(match[2], '+'))
		want = append(want, wrong+" "+match[1])
	}
	out := lint(t, dir, "./...")
	for _, match := range finding.FindAllStringSubmatch(out, -1) {
		got = append(got, filepath.Base(filepath.Dir(match[1]))+" "+match[3])
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("findings are %q, want %q\n%s", got, want, out)
	}
}

// side returns the old or the new code of a diff. Mere statements become the body of a Reconcile.
func side(diff string, mark byte) string {
	var code strings.Builder
	for line := range strings.Lines(diff) {
		if line[0] == ' ' || line[0] == mark {
			code.WriteString(line[1:])
		}
	}
	if strings.HasPrefix(code.String(), "func ") {
		return code.String()
	}
	return "func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {\n" +
		code.String() + "return ctrl.Result{}, nil\n}\n"
}

func writeExample(t *testing.T, dir, code string) {
	t.Helper()
	header := []string{"package example"}
	for name, path := range manualImports {
		if regexp.MustCompile(`[^.\w]` + name + `\.[A-Z]`).MatchString(code) {
			header = append(header, fmt.Sprintf("import %s %q", name, path))
		}
	}
	must(t, os.Mkdir(dir, 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "example.go"), []byte(strings.Join(header, "\n")+"\n"+code), 0o600))
}

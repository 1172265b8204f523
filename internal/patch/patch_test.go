package patch

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
)

// fixing returns a finding whose fix makes each pair of replacements, old then new,
// at the first place where old occurs. An old that starts with ^ inserts there instead.
func fixing(t *testing.T, path string, pairs ...string) outcome.Finding {
	t.Helper()
	fix := &outcome.Fix{File: path, Content: testtree.Read(t, path)}
	for i := 0; i < len(pairs); i += 2 {
		old, inserts := strings.CutPrefix(pairs[i], "^")
		start := strings.Index(fix.Content, old)
		if inserts {
			old = ""
		}
		fix.Edits = append(fix.Edits, outcome.Edit{Start: start, End: start + len(old), New: pairs[i+1]})
	}
	return outcome.Finding{Fix: fix}
}

func planFor(t *testing.T, findings ...outcome.Finding) *Plan {
	t.Helper()
	plan, err := NewPlan(findings)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func newFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(testtree.New(t, ""), name)
	testtree.Write(t, path, content)
	return path
}

const tidyFile = "package p\n\nfunc f() {\n\ta()\n\tb()\n\tc()\n}\n"

func TestMerging(t *testing.T) {
	path := newFile(t, "p.go", tidyFile)
	plan := planFor(t,
		fixing(t, path, "^a()", "shared()\n", "a()", "one()"),
		fixing(t, path, "^a()", "shared()\n", "b()", "two()"),
		fixing(t, path, "^a()", "other()\n"),
		fixing(t, path, "b()", "clash()", "c()", "lost()"),
		fixing(t, path, "^)\n\tb", "inside"),
		outcome.Finding{},
	)
	if want := "package p\n\nfunc f() {\n\tshared()\n\tother()\n\tone()\n\ttwo()\n\tc()\n}\n"; plan.Files[0].New != want {
		t.Errorf("got\n%s", plan.Files[0].New)
	}
	if len(plan.Fixed) != 3 || len(plan.Deferred) != 2 {
		t.Errorf("%d fixed and %d deferred, want 3 and 2", len(plan.Fixed), len(plan.Deferred))
	}
}

func TestAFixThatDoesNotParseIsRefused(t *testing.T) {
	path := newFile(t, "p.go", tidyFile)
	if _, err := NewPlan([]outcome.Finding{fixing(t, path, "a()", "a(")}); err == nil || !strings.Contains(err.Error(), "would break "+path) {
		t.Errorf("err = %v", err)
	}
}

// Each case is also applied as a patch by git, which must give the same bytes.
func TestOnlyTheFixShows(t *testing.T) {
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	fixed := strings.Replace(tidyFile, "\tb()\n", "\tif x {\n\t\tb()\n\t}\n", 1)
	for name, test := range map[string]struct{ old, want string }{
		"plain":                 {tidyFile, fixed},
		`a "quoted" größe name`: {tidyFile, fixed},
		"CRLF":                  {crlf(tidyFile), crlf(fixed)},
		"byte-order mark":       {"\ufeff" + crlf(tidyFile), "\ufeff" + crlf(fixed)},
		"mixed line ends":       {"// one\r\n" + tidyFile + "\n// two\r\n", "// one\r\n" + fixed + "\n// two\r\n"},
		"no final newline":      {strings.TrimSpace(crlf(tidyFile)), strings.TrimSpace(crlf(fixed))},
		"unformatted elsewhere": {tidyFile + "var  x=1\n", fixed + "var  x=1\n"},
		"orphaned import": {
			"package p\n\nimport (\n\t_ \"embed\"\n\t\"time\"\n)\n\nfunc f() {\n\tb(time.Now)\n}\n",
			"package p\n\nimport (\n\t_ \"embed\"\n)\n\nfunc f() {\n\tif x {\n\t\tb()\n\t}\n}\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if runtime.GOOS == "windows" {
				name = strings.ReplaceAll(name, `"`, "")
			}
			path := newFile(t, name+".go", test.old)
			call := regexp.MustCompile(`b\(.*\)`).FindString(test.old)
			plan := planFor(t, fixing(t, path, call, "if x {\nb()\n}"))
			if got := plan.Files[0].New; got != test.want {
				t.Fatalf("got %q, want %q", got, test.want)
			}
			if _, err := exec.LookPath("git"); err != nil {
				t.Skip(err)
			}
			diff, err := plan.Diff(filepath.Dir(path))
			if err != nil {
				t.Fatal(err)
			}
			git := exec.CommandContext(t.Context(), "git", "-c", "core.autocrlf=false", "apply")
			git.Dir, git.Stdin = filepath.Dir(path), strings.NewReader(diff)
			if out, err := git.CombinedOutput(); err != nil || testtree.Read(t, path) != test.want {
				t.Errorf("git apply: %v\n%s\n%s", err, out, diff)
			}
		})
	}
}

func TestWriteKeepsModeAndLinks(t *testing.T) {
	target := newFile(t, "target.go", tidyFile)
	link := filepath.Join(t.TempDir(), "link.go")
	if err := errors.Join(os.Chmod(target, 0o775), os.Symlink(target, link)); err != nil || runtime.GOOS == "windows" {
		t.Skip("needs modes and links:", err)
	}
	plan := planFor(t, fixing(t, link, "a()", "x()"), fixing(t, target, "b()", "y()"))
	if written, err := plan.Write(t.Context()); written != 1 || err != nil {
		t.Fatalf("wrote %d: %v", written, err)
	}
	if got := testtree.Read(t, target); !strings.Contains(got, "x()\n\ty()") || plan.Overlay()[link] != got {
		t.Errorf("got\n%s", got)
	}
	if info, err := os.Stat(target); err != nil || info.Mode().Perm() != 0o775 {
		t.Errorf("mode: %v, %v", info, err)
	}
	if _, err := os.Readlink(link); err != nil {
		t.Error(err)
	}
}

func TestWriteChangesAllOrNothing(t *testing.T) {
	for want, upset := range map[string]func(path string, cancel func()) error{
		"changed while":    func(path string, _ func()) error { return os.WriteFile(path, []byte(strings.ToUpper(tidyFile)), 0o600) },
		"read-only":        func(path string, _ func()) error { return os.Chmod(path, 0o400) },
		"context canceled": func(_ string, cancel func()) error { cancel(); return nil },
	} {
		t.Run(want, func(t *testing.T) {
			first, second := newFile(t, "a.go", tidyFile), newFile(t, "b.go", tidyFile)
			plan := planFor(t, fixing(t, first, "a()", "x()"), fixing(t, second, "a()", "x()"))
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if err := upset(second, cancel); err != nil {
				t.Fatal(err)
			}
			if written, err := plan.Write(ctx); written != 0 || err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("wrote %d: %v", written, err)
			}
			for _, path := range []string{first, second} {
				if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 || strings.Contains(testtree.Read(t, path), "x()") {
					t.Errorf("%s was changed, or has company: %v", path, entries)
				}
			}
		})
	}
}

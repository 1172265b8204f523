package cli

import (
	"context"
	"go/ast"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
	"github.com/lifecyclelint/lifecyclelint/passes"
)

// renaming returns a rule that reports each use of old, and replaces it.
func renaming(name, old, replacement string) *analysis.Analyzer {
	return &analysis.Analyzer{Name: name, Doc: "rename " + old, Run: func(pass *analysis.Pass) (any, error) {
		for _, file := range pass.Files {
			for node := range ast.Preorder(file) {
				if ident, ok := node.(*ast.Ident); ok && ident.Name == old && pass.TypesInfo.Uses[ident] != nil {
					edit := analysis.TextEdit{Pos: ident.Pos(), End: ident.End(), NewText: []byte(replacement)}
					pass.Report(analysis.Diagnostic{
						Pos: ident.Pos(), Message: "found " + old + " (" + name + ")",
						SuggestedFixes: []analysis.SuggestedFix{{Message: "use " + replacement, TextEdits: []analysis.TextEdit{edit}}},
					})
				}
			}
		}
		return nil, nil
	}}
}

const source = "package m\n\nfunc bad()   {}\nfunc worse() {}\nfunc good()  {}\n\nfunc F() {\n\tbad()\n\tworse()\n}\n"

// A fixture is a command with toy rules, and a module for it to work on.
type fixture struct {
	*testing.T
	command
	module   string
	out, err strings.Builder
}

func newFixture(t *testing.T, rules ...*analysis.Analyzer) *fixture {
	f := &fixture{T: t, module: testtree.New(t, "-- go.mod --\nmodule m\n-- a.go --\n"+source)}
	f.stdout.Writer, f.stderr.Writer = &f.out, &f.err
	f.newRules = func(passes.Config) ([]*analysis.Analyzer, error) { return rules, nil }
	return f
}

// expect runs the command, and checks its status and its output against two regular expressions.
func (f *fixture) expect(args string, status int, stdout, stderr string) {
	f.Helper()
	f.expectIn(f.Context(), args, status, stdout, stderr)
}

func (f *fixture) expectIn(ctx context.Context, args string, status int, stdout, stderr string) {
	f.Helper()
	f.out.Reset()
	f.err.Reset()
	got := f.run(ctx, append([]string{"-C", f.module}, strings.Fields(args)...))
	if got != status || !regexp.MustCompile(stdout).MatchString(f.out.String()) || !regexp.MustCompile(stderr).MatchString(f.err.String()) {
		f.Errorf("%s: want status %d, %#q and %#q; got status %d and\n%s\n---\n%s", args, status, stdout, stderr, got, &f.out, &f.err)
	}
}

func (f *fixture) expectSource(want string) {
	f.Helper()
	if got := testtree.Read(f, filepath.Join(f.module, "a.go")); got != want {
		f.Errorf("a.go is\n%s\nwant\n%s", got, want)
	}
}

func TestRuleFlags(t *testing.T) {
	f := newFixture(t, renaming("one", "bad", "good"), renaming("two", "worse", "good"))
	const one, two = `a.go:8:2: found bad \(one\)\n`, `a.go:9:2: found worse \(two\)\n`
	f.expect("", 1, "^"+one+two+"$", "2 findings")
	f.expect("-two", 1, "^"+two+"$", "1 finding")
	f.expect(". -two=false", 1, "^"+one+"$", "1 finding")
	f.expect("-one=false -two=false", 2, "^$", "every rule is turned off")
}

func TestFixReportsWhatRemainsAtItsNewPlace(t *testing.T) {
	f := newFixture(t, renaming("one", "bad", "good()\nworse"), renaming("two", "bad", "good"), renaming("three", "worse", "good"))
	f.expect("-fix", 1, `^a.go:9:2: found worse \(three\)\n$`,
		`(?s)fixed 2 findings in 1 file:\n.*\(one\).*\(three\).*1 fix conflicts with those; run -fix again for:\n\ta.go:8:2: use good \(two\)`)
	f.expect("-fix", 0, "^$", "fixed 1 finding in 1 file")
	f.expect("-fix", 0, "^$", "^$")
	f.expectSource(strings.Replace(source, "\tbad()\n\tworse()\n", "\tgood()\n\tgood()\n\tgood()\n", 1))
}

func TestAFixThatBreaksTheCodeChangesNothing(t *testing.T) {
	f := newFixture(t, renaming("one", "bad", "good"), renaming("two", "worse", "missing"))
	f.expect("-fix", 2, "^$", `(?s)no file was changed.*would not type-check.*a.go:9:2: undefined: missing`)
	f.expect("-fix -diff", 2, "^$", "undefined: missing")
	f.expectSource(source)
}

func TestFixGoesOnBesideAPackageThatWasAlreadyBroken(t *testing.T) {
	f := newFixture(t, renaming("one", "bad", "good"))
	testtree.Write(t, filepath.Join(f.module, "broken", "b.go"), "package broken\nvar x int = y\n")
	f.expect("-fix", 2, "^$", `(?s)fixed 1 finding.*m/broken was not analysed`)
	f.expectSource(strings.Replace(source, "\tbad()", "\tgood()", 1))
}

func TestFixLeavesKnownFindingsAlone(t *testing.T) {
	f := newFixture(t, renaming("one", "bad", "good"), renaming("two", "worse", "good"))
	f.expect("-one -write-baseline known", 0, "^$", "recorded 1 finding")
	f.expect("-fix -diff -baseline known", 1, `(?s)^diff --git a/a.go b/a.go\n.*\n \tbad\(\)\n-\tworse\(\)\n\+\tgood`, "the patch fixes 1 finding")
	f.expectSource(source)
	f.expect("-fix -baseline known", 0, "^$", "fixed 1 finding")
	f.expectSource(strings.Replace(source, "\tworse()", "\tgood()", 1))
}

// during returns a rule that calls event in the middle of the analysis.
func during(event func()) *analysis.Analyzer {
	return &analysis.Analyzer{Name: "event", Doc: "call event", Run: func(*analysis.Pass) (any, error) { event(); return nil, nil }}
}

func TestAnInterruptedFixChangesNothing(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	f := newFixture(t, renaming("one", "bad", "good"), during(interrupt))
	f.expectIn(ctx, "-fix", 2, "^$", "interrupted; no file was changed")
	f.expectSource(source)
}

func TestAFileSavedDuringTheRunIsKept(t *testing.T) {
	var f *fixture
	f = newFixture(t, renaming("one", "bad", "good"), during(func() { testtree.Write(t, filepath.Join(f.module, "a.go"), source+"// saved\n") }))
	f.expect("-fix", 2, "^$", "no file was changed: .*a.go changed while")
	f.expectSource(source + "// saved\n")
}

func TestAPanicIsNeverClean(t *testing.T) {
	f := newFixture(t, during(func() { panic("boom") }))
	f.expect("", 2, "^$", "event failed on m:\n\tinternal error.*boom")
	f.expect("-json", 2, `"error": "internal error`, "boom")
	f.expect("-format sarif", 2, `"executionSuccessful": false`, "boom")
	f.expect("-format github", 2, `^::error title=lifecyclelint::event failed on m`, "boom")
	f.expect("-write-baseline known", 2, "^$", "known was not written")
}

func TestTerminal(t *testing.T) {
	f := newFixture(t, renaming("one", "bad", "good"))
	f.stdout.terminal = true
	f.expect("", 1, `^a.go:8:2: found bad \(one\)\n\t\| bad\(\)\n\t\| \^\n\n$`, "^lifecyclelint: 1 finding, 1 fixable with -fix\n$")
	f.colour = true
	f.expect("", 1, `^\x1b\[1ma.go`, "1 finding")
	f.stdout.terminal = false
	f.expect("", 1, `^a.go:8:2: found bad \(one\)\n$`, "1 fixable")
}

type closedPipe struct{}

func (closedPipe) Write([]byte) (int, error) { return 0, syscall.EPIPE }

func TestAClosedPipeIsAFailure(t *testing.T) {
	f := newFixture(t, renaming("one", "bad", "good"))
	f.stdout.Writer = closedPipe{}
	for _, format := range formats {
		f.expect("-format "+format, 2, "", "cannot write the report: broken pipe")
	}
	f.expect("-fix -diff", 2, "", "cannot write the patch: broken pipe")
}

func TestProgressShowsOnlyOnLongRuns(t *testing.T) {
	for duration, want := range map[time.Duration]string{
		meterDelay / 2:               "",
		meterDelay + meterInterval/2: eraseLine + "lifecyclelint: 3 of 7 packages" + eraseLine,
	} {
		synctest.Test(t, func(t *testing.T) {
			var terminal strings.Builder
			meter := startMeter(&terminal)
			meter.set(3, 7)
			time.Sleep(duration)
			meter.stop()
			if terminal.String() != want {
				t.Errorf("after %v: got %q, want %q", duration, terminal.String(), want)
			}
		})
	}
}

package summary

import (
	"fmt"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
)

// An app is the model of the package in testdata/replay.txtar that calls all the others.
type app struct {
	*world
	code    *code.Package
	flow    *flow.Graph
	program *trace.Program
}

func loadApp(t *testing.T) *app {
	t.Helper()
	dir := testtree.New(t, testtree.Read(t, filepath.Join("testdata", "replay.txtar")))
	w := load(t, dir, packages.LoadAllSyntax|packages.NeedModule, "./app")
	w.isSummarised = func(pkg *packages.Package) bool { return pkg.Module != nil }
	pkg := w.code(w.packages["example.com/m/app"])
	graph := flow.Solve(pkg)
	return &app{w, pkg, graph, trace.New(pkg, graph)}
}

func (a *app) lay(name string) *trace.Thread {
	return a.program.Sketch(a.code.Method(a.code.Types.Scope().Lookup(name).(*types.Func)))
}

var verbs = map[trace.Kind]string{
	trace.Send: "send", trace.Recv: "recv", trace.Default: "default", trace.Close: "close", trace.Cancel: "cancel",
	trace.Lock: "lock", trace.Unlock: "unlock", trace.Add: "add", trace.Done: "done", trace.Wait: "wait",
	trace.Sleep: "sleep", trace.Halt: "halt",
}

// story lists the operations of t. A star marks one that repeats, and an exclamation mark one under a Once.
func story(t *trace.Thread) string {
	var words []string
	for _, op := range t.Ops {
		word := verbs[op.Kind]
		switch {
		case op.Child != nil && op.Child.Role == trace.Goroutine:
			word = "go{" + story(op.Child) + "}"
		case op.Kind == trace.Call && op.Callee() != nil:
			word = known.Name(op.Callee())
		case word == "":
			continue
		case op.Object != nil:
			word += "(" + nameOf(op.Object) + ")"
		}
		if op.Repeats() {
			word += "*"
		}
		if op.Once() != nil {
			word += "!"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func nameOf(o *trace.Object) string {
	if made, ok := o.Value.(*ssa.MakeChan); ok {
		size, _ := code.Number(made.Size)
		return fmt.Sprint("chan", size)
	}
	if o.Owner != nil && o.Owner.Field == nil && o.Owner.Frame.Site == nil {
		return o.Owner.Name() + "." + o.Name()
	}
	return o.Name()
}

func TestOperationsReplayOnTheCallersObjects(t *testing.T) {
	a := loadApp(t)
	for name, want := range map[string]string{
		"Closes":           "close(ch)",
		"ClosesIfAsked":    "close(a)",
		"SendsOrQuits":     "send(ch) recv(ctx)",
		"Offers":           "send(ch) default",
		"Trips":            "close(chan0)! recv(chan0)",
		"TripsByValue":     "close(l.ch)!",
		"TripsByTwoRoutes": "close(l.ch)! close(l.ch)!",
		"Joins":            "add(g.wg) go{send(ch) done(g.wg)} wait(g.wg)",
		"LocksThroughWrap": "lock(mu) send(ch) unlock(mu)",
		"LocksALocker":     "lock(m) send(ch) unlock(m)",
		"RunsInParallel":   "add(wg)* go{send(ch) done(wg)}* wait(wg)",
		"TakesFuture":      "go{send(chan1)} recv(chan1)",
		"ClosesGeneric":    "close(b.ch)",
		"ClosesAll":        "close(ch)*",
		"RunsRunner":       "go{close(ch)}",
		"ClosesResource":   "recv(ctx) Closer.Close",
		"Pauses":           "recv(C) recv(ctx)",
		"Cancels":          "cancel(WithCancel)",
		"CallsLarge":       "Large",
		"CallsLargeInside": "CallsLarge",
		"Until":            "recv(stop) default* send(ch)* recv(stop) recv(After)*",
		"Forever":          "send(ch)* sleep*",
		"PollsUntilError":  "sleep send(ch)",
		"PollsOn":          "sleep* send(ch)*",
		"PollsOldVersion":  "PollUntil", // the summary is for another signature
		"StartsInGroup":    "go{send(ch)} wait(g.wg)",
		"Forwards":         "New dialAndListen close(ready) recv(stop) recv(dialAndListen)",
		"Watches":          "go{recv(unknownContext) recv(events)* distribute*} newSource",
	} {
		if got := story(a.lay(name)); got != want {
			t.Errorf("%s does %q, want %q", name, got, want)
		}
	}
}

func TestOnlySmallLifecycleFunctionsHaveSummaries(t *testing.T) {
	a := loadApp(t)
	util := a.packages["example.com/m/util"]
	var without []string
	for _, fn := range declared(util) {
		if fn.Exported() && !a.library(util).Has(fn) {
			without = append(without, known.Name(fn))
		}
	}
	want := []string{
		"Mutex.Lock", "Mutex.Unlock", "Large", "CallsLarge", "Sum", "Initialise", "Registry.Put", "Registry.Reopen",
	}
	if !slices.Equal(without, want) {
		t.Errorf("there is no summary of %q, want %q", without, want)
	}
}

func TestOnlyNamedSummariesAreCompiled(t *testing.T) {
	a := loadApp(t)
	count := func(name string) int {
		return len(slices.DeleteFunc(slices.Clone(a.code.Funcs), func(fn *ssa.Function) bool {
			obj, isDeclared := fn.Object().(*types.Func)
			return !code.IsForeign(fn) || !isDeclared || known.Name(obj) != name
		}))
	}
	if count("Unused") != 0 || count("Latch.Trip") != 1 {
		t.Errorf("%d stand-ins for Unused and %d for Latch.Trip, want 0 and 1", count("Unused"), count("Latch.Trip"))
	}
}

func TestFieldsAndVariablesAreShared(t *testing.T) {
	a := loadApp(t)
	for _, name := range []string{"SharesField", "SharesEmbeddedField", "SharesGenericField", "SharesVariable"} {
		entry := a.lay(name)
		closed, received := entry.Find(trace.OfKind(trace.Close)), entry.Find(trace.OfKind(trace.Recv))
		if closed == nil || !code.IsForeign(closed.Frame.Func) || closed.Object != received.Object {
			t.Errorf("%s does not receive from what its stand-in closes: %s", name, story(entry))
		}
	}
}

func TestValuesEscapeJustWhereTheOriginalsDo(t *testing.T) {
	a := loadApp(t)
	for name, want := range map[string]bool{
		"KeptInMap": true, "PassedToUnseen": true, "KeptInVariable": true, "OnlyLogged": false,
	} {
		if got := a.lay(name).Find(trace.OfKind(trace.Close)).Object.Origins().Exposed(flow.Any); got != want {
			t.Errorf("%s: the channel escapes: %t, want %t", name, got, want)
		}
	}
}

func TestFieldsSayWhoElseCanGetAtThem(t *testing.T) {
	a := loadApp(t)
	fieldOf := func(entry string, kind trace.Kind) *types.Var {
		return a.lay(entry).Find(trace.OfKind(kind)).Object.Field
	}
	latch, registry := fieldOf("TripsByValue", trace.Close), fieldOf("ClosesRegistry", trace.Close)
	if a.code.FieldWrites(latch).Changes() || !a.code.FieldWrites(registry).Changes() {
		t.Error("want the registry's channel to change out of sight, and not the latch's")
	}
	if a.code.Sealed(latch) || !a.code.Sealed(fieldOf("StartsInGroup", trace.Wait)) {
		t.Error("want the field of the hand-written group to be sealed, and not the latch's")
	}
	if latch.Pkg().Path() != "example.com/m/util" {
		t.Errorf("the latch's field belongs to %s", latch.Pkg())
	}
}

func TestStandInsKeepWhatTheModelRecognises(t *testing.T) {
	a := loadApp(t)
	arms := a.lay("Pauses").Find(trace.OfKind(trace.Select)).Cases
	if !code.IsClock(arms[0].Object.Type()) {
		t.Errorf("%s is no clock", arms[0].Object.Type())
	}
	spawn := a.lay("RunsInParallel").Find(trace.OfKind(trace.Spawn))
	bound, offset := a.code.Shape(spawn.Frame.Func).LoopOf(spawn.Instr.Block()).Trips()
	if n, _ := code.Number(spawn.Frame.Resolve(bound).Value); n+offset != 4 {
		t.Errorf("the loop goes round %d times, want 4", n+offset)
	}
	store := a.lay("SetsFlag").Find(trace.OfKind(trace.Store))
	if n, _ := code.Number(store.Value); !known.Is(store.Object.Type(), "sync/atomic", "Bool") || n != 1 {
		t.Errorf("%v is stored in a %s, want true in an atomic.Bool", store.Value, store.Object.Type())
	}
	if receiver := store.Frame.Receiver(); receiver == nil || receiver.Name() != "f" {
		t.Errorf("the receiver of %s is %v, want f", store.Frame.Func, receiver)
	}
	if send := a.lay("Drains").Find(trace.OfKind(trace.Send)); !code.IsLoopBody(send.Frame.Func) {
		t.Errorf("%s is not the body of a loop", send.Frame.Func)
	}
}

func TestTryGoMayNotRunItsFunction(t *testing.T) {
	a := loadApp(t)
	for name, want := range map[string]bool{"TriesGo": true, "Goes": false} {
		entry := a.lay(name)
		spawn := entry.Find(func(op *trace.Op) bool { return op.Child != nil && op.Child.Group != nil })
		if spawn == nil || (trace.Path{Thread: entry, Avoid: spawn.Is}).Ends() != want {
			t.Errorf("%s does %q; want a goroutine of the group that can be skipped: %t", name, story(entry), want)
		}
	}
}

func TestEveryHandWrittenFunctionHasABody(t *testing.T) {
	for _, path := range []string{
		"golang.org/x/sync/errgroup", "k8s.io/apimachinery/pkg/util/wait",
		"k8s.io/client-go/tools/portforward", "sigs.k8s.io/controller-runtime/pkg/source",
	} {
		m := manualOf(path)
		_, standIns, err := m.library.compile(newCheckedProgram(), &originals{})
		if err != nil || len(m.signatures) == 0 {
			t.Fatalf("%s has %d summaries: %v", path, len(m.signatures), err)
		}
		for id := range m.signatures {
			if len(standIns[id].Blocks) == 0 {
				t.Errorf("%s: %s has no body", path, standIns[id].Name())
			}
		}
	}
}

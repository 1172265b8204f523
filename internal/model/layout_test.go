package model_test

import (
	"fmt"
	"go/token"
	"slices"
	"strings"
	"testing"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

func TestACallbackGivenTwiceHasTwoThreads(t *testing.T) {
	s := newSample(t, `
		func Watch(register func(added, changed func()), c chan int) {
			notify := func() { c <- 1 }
			register(notify, notify)
		}`)
	threads := model.ThreadsOf(s.Ops(trace.Send))
	if len(threads) != 2 {
		t.Fatalf("%d threads send, want 2", len(threads))
	}
	for _, thread := range threads {
		if !(trace.Path{Thread: thread}).Ends() {
			t.Error("a callback never ends")
		}
	}
}

func TestEachPartHasOneModelAndOnlyTestsThatMatter(t *testing.T) {
	result := newResult(t, map[string]string{
		"p.go": "package p\nfunc Signal(c chan int) { c <- 1 }",
		"p_test.go": `package p
			import "testing"
			func TestQuiet(*testing.T) { Signal(nil) }
			func TestBusy(*testing.T) { Signal(make(chan int)) }`,
	})
	var got []string
	for files := range result.Parts() {
		err := result.Inspect(func(m *model.Model, _ func(token.Pos) bool) {
			for _, entry := range m.Threads() {
				got = append(got, m.Fset.Position(files[0].Pos()).Filename+" "+entry.Frame.Func.Name())
			}
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if want := []string{"p.go Signal", "p_test.go TestBusy"}; !slices.Equal(got, want) {
		t.Errorf("got the entries %q, want %q", got, want)
	}
}

func TestTheEntriesOfAHugePackageFollowFewerCalls(t *testing.T) {
	const entries, sends = 1000, 1000
	var source strings.Builder
	// The branches make the callee too large for any plan but the fullest.
	source.WriteString("var c = make(chan int)\nfunc shared(n int) {\n")
	for i := range sends / 4 {
		fmt.Fprintf(&source, "if n > %d { c <- 1; c <- 2; c <- 3; c <- 4 }\n", i)
	}
	source.WriteString("}\n")
	for i := range entries {
		fmt.Fprintf(&source, "func Entry%d(n int) { shared(n) }\n", i)
	}
	s := newSample(t, source.String())
	if got := len(s.Ops(trace.Send)); got < 2*sends || got > entries*sends/2 {
		t.Errorf("%d sends are laid out, want those of some entries, and fewer than half of %d", got, entries*sends)
	}
}

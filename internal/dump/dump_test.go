package dump

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
)

const traceback = `goroutine 7 [chan send, 12 minutes]:
example.com/app.(*Pool[...]).run(0xc000010000, {0x1, 0x2})
	/src/app/pool.go:31 +0x1d
example.com/app.Start.func1(...)
	/src/app/start.go:9
created by example.com/app.Start in goroutine 1
	/src/app/start.go:8 +0x4f
`

const profileText = `goroutine profile: total 5
3 @ 0x43e 0x40a
# labels: {"job":"a"}
#	0x4b9	example.com/app.run+0x24	/src/app/pool.go:31

2 @ 0x43e 0x40a
#	0x4b9	example.com/app.run+0x24		/src/app/pool.go:31
`

var (
	sender = Stack{
		Count: 1, State: "chan send", Minutes: 12,
		Frames: []Frame{
			{"example.com/app.(*Pool[...]).run", "/src/app/pool.go", 31},
			{"example.com/app.Start.func1", "/src/app/start.go", 9},
		},
		Creator: Frame{"example.com/app.Start", "/src/app/start.go", 8},
	}
	profiled = Stack{Count: 5, Frames: []Frame{{"example.com/app.run", "/src/app/pool.go", 31}}}
)

func wantStacks(t *testing.T, text string, want ...Stack) {
	t.Helper()
	stacks, err := Read(strings.NewReader(text))
	var got []Stack
	for _, stack := range stacks {
		got = append(got, *stack)
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v\nfrom\n%s", got, err, want, text)
	}
}

func eachLine(change func(line string) string) func(string) string {
	return func(text string) string {
		var changed strings.Builder
		for line := range strings.Lines(text) {
			changed.WriteString(change(line))
		}
		return changed.String()
	}
}

func prefixed(prefix string) func(string) string {
	return eachLine(func(line string) string { return prefix + line })
}

func inJSON(text string) string {
	line, _ := json.Marshal(map[string]string{"level": "error", "stack": text})
	return string(line) + "\n"
}

var disguises = map[string]func(string) string{
	"none":            func(text string) string { return text },
	"CRLF":            strings.NewReplacer("\n", "\r\n").Replace,
	"byte-order mark": func(text string) string { return "\ufeff" + text },
	"CR":              strings.NewReplacer("\n", "\r").Replace,
	"web page":        strings.NewReplacer(" ", "\u00a0", "\t", "\u00a0\u00a0").Replace,
	"coloured":        strings.NewReplacer("\n", "\x1b[0m\n\x1b[1;31m").Replace,
	"no last newline": strings.TrimSpace,
	"indented":        prefixed("        "),
	"quoted in mail":  prefixed("> "),
	"CI log":          prefixed("2026-01-02T03:04:05.0000000Z "),
	"journal": func(text string) string {
		return prefixed("Jan 02 03:04:05 host app[12]: ")(strings.ReplaceAll(text, "\t", "        "))
	},
	"interleaved": eachLine(func(line string) string { return line + "dial tcp 192.0.2.1:80\n" }),
	"JSON field":  inJSON,
	"JSON lines":  eachLine(inJSON),
	"JSON twice":  func(text string) string { return eachLine(inJSON)(inJSON(text)) },
	"dumped twice": func(text string) string {
		return text + "\n" + text
	},
}

func TestDisguisesChangeNothing(t *testing.T) {
	for name, disguise := range disguises {
		t.Run(name, func(t *testing.T) {
			wantStacks(t, disguise(traceback), sender)
			wantStacks(t, disguise(profileText), profiled)
		})
	}
}

func TestHeaders(t *testing.T) {
	const goleak = " [Goroutine 7 in state chan send, 12 minutes, with example.com/app.run on top of the stack:\n"
	first, body, _ := strings.Cut(traceback, "\n")
	for header, leaked := range map[string]bool{
		"goroutine 7 gp=0xc0 m=nil [chan send, 12 minutes, locked to thread]:\n":         false,
		"goroutine 7 gp=0xc0 m=1 mp=0xc1 [chan send (scan), 12 minutes]:\n":              false,
		"goroutine 7 [chan send (durable), 12 minutes, synctest bubble 2]:\n":            false,
		`goroutine 7 [chan send, 12 minutes labels:{"a": "b\n", "c": "]"}]:` + "\n":      false,
		"goroutine 7 [chan send (leaked), 12 minutes]:\n":                                true,
		"    leaktest.go:150: leaktest: leaked goroutine: " + first + "\n":               true,
		"    a_test.go:9: found unexpected goroutines:\n" + goleak:                       true,
		"    a_test.go:9: found unexpected goroutines:\n" + goleak + "\t" + first + "\n": true,
	} {
		want := sender
		want.Leaked = leaked
		wantStacks(t, header+body, want)
	}
}

func TestLikeGoroutinesAreCounted(t *testing.T) {
	want := sender
	want.Count, want.Minutes = 2, 40
	wantStacks(t, traceback+strings.NewReplacer("goroutine 7", "goroutine 8", "12 min", "40 min").Replace(traceback), want)
}

func TestPanics(t *testing.T) {
	const raised = "main.stop()\n\t/src/main.go:5 +0x1\n"
	const recovered = "main.serve.func1()\n\t/src/main.go:9 +0x1\npanic({0x1, 0x2})\n\t/go/src/runtime/panic.go:8 +0x1\n"
	const running = "goroutine 1 [running]:\n"
	frames := []Frame{{"main.stop", "/src/main.go", 5}}
	for text, message := range map[string]string{
		"panic: boom\n\n" + running + raised:                                     "boom",
		"panic: boom [recovered, repanicked]\n\n" + running + recovered + raised: "boom",
		"http: panic serving 127.0.0.1:5: boom\n" + running + recovered + raised: "boom",
		running + recovered + raised:                                             "",
	} {
		wantStacks(t, text, Stack{Count: 1, State: Running, Panicked: true, Message: message, Frames: frames})
	}
	wantStacks(t, "fatal error: all goroutines are asleep - deadlock!\n\n"+traceback, sender)
	wantStacks(t, "panic: long ago\n"+strings.Repeat("log\n", 20)+running+raised,
		Stack{Count: 1, State: Running, Frames: frames})
}

func TestOtherStacksAreLeftOut(t *testing.T) {
	const frame = "main.other()\n\t/src/main.go:5 +0x1\n"
	wantStacks(t, "goroutine 0 gp=0x1 m=0 mp=0x2 [idle]:\n"+frame+traceback, sender)
	wantStacks(t, traceback+"[originating from goroutine 1]:\n"+frame, sender)
	wantStacks(t, traceback+"WARNING: DATA RACE\n"+frame, sender)
	wantStacks(t, profileText+strings.Replace(profileText, "goroutine", "threadcreate", 1)+
		"--- mutex:\n90 7 @ 0x1\n#\t0x1\tmain.other+0x1\t/src/main.go:5\n", profiled)
}

func TestLeakProfile(t *testing.T) {
	want := profiled
	want.Leaked = true
	wantStacks(t, strings.Replace(profileText, "goroutine", "goroutineleak", 1), want)
}

func TestFrameNames(t *testing.T) {
	frame := Frame{Function: "gopkg.in/yaml%2ev3.(*parser).run.func1"}
	if frame.Package() != "gopkg.in/yaml.v3" || frame.Name() != "(*parser).run.func1" {
		t.Errorf("the package is %q and the name %q", frame.Package(), frame.Name())
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                 "holds no goroutines",
		"goroutine 7 [chan send]:\n":       "holds no goroutines",
		"goroutineleak profile: total 0\n": "total is 0",
		"\x1f\x8b\x08\x00\x00":             "not UTF-8 text",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error for %q is %v, want %q", text, err, want)
		}
	}
}

type endless struct{}

func (endless) Read(buffer []byte) (int, error) { return len(buffer), nil }

func TestEndlessInputIsRefused(t *testing.T) {
	if _, err := read(io.MultiReader(strings.NewReader(traceback), endless{}), 1<<20); !errors.Is(err, ErrTooLarge) {
		t.Errorf("the error is %v, want %v", err, ErrTooLarge)
	}
}

func FuzzRead(f *testing.F) {
	for _, disguise := range disguises {
		f.Add(disguise(traceback))
		f.Add(disguise(profileText))
	}
	f.Add("panic: boom\n" + strings.Replace(traceback, "chan send", "running", 1))
	f.Fuzz(func(t *testing.T, text string) {
		stacks, err := Read(strings.NewReader(text))
		if (err == nil) == (len(stacks) == 0) {
			t.Fatalf("%d stacks, and the error %v", len(stacks), err)
		}
		for _, stack := range stacks {
			if stack.Count < 1 || len(stack.Frames) == 0 {
				t.Fatalf("an empty stack: %+v", stack)
			}
			for _, frame := range stack.Frames {
				if frame.File == "" || frame.Line < 1 || !strings.HasSuffix(frame.Function, frame.Name()) {
					t.Fatalf("a malformed frame: %+v", frame)
				}
			}
		}
	})
}

// BenchmarkRead reads 100,000 goroutines of 11 frames.
func BenchmarkRead(b *testing.B) {
	var text strings.Builder
	_, body, _ := strings.Cut(traceback, "\n")
	deeper := strings.Repeat("example.com/app.call(0xc000010000, 0x1)\n\t/src/app/call.go:40 +0x1d\n", 9)
	for id := range 100_000 {
		fmt.Fprintf(&text, "goroutine %d [chan send]:\n%s%s\n", id+1, deeper, body)
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		if stacks, err := Read(strings.NewReader(text.String())); err != nil || stacks[0].Count != 100_000 {
			b.Fatal(stacks, err)
		}
	}
}

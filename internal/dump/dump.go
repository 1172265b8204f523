// Package dump finds the stacks of goroutines in the text that Go programs, tests and profiles print.
package dump

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
)

// MaxSize is the size of the largest input, in bytes.
const MaxSize = 512 << 20

// ErrTooLarge is the error for input of more than MaxSize.
var ErrTooLarge = fmt.Errorf("it is larger than the limit of %d MiB; a debug=1 profile is much smaller", MaxSize>>20)

// Running is the state of a goroutine that is on a processor or ready for one.
const Running = "running"

// A Stack stands for the goroutines that are alike in all but their IDs, arguments and waiting times.
type Stack struct {
	Count int
	// State is the runtime's word for it, such as "chan send". A debug=1 profile gives none.
	State string
	// Minutes is the longest wait. The runtime gives none below one minute.
	Minutes int
	// Leaked is set if goleak, leaktest or the goroutineleak profile says so.
	Leaked   bool
	Panicked bool
	// Message is that of the panic, if the input has it.
	Message string
	// Frames are innermost first. After a panic, they begin with the function that raised it.
	Frames []Frame
	// Creator is the go statement. It is zero for the main goroutine, and in a debug=1 profile.
	Creator Frame
}

// A Frame is a place in a function, spelled as on the machine that built the program.
type Frame struct {
	Function string
	File     string
	Line     int
}

// Package returns the import path in the name of the function, which is "main" for any command.
func (f Frame) Package() string {
	path, _ := f.splitFunction()
	if unescaped, err := url.PathUnescape(path); err == nil {
		return unescaped
	}
	return path
}

// Name returns the function without its package: "(*Server).Run.func1".
func (f Frame) Name() string {
	_, name := f.splitFunction()
	return name
}

// splitFunction relies on the linker, which escapes the dots in the last element of a path.
func (f Frame) splitFunction() (path, name string) {
	last := strings.LastIndexByte(f.Function, '/') + 1
	element, name, _ := strings.Cut(f.Function[last:], ".")
	return f.Function[:last+len(element)], name
}

// Read returns the distinct stacks in the order of their first appearance, and passes over all other text.
func Read(input io.Reader) ([]*Stack, error) { return read(input, MaxSize) }

func read(input io.Reader, limit int) ([]*Stack, error) {
	var text strings.Builder
	if _, err := io.Copy(&text, io.LimitReader(input, int64(limit)+1)); err != nil {
		return nil, err
	}
	if text.Len() > limit {
		return nil, ErrTooLarge
	}
	p := newParser()
	p.readText(text.String())
	p.finishStack()
	switch {
	case len(p.stacks) > 0:
		return p.stacks, nil
	case strings.ContainsRune(text.String(), 0):
		return nil, errors.New("it is not UTF-8 text: convert a log, or ask for a profile with debug=1 or debug=2")
	case p.profile.empty:
		return nil, errors.New("it holds no goroutines: the profile's total is 0")
	}
	return nil, errors.New(`it holds no goroutines: want a line such as "goroutine 7 [chan send]:" ` +
		"and the stack below it, a debug=1 goroutine profile, or the output of goleak or leaktest")
}

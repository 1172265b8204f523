package explain

import (
	"slices"
	"strings"
)

// Aside counts the goroutines that are no part of the program's own work.
type Aside struct {
	// Runtime includes the goroutine that wrote the dump.
	Runtime int `json:"runtime"`
	Testing int `json:"testing"`
}

// takes counts s, and reports true, if it is to be set aside.
func (a *Aside) takes(s *stack) bool {
	allStandard := s.entry == nil && (s.creator == nil || s.creator.standard)
	switch {
	case s.Panicked && s.entry != nil:
		return false
	case s.callee.isUnder("testing"), allStandard && slices.ContainsFunc(s.allFrames(), (*frame).inTesting):
		a.Testing += s.Count
	case slices.ContainsFunc(s.frames, (*frame).writesDump),
		allStandard && !s.Panicked && (s.site.inRuntime() || s.site.isUnder("os/signal")):
		a.Runtime += s.Count
	default:
		return false
	}
	return true
}

func (f *frame) inTesting() bool {
	return f.isUnder("testing") || strings.HasSuffix(f.File, "_testmain.go")
}

func (f *frame) writesDump() bool {
	return f.Function == "runtime/pprof.(*Profile).WriteTo" || f.Function == "runtime/debug.Stack"
}

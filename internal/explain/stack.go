package explain

import (
	"slices"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/dump"
)

// A stack is a stack of the dump, with its frames located.
type stack struct {
	*dump.Stack
	frames []*frame
	// site is the innermost frame outside the standard library or, without one, outside the runtime.
	site *frame
	// callee is the function of the standard library in which site is. It is nil at a channel operation.
	callee *frame
	// entry is the outermost frame outside the standard library, or nil.
	entry   *frame
	creator *frame
}

func (b *build) locateStack(dumped *dump.Stack) *stack {
	s := &stack{Stack: dumped}
	for _, f := range dumped.Frames {
		s.frames = append(s.frames, b.locate(f))
	}
	if dumped.Creator.Function != "" {
		s.creator = b.locate(dumped.Creator)
	}
	for _, f := range s.frames {
		if !f.standard {
			s.entry = f
		}
	}
	at := slices.IndexFunc(s.frames, func(f *frame) bool { return !f.standard })
	if at < 0 {
		s.site = s.frames[max(0, slices.IndexFunc(s.frames, func(f *frame) bool { return !f.inRuntime() }))]
		return s
	}
	s.site = s.frames[at]
	if at > 0 && !s.frames[at-1].inRuntime() {
		s.callee = s.frames[at-1]
	}
	return s
}

func (s *stack) allFrames() []*frame {
	if s.creator == nil {
		return s.frames
	}
	return append(slices.Clip(s.frames), s.creator)
}

// ownCaller returns the innermost frame of the user's code, if the site is not one, or else nil.
func (s *stack) ownCaller() *frame {
	at := slices.IndexFunc(s.frames, func(f *frame) bool { return f.pkg.isOwn() })
	if at < 0 || s.frames[at] == s.site {
		return nil
	}
	return s.frames[at]
}

// mayBeBlocked also holds for a stack of a profile, which has no state.
func (s *stack) mayBeBlocked() bool { return s.State != dump.Running }

func (s *stack) isRunning() bool { return s.State == dump.Running && !s.Panicked }

// isUnder reports whether f is in one of the standard packages, or in one below it.
func (f *frame) isUnder(roots ...string) bool {
	return f != nil && f.standard && slices.ContainsFunc(roots, func(root string) bool {
		return strings.HasPrefix(f.Package()+"/", root+"/")
	})
}

func (f *frame) inRuntime() bool {
	return f.isUnder("runtime", "internal") || strings.HasPrefix(f.Name(), "runtime_") || f.Function == "panic"
}

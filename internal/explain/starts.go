package explain

import (
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
)

// A leak is a finding about something that is started and never stopped, with the functions that its line leads to.
type leak struct {
	*outcome.Finding
	reached map[functionID]bool
}

// body returns the outermost frame that does more than run a function that it was given, or nil.
// Helpers such as errgroup start all manner of goroutines, so they say nothing about this one.
func (m *matcher) body(s *stack) *frame {
	for _, f := range slices.Backward(s.frames) {
		if l := m.trusted(s, f); l != nil && (!l.callsValue || f == s.site) {
			return f
		}
	}
	return nil
}

// starts returns the places that start s: the go statement, and the literal that it runs.
func (m *matcher) starts(s *stack) []place {
	var places []place
	body := m.body(s)
	if body != nil && m.at(body).literal != 0 {
		places = append(places, place{body.local, m.at(body).literal})
	}
	if m.trusted(s, s.creator) != nil {
		places = append(places, s.creator.place())
	}
	return places
}

func (m *matcher) atStart(s *stack) []match {
	if s.Panicked {
		return nil
	}
	starts := m.starts(s)
	return slices.Concat(
		pick(m.byLine, starts, atStart, func(f *outcome.Finding) bool {
			// A goroutine that nobody waits for is at fault only if it is still there when it should have gone.
			return f.Rule == "unreachablestop" || f.Rule == "stuckwait" || f.Rule == "unjoined" && s.Leaked
		}),
		pick(m.byStep, starts, atStart, func(f *outcome.Finding) bool {
			return f.Rule == "unreachablestop" && !slices.Contains(starts, placeOf(f.Start))
		}))
}

// aboutStart finds the faults in how s was started that need not be why it is where it is.
func (m *matcher) aboutStart(s *stack) []match {
	isAbout := func(f *outcome.Finding) bool { return f.Rule == "unjoined" || f.Rule == "startedflag" }
	starts := m.starts(s)
	if matches := pick(m.byLine, starts, atStart, isAbout); len(matches) > 0 {
		return matches
	}
	return pick(m.byStep, starts, atStart, isAbout)
}

// callingStart finds the leaks whose line leads both to the go statement of s and to the function that it runs.
func (m *matcher) callingStart(s *stack) []match {
	body := m.at(m.body(s))
	if body == nil || s.Panicked {
		return nil
	}
	creator := m.trusted(s, s.creator)
	var matches []match
	for _, leak := range m.leaks {
		if leak.reached[*body.function] && (creator == nil || leak.reached[*creator.function]) {
			matches = append(matches, match{leak.Finding, callsStart})
		}
	}
	return matches
}

// callingPackage does what it can for a goroutine of the standard library, which is not linted.
func (m *matcher) callingPackage(s *stack) []match {
	if s.entry != nil {
		return nil
	}
	starter := s.startingPackage()
	inStarter := func(id functionID) bool { return id.pkg == starter }
	var matches []match
	for _, leak := range m.leaks {
		if slices.ContainsFunc(m.calls.fromLine[placeOf(leak.Start)], inStarter) {
			matches = append(matches, match{leak.Finding, samePackage})
		}
	}
	return matches
}

package explain

import (
	"go/token"
	"slices"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
)

// A match is a finding, and what ties it to a stack.
type match struct {
	*outcome.Finding
	link link
}

// A link is also its name in JSON.
type link string

// The links, from the strongest down.
const (
	onStack      link = "stack"    // the goroutine is at the finding's line
	atStep       link = "step"     // it is at one of the finding's steps
	atStart      link = "start"    // the finding is about its go statement
	callsStart   link = "caller"   // the finding is about a call that leads to its go statement
	sameFunction link = "function" // the finding is in its function, whose lines do not tell more
	samePackage  link = "package"  // the finding is about a call into the standard package that started it
)

// A matcher finds the findings for a stack.
type matcher struct {
	*source
	// byLine and byStep hold the findings at a place, and those with a step there.
	byLine, byStep map[place][]*outcome.Finding
	byFile         map[string][]*outcome.Finding
	leaks          []leak
}

func newMatcher(src *source, findings []outcome.Finding) *matcher {
	m := &matcher{
		source: src,
		byLine: map[place][]*outcome.Finding{}, byStep: map[place][]*outcome.Finding{},
		byFile: map[string][]*outcome.Finding{},
	}
	for i := range findings {
		f := &findings[i]
		at := placeOf(f.Start)
		m.byLine[at], m.byFile[at.file] = append(m.byLine[at], f), append(m.byFile[at.file], f)
		for _, step := range f.Steps {
			if step.Start != f.Start {
				m.byStep[placeOf(step.Start)] = append(m.byStep[placeOf(step.Start)], f)
			}
		}
		if f.Rule == "unreachablestop" {
			m.leaks = append(m.leaks, leak{f, src.calls.reach(at)})
		}
	}
	return m
}

func placeOf(position token.Position) place { return place{position.Filename, position.Line} }

// explain returns the findings with the strongest link to s. Without any, it returns those that may bear on it.
func (m *matcher) explain(s *stack) (causes, related []match) {
	for _, find := range []func(*stack) []match{m.onStack, m.atStep, m.spinning, m.atStart, m.callingStart} {
		if causes = find(s); len(causes) > 0 {
			return causes, nil
		}
	}
	return nil, slices.Concat(m.perhapsSpinning(s), m.aboutStart(s), m.inChangedFunction(s), m.callingPackage(s))
}

// fits reports whether the bug that a rule finds can leave a goroutine as s is.
func fits(rule string, s *stack) bool {
	switch rule {
	case "doubleclose":
		return s.Panicked && (s.Message == "" || strings.Contains(s.Message, "close of closed channel"))
	case "sendonclosed":
		return s.Panicked && (s.Message == "" || strings.Contains(s.Message, "send on closed channel"))
	case "donespin":
		return s.isRunning()
	case "unguardedsend", "stuckwait", "lockedwait":
		return s.mayBeBlocked()
	case "unreachablestop":
		return !s.Panicked
	}
	return false
}

// trusted returns the line of f, or nil if it is unknown or not what the dump has there.
func (m *matcher) trusted(s *stack, f *frame) *line {
	if l := m.at(f); l != nil && m.contradiction(s, f) == "" {
		return l
	}
	return nil
}

// pick returns each finding of index that is at one of the places and passes the test.
func pick(index map[place][]*outcome.Finding, places []place, how link, test func(*outcome.Finding) bool) []match {
	var matches []match
	for _, at := range places {
		for _, f := range index[at] {
			if test(f) && !slices.Contains(matches, match{f, how}) {
				matches = append(matches, match{f, how})
			}
		}
	}
	return matches
}

// placesOf returns the lines on which what f runs is written.
func (m *matcher) placesOf(s *stack, f *frame) []place {
	l := m.trusted(s, f)
	if l == nil {
		return nil
	}
	places := []place{f.place()}
	for _, number := range l.statements {
		places = append(places, place{f.local, number})
	}
	return places
}

// onStack takes the innermost frame with a finding. An operation of another package is reported at the call.
func (m *matcher) onStack(s *stack) []match {
	for _, f := range s.frames {
		matches := pick(m.byLine, m.placesOf(s, f), onStack, func(finding *outcome.Finding) bool {
			return fits(finding.Rule, s) && m.isInProgress(s, f, finding.Start)
		})
		if len(matches) > 0 {
			return matches
		}
	}
	return nil
}

// isInProgress rules out a send such as "ch <- work()" while the goroutine is still in work.
func (m *matcher) isInProgress(s *stack, f *frame, position token.Position) bool {
	l := m.at(f)
	isThere := func(op *operation) bool { return op.position == position }
	if !slices.ContainsFunc(l.operations, isThere) {
		return true
	}
	return f == s.site && (!s.mayBeBlocked() || slices.ContainsFunc(l.blockedAt(s), isThere))
}

func (m *matcher) atStep(s *stack) []match {
	blocked := m.at(s.site).blockedAt(s)
	return pick(m.byStep, m.placesOf(s, s.site), atStep, func(finding *outcome.Finding) bool {
		if finding.Rule == "unguardedsend" { // its steps show the reader too, which it does not block
			return slices.ContainsFunc(blocked, func(op *operation) bool { return op.kind == sendKind })
		}
		return fits(finding.Rule, s)
	})
}

// spinning allows for a busy loop to be caught at any line, or in what it calls.
func (m *matcher) spinning(s *stack) []match {
	if !s.isRunning() {
		return nil
	}
	return m.spinsOnStack(s)
}

// perhapsSpinning is for a profile, which does not tell a loop that spins from one that is still waiting.
func (m *matcher) perhapsSpinning(s *stack) []match {
	if s.State != "" || s.Leaked {
		return nil
	}
	return m.spinsOnStack(s)
}

func (m *matcher) spinsOnStack(s *stack) []match {
	for _, f := range s.frames {
		if matches := m.inFunction(f, func(rule string) bool { return rule == "donespin" }); len(matches) > 0 {
			return matches
		}
	}
	return nil
}

// inChangedFunction finds what may have explained s, had the lines of its function not moved.
func (m *matcher) inChangedFunction(s *stack) []match {
	if m.at(s.site) == nil || m.trusted(s, s.site) != nil {
		return nil
	}
	return m.inFunction(s.site, func(rule string) bool { return fits(rule, s) })
}

func (m *matcher) inFunction(f *frame, accept func(rule string) bool) []match {
	var matches []match
	for _, finding := range m.byFile[f.local] {
		if accept(finding.Rule) && f.isIn(finding.Site.Function) {
			matches = append(matches, match{finding, sameFunction})
		}
	}
	return matches
}

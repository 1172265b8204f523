package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Group is the goroutines that are at one place, were started at one place, and have one explanation.
type Group struct {
	// stack is the first of theirs. They differ only in frames that are not shown.
	stack          *stack
	count, minutes int

	causes, related []match
	// waits is what the source has at their line. There are several for a select.
	waits      []*operation
	mismatches []string
}

type groupKey struct {
	state, message        string
	leaked, panicked      bool
	site, caller, creator *frame
	callee, entry, causes string
}

func group(stacks []*stack, m *matcher) []*Group {
	var groups []*Group
	byKey := map[groupKey]*Group{}
	for _, s := range stacks {
		causes, related := m.explain(s)
		key := keyOf(s, causes)
		g := byKey[key]
		if g == nil {
			g = &Group{
				stack: s, causes: causes, related: related,
				waits: m.trusted(s, s.site).blockedAt(s), mismatches: m.mismatches(s),
			}
			byKey[key], groups = g, append(groups, g)
		}
		g.count, g.minutes = g.count+s.Count, max(g.minutes, s.Minutes)
	}
	slices.SortStableFunc(groups, func(a, b *Group) int {
		switch {
		case a.stack.Panicked == b.stack.Panicked:
			return cmp.Compare(b.count, a.count)
		case a.stack.Panicked:
			return -1
		}
		return 1
	})
	return groups
}

func keyOf(s *stack, causes []match) groupKey {
	key := groupKey{
		state: s.State, message: s.Message, leaked: s.Leaked, panicked: s.Panicked,
		site: s.site, caller: s.ownCaller(), creator: s.creator, entry: s.outermost().Function,
	}
	if s.callee != nil {
		key.callee = s.callee.Function
	}
	for _, cause := range causes {
		key.causes += fmt.Sprintln(cause.Start, cause.Rule)
	}
	return key
}

// outermost returns the frame that best says what the goroutine is for.
func (s *stack) outermost() *frame {
	if s.entry != nil {
		return s.entry
	}
	for _, f := range slices.Backward(s.frames) {
		if !f.inRuntime() {
			return f
		}
	}
	return s.site
}

// state returns the dump's word for the goroutines' state. For a profile, it is what the source implies, or "".
func (g *Group) state() string {
	switch {
	case g.stack.State != "" || len(g.waits) == 0:
		return g.stack.State
	case g.waits[0].callee != "":
		return strings.NewReplacer("(*", "", ")", "").Replace(g.waits[0].callee)
	case g.waits[0].kind == foreverKind:
		return "select (no cases)"
	case len(g.waits) > 1:
		return "select"
	case g.waits[0].kind == sendKind:
		return "chan send"
	}
	return "chan receive"
}

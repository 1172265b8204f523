package baseline

import (
	"slices"
	"testing"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
)

func compareAll(entries []Entry, result *outcome.Outcome) Comparison {
	return Compare(entries, result, func(Entry) bool { return true })
}

func findingAt(function, code string, nearby ...string) outcome.Finding {
	return outcome.Finding{Rule: "rule", Site: outcome.Site{Package: "p", Function: function, Code: code}, Nearby: nearby}
}

func TestRenames(t *testing.T) {
	entry := Entry{"p", "T.F", "rule", "stop(t.done, t, limit, 1)"}
	for name, test := range map[string]struct {
		finding  outcome.Finding
		declared []string
		renamed  bool
	}{
		"the method":            {findingAt("T.G", entry.Code), nil, true},
		"the type":              {findingAt("U.F", entry.Code), nil, true},
		"a variable":            {findingAt("T.F", "stop(u.done, u, limit, 1)"), nil, true},
		"a field":               {findingAt("T.F", "stop(t.quit, t, limit, 1)", "done"), nil, true},
		"the callee":            {findingAt("T.F", "halt(t.done, t, limit, 1)"), nil, true},
		"another method":        {findingAt("T.G", entry.Code), []string{"T.F"}, false},
		"another variable":      {findingAt("T.F", "stop(u.done, u, limit, 1)", "t"), nil, false},
		"another field":         {findingAt("T.F", "stop(t.quit, t, limit, 1)", ".done"), nil, false},
		"another callee":        {findingAt("T.F", "halt(t.done, t, limit, 1)"), []string{"stop"}, false},
		"method and variable":   {findingAt("T.G", "stop(u.done, u, limit, 1)"), nil, false},
		"one name became two":   {findingAt("T.F", "stop(u.done, v, limit, 1)"), nil, false},
		"two names became one":  {findingAt("T.F", "stop(u.done, u, u, 1)"), nil, false},
		"another literal":       {findingAt("T.F", "stop(t.done, t, limit, 2)"), nil, false},
		"a literal, not a name": {findingAt("T.F", "stop(t.done, t, 5, 1)"), nil, false},
		"other code":            {findingAt("T.F", "stop(t.done)"), nil, false},
	} {
		// The twin is a second bug, which one entry cannot excuse too.
		got := compareAll([]Entry{entry}, &outcome.Outcome{
			Findings: []outcome.Finding{test.finding, test.finding}, Declared: map[string][]string{"p": test.declared},
		})
		want := [3]int{2, 1, 0}
		if test.renamed {
			want = [3]int{1, 0, 1}
		}
		if counts := [3]int{len(got.Fresh), len(got.Stale), len(got.Renamed)}; counts != want {
			t.Errorf("%s: fresh, stale and renamed are %v, want %v", name, counts, want)
		}
	}
}

func TestAnEntryInUseExcusesNoRename(t *testing.T) {
	entries := []Entry{{"p", "F", "rule", "a <-"}}
	renamed, same := findingAt("F", "b <-"), findingAt("F", "a <-")
	for name, got := range map[string]Comparison{
		"reported later": compareAll(entries, &outcome.Outcome{Findings: []outcome.Finding{renamed, same}}),
		"unreported": compareAll(entries,
			&outcome.Outcome{Findings: []outcome.Finding{renamed}, Unreported: []outcome.Finding{same}}),
		"not judged": Compare(entries,
			&outcome.Outcome{Findings: []outcome.Finding{renamed}}, func(Entry) bool { return false }),
	} {
		if len(got.Fresh) != 1 || got.Fresh[0].Site != renamed.Site || len(got.Stale) > 0 {
			t.Errorf("%s: %+v", name, got)
		}
		if kept := slices.Equal(got.Untouched, entries); kept == (name == "reported later") {
			t.Errorf("%s: a new baseline would keep %v", name, got.Untouched)
		}
	}
}

// Package baseline records known findings, so that a run can fail on new ones only.
package baseline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
)

// An Entry excuses one finding. Equal entries excuse one each.
type Entry struct {
	Package, Function, Rule, Code string
}

// noFunction stands for the function of a finding that lies in no declaration.
const noFunction = "-"

// EntryFor returns the entry that excuses finding.
func EntryFor(finding outcome.Finding) Entry {
	return Entry{finding.Site.Package, cmp.Or(finding.Site.Function, noFunction), finding.Rule, finding.Site.Code}
}

// Match returns the findings that no entry excuses, and the entries that excuse none.
// Of findings that are alike, the last ones count as new.
func Match(entries []Entry, findings []outcome.Finding) (fresh []outcome.Finding, unused []Entry) {
	left := map[Entry]int{}
	for _, entry := range entries {
		left[entry.key()]++
	}
	for _, finding := range findings {
		if key := EntryFor(finding).key(); left[key] > 0 {
			left[key]--
		} else {
			fresh = append(fresh, finding)
		}
	}
	for _, entry := range sorted(entries) {
		if left[entry.key()] > 0 {
			left[entry.key()]--
			unused = append(unused, entry)
		}
	}
	return fresh, unused
}

// key leaves the spacing of the code out of a comparison.
func (e Entry) key() Entry {
	e.Code = strings.Join(strings.Fields(e.Code), "")
	return e
}

func sorted(entries []Entry) []Entry {
	return slices.SortedFunc(slices.Values(entries), func(a, b Entry) int { return cmp.Compare(a.String(), b.String()) })
}

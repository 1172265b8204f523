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

// key leaves the spacing of the code out of a comparison.
func (e Entry) key() Entry {
	e.Code = strings.Join(strings.Fields(e.Code), "")
	return e
}

func sorted(entries []Entry) []Entry {
	return slices.SortedFunc(slices.Values(entries), func(a, b Entry) int { return cmp.Compare(a.String(), b.String()) })
}

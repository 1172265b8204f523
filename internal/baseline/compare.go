package baseline

import (
	"maps"
	"slices"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
)

// A Comparison is what a run makes of a baseline.
type Comparison struct {
	// Fresh holds the reported findings that no entry excuses.
	Fresh []outcome.Finding
	// Stale holds the entries whose findings are gone.
	Stale []Entry
	// Renamed holds the entries that excuse a finding under another name.
	Renamed []Rename
	// Untouched holds the entries that a new baseline must keep: the run did not judge or did not report their findings.
	Untouched []Entry
}

// A Rename is an entry as it was recorded, and as it would be now.
type Rename struct{ Old, New Entry }

// looseFiles is the package that earlier releases recorded for a file argument.
const looseFiles = "command-line-arguments"

// Compare pairs entries with findings, one to one. Of findings that are alike, the last ones count as new.
// judged reports whether the run would have found what an entry describes.
func Compare(entries []Entry, result *outcome.Outcome, judged func(Entry) bool) Comparison {
	var c Comparison
	left := map[Entry][]Entry{}
	for _, entry := range entries {
		left[entry.key()] = append(left[entry.key()], entry)
	}
	take := func(key Entry) bool {
		found := len(left[key]) > 0
		if found {
			left[key] = left[key][1:]
		}
		return found
	}
	findings := slices.Concat(result.Findings, result.Unreported)
	known := make([]bool, len(findings))
	for i, finding := range findings {
		key := EntryFor(finding).key()
		known[i] = take(key) || take(key.asLoose())
	}

	var orphans []Entry
	for _, entry := range sorted(slices.Concat(slices.Collect(maps.Values(left))...)) {
		if judged(entry) {
			orphans = append(orphans, entry)
		} else {
			c.Untouched = append(c.Untouched, entry)
		}
	}
	for i, finding := range findings {
		if !known[i] {
			declared := result.Declared[strings.TrimSuffix(finding.Site.Package, "_test")]
			if at := slices.IndexFunc(orphans, func(e Entry) bool { return e.renamedTo(finding, declared) }); at >= 0 {
				c.Renamed = append(c.Renamed, Rename{orphans[at], EntryFor(finding)})
				known[i], orphans = true, slices.Delete(orphans, at, at+1)
			}
		}
		switch reported := i < len(result.Findings); {
		case reported && !known[i]:
			c.Fresh = append(c.Fresh, finding)
		case !reported && known[i]:
			c.Untouched = append(c.Untouched, EntryFor(finding))
		}
	}
	c.Stale = orphans
	return c
}

func (e Entry) asLoose() Entry {
	if strings.HasSuffix(e.Package, "_test") {
		e.Package = looseFiles + "_test"
	} else {
		e.Package = looseFiles
	}
	return e
}

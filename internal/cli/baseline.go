package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/atomicfile"
	"github.com/lifecyclelint/lifecyclelint/internal/baseline"
	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
	"github.com/lifecyclelint/lifecyclelint/internal/output"
)

// readBaseline returns the entries of -baseline, or none without that flag.
func (c *command) readBaseline() ([]baseline.Entry, error) {
	if c.baseline == "" {
		return nil, nil
	}
	entries, err := baseline.Read(c.resolve(c.baseline))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the baseline %s does not exist: make it with -write-baseline", c.resolve(c.baseline))
	}
	return entries, err
}

// excuse drops the known findings from result and returns their number.
// It lists the entries that this run shows to be out of date.
func (c *command) excuse(result *outcome.Outcome, known []baseline.Entry) int {
	fresh, unused := baseline.Match(known, result.Findings)
	_, unused = baseline.Match(unused, result.Unreported)
	var stale []string
	for _, entry := range unused {
		if c.covers(result, entry) {
			stale = append(stale, entry.String())
		}
	}
	c.sayList(output.Count(len(stale), "entry matches", "entries match")+" no finding, and can be removed from "+c.baseline, stale)
	excused := len(result.Findings) - len(fresh)
	result.Findings = fresh
	return excused
}

// covers reports whether the run would have found what entry describes.
func (c *command) covers(result *outcome.Outcome, entry baseline.Entry) bool {
	return result.Analysed[entry.Package] &&
		slices.ContainsFunc(c.rules, func(rule *analysis.Analyzer) bool { return rule.Name == entry.Rule })
}

// record writes the baseline. It keeps old entries that this run says nothing
// about, so that shards and modules can share one file.
func (c *command) record(ctx context.Context) error {
	path := c.resolve(c.writeBaseline)
	entries, err := baseline.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, baseline.ErrEmpty) {
		return fmt.Errorf("%w\nIt was not overwritten: repair or delete it first", err)
	}
	result, err := c.analyse(ctx, nil)
	if err != nil {
		return err
	}
	c.sayTrouble(result)
	if len(result.Failures) > 0 {
		return fmt.Errorf("%s was not written, because it would be incomplete", c.writeBaseline)
	}

	entries = slices.DeleteFunc(entries, func(entry baseline.Entry) bool { return c.covers(result, entry) })
	kept := len(entries)
	for _, finding := range result.Findings {
		entries = append(entries, baseline.EntryFor(finding))
	}
	if err := atomicfile.Write(path, baseline.Format(entries)); err != nil {
		return err
	}
	c.say("recorded %s in %s", output.Count(len(result.Findings), "finding", "findings"), c.writeBaseline)
	if kept > 0 {
		c.say("kept %s for packages or rules outside this run", output.Count(kept, "entry", "entries"))
	}
	return nil
}

// resolve makes a path from the command line absolute, honouring -C.
func (c *command) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.dir, path)
}

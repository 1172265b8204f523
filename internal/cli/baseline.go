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

// compare sets the baseline against a run. An entry counts as stale only if the run would have found what it describes.
func (c *command) compare(known []baseline.Entry, result *outcome.Outcome) baseline.Comparison {
	return baseline.Compare(known, result, func(entry baseline.Entry) bool {
		return result.Judged(entry.Package, entry.Function) &&
			slices.ContainsFunc(c.rules, func(rule *analysis.Analyzer) bool { return rule.Name == entry.Rule })
	})
}

// excuse drops the known findings from result and returns their number.
// It lists the entries that this run shows to be out of date.
func (c *command) excuse(result *outcome.Outcome, known []baseline.Entry) int {
	comparison := c.compare(known, result)
	var stale, renamed []string
	for _, entry := range comparison.Stale {
		stale = append(stale, entry.String())
	}
	for _, rename := range comparison.Renamed {
		renamed = append(renamed, fmt.Sprintf("%s is now %s %q", rename.Old, rename.New.Function, rename.New.Code))
	}
	c.sayList(output.Count(len(stale), "entry matches", "entries match")+" no finding, and can be removed from "+c.baseline,
		stale)
	c.sayList(output.Count(len(renamed), "entry follows", "entries follow")+" a rename; -write-baseline updates "+c.baseline,
		renamed)
	excused := len(result.Findings) - len(comparison.Fresh)
	result.Findings = comparison.Fresh
	return excused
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
	if c.statusOf(result) == statusFailed {
		return fmt.Errorf("%s was not written, because it would be incomplete", c.writeBaseline)
	}

	entries = c.compare(entries, result).Untouched
	kept := len(entries)
	for _, finding := range result.Findings {
		entries = append(entries, baseline.EntryFor(finding))
	}
	c.writing.Lock()
	if err = ctx.Err(); err == nil {
		err = atomicfile.Write(path, baseline.Format(entries))
	}
	c.writing.Unlock()
	if err != nil {
		return err
	}
	c.say("recorded %s in %s", output.Count(len(result.Findings), "finding", "findings"), c.writeBaseline)
	if kept > 0 {
		c.say("kept %s for what this run did not judge or report", output.Count(kept, "entry", "entries"))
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

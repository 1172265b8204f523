package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/baseline"
	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
	"github.com/lifecyclelint/lifecyclelint/internal/output"
	"github.com/lifecyclelint/lifecyclelint/internal/patch"
)

// applyFixes rewrites the files and returns the outcome for their new contents.
func (c *command) applyFixes(ctx context.Context, before *outcome.Outcome, known []baseline.Entry) (*outcome.Outcome, error) {
	plan, after, err := c.planFixes(ctx, before, known)
	if err != nil {
		return nil, err
	}
	c.writing.Lock()
	written, err := plan.Write(ctx)
	c.writing.Unlock()
	if err != nil && written > 0 {
		return nil, fmt.Errorf("only the first %d of %d files were fixed: %w", written, len(plan.Files), err)
	} else if err != nil {
		return nil, fmt.Errorf("no file was changed: %w", err)
	}
	c.sayPlan("fixed", plan)
	return after, nil
}

// printPatch puts the fixes on standard output, and the findings that have none on standard error.
func (c *command) printPatch(ctx context.Context, result *outcome.Outcome, known []baseline.Entry) (int, error) {
	plan, _, err := c.planFixes(ctx, result, known)
	if err != nil {
		return statusFailed, err
	}
	diff, err := plan.Diff(c.root)
	if err == nil {
		_, err = io.WriteString(c.stdout, diff)
	}
	if err != nil {
		return statusFailed, fmt.Errorf("cannot write the patch: %w", err)
	}
	c.sayPlan("the patch fixes", plan)
	c.excuse(result, known)
	status := c.statusOf(result)
	result.Findings = slices.DeleteFunc(result.Findings, func(finding outcome.Finding) bool {
		return finding.Fix != nil && slices.ContainsFunc(plan.Fixed, func(fixed outcome.Finding) bool { return fixed.Fix == finding.Fix })
	})
	err = c.write(c.stderr, result)
	c.sayTrouble(result)
	return status, err
}

// planFixes merges the fixes of the findings that are not known, and analyses
// the result in memory. It fails if that breaks a package that was sound.
func (c *command) planFixes(ctx context.Context, before *outcome.Outcome, known []baseline.Entry) (*patch.Plan, *outcome.Outcome, error) {
	fresh := c.compare(known, before).Fresh
	if !c.ruleConfig.UnsafeFixes {
		fresh = slices.DeleteFunc(fresh, func(f outcome.Finding) bool { return f.Fix != nil && !f.Fix.IsSafe() })
	}
	plan, err := patch.NewPlan(fresh)
	if err != nil {
		return nil, nil, fmt.Errorf("no file was changed: %w", err)
	}
	if len(plan.Files) == 0 {
		return plan, before, nil
	}
	after, err := c.analyse(ctx, plan.Overlay())
	if err != nil {
		return nil, nil, err
	}
	broken := slices.DeleteFunc(slices.Clone(after.Failures), func(failure outcome.Failure) bool {
		return slices.ContainsFunc(before.Failures, func(old outcome.Failure) bool {
			return old.Package == failure.Package && old.Stage == failure.Stage &&
				old.BrokenImport == failure.BrokenImport && old.OnlyTests == failure.OnlyTests
		})
	})
	if len(broken) > 0 {
		return nil, nil, fmt.Errorf("no file was changed, because the fixed code would not type-check or could not be analysed; with the fixes,\n%s",
			strings.Join(output.Explain(c.dir, broken), "\n"))
	}
	return plan, after, nil
}

func countFixes(findings []outcome.Finding) (safe, unsafe int) {
	for _, finding := range findings {
		switch {
		case finding.Fix == nil:
		case finding.Fix.IsSafe():
			safe++
		default:
			unsafe++
		}
	}
	return safe, unsafe
}

func (c *command) sayPlan(verb string, plan *patch.Plan) {
	describe := func(findings []outcome.Finding) (lines []string) {
		for _, finding := range findings {
			lines = append(lines, fmt.Sprintf("%s: %s (%s)", output.Place(c.dir, finding.Start), finding.Fix, finding.Rule))
		}
		return lines
	}
	c.sayList(fmt.Sprintf("%s %s in %s", verb, output.Count(len(plan.Fixed), "finding", "findings"), output.Count(len(plan.Files), "file", "files")),
		describe(plan.Fixed))
	c.sayList(output.Count(len(plan.Deferred), "fix conflicts", "fixes conflict")+" with those; run -fix again for",
		describe(plan.Deferred))
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/driver"
	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
	"github.com/lifecyclelint/lifecyclelint/internal/output"
)

// lint analyses the packages, fixes them if asked to, and reports what is left.
func (c *command) lint(ctx context.Context) (int, error) {
	known, err := c.readBaseline()
	if err != nil {
		return statusFailed, c.logFailure(err)
	}
	result, err := c.analyse(ctx, nil)
	if err != nil {
		return statusFailed, c.logFailure(err)
	}
	if c.diff {
		return c.printPatch(ctx, result, known)
	}
	if c.fix {
		if result, err = c.applyFixes(ctx, result, known); err != nil {
			return statusFailed, c.logFailure(err)
		}
	}
	excused := c.excuse(result, known)
	if err := c.write(c.stdout, result); err != nil {
		return statusFailed, err
	}
	c.sayTrouble(result)
	safe, unsafe := countFixes(result.Findings)
	if c.format == "text" && (c.stdout.terminal || safe+unsafe > 0) {
		c.say("%s", tally(result, excused))
	}
	return c.statusOf(result), nil
}

// analyse runs the rules, on the contents in overlay for the files that it has.
func (c *command) analyse(ctx context.Context, overlay map[string]string) (*outcome.Outcome, error) {
	config := c.driverConfig()
	config.Overlay, config.AllModules = overlay, c.allModules
	config.Cache, config.Settings = c.cache, fmt.Sprintf("%+v", c.ruleConfig)
	return c.drive(ctx, config)
}

func (c *command) driverConfig() driver.Config {
	return driver.Config{Dir: c.dir, Patterns: c.patterns, Tags: c.tags, Tests: c.tests, Analyzers: c.rules}
}

// drive runs the driver, and shows its progress on a terminal.
func (c *command) drive(ctx context.Context, config driver.Config) (*outcome.Outcome, error) {
	if c.stderr.terminal {
		meter := startMeter(c.stderr)
		defer meter.stop()
		config.Progress = meter.set
	}
	return driver.Run(ctx, config)
}

func (c *command) report(result *outcome.Outcome) output.Report {
	return output.Report{
		Outcome: result, Dir: c.dir, Root: c.root,
		Rules: c.rules, Version: version(), UnsafeFixes: c.ruleConfig.UnsafeFixes,
	}
}

func (c *command) write(to stream, result *outcome.Outcome) error {
	report := c.report(result)
	var err error
	switch c.format {
	case "json":
		err = output.JSON(to, report)
	case "sarif":
		err = output.SARIF(to, report)
	case "github":
		err = output.GitHub(to, report)
	default:
		err = output.Text(to, report, output.Style{Source: to.terminal, Colour: to.terminal && c.colour})
	}
	if err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	return nil
}

// logFailure returns err. It first puts it in a SARIF log if one is wanted, as an empty file would hide the cause.
func (c *command) logFailure(err error) error {
	if c.format != "sarif" {
		return err
	}
	failure := outcome.Failure{
		Package: strings.Join(c.patterns, " "), Stage: outcome.LoadStage, Causes: []string{err.Error()},
	}
	return errors.Join(err, c.write(c.stdout, &outcome.Outcome{Failures: []outcome.Failure{failure}}))
}

// sayTrouble names what was left out of the analysis.
func (c *command) sayTrouble(result *outcome.Outcome) {
	if c.skipped {
		var skips []string
		for _, skip := range result.Skips {
			skips = append(skips, output.Place(c.dir, skip.Position)+": "+skip.Function)
		}
		if len(skips) == 0 {
			c.say("no function was skipped")
		}
		c.sayList(output.Count(len(skips), "function was", "functions were")+" skipped for exceeding a budget", skips)
	} else if gap := output.Gap(result.Skips); gap != "" {
		c.say("%s", gap)
	}
	if len(result.LeftOut) > 0 {
		var dirs []string
		for _, dir := range result.LeftOut {
			dirs = append(dirs, output.Printable(output.Relative(c.dir, dir)))
		}
		c.say("%s left out (-all-modules lints all): %s",
			output.Count(len(dirs), "nested module was", "nested modules were"), strings.Join(dirs, ", "))
	}
	for _, paragraph := range output.Explain(c.dir, result.Failures) {
		c.say("%s", paragraph)
	}
}

// tally is the closing line of the text report.
func tally(result *outcome.Outcome, excused int) string {
	line := output.Count(len(result.Findings), "finding", "findings")
	safe, unsafe := countFixes(result.Findings)
	if safe > 0 {
		line += fmt.Sprintf(", %d fixable with -fix", safe)
	}
	if unsafe > 0 {
		line += fmt.Sprintf(", %d fixable only with -fix -unsafe-fixes", unsafe)
	}
	if excused > 0 {
		line += fmt.Sprintf("; %d more in the baseline", excused)
	}
	if len(result.Failures) > 0 {
		line += "; some packages were not analysed"
	}
	return line
}

func (c *command) statusOf(result *outcome.Outcome) int {
	switch {
	case len(result.Failures) > 0 || c.failOnSkip && len(result.Skips) > 0:
		return statusFailed
	case len(result.Findings) > 0:
		return statusFindings
	}
	return statusClean
}

package cli

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/driver"
	"github.com/lifecyclelint/lifecyclelint/internal/output"
)

// fileLine allows a column and a last colon, so that a place can be pasted from a report.
var fileLine = regexp.MustCompile(`^(.+\.go):(\d{1,9})(?::\d+)?:?$`)

// sayWhy prints what each rule concluded about the line that -why names.
func (c *command) sayWhy(ctx context.Context) (int, error) {
	line, err := c.findLine(c.why)
	if err != nil {
		return statusFailed, fmt.Errorf("-why: %w", err)
	}
	config := c.driverConfig()
	config.Patterns, config.Why = []string{line.File}, &line
	config.Tests = c.tests && strings.HasSuffix(line.File, "_test.go")
	result, err := c.drive(ctx, config)
	if err != nil {
		return statusFailed, err
	}
	name := output.Printable(output.Relative(c.dir, line.File))
	switch {
	case len(result.Verdicts) > 0:
		err = output.Why(c.stdout, c.report(result))
	case len(result.Failures) > 0:
	case !slices.Contains(result.Files, line.File):
		return statusFailed, fmt.Errorf("-why: %s is not part of this build: check -tags, -test, GOOS and GOARCH", name)
	default:
		_, err = fmt.Fprintf(c.stdout, "no rule has an operation to judge on line %d of %s\n", line.Number, name)
	}
	if err != nil {
		return statusFailed, fmt.Errorf("cannot write the report: %w", err)
	}
	c.sayTrouble(result)
	if len(result.Failures) > 0 {
		return statusFailed, nil
	}
	return statusClean, nil
}

// findLine reads FILE:LINE, and checks that there is such a line.
func (c *command) findLine(place string) (driver.Line, error) {
	match := fileLine.FindStringSubmatch(place)
	if match == nil {
		return driver.Line{}, fmt.Errorf("want a Go file and a line, such as server.go:42, not %q", place)
	}
	path := driver.FilePath(c.dir, match[1])
	source, err := os.ReadFile(path)
	if err != nil {
		return driver.Line{}, err
	}
	number, _ := strconv.Atoi(match[2]) // the pattern allows only what fits
	if lines := len(slices.Collect(strings.Lines(string(source)))); number < 1 || number > lines {
		return driver.Line{}, fmt.Errorf("%s has %s, so there is no line %d",
			output.Printable(match[1]), output.Count(lines, "line", "lines"), number)
	}
	return driver.Line{File: path, Number: number}, nil
}

// Package cli is the lifecyclelint command: its flags, its modes and its exit status.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/cache"
	"github.com/lifecyclelint/lifecyclelint/internal/output"
	"github.com/lifecyclelint/lifecyclelint/passes"
)

// The exit statuses, which are the same in every format.
const (
	statusClean    = 0
	statusFindings = 1
	statusFailed   = 2
)

// Rules makes the analyzers that the command offers.
type Rules func(passes.Config) ([]*analysis.Analyzer, error)

// A stream is standard output or standard error.
type stream struct {
	io.Writer
	terminal bool
}

// A command is one run of lifecyclelint.
type command struct {
	stdout, stderr stream
	// colour allows colours on a terminal.
	colour   bool
	newRules Rules
	// cache is nil if there is none.
	cache *cache.Cache
	// writing is held while a user's file is replaced, which a signal must not cut short.
	writing sync.Mutex

	*options
	rules []*analysis.Analyzer
	// root is the top of the repository that holds options.dir.
	root string
}

// Main runs the command with the process's arguments and streams, and returns its exit status.
func Main(rules Rules) int {
	c := &command{
		stdout:   stream{os.Stdout, isTerminal(os.Stdout)},
		stderr:   stream{os.Stderr, isTerminal(os.Stderr)},
		colour:   os.Getenv("NO_COLOR") == "",
		newRules: rules,
	}
	ctx, stop := c.watchSignals()
	defer stop()
	if os.Getenv("GOGC") == "" {
		go paceCollector(ctx)
	}
	if c.cache = userCache(); c.cache != nil {
		defer c.cache.Close()
		defer c.cache.Trim(ctx)
	}
	return c.run(ctx, os.Args[1:])
}

func (c *command) run(ctx context.Context, args []string) int {
	status, err := c.dispatch(ctx, args)
	switch {
	case errors.Is(err, context.Canceled):
		c.say("interrupted; no file was changed")
	case err != nil:
		c.say("%v", err)
	default:
		return status
	}
	return statusFailed
}

func (c *command) dispatch(ctx context.Context, args []string) (int, error) {
	all, err := c.newRules(passes.Config{})
	if err != nil {
		return statusFailed, err
	}
	if run := subcommandOf(args); run != nil {
		return run(ctx, c, all, args[1:])
	}
	c.options, err = parseOptions(args, all)
	switch {
	case errors.Is(err, flag.ErrHelp):
		return statusClean, help(c.stdout, all, nil)
	case err != nil:
		return statusFailed, fmt.Errorf("%w\nRun 'lifecyclelint help' for the flags and rules", err)
	case c.version:
		_, err := fmt.Fprintln(c.stdout, versionLine())
		return statusClean, err
	}

	if all, err = c.newRules(c.ruleConfig); err != nil {
		return statusFailed, err
	}
	if c.rules = c.choose(all); len(c.rules) == 0 {
		return statusFailed, errors.New("every rule is turned off")
	}
	if c.dir, err = workingDirectory(c.dir); err != nil {
		return statusFailed, err
	}
	c.root = repositoryRoot(c.dir)
	switch {
	case c.why != "":
		return c.sayWhy(ctx)
	case c.writeBaseline != "":
		return statusClean, c.record(ctx)
	}
	return c.lint(ctx)
}

// say tells the user something that is not a finding. There is nowhere to report its failure.
func (c *command) say(format string, args ...any) {
	_, _ = io.WriteString(c.stderr, output.Inert("lifecyclelint: "+fmt.Sprintf(format, args...)+"\n"))
}

// sayList says head with items indented below it, unless there are none.
func (c *command) sayList(head string, items []string) {
	if len(items) > 0 {
		c.say("%s", output.Paragraph(append([]string{head + ":"}, items...)))
	}
}

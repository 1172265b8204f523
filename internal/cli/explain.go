package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/dump"
	"github.com/lifecyclelint/lifecyclelint/internal/explain"
	"github.com/lifecyclelint/lifecyclelint/internal/output"
	"github.com/lifecyclelint/lifecyclelint/passes"
)

const explainUsage = `lifecyclelint explain finds the cause of a goroutine dump in the source.

Usage:
  lifecyclelint explain [flags] FILE    or - for standard input

Run it in the module that the dump came from. FILE is any text, of up to %d MiB, that holds a panic,
a SIGQUIT dump, a goroutine or goroutineleak profile with debug=1 or 2, or goleak's or leaktest's report.

Flags:
%s
The exit status is 0 if no finding explains a goroutine, 1 if one does, and 2 if the job could not be done.
`

// explainOptions is the command line of explain.
type explainOptions struct {
	file, dir, tags, format string
	json                    bool
}

func (o *explainOptions) flags() *flag.FlagSet {
	flags := flag.NewFlagSet("explain", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&o.dir, "C", ".", "run as if started in `dir`")
	flags.StringVar(&o.tags, "tags", "", "the program's build tags, as a comma-separated `list`")
	flags.StringVar(&o.format, "format", "", "write in this `format`: text (the default) or json")
	flags.BoolVar(&o.json, "json", false, "the same as -format json")
	return flags
}

// parseExplainOptions accepts flags both before and after the file.
func parseExplainOptions(args []string) (*explainOptions, error) {
	o := &explainOptions{}
	flags := o.flags()
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if o.file = flags.Arg(0); o.file == "" {
		return nil, errors.New("explain needs the file with the dump, or - for standard input")
	}
	switch err := flags.Parse(flags.Args()[1:]); {
	case err != nil:
		return nil, err
	case flags.NArg() > 0:
		return nil, errors.New("explain takes one file")
	case o.format != "" && o.format != "text" && o.format != "json":
		return nil, fmt.Errorf("unknown format %q: want text or json", o.format)
	case o.json && o.format == "text":
		return nil, errors.New("-json contradicts -format text")
	}
	o.json = o.json || o.format == "json"
	return o, nil
}

func explainHelp(w io.Writer) error {
	_, err := fmt.Fprintf(w, explainUsage, dump.MaxSize>>20, flagList(new(explainOptions).flags()))
	return err
}

func runExplain(ctx context.Context, c *command, _ []*analysis.Analyzer, args []string) (int, error) {
	o, err := parseExplainOptions(args)
	if errors.Is(err, flag.ErrHelp) {
		return statusClean, explainHelp(c.stdout)
	} else if err != nil {
		return statusFailed, fmt.Errorf("%w\nRun 'lifecyclelint help explain' for the flags", err)
	}
	if o.dir, err = workingDirectory(o.dir); err != nil {
		return statusFailed, err
	}
	report, err := c.explain(ctx, o)
	if err != nil {
		return statusFailed, err
	}
	write := report.WriteText
	if o.json {
		write = report.WriteJSON
	}
	if err := write(c.stdout); err != nil {
		return statusFailed, fmt.Errorf("cannot write the report: %w", err)
	}
	for _, paragraph := range output.Explain(o.dir, report.Failures) {
		c.say("%s", paragraph)
	}
	switch {
	case report.Foreign:
		return statusFailed, errors.New("none of the dump's code is in this module: run in the one that it came from")
	case len(report.Failures) > 0:
		return statusFailed, nil
	case report.Explained() > 0:
		return statusFindings, nil
	}
	return statusClean, nil
}

func (c *command) explain(ctx context.Context, o *explainOptions) (*explain.Report, error) {
	stacks, err := awaitDump(ctx, o)
	if err != nil {
		return nil, err
	}
	// The dump is the evidence that a strict finding lacks.
	rules, err := c.newRules(passes.Config{Strict: true})
	if err != nil {
		return nil, err
	}
	config := explain.Config{Dir: o.dir, Tags: o.tags, Rules: rules}
	if c.stderr.terminal {
		meter := startMeter(c.stderr)
		defer meter.stop()
		config.Progress = meter.set
	}
	return explain.Run(ctx, config, stacks)
}

// awaitDump lets Ctrl-C end the wait for a terminal or a pipe.
func awaitDump(ctx context.Context, o *explainOptions) ([]*dump.Stack, error) {
	type result struct {
		stacks []*dump.Stack
		err    error
	}
	done := make(chan result, 1)
	go func() {
		stacks, err := readDump(o.dir, o.file)
		done <- result{stacks, err}
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case r := <-done:
		return r.stacks, r.err
	}
}

func readDump(dir, name string) ([]*dump.Stack, error) {
	file := os.Stdin
	if name == "-" {
		name = "standard input"
	} else {
		path := name
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
	}
	if info, err := file.Stat(); err == nil && info.Size() > dump.MaxSize {
		return nil, fmt.Errorf("cannot explain %s: %w", name, dump.ErrTooLarge)
	}
	stacks, err := dump.Read(file)
	if err != nil {
		return nil, fmt.Errorf("cannot explain %s: %w", name, err)
	}
	return stacks, nil
}

// Evaluation lints real repositories and compares the findings with the
// manifests, to measure precision and recall. Run it from its own directory:
//
//	go run . -clones DIR [-half precision|recall] [-only REGEXP] [-sample NAME]
//
// See README.md for the layout of DIR and of the manifests.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
)

// The exit statuses are those of the linter.
const (
	exitSame    = 0
	exitDiffers = 1
	exitFailed  = 2
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	status := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	opts, err := parseOptions(args, stderr)
	if errors.Is(err, flag.ErrHelp) {
		return exitSame
	} else if err != nil {
		return exitFailed
	}
	differs, err := evaluate(ctx, opts, stdout, stderr)
	switch {
	case err != nil:
		fmt.Fprintln(stderr, "evaluation:", err)
		return exitFailed
	case differs:
		return exitDiffers
	}
	return exitSame
}

type options struct {
	clones, trees, manifests, binary, sample string
	precision, recall, update                bool
	only                                     *regexp.Regexp
}

// parseOptions explains any error on stderr itself, as package flag does.
func parseOptions(args []string, stderr io.Writer) (options, error) {
	opts := options{precision: true, recall: true, only: regexp.MustCompile("")}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	flags := flag.NewFlagSet("evaluation", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.StringVar(&opts.clones, "clones", os.Getenv("CLONES"), "`folder` of git clones, each at OWNER+NAME or OWNER+NAME/repo; $CLONES sets the default")
	flags.StringVar(&opts.trees, "trees", filepath.Join(cache, "lifecyclelint-evaluation"), "`folder` that keeps unpacked commits between runs")
	flags.StringVar(&opts.manifests, "manifests", "manifests", "`folder` of the manifests")
	flags.StringVar(&opts.binary, "lint", "", "the linter `binary` to measure (default: build this checkout)")
	flags.BoolVar(&opts.update, "update", false, "record the new, returned and gone findings in "+labelsFile)
	flags.StringVar(&opts.sample, "sample", "", "only the entries of the sample with this `name`")
	flags.Func("only", "only the entries whose name or repository matches `regexp`", func(s string) (err error) {
		opts.only, err = regexp.Compile(s)
		return err
	})
	flags.Func("half", "run one `half` only: precision or recall", func(s string) error {
		opts.precision, opts.recall = s == "precision", s == "recall"
		if !opts.precision && !opts.recall {
			return errors.New("want precision or recall")
		}
		return nil
	})
	if err := flags.Parse(args); err != nil {
		return opts, err
	}
	if flags.NArg() > 0 {
		err := fmt.Errorf("unexpected argument %q: select with -only", flags.Arg(0))
		fmt.Fprintln(stderr, err)
		return opts, err
	}
	return opts, nil
}

// evaluate prints the report, and says whether the findings differ from the labels.
// An entry that cannot be linted is left out of the tables and named in the error.
func evaluate(ctx context.Context, opts options, out, progress io.Writer) (differs bool, err error) {
	m, err := loadManifests(opts.manifests)
	if err != nil {
		return false, err
	}
	if m, err = choose(m, opts); err != nil {
		return false, err
	}
	scratch, err := os.MkdirTemp("", "evaluation-")
	if err != nil {
		return false, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	lint := &linter{trees: opts.trees, progress: progress}
	if lint.clones, err = findClones(ctx, opts.clones, revisionsOf(m)); err != nil {
		return false, err
	}
	if lint.binary, err = linterBinary(ctx, opts.binary, scratch); err != nil {
		return false, err
	}

	var (
		measured scores
		failures []error
	)
	if len(m.repositories) > 0 {
		measured.precision, err = measurePrecision(ctx, lint, m.repositories, m.labels)
		failures = append(failures, err)
		measured.precision.print(out)
		printUntuned(out, m.untuned)
		differs = len(measured.precision.changes) > 0
		if opts.update {
			failures = append(failures, saveLabels(opts.manifests, measured.precision.updated(m.labels)))
		}
	}
	if len(m.bugs) > 0 {
		measured.bugs, err = measureRecall(ctx, lint, m.bugs)
		failures = append(failures, err)
		printRecall(out, measured.bugs)
	}
	if len(m.faults) > 0 {
		measured.faults, err = measureFaults(ctx, lint, m.faults)
		failures = append(failures, err)
		printFaults(out, measured.faults)
	}
	measured.printSamples(out)
	if ctx.Err() != nil {
		return false, errors.New("interrupted, so the tables are incomplete")
	}
	return differs, errors.Join(failures...)
}

// choose keeps the repositories, bugs and faults that the options ask for.
func choose(m manifests, opts options) (manifests, error) {
	wanted := func(sample string, names ...string) bool {
		return (opts.sample == "" || opts.sample == sample) && slices.ContainsFunc(names, opts.only.MatchString)
	}
	m.repositories = filter(m.repositories, func(r repository) bool {
		return opts.precision && wanted(r.Sample, r.Repository)
	})
	m.bugs = filter(m.bugs, func(b bug) bool { return opts.recall && wanted(b.Sample, b.Name, b.Repository) })
	m.faults = filter(m.faults, func(f fault) bool { return opts.recall && wanted(f.Sample, f.Name, f.Repository) })
	switch {
	case len(m.repositories)+len(m.bugs)+len(m.faults) > 0:
		return m, nil
	case opts.sample != "":
		return m, fmt.Errorf("nothing matches %q in the sample %q", opts.only, opts.sample)
	}
	return m, fmt.Errorf("no repository, bug or fault matches %q", opts.only)
}

// revisionsOf lists the commits that the clones must hold.
func revisionsOf(m manifests) []revision {
	var revisions []revision
	for _, f := range m.faults {
		revisions = append(revisions, revision{f.Repository, f.Commit})
	}
	for _, r := range m.repositories {
		if r.Repository != standardLibrary {
			revisions = append(revisions, revision{r.Repository, r.Commit})
		}
	}
	for _, b := range m.bugs {
		revisions = append(revisions, revision{b.Repository, b.Buggy.Commit})
		if len(b.Fixed.Sites) > 0 {
			revisions = append(revisions, revision{b.Repository, b.Fixed.Commit})
		}
	}
	return revisions
}

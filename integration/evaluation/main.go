// Evaluation lints real repositories and compares the findings with the
// manifests, to measure precision and recall. Run it from its own directory:
//
//	go run . -clones DIR [-half precision|recall] [-only REGEXP]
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
	clones, trees, manifests, binary string
	precision, recall, update        bool
	only                             *regexp.Regexp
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
	flags.Func("only", "only the repositories, and the bugs, whose name or repository matches `regexp`", func(s string) (err error) {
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
	repositories, bugs := choose(m, opts)
	if len(repositories)+len(bugs) == 0 {
		return false, fmt.Errorf("no repository or bug matches %q", opts.only)
	}
	scratch, err := os.MkdirTemp("", "evaluation-")
	if err != nil {
		return false, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	lint := &linter{trees: opts.trees, progress: progress}
	if lint.clones, err = findClones(ctx, opts.clones, revisionsOf(repositories, bugs)); err != nil {
		return false, err
	}
	if lint.binary, err = linterBinary(ctx, opts.binary, scratch); err != nil {
		return false, err
	}

	var failures []error
	if len(repositories) > 0 {
		result, err := measurePrecision(ctx, lint, repositories, m.labels)
		failures = append(failures, err)
		result.print(out)
		printUntuned(out, m.untuned)
		differs = len(result.changes) > 0
		if opts.update {
			failures = append(failures, saveLabels(opts.manifests, result.updated(m.labels)))
		}
	}
	if len(bugs) > 0 {
		results, err := measureRecall(ctx, lint, bugs)
		failures = append(failures, err)
		printRecall(out, results)
	}
	if ctx.Err() != nil {
		return false, errors.New("interrupted, so the tables are incomplete")
	}
	return differs, errors.Join(failures...)
}

func choose(m manifests, opts options) ([]repository, []bug) {
	repositories := filter(m.repositories, func(r repository) bool {
		return opts.precision && opts.only.MatchString(r.Repository)
	})
	bugs := filter(m.bugs, func(b bug) bool {
		return opts.recall && (opts.only.MatchString(b.Name) || opts.only.MatchString(b.Repository))
	})
	return repositories, bugs
}

// revisionsOf lists the commits that the clones must hold.
func revisionsOf(repositories []repository, bugs []bug) []revision {
	var revisions []revision
	for _, r := range repositories {
		if r.Repository != standardLibrary {
			revisions = append(revisions, revision{r.Repository, r.Commit})
		}
	}
	for _, b := range bugs {
		revisions = append(revisions, revision{b.Repository, b.Buggy.Commit})
		if len(b.Fixed.Sites) > 0 {
			revisions = append(revisions, revision{b.Repository, b.Fixed.Commit})
		}
	}
	return revisions
}

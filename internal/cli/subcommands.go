package cli

import (
	"context"

	"golang.org/x/tools/go/analysis"
)

// A subcommand gets the arguments after its name, and returns the exit status.
type subcommand func(ctx context.Context, c *command, rules []*analysis.Analyzer, args []string) (int, error)

// subcommandOf returns the subcommand that args begin with, or nil.
func subcommandOf(args []string) subcommand {
	if len(args) == 0 {
		return nil
	}
	switch args[0] {
	case "explain":
		return runExplain
	case "help":
		return func(_ context.Context, c *command, rules []*analysis.Analyzer, topics []string) (int, error) {
			return statusClean, help(c.stdout, rules, topics)
		}
	}
	return nil
}

package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/output"
)

const usage = `lifecyclelint finds goroutines that can get stuck, panic or outlive their owner.

Usage:
  lifecyclelint [flags] [packages]    the default is ./...
  lifecyclelint explain FILE          from a goroutine dump to its cause
  lifecyclelint help [RULE | explain]
  go vet -vettool=$(which lifecyclelint) [packages]

Rules:
%s
Flags:
  -RULE                 run only the rules named like this
  -RULE=false           run all rules but those named like this
%s
The exit status is 0 if the code is clean, 1 if there are findings, and 2 if the job could not be done.
`

// help prints the usage, or the page of the rule or subcommand that topics names.
func help(w io.Writer, rules []*analysis.Analyzer, topics []string) error {
	if len(topics) > 1 {
		return errors.New("help takes one rule at most")
	}
	if len(topics) == 0 {
		_, err := fmt.Fprintf(w, usage, output.RuleList(rules), flagList(new(options).flags()))
		return err
	}
	if topics[0] == "explain" {
		return explainHelp(w)
	}
	at := slices.IndexFunc(rules, func(rule *analysis.Analyzer) bool { return rule.Name == topics[0] })
	if at < 0 {
		return fmt.Errorf("unknown rule %q; the rules are:\n%s", topics[0], strings.TrimSuffix(output.RuleList(rules), "\n"))
	}
	_, err := fmt.Fprintf(w, "%s: %s\n", rules[at].Name, strings.TrimSpace(rules[at].Doc))
	return err
}

// flagWidth is the width of the column of flags in the usage.
const flagWidth = 21

func flagList(flags *flag.FlagSet) string {
	var list strings.Builder
	flags.VisitAll(func(f *flag.Flag) {
		operand, usage := flag.UnquoteUsage(f)
		usage = strings.ReplaceAll(usage, "\n", "\n"+strings.Repeat(" ", flagWidth+3))
		fmt.Fprintf(&list, "  %-*s %s\n", flagWidth, "-"+f.Name+" "+strings.ToUpper(operand), usage)
	})
	return list.String()
}

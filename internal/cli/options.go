package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/passes"
)

// options is the command line.
type options struct {
	patterns   []string
	dir, tags  string
	tests      bool
	ruleConfig passes.Config
	// rules holds the rule flags that were given.
	rules map[string]bool

	format                  string
	json, skipped, version  bool
	fix, diff               bool
	baseline, writeBaseline string
	allModules, failOnSkip  bool
	why                     string
}

var formats = []string{"text", "json", "sarif", "github"}

// flags returns the flags other than those named after rules, bound to o.
func (o *options) flags() *flag.FlagSet {
	flags := flag.NewFlagSet("lifecyclelint", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&o.dir, "C", ".", "run as if started in `dir`")
	flags.StringVar(&o.tags, "tags", "", "build tags, as a comma-separated `list`")
	flags.BoolVar(&o.tests, "test", true, "analyse test files too; -test=false leaves them out")
	addRuleSettings(flags, &o.ruleConfig)
	flags.StringVar(&o.format, "format", "", "write findings in this `format`: text (the default), json, sarif or github")
	flags.BoolVar(&o.json, "json", false, "the same as -format json")
	flags.BoolVar(&o.skipped, "skipped", false, "list the functions that were too large or tangled to analyse")
	flags.BoolVar(&o.failOnSkip, "fail-on-skip", false, "exit with status 2 if a function was skipped")
	flags.BoolVar(&o.allModules, "all-modules", false, "lint every module in and below the directory")
	flags.BoolVar(&o.version, "version", false, "print the version and exit")
	flags.BoolVar(&o.fix, "fix", false, "apply the safe fixes, and report the findings that remain")
	flags.BoolVar(&o.diff, "diff", false, "with -fix, print a patch and change no file")
	flags.StringVar(&o.baseline, "baseline", "", "report only the findings that are not recorded in `file`")
	flags.StringVar(&o.writeBaseline, "write-baseline", "", "record the findings in `file` instead of reporting them")
	flags.StringVar(&o.why, "why", "", "say what each rule concluded about `file:line`, and on what evidence")
	return flags
}

// addRuleSettings defines the flags that work under go vet too.
func addRuleSettings(flags *flag.FlagSet, config *passes.Config) {
	flags.BoolVar(&config.Strict, "strict", false,
		"add findings that depend on something which is not in sight, such as\n"+
			"how callers use an API or whether a leak repeats, and leaks in tests;\n"+
			"each says in its last step what it depends on")
	flags.BoolVar(&config.UnsafeFixes, "unsafe-fixes", false,
		"with -fix or -json, include the fixes that rest on an assumption")
}

// parseOptions accepts flags both before and after the patterns.
func parseOptions(args []string, rules []*analysis.Analyzer) (*options, error) {
	o := &options{rules: map[string]bool{}}
	flags := o.flags()
	ruleFlags := map[string]*bool{}
	for _, rule := range rules {
		ruleFlags[rule.Name] = flags.Bool(rule.Name, false, "")
	}
	for len(args) > 0 {
		if err := flags.Parse(args); err != nil {
			return nil, err
		}
		if args = flags.Args(); len(args) > 0 {
			o.patterns, args = append(o.patterns, args[0]), args[1:]
		}
	}
	var empty error
	flags.Visit(func(given *flag.Flag) {
		if enabled, ok := ruleFlags[given.Name]; ok {
			o.rules[given.Name] = *enabled
		} else if given.Name != "tags" && given.Value.String() == "" {
			empty = fmt.Errorf("-%s needs a value", given.Name)
		}
	})
	if empty != nil {
		return nil, empty
	}
	if len(o.patterns) == 0 && o.why == "" {
		o.patterns = []string{"./..."}
	}
	switch {
	case o.format == "" && o.json:
		o.format = "json"
	case o.format == "":
		o.format = "text"
	}
	return o, o.validate()
}

func (o *options) validate() error {
	switch {
	case !slices.Contains(formats, o.format):
		return fmt.Errorf("unknown format %q: want one of %s", o.format, strings.Join(formats, ", "))
	case o.json && o.format != "json":
		return fmt.Errorf("-json contradicts -format %s", o.format)
	case o.diff && !o.fix:
		return errors.New("-diff needs -fix")
	case o.diff && o.format != "text":
		return fmt.Errorf("-diff prints a patch, so it cannot also print %s", o.format)
	case o.writeBaseline != "" && (o.fix || o.baseline != "" || o.format != "text"):
		return errors.New("-write-baseline cannot be combined with -fix, -baseline, -json or -format")
	case o.why != "" && (len(o.patterns) > 0 || o.allModules):
		return errors.New("-why takes no packages: it lints the package of its file")
	case o.allModules && !slices.Equal(o.patterns, []string{"./..."}):
		return errors.New("-all-modules takes no packages but ./...: choose the directory with -C")
	case o.why != "" && (o.fix || o.baseline != "" || o.writeBaseline != "" || o.format != "text"):
		return errors.New("-why cannot be combined with -fix, a baseline, -json or -format")
	}
	return nil
}

// choose applies the rule flags as go vet does: if any is true, only those
// rules run; otherwise all run but those that are false.
func (o *options) choose(rules []*analysis.Analyzer) []*analysis.Analyzer {
	anyTrue := slices.ContainsFunc(rules, func(rule *analysis.Analyzer) bool { return o.rules[rule.Name] })
	return slices.DeleteFunc(slices.Clone(rules), func(rule *analysis.Analyzer) bool {
		enabled, given := o.rules[rule.Name]
		return !enabled && (given || anyTrue)
	})
}

// Package passes provides the rules of lifecyclelint as analyzers, for any go/analysis driver.
package passes

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/report"
	"github.com/lifecyclelint/lifecyclelint/internal/rule"
	"github.com/lifecyclelint/lifecyclelint/passes/donespin"
	"github.com/lifecyclelint/lifecyclelint/passes/doubleclose"
	"github.com/lifecyclelint/lifecyclelint/passes/lockedwait"
	"github.com/lifecyclelint/lifecyclelint/passes/racyselect"
	"github.com/lifecyclelint/lifecyclelint/passes/sendonclosed"
	"github.com/lifecyclelint/lifecyclelint/passes/startedflag"
	"github.com/lifecyclelint/lifecyclelint/passes/stuckwait"
	"github.com/lifecyclelint/lifecyclelint/passes/unguardedsend"
	"github.com/lifecyclelint/lifecyclelint/passes/unjoined"
	"github.com/lifecyclelint/lifecyclelint/passes/unreachablestop"
)

var rules = []rule.Rule{
	unguardedsend.Rule,
	racyselect.Rule,
	startedflag.Rule,
	doubleclose.Rule,
	unreachablestop.Rule,
	donespin.Rule,
	sendonclosed.Rule,
	unjoined.Rule,
	stuckwait.Rule,
	lockedwait.Rule,
}

// Config chooses what is reported. The zero value gives the default findings of every rule.
type Config struct {
	// Strict adds findings that depend on something which is not in sight, such as how callers use an API or whether
	// a leak repeats, and leaks in tests; each says in its last step what it depends on.
	Strict bool
	// Rules names the analyzers to run; nil means all of them.
	// The check for malformed directives is one of them, named "directive".
	Rules []string
	// UnsafeFixes also attaches the fixes that rest on an assumption. Drivers apply whatever is attached.
	UnsafeFixes bool
}

// New returns new analyzers, in a fixed order. It fails if config names an unknown rule.
func New(config Config) ([]*analysis.Analyzer, error) {
	analyzers := make([]*analysis.Analyzer, 0, len(rules)+1)
	for _, r := range rules {
		analyzers = append(analyzers, r.Analyzer(report.Options{Strict: config.Strict, UnsafeFixes: config.UnsafeFixes}))
	}
	analyzers = append(analyzers, rule.DirectiveAnalyzer(rules))
	if config.Rules == nil {
		return analyzers, nil
	}

	known := make([]string, len(analyzers))
	for i, analyzer := range analyzers {
		known[i] = analyzer.Name
	}
	for _, name := range config.Rules {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("unknown rule %q: want one of %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(analyzers, func(analyzer *analysis.Analyzer) bool {
		return !slices.Contains(config.Rules, analyzer.Name)
	}), nil
}

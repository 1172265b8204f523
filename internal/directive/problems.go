package directive

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A Problem is the reason why a directive has no effect.
type Problem struct {
	Pos token.Pos
	Err error
}

// Problems returns the mistakes in the files' directives. An ignore must name one of rules.
func Problems(pkg *types.Package, info *types.Info, files []*ast.File, rules []string) []Problem {
	var problems []Problem
	for _, file := range files {
		for d := range directivesIn(file) {
			err := d.err
			switch {
			case d.verb == verbIgnore && !slices.Contains(rules, d.rule):
				err = fmt.Errorf("unknown rule %q: want one of %s", d.rule, strings.Join(rules, ", "))
			case d.verb == verbPair:
				_, err = fileScope{pkg, info, file}.resolve(d.start, d.stop)
			}
			if err != nil {
				problems = append(problems, Problem{Pos: d.pos, Err: err})
			}
		}
	}
	return problems
}

package baseline

import (
	"go/scanner"
	"go/token"
	"go/types"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/outcome"
)

// renamedTo reports whether finding differs from the entry only in the name of its function, or only
// in names in its code. An old name must be gone: otherwise one bug was mended and another was made.
// declared holds the top-level names of the finding's package.
func (e Entry) renamedTo(finding outcome.Finding, declared []string) bool {
	now := EntryFor(finding)
	switch {
	case e.Package != now.Package || e.Rule != now.Rule:
		return false
	case e.Function != now.Function:
		return e.key().Code == now.key().Code && e.Function != noFunction && !slices.Contains(declared, e.Function)
	}
	before, after := words(e.Code), words(now.Code)
	if len(before) != len(after) || len(before) == 0 {
		return false
	}
	newName, oldName := map[word]word{}, map[word]word{}
	for i, old := range before {
		if newName[old] == (word{}) && oldName[after[i]] == (word{}) {
			newName[old], oldName[after[i]] = after[i], old
		}
		if newName[old] != after[i] {
			return false // one name became two, or two became one
		}
		if old == after[i] {
			continue
		}
		stillThere := slices.Contains(finding.Nearby, old.text) || slices.Contains(declared, old.text) ||
			types.Universe.Lookup(old.text) != nil
		if old.kind != token.IDENT || after[i].kind != token.IDENT || stillThere {
			return false
		}
	}
	return true
}

// A word is a token of an entry's code. The text of a selected name begins with its dot.
type word struct {
	kind token.Token
	text string
}

func words(code string) (all []word) {
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(code)), []byte(code), nil, 0)
	for previous := token.ILLEGAL; ; {
		_, kind, text := tokens.Scan()
		if kind == token.EOF {
			return all
		}
		if previous == token.PERIOD {
			text = "." + text
		}
		all, previous = append(all, word{kind, text}), kind
	}
}

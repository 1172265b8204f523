package driver

import (
	"bytes"
	"go/token"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
)

// A digest is all that model.NeedsBodies looks for in the code that skim drops:
// go statements, and the exported names that are selected, each once.
// It also picks the bodies at which NeedsBodies looks more closely, so that skim keeps them.
type digest struct {
	seen map[string]bool
	text []byte

	// header holds the words of the function's declaration, and perhaps of earlier ones.
	header [][]byte
	// depth counts the open parentheses outside bodies.
	depth int
	body  clues
}

// clues are what a body has of the marks of a helper.
type clues struct{ synchronises, loops, callsParam, selects, calls bool }

// seeDeclaration notes a token outside bodies, which lex has just read. d may be nil.
func (d *digest) seeDeclaration(current []byte, lex lexer) {
	if d == nil || len(current) == 0 {
		return
	}
	switch start := lex.at - len(current); {
	case current[0] == '(':
		d.depth++
	case current[0] == ')':
		d.depth--
	case string(current) == "func" && d.depth == 0 && start > 0 && lex.source[start-1] == '\n':
		d.header = d.header[:0]
	case wordBytes[current[0]]:
		d.header = append(d.header, current)
	}
}

// see notes a token of a body, and the two before it.
func (d *digest) see(beforeLast, last, current []byte) {
	switch {
	case string(current) == "go":
		d.add([]byte("go _"))
	case string(current) == "for":
		d.body.loops = true
	case last[0] == '<' && current[0] == '-':
		d.body.synchronises = true
	case last[0] == '.':
		d.body.selects = true
		d.addSelector(beforeLast, current)
	case current[0] == '(':
		d.body.calls = true
		d.body.synchronises = d.body.synchronises || model.IsHelperCall(string(last))
		if d.body.loops && !d.body.callsParam && beforeLast[0] != '.' {
			isCallee := func(word []byte) bool { return bytes.Equal(word, last) }
			d.body.callsParam = string(last) == "yield" || slices.ContainsFunc(d.header, isCallee)
		}
	}
}

// keeps reports whether the body that has just ended may be a helper's. d may be nil.
func (d *digest) keeps(size int) bool {
	if d == nil {
		return false
	}
	body := d.body
	d.body = clues{}
	return size <= model.MaxHelperBytes && (body.synchronises || body.callsParam) ||
		size <= model.MaxForwarderBytes && body.selects && body.calls
}

// add notes the statement that is the concatenation of parts.
func (d *digest) add(parts ...[]byte) {
	start := len(d.text)
	for _, part := range parts {
		d.text = append(d.text, part...)
	}
	if d.seen[string(d.text[start:])] {
		d.text = d.text[:start]
		return
	}
	d.seen[string(d.text[start:])] = true
	d.text = append(d.text, "();"...)
}

// addSelector notes x.name, where x is the token before the dot.
func (d *digest) addSelector(x, name []byte) {
	if !token.IsExported(string(name)) || !token.IsIdentifier(string(x)) && wordBytes[x[0]] {
		return // the second case is a number such as 1.E3
	}
	if !wordBytes[x[0]] {
		x = []byte("_")
	}
	d.add(x, []byte("."), name)
}

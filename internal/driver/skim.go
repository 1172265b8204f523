package driver

import (
	"bytes"
	"go/token"
	"math"
	"slices"
)

// skim returns source with its function bodies and composite literals emptied.
// They are most of the text, and have no effect on the types that a file declares.
// Lines keep their numbers, and errors are left for the parser to find.
//
// If notes is not nil, it is told of what was dropped.
func skim(source []byte, notes *digest) []byte {
	var kept, previous []byte
	copied := 0
	// While a literal of type [...]T is coming, countsAt is how many brackets are open around it.
	// Braces that are deeper than that belong to T.
	const never = math.MaxInt
	depth, countsAt := 0, never
	for lex := (lexer{source: source}); ; {
		current := lex.next()
		switch string(current) {
		case "":
			return append(kept, source[copied:]...)
		case "(", "[":
			depth++
		case ")":
			depth--
		case "]":
			if depth--; string(previous) == "." {
				countsAt = min(countsAt, depth)
			}
		case "{":
			open := lex.at
			switch {
			case string(previous) == "struct" || string(previous) == "interface":
				lex.skipBlock(nil)
			case countsAt != never:
				lex.skipBlock(nil)
				if depth <= countsAt {
					countsAt = never
				}
			case lex.skipBlock(notes):
				kept = append(kept, source[copied:open]...)
				for range bytes.Count(source[open:lex.at], []byte("\n")) {
					kept = append(kept, '\n')
				}
				copied = lex.at - len("}")
			}
		}
		previous = current
	}
}

func skimQuietly(source []byte) []byte { return skim(source, nil) }

// A digest is all that model.NeedsBodies looks for in the code that skim drops:
// go statements, and the exported names that are selected, each once.
type digest struct {
	seen map[string]bool
	text []byte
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

// outline returns source skimmed, with one more function that stands in for what was dropped.
func outline(source []byte) []byte {
	notes := &digest{seen: map[string]bool{}}
	skimmed := skim(source, notes)
	return slices.Concat(skimmed, []byte("\nfunc _() {"), notes.text, []byte("}"))
}

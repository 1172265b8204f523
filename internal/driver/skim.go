package driver

import (
	"bytes"
	"math"
	"slices"
)

// skim returns source with its function bodies and composite literals emptied.
// They are most of the text, and have no effect on the types that a file declares.
// Lines keep their numbers, and errors are left for the parser to find.
//
// If notes is not nil, it is told of what was dropped, and may keep a small body.
func skim(source []byte, notes *digest) []byte {
	var kept, previous []byte
	copied := 0
	// While a literal of type [...]T is coming, countsAt is how many brackets are open around it.
	// Braces that are deeper than that belong to T.
	const never = math.MaxInt
	depth, countsAt := 0, never
	for lex := (lexer{source: source}); ; {
		current := lex.next()
		notes.seeDeclaration(current, lex)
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
			case lex.skipBlock(notes) && !notes.keeps(lex.at-open+len("{")):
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

// outline returns source skimmed, with one more function that stands in for what was dropped.
func outline(source []byte) []byte {
	notes := &digest{seen: map[string]bool{}}
	skimmed := skim(source, notes)
	return slices.Concat(skimmed, []byte("\nfunc _() {"), notes.text, []byte("}"))
}

package driver

import (
	"bytes"
	"unicode/utf8"
)

// skim returns source with its function bodies and composite literals emptied.
// They are most of the text, and have no effect on the types that a file declares.
// Lines keep their numbers, and errors are left for the parser to find.
//
// Skipping bytes is several times cheaper than go/scanner, let alone the parser.
func skim(source []byte) []byte {
	var kept []byte
	var previous []byte
	copied := 0
	countsElements := false // a literal of type [...]T is coming
	for lex := (lexer{source: source}); ; {
		token := lex.next()
		switch string(token) {
		case "":
			return append(kept, source[copied:]...)
		case "]":
			countsElements = countsElements || string(previous) == "."
		case "{":
			open := lex.at
			closed := lex.skipBlock()
			switch {
			case string(previous) == "struct" || string(previous) == "interface":
			case countsElements:
				countsElements = false
			case closed:
				kept = append(kept, source[copied:open]...)
				for range bytes.Count(source[open:lex.at], []byte("\n")) {
					kept = append(kept, '\n')
				}
				copied = lex.at - len("}")
			}
		}
		previous = token
	}
}

// A lexer splits Go source into words, literals and single other bytes.
type lexer struct {
	source []byte
	at     int
}

// next returns the next token, past white space and comments. It is empty at the end.
func (l *lexer) next() []byte {
	for l.at < len(l.source) {
		start := l.at
		l.at++
		switch first := l.source[start]; {
		case first <= ' ':
			continue
		case wordBytes[first]:
			for l.at < len(l.source) && wordBytes[l.source[l.at]] {
				l.at++
			}
		case l.skipText(first) && first == '/':
			continue
		}
		return l.source[start:l.at]
	}
	return nil
}

// skipBlock moves past the brace that matches the one just read, if there is one.
func (l *lexer) skipBlock() bool {
	for depth := 1; l.at < len(l.source); {
		first := l.source[l.at]
		l.at++
		switch first {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return true
			}
		case '/', '"', '\'', '`':
			l.skipText(first)
		}
	}
	return false
}

// skipText moves past the comment, string or rune that first has begun, if it has.
func (l *lexer) skipText(first byte) bool {
	rest := l.source[l.at:]
	switch {
	case first == '"' || first == '\'':
		for ; l.at < len(l.source) && l.source[l.at] != first; l.at++ {
			if l.source[l.at] == '\\' {
				l.at++
			}
		}
		l.at = min(l.at+1, len(l.source))
	case first == '`':
		l.skipPast("`")
	case first == '/' && bytes.HasPrefix(rest, []byte("/")):
		l.skipPast("\n")
	case first == '/' && bytes.HasPrefix(rest, []byte("*")):
		l.at++
		l.skipPast("*/")
	default:
		return false
	}
	return true
}

func (l *lexer) skipPast(end string) {
	_, rest, _ := bytes.Cut(l.source[l.at:], []byte(end))
	l.at = len(l.source) - len(rest)
}

// wordBytes marks the bytes of identifiers, keywords and digits.
var wordBytes = func() (marks [256]bool) {
	for b := range marks {
		marks[b] = b >= utf8.RuneSelf || b == '_' || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
	}
	return marks
}()

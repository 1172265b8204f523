package driver

import (
	"bytes"
	"unicode/utf8"
)

// A lexer splits Go source into words, literals and single other bytes.
// It is several times cheaper than go/scanner, which copies each of them.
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
func (l *lexer) skipBlock(notes *digest) bool {
	beforeLast, last := []byte("{"), []byte("{")
	for depth := 1; depth > 0; {
		current := l.next()
		switch {
		case len(current) == 0:
			return false
		case current[0] == '{':
			depth++
		case current[0] == '}':
			depth--
		case notes != nil:
			notes.see(beforeLast, last, current)
		}
		beforeLast, last = last, current
	}
	return true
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

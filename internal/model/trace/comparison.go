package trace

import (
	"go/token"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// outcomes is a set of the ways in which two values can stand to each other.
type outcomes uint8

const (
	less outcomes = 1 << iota
	same
	greater
)

var outcomesOf = map[token.Token]outcomes{
	token.LSS: less, token.LEQ: less | same, token.EQL: same,
	token.GTR: greater, token.GEQ: greater | same, token.NEQ: less | greater,
}

// Contradicts reports whether two branches cannot both be taken, as long as what they test stays the same.
func (t *Cond) Contradicts(other *Cond) bool {
	subject, number, equal := t.Finds()
	otherSubject, otherNumber, otherEqual := other.Finds()
	if subject == otherSubject {
		return number == otherNumber && equal != otherEqual || number != otherNumber && equal && otherEqual
	}
	x, y, allowed := t.comparison()
	otherX, otherY, otherAllowed := other.comparison()
	return x != nil && otherX != nil && isSameOperand(x, otherX) && isSameOperand(y, otherY) && allowed&otherAllowed == 0
}

// comparison returns the two values that the branch compares, or nil, and the outcomes on which it is taken.
func (t *Cond) comparison() (x, y *Object, allowed outcomes) {
	subject := t.Subject()
	compare, ok := subject.Value.(*ssa.BinOp)
	if !ok || outcomesOf[compare.Op] == 0 {
		return nil, nil, 0
	}
	if allowed = outcomesOf[compare.Op]; t.IsZero() {
		allowed ^= less | same | greater
	}
	return subject.Frame.Resolve(compare.X), subject.Frame.Resolve(compare.Y), allowed
}

func isSameOperand(a, b *Object) bool {
	m, isNumber := code.Number(a.Value)
	n, isOtherNumber := code.Number(b.Value)
	return a == b || isNumber && isOtherNumber && m == n
}

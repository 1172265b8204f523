package startedflag

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// correctWrongFlag redirects a write behind the guard that sets the flag of another method's guard.
func (r *repair) correctWrongFlag() *verdict.Fix {
	open, subject := trace.Path{From: r.g.open}, r.g.open.Cond.Subject()
	for _, other := range flags(r.m) {
		if other.field == r.f.field || r.value != "true" || !types.Identical(other.field.Type(), r.f.field.Type()) {
			continue
		}
		write := open.To(other.isSet)
		isOwnGuard := func(g guard) bool {
			return g.action != nil && g.method() != r.g.method() && (trace.Path{From: g.open}).Meets(other.isSet)
		}
		if write == nil || write.Frame != r.g.open.Frame || write.Object.Owner != subject.Owner ||
			write.Thread.Has(other.isTest) || !slices.ContainsFunc(other.guards, isOwnGuard) {
			continue
		}
		if target, ok := r.m.Operand(write).(*ast.SelectorExpr); ok {
			r.Replace(target.Sel, r.f.field.Name())
			return r.Fix("set "+r.f.field.Name()+" in place of "+other.field.Name(),
				r.g.method().Name()+" sets "+other.field.Name()+" by mistake")
		}
	}
	return nil
}

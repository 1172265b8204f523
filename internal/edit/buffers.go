package edit

import (
	"go/ast"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// Resize gives a channel a buffer for count values. The fix is spoiled if that number cannot be written at the make.
func (e *Editor) Resize(made *trace.Op, count model.Count) (size string) {
	call, _ := e.m.Syntax(made).(*ast.CallExpr)
	if call == nil || made.IsForeign() || count.Unbounded || count.N < 0 {
		e.spoiled = true
		return ""
	}
	size = e.sum(count, made)
	if len(call.Args) == 1 {
		e.Insert(call.Args[0].End(), ", "+size)
		return size
	}
	// A size with a name was chosen for a reason, and may be used nowhere else.
	_, isLiteral := call.Args[1].(*ast.BasicLit)
	length, isCall := call.Args[1].(*ast.CallExpr)
	e.spoiled = e.spoiled || !isLiteral && (!isCall || !e.isHarmless(length) || len(count.Terms) == 0)
	e.Replace(call.Args[1], size)
	return size
}

// sum writes a count at the place where a channel is made.
func (e *Editor) sum(count model.Count, made *trace.Op) string {
	var parts []string
	for i, term := range count.Terms {
		if slices.Index(count.Terms, term) < i {
			continue
		}
		part := e.term(term, made)
		if times := len(model.Filter(count.Terms, func(other model.Term) bool { return other == term })); times > 1 {
			part = strconv.Itoa(times) + "*" + part
		}
		parts = append(parts, part)
	}
	if count.N > 0 {
		parts = append(parts, strconv.FormatInt(count.N, 10))
	}
	return strings.Join(parts, "+")
}

func (e *Editor) term(term model.Term, made *trace.Op) string {
	pos := made.Pos()
	name, t := e.Spell(term.Object, made.Frame, pos)
	if name == "" {
		name, t = e.settledVariable(term.Object, made)
	}
	switch {
	case name == "" || !e.isSettled(term.Object, name, t, made):
	case term.Length && e.IsBuiltin("len", pos):
		return "len(" + name + ")"
	case !term.Length && types.Identical(t, types.Typ[types.Int]) && e.HasGo("go1.21") && e.IsBuiltin("max", pos):
		return "max(" + name + ", 0)" // a loop takes a negative bound, and make does not
	}
	e.spoiled = true
	return ""
}

// settledVariable returns the name of a local that is assigned more than once,
// but has o by the make and keeps it; or "".
func (e *Editor) settledVariable(o *trace.Object, made *trace.Op) (string, types.Type) {
	if o.Frame != made.Frame || o.Value == nil || e.InLoop(e.m.Syntax(made)) {
		return "", nil
	}
	name := o.Name()
	if call, ok := e.m.SyntaxAt(o.Value.Pos()).(*ast.CallExpr); ok && e.m.AssignedTo(call) != nil {
		name = e.Text(e.m.AssignedTo(call))
	}
	v, _ := e.Lookup(name, made.Pos()).(*types.Var)
	if v == nil || v.Kind() != types.LocalVar && v.Kind() != types.ParamVar {
		return "", nil
	}
	_, body := e.Func(made.Pos())
	isEarly := func(write *ast.Ident) bool {
		_, own := e.Func(write.Pos())
		_, isAssigned := e.Parent(write).(*ast.AssignStmt)
		return isAssigned && own == body && write.Pos() < made.Pos()
	}
	isRanged := Has(body, func(loop *ast.RangeStmt) bool { return loop.Pos() > made.Pos() && e.Text(loop.X) == name })
	if !isRanged || !model.All(model.Filter(e.Uses(v), e.isWritten), isEarly) {
		return "", nil
	}
	return name, v.Type()
}

// isSettled reports whether the expression name for o can be read at the make,
// and has the size there that its loop will find.
func (e *Editor) isSettled(o *trace.Object, name string, t types.Type, made *trace.Op) bool {
	if _, isMap := t.Underlying().(*types.Map); o.Field == nil && !isMap {
		return true
	}
	// A field may need a lock or a nil test, and a map may grow.
	mayBeNil := o.Field != nil && o.Owner != made.Frame.Receiver()
	for _, next := range e.Following(e.Statement(made.Pos())) {
		switch loop := next.(type) {
		case *ast.RangeStmt:
			if e.Text(loop.X) == name {
				return true
			}
		case *ast.ForStmt:
			if loop.Cond != nil && strings.Contains(e.Text(loop.Cond), name) {
				return true
			}
		}
		changes := Has(next, func(assign *ast.AssignStmt) bool {
			return strings.HasPrefix(e.Text(assign.Lhs[0]), name)
		})
		testsNil := Has(next, func(test *ast.BinaryExpr) bool {
			return e.m.Info.Types[test.Y].IsNil() && strings.HasPrefix(name, e.Text(test.X)+".")
		})
		if changes || testsNil || mayBeNil && Jumps(next) || Has(next, e.mayInterfere) {
			return false
		}
	}
	return false
}

// mayInterfere reports whether a call may take a lock, or change a collection, before the next statement runs.
func (e *Editor) mayInterfere(call *ast.CallExpr) bool {
	switch e.Parent(call).(type) {
	case *ast.GoStmt, *ast.DeferStmt:
		return false
	}
	if callee, ok := typeutil.Callee(e.m.Info, call).(*types.Func); ok {
		effect := e.m.Code.SummaryOf(callee.Origin()).Effect
		if slices.Contains([]known.Effect{known.Add, known.Go, known.WithCancel, known.WithTimeout}, effect) {
			return false
		}
	}
	return !e.isHarmless(call) && e.Text(call.Fun) != "make"
}

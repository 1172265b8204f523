package startedflag

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/edit"
	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/verdict"
)

// fixCopy gives a pointer receiver to each method that writes the flag on a copy.
func fixCopy(m *model.Model, f *flag, copied *ssa.Alloc) *verdict.Fix {
	e, owner := edit.New(m, copied.Pos()), known.Named(copied.Type())
	if isPassedByValue(m, owner) {
		return nil // a caller may hold a value that has no address, or that must keep the method for an interface
	}
	for _, write := range f.writes.Later {
		if write.Instr.Parent().Parent() != nil && !known.IsAtomic(f.field.Type()) {
			return nil // a closure's write to its own copy would become a race
		}
		receiver := receiverCopy(write.Addr)
		if receiver == nil {
			continue
		}
		decl, _ := receiver.Parent().Syntax().(*ast.FuncDecl)
		if decl == nil || !onlySelects(m, e, decl) || !isCalledInPlace(m, e, m.Info.Defs[decl.Name]) {
			return nil
		}
		e.Insert(decl.Recv.List[0].Type.Pos(), "*")
	}
	return e.Fix("give "+copied.Parent().Name()+" a pointer receiver",
		"no other package uses a "+owner.Obj().Name()+" by value")
}

// isPassedByValue reports whether the package returns such a value, or puts one in an interface.
func isPassedByValue(m *model.Model, owner *types.Named) bool {
	for _, fn := range m.Code.Funcs {
		for result := range fn.Signature.Results().Variables() {
			if edit.Embeds(result.Type(), owner) {
				return true
			}
		}
		for instr := range code.Instrs(fn) {
			if boxed, ok := instr.(*ssa.MakeInterface); ok && edit.Embeds(boxed.X.Type(), owner) {
				return true
			}
		}
	}
	// An assertion that it implements an interface makes no code, and nor does a type argument.
	for _, initializer := range m.Info.InitOrder {
		if types.IsInterface(initializer.Lhs[0].Type()) && edit.Embeds(m.Info.TypeOf(initializer.Rhs), owner) {
			return true
		}
	}
	for _, instance := range m.Info.Instances {
		if slices.ContainsFunc(slices.Collect(instance.TypeArgs.Types()), func(t types.Type) bool {
			return edit.Embeds(t, owner)
		}) {
			return true
		}
	}
	return false
}

// onlySelects reports whether a method uses its receiver only before a dot, where a pointer reads the same.
func onlySelects(m *model.Model, e *edit.Editor, decl *ast.FuncDecl) bool {
	receiver, _ := m.Info.Defs[decl.Recv.List[0].Names[0]].(*types.Var)
	return model.All(e.Uses(receiver), func(use *ast.Ident) bool {
		_, ok := e.Parent(use).(*ast.SelectorExpr)
		return ok
	})
}

// isCalledInPlace reports whether each use of a method is on a pointer, or on a variable that is not itself a copy.
func isCalledInPlace(m *model.Model, e *edit.Editor, method types.Object) bool {
	for selector, selection := range m.Info.Selections {
		if selection.Obj().Pos() != method.Pos() {
			continue
		}
		if m.File(selector.Pos()) == nil {
			// A test is not in the model, so its syntax is all that is known.
			if _, isName := selector.X.(*ast.Ident); !isName && !selection.Indirect() {
				return false
			}
			continue
		}
		root := e.Root(selector.X)
		isOwn := root != nil && (root.Kind() == types.LocalVar || root.Kind() == types.PackageVar)
		if selection.Kind() != types.MethodVal ||
			!selection.Indirect() && !isOwn && (root == nil || code.Pointee(root.Type()) == nil) {
			return false
		}
	}
	return true
}

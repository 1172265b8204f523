package explain

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
)

// lockUses says, for each method that can block, which others bear on it and how.
var lockUses = map[string]map[string]string{
	"sync.(*Mutex).Lock":     {"sync.(*Mutex).Lock": "locks"},
	"sync.(*RWMutex).Lock":   {"sync.(*RWMutex).Lock": "locks", "sync.(*RWMutex).RLock": "read-locks"},
	"sync.(*RWMutex).RLock":  {"sync.(*RWMutex).Lock": "locks"},
	"sync.(*Cond).Wait":      {"sync.(*Cond).Signal": "signals", "sync.(*Cond).Broadcast": "broadcasts on"},
	"sync.(*WaitGroup).Wait": {"sync.(*WaitGroup).Go": "runs a function that must return, in"},
}

// findLockUsers gives each wait in package sync the calls on the same variable or field.
func findLockUsers(pass *analysis.Pass, operations []*operation) {
	operations = slices.DeleteFunc(slices.Clone(operations), func(op *operation) bool {
		return op.variable == nil || lockUses[op.callee] == nil
	})
	if len(operations) == 0 {
		return
	}
	for _, file := range pass.Files {
		for _, decl := range file.Decls {
			for node := range ast.Preorder(decl) {
				if call, ok := node.(*ast.CallExpr); ok {
					noteLockUse(pass, decl, call, operations)
				}
			}
		}
	}
}

func noteLockUse(pass *analysis.Pass, decl ast.Decl, call *ast.CallExpr, operations []*operation) {
	callee, selector := syncCall(pass.TypesInfo, call)
	for _, op := range operations {
		if verb := lockUses[op.callee][callee]; verb != "" && variableOf(pass.TypesInfo, selector) == op.variable {
			who := cmp.Or(declaredBy(pass, decl).name, "a function in a variable")
			op.addRelease(pass.Fset.Position(call.Pos()), who+" "+verb+" "+types.ExprString(selector.X))
		}
	}
}

// variableOf returns the variable or field, perhaps an embedded one, whose method is selected, or nil.
func variableOf(info *types.Info, selector *ast.SelectorExpr) *types.Var {
	var variable *types.Var
	switch operand := ast.Unparen(selector.X).(type) {
	case *ast.Ident:
		variable, _ = info.Uses[operand].(*types.Var)
	case *ast.SelectorExpr:
		variable, _ = info.Uses[operand.Sel].(*types.Var)
	}
	selection := info.Selections[selector]
	holder, path := selection.Recv(), selection.Index()
	for _, index := range path[:len(path)-1] {
		if pointer, ok := holder.Underlying().(*types.Pointer); ok {
			holder = pointer.Elem()
		}
		variable = holder.Underlying().(*types.Struct).Field(index)
		holder = variable.Type()
	}
	if variable == nil {
		return nil
	}
	return variable.Origin()
}

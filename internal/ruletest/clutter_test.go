package ruletest

import (
	"fmt"
	"go/ast"
	"go/types"
	"math/rand/v2"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
)

// Statements that have nothing to do with any case. In each, # stands for the number of the file.
var clutterings = []string{
	`if ClutterVerbose# { clutterLog.Print("here") }; `,
	`clutterLog.Printf("step %d", #); `,
	`ClutterSteps#++; `,
}

const clutterDeclarations = "var ClutterVerbose#, ClutterSteps#, _, _ = false, 0, clutterLog.Print, clutterOS.Exit"

// clutter puts the clutterings, in some order, before every statement, and an early return where that changes nothing.
func clutter(r *rand.Rand, files []typed) []source {
	var cluttered []source
	for i, f := range files {
		numbered := strings.NewReplacer("#", fmt.Sprint(i))
		edits := []edit{f.importing("clutterLog", "log"), f.importing("clutterOS", "os")}
		for node := range ast.Preorder(f.syntax) {
			if decl, ok := node.(*ast.FuncDecl); ok && f.mayReturnAtOnce(decl) {
				edits = append(edits, edit{pos: decl.Body.Lbrace + 1, text: earlyReturn(decl)})
			}
			for _, stmt := range statements(node) {
				for _, j := range r.Perm(len(clutterings)) {
					edits = append(edits, edit{pos: stmt.Pos(), text: numbered.Replace(clutterings[j])})
				}
			}
		}
		declarations := numbered.Replace(clutterDeclarations)
		cluttered = append(cluttered, f.edited(edits, line{text: declarations}))
	}
	return cluttered
}

// mayReturnAtOnce reports whether nothing in the case counts on a function to do its work:
// only unseen code calls it, and it is a handler or has no owner.
func (f typed) mayReturnAtOnce(decl *ast.FuncDecl) bool {
	fn := f.pass.TypesInfo.Defs[decl.Name].(*types.Func)
	for _, used := range f.pass.TypesInfo.Uses {
		if used == fn {
			return false
		}
	}
	isHandler := known.ScheduleOf(fn.Name(), fn.Signature()).Repeats()
	return decl.Body != nil && fn.Exported() && (decl.Recv == nil || isHandler)
}

func earlyReturn(decl *ast.FuncDecl) string {
	var zeros []string
	if decl.Type.Results != nil {
		for _, result := range decl.Type.Results.List {
			for range max(1, len(result.Names)) {
				zeros = append(zeros, "*new("+types.ExprString(result.Type)+")")
			}
		}
	}
	return ` if clutterOS.Getenv("PAUSED") != "" { return ` + strings.Join(zeros, ", ") + " }; "
}

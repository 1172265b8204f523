package summary

import (
	"fmt"
	"go/token"
	"maps"
	"slices"
	"testing"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// The corpus has generics, iterators, unsafe code and every kind of select.
var corpus = []string{
	"net/http/httptest", "database/sql", "os/exec", "os/signal", "testing", "text/template", "iter", "unique",
	"golang.org/x/tools/go/packages", "golang.org/x/tools/go/ssa", "golang.org/x/tools/go/ast/inspector",
	"golang.org/x/sync/...",
}

// Every function is written, whether or not it deserves a summary, to meet as much of the language as possible.
func TestRealCodeCompilesAndKeepsItsOperations(t *testing.T) {
	w := load(t, ".", packages.LoadAllSyntax, corpus...)
	total := 0
	for _, path := range slices.Sorted(maps.Keys(w.packages)) {
		pkg := w.packages[path]
		if len(pkg.Syntax) == 0 || path == "unsafe" {
			continue
		}
		e := newExporter(w.code(pkg), w.imports(pkg), nothingKnown)
		e.byHand = true // which keeps every body
		decls, bodies := map[string]*Decl{}, map[string]*ssa.Function{}
		for _, fn := range declared(pkg) {
			id, _ := e.callee(fn)
			gather(decls, id, e.find)
			if decls[id].Kind == Body {
				bodies[id] = e.code.Method(fn)
			}
		}
		_, standIns, err := libraryOf(decls).compile(newCheckedProgram(), &originals{})
		if err != nil {
			t.Errorf("%s: %v", path, err)
			continue
		}
		for id, original := range bodies {
			total++
			if got, want := operations(standIns[id]), operations(original); !maps.Equal(got, want) {
				t.Errorf("%s has %v, but its stand-in has %v:\n%s", original, want, got, decls[id].Source)
			}
		}
	}
	if t.Log(total, "functions"); total < 10000 {
		t.Errorf("only %d functions were written", total)
	}
}

// operations counts the instructions of fn that no reduction may drop.
func operations(fn *ssa.Function) map[string]int {
	counts := map[string]int{}
	for instr := range code.Instrs(fn) {
		switch instr := instr.(type) {
		case *ssa.Go, *ssa.Send, *ssa.MapUpdate:
			counts[fmt.Sprintf("%T", instr)]++
		case *ssa.Select:
			counts[fmt.Sprint("select ", len(instr.States), instr.Blocking)]++
		case *ssa.UnOp:
			if instr.Op == token.ARROW {
				counts[fmt.Sprint("receive ", instr.CommaOk)]++
			}
		case ssa.CallInstruction:
			name := code.Builtin(instr.Common()) + code.CalleeName(instr)
			if name == "close" && code.Builtin(instr.Common()) != "" || name == "recover" || name == "Unlock" {
				counts[fmt.Sprintf("%T %s %t", instr, name, instr.Common().IsInvoke())]++
			}
		}
	}
	return counts
}

func newCheckedProgram() *ssa.Program {
	return ssa.NewProgram(token.NewFileSet(), ssa.SanityCheckFunctions)
}

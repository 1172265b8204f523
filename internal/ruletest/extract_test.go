package ruletest

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
)

// An extraction moves one operation into a function of its own.
type extraction struct {
	// function is the declaration after the name.
	function string
	// edits turn the statement into a call. In their text, # stands for the function.
	edits []edit
}

// extract gives every statement that is just one operation a helper. The helpers go to the end
// of the file, or to the package with the import path elsewhere, which is in a folder of the case.
func extract(files []typed, elsewhere string) []source {
	var rewritten []source
	for i, f := range files {
		prefix, qualifier := fmt.Sprintf("helper%d_", i), ""
		if elsewhere != "" {
			prefix, qualifier = fmt.Sprintf("Helper%d_", i), path.Base(elsewhere)+"."
		}
		edits, helpers := f.extractions(prefix, qualifier)
		if len(helpers) == 0 {
			rewritten = append(rewritten, f.edited(nil))
			continue
		}
		helpers = append(helpers, line{text: "var _, _ = helperSync.OnceFunc, helperContext.Background"})
		if elsewhere == "" {
			edits = append(edits, f.importing("helperSync", "sync"), f.importing("helperContext", "context"))
			rewritten = append(rewritten, f.edited(edits, helpers...))
			continue
		}
		name := path.Base(elsewhere)
		header := line{text: "package " + name + `; import (helperSync "sync"; helperContext "context")`}
		rewritten = append(rewritten,
			f.edited(append(edits, f.importing(name, elsewhere))),
			source{fmt.Sprintf("%s/helpers%d.go", name, i), append([]line{header}, helpers...)})
	}
	return rewritten
}

// extractions returns the edits that call the helpers, and the helpers, each with the origin of its operation.
func (f typed) extractions(prefix, qualifier string) (edits []edit, helpers []line) {
	for node := range ast.Preorder(f.syntax) {
		for _, stmt := range statements(node) {
			// A function that does nothing but lock what it is given has no summary: only methods of wrapper types do.
			x := f.extraction(stmt)
			if x.function == "" || qualifier != "" && strings.Contains(x.function, "Mutex") {
				continue
			}
			name := fmt.Sprint(prefix, len(helpers))
			helpers = append(helpers, line{"func " + name + x.function, f.lines[f.position(stmt.Pos()).Line-1].origin})
			for _, e := range x.edits {
				edits = append(edits, edit{e.pos, e.length, strings.Replace(e.text, "#", qualifier+name, 1)})
			}
		}
	}
	return edits, helpers
}

// extraction is zero for a statement that is not just one operation.
func (f typed) extraction(stmt ast.Stmt) extraction {
	switch stmt := stmt.(type) {
	case *ast.SendStmt:
		ch, ok := f.typeOf(stmt.Chan).Underlying().(*types.Chan)
		if ok && types.Identical(ch.Elem(), f.typeOf(stmt.Value)) {
			edits := []edit{{stmt.Pos(), 0, "#("}, {stmt.Arrow, len("<-"), ","}, {stmt.End(), 0, ")"}}
			return extraction{onChannel(ch, "(c chan<- T, v T) { c <- v }"), edits}
		}
	case *ast.DeferStmt:
		return f.callExtraction(stmt.Call)
	case *ast.ExprStmt:
		if call, ok := stmt.X.(*ast.CallExpr); ok {
			return f.callExtraction(call)
		}
		if recv, ok := stmt.X.(*ast.UnaryExpr); ok && recv.Op == token.ARROW {
			ch, _ := f.typeOf(recv.X).Underlying().(*types.Chan)
			edits := []edit{{recv.OpPos, len("<-"), "#("}, {stmt.End(), 0, ")"}}
			return extraction{onChannel(ch, "(c <-chan T) { <-c }"), edits}
		}
	}
	return extraction{}
}

func (f typed) callExtraction(call *ast.CallExpr) extraction {
	if types.ExprString(call.Fun) == "close" {
		ch, _ := f.typeOf(call.Args[0]).Underlying().(*types.Chan)
		return extraction{onChannel(ch, "(c chan<- T) { close(c) }"), []edit{{call.Pos(), len("close"), "#"}}}
	}
	if known.Is(f.typeOf(call.Fun), "context", "CancelFunc") {
		edits := []edit{{call.Pos(), 0, "#("}, {call.Lparen, len("("), ""}}
		return extraction{"(cancel helperContext.CancelFunc) { cancel() }", edits}
	}
	method, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || len(call.Args) > 0 || f.typeOf(method.X) == nil {
		return extraction{}
	}
	opening := "#(&"
	if _, isPointer := f.typeOf(method.X).(*types.Pointer); isPointer {
		opening = "#("
	}
	for _, name := range []string{"WaitGroup", "Mutex", "RWMutex"} {
		if known.Is(f.typeOf(method.X), "sync", name) {
			return extraction{
				fmt.Sprintf("(x *helperSync.%s) { x.%s() }", name, method.Sel.Name),
				[]edit{{call.Pos(), 0, opening}, {method.X.End(), int(call.Rparen - method.X.End()), ""}},
			}
		}
	}
	return extraction{}
}

// onChannel returns a function with T for the type of a channel's values: written out if that needs no import,
// and else as a type parameter. It returns "" for a channel whose own type is a parameter.
func onChannel(ch *types.Chan, function string) string {
	if ch == nil {
		return ""
	}
	if name := ch.Elem().String(); name == "struct{}" || types.Universe.Lookup(name) != nil {
		return strings.ReplaceAll(function, "T", name)
	}
	return "[T any]" + function
}

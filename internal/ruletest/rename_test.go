package ruletest

import (
	"fmt"
	"go/ast"
	"go/types"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
)

// knownWords returns the words of every vocabulary, so that a new one needs no change here.
func knownWords(t *testing.T) known.Vocabulary {
	t.Helper()
	var words known.Vocabulary
	text := testtree.Read(t, filepath.Join("..", "known", "words.go"))
	for _, match := range regexp.MustCompile(`"([a-z]+)"`).FindAllStringSubmatch(text, -1) {
		words = append(words, match[1])
	}
	return words
}

// rename gives a meaningless name to all that a case declares, methods and fields too, but for what stays.
// Each spelling changes everywhere or nowhere, so scopes and method sets are kept.
func rename(r *rand.Rand, files []typed, stays func(types.Object) bool) []source {
	names := map[string]string{}
	for _, f := range files {
		for _, name := range slices.Concat(f.promisedNames(), f.sharedMethods()) {
			names[name] = name
		}
		for _, obj := range f.pass.TypesInfo.Defs {
			if obj != nil && (isFixed(obj) || stays(obj)) {
				names[obj.Name()] = obj.Name()
			}
		}
	}
	var renamed []source
	for _, f := range files {
		var edits []edit
		for node := range ast.Preorder(f.syntax) {
			id, ok := node.(*ast.Ident)
			if !ok || !f.isOwn(id) {
				continue
			}
			if names[id.Name] == "" {
				first := map[bool]rune{false: 'a', true: 'A'}[id.IsExported()]
				names[id.Name] = fmt.Sprintf("%c%d", first+r.Int32N(26), 1000+len(names))
			}
			edits = append(edits, edit{id.Pos(), len(id.Name), names[id.Name]})
		}
		renamed = append(renamed, f.edited(edits))
	}
	return renamed
}

func isOfCase(obj types.Object) bool {
	return obj.Pkg() != nil && strings.HasPrefix(obj.Pkg().Path(), "cases/"+original+"/")
}

// isOwn reports whether id names something that the case declares. The variable of a type switch has no object.
func (f typed) isOwn(id *ast.Ident) bool {
	obj := f.pass.TypesInfo.ObjectOf(id)
	_, isPackage := obj.(*types.PkgName)
	return id.Name != "_" && id != f.syntax.Name && !isPackage && (obj == nil || isOfCase(obj))
}

// isFixed reports whether the language or the go command gives a name its meaning.
func isFixed(obj types.Object) bool {
	if field, ok := obj.(*types.Var); ok && field.Embedded() {
		return known.Named(field.Type()) == nil || !isOfCase(known.Named(field.Type()).Obj())
	}
	return obj.Name() == "main" || obj.Name() == "init" || strings.HasPrefix(obj.Name(), "Test")
}

// promisedNames returns the names in pair directives.
func (f typed) promisedNames() []string {
	var names []string
	for _, l := range f.lines {
		if _, pair, ok := strings.Cut(l.text, "//lifecyclelint:pair"); ok {
			names = append(names, regexp.MustCompile(`\w+`).FindAllString(pair, -1)...)
		}
	}
	return names
}

// sharedMethods returns the names of the methods by which a type of the case meets an interface from outside,
// or a type from outside meets one of the case.
func (f typed) sharedMethods() []string {
	var names []string
	all := f.typesWithMethods()
	for _, contract := range all {
		methods, ok := contract.Underlying().(*types.Interface)
		if !ok {
			continue
		}
		for _, t := range all {
			if !types.Implements(t, methods) && !types.Implements(types.NewPointer(t), methods) {
				continue
			}
			for method := range methods.Methods() {
				given, _, _ := types.LookupFieldOrMethod(t, true, method.Pkg(), method.Name())
				if !isOfCase(method) || !isOfCase(given) {
					names = append(names, method.Name())
				}
			}
		}
	}
	return names
}

// typesWithMethods returns those of the package's expressions, and of the parameters of its functions.
func (f typed) typesWithMethods() []types.Type {
	var all []types.Type
	add := func(t types.Type) {
		if named := known.Named(t); named != nil {
			t = named
		}
		if (known.Named(t) != nil || types.IsInterface(t)) && !slices.Contains(all, t) {
			all = append(all, t)
		}
	}
	for _, value := range f.pass.TypesInfo.Types {
		add(value.Type)
		if sig, ok := value.Type.(*types.Signature); ok {
			for param := range sig.Params().Variables() {
				add(param.Type())
			}
		}
	}
	return all
}

package directive

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
)

// Receiver is the Result of a Pair that is stopped through the receiver of its Start.
const Receiver = known.Receiver

// A Pair says that a call of Start begins work that only the method Stop ends.
type Pair struct {
	// Start is a function or method as declared, never an instance of a generic one.
	// It may belong to an interface, and to another package.
	Start *types.Func
	// Result is the index of the result of Start that stands for the work, or Receiver.
	Result int
	Stop   string
	// ByToken is set if Stop is a method of Start's receiver, which is given the result.
	ByToken bool
}

// Summary returns the pair in the terms of the tables.
func (p Pair) Summary() *known.Start {
	start := &known.Start{Result: p.Result, Taught: true}
	if !p.ByToken {
		start.Stops = []string{p.Stop}
	}
	return start
}

// HasPair reports whether a file has a pair directive, from its comments alone.
func HasPair(file *ast.File) bool {
	for d := range directivesIn(file) {
		if d.verb == verbPair {
			return true
		}
	}
	return false
}

// Pairs returns the pairs that the files teach, in source order and without
// repeats. Those that do not resolve are left out; Problems reports them.
func Pairs(pkg *types.Package, info *types.Info, files []*ast.File) []Pair {
	var pairs []Pair
	for _, file := range files {
		for d := range directivesIn(file) {
			if d.verb != verbPair {
				continue
			}
			pair, err := fileScope{pkg, info, file}.resolve(d.start, d.stop)
			if err == nil && !slices.Contains(pairs, pair) {
				pairs = append(pairs, pair)
			}
		}
	}
	return pairs
}

// A fileScope resolves names as the code of one file would.
type fileScope struct {
	pkg  *types.Package
	info *types.Info
	file *ast.File
}

func (s fileScope) resolve(startName, stop string) (Pair, error) {
	start, err := s.function(startName)
	if err != nil {
		return Pair{}, err
	}
	summary, _ := known.Lookup(start)
	if summary.Effect != known.Opaque && !summary.Effect.IsHarmless() {
		return Pair{}, fmt.Errorf("the meaning of %s is built in, and a pair cannot change it", startName)
	}
	signature := start.Signature()
	for i := range signature.Results().Len() {
		if s.method(signature.Results().At(i).Type(), stop) != nil {
			return Pair{Start: start, Result: i, Stop: stop}, nil
		}
	}
	receiver := signature.Recv()
	if receiver == nil {
		return Pair{}, fmt.Errorf("no result of %s has a method %s", startName, stop)
	}
	stopper := s.method(receiver.Type(), stop)
	if stopper == nil {
		return Pair{}, fmt.Errorf("neither a result of %s nor its receiver %s has a method %s",
			startName, types.TypeString(receiver.Type(), (*types.Package).Name), stop)
	}
	if start.Name() == stop {
		return Pair{}, fmt.Errorf("%s cannot be its own stop", startName)
	}
	if summary.Start != nil && summary.Start.AwaitedBy == stop {
		return Pair{}, fmt.Errorf("%s stops nothing: it waits for what %s starts, which ends with its argument",
			stop, startName)
	}
	if token := tokenOf(start, stopper); token >= 0 {
		return Pair{Start: start, Result: token, Stop: stop, ByToken: true}, nil
	}
	return Pair{Start: start, Result: Receiver, Stop: stop}, nil
}

// tokenOf returns the index of the result of start that stop takes to know what to end, or -1.
func tokenOf(start, stop *types.Func) int {
	params := slices.Collect(stop.Signature().Params().Variables())
	return slices.IndexFunc(slices.Collect(start.Signature().Results().Variables()), func(result *types.Var) bool {
		isTaken := func(param *types.Var) bool { return types.Identical(param.Type(), result.Type()) }
		return !known.IsError(result.Type()) && !known.IsContext(result.Type()) && slices.ContainsFunc(params, isTaken)
	})
}

// function resolves Func, Type.Method, pkg.Func or pkg.Type.Method.
func (s fileScope) function(name string) (*types.Func, error) {
	parts := strings.Split(name, ".")
	object, rest := s.lookup(parts[0]), parts[1:]
	if object == nil {
		return nil, fmt.Errorf("%s is neither declared in this package nor imported by this file", parts[0])
	}
	if imported, ok := object.(*types.PkgName); ok && len(rest) > 0 {
		if object = exported(imported.Imported(), rest[0]); object == nil {
			return nil, fmt.Errorf("package %s does not export %s", parts[0], rest[0])
		}
		rest = rest[1:]
	}
	if function, ok := object.(*types.Func); ok && len(rest) == 0 {
		return function, nil
	}
	if _, ok := object.(*types.TypeName); !ok || len(rest) != 1 {
		return nil, fmt.Errorf("%s is not a function or a method of a type", name)
	}
	method := s.method(object.Type(), rest[0])
	if method == nil {
		return nil, fmt.Errorf("%s has no method %s", object.Name(), rest[0])
	}
	return method.Origin(), nil
}

// lookup also finds a blank import under its package's name, because a
// directive does not count as the use that an ordinary import needs.
func (s fileScope) lookup(name string) types.Object {
	if object := s.pkg.Scope().Lookup(name); object != nil {
		return object
	}
	var blank types.Object
	for _, spec := range s.file.Imports {
		imported := s.info.PkgNameOf(spec)
		switch {
		case imported == nil:
		case imported.Name() == name:
			return imported
		case imported.Name() == "_" && imported.Imported().Name() == name:
			blank = imported
		case imported.Name() == ".":
			if object := exported(imported.Imported(), name); object != nil {
				return object
			}
		}
	}
	return blank
}

func (s fileScope) method(owner types.Type, name string) *types.Func {
	object, _, _ := types.LookupFieldOrMethod(owner, true, s.pkg, name)
	method, _ := object.(*types.Func)
	return method
}

func exported(pkg *types.Package, name string) types.Object {
	if !ast.IsExported(name) {
		return nil
	}
	return pkg.Scope().Lookup(name)
}

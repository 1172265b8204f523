package known

import (
	"go/types"
	"path"
	"slices"
	"strings"
)

// Lookup returns what is known of fn, and whether that is all there is to know.
func Lookup(fn *types.Func) (Summary, bool) {
	if fn.Pkg() == nil { // error.Error
		return Summary{Effect: Harmless}, true
	}
	name := Name(fn)
	for _, e := range entriesOf(fn.Pkg().Path()) {
		for pattern := range strings.FieldsSeq(e.patterns) {
			// A package that is harmless as a whole still uses the channels that it asks for.
			if matched, _ := path.Match(pattern, name); matched && (pattern != "*" || !takesChannel(fn)) {
				return e.summary, true
			}
		}
	}
	summary := byShape(fn)
	return summary, !summary.IsZero()
}

func takesChannel(fn *types.Func) bool {
	return slices.ContainsFunc(slices.Collect(fn.Signature().Params().Variables()), func(param *types.Var) bool {
		_, isChannel := param.Type().Underlying().(*types.Chan)
		return isChannel
	})
}

func entriesOf(pkgPath string) []entry {
	return slices.Concat(standard[pkgPath], modules[pkgPath], kubernetes[pkgPath], retired[pkgPath])
}

// fullName returns the import path of a function, variable or field, a dot, and its name; or "".
func fullName(obj types.Object) string {
	if obj == nil || obj.Pkg() == nil {
		return ""
	}
	if fn, ok := obj.(*types.Func); ok {
		return fn.Pkg().Path() + "." + Name(fn)
	}
	return obj.Pkg().Path() + "." + obj.Name()
}

// Name returns Func or Type.Method.
func Name(fn *types.Func) string {
	if recv := fn.Signature().Recv(); recv != nil {
		if named := Named(recv.Type()); named != nil {
			return named.Obj().Name() + "." + fn.Name()
		}
		return "." + fn.Name()
	}
	return fn.Name()
}

// StartsIn reports whether the tables give the package a function of this name that starts something.
func StartsIn(pkgPath, name string) bool {
	for _, e := range entriesOf(pkgPath) {
		for pattern := range strings.FieldsSeq(e.patterns) {
			if matched, _ := path.Match(pattern, name); matched && e.summary.Start != nil {
				return true
			}
		}
	}
	return false
}

// HandleStops returns the stop methods of a library type that is often passed between packages, or nil.
func HandleStops(pkgPath, typeName string) []string { return handles[pkgPath+"."+typeName] }

func qualified(t types.Type) string {
	if named := Named(t); named != nil && named.Obj().Pkg() != nil {
		return named.Obj().Pkg().Path() + "." + named.Obj().Name()
	}
	return ""
}

// An AtomicKind says how an atomic write changes its variable.
type AtomicKind uint8

// The kinds of atomic write. The first three store their last argument.
const (
	Store AtomicKind = iota
	Swap
	CompareAndSwap
	Increment
	OtherUpdate
)

var atomicKinds = map[string]AtomicKind{
	"Store": Store, "Swap": Swap, "CompareAndSwap": CompareAndSwap, "CAS": CompareAndSwap, "Add": Increment,
}

// AtomicKindOf returns the kind of a function whose effect is AtomicStore or AtomicUpdate.
func AtomicKindOf(fn *types.Func) AtomicKind {
	for prefix, kind := range atomicKinds {
		if strings.HasPrefix(fn.Name(), prefix) {
			return kind
		}
	}
	return OtherUpdate
}

// IsCommandContext reports whether method, which may be nil, returns the context of a program's command.
func IsCommandContext(method *types.Func) bool {
	if method == nil || method.Pkg() == nil {
		return false
	}
	command, isGetter := strings.CutSuffix(method.Pkg().Path()+"."+Name(method), ".Context")
	return isGetter && commands[command] > 0
}

// InterruptedBy returns the method whose mere beginning makes a blocking method return, or "".
func InterruptedBy(method *types.Func) string { return interrupted[fullName(method)] }

// AwaitsInterrupt reports whether fn, a function or a variable or nil,
// returns a context that ends when the process is told to.
func AwaitsInterrupt(fn types.Object) bool { return slices.Contains(interrupts, fullName(fn)) }

// Derives reports whether fn, a function or a variable or nil, returns a context that ends just when its argument does.
func Derives(fn types.Object) bool { return slices.Contains(derivers, fullName(fn)) }

// NeverReady reports whether a library's variable is a channel that is never closed.
func NeverReady(variable types.Object) bool { return slices.Contains(neverReady, fullName(variable)) }

// ClosedBy returns the method that closes a library's channel field, or "".
func ClosedBy(field *types.Var) string { return closedFields[fullName(field)] }

// IsWatch reports whether t has the shape of a Kubernetes watch, whose Stop may be called twice.
func IsWatch(t types.Type) bool { return HasMethod(t, "ResultChan") && HasMethod(t, "Stop") }

// HasMethod reports whether a variable of type t has the exported method.
func HasMethod(t types.Type, name string) bool {
	obj, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	_, ok := obj.(*types.Func)
	return ok
}

// Named returns the generic form of the named type that t is or points to, or nil.
func Named(t types.Type) *types.Named {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return named.Origin()
	}
	return nil
}

// Is reports whether t is the named type, or points to it.
func Is(t types.Type, pkgPath, name string) bool {
	named := Named(t)
	return named != nil && named.Obj().Name() == name && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == pkgPath
}

// IsContext reports whether t is context.Context.
func IsContext(t types.Type) bool { return Is(t, "context", "Context") }

// IsError reports whether t is the error interface.
func IsError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }

// IsAtomic reports whether t is an atomic flag or number.
func IsAtomic(t types.Type) bool {
	named := Named(t)
	return named != nil && named.Obj().Pkg() != nil && named.Obj().Pkg().Name() == "atomic"
}

// IsStandardRoot reports whether the first element of an import path belongs to the standard library.
func IsStandardRoot(element string) bool { return slices.Contains(standardRoots, element) }

// IsTestFramework reports whether only tests and their support code import a package.
func IsTestFramework(path string) bool {
	return slices.ContainsFunc(testFrameworks, func(root string) bool {
		return path == root || strings.HasPrefix(path, root+"/")
	})
}

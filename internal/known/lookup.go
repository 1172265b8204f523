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
	entries, ok := standard[fn.Pkg().Path()]
	if !ok {
		entries = modules[fn.Pkg().Path()]
	}
	name := Name(fn)
	for _, e := range entries {
		for pattern := range strings.FieldsSeq(e.patterns) {
			if matched, _ := path.Match(pattern, name); matched {
				return e.summary, true
			}
		}
	}
	summary := byShape(fn)
	return summary, !summary.IsZero()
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
	for _, e := range slices.Concat(standard[pkgPath], modules[pkgPath]) {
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

// InterruptedBy returns the method whose mere beginning makes a blocking method return, or "".
func InterruptedBy(method *types.Func) string {
	if method.Pkg() == nil {
		return ""
	}
	return interrupted[method.Pkg().Path()+"."+Name(method)]
}

// FailsTest reports whether obj is a method that marks a test as failed.
func FailsTest(obj types.Object) bool {
	return obj != nil && obj.Pkg() != nil && obj.Pkg().Path() == "testing" &&
		Vocabulary{"error", "errorf", "fail", "fatal", "fatalf"}.In(obj.Name())
}

// RunsCommand reports whether a function has the signature with which a library runs a program's command.
func RunsCommand(sig *types.Signature) bool {
	if sig.Params().Len() == 0 {
		return false
	}
	first := Named(sig.Params().At(0).Type())
	if first == nil || first.Obj().Pkg() == nil {
		return false
	}
	return commands[first.Obj().Pkg().Path()+"."+first.Obj().Name()] == sig.Params().Len()
}

// IsCommandContext reports whether method, which may be nil, returns the context of a program's command.
func IsCommandContext(method *types.Func) bool {
	if method == nil || method.Pkg() == nil {
		return false
	}
	command, isGetter := strings.CutSuffix(method.Pkg().Path()+"."+Name(method), ".Context")
	return isGetter && commands[command] > 0
}

// AwaitsInterrupt reports whether fn, which may be nil, returns a context that ends when the process is told to.
func AwaitsInterrupt(fn *types.Func) bool {
	return fn != nil && fn.Pkg() != nil && slices.Contains(interrupts, fn.Pkg().Path()+"."+fn.Name())
}

// NeverReady reports whether a library's variable is a channel that is never closed.
func NeverReady(variable types.Object) bool {
	return variable != nil && variable.Pkg() != nil && slices.Contains(neverReady, variable.Pkg().Path()+"."+variable.Name())
}

// ClosedBy returns the method that closes a library's channel field, or "".
func ClosedBy(field *types.Var) string {
	if field.Pkg() == nil {
		return ""
	}
	return closedFields[field.Pkg().Path()+"."+field.Name()]
}

// byShape covers the methods that every repository generates or declares for itself.
func byShape(fn *types.Func) Summary {
	sig := fn.Signature()
	if sig.Recv() == nil {
		return Summary{}
	}
	recv, results := sig.Recv().Type(), sig.Results()
	switch {
	case strings.HasPrefix(fn.Name(), "Watch") && results.Len() == 2 && IsWatch(results.At(0).Type()):
		return Summary{Start: &Start{Stops: []string{"Stop"}, Bound: true}}
	case fn.Name() == "ResultChan" && IsWatch(recv):
		return Summary{Result: Stream{Closed: true}}
	case fn.Name() == "Start" && sig.Params().Len() == 1 && HasMethod(recv, "WaitForCacheSync"):
		return Summary{Until: true}
	case types.IsInterface(recv) && isLogger(recv):
		if strings.HasPrefix(fn.Name(), "Fatal") || strings.HasPrefix(fn.Name(), "Panic") {
			return Summary{Effect: Exit}
		}
		return Summary{Effect: Harmless}
	}
	return Summary{}
}

func isLogger(t types.Type) bool {
	named := Named(t)
	return named != nil && strings.HasSuffix(strings.ToLower(named.Obj().Name()), "logger")
}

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

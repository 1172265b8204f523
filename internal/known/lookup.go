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

// RunsCommand reports whether a function has the signature with which a library runs a program's command.
func RunsCommand(sig *types.Signature) bool {
	for param := range sig.Params().Variables() {
		if commands[qualified(param.Type())] == sig.Params().Len() {
			return true
		}
	}
	return false
}

func qualified(t types.Type) string {
	if named := Named(t); named != nil && named.Obj().Pkg() != nil {
		return named.Obj().Pkg().Path() + "." + named.Obj().Name()
	}
	return ""
}

// Handles reports whether a function is called for each request or event, by its signature and its name as a method.
func Handles(name string, sig *types.Signature) bool {
	if sig.Recv() != nil && (slices.Contains(eventHandlerMethods, name) || name == "Reconcile") {
		return true
	}
	for param := range sig.Params().Variables() {
		if t := qualified(param.Type()); strings.HasSuffix(t, "Request") || strings.HasPrefix(t, "sigs.k8s.io/controller-runtime/pkg/event.") {
			return true
		}
	}
	return false
}

// Reconciles reports whether a signature is that of a controller's Reconcile, whose context lasts as long as the manager.
func Reconciles(sig *types.Signature) bool {
	return sig.Params().Len() == 2 && IsContext(sig.Params().At(0).Type()) && sig.Results().Len() == 2 &&
		qualified(sig.Results().At(0).Type()) == "sigs.k8s.io/controller-runtime/pkg/reconcile.Result"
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

// AtomicKindOf returns the kind of a function whose effect is AtomicStore or AtomicUpdate.
func AtomicKindOf(fn *types.Func) AtomicKind {
	for prefix, kind := range map[string]AtomicKind{"Store": Store, "Swap": Swap, "CompareAndSwap": CompareAndSwap, "CAS": CompareAndSwap, "Add": Increment} {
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

// AwaitsInterrupt reports whether fn, a function or a variable or nil, returns a context that ends when the process is told to.
func AwaitsInterrupt(fn types.Object) bool {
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

// byShape covers the functions that every repository generates or declares for itself.
func byShape(fn *types.Func) Summary {
	sig := fn.Signature()
	params, results := sig.Params(), sig.Results()
	if sig.Recv() == nil {
		if params.Len() == 1 && Is(params.At(0).Type(), "google.golang.org/grpc", "ClientConnInterface") && strings.HasSuffix(fn.Name(), "Client") {
			return Summary{Borrows: []int{0}}
		}
		return Summary{}
	}
	recv := sig.Recv().Type()
	switch lock, isLock := lockerMethods[fn.Name()]; {
	case strings.HasPrefix(fn.Name(), "Watch") && results.Len() == 2 && IsWatch(results.At(0).Type()):
		return Summary{Start: &Start{Stops: []string{"Stop"}, Bound: true}}
	case fn.Name() == "ResultChan" && IsWatch(recv):
		return Summary{Stream: true}
	case fn.Name() == "Start" && params.Len() == 1 && results.Len() == 0 && HasMethod(recv, "WaitForCacheSync"): // an informer factory
		return Summary{Start: &Start{Result: Receiver, Bound: true}}
	case isLock && params.Len()+results.Len() == 0 && HasMethod(recv, "Lock") && HasMethod(recv, "Unlock"):
		return Summary{Effect: lock}
	case types.IsInterface(recv) && isLogger(recv):
		return Summary{Effect: loggerEffect(fn)}
	}
	return Summary{}
}

var lockerMethods = map[string]Effect{"Lock": Lock, "RLock": ReadLock, "Unlock": Unlock, "RUnlock": Unlock}

func isLogger(t types.Type) bool {
	named := Named(t)
	return named != nil && strings.HasSuffix(strings.ToLower(named.Obj().Name()), "logger")
}

// loggerEffect trusts only the methods of a logger that write a line or derive another logger.
func loggerEffect(method *types.Func) Effect {
	results := method.Signature().Results()
	switch name := method.Name(); {
	case strings.HasPrefix(name, "Fatal"):
		return Exit
	case strings.HasPrefix(name, "Panic"):
		return Panic
	case LogWords.In(name), results.Len() == 1 && (isLogger(results.At(0).Type()) || name == "V"):
		return Harmless
	}
	return Opaque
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

// IsTestFramework reports whether only tests and their support code import a package.
func IsTestFramework(path string) bool {
	return slices.ContainsFunc(testFrameworks, func(root string) bool { return path == root || strings.HasPrefix(path, root+"/") })
}

// IsRunnable reports whether a method is the Start of what a controller-runtime manager runs, once.
func IsRunnable(name string, sig *types.Signature) bool {
	return name == "Start" && sig.Params().Len() == 1 && IsContext(sig.Params().At(0).Type()) &&
		sig.Results().Len() == 1 && IsError(sig.Results().At(0).Type())
}

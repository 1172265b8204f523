package known

import (
	"go/types"
	"strings"
)

// byShape covers the functions that every repository generates or declares for itself.
func byShape(fn *types.Func) Summary {
	sig := fn.Signature()
	if sig.Recv() == nil {
		return stubByShape(fn)
	}
	recv, params, results := sig.Recv().Type(), sig.Params(), sig.Results()
	switch lock, isLock := lockerMethods[fn.Name()]; {
	case strings.HasPrefix(fn.Name(), "Watch") && results.Len() == 2 && IsWatch(results.At(0).Type()):
		return Summary{Start: &Start{Stops: []string{"Stop"}, Bound: true}}
	case fn.Name() == "ResultChan" && IsWatch(recv):
		return Summary{Stream: true}
	case startsInformers(fn):
		return Summary{Start: &Start{Result: Receiver, Bound: true, AwaitedBy: "Shutdown"}}
	case isLock && params.Len()+results.Len() == 0 && HasMethod(recv, "Lock") && HasMethod(recv, "Unlock"):
		return Summary{Effect: lock}
	case types.IsInterface(recv) && isLogger(recv):
		return Summary{Effect: loggerEffect(fn)}
	}
	return Summary{}
}

// stubByShape covers what gRPC generates: a client only uses its connection, and a service only joins its server.
func stubByShape(fn *types.Func) Summary {
	const grpc = "google.golang.org/grpc."
	params := fn.Signature().Params()
	if params.Len() == 0 {
		return Summary{}
	}
	first := qualified(params.At(0).Type())
	isClient := params.Len() == 1 && strings.HasSuffix(fn.Name(), "Client") && first == grpc+"ClientConnInterface"
	isService := params.Len() == 2 && strings.HasPrefix(fn.Name(), "Register") &&
		strings.HasSuffix(fn.Name(), "Server") && (first == grpc+"ServiceRegistrar" || first == grpc+"Server")
	if isClient || isService {
		return Summary{Borrows: []int{0}}
	}
	return Summary{}
}

// startsInformers reports whether a method is the start of an informer factory.
func startsInformers(method *types.Func) bool {
	sig := method.Signature()
	return (method.Name() == "Start" || method.Name() == "StartWithContext") &&
		sig.Params().Len() == 1 && sig.Results().Len() == 0 && HasMethod(sig.Recv().Type(), "WaitForCacheSync")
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

package known

import (
	"go/types"
	"slices"
	"strings"
)

// A Schedule says when a library calls a function that it is given.
type Schedule uint8

// The schedules, from the fewest calls to the most.
const (
	Unscheduled Schedule = iota
	EachTerm             // once for each election that is won
	EachObject           // once for each object, until that is deleted
	EachEvent            // for each request or event
)

// Repeats reports whether one registration leads to any number of calls.
func (s Schedule) Repeats() bool { return s >= EachObject }

// callbackFields lists the fields in which libraries are given functions to call.
var callbackFields = map[string]Schedule{
	clientGo + "tools/cache.AddFunc":                   EachObject,
	clientGo + "tools/cache.UpdateFunc":                EachEvent,
	clientGo + "tools/cache.DeleteFunc":                EachEvent,
	clientGo + "tools/leaderelection.OnStartedLeading": EachTerm,
	clientGo + "tools/leaderelection.OnNewLeader":      EachEvent,
}

// callbackMethods lists the methods through which informers and controllers pass on each event.
var callbackMethods = map[string]Schedule{
	"OnAdd": EachObject, "OnUpdate": EachEvent, "OnDelete": EachEvent, "Reconcile": EachEvent,
}

// callbackResults lists the first results that mark a webhook's validator, and a function that maps events to requests.
var callbackResults = []string{
	controllerRuntime + "webhook/admission.Warnings",
	"[]" + controllerRuntime + "reconcile.Request",
}

// reconcileTimeouts lists the options that make the context of a Reconcile end with each call.
var reconcileTimeouts = []string{
	controllerRuntime + "config.ReconciliationTimeout",
	controllerRuntime + "controller.ReconciliationTimeout",
}

// ScheduleOfField returns when a library calls the function in one of its fields.
func ScheduleOfField(field *types.Var) Schedule { return callbackFields[fullName(field)] }

// ScheduleOf returns when a function is called, as far as its signature and its name as a method tell.
func ScheduleOf(name string, sig *types.Signature) Schedule {
	if schedule, ok := callbackMethods[name]; ok && sig.Recv() != nil {
		return schedule
	}
	for param := range sig.Params().Variables() {
		t := qualified(param.Type())
		if strings.HasSuffix(t, "Request") || strings.HasPrefix(t, controllerRuntime+"event.") || isServerStream(param.Type()) {
			return EachEvent
		}
	}
	if sig.Params().Len() > 1 && IsContext(sig.Params().At(0).Type()) && sig.Results().Len() > 0 &&
		slices.Contains(callbackResults, qualifiedResult(sig.Results().At(0).Type())) {
		return EachEvent
	}
	return Unscheduled
}

// HelpsHandler reports whether a function takes what an HTTP handler is given, but has results, which no handler has.
func HelpsHandler(sig *types.Signature) bool {
	return sig.Results().Len() > 0 && slices.ContainsFunc(slices.Collect(sig.Params().Variables()), func(param *types.Var) bool {
		return qualified(param.Type()) == "net/http.ResponseWriter"
	})
}

// isServerStream reports whether t has the shape of the stream that a gRPC handler is given for each call.
func isServerStream(t types.Type) bool { return HasMethod(t, "SendMsg") && HasMethod(t, "SetTrailer") }

func qualifiedResult(t types.Type) string {
	if list, ok := types.Unalias(t).(*types.Slice); ok {
		return "[]" + qualified(list.Elem())
	}
	return qualified(t)
}

// Reconciles reports whether a signature is that of a controller's Reconcile,
// whose context lasts as long as the manager.
func Reconciles(sig *types.Signature) bool {
	return sig.Params().Len() == 2 && IsContext(sig.Params().At(0).Type()) && sig.Results().Len() == 2 &&
		qualified(sig.Results().At(0).Type()) == controllerRuntime+"reconcile.Result"
}

// LimitsReconcile reports whether obj is an option that gives each Reconcile a context of its own.
func LimitsReconcile(obj types.Object) bool {
	return slices.Contains(reconcileTimeouts, fullName(obj))
}

// IsRunnable reports whether a method is the Start of what a controller-runtime manager runs, once.
func IsRunnable(name string, sig *types.Signature) bool {
	return name == "Start" && sig.Params().Len() == 1 && IsContext(sig.Params().At(0).Type()) &&
		sig.Results().Len() == 1 && IsError(sig.Results().At(0).Type())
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

package model

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// optionsOf returns the variadic arguments of a call, and whether they are all in sight.
func optionsOf(f *trace.Frame, call *ssa.CallCommon) (options []*trace.Object, areAll bool) {
	if !call.Signature().Variadic() || code.IsNil(call.Args[len(call.Args)-1]) {
		return nil, true
	}
	list, ok := call.Args[len(call.Args)-1].(*ssa.Slice)
	if !ok {
		return nil, false
	}
	for _, element := range code.Uses(list.X) {
		if addr, ok := element.(*ssa.IndexAddr); ok {
			if store, ok := code.Uses(addr)[0].(*ssa.Store); ok {
				options = append(options, f.Resolve(store.Val))
			}
		}
	}
	return options, true
}

// startsAnything reports whether the options of a call are such that it starts what it is known to.
func startsAnything(f *trace.Frame, call *ssa.CallCommon, start *known.Start) bool {
	isGiven := func(name string) bool { return hasOption(f, call, name) || hasSetting(f, call, name) }
	return (len(start.Needs) == 0 || slices.ContainsFunc(start.Needs, isGiven)) &&
		(start.Unless == "" || !isGiven(start.Unless))
}

// hasOption reports whether one of a call's options, or an argument of one, comes from a function of this name.
func hasOption(f *trace.Frame, call *ssa.CallCommon, name string) bool {
	options, _ := optionsOf(f, call)
	return slices.ContainsFunc(options, func(option *trace.Object) bool {
		isNamed := func(arg ssa.Value) bool { return option.Frame.Resolve(arg).Name() == name }
		return option.Name() == name || option.Call() != nil && slices.ContainsFunc(option.Call().Call.Args, isNamed)
	})
}

// hasSetting reports whether a call is given a configuration in which the field of this name may be set.
func hasSetting(f *trace.Frame, call *ssa.CallCommon, name string) bool {
	return slices.ContainsFunc(call.Args, func(arg ssa.Value) bool {
		field, _, _ := types.LookupFieldOrMethod(arg.Type(), false, nil, name)
		variable, ok := field.(*types.Var)
		return ok && !code.IsNil(arg) && !f.Resolve(arg).Part(variable.Origin()).IsZeroField()
	})
}

// signalsGiven returns the contexts and stop channels among the arguments of a call and of its options.
// A nil stands for options that are not in sight.
func signalsGiven(f *trace.Frame, call *ssa.CallCommon) []*trace.Object {
	var signals []*trace.Object
	add := func(f *trace.Frame, args []ssa.Value) {
		for _, arg := range Filter(args, func(arg ssa.Value) bool { return code.IsSignal(arg.Type()) }) {
			signals = append(signals, f.Resolve(arg))
		}
	}
	if add(f, call.Args); len(signals) > 0 {
		return signals
	}
	options, areAll := optionsOf(f, call)
	for _, option := range options {
		if areAll = areAll && option.Call() != nil; option.Call() != nil {
			add(option.Frame, option.Call().Call.Args)
		}
	}
	if !areAll {
		signals = append(signals, nil)
	}
	return signals
}

package model

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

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

// hasOption reports whether a call is given the option, or a configuration with the field, of this name.
func hasOption(f *trace.Frame, call *ssa.CallCommon, name string, ifUnnamed bool) bool {
	if name == "" {
		return ifUnnamed
	}
	options, _ := optionsOf(f, call)
	return slices.ContainsFunc(options, func(option *trace.Object) bool { return option.Name() == name }) ||
		slices.ContainsFunc(call.Args, func(arg ssa.Value) bool {
			config := f.Resolve(arg)
			field, _, _ := types.LookupFieldOrMethod(arg.Type(), false, nil, name)
			variable, ok := field.(*types.Var)
			return ok && !code.IsNil(arg) && !config.Part(variable.Origin()).IsZeroField()
		})
}

// signalsGiven returns the contexts and stop channels among the arguments of a call and of its options. A nil stands for options that are not in sight.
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

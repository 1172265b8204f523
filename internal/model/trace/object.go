package trace

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
)

// maxResolveDepth bounds the frames that are opened just to look at a result, and the steps from
// one Object to another: those go round in a circle for a variable that is computed from itself.
const maxResolveDepth = 24

// An Object is a value traced back as far as is certain: to the instruction
// that produced it in one frame, or to a field of another Object. A variable and
// its content are one Object, and so are a context, its Done channel and its
// cancel function. Two operands with the same Object are the same thing.
type Object struct {
	Frame *Frame
	Value ssa.Value // nil for a field
	Owner *Object
	Field *types.Var

	fields map[*types.Var]*Object
}

// Resolve returns the Object of a value of f's function.
func (f *Frame) Resolve(v ssa.Value) *Object {
	if o := f.objects[v]; o != nil {
		return o
	}
	if f.objects == nil {
		f.objects = map[ssa.Value]*Object{}
	}
	own := &Object{Frame: f, Value: v}
	f.objects[v] = own // also ends cycles
	if o := f.source(v); o != nil {
		f.objects[v] = o
		return o
	}
	return own
}

// source returns the Object that v merely passes on, or nil.
func (f *Frame) source(v ssa.Value) *Object {
	if converted := code.Converted(v); converted != nil {
		if _, isBoxed := v.(*ssa.MakeInterface); isBoxed && known.IsContext(v.Type()) {
			return nil // a context of the package's own is a signal like any other
		}
		return f.Resolve(converted)
	}
	if addr := code.Loaded(v); addr != nil {
		load, _ := v.(ssa.Instruction)
		if _, isOwn := addr.(*ssa.Alloc); !isOwn {
			load = nil
		}
		return f.Resolve(addr).content(load)
	}
	if base, field := code.Selected(v); field != nil {
		o := f.Resolve(base).original().field(field)
		if _, isValue := v.(*ssa.Field); isValue {
			return o.content(nil)
		}
		return o
	}
	if call, index := code.CallOf(v); call != nil {
		return f.result(call, v, index)
	}
	switch v := v.(type) {
	case *ssa.Parameter:
		if f.args != nil {
			return f.Caller.Resolve(f.args[slices.Index(f.Func.Params, v)])
		}
	case *ssa.FreeVar:
		return f.binding(slices.Index(f.Func.FreeVars, v))
	case *ssa.Global:
		if f != f.program.globals {
			return f.program.globals.Resolve(v)
		}
	case *ssa.Phi:
		return f.only(v.Edges, f.objects[v])
	}
	return nil
}

func (f *Frame) binding(index int) *Object {
	made := f.closure
	if made == nil {
		closure := f.program.closures[f.Func]
		if closure == nil {
			return nil
		}
		made = f.frameOf(closure).Resolve(closure)
	}
	if closure, ok := made.Value.(*ssa.MakeClosure); ok && index < len(closure.Bindings) {
		return made.Frame.Resolve(closure.Bindings[index])
	}
	return nil
}

func (f *Frame) result(call *ssa.Call, v ssa.Value, index int) *Object {
	switch f.program.Code.Summary(call.Common()).Effect {
	case known.ContextDone:
		return f.Resolve(code.Args(call.Common())[0])
	case known.AtomicLoad:
		if code.IsFlag(v.Type()) {
			return f.Resolve(call.Call.Args[0])
		}
	case known.WithCancel, known.WithTimeout:
		if v != call && (known.IsContext(v.Type()) || code.IsFunc(v.Type())) {
			return f.Resolve(call)
		}
	case known.Opaque:
		if _, isTuple := v.Type().(*types.Tuple); isTuple || f.depth >= maxResolveDepth || code.Builtin(call.Common()) != "" {
			return nil
		}
		targets := f.targets(call.Common())
		if t := targets[0]; len(targets) == 1 && t.fn != nil && index < t.fn.Signature.Results().Len() && f.running(t.fn) == nil {
			var results []ssa.Value
			for _, ret := range code.Returns(t.fn) {
				results = append(results, ret.Results[index])
			}
			return f.child(call, t, code.Args(call.Common())).only(results, nil)
		}
	default:
	}
	return nil
}

// only returns the one Object that the values can be, or nil. It passes over self, and
// over nil where the values are references, since nothing happens to those.
func (f *Frame) only(values []ssa.Value, self *Object) *Object {
	var only *Object
	for _, v := range values {
		o := f.Resolve(v)
		if o == self || code.IsNil(o.Value) && !known.IsError(v.Type()) && !code.IsFlag(v.Type()) {
			continue
		}
		if only != nil && o != only {
			return nil
		}
		only = o
	}
	return only
}

func (o *Object) field(field *types.Var) *Object {
	if o.fields[field] == nil {
		if o.fields == nil {
			o.fields = map[*types.Var]*Object{}
		}
		o.fields[field] = &Object{Frame: o.Frame, Owner: o, Field: field}
	}
	return o.fields[field]
}

// Part returns a field of o, or what it is known to hold.
func (o *Object) Part(field *types.Var) *Object { return o.original().field(field).content(nil) }

// original returns the struct of which o is a copy, or else o.
func (o *Object) original() *Object {
	if code.IsStruct(o.Type()) {
		return o.content(nil)
	}
	return o
}

// Root returns the Object of which o is a field, at any depth, or else o.
func (o *Object) Root() *Object {
	for o.Owner != nil {
		o = o.Owner
	}
	return o
}

// Holds reports whether part is o or one of its fields, at any depth.
func (o *Object) Holds(part *Object) bool {
	for ; part != nil; part = part.Owner {
		if part == o {
			return true
		}
	}
	return false
}

// IsVariable reports whether o is a field, a global or a local variable that lives in memory.
func (o *Object) IsVariable() bool {
	switch o.Value.(type) {
	case nil, *ssa.Alloc, *ssa.Global:
		return true
	}
	return false
}

// Variable returns the field or package variable that o is, or nil.
func (o *Object) Variable() *types.Var {
	if global, ok := o.Value.(*ssa.Global); ok {
		variable, _ := global.Object().(*types.Var)
		return variable
	}
	return o.Field
}

// Collection returns the map or slice from which o is taken, or nil.
func (o *Object) Collection() *Object {
	outer := o.takenFrom()
	for depth := 0; outer != nil; depth++ {
		if depth == maxResolveDepth {
			return nil // as in "node = node.children[key]"
		}
		outer = outer.Root().takenFrom()
	}
	return o.takenFrom()
}

func (o *Object) takenFrom() *Object {
	if from := code.TakenFrom(o.Value); from != nil {
		return o.Frame.Resolve(from)
	}
	if effect := o.Effect(); effect == known.MapLoad || effect == known.MapStore || effect == known.MapDelete {
		return o.Frame.Resolve(o.Call().Call.Args[0])
	}
	return nil
}

// Receiver returns the Object from which a chain of method calls leads to o, or else o.
func (o *Object) Receiver() *Object {
	for range maxResolveDepth {
		call := o.Call()
		if call == nil || code.Callee(call.Common()) == nil || code.Callee(call.Common()).Signature().Recv() == nil {
			break
		}
		o = o.Frame.Resolve(code.Args(call.Common())[0])
	}
	return o
}

// Type returns the type of o, or of its content if it is a variable.
func (o *Object) Type() types.Type {
	switch {
	case o.Field != nil:
		return o.Field.Type()
	case o.IsVariable():
		return code.Pointee(o.Value.Type())
	}
	if element, ok := o.Value.(*ssa.IndexAddr); ok {
		return code.Pointee(element.Type())
	}
	if tuple, ok := o.Value.Type().(*types.Tuple); ok {
		for result := range tuple.Variables() {
			if known.IsContext(result.Type()) {
				return result.Type()
			}
		}
	}
	return o.Value.Type()
}

// Writes returns what can change a variable. It is empty for any other Object.
func (o *Object) Writes() *code.Writes {
	switch {
	case o.Field != nil:
		return o.Frame.program.Code.FieldWrites(o.Field)
	case o.IsVariable():
		return o.Frame.program.Code.VariableWrites(o.Value)
	}
	return &code.Writes{}
}

// Origins returns where o can come from.
func (o *Object) Origins() flow.Set {
	graph := o.Frame.program.Flow
	switch {
	case o.Field != nil:
		return graph.Field(o.Field).Content()
	case o.IsVariable():
		return graph.Variable(o.Value).Content()
	}
	origins := graph.Origins(o.Value)
	if _, isElement := o.Value.(*ssa.IndexAddr); isElement {
		return origins.Content()
	}
	if _, isParam := o.Value.(*ssa.Parameter); isParam && o.Frame.Site == nil && !o.Frame.detached {
		// Calls from within the package have frames of their own.
		if graph.Open(o.Frame.Func) && !o.Frame.program.partial[o.Frame.Func] {
			return slices.DeleteFunc(slices.Clone(origins), func(from *flow.Origin) bool { return from.Value != o.Value })
		}
	}
	return origins
}

// Sources returns an Object for each instruction from which o can come.
func (o *Object) Sources() []*Object {
	var sources []*Object
	for _, origin := range o.Origins() {
		switch origin.Value {
		case nil:
		case o.Value:
			sources = append(sources, o)
		default:
			sources = append(sources, o.Frame.frameOf(origin.Value).Resolve(origin.Value))
		}
	}
	return sources
}

// Maker returns the thread that makes o, or nil if o is not known to be one particular thing.
func (o *Object) Maker() *Thread {
	if o.Field != nil && flow.Tracks(o.Type()) || o.Frame.detached {
		return nil
	}
	root := o.Root()
	switch root.Value.(type) {
	case *ssa.Alloc:
		if flow.Tracks(o.Type()) || code.Pointee(root.Type()) != nil {
			return nil
		}
	case *ssa.MakeChan:
	default:
		if origins := root.Origins(); len(origins) != 1 || origins[0].Kind != flow.Context || origins[0].Value != root.Value {
			return nil
		}
	}
	frame, _ := root.Definition()
	return frame.Thread
}

// IsDetached reports whether o belongs to a closure that may be a different one each time that it is called.
func (o *Object) IsDetached() bool { return o.Frame.detached && o.Root().Value.Parent() != nil }

// Definition returns where o's root gets its value, as a block of a frame that runs.
// The block is nil for a global or a parameter of an entry.
func (o *Object) Definition() (*Frame, *ssa.BasicBlock) {
	frame := o.Frame
	var block *ssa.BasicBlock
	if instr, ok := o.Root().Value.(ssa.Instruction); ok {
		block = instr.Block()
	} else if frame.Site != nil && o.Root().Value.Parent() != nil {
		block = frame.Func.Blocks[0]
	}
	for frame.Thread == nil && frame.Site != nil {
		frame, block = frame.Caller, frame.Site.Block()
	}
	return frame, block
}

// Call returns the call that produced o, or nil.
func (o *Object) Call() *ssa.Call {
	if o.Value == nil {
		return nil
	}
	call, _ := code.CallOf(o.Value)
	return call
}

// Effect returns the effect of the call that produced o.
func (o *Object) Effect() known.Effect {
	if call := o.Call(); call != nil {
		return o.Frame.program.Code.Summary(call.Common()).Effect
	}
	return known.Opaque
}

// Name returns the name of o's field, parameter or variable, or of the function that returned it.
func (o *Object) Name() string {
	switch v := o.Value.(type) {
	case nil:
		return o.Field.Name()
	case *ssa.Alloc:
		return v.Comment
	case *ssa.Phi:
		return v.Comment
	}
	if call := o.Call(); call != nil && code.Callee(call.Common()) != nil {
		return code.Callee(call.Common()).Name()
	}
	return o.Value.Name()
}

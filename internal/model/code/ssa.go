package code

import (
	"go/constant"
	"go/token"
	"go/types"
	"hash/crc32"
	"iter"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// Instrs yields the instructions of fn.
func Instrs(fn *ssa.Function) iter.Seq[ssa.Instruction] {
	return func(yield func(ssa.Instruction) bool) {
		for _, block := range fn.Blocks {
			for _, instr := range block.Instrs {
				if !yield(instr) {
					return
				}
			}
		}
	}
}

// ValueOf returns the value that instr yields, or nil.
func ValueOf(instr ssa.Instruction) ssa.Value {
	v, _ := instr.(ssa.Value)
	return v
}

// Uses returns the instructions that use v.
func Uses(v ssa.Value) []ssa.Instruction {
	if uses := v.Referrers(); uses != nil {
		return *uses
	}
	return nil
}

// IsWrapper reports whether fn stands for a method value or method expression.
func IsWrapper(fn *ssa.Function) bool {
	return strings.HasSuffix(fn.Name(), "$bound") || strings.HasSuffix(fn.Name(), "$thunk")
}

// LoopBody is what go/ssa says of the body of a range-over-func loop, in Function.Synthetic.
const LoopBody = "range-over-func yield"

// IsLoopBody reports whether fn is the body of a range-over-func loop.
func IsLoopBody(fn *ssa.Function) bool { return fn.Synthetic == LoopBody }

// Outermost returns the declared function that contains fn.
func Outermost(fn *ssa.Function) *ssa.Function {
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	return fn
}

// Callee returns the function or method that call names, in its generic form, or nil.
func Callee(call *ssa.CallCommon) *types.Func {
	if call.IsInvoke() {
		return call.Method.Origin()
	}
	if fn, ok := call.Value.(*ssa.Function); ok && !IsWrapper(fn) {
		if obj, ok := fn.Object().(*types.Func); ok {
			return obj.Origin()
		}
	}
	return nil
}

// Named returns the function or method that call names, or the package variable from which it takes one; or nil.
func Named(call *ssa.CallCommon) types.Object {
	if variable, ok := Loaded(call.Value).(*ssa.Global); ok && !call.IsInvoke() {
		return variable.Object()
	}
	if callee := Callee(call); callee != nil {
		return callee
	}
	return nil
}

// CalleeName returns the name of the function or method that instr calls, or "".
func CalleeName(instr ssa.Instruction) string {
	if call, ok := instr.(ssa.CallInstruction); ok && Callee(call.Common()) != nil {
		return Callee(call.Common()).Name()
	}
	return ""
}

// Builtin returns the name of the built-in function that call calls, or "".
func Builtin(call *ssa.CallCommon) string {
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		return builtin.Name()
	}
	return ""
}

// Args returns the arguments of call, beginning with the receiver.
func Args(call *ssa.CallCommon) []ssa.Value {
	if call.IsInvoke() {
		return append([]ssa.Value{call.Value}, call.Args...)
	}
	return call.Args
}

// FuncArg returns the last argument of function type, or nil.
func FuncArg(call *ssa.CallCommon) ssa.Value {
	for _, arg := range slices.Backward(call.Args) {
		if IsFunc(arg.Type()) {
			return arg
		}
	}
	return nil
}

// Result returns the value that holds result i of call, or nil if it is not used.
func Result(call ssa.Value, i int) ssa.Value {
	if _, ok := call.Type().(*types.Tuple); !ok {
		return call
	}
	for _, use := range Uses(call) {
		if extract, ok := use.(*ssa.Extract); ok && extract.Index == i {
			return extract
		}
	}
	return nil
}

// CallOf returns the call of which v is a result and the result's index, or nil.
func CallOf(v ssa.Value) (*ssa.Call, int) {
	index := 0
	if extract, ok := v.(*ssa.Extract); ok {
		v, index = extract.Tuple, extract.Index
	}
	call, _ := v.(*ssa.Call)
	return call, index
}

// Returns lists the return instructions of fn that ordinary control flow reaches.
func Returns(fn *ssa.Function) []*ssa.Return {
	var returns []*ssa.Return
	for _, block := range fn.Blocks {
		if ret, ok := block.Instrs[len(block.Instrs)-1].(*ssa.Return); ok && block != fn.Recover {
			returns = append(returns, ret)
		}
	}
	return returns
}

// ReturnOf returns the return for which store sets an unnamed result aside while the defers run, and that result's index; or nil.
func ReturnOf(store *ssa.Store) (*ssa.Return, int) {
	instrs := store.Block().Instrs
	ret, returns := instrs[len(instrs)-1].(*ssa.Return)
	if result, ok := store.Addr.(*ssa.Alloc); !ok || !returns || result.Comment != "" {
		return nil, 0
	}
	if index := slices.IndexFunc(ret.Results, func(v ssa.Value) bool { return Loaded(v) == store.Addr }); index >= 0 {
		return ret, index
	}
	return nil, 0
}

// Converted returns the value that v is under another type, or nil.
func Converted(v ssa.Value) ssa.Value {
	switch v := v.(type) {
	case *ssa.ChangeType:
		return v.X
	case *ssa.ChangeInterface:
		return v.X
	case *ssa.MakeInterface:
		return v.X
	case *ssa.TypeAssert:
		return v.X
	case *ssa.Extract:
		if assert, ok := v.Tuple.(*ssa.TypeAssert); ok && v.Index == 0 {
			return assert.X
		}
	}
	return nil
}

// Loaded returns the address that v is loaded from, or nil.
func Loaded(v ssa.Value) ssa.Value {
	if load, ok := v.(*ssa.UnOp); ok && load.Op == token.MUL {
		return load.X
	}
	return nil
}

// TakenFrom returns the map or slice of which v is an element or a key, or the address of one; or nil.
func TakenFrom(v ssa.Value) ssa.Value {
	if extract, ok := v.(*ssa.Extract); ok {
		v = extract.Tuple
	}
	switch v := v.(type) {
	case *ssa.Lookup:
		return v.X
	case *ssa.IndexAddr:
		return v.X
	case *ssa.Next:
		if over, ok := v.Iter.(*ssa.Range); ok {
			return over.X
		}
	}
	return nil
}

// Selected returns the struct and the field, in its generic form, that v selects or points to.
func Selected(v ssa.Value) (base ssa.Value, field *types.Var) {
	var t types.Type
	var index int
	switch v := v.(type) {
	case *ssa.FieldAddr:
		base, t, index = v.X, Pointee(v.X.Type()), v.Field
	case *ssa.Field:
		base, t, index = v.X, v.X.Type(), v.Field
	}
	if t == nil {
		return nil, nil
	}
	if s, ok := t.Underlying().(*types.Struct); ok {
		return base, s.Field(index).Origin()
	}
	return nil, nil
}

// Number returns a constant as a number: see NumberOf.
func Number(v ssa.Value) (int64, bool) {
	c, ok := v.(*ssa.Const)
	if !ok || c.Value != nil && (c.Value.Kind() == constant.Float || c.Value.Kind() == constant.Complex) {
		return 0, false
	}
	return NumberOf(c.Value), true
}

// NumberOf returns 0 for nil, false and "", 1 for true, and for any other string a number that stands for it.
func NumberOf(c constant.Value) int64 {
	switch {
	case c == nil:
	case c.Kind() == constant.Int:
		n, _ := constant.Int64Val(c)
		return n
	case c.Kind() == constant.Bool && constant.BoolVal(c):
		return 1
	case c.Kind() == constant.String && constant.StringVal(c) != "":
		return int64(crc32.ChecksumIEEE([]byte(constant.StringVal(c)))>>2) | 1<<30
	}
	return 0
}

// IsNil reports whether v is the constant nil, or the zero value of a struct.
func IsNil(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && c.Value == nil
}

// Compared takes a condition apart: it holds when (subject == number) is equal.
func Compared(cond ssa.Value) (subject ssa.Value, number int64, equal bool) {
	switch cond := cond.(type) {
	case *ssa.UnOp:
		if cond.Op == token.NOT {
			subject, number, equal = Compared(cond.X)
			return subject, number, !equal
		}
	case *ssa.BinOp:
		if cond.Op == token.EQL || cond.Op == token.NEQ {
			for _, pair := range [][2]ssa.Value{{cond.X, cond.Y}, {cond.Y, cond.X}} {
				if n, ok := Number(pair[1]); ok {
					if n == 1 && IsBool(pair[0].Type()) {
						return pair[0], 0, cond.Op == token.NEQ
					}
					return pair[0], n, cond.Op == token.EQL
				}
			}
		}
	}
	return cond, 0, false
}

// Dominates reports whether a comes before b on every path to b.
func Dominates(a, b ssa.Instruction) bool {
	if instrs := a.Block().Instrs; a.Block() == b.Block() {
		return slices.Index(instrs, a) < slices.Index(instrs, b)
	}
	return a.Block().Dominates(b.Block())
}

// CanFollow reports whether some path of their function leads from a to b.
func CanFollow(a, b ssa.Instruction) bool {
	seen := map[*ssa.BasicBlock]bool{}
	for queue := slices.Clone(a.Block().Succs); len(queue) > 0; queue = queue[1:] {
		if !seen[queue[0]] {
			seen[queue[0]], queue = true, append(queue, queue[0].Succs...)
		}
	}
	return seen[b.Block()] || a.Block() == b.Block() && Dominates(a, b)
}

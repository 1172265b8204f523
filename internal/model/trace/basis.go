package trace

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

// maxSlice bounds the values that are looked at for one condition.
const maxSlice = 64

func (t *Cond) analyse() {
	if t.analysed {
		return
	}
	t.analysed = true
	if t.op.Instr.Block().Succs[0].Comment == "rangeint.body" { // the first round is tested apart from the others
		t.basis |= Counter
	}
	queue := []*Object{t.Subject()}
	for i := 0; i < len(queue); i++ {
		if i == maxSlice {
			t.basis |= History
			return
		}
		o := queue[i]
		operands := t.classify(o)
		if _, isConstant := o.Value.(*ssa.Const); len(operands) == 0 && !isConstant {
			t.inputs = append(t.inputs, o)
		}
		for _, v := range operands {
			if operand := o.Frame.Resolve(v); !slices.Contains(queue, operand) {
				queue = append(queue, operand)
			}
		}
		if root := o.Root(); root != o && root.Collection() != nil && !slices.Contains(queue, root) {
			queue = append(queue, root)
		}
	}
}

// classify notes what o contributes to the condition, and returns the values from which it is computed.
func (t *Cond) classify(o *Object) []ssa.Value {
	if known.IsError(o.Type()) && o.Effect() != known.ContextErr {
		t.basis |= Failure
		if o.Field == nil {
			t.classifyError(o)
			return nil
		}
	}
	if o.IsVariable() {
		t.classifyVariable(o)
		return nil
	}
	if call := o.Call(); call != nil {
		return t.classifyCall(o, call.Common())
	}
	switch v := o.Value.(type) {
	case *ssa.Const:
	case *ssa.Parameter, *ssa.FreeVar:
		t.basis |= Settings
	case *ssa.Phi, *ssa.Next:
		t.classifyLocal(o)
	case *ssa.MakeMap, *ssa.MakeChan:
		t.read(o)
	case ssa.Instruction:
		return t.classifyComputed(v)
	}
	return nil
}

func (t *Cond) read(o *Object) {
	t.basis |= State
	if !slices.Contains(t.reads, o) {
		t.reads = append(t.reads, o)
	}
}

func (t *Cond) classifyError(err *Object) {
	variable, isVariable := err.Value.(*ssa.Alloc)
	switch {
	case isMessage(err.Value):
		t.basis |= Message
	case !isVariable:
	case err.Writes().Shared && err.Frame.Thread == t.op.Thread: // another goroutine writes it
		t.read(err)
	case t.op.Deferred() && err.Frame != t.op.Frame && !t.Decided() && (err != t.Subject() || !code.IsResult(variable)):
		t.basis |= History // a deferred call asks it which way the function took
	}
}

func (t *Cond) classifyVariable(o *Object) {
	switch writes := o.Writes(); {
	case o.IsMessage():
		t.basis |= Message
	case writes.Changes() || len(writes.Entries) > 0:
		t.read(o)
	default:
		t.basis |= Settings
	}
}

// classifyLocal sorts the values that depend on the way that a thread took. Those of another thread are just data to this one.
func (t *Cond) classifyLocal(o *Object) {
	instr, _ := o.Value.(ssa.Instruction)
	phi, isPhi := instr.(*ssa.Phi)
	loop := o.Frame.program.Code.Shape(instr.Parent()).LoopOf(instr.Block())
	frame, _ := o.Definition()
	switch isCounter := !isPhi || loop != nil && loop.Head == instr.Block(); {
	case isCounter && frame.Thread == t.op.Thread:
		t.basis |= Counter
	case !isCounter && (frame.Thread == t.op.Thread || slices.ContainsFunc(phi.Edges, isConstant)):
		t.basis |= History
	default:
		t.basis |= Settings
	}
}

func (t *Cond) classifyComputed(instr ssa.Instruction) []ssa.Value {
	if isMessage(code.ValueOf(instr)) {
		t.basis |= Message
		return nil
	}
	if extract, ok := instr.(*ssa.Extract); ok && extract.Index == 1 && receives(extract.Tuple) {
		t.basis |= Ending
		return nil
	}
	if element, ok := instr.(*ssa.IndexAddr); ok { // which element it is does not make it a count
		return []ssa.Value{element.X}
	}
	if lookup, ok := instr.(*ssa.Lookup); ok {
		return []ssa.Value{lookup.X}
	}
	var operands []ssa.Value
	for _, operand := range instr.Operands(nil) {
		if *operand != nil {
			operands = append(operands, *operand)
		}
	}
	return operands
}

func (t *Cond) classifyCall(o *Object, call *ssa.CallCommon) []ssa.Value {
	switch effect := o.Effect(); {
	case effect == known.ContextErr:
		t.basis |= Ending
		t.reads = append(t.reads, o.Frame.Resolve(code.Args(call)[0]))
		return nil
	case effect == known.AtomicUpdate || effect == known.AtomicLoad || o.Collection() != nil:
		t.read(o.Frame.Resolve(call.Args[0]))
		return nil
	case code.Builtin(call) == "recover", code.Builtin(call) == "len" && code.Chan(call.Args[0].Type()) != nil:
		t.basis |= History | Outcome
		return nil
	case code.Builtin(call) != "", effect.IsHarmless():
		return code.Args(call)
	}
	t.basis |= Outcome
	if t.Decided() && o == t.Subject() {
		return nil // the callee's own branches have settled it
	}
	body := o.Frame.program.Code.Body(call.StaticCallee())
	if body != nil {
		t.readIn(o, body)
	}
	if on := receiver(call); on != nil && body == nil && !o.Frame.Resolve(on).IsMessage() {
		t.asks = append(t.asks, o.Frame.Resolve(on))
	} else if code.Callee(call) == nil && len(call.Args) == 0 {
		t.asks = append(t.asks, o.Frame.Resolve(call.Value))
	}
	t.inputs = append(t.inputs, o)
	return call.Args
}

// readIn notes the changing fields on which the result of a call in sight may depend.
func (t *Cond) readIn(result *Object, body *ssa.Function) {
	p := result.Frame.program
	if p.Concurrent(body) {
		t.basis |= History
	}
	owner := result
	if args := result.Call().Call.Args; len(args) > 0 {
		owner = result.Frame.Resolve(args[0])
	}
	for _, field := range p.Code.FieldsRead(body) {
		if writes := p.Code.FieldWrites(field); len(writes.Instrs()) > 0 {
			t.read(owner.field(field))
		} else if types.IsInterface(field.Type()) && field.Pkg() == p.Code.Types {
			t.asks = append(t.asks, owner.field(field))
		}
	}
}

func receives(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.UnOp:
		return v.Op == token.ARROW
	case *ssa.Select:
		return true
	}
	return false
}

func isMessage(v ssa.Value) bool {
	if extract, ok := v.(*ssa.Extract); ok {
		return extract.Index != 1 && receives(extract.Tuple)
	}
	return v != nil && receives(v)
}

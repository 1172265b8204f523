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

// A dependence is what a condition is computed from. Few conditions are ever asked.
type dependence struct {
	*Cond
	basis               Basis
	reads, inputs, asks []*Object
}

func (t *Cond) analysed() *dependence {
	if t.dependence == nil {
		t.dependence = &dependence{Cond: t}
		t.dependence.analyse()
	}
	return t.dependence
}

func (d *dependence) analyse() {
	if d.op.Instr.Block().Succs[0].Comment == "rangeint.body" { // the first round is tested apart from the others
		d.basis |= Counter
	}
	queue := []*Object{d.Subject()}
	for i := 0; i < len(queue); i++ {
		if i == maxSlice {
			d.basis |= History
			return
		}
		o := queue[i]
		operands := d.classify(o)
		if _, isConstant := o.Value.(*ssa.Const); len(operands) == 0 && !isConstant {
			d.inputs = append(d.inputs, o)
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
func (d *dependence) classify(o *Object) []ssa.Value {
	if known.IsError(o.Type()) && o.Effect() != known.ContextErr {
		d.basis |= Failure
		if o.Field == nil {
			d.classifyError(o)
			return nil
		}
	}
	if o.IsVariable() {
		d.classifyVariable(o)
		return nil
	}
	if call := o.Call(); call != nil {
		return d.classifyCall(o, call.Common())
	}
	switch v := o.Value.(type) {
	case *ssa.Const:
	case *ssa.Parameter, *ssa.FreeVar:
		d.basis |= Settings
	case *ssa.Phi, *ssa.Next:
		d.classifyLocal(o)
	case *ssa.MakeMap, *ssa.MakeChan:
		d.read(o)
	case ssa.Instruction:
		return d.classifyComputed(v)
	}
	return nil
}

func (d *dependence) read(o *Object) {
	d.basis |= State
	if !slices.Contains(d.reads, o) {
		d.reads = append(d.reads, o)
	}
}

func (d *dependence) classifyError(err *Object) {
	variable, isVariable := err.Value.(*ssa.Alloc)
	switch {
	case isMessage(err.Value):
		d.basis |= Message
	case !isVariable:
	case err.Writes().Shared && err.Frame.Thread == d.op.Thread: // another goroutine writes it
		d.read(err)
	case d.op.Deferred() && err.Frame != d.op.Frame && !d.Decided() && (err != d.Subject() || !code.IsResult(variable)):
		d.basis |= History // a deferred call asks it which way the function took
	}
}

func (d *dependence) classifyVariable(o *Object) {
	switch writes := o.Writes(); {
	case o.IsMessage():
		d.basis |= Message
	case writes.Changes() || len(writes.Entries) > 0:
		d.read(o)
	default:
		d.basis |= Settings
	}
}

// classifyLocal sorts the values that depend on the way that a thread took. Those of another thread are just data to this one.
func (d *dependence) classifyLocal(o *Object) {
	instr, _ := o.Value.(ssa.Instruction)
	phi, isPhi := instr.(*ssa.Phi)
	loop := o.Frame.program.Code.Shape(instr.Parent()).LoopOf(instr.Block())
	frame, _ := o.Definition()
	switch isCounter := !isPhi || loop != nil && loop.Head == instr.Block(); {
	case isCounter && frame.Thread == d.op.Thread:
		d.basis |= Counter
	case !isCounter && (frame.Thread == d.op.Thread || slices.ContainsFunc(phi.Edges, isConstant)):
		d.basis |= History
	default:
		d.basis |= Settings
	}
}

func (d *dependence) classifyComputed(instr ssa.Instruction) []ssa.Value {
	if isMessage(code.ValueOf(instr)) {
		d.basis |= Message
		return nil
	}
	if extract, ok := instr.(*ssa.Extract); ok && extract.Index == 1 && receives(extract.Tuple) {
		d.basis |= Ending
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

func (d *dependence) classifyCall(o *Object, call *ssa.CallCommon) []ssa.Value {
	switch effect := o.Effect(); {
	case effect == known.ContextErr:
		d.basis |= Ending
		d.reads = append(d.reads, o.Frame.Resolve(code.Args(call)[0]))
		return nil
	case effect == known.AtomicUpdate || effect == known.AtomicLoad || o.Collection() != nil:
		d.read(o.Frame.Resolve(call.Args[0]))
		return nil
	case code.Builtin(call) == "recover", code.Builtin(call) == "len" && code.Chan(call.Args[0].Type()) != nil:
		d.basis |= History | Outcome
		return nil
	case code.Builtin(call) != "", effect.IsHarmless():
		return code.Args(call)
	}
	d.basis |= Outcome
	if d.Decided() && o == d.Subject() {
		return nil // the callee's own branches have settled it
	}
	body := o.Frame.program.Code.Body(call.StaticCallee())
	if body != nil {
		d.readIn(o, body)
	}
	if on := receiver(call); on != nil && body == nil && !o.Frame.Resolve(on).IsMessage() {
		d.asks = append(d.asks, o.Frame.Resolve(on))
	} else if code.Callee(call) == nil && len(call.Args) == 0 {
		d.asks = append(d.asks, o.Frame.Resolve(call.Value))
	}
	d.inputs = append(d.inputs, o)
	return call.Args
}

// readIn notes the changing fields on which the result of a call in sight may depend.
func (d *dependence) readIn(result *Object, body *ssa.Function) {
	p := result.Frame.program
	if p.Concurrent(body) {
		d.basis |= History
	}
	owner := result
	if args := result.Call().Call.Args; len(args) > 0 {
		owner = result.Frame.Resolve(args[0])
	}
	for _, field := range p.Code.FieldsRead(body) {
		if writes := p.Code.FieldWrites(field); len(writes.Instrs()) > 0 {
			d.read(owner.field(field))
		} else if types.IsInterface(field.Type()) && field.Pkg() == p.Code.Types {
			d.asks = append(d.asks, owner.field(field))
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

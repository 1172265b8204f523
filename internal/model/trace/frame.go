package trace

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
	"github.com/lifecyclelint/lifecyclelint/internal/model/flow"
)

// A Frame is one function, as called from one place.
type Frame struct {
	Func *ssa.Function
	// Caller is the frame of Site, the call or spawn that leads here. Both are nil for an entry.
	Caller *Frame
	Site   ssa.CallInstruction
	// Thread runs the frame. It is nil if the frame was only looked into for its results.
	Thread *Thread
	// Once is set if the frame is the function that a Once runs.
	Once *Object
	// Repeats is set if a library or an iterator calls the frame in a loop.
	Repeats bool

	program  *Program
	args     []ssa.Value // in Caller; nil if they are unseen
	closure  *Object     // binds the free variables; nil if there are none
	detached bool        // stands for any call of Func, made elsewhere
	depth    int
	objects  map[ssa.Value]*Object
	children []*Frame
	// ops holds the latest operation of each block, from which Op.sibling leads to the others.
	ops        []*Op
	firstBlock blockID
}

// op returns the operation of f for an instruction, or nil.
func (f *Frame) op(instr ssa.Instruction, kind Kind, index int) *Op {
	if f.ops == nil || instr.Parent() != f.Func {
		return nil
	}
	op := f.ops[instr.Block().Index]
	for op != nil && (op.Kind != kind || int(op.index) != index || op.Instr != instr) {
		op = op.sibling
	}
	return op
}

// End returns the position of the function's closing brace.
func (f *Frame) End() token.Pos {
	if syntax := f.Func.Syntax(); syntax != nil {
		return syntax.End() - 1
	}
	return f.Func.Pos()
}

// Within reports whether f is ancestor, or is called or spawned by it.
func (f *Frame) Within(ancestor *Frame) bool {
	for ; f != nil; f = f.Caller {
		if f == ancestor {
			return true
		}
	}
	return false
}

// Schedule returns when a library calls the function of f.
func (f *Frame) Schedule() known.Schedule { return f.program.Code.Schedule(f.Func) }

// Returns matches the returns of f.
func (f *Frame) Returns(op *Op) bool { return op.Kind == Return && op.Frame == f }

// IsResultIgnored reports whether f is called in sight, by a caller that uses nothing of what it returns.
func (f *Frame) IsResultIgnored() bool {
	return f.args != nil && (f.Site.Value() == nil || len(code.Uses(f.Site.Value())) == 0)
}

// Callee returns the frame that a Once operation of f begins.
func (f *Frame) Callee(once *Op) *Frame {
	return f.findChild(once.Instr.(ssa.CallInstruction), once.callee)
}

// Receiver returns the receiver of a method's frame, or nil.
func (f *Frame) Receiver() *Object {
	if f.Func.Signature.Recv() == nil {
		return nil
	}
	return f.Resolve(f.Func.Params[0])
}

// running returns the nearest frame that runs fn, starting with f, or nil.
func (f *Frame) running(fn *ssa.Function) *Frame {
	for f != nil && f.Func != fn {
		f = f.Caller
	}
	return f
}

// home returns the nearest frame whose function is written in the package, starting with f.
func (f *Frame) home() *Frame {
	for f.Caller != nil && (code.IsForeign(f.Func) || code.IsWrapper(f.Func)) {
		f = f.Caller
	}
	return f
}

// A target is one thing that a call can do.
type target struct {
	fn      *ssa.Function // nil for unseen code
	closure *Object
	once    *Object
	cancels bool
}

// findChild returns the latest frame in which site runs fn, or nil.
func (f *Frame) findChild(site ssa.CallInstruction, fn *ssa.Function) *Frame {
	for _, child := range slices.Backward(f.children) {
		if child.Func == fn && child.Site == site {
			return child
		}
	}
	return nil
}

func (f *Frame) child(site ssa.CallInstruction, t target, args []ssa.Value) *Frame {
	if child := f.findChild(site, t.fn); child != nil {
		return child
	}
	return f.newChild(site, t, args)
}

func (f *Frame) newChild(site ssa.CallInstruction, t target, args []ssa.Value) *Frame {
	if len(args) != len(t.fn.Params) {
		args = nil
	}
	child := &Frame{
		Func: t.fn, Caller: f, Site: site, Once: t.once,
		program: f.program, args: args, closure: t.closure, detached: f.detached, depth: f.depth + 1,
	}
	f.children = append(f.children, child)
	return child
}

// targets lists what a call can run.
func (f *Frame) targets(call *ssa.CallCommon) []target {
	if fn, ok := call.Value.(*ssa.Function); ok && !call.IsInvoke() {
		return []target{{fn: f.program.Code.Body(fn)}}
	}
	if !call.IsInvoke() {
		return f.functions(f.Resolve(call.Value), 0)
	}
	receiver := f.Resolve(call.Value)
	if named := known.Named(receiver.Type()); named != nil && named.Obj().Pkg() == f.program.Code.Types {
		if fn := f.program.Flow.Dispatch(named, call.Method); fn != nil {
			return []target{{fn: fn}}
		}
	}
	var targets []target
	for _, o := range receiver.Origins() {
		targets = addTarget(targets, target{fn: f.program.Flow.Target(call, o)})
	}
	return orUnseen(targets)
}

// functions lists what a function value can be.
func (f *Frame) functions(value *Object, depth int) []target {
	if fn, ok := value.Value.(*ssa.Function); ok {
		return []target{{fn: f.program.Code.Body(fn)}}
	}
	var targets []target
	for _, o := range value.Origins() {
		made := value
		if o.Value != value.Value && (o.Kind == flow.Func || o.Kind == flow.OnceFunc) {
			made = f.frameOf(o.Value).Resolve(o.Value)
		}
		switch {
		case o.Kind == flow.Context:
			targets = addTarget(targets, target{cancels: true})
		case o.Kind == flow.OnceFunc && depth < 2:
			call, _ := code.CallOf(o.Value)
			for _, t := range f.functions(made.Frame.Resolve(code.FuncArg(call.Common())), depth+1) {
				t.once = value
				targets = addTarget(targets, t)
			}
		default:
			targets = addTarget(targets, target{fn: f.program.Flow.Function(o), closure: made})
		}
	}
	return orUnseen(targets)
}

func addTarget(targets []target, t target) []target {
	for _, other := range targets {
		if other.fn == t.fn && other.cancels == t.cancels {
			return targets
		}
	}
	return append(targets, t)
}

func orUnseen(targets []target) []target {
	if len(targets) == 0 {
		return []target{{}}
	}
	return targets
}

// frameOf returns the frame in which v was most likely computed: a caller of f, or else a detached frame.
func (f *Frame) frameOf(v ssa.Value) *Frame {
	if v.Parent() == nil {
		return f
	}
	if running := f.running(v.Parent()); running != nil {
		return running
	}
	return f.program.Detached(v.Parent())
}

package summary

import (
	"go/types"
	"maps"

	"golang.org/x/tools/go/ssa"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/code"
)

const (
	// maxSize bounds the instructions of a summary with all that it calls, after reduction.
	maxSize = 200
	// maxGuardSize bounds a callee that only guards. A larger one is left unseen, which spares its callers' budget.
	maxGuardSize = 40
	// maxOriginalBlocks spares the reduction of functions that have no chance.
	maxOriginalBlocks = 150
)

// An exporter writes the summaries of one package.
type exporter struct {
	eraser
	code    *code.Package
	imports *Imports
	// describe says what is known of a function of the package, other than its body.
	describe func(*types.Func) known.Summary
	// byHand is set if the package is the source of hand-written summaries.
	byHand  bool
	weights map[*ssa.Function]weight
	// unwritten holds the bodies of the stubs that are to become summaries when something needs them.
	unwritten map[string]*ssa.Function
	// indispensable holds the stubs that hide so much that their callers can have no summary either.
	indispensable map[string]bool
}

func newExporter(pkg *code.Package, imports *Imports, describe func(*types.Func) known.Summary) *exporter {
	return &exporter{
		eraser:        eraser{decls: map[string]*Decl{}, fields: map[string]*types.Var{}},
		code:          pkg,
		imports:       imports,
		describe:      describe,
		weights:       map[*ssa.Function]weight{},
		unwritten:     map[string]*ssa.Function{},
		indispensable: map[string]bool{},
	}
}

// Export returns the summaries of those of funcs that are small, and that do something
// to what their callers can name. describe says what else is known of a function of pkg.
func Export(
	pkg *code.Package, imports *Imports, funcs []*types.Func, describe func(*types.Func) known.Summary,
) Library {
	e := newExporter(pkg, imports, describe)
	decls := map[string]*Decl{}
	for _, fn := range funcs {
		if body := e.ownBody(fn); body != nil && e.deserves(body) {
			maps.Copy(decls, e.bounded(fn))
		}
	}
	e.markRewritten(decls)
	return libraryOf(decls)
}

// bounded returns the summary of fn with all that it names, or nil if that is too much.
func (e *exporter) bounded(fn *types.Func) map[string]*Decl {
	id, _ := e.callee(fn)
	decls, size, fits := map[string]*Decl{}, 0, true
	gather(decls, id, func(id string) *Decl {
		if !fits {
			return nil
		}
		decl := e.find(id)
		if decl != nil {
			size += decl.Size
			fits = size <= maxSize && !e.indispensable[id]
		}
		return decl
	})
	if !fits || decls[id].Kind != Body {
		return nil
	}
	return decls
}

func (e *exporter) find(id string) *Decl {
	if fn := e.unwritten[id]; fn != nil {
		delete(e.unwritten, id)
		e.write(e.decls[id], fn)
	}
	return merged(e.decls[id], e.imports.find(id))
}

// write gives the stub of fn its body, if it can.
func (e *exporter) write(decl *Decl, fn *ssa.Function) {
	d := &draft{exporter: e, refused: len(fn.Blocks) > maxOriginalBlocks}
	if !d.refused {
		d.newWriter(fn).function()
	}
	if d.refused || e.weigh(fn) == guarding && d.size > maxGuardSize && !e.byHand {
		e.indispensable[decl.ID] = e.weigh(fn) == concurrent
		return
	}
	decl.Kind, decl.Source, decl.Size = Body, d.text.String(), d.size
	decl.Concurrent = e.weigh(fn) == concurrent
}

// ownBody returns the body of a function of the package, unless internal/known speaks for it.
func (e *exporter) ownBody(fn *types.Func) *ssa.Function {
	if fn.Pkg() != e.code.Types || !e.byHand && (isKnown(fn) || e.imports.body(fn) != nil) {
		return nil
	}
	return e.code.Method(fn)
}

// isKnown reports whether the model recognises calls of fn, which a body would hide from it.
func isKnown(fn *types.Func) bool {
	_, hasEntry := known.Lookup(fn)
	return hasEntry || known.IsCommandContext(fn) || known.AwaitsInterrupt(fn) || known.Derives(fn)
}

// callee declares a function, and returns its ID and signature.
func (e *exporter) callee(fn *types.Func) (string, signature) {
	id, sig, kind := funcID(fn), e.signature(fn.Signature()), Stub
	if isAbstract(fn) {
		// An interface may have no name to tell its methods from those of another.
		id, kind = newID(funcPrefix, id, sig.String()), Abstract
	} else if !e.byHand && e.imports.body(fn) != nil {
		if written, ok := manualOf(pathOf(fn)).signature(id); ok {
			sig = written
		}
		return id, sig
	}
	if e.decls[id] == nil {
		decl := newDecl(id, kind, fn)
		decl.Method, decl.Variadic = fn.Signature().Recv() != nil, fn.Signature().Variadic()
		decl.Source, decl.Summary = sig.String(), e.summaryOf(fn)
		e.decls[id] = decl
		switch body := e.ownBody(fn); {
		case body == nil:
		case e.byHand || e.weigh(body) >= guarding:
			e.unwritten[id] = body
		case e.weigh(body) == pure && decl.Summary.IsZero():
			decl.Summary.Effect = known.Harmless
		}
	}
	return id, sig
}

func (e *exporter) summaryOf(fn *types.Func) known.Summary {
	if fn.Pkg() != e.code.Types {
		return e.code.SummaryOf(fn)
	}
	if summary, ok := known.Lookup(fn); ok {
		if e.byHand && e.code.Method(fn) != nil || !e.byHand && e.imports.body(fn) != nil {
			return known.Summary{}
		}
		return summary
	}
	return e.describe(fn)
}

func (e *exporter) effect(call *ssa.CallCommon) known.Effect {
	if callee := code.Callee(call); callee != nil {
		return e.summaryOf(callee).Effect
	}
	return known.Opaque
}

// markRewritten marks the fields that change in code which importers do not see, or at its request.
func (e *exporter) markRewritten(decls map[string]*Decl) {
	if len(decls) == 0 {
		return
	}
	unseen := map[*ssa.Function]bool{}
	for _, fn := range e.code.Funcs {
		obj, _ := fn.Object().(*types.Func)
		if isLiteral(fn) || code.IsForeign(fn) {
			continue
		}
		if obj == nil || decls[funcID(obj)] == nil || decls[funcID(obj)].Kind != Body {
			e.reach(fn, unseen)
		}
	}
	for id, decl := range decls {
		if field := e.fields[id]; field != nil {
			writes := e.code.FieldWrites(field.Origin())
			decl.Rewritten = decl.Rewritten || writes.Aliased
			for _, write := range writes.Later {
				decl.Rewritten = decl.Rewritten || unseen[write.Instr.Parent()]
			}
		}
	}
}

// reach adds fn to reached, with the functions that it names.
func (e *exporter) reach(fn *ssa.Function, reached map[*ssa.Function]bool) {
	if fn == nil || reached[fn] {
		return
	}
	reached[fn] = true
	var operands []*ssa.Value
	for instr := range code.Instrs(fn) {
		operands = instr.Operands(operands[:0])
		for _, operand := range operands {
			if named, ok := (*operand).(*ssa.Function); ok {
				e.reach(e.code.Body(named), reached)
			}
		}
	}
}

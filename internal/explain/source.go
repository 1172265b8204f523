package explain

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"

	"github.com/lifecyclelint/lifecyclelint/internal/model"
)

// A source holds what the linted packages say about the lines of a dump. It outlives their syntax.
type source struct {
	mu sync.Mutex
	// lines has an entry for each located frame, by file and number.
	lines map[string]map[int]*line
	// read holds the files of lines that were linted.
	read  map[string]bool
	calls callGraph
}

// A line is what happens on one line of source.
type line struct {
	// function is the declaration around the line. Its name is "" for a variable, and it is nil outside any.
	function *functionID
	// literal is the line on which the innermost function literal around this one begins, or 0.
	literal    int
	operations []*operation
	// statements are the other lines on which what runs here is written:
	// the start of a long call, the arms of a select, and the defers at a way out.
	statements []int
	startsGo   bool
	// callsValue is set if a call on the line is of a function in a variable.
	callsValue bool
}

func newSource(stacks []*stack) *source {
	s := &source{lines: map[string]map[int]*line{}, read: map[string]bool{}, calls: newCallGraph()}
	for _, stack := range stacks {
		for _, f := range stack.allFrames() {
			if f.pkg == nil {
				continue
			}
			if s.lines[f.local] == nil {
				s.lines[f.local] = map[int]*line{}
			}
			s.lines[f.local][f.Line] = &line{}
		}
	}
	return s
}

// at returns the line of f, or nil if its file was not linted.
func (s *source) at(f *frame) *line {
	if f == nil || !s.read[f.local] {
		return nil
	}
	return s.lines[f.local][f.Line]
}

func (s *source) analyzer() *analysis.Analyzer {
	return &analysis.Analyzer{
		Name:     "explain",
		Doc:      "describe the lines that a goroutine dump names",
		Requires: []*analysis.Analyzer{model.Analyzer},
		Run:      func(pass *analysis.Pass) (any, error) { return nil, s.readPackage(pass) },
	}
}

func (s *source) readPackage(pass *analysis.Pass) error {
	reader := &lineReader{Pass: pass}
	s.mu.Lock()
	for _, file := range pass.Files {
		s.calls.addFile(pass, file)
		name := pass.Fset.Position(file.Package).Filename
		if reader.lines = s.lines[name]; reader.lines != nil {
			s.read[name] = true
			ast.PreorderStack(file, nil, reader.visit)
		}
	}
	s.mu.Unlock()
	findLockUsers(pass, reader.operations)
	return findReleases(pass, reader.operations)
}

// A lineReader fills in the lines of one package.
type lineReader struct {
	*analysis.Pass
	// lines are those of the current file.
	lines      map[int]*line
	operations []*operation
}

func (r *lineReader) lineOf(pos token.Pos) int { return r.Fset.Position(pos).Line }

// between returns the lines of the dump from that of start to that of end.
func (r *lineReader) between(start, end token.Pos) []*line {
	var lines []*line
	for number, last := r.lineOf(start), r.lineOf(end); number <= last; number++ {
		if l := r.lines[number]; l != nil {
			lines = append(lines, l)
		}
	}
	return lines
}

func (r *lineReader) visit(node ast.Node, parents []ast.Node) bool {
	lines := r.between(node.Pos(), node.End())
	if len(lines) == 0 {
		return false
	}
	switch node := node.(type) {
	case *ast.FuncDecl, *ast.ValueSpec:
		id := declaredBy(r.Pass, node)
		for _, l := range lines {
			l.function = cmp.Or(l.function, &id)
		}
	case *ast.FuncLit:
		for _, l := range lines {
			l.literal = r.lineOf(node.Pos())
		}
	case *ast.GoStmt:
		for _, l := range lines {
			l.startsGo = true
		}
	case *ast.ReturnStmt:
		r.readExit(lines, parents)
	case *ast.BlockStmt:
		if bodyOf(parents[len(parents)-1]) == node {
			r.readExit(r.between(node.Rbrace, node.Rbrace), parents)
		}
	case *ast.CallExpr:
		r.readCall(node)
	}
	r.readOperation(node, parents)
	return true
}

func (r *lineReader) readCall(call *ast.CallExpr) {
	for _, l := range r.between(call.Lparen, call.Lparen) {
		l.statements = append(l.statements, r.lineOf(call.Pos()))
		if name, ok := ast.Unparen(call.Fun).(*ast.Ident); ok {
			_, isVariable := r.TypesInfo.Uses[name].(*types.Var)
			l.callsValue = l.callsValue || isVariable
		}
	}
}

// readExit notes the deferred calls at a way out of a function, which is the line that a stack gives for them.
func (r *lineReader) readExit(lines []*line, parents []ast.Node) {
	var body *ast.BlockStmt
	for _, parent := range slices.Backward(parents) {
		if body = bodyOf(parent); body != nil {
			break
		}
	}
	ast.Inspect(body, func(node ast.Node) bool {
		if deferred, ok := node.(*ast.DeferStmt); ok {
			r.add(lines, deferred, r.syncOperation(deferred, deferred.Call))
		}
		return bodyOf(node) == nil
	})
}

// bodyOf returns the body of a function, and nil for any other node.
func bodyOf(node ast.Node) *ast.BlockStmt {
	switch function := node.(type) {
	case *ast.FuncDecl:
		return function.Body
	case *ast.FuncLit:
		return function.Body
	}
	return nil
}

// add notes that node runs on lines. Its operation may be nil.
func (r *lineReader) add(lines []*line, node ast.Node, op *operation) {
	for _, l := range lines {
		l.statements = append(l.statements, r.lineOf(node.Pos()))
		if op != nil && !slices.ContainsFunc(l.operations, func(other *operation) bool { return other.pos == op.pos }) {
			l.operations, r.operations = append(l.operations, op), append(r.operations, op)
		}
	}
}

package explain

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// An operation is something in the source at which a goroutine can block.
type operation struct {
	kind operationKind
	// operand is the user's expression for the channel, group or lock.
	operand string
	// callee is the name that a stack gives a method of package sync, and "" for a channel operation.
	callee   string
	position token.Position
	// releases are the places whose code could let it go on, sorted.
	releases []release

	// These are valid only while the package is being read.
	pos      token.Pos
	variable *types.Var
}

// A release is code that could end a wait.
type release struct {
	position token.Position
	text     string
}

// An operationKind is also its name in JSON.
type operationKind string

const (
	sendKind      operationKind = "send"
	receiveKind   operationKind = "receive"
	timerKind     operationKind = "timer"
	foreverKind   operationKind = "forever"
	waitGroupKind operationKind = "waitgroup"
	lockKind      operationKind = "lock"
	condKind      operationKind = "cond"
)

var syncKinds = map[string]operationKind{
	"sync.(*WaitGroup).Wait": waitGroupKind,
	"sync.(*Mutex).Lock":     lockKind,
	"sync.(*RWMutex).Lock":   lockKind,
	"sync.(*RWMutex).RLock":  lockKind,
	"sync.(*Cond).Wait":      condKind,
}

func (r *lineReader) readOperation(node ast.Node, parents []ast.Node) {
	switch node := node.(type) {
	case *ast.SendStmt:
		r.add(r.between(node.Pos(), node.Arrow), node, r.channelOperation(node))
	case *ast.RangeStmt:
		if op := r.channelOperation(node); op != nil {
			r.add(r.between(node.Pos(), node.X.End()), node, op)
		}
	case *ast.UnaryExpr:
		r.add(r.between(node.Pos(), node.End()), node, r.channelOperation(node))
	case *ast.CallExpr:
		if _, isDeferred := parents[len(parents)-1].(*ast.DeferStmt); !isDeferred {
			r.add(r.between(node.Lparen, node.Lparen), node, r.syncOperation(node, node))
		}
	case *ast.SelectStmt:
		lines := r.between(node.Pos(), node.Pos())
		if len(node.Body.List) == 0 {
			r.add(lines, node, r.newOperation(foreverKind, node, nil))
		}
		for _, clause := range node.Body.List {
			if arm := armOf(clause.(*ast.CommClause)); arm != nil {
				r.add(lines, arm, r.channelOperation(arm))
			}
		}
	}
}

// armOf returns the send or the receive of a clause, or nil for the default.
func armOf(clause *ast.CommClause) ast.Node {
	switch comm := clause.Comm.(type) {
	case *ast.ExprStmt:
		return ast.Unparen(comm.X)
	case *ast.AssignStmt:
		return ast.Unparen(comm.Rhs[0])
	}
	return clause.Comm
}

// channelOperation returns nil if node is not one.
func (r *lineReader) channelOperation(node ast.Node) *operation {
	var channel ast.Expr
	switch node := node.(type) {
	case *ast.SendStmt:
		return r.newOperation(sendKind, node, node.Chan)
	case *ast.UnaryExpr:
		if node.Op != token.ARROW {
			return nil
		}
		channel = node.X
	case *ast.RangeStmt:
		if !isChannel(r.TypesInfo.TypeOf(node.X)) {
			return nil
		}
		channel = node.X
	}
	if types.TypeString(r.TypesInfo.TypeOf(channel), nil) == "<-chan time.Time" {
		return r.newOperation(timerKind, node, channel)
	}
	return r.newOperation(receiveKind, node, channel)
}

func isChannel(t types.Type) bool {
	if parameter, ok := t.(*types.TypeParam); ok {
		return strings.Contains(parameter.Underlying().String(), "chan")
	}
	_, ok := t.Underlying().(*types.Chan)
	return ok
}

// syncOperation returns nil unless call is of a method of package sync that can block.
func (r *lineReader) syncOperation(statement ast.Node, call *ast.CallExpr) *operation {
	callee, selector := syncCall(r.TypesInfo, call)
	kind, blocks := syncKinds[callee]
	if !blocks {
		return nil
	}
	op := r.newOperation(kind, statement, selector.X)
	op.callee, op.variable = callee, variableOf(r.TypesInfo, selector)
	return op
}

// syncCall returns the name that a stack gives the method of package sync that is called, or "".
func syncCall(info *types.Info, call *ast.CallExpr) (string, *ast.SelectorExpr) {
	selector, isSelector := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	method := typeutil.StaticCallee(info, call)
	if !isSelector || method == nil || info.Selections[selector] == nil || method.Pkg().Path() != "sync" {
		return "", nil
	}
	return strings.Replace(method.FullName(), "(*sync.", "sync.(*", 1), selector
}

func (r *lineReader) newOperation(kind operationKind, node ast.Node, operand ast.Expr) *operation {
	op := &operation{kind: kind, pos: node.Pos(), position: r.Fset.Position(node.Pos())}
	if operand != nil {
		op.operand = types.ExprString(operand)
	}
	return op
}

// addRelease keeps one release for each place.
func (op *operation) addRelease(position token.Position, text string) {
	at, found := slices.BinarySearchFunc(op.releases, position, func(r release, position token.Position) int {
		return cmp.Or(cmp.Compare(r.position.Filename, position.Filename),
			cmp.Compare(r.position.Offset, position.Offset))
	})
	if !found && position.IsValid() {
		op.releases = slices.Insert(op.releases, at, release{position, text})
	}
}

// blockedAt returns the operations of l, the line of the site of s, in which s can be.
func (l *line) blockedAt(s *stack) []*operation {
	if l == nil || !s.mayBeBlocked() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(l.operations), func(op *operation) bool {
		switch {
		case s.callee != nil || op.callee != "":
			return s.callee == nil || s.callee.Function != op.callee
		case strings.HasPrefix(s.State, "chan send"):
			return op.kind != sendKind
		case strings.HasPrefix(s.State, "chan receive"):
			return op.kind != receiveKind && op.kind != timerKind
		}
		return s.State != "" && !strings.HasPrefix(s.State, "select")
	})
}

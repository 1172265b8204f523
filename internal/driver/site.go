package driver

import (
	"cmp"
	"go/ast"
	"go/scanner"
	"go/token"
	"slices"
	"strings"
)

// maxCodeTokens keeps a baseline's lines short.
const maxCodeTokens = 24

// siteOf names the declaration and the statement at pos. Baselines store what
// it returns, so any change here makes users' old findings new again.
func siteOf(file *ast.File, source string, pos token.Pos) (function, code string) {
	path := enclosing(file, pos)
	for _, node := range path {
		switch node := node.(type) {
		case *ast.FuncDecl:
			function = functionName(node)
		case *ast.ValueSpec:
			function = node.Names[0].Name
		case *ast.TypeSpec:
			function = node.Name.Name
		}
	}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if comment.Pos() <= pos && pos < comment.End() {
				words := strings.Fields(comment.Text)
				return function, strings.Join(words[:min(2, len(words))], " ")
			}
		}
	}
	start, end := statementAt(path)
	if !start.IsValid() {
		return function, ""
	}
	return function, condense(source[start-file.FileStart : end-file.FileStart])
}

// enclosing returns the nodes around pos, innermost first.
func enclosing(file *ast.File, pos token.Pos) (path []ast.Node) {
	ast.Inspect(file, func(node ast.Node) bool {
		inside := node != nil && node.Pos() <= pos && pos < node.End()
		if inside {
			path = append(path, node)
		}
		return inside
	})
	slices.Reverse(path)
	return path
}

// functionName leaves out the star and the type parameters of a receiver.
func functionName(decl *ast.FuncDecl) string {
	name := decl.Name.Name
	if decl.Recv.NumFields() > 0 {
		for node := range ast.Preorder(decl.Recv.List[0].Type) {
			if ident, ok := node.(*ast.Ident); ok {
				return ident.Name + "." + name
			}
		}
	}
	return name
}

// statementAt returns the extent of the innermost statement on path. Of a send
// it leaves out the value, which has no part in a lifecycle bug.
func statementAt(path []ast.Node) (start, end token.Pos) {
	for _, node := range path {
		if clause, ok := node.(*ast.CommClause); ok && clause.Comm != nil {
			node = clause.Comm
		}
		switch node := node.(type) {
		case *ast.SendStmt:
			return node.Pos(), node.Arrow + token.Pos(len("<-"))
		case *ast.CommClause:
			return node.Pos(), node.Colon
		case *ast.CaseClause:
			return node.Pos(), node.Colon
		case ast.Stmt, ast.Spec, *ast.Field:
			return node.Pos(), node.End()
		}
	}
	return token.NoPos, token.NoPos
}

// condense spells the first tokens of source, up to any brace, the same way whatever their layout.
func condense(source string) string {
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), nil, 0)
	var text strings.Builder
	previous := token.LPAREN
	for count := 0; count < maxCodeTokens; {
		_, kind, literal := tokens.Scan()
		switch {
		case kind == token.EOF || kind == token.LBRACE:
			return text.String()
		case kind == token.SEMICOLON:
			continue
		case kind == token.COMMA:
			previous = kind // written only if it turns out not to be a trailing one
			continue
		case previous == token.COMMA && kind != token.RPAREN && kind != token.RBRACK:
			text.WriteString(", ")
		case spaceBetween(previous, kind):
			text.WriteByte(' ')
		}
		if kind == token.INT || kind == token.FLOAT || kind == token.IMAG {
			literal = strings.ToLower(literal) // gofmt changes the case of 0X1 and 1E3
		}
		text.WriteString(cmp.Or(literal, kind.String()))
		previous = kind
		count++
	}
	return text.String()
}

func spaceBetween(left, right token.Token) bool {
	switch left {
	case token.LPAREN, token.LBRACK, token.PERIOD, token.NOT, token.ARROW:
		return false
	default:
		return right != token.LPAREN && right != token.RPAREN && right != token.LBRACK && right != token.RBRACK && right != token.PERIOD
	}
}

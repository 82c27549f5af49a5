package module

import (
	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// Binding returns what a name refers to, or nil.
func Binding(id *syntax.Ident) *resolve.Binding {
	b, _ := id.Binding.(*resolve.Binding)
	return b
}

// Elements returns those of a list or tuple that is written out.
func Elements(e syntax.Expr) []syntax.Expr {
	switch e := e.(type) {
	case *syntax.ParenExpr:
		return Elements(e.X)
	case *syntax.TupleExpr:
		return e.List
	case *syntax.ListExpr:
		return e.List
	}
	return nil
}

// NamedArgument splits an argument of a call. The name is empty if it has none.
func NamedArgument(arg syntax.Expr) (name string, value syntax.Expr) {
	if pair, ok := arg.(*syntax.BinaryExpr); ok && pair.Op == syntax.EQ {
		return pair.X.(*syntax.Ident).Name, pair.Y
	}
	return "", arg
}

// LiteralText returns an expression that is a string literal.
func LiteralText(e syntax.Expr) (Text, bool) {
	literal, ok := e.(*syntax.Literal)
	if !ok || literal.Token != syntax.STRING {
		return Text{}, false
	}
	return Text{Value: literal.Value.(string), Stack: starlark.CallStack{{Pos: literal.TokenPos}}}, true
}

// ArgumentAt finds an argument, by name or position, of the call whose bracket opens at pos.
func ArgumentAt(m *Module, pos syntax.Position, name string, index int) (keyword *syntax.Ident, value syntax.Expr) {
	if m == nil {
		return nil, nil
	}
	call := m.callAt(pos)
	if call == nil {
		return nil, nil
	}
	for i, arg := range call.Args {
		if given, e := NamedArgument(arg); given == name {
			keyword, value = arg.(*syntax.BinaryExpr).X.(*syntax.Ident), e
		} else if given == "" && i == index {
			value = e
		}
	}
	return keyword, value
}

// callAt returns the call whose bracket opens at pos, or nil.
func (m *Module) callAt(pos syntax.Position) *syntax.CallExpr {
	for _, n := range m.Nodes {
		if call, ok := n.(*syntax.CallExpr); ok && call.Lparen.Line == pos.Line && call.Lparen.Col == pos.Col {
			return call
		}
	}
	return nil
}

// Package pythonic gives Starlark's strings, ints and bytes what a Python user expects of them:
// formats with a width and a precision, and conversions between ints and bytes.
//
// Starlark lets no program add to its own types. But an operator that they lack is offered to the other
// operand. So while a file is compiled, x % y stands as (x ^ Graft) % y, and x.format as (x ^ Graft).format.
// Graft wraps the values that gain something, and hands back all others as they are.
package pythonic

import (
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// GraftName is the name by which [Graft] must be predeclared. No script can spell it.
const GraftName = "<graft>"

// Graft is the operand that extends a value.
type Graft struct{ starval.Object }

// Type implements starlark.Value.
func (Graft) Type() string   { return GraftName }
func (Graft) String() string { return GraftName }

// Binary implements starlark.HasBinary.
func (Graft) Binary(_ syntax.Token, x starlark.Value, _ starlark.Side) (starlark.Value, error) {
	switch x.(type) {
	case starlark.String, starlark.Bytes, *starlark.Builtin:
		return extended{x}, nil
	}
	return x, nil
}

// intGraft also extends ints. Graft leaves them alone, so that n % 8 allocates nothing.
type intGraft struct{ Graft }

func (g intGraft) Binary(op syntax.Token, x starlark.Value, side starlark.Side) (starlark.Value, error) {
	if _, ok := x.(starlark.Int); ok {
		return extended{x}, nil
	}
	return g.Graft.Binary(op, x, side)
}

// Unary implements starlark.HasUnary: +Graft is the graft for methods.
func (Graft) Unary(syntax.Token) (starlark.Value, error) { return intGraft{}, nil }

// Rewrite puts the graft into the nodes of a tree. Once they are compiled, undo makes them what was written.
func Rewrite(nodes []syntax.Node) (undo func()) {
	var undos []func()
	graft := func(x *syntax.Expr, at syntax.Position, ofMethod bool) {
		written := *x
		var operand syntax.Expr = &syntax.Ident{NamePos: at, Name: GraftName}
		if ofMethod {
			operand = &syntax.UnaryExpr{OpPos: at, Op: syntax.PLUS, X: operand}
		}
		*x = &syntax.BinaryExpr{X: written, OpPos: at, Op: syntax.CIRCUMFLEX, Y: operand}
		undos = append(undos, func() { *x = written })
	}
	for _, n := range nodes {
		switch n := n.(type) {
		case *syntax.BinaryExpr:
			if n.Op == syntax.PERCENT {
				graft(&n.X, n.OpPos, false)
			}
		case *syntax.DotExpr:
			switch n.Name.Name {
			case "format", "to_bytes", "from_bytes", "hex", "fromhex":
				graft(&n.X, n.Dot, true)
			}
		case *syntax.AssignStmt:
			if name, ok := n.LHS.(*syntax.Ident); ok && n.Op == syntax.PERCENT_EQ {
				whole := &syntax.BinaryExpr{X: new(*name), OpPos: n.OpPos, Op: syntax.PERCENT, Y: n.RHS}
				graft(&whole.X, n.OpPos, false)
				n.Op, n.RHS = syntax.EQ, whole
				undos = append(undos, func() { n.Op, n.RHS = syntax.PERCENT_EQ, whole.Y })
			}
		}
	}
	return func() {
		for _, undo := range undos {
			undo()
		}
	}
}

// extended is a value for as long as it takes to apply % to it, or to find a method.
type extended struct{ starlark.Value }

func (e extended) Binary(op syntax.Token, y starlark.Value, _ starlark.Side) (starlark.Value, error) {
	return Binary(op, e.Value, y)
}

// Binary is starlark.Binary, with Python's % for strings.
func Binary(op syntax.Token, x, y starlark.Value) (starlark.Value, error) {
	if text, ok := x.(starlark.String); ok && op == syntax.PERCENT {
		return percent(string(text), y)
	}
	return starlark.Binary(op, x, y)
}

func (e extended) AttrNames() []string { return nil }

func (e extended) Attr(name string) (starlark.Value, error) {
	method := e.method(name)
	if method == nil {
		return nil, nil
	}
	return starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		c := starval.Call{Name: name, Args: args, Kwargs: kwargs}
		return c.Result(method(c))
	}), nil
}

type function func(starval.Call) (starlark.Value, error)

func (e extended) method(name string) function {
	bound := func(f function) function {
		return func(c starval.Call) (starlark.Value, error) {
			c.Args = append(starlark.Tuple{e.Value}, c.Args...)
			return f(c)
		}
	}
	switch e.Type() + "." + name {
	case "string.format":
		return func(c starval.Call) (starlark.Value, error) { return braces(string(e.Value.(starlark.String)), c) }
	case "int.to_bytes":
		return bound(toBytes)
	case "bytes.hex":
		return bound(toHex)
	}
	switch {
	case e.Value == starlark.Universe["int"] && name == "from_bytes":
		return fromBytes
	case e.Value == starlark.Universe["int"] && name == "to_bytes":
		return toBytes
	case e.Value == starlark.Universe["bytes"] && name == "hex":
		return toHex
	case e.Value == starlark.Universe["bytes"] && name == "fromhex":
		return FromHex
	}
	return nil
}

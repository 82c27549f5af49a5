package direct

import (
	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/runtime/internal/judge"
	"github.com/ibscript/ibscript/runtime/internal/module"
)

// expression returns nil to give up. Nothing may be evaluated after that, since even reading a table reorders it.
type expression func() starlark.Value

// both returns nil for b if either expression gives up.
func both(x, y expression) (a, b starlark.Value) {
	a = x()
	if a == nil {
		return nil, nil
	}
	return a, y()
}

func constant(v starlark.Value) expression { return func() starlark.Value { return v } }

func (h *Handler) expression(e syntax.Expr) expression {
	switch e := e.(type) {
	case *syntax.Ident:
		return h.variable(e)
	case *syntax.Literal:
		return constant(literal(e))
	case *syntax.ParenExpr:
		return h.expression(e.X)
	case *syntax.TupleExpr:
		return tuple(h.expressions(e.List))
	case *syntax.DotExpr:
		return attribute(h.expression(e.X), e.Name.Name)
	case *syntax.IndexExpr:
		x, y := h.expression(e.X), h.expression(e.Y)
		return func() starlark.Value {
			owner, key := both(x, y)
			return lookUp(owner, key, nil)
		}
	case *syntax.CondExpr:
		return choose(h.expression(e.Cond), h.expression(e.True), h.expression(e.False), nil)
	case *syntax.UnaryExpr:
		if e.Op == syntax.NOT {
			return not(h.expression(e.X))
		}
	case *syntax.BinaryExpr:
		if e.Op != syntax.EQ { // a named argument
			return binary(e.Op, h.expression(e.X), h.expression(e.Y))
		}
	case *syntax.CallExpr:
		return h.call(e)
	}
	return constant(nil)
}

func (h *Handler) expressions(list []syntax.Expr) (compiled []expression) {
	for _, e := range list {
		compiled = append(compiled, h.expression(e))
	}
	return compiled
}

// variable takes all but a local for a constant, since no function can assign to another's variable.
func (h *Handler) variable(id *syntax.Ident) expression {
	var value starlark.Value
	switch b := module.Binding(id); b.Scope {
	case resolve.Local:
		local := &h.locals[b.Index]
		return func() starlark.Value { return *local }
	case resolve.Free:
		_, value = h.FreeVar(b.Index)
	case resolve.Global:
		value = h.globals[id.Name]
	case resolve.Predeclared:
		value = h.Module().Predeclared()[id.Name]
	case resolve.Universal:
		value = starlark.Universe[id.Name]
	case resolve.Cell, resolve.Undefined:
	}
	return constant(value)
}

func literal(e *syntax.Literal) starlark.Value {
	switch v := e.Value.(type) {
	case int64:
		return starlark.MakeInt64(v)
	case float64:
		return starlark.Float(v)
	case string:
		if e.Token == syntax.STRING {
			return starlark.String(v)
		}
	}
	return nil
}

func tuple(items []expression) expression {
	return func() starlark.Value {
		values := make(starlark.Tuple, len(items))
		for i, item := range items {
			values[i] = item()
			if values[i] == nil {
				return nil
			}
		}
		return values
	}
}

func attribute(x expression, name string) expression {
	return func() starlark.Value {
		if owner, ok := x().(starlark.HasAttrs); ok {
			return orGiveUp(owner.Attr(name))
		}
		return nil
	}
}

// lookUp returns the value of a key in a dict or a table.
func lookUp(x, key, missing starlark.Value) starlark.Value {
	if key == nil {
		return nil
	}
	var value starlark.Value
	var found bool
	var err error
	switch x := x.(type) {
	case *starlark.Dict:
		value, found, err = x.Get(key)
	case Table:
		value, found, err = x.Get(key)
	default:
		return nil
	}
	if !found {
		value = missing
	}
	return orGiveUp(value, err)
}

func orGiveUp(v starlark.Value, err error) starlark.Value {
	if err != nil {
		return nil
	}
	return v
}

// choose serves both the statement "if" and the expression.
func choose[T any](cond expression, yes, no func() T, failed T) func() T {
	return func() T {
		switch v := cond(); {
		case v == nil:
			return failed
		case bool(v.Truth()):
			return yes()
		}
		return no()
	}
}

func not(x expression) expression {
	return choose(x, constant(starlark.False), constant(starlark.True), nil)
}

// call knows two methods: get, of a dict or a table, and a rule's check that holds.
func (h *Handler) call(e *syntax.CallExpr) expression {
	method, ok := e.Fn.(*syntax.DotExpr)
	if !ok || len(e.Args) < 1 || len(e.Args) > 2 {
		return constant(nil)
	}
	receiver, args := h.expression(method.X), append(h.expressions(e.Args), constant(starlark.None))
	switch method.Name.Name {
	case "get":
		return func() starlark.Value {
			owner, key := both(receiver, args[0])
			if key == nil {
				return nil
			}
			if missing := args[1](); missing != nil {
				return lookUp(owner, key, missing)
			}
			return nil
		}
	case "check":
		return func() starlark.Value {
			rule, ok := receiver().(interface{ Counts() *judge.Rule })
			if !ok || args[0]() != starlark.True || args[1]() == nil {
				return nil
			}
			count := &rule.Counts().Exercised
			*count++
			h.counted = append(h.counted, count)
			return starlark.True
		}
	}
	return constant(nil)
}

package direct

import (
	"math"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/runtime/internal/pythonic"
)

func binary(op syntax.Token, x, y expression) expression {
	switch op {
	case syntax.NOT_IN:
		return not(binary(syntax.IN, x, y))
	case syntax.AND, syntax.OR:
		return func() starlark.Value {
			a := x()
			if a == nil || bool(a.Truth()) == (op == syntax.OR) {
				return a
			}
			return y()
		}
	}
	return func() starlark.Value {
		a, b := both(x, y)
		if b == nil {
			return nil
		}
		if m, ok := small(a); ok {
			if n, ok := small(b); ok {
				return onSmall(op, m, n)
			}
		}
		return general(op, a, b)
	}
}

// small returns an int that Go computes with as Starlark does.
func small(v starlark.Value) (int64, bool) {
	i, ok := v.(starlark.Int)
	if !ok {
		return 0, false
	}
	n, ok := i.Int64()
	return n, ok && n >= 0 && n <= math.MaxInt32
}

func onSmall(op syntax.Token, m, n int64) starlark.Value {
	switch op {
	case syntax.EQL:
		return starlark.Bool(m == n)
	case syntax.NEQ:
		return starlark.Bool(m != n)
	case syntax.LT:
		return starlark.Bool(m < n)
	case syntax.LE:
		return starlark.Bool(m <= n)
	case syntax.GT:
		return starlark.Bool(m > n)
	case syntax.GE:
		return starlark.Bool(m >= n)
	case syntax.PLUS:
		return starlark.MakeInt64(m + n)
	case syntax.MINUS:
		return starlark.MakeInt64(m - n)
	case syntax.AMP:
		return starlark.MakeInt64(m & n)
	case syntax.PERCENT:
		if n != 0 {
			return starlark.MakeInt64(m % n)
		}
	}
	return general(op, starlark.MakeInt64(m), starlark.MakeInt64(n))
}

func general(op syntax.Token, a, b starlark.Value) starlark.Value {
	switch op {
	case syntax.EQL, syntax.NEQ, syntax.LT, syntax.LE, syntax.GT, syntax.GE:
		holds, err := starlark.Compare(op, a, b)
		return orGiveUp(starlark.Bool(holds), err)
	}
	return orGiveUp(pythonic.Binary(op, a, b))
}

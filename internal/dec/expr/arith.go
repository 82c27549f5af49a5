package expr

import (
	"math/bits"

	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

func (c *compiler) arithmetic(e *schema.Expr) Operand {
	a, b := c.value(e.Args[0]), c.value(e.Args[1])
	if result, ok := lacks(a, b); ok {
		return result
	}
	if a.is(layout.Known) && (e.Op == schema.Add || e.Op == schema.Mul || e.Op == schema.BitAnd) {
		a, b = b, a
	}
	if b.is(layout.Known) && !a.Fixed && e.Op != schema.Call {
		if result, ok := withConstant(e, a, b.Value); ok {
			return predicted(result, predictionOf(c.Binder))
		}
	}
	op, signed, left, right := e.Op, e.Type.Signed, a.Num, b.Num
	var pair func(a, b uint64) uint64
	if op == schema.Call {
		pair = e.Func.Pair
	}
	num := func(p *layout.Packet) (uint64, layout.State) {
		x, xState := left(p)
		y, yState := right(p)
		if xState != layout.Known || yState != layout.Known {
			return 0, both(xState, yState)
		}
		if pair != nil {
			return pair(x, y), layout.Known
		}
		if result, ok := schema.Apply(op, x, y, signed); ok {
			return result, layout.Known
		}
		return 0, layout.Unknown
	}
	if !a.Fixed || !b.Fixed {
		return Operand{Num: num}
	}
	if value, state := num(nil); state == layout.Known {
		return Constant(value)
	}
	return lacking[layout.Unknown]
}

// withConstant specialises the operations that conditions use most. Masks and shifts of a plain field stay one load.
func withConstant(e *schema.Expr, a Operand, k uint64) (Operand, bool) {
	op, read := e.Op, a.Num
	if op == schema.Mod && !e.Type.Signed && bits.OnesCount64(k) == 1 {
		op, k = schema.BitAnd, k-1
	}
	if w := a.word; w.mask != 0 && (op == schema.BitAnd || op == schema.Shr && k < 64 && w.mask>>k != 0) {
		if op == schema.BitAnd {
			w.mask &= k
		} else {
			w.shift, w.mask = w.shift+uint(k), w.mask>>k
		}
		return w.operand(), true
	}
	scale, add, mask := uint64(1), uint64(0), ^uint64(0)
	switch op {
	case schema.Add:
		add = k
	case schema.Sub:
		add = -k
	case schema.Mul:
		scale = k
	case schema.BitAnd:
		mask = k
	default:
		return Operand{}, false
	}
	if scale == 1 && add == 0 && mask == ^uint64(0) {
		a.Loc = layout.Loc{}
		return a, true
	}
	if s := a.source(); s.kind != noSource && scale == 1 && (s.drop == 0 || add == 0) {
		s.add, s.drop = s.add+add, s.drop|^mask
		return s.operand(), true
	}
	return Operand{Num: func(p *layout.Packet) (uint64, layout.State) {
		x, state := read(p)
		return (x*scale + add) & mask, state
	}}, true
}

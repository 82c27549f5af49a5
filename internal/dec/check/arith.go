package check

import (
	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

func (s scope) arithmetic(op schema.Op, span diag.Span, a, b *schema.Expr) *schema.Expr {
	if sameUnit(op) {
		a, b = s.beside(span, a, b), s.beside(span, b, a)
	}
	e := s.node(op, resultType(op, a, b), span, a, b)
	if e.Type.Kind == schema.Invalid || a.Op != schema.Const || b.Op != schema.Const {
		return e
	}
	value, ok := schema.Apply(op, a.Num, b.Num, e.Type.Signed)
	if !ok {
		return e
	}
	folded := constant(e.Pos, value, e.Type.Signed)
	if e.Type.Kind == schema.Duration {
		folded.Type = durationType
	}
	return folded
}

// sameUnit reports whether both operands of an operation measure the same thing.
func sameUnit(op schema.Op) bool {
	return op == schema.Add || op == schema.Sub || op == schema.Mod || op == schema.Min || op == schema.Max
}

// resultType bounds a result's width, so that only what may exceed 63 bits is treated as unsigned 64-bit.
func resultType(op schema.Op, left, right *schema.Expr) schema.Type {
	a, b := left.Type, right.Type
	full := func(t schema.Type) bool { return !t.Signed && t.Bits == 64 }
	switch aTime, bTime := a.Kind == schema.Duration, b.Kind == schema.Duration; {
	case op == schema.Div && bTime:
		return signedType
	case a.Seconds || b.Seconds:
		return secondsType
	case aTime || bTime:
		return durationType
	case op == schema.Sub && (!full(a) || full(b)):
		return signedType
	case op == schema.BitAnd && a.Signed != b.Signed:
		return intType(max(unsignedBits(a), unsignedBits(b)))
	case (a.Signed || b.Signed) && !full(a) && !full(b):
		return signedType
	case a.Signed || b.Signed:
		return intType(64)
	}
	shift := int(min(right.Num, 64))
	switch {
	case op == schema.Add:
		return intType(max(a.Bits, b.Bits) + 1)
	case op == schema.Mul:
		return intType(a.Bits + b.Bits)
	case op == schema.Shl && right.Op == schema.Const:
		return intType(a.Bits + shift)
	case op == schema.Shl:
		return intType(a.Bits + 1<<min(b.Bits, 6) - 1)
	case op == schema.Shr && right.Op == schema.Const:
		return intType(a.Bits - shift)
	case op == schema.Shr, op == schema.Div:
		return intType(a.Bits)
	case op == schema.Mod, op == schema.BitAnd, op == schema.Min:
		t := intType(min(a.Bits, b.Bits))
		if op == schema.BitAnd {
			t.Enums = a.Enums
		}
		return t
	}
	return intType(max(a.Bits, b.Bits))
}

func unsignedBits(t schema.Type) int {
	if t.Signed {
		return 0
	}
	return t.Bits
}

package schema

// Apply computes an arithmetic operation in 64 bits. It fails only on division by zero.
func Apply(op Op, a, b uint64, signed bool) (result uint64, ok bool) {
	switch op {
	case Add:
		return a + b, true
	case Sub:
		return a - b, true
	case Mul:
		return a * b, true
	case Div, Mod:
		return divide(op, a, b, signed)
	case Shl:
		return a << b, true
	case Shr:
		if signed {
			return uint64(int64(a) >> b), true
		}
		return a >> b, true
	case BitAnd:
		return a & b, true
	case BitOr:
		return a | b, true
	case BitXor:
		return a ^ b, true
	}
	if Below(a, signed, b, signed) == (op == Min) {
		return a, true
	}
	return b, true
}

func divide(op Op, a, b uint64, signed bool) (uint64, bool) {
	switch {
	case b == 0:
		return 0, false
	case signed && op == Div:
		return uint64(int64(a) / int64(b)), true
	case signed:
		return uint64(int64(a) % int64(b)), true
	case op == Div:
		return a / b, true
	}
	return a % b, true
}

// Below reports whether a < b, each read with its own signedness.
func Below(a uint64, aSigned bool, b uint64, bSigned bool) bool {
	aNegative, bNegative := aSigned && int64(a) < 0, bSigned && int64(b) < 0
	if aNegative != bNegative {
		return aNegative
	}
	return a < b
}

// Limits returns the least and greatest value of a numeric type.
func (t Type) Limits() Range {
	high := ^uint64(0) >> (64 - t.Bits)
	if t.Signed {
		return Range{^(high >> 1), high >> 1}
	}
	return Range{0, high}
}

// Width returns the distance between a range's ends, which for a type's limits is the mask of its bits.
func (r Range) Width() uint64 { return r.High - r.Low }

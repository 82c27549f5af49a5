package expr

import (
	"bytes"
	"slices"
	"sort"

	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// comparison tests one value, or one pair. It leaves the loops over repeated fields to its caller.
func (c *compiler) comparison(e *schema.Expr, negate bool) Test {
	var room [2]Operand
	args := room[:0]
	for _, arg := range e.Args {
		args = append(args, c.value(arg))
		if args[len(args)-1].is(layout.Absent) {
			return FixedTest(False)
		}
	}
	if result, ok := lacks(args...); ok {
		return FixedTest(missing(result.State))
	}
	var test Test
	switch {
	case e.Op == schema.In:
		test = covered(inRanges(args[0], e.Ranges, negate), args[0], e.Ranges, negate)
	case e.Op == schema.Match:
		test = patternsCovered(matches(c.Watch(args[0].Bytes), e.Patterns, negate), args[0], e.Patterns, negate)
	case e.Op == schema.Contains:
		test = contains(c.Watch(args[0].Bytes), e)
	case e.Args[0].Type.Numeric():
		test = compared(compareNumbers(e, args[0], args[1], negate), e, args[0], args[1], negate)
	default:
		addresses := e.Args[0].Type.IsAddress() && e.Args[1].Type.IsAddress()
		return equalBytes(c.Watch(args[0].Bytes), c.Watch(args[1].Bytes), addresses, negate)
	}
	if e.Args[0].Type.Numeric() && args[0].Fixed && args[len(args)-1].Fixed {
		return FixedTest(test.Eval(nil))
	}
	return predictedTest(test, predictionOf(c.Binder))
}

func inRanges(o Operand, ranges []schema.Range, negate bool) Test {
	if o.test != nil && within(ranges, 0) != within(ranges, 1) {
		if within(ranges, 1) != negate {
			return *o.test
		}
		return Not(*o.test)
	}
	read := o.Num
	if len(ranges) != 1 {
		return Test{Eval: func(p *layout.Packet) Truth {
			value, state := read(p)
			if state != layout.Known {
				return missing(state)
			}
			return truthOf(within(ranges, value) != negate)
		}}
	}
	low, span, flip := ranges[0].Low, ranges[0].High-ranges[0].Low, truthOf(negate)
	if w := o.word; w.mask != 0 {
		return Test{Eval: func(p *layout.Packet) Truth { return truthOf(w.load(p)-low <= span) ^ flip }}
	}
	if o.extern != nil {
		slot := o.extern.Slot
		return Test{Eval: func(p *layout.Packet) Truth {
			if state := p.States[slot]; state != layout.Known {
				return missing(state)
			}
			return truthOf(p.Nums[slot]-low <= span) ^ flip
		}}
	}
	return Test{Eval: func(p *layout.Packet) Truth {
		value, state := read(p)
		if state != layout.Known {
			return missing(state)
		}
		return truthOf(value-low <= span) ^ flip
	}}
}

func within(ranges []schema.Range, value uint64) bool {
	const worthSearching = 8
	if len(ranges) > worthSearching {
		// Counting from the first range orders signed and unsigned values alike.
		origin := ranges[0].Low
		i := sort.Search(len(ranges)-1, func(i int) bool { return ranges[i].High-origin >= value-origin })
		ranges = ranges[i : i+1]
	}
	for _, r := range ranges {
		if value-r.Low <= r.High-r.Low {
			return true
		}
	}
	return false
}

func compareNumbers(e *schema.Expr, first, second Operand, negate bool) Test {
	op, aSigned, bSigned := e.Op, e.Args[0].Type.Signed, e.Args[1].Type.Signed
	left, right := first.Num, second.Num
	if w := first.word; w.mask != 0 && op == schema.Equal && !bSigned {
		if second.digest != nil {
			return checksumTest(w, *second.digest, negate)
		}
		return Test{Eval: func(p *layout.Packet) Truth {
			b, state := right(p)
			if state != layout.Known {
				return missing(state)
			}
			return truthOf((w.load(p) == b) != negate)
		}}
	}
	return Test{Eval: func(p *layout.Packet) Truth {
		a, aState := left(p)
		b, bState := right(p)
		switch {
		case aState != layout.Known || bState != layout.Known:
			return missing(both(aState, bState))
		case op == schema.Equal:
			return truthOf((a == b && (aSigned == bSigned || int64(a) >= 0)) != negate)
		case op == schema.Less:
			return truthOf(schema.Below(a, aSigned, b, bSigned))
		}
		return truthOf(!schema.Below(b, bSigned, a, aSigned))
	}}
}

// digest is a function of the bytes between two offsets.
type digest struct {
	fn    *schema.Func
	span  [2]word
	shape *layout.Shape
}

func (w word) start() layout.Offset { return layout.Offset{Slot: w.slot, Bytes: w.offset} }

// checksumTest compares a field with a digest, which the decoder does ahead from now on.
func checksumTest(stored word, d digest, negate bool) Test {
	bit := d.shape.AddCheck(layout.Check{
		Func: d.fn, From: d.span[0].start(), Upto: d.span[1].start(), Field: stored.start(), Shift: stored.shift, Mask: stored.mask,
	})
	if pr := d.shape.Prediction; pr != nil && bit != 0 && pr.Passed(bit) {
		return FixedTest(truthOf(!negate))
	}
	return Test{Check: bit * layout.Bit(!negate), Eval: func(p *layout.Packet) Truth {
		if p.Passed&bit != 0 {
			return truthOf(!negate)
		}
		data, _, state := span(p, uint64(int(p.Pos[d.span[0].slot])+d.span[0].offset), uint64(int(p.Pos[d.span[1].slot])+d.span[1].offset))
		if state != layout.Known {
			return missing(state)
		}
		return truthOf((stored.load(p) == p.Digest(d.fn, data)) != negate)
	}}
}

func matches(read BytesFunc, patterns []schema.Pattern, negate bool) Test {
	return Test{Eval: func(p *layout.Packet) Truth {
		data, count, state := read(p)
		if state != layout.Known {
			return missing(state)
		}
		if len(data) < count {
			return Unknown
		}
		for _, pattern := range patterns {
			if len(pattern.Bytes) == count && pattern.StartsLike(data) {
				return truthOf(!negate)
			}
		}
		return truthOf(negate)
	}}
}

func contains(read BytesFunc, e *schema.Expr) Test {
	return Test{Eval: func(p *layout.Packet) Truth {
		data, count, state := read(p)
		switch {
		case state != layout.Known:
			return missing(state)
		case e.Regexp != nil && e.Regexp.Match(data), e.Regexp == nil && search(data, e.Patterns[0]):
			return True
		case len(data) < count:
			return Unknown
		}
		return False
	}}
}

func search(data []byte, pattern schema.Pattern) bool {
	if pattern.Care == nil {
		return bytes.Contains(data, pattern.Bytes)
	}
	for n := len(pattern.Bytes); len(data) >= n; data = data[1:] {
		if pattern.StartsLike(data[:n]) {
			return true
		}
	}
	return false
}

var mappedPrefix = []byte{10: 0xff, 11: 0xff}

func equalBytes(left, right BytesFunc, addresses, negate bool) Test {
	return Test{Eval: func(p *layout.Packet) Truth {
		a, aCount, aState := left(p)
		b, bCount, bState := right(p)
		if state := both(aState, bState); state != layout.Known {
			return missing(state)
		}
		if len(a) < aCount || len(b) < bCount {
			return Unknown
		}
		if addresses && len(a) != len(b) {
			a, b = bytes.TrimPrefix(a, mappedPrefix), bytes.TrimPrefix(b, mappedPrefix)
		}
		return truthOf(slices.Equal(a, b) != negate)
	}}
}

package expr

import (
	"math/bits"

	"github.com/ibscript/ibscript/internal/dec/layout"
)

// These fold what a [layout.Prediction] foresees. Each gives back what it was given if the prediction is nil, or does not help.

func predictionOf(b Binder) *layout.Prediction {
	if bound, ok := b.(ShapeBinder); ok {
		return bound.Shape.Prediction
	}
	return nil
}

// steadyBits returns a wire field's value in the sample, and which of its bits were steady.
func (w word) steadyBits(pr *layout.Prediction) (value, steady uint64) {
	value, steady = pr.Wire(w.slot, w.offset)
	return value >> w.shift & w.mask, steady >> w.shift & w.mask
}

// predicted makes a constant of a number that is read in one step, if it was steady.
func predicted(o Operand, pr *layout.Prediction) Operand {
	if pr == nil || o.Fixed {
		return o
	}
	s := o.source()
	value, state, ok := uint64(0), layout.Known, false
	switch s.kind {
	case fromWire:
		var steady uint64
		value, steady = s.word.steadyBits(pr)
		ok = steady == s.word.mask
		if ok {
			pr.RelyOnWire(s.word.slot, s.word.offset, steady<<s.word.shift)
		}
	case fromPosition:
		var position int32
		position, ok = pr.Position(s.word.slot)
		value = uint64(position)
	case fromTracker:
		state, ok = pr.State(s.word.slot)
		if ok && state == layout.Known {
			value, ok = pr.Number(s.word.slot)
		}
	default:
	}
	if !ok {
		return o
	}
	fixed := lacking[state]
	if state == layout.Known {
		fixed = Constant((value + s.add) &^ s.drop)
	}
	fixed.Loc = o.Loc
	return fixed
}

// predictedState returns the state of a tracker's field, if it was steady.
func predictedState(o Operand, pr *layout.Prediction) (layout.State, bool) {
	if s := o.source(); pr != nil && s.kind == fromTracker {
		return pr.State(s.word.slot)
	}
	return layout.Absent, false
}

// predictedTest decides a comparison of a field that varied, if the field's steady bits are enough:
// an address that begins with 10 is neither zero nor a multicast one.
func predictedTest(t Test, pr *layout.Prediction) Test {
	switch {
	case pr == nil:
	case t.notFalse.ruleOut(pr):
		return FixedTest(False)
	case t.notTrue.ruleOut(pr):
		return FixedTest(True)
	}
	return t
}

// ruleOut relies on the bits that keep all the terms from hitting, if there are such.
func (c cover) ruleOut(pr *layout.Prediction) bool {
	deciding := make([]uint64, len(c))
	for i := range c {
		var ok bool
		deciding[i], ok = c[i].decidingBits(pr)
		if !ok {
			return false
		}
	}
	for i, mask := range deciding {
		if w := c[i].word; mask != 0 {
			pr.RelyOnWire(w.slot, w.offset, mask<<w.shift)
		}
	}
	return c != nil
}

// decidingBits returns the fewest leading steady bits of a wire field that put it outside the term's range.
func (t *term) decidingBits(pr *layout.Prediction) (mask uint64, ok bool) {
	if t.kind != fromWire || t.other.kind != noSource || !t.plain() {
		return 0, false
	}
	value, steady := t.word.steadyBits(pr)
	for {
		least := value & mask
		most := least | t.word.mask&^mask
		if least-t.low > t.span && t.low-least > most-least {
			return mask, true
		}
		if steady == mask {
			return 0, false
		}
		mask |= 1 << (bits.Len64(steady&^mask) - 1)
	}
}

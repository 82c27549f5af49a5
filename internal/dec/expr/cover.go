package expr

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// Most rules look for a value that almost no packet has. Calling a closure to
// learn so costs several times the comparison, so a test also describes, as
// data, the comparisons of which one must hit for it not to be false. A Screen
// runs those of many tests in one loop.

// maxTerms bounds a cover, beyond which calling the test is no slower.
const maxTerms = 12

// Guesses at the share of packets that meet a test.
const rare, even = 0.2, 0.6

// term hits when a number lies in a range, which may wrap; or, with another number, when the two compare in one of some ways.
type term struct {
	source
	low, span uint64
	other     source
	orders    [3]bool // below, equal, above
	signs     [2]bool
	share     float64 // of packets that it is guessed to hit
	lacking   [3]bool // whether it hits when a tracker's field is absent, or unknown
	tests     uint64
}

func (t *term) hits(p *layout.Packet) bool {
	a, state := t.read(p)
	if t.other.kind == noSource {
		return state == layout.Known && a-t.low <= t.span || t.lacking[state]
	}
	b, otherState := t.other.read(p)
	switch {
	case state != layout.Known || otherState != layout.Known:
		return t.lacking[both(state, otherState)]
	case schema.Below(a, t.signs[0], b, t.signs[1]):
		return t.orders[0]
	case schema.Below(b, t.signs[1], a, t.signs[0]):
		return t.orders[2]
	}
	return t.orders[1]
}

// cover is terms of which at least one hits in some case. Nil says nothing.
type cover []term

func (c cover) share() (sum float64) {
	for i := range c {
		sum += c[i].share
	}
	return sum
}

func union(a, b cover) cover {
	if a == nil || b == nil || len(a)+len(b) > maxTerms {
		return nil
	}
	return slices.Concat(a, b)
}

func narrower(a, b cover) cover {
	if a == nil || b != nil && b.share() < a.share() {
		return b
	}
	return a
}

// covered gives the test of whether an operand lies in some ranges its covers, if the operand is one load.
func covered(t Test, o Operand, ranges []schema.Range, negate bool) Test {
	base, values := term{source: o.source()}, float64(o.word.mask)+1
	if len(ranges) == 0 || len(ranges) > maxTerms || base.kind == noSource {
		return t
	}
	piece := func(low, high uint64) term {
		next := base
		next.low, next.span, next.share = low, high-low, (float64(high-low)+1)/values
		if o.word.mask == 0 {
			// What a tracker or a capture flags is mostly 0.
			next.share = rare
			if -low <= high-low {
				next.share = 1 - rare
			}
		}
		return next
	}
	var inside, outside cover
	left := 1.0
	for i, r := range ranges {
		inside = append(inside, piece(r.Low, r.High))
		gap := piece(r.High+1, ranges[(i+1)%len(ranges)].Low-1)
		gap.share, left = 0, left-inside[i].share
		outside = append(outside, gap)
	}
	// The gap that wraps is mostly beyond the field's width, so the gaps' share is what the ranges leave.
	outside[0].share = max(left, 0)
	if negate {
		inside, outside = outside, inside
	}
	inside[0].lacking = [3]bool{layout.Unknown: true}
	outside[0].lacking = [3]bool{layout.Absent: true, layout.Unknown: true}
	t.notFalse, t.notTrue = inside, outside
	return t
}

// compared gives the comparison of two numbers its covers, if neither needs a closure.
func compared(t Test, e *schema.Expr, a, b Operand, negate bool) Test {
	holds := term{source: a.source(), other: b.source(), signs: [2]bool{e.Args[0].Type.Signed, e.Args[1].Type.Signed}, share: even}
	if b.is(layout.Known) {
		holds.other = source{kind: fromNothing, add: b.Value}
	}
	if a.is(layout.Known) {
		holds.source = source{kind: fromNothing, add: a.Value}
	}
	if holds.kind == noSource || holds.other.kind == noSource {
		return t
	}
	holds.orders = [3]bool{true, e.Op != schema.Less, false}
	if e.Op == schema.Equal {
		holds.orders = [3]bool{negate, !negate, negate}
	}
	if ranges, ok := holds.asRanges(); ok {
		return covered(t, a, ranges, false)
	}
	fails := holds
	for i, hit := range holds.orders {
		fails.orders[i] = !hit
	}
	holds.lacking, fails.lacking = [3]bool{layout.Unknown: true}, [3]bool{layout.Absent: true, layout.Unknown: true}
	t.notFalse, t.notTrue = cover{holds}, cover{fails}
	return t
}

// asRanges restates the comparison of a length with a constant, which binding has made of an expression.
func (t *term) asRanges() ([]schema.Range, bool) {
	k := t.other.add
	if t.kind != fromPosition || !t.plain() || t.other.kind != fromNothing || int64(k) <= 0 || t.orders[2] || !t.orders[0] {
		return nil, false
	}
	return []schema.Range{{Low: 1 << 63, High: k - 1 + layout.Bit(t.orders[1])}}, true
}

// stateCovered gives a test of whether a tracker's field is there the cover for its not being false.
func stateCovered(t Test, o Operand, results [3]Truth) Test {
	if s := o.source(); s.kind == fromTracker {
		t.notFalse = cover{{source: s, span: ^uint64(0), share: even, lacking: [3]bool{layout.Unknown: results[layout.Unknown] != False}}}
	}
	return t
}

// Likely reports whether few values of its fields would keep the test from being true.
func (t Test) Likely() bool { return t.notTrue != nil && t.notTrue.share() < 0.25 }

// patternsCovered gives the match of a field of fixed size and place its cover: the first bytes of each pattern.
func patternsCovered(t Test, o Operand, patterns []schema.Pattern, negate bool) Test {
	if o.place == nil || len(patterns) > maxTerms {
		return t
	}
	var alike cover
	for _, pattern := range patterns {
		if len(pattern.Bytes) != o.size {
			continue
		}
		next := term{source: source{kind: fromWire, word: *o.place}}
		for i, b := range pattern.Bytes[:min(o.size, 8)] {
			care := byte(0xff)
			if pattern.Care != nil {
				care = pattern.Care[i]
			}
			next.word.mask |= uint64(care) << (56 - 8*i)
			next.low |= uint64(b) << (56 - 8*i)
		}
		if next.word.mask == 0 {
			return t
		}
		alike = append(alike, next)
	}
	switch {
	case alike == nil:
		return FixedTest(truthOf(negate))
	case negate:
		t.notTrue = alike
	default:
		t.notFalse = alike
	}
	return t
}

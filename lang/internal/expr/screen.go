package expr

import (
	"encoding/binary"
	"slices"

	"github.com/ibscript/ibscript/lang/internal/layout"
	"github.com/ibscript/ibscript/lang/internal/schema"
)

// Most rules look for a value that almost no packet has. Calling a closure to
// learn so costs several times the comparison, so a test also describes, as
// data, the comparisons of which one must hit for it not to be false. A Screen
// runs those of many tests in one loop.

// maxTerms bounds a cover, beyond which calling the test is no slower.
const maxTerms = 12

// term hits when a field lies in a range, which may wrap.
type term struct {
	word      word // or, with a zero mask, a tracker's slot
	low, span uint64
	share     float64 // of the field's values
	lacking   [3]bool // whether a tracker's field hits when it is absent, or unknown
	tests     uint64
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
	base, values := term{word: o.word}, float64(o.word.mask)+1
	switch {
	case len(ranges) == 0 || len(ranges) > maxTerms:
		return t
	case o.extern != nil:
		base.word, values = word{slot: o.extern.Slot}, float64(o.extern.Type.Limits().Width())+1
	case o.word.mask == 0:
		return t
	}
	piece := func(low, high uint64) term {
		next := base
		next.low, next.span, next.share = low, high-low, (float64(high-low)+1)/values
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
	if outside[0].share = left; negate {
		inside, outside = outside, inside
	}
	inside[0].lacking = [3]bool{layout.Unknown: true}
	outside[0].lacking = [3]bool{layout.Absent: true, layout.Unknown: true}
	t.notFalse, t.notTrue = inside, outside
	return t
}

// Likely reports whether few values of its fields would keep the test from being true.
func (t Test) Likely() bool { return t.notTrue != nil && t.notTrue.share() < 0.25 }

// ScreenSize is how many tests a screen holds.
const ScreenSize = 64

// Screen tells cheaply which of several tests, all bound to one shape, are certainly false.
type Screen struct {
	words, slots []term
	unscreened   uint64
	count        int
}

// Add adds a test, whose bit is the next from the least significant.
func (s *Screen) Add(t Test) {
	bit := uint64(1) << s.count
	if s.count++; t.notFalse == nil {
		s.unscreened |= bit
	}
	for _, next := range t.notFalse {
		list := &s.words
		if next.word.mask == 0 {
			list = &s.slots
		}
		next.share = 0
		same := slices.IndexFunc(*list, func(old term) bool {
			old.tests = 0
			return old == next
		})
		if same < 0 {
			same, *list = len(*list), append(*list, next)
		}
		(*list)[same].tests |= bit
	}
}

// Open returns the bits of the tests that may not be false.
func (s *Screen) Open(p *layout.Packet) uint64 {
	open, data, pos := s.unscreened, p.Data, p.Pos
	for i := range s.words {
		t := &s.words[i]
		at := int(pos[t.word.slot]) + t.word.offset
		if binary.BigEndian.Uint64(data[at:at+8])>>(t.word.shift&63)&t.word.mask-t.low <= t.span {
			open |= t.tests
		}
	}
	for i := range s.slots {
		t := &s.slots[i]
		if state := p.States[t.word.slot]; state == layout.Known && p.Nums[t.word.slot]-t.low <= t.span || t.lacking[state] {
			open |= t.tests
		}
	}
	return open
}

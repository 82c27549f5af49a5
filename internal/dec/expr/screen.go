package expr

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec/layout"
)

// ScreenSize is how many tests a screen holds.
const ScreenSize = 64

const signBit = 1 << 63

// Screen tells cheaply which of several tests, all bound to one shape, are certainly false.
// A run has a screen for each shape, so their size decides how much of them stays in the cache.
type Screen struct {
	unscreened uint64
	flagged    uint64 // tests that only a frame with errors or damage can meet
	// fields holds the terms on one number: those from the wire, then lengths, then those from trackers.
	fields              []fieldTerm
	lengths, trackersAt int32
	pairs               []pairTerm
	others              []term
	count               int
}

// fieldTerm hits when a number lies in a range.
type fieldTerm struct {
	number
	low, span uint64
	tests     uint64
	lacking   uint8 // a bit for each state that hits
}

// pairTerm hits when two numbers compare in one of some ways.
type pairTerm struct {
	a, b            number
	bias            uint64 // flips the sign bits, if the numbers are signed
	tests           uint64
	orders, lacking uint8 // a bit for each order, and for each state, that hits
}

// number is a source, packed.
type number struct {
	mask              uint64
	slot, offset, add int16
	shift             uint8
	kind              sourceKind
}

func (s *source) packed() (n number, ok bool) {
	n = number{mask: ^s.drop, slot: int16(s.word.slot), offset: int16(s.word.offset), add: int16(s.add), kind: s.kind}
	fits := int(n.slot) == s.word.slot && int(n.offset) == s.word.offset && uint64(n.add) == s.add
	if s.kind == fromWire {
		n.mask, n.shift = s.word.mask, uint8(s.word.shift)
		return n, fits && s.drop == 0
	}
	return n, fits && (s.kind == fromPosition || s.kind == fromTracker)
}

// small reports whether it never has its top bit.
func (n *number) small() bool { return n.mask < signBit/2 && n.add >= 0 }

func (n *number) onWire(p *layout.Packet) uint64 {
	return eightBytes(p, int(n.slot), int(n.offset))>>(n.shift&63)&n.mask + uint64(n.add)
}

func (n *number) length(p *layout.Packet) uint64 {
	return (uint64(p.Pos[n.slot]) + uint64(n.add)) & n.mask
}

func (n *number) tracked(p *layout.Packet) (uint64, layout.State) {
	return (p.Nums[n.slot] + uint64(n.add)) & n.mask, p.States[n.slot]
}

func (n *number) read(p *layout.Packet) (uint64, layout.State) {
	switch n.kind {
	case fromWire:
		return n.onWire(p), layout.Known
	case fromPosition:
		return n.length(p), layout.Known
	default:
		return n.tracked(p)
	}
}

func (t *pairTerm) hits(p *layout.Packet) bool {
	a, aState := t.a.read(p)
	b, bState := t.b.read(p)
	if aState != layout.Known || bState != layout.Known {
		return t.lacking>>both(aState, bState)&1 != 0
	}
	a, b = a^t.bias, b^t.bias
	return t.orders>>(layout.Bit(a >= b)+layout.Bit(a > b))&1 != 0
}

// Add adds a test, whose bit is the next from the least significant.
func (s *Screen) Add(t Test) {
	bit := uint64(1) << s.count
	s.count++
	if t.notFalse == nil {
		s.unscreened |= bit
	}
	for _, next := range t.notFalse {
		next.share = 0
		alone := next.other.kind == noSource
		if field, ok := next.asField(); ok && alone {
			s.field(next.kind, field).tests |= bit
		} else if pair, ok := next.asPair(); ok {
			s.pair(pair).tests |= bit
		} else if alone && (next.kind == fromErrors || next.kind == fromDamage) && !next.hits(&layout.Packet{}) {
			s.flagged |= bit
		} else if i := slices.IndexFunc(s.others, func(old term) bool { old.tests = 0; return old == next }); i >= 0 {
			s.others[i].tests |= bit
		} else {
			next.tests = bit
			s.others = append(s.others, next)
		}
	}
}

func bitsOf(hits [3]bool) (bits uint8) {
	for i, hit := range hits {
		bits |= uint8(layout.Bit(hit)) << i
	}
	return bits
}

func (t *term) asField() (fieldTerm, bool) {
	n, ok := t.packed()
	return fieldTerm{number: n, low: t.low, span: t.span, lacking: bitsOf(t.lacking)}, ok
}

func (t *term) asPair() (pairTerm, bool) {
	a, aPacks := t.packed()
	b, bPacks := t.other.packed()
	pair := pairTerm{a: a, b: b, orders: bitsOf(t.orders), lacking: bitsOf(t.lacking)}
	// An unsigned number that cannot have its top bit may be taken as signed.
	if t.signs[0] || t.signs[1] {
		pair.bias = signBit
	}
	return pair, aPacks && bPacks && (t.signs[0] == t.signs[1] || !t.signs[0] && a.small() || !t.signs[1] && b.small())
}

func (s *Screen) pair(t pairTerm) *pairTerm {
	i := slices.IndexFunc(s.pairs, func(old pairTerm) bool { old.tests = 0; return old == t })
	if i < 0 {
		i, s.pairs = len(s.pairs), append(s.pairs, t)
	}
	return &s.pairs[i]
}

// field returns the screen's copy of a term, which it adds if need be.
func (s *Screen) field(kind sourceKind, f fieldTerm) *fieldTerm {
	from, end := int32(0), s.lengths
	switch kind {
	case fromPosition:
		from, end = s.lengths, s.trackersAt
	case fromTracker:
		from, end = s.trackersAt, int32(len(s.fields))
	default:
	}
	if i := slices.IndexFunc(s.fields[from:end], func(old fieldTerm) bool { old.tests = 0; return old == f }); i >= 0 {
		return &s.fields[int(from)+i]
	}
	s.fields = slices.Insert(s.fields, int(end), f)
	s.lengths += int32(layout.Bit(kind == fromWire))
	s.trackersAt += int32(layout.Bit(kind != fromTracker))
	return &s.fields[end]
}

// Open returns the bits of the tests that may not be false.
func (s *Screen) Open(p *layout.Packet) uint64 {
	open := s.unscreened
	if s.flagged != 0 && int(p.Frame.Errors)|len(p.Frame.Damage) != 0 {
		open |= s.flagged
	}
	words, lengths, tracked := s.fields[:s.lengths], s.fields[s.lengths:s.trackersAt], s.fields[s.trackersAt:]
	for i := range words {
		if t := &words[i]; t.onWire(p)-t.low <= t.span {
			open |= t.tests
		}
	}
	for i := range lengths {
		if t := &lengths[i]; t.length(p)-t.low <= t.span {
			open |= t.tests
		}
	}
	for i := range tracked {
		t := &tracked[i]
		if value, state := t.tracked(p); layout.Bit(state == layout.Known)&layout.Bit(value-t.low <= t.span)|uint64(t.lacking>>(state&3)&1) != 0 {
			open |= t.tests
		}
	}
	for i := range s.pairs {
		if t := &s.pairs[i]; t.hits(p) {
			open |= t.tests
		}
	}
	for i := range s.others {
		if t := &s.others[i]; t.hits(p) {
			open |= t.tests
		}
	}
	return open
}

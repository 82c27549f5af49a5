package expr

import (
	"math/bits"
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
	// These terms read only what the decoder found.
	words, lengths []fieldTerm
	framePairs     []pairTerm
	// These also read what trackers supply, or what the capture says of the frame.
	tracked []fieldTerm
	pairs   []pairTerm // of which b is a tracker's
	others  []term
	count   int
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
	wary            uint64 // the sign bit, if just one is signed: then the term hits when either has it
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

func (n *number) onWire(p Words) uint64 {
	return p.eightBytes(int(n.slot), int(n.offset))>>(n.shift&63)&n.mask + uint64(n.add)
}

func (n *number) length(p Words) uint64 {
	return (uint64(p.position(int(n.slot))) + uint64(n.add)) & n.mask
}

func (n *number) tracked(p *layout.Packet) (uint64, layout.State) {
	return (p.Nums[n.slot] + uint64(n.add)) & n.mask, p.States[n.slot]
}

func (t *pairTerm) compares(a, b uint64) bool {
	order := layout.Bit(a^t.bias >= b^t.bias) + layout.Bit(a^t.bias > b^t.bias)
	return uint64(t.orders>>(order&3)&1)|(a|b)&t.wary != 0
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
			s.addField(field, bit)
		} else if pair, ok := next.asPair(); ok {
			s.addPair(pair, bit)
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
	if t.signs[0] != t.signs[1] {
		pair.wary = signBit
	} else if t.signs[0] {
		pair.bias = signBit
	}
	return pair, aPacks && bPacks
}

func (s *Screen) addPair(t pairTerm, test uint64) {
	if t.a.kind == fromTracker && t.b.kind != fromTracker {
		t.a, t.b, t.orders = t.b, t.a, bits.Reverse8(t.orders)>>5
	}
	list := &s.framePairs
	if t.b.kind == fromTracker {
		list = &s.pairs
	}
	i := slices.IndexFunc(*list, func(old pairTerm) bool { old.tests = 0; return old == t })
	if i < 0 {
		i, *list = len(*list), append(*list, t)
	}
	(*list)[i].tests |= test
}

func (s *Screen) addField(t fieldTerm, test uint64) {
	list := &s.words
	switch t.kind {
	case fromPosition:
		list = &s.lengths
	case fromTracker:
		list = &s.tracked
	default:
	}
	i := slices.IndexFunc(*list, func(old fieldTerm) bool { old.tests = 0; return old == t })
	if i < 0 {
		i, *list = len(*list), append(*list, t)
	}
	(*list)[i].tests |= test
}

// Open returns the bits of the tests that may not be false.
func (s *Screen) Open(p *layout.Packet) uint64 { return s.OpenByFrame(p) | s.OpenByRest(p) }

// OpenByFrame is the part of [Screen.Open] that depends only on what the decoder found. Any goroutine may call it.
func (s *Screen) OpenByFrame(p *layout.Packet) (open uint64) {
	frame := WordsOf(p)
	for i := range s.words {
		if t := &s.words[i]; t.onWire(frame)-t.low <= t.span {
			open |= t.tests
		}
	}
	for i := range s.lengths {
		if t := &s.lengths[i]; t.length(frame)-t.low <= t.span {
			open |= t.tests
		}
	}
	for i := range s.framePairs {
		t := &s.framePairs[i]
		a, b := t.a.length(frame), t.b.length(frame)
		if t.a.kind == fromWire {
			a = t.a.onWire(frame)
		}
		if t.b.kind == fromWire {
			b = t.b.onWire(frame)
		}
		if t.compares(a, b) {
			open |= t.tests
		}
	}
	return open
}

// OpenByRest is the other part.
func (s *Screen) OpenByRest(p *layout.Packet) uint64 {
	open := s.unscreened
	if s.flagged != 0 && int(p.Frame.Errors)|len(p.Frame.Damage) != 0 {
		open |= s.flagged
	}
	for i := range s.tracked {
		t := &s.tracked[i]
		if value, state := t.tracked(p); layout.Bit(state == layout.Known)&layout.Bit(value-t.low <= t.span)|uint64(t.lacking>>(state&3)&1) != 0 {
			open |= t.tests
		}
	}
	for i := range s.pairs {
		t := &s.pairs[i]
		a, aState := uint64(0), layout.Known
		switch t.a.kind {
		case fromTracker:
			a, aState = t.a.tracked(p)
		case fromWire:
			a = t.a.onWire(WordsOf(p))
		default:
			a = t.a.length(WordsOf(p))
		}
		b, bState := t.b.tracked(p)
		if state := both(aState, bState); state == layout.Known && t.compares(a, b) || t.lacking>>(state&3)&1 != 0 {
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

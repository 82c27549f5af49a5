package expr

import (
	"encoding/binary"
	"slices"

	"github.com/ibscript/ibscript/lang/internal/layout"
)

// ScreenSize is how many tests a screen holds.
const ScreenSize = 64

// Screen tells cheaply which of several tests, all bound to one shape, are certainly false.
// A run has a screen for each shape, so their size decides how much of them stays in the cache.
type Screen struct {
	unscreened uint64
	flagged    uint64 // tests that only a frame with errors or damage can meet
	// fields holds the terms on one number: those from the wire, then lengths, then those from trackers.
	fields              []fieldTerm
	lengths, trackersAt int32
	others              []term
	count               int
}

// fieldTerm hits when (number + add) & mask lies in a range.
type fieldTerm struct {
	mask, low, span uint64
	tests           uint64
	slot            int32
	add             int16 // for a number from the wire, its offset
	shift           uint8
	lacking         uint8 // a bit for each state that hits
}

// Add adds a test, whose bit is the next from the least significant.
func (s *Screen) Add(t Test) {
	bit := uint64(1) << s.count
	if s.count++; t.notFalse == nil {
		s.unscreened |= bit
	}
	for _, next := range t.notFalse {
		next.share = 0
		alone := next.other.kind == noSource
		if field, ok := next.asField(); ok && alone {
			s.field(next.kind, field).tests |= bit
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

func (t *term) asField() (f fieldTerm, ok bool) {
	f = fieldTerm{mask: ^t.drop, low: t.low, span: t.span, slot: int32(t.word.slot), add: int16(t.add)}
	for state, hits := range t.lacking {
		f.lacking |= uint8(layout.Bit(hits)) << state
	}
	if t.kind == fromWire {
		f.mask, f.add, f.shift = t.word.mask, int16(t.word.offset), uint8(t.word.shift)
		return f, t.plain() && int(f.add) == t.word.offset
	}
	return f, (t.kind == fromPosition || t.kind == fromTracker) && uint64(f.add) == t.add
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
	open, data, pos := s.unscreened, p.Data, p.Pos
	if s.flagged != 0 && int(p.Frame.Errors)|len(p.Frame.Damage) != 0 {
		open |= s.flagged
	}
	words, lengths, tracked := s.fields[:s.lengths], s.fields[s.lengths:s.trackersAt], s.fields[s.trackersAt:]
	for i := range words {
		t := &words[i]
		at := int(pos[t.slot]) + int(t.add)
		if binary.BigEndian.Uint64(data[at:at+8])>>(t.shift&63)&t.mask-t.low <= t.span {
			open |= t.tests
		}
	}
	for i := range lengths {
		if t := &lengths[i]; (uint64(pos[t.slot])+uint64(t.add))&t.mask-t.low <= t.span {
			open |= t.tests
		}
	}
	for i := range tracked {
		t := &tracked[i]
		if state := p.States[t.slot]; state == layout.Known && (p.Nums[t.slot]+uint64(t.add))&t.mask-t.low <= t.span || t.lacking>>state&1 != 0 {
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

package expr

import (
	"encoding/binary"
	"math/bits"

	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

type sourceKind uint8

const (
	noSource     sourceKind = iota
	fromNothing             // a constant, in add
	fromWire                // a word
	fromTracker             // word.slot of Packet.Nums
	fromPosition            // word.slot of Packet.Pos
	fromErrors              // frame.errors
	fromDamage              // whether the record is bad
)

// source describes a number that can be read without calling a closure: (what it names + add) &^ drop.
type source struct {
	kind      sourceKind
	word      word
	add, drop uint64
}

func (s *source) plain() bool { return s.add == 0 && s.drop == 0 }

func (s *source) read(p *layout.Packet) (value uint64, state layout.State) {
	state = layout.Known
	switch s.kind {
	case fromWire:
		value = s.word.load(p)
	case fromTracker:
		value, state = p.Nums[s.word.slot], p.States[s.word.slot]
	case fromPosition:
		value = uint64(p.Pos[s.word.slot])
	case fromErrors:
		value = uint64(p.Frame.Errors)
	case fromDamage:
		value = layout.Bit(p.Frame.Damage != "")
	case noSource, fromNothing:
	}
	return (value + s.add) &^ s.drop, state
}

func (o *Operand) source() source {
	switch {
	case o.word.mask != 0:
		return source{kind: fromWire, word: o.word}
	case o.extern != nil:
		return source{kind: fromTracker, word: word{slot: o.extern.Slot}}
	}
	return o.derived
}

func position(slot int32) source { return source{kind: fromPosition, word: word{slot: int(slot)}} }

// operand reads the source.
func (s source) operand() Operand { return Operand{derived: s, Num: s.read} }

// Word is a number that every packet of a shape holds in one place, or has as a constant. The zero Word reads 0.
type Word struct {
	slot, offset int16
	left, keep   uint8 // bits to skip, and to take
	constant     uint16
}

func wordAt(w word) (Word, bool) {
	width := bits.Len64(w.mask)
	packed := Word{slot: int16(w.slot), offset: int16(w.offset), left: uint8(64 - int(w.shift) - width), keep: uint8(width)}
	return packed, w.mask != 0 && w.mask&(w.mask+1) == 0 && int(packed.slot) == w.slot && int(packed.offset) == w.offset
}

// Load reads the number, and is small enough to be inlined.
func (w *Word) Load(p *layout.Packet) uint64 {
	at := int(p.Pos[w.slot]) + int(w.offset)
	return binary.BigEndian.Uint64(p.Data[at:at+8])<<(w.left&63)>>(64-w.keep) | uint64(w.constant)
}

// Word returns the value as a Word. It reports false if it is anything else, or absent or unknown.
func (r *Reader) Word() (Word, bool) {
	if r.Fixed {
		return Word{constant: uint16(r.Value)}, r.State == layout.Known && r.typ.Numeric() && r.Value <= 0xffff
	}
	return wordAt(r.word)
}

// Address returns the high and low 64 bits of an IP address or a GID. An IPv4 address has the zero Word as its high part.
func (r *Reader) Address() (high, low Word, ok bool) {
	at := r.place
	switch {
	case at == nil:
	case r.typ.Bits == 32:
		low, ok = wordAt(word{at.slot, at.offset, 32, 1<<32 - 1})
	case r.typ.Bits == 128:
		high, _ = wordAt(word{at.slot, at.offset, 0, 1<<64 - 1})
		low, ok = wordAt(word{at.slot, at.offset + 8, 0, 1<<64 - 1})
	}
	return high, low, ok
}

// Test returns the test of whether a boolean value is true.
func (r *Reader) Test() Test {
	if r.test != nil {
		return *r.test
	}
	return inRanges(r.Operand, []schema.Range{{Low: 1, High: 1}}, false)
}

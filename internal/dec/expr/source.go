package expr

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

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
	mask         uint64
	slot, offset int16
	constant     uint16
	shift        uint8
}

func wordAt(w word) (Word, bool) {
	packed := Word{mask: w.mask, slot: int16(w.slot), offset: int16(w.offset), shift: uint8(w.shift)}
	return packed, w.mask != 0 && int(packed.slot) == w.slot && int(packed.offset) == w.offset
}

// Words is a packet's data and offsets, in a form that stays in registers while many words are read.
type Words struct{ data, pos unsafe.Pointer }

// WordsOf returns those of a packet.
func WordsOf(p *layout.Packet) Words {
	return Words{unsafe.Pointer(unsafe.SliceData(p.Data)), unsafe.Pointer(unsafe.SliceData(p.Pos))}
}

// In reads the number from a packet of the word's shape, and is small enough to be inlined.
func (w *Word) In(p Words) uint64 {
	return p.eightBytes(int(w.slot), int(w.offset))>>(w.shift&63)&w.mask | uint64(w.constant)
}

// Before returns the word of the same width that ends where this one begins. The caller must know that the packet has those bytes.
func (w Word) Before() Word {
	w.offset -= int16(bits.Len64(w.mask) / 8)
	return w
}

// eightBytes needs no bounds checks: the packet's shape holds the field, and [layout.Slack] follows the data.
func (p Words) eightBytes(slot, offset int) uint64 {
	return binary.BigEndian.Uint64((*[8]byte)(unsafe.Add(p.data, int(p.position(slot))+offset))[:])
}

func (p Words) position(slot int) int32 { return *(*int32)(unsafe.Add(p.pos, 4*slot)) }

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

// CountSlot returns the slot of [layout.Packet.Pos] that has a byte string's declared length. It reports false if that must be computed.
func (r *Reader) CountSlot() (int, bool) {
	return r.count.word.slot, r.count.kind == fromPosition && r.count.plain() && !r.Repeated
}

// Test returns the test of whether a boolean value is true.
func (r *Reader) Test() Test {
	if r.test != nil {
		return *r.test
	}
	return inRanges(r.Operand, []schema.Range{{Low: 1, High: 1}}, false)
}

package expr

import (
	"github.com/ibscript/ibscript/lang/internal/layout"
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
	switch state = layout.Known; s.kind {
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
	word     word
	constant uint64
}

// Load reads the number, and is small enough to be inlined.
func (w *Word) Load(p *layout.Packet) uint64 { return w.word.load(p) | w.constant }

// Word returns the value as a Word. It reports false if it is anything else, or absent or unknown.
func (r *Reader) Word() (Word, bool) {
	if r.Fixed {
		return Word{constant: r.Value}, r.State == layout.Known && r.typ.Numeric()
	}
	return Word{word: r.word}, r.word.mask != 0
}

// Address returns the high and low 64 bits of an IP address or a GID, with IPv4 mapped into IPv6.
func (r *Reader) Address() (high, low Word, ok bool) {
	at := r.place
	switch {
	case at == nil:
	case r.typ.Bits == 32:
		return high, Word{word{at.slot, at.offset, 32, 1<<32 - 1}, 0xffff << 32}, true
	case r.typ.Bits == 128:
		return Word{word: word{at.slot, at.offset, 0, 1<<64 - 1}}, Word{word: word{at.slot, at.offset + 8, 0, 1<<64 - 1}}, true
	}
	return high, low, false
}

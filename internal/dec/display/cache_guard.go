package display

import (
	"bytes"
	"encoding/binary"

	"github.com/ibscript/ibscript/internal/dec/expr"
	"github.com/ibscript/ibscript/internal/dec/layout"
	"github.com/ibscript/ibscript/internal/dec/schema"
)

// guard is what some text was made from. While it holds, the text is the same.
type guard struct {
	words     []seenWord
	numbers   []seenNumber
	tests     []seenTest
	strings   []seenString
	positions []seenPosition
}

// seenWord is bits of the eight bytes at an offset from a slot. Neighbouring fields share one.
type seenWord struct {
	slot, offset int32
	mask, bits   uint64
}

type seenNumber struct {
	read  expr.NumFunc
	value uint64
	state layout.State
}

type seenTest struct {
	eval   func(*layout.Packet) expr.Truth
	result expr.Truth
}

type seenString struct {
	read  expr.BytesFunc
	data  []byte
	count int
	state layout.State
}

type seenPosition struct{ slot, value int32 }

func (w *seenWord) load(p *layout.Packet) uint64 {
	at := int(p.Pos[w.slot]) + int(w.offset)
	return binary.BigEndian.Uint64(p.Data[at:at+8]) & w.mask
}

func (g *guard) holds(p *layout.Packet) bool {
	for i := range g.words {
		if w := &g.words[i]; w.load(p) != w.bits {
			return false
		}
	}
	for _, seen := range g.numbers {
		if n, state := seen.read(p); state != seen.state || state == layout.Known && n != seen.value {
			return false
		}
	}
	for _, seen := range g.tests {
		if seen.eval(p) != seen.result {
			return false
		}
	}
	for i := range g.strings {
		seen := &g.strings[i]
		data, count, state := seen.read(p)
		if state != seen.state || state == layout.Known && (count != seen.count || !bytes.Equal(data, seen.data)) {
			return false
		}
	}
	for _, seen := range g.positions {
		if p.Pos[seen.slot] != seen.value {
			return false
		}
	}
	return true
}

// watchRules watches the conditions of a style's rules.
func (g *guard) watchRules(s *style, p *layout.Packet) {
	for _, choice := range [...]Choice{s.label, s.format, s.unit, s.color, s.visibility, s.folding} {
		for _, rule := range choice {
			if !rule.when.Fixed {
				g.tests = append(g.tests, seenTest{rule.when.Eval, rule.when.Eval(p)})
			}
		}
	}
}

// watchRange watches where a field lies.
func (g *guard) watchRange(f *field, p *layout.Packet) {
	if f.slot == layout.None {
		return
	}
	if n := len(g.positions); n == 0 || g.positions[n-1].slot != f.slot {
		g.positions = append(g.positions, seenPosition{f.slot, p.Pos[f.slot]})
	}
	if f.def.Step.Kind != schema.Run {
		g.positions = append(g.positions, seenPosition{f.slot + 2, p.Pos[f.slot+2]})
	}
}

// watchValue watches a field's value, and reports whether it can.
func (g *guard) watchValue(f *field, p *layout.Packet) bool {
	slot, def := f.slot, f.def
	onWire := slot != layout.None && f.captured
	switch {
	case f.number != nil && f.reader.Fixed:
	case onWire && def.Step.Kind == schema.Run && !def.Type.Little:
		g.watchBits(slot, f.offset, f.offset+def.Type.Bits, p)
	case f.number != nil:
		n, state := f.number(p)
		g.numbers = append(g.numbers, seenNumber{f.number, n, state})
	case onWire:
		g.watchString(func(p *layout.Packet) ([]byte, int, layout.State) {
			data, count := layout.Bytes(p.Data, p.Pos, slot, def)
			return data, count, layout.Known
		}, p)
	case f.reader.Repeated:
		return false
	default:
		g.watchString(f.reader.Bytes, p)
	}
	return true
}

func (g *guard) watchString(read expr.BytesFunc, p *layout.Packet) {
	data, count, state := read(p)
	g.strings = append(g.strings, seenString{read, bytes.Clone(data), count, state})
}

func (g *guard) watchBits(slot int32, bit, end int, p *layout.Packet) {
	for bit < end {
		if n := len(g.words); n == 0 || g.words[n-1].slot != slot || uint(bit-8*int(g.words[n-1].offset)) >= 64 {
			g.words = append(g.words, seenWord{slot: slot, offset: int32(bit / 8)})
		}
		w := &g.words[len(g.words)-1]
		skip := bit - 8*int(w.offset)
		take := min(end-bit, 64-skip)
		w.mask |= ^uint64(0) << (64 - take) >> skip
		w.bits, bit = w.load(p), bit+take
	}
}

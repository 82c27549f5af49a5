package match

import (
	"bytes"
	"encoding/binary"

	"github.com/ibscript/ibscript/internal/dec"
)

// key is the values of a step's "per" expressions: in one word where they fit, else spelt out.
type key struct {
	word  uint64
	spelt []byte // borrowed from the reader
}

type keyReader struct {
	getters   []*dec.Getter
	numeric   []bool
	buffer    []byte
	oneNumber bool
}

func newKeyReader(per []*dec.Expr) (r keyReader) {
	for _, e := range per {
		r.getters, r.numeric = append(r.getters, e.Getter()), append(r.numeric, e.Type().Numeric())
	}
	r.oneNumber = len(per) == 1 && per[0].Type().Numeric()
	return r
}

func (r *keyReader) keyed() bool { return r.getters != nil }

var mappedIPv4 = []byte{10: 0xff, 11: 0xff}

// read packs a key. [key.store] and [restorer.getKey] must agree with it.
func (r *keyReader) read(p *dec.Packet) (key, dec.State) {
	if r.oneNumber {
		word, state := r.getters[0].For(p.Shape).Num(p)
		return key{word: word}, state
	}
	var word uint64
	fits, state := true, dec.Known
	width := 64 / max(len(r.getters), 1)
	r.buffer = r.buffer[:0]
	for _, getter := range r.getters {
		value := getter.First(p)
		switch {
		case value.State == dec.Absent:
			return key{}, dec.Absent
		case value.State != dec.Known:
			state = value.State
			continue
		case value.Type.Numeric():
			r.buffer = binary.LittleEndian.AppendUint64(r.buffer, value.Num)
		default:
			data := value.Bytes
			if value.Type.IsAddress() && len(data) == 16 {
				data = bytes.TrimPrefix(data, mappedIPv4)
			}
			r.buffer = append(binary.AppendUvarint(r.buffer, uint64(len(data))), data...)
			fits = fits && len(data) == 4
			if fits {
				value.Num = uint64(binary.BigEndian.Uint32(data))
			}
		}
		fits, word = fits && value.Num>>width == 0, word<<width|value.Num
	}
	if fits {
		return key{word: word}, state
	}
	return key{spelt: r.buffer}, state
}

// keyOf reads a step's key from the event at hand.
func (w *Watcher) keyOf(s *step) (key, dec.State) {
	if !s.key.keyed() {
		return key{}, dec.Known
	}
	k, state := s.key.read(w.packet)
	w.blind = w.blind || state == dec.UnknownValue
	return k, state
}

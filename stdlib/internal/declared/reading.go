package declared

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/transport"
)

// reading is what a message says, by the clauses of its protocol.
type reading struct {
	*transport.Message
	known, unknown slotSet
	values         [slotCount]uint64
	offers         []offer
	immediates     []immediate
	cut            [bufferCount]bool // the capture or the message lacks some of the buffer's descriptors

	deadline int64 // for what it depends on to be recorded
	cost     int
}

// offer is a piece of one of a request's buffers.
type offer struct {
	descriptor
	buffer bufferID
}

// immediate is data that travels in a message, from start, and lies in a buffer at offset.
type immediate struct {
	buffer                bufferID
	start, length, offset uint64
}

func (r *reading) reset(m *transport.Message) {
	r.Message, r.known, r.unknown, r.cut = m, 0, 0, [bufferCount]bool{}
	r.offers, r.immediates = r.offers[:0], r.immediates[:0]
}

const (
	requestSlots slotSet = 1<<isCommand | 1<<isManagement | 1<<isControl
	roleSlots            = requestSlots | 1<<isResponse | 1<<isPart
)

func (r *reading) isRequest() bool  { return r.known&requestSlots != 0 }
func (r *reading) isResponse() bool { return r.known.has(isResponse) && !r.isRequest() }

// illegible reports whether the message may be part of a transaction, and does not show which.
func (r *reading) illegible() bool {
	if r.known&roleSlots == 0 {
		return r.known.has(unreadable) || r.unknown&roleSlots != 0
	}
	return r.known.has(unreadable) || !r.known.has(key)
}

func (r *reading) kind() kind {
	switch {
	case r.known.has(isManagement):
		return management
	case r.known.has(isControl):
		return control
	}
	return command
}

// get returns a number, which is 0 if the message does not give it.
func (r *reading) get(at slot) uint64 {
	if r.known.has(at) {
		return r.values[at]
	}
	return 0
}

func (r *reading) takeFirst(b *bound, p *dec.Packet, holds dec.Truth) {
	if len(b.values) == 0 {
		if holds == dec.True {
			r.known.add(b.slot)
		} else {
			r.unknown.add(b.slot)
		}
		return
	}
	if (r.known | r.unknown).has(b.slot) {
		return
	}
	switch value, state := b.number(0, p, holds); state {
	case dec.Known:
		r.values[b.slot] = value
		r.known.add(b.slot)
	case dec.UnknownValue:
		r.unknown.add(b.slot)
	}
}

func (r *reading) takeSum(b *bound, p *dec.Packet, holds dec.Truth) {
	for _, value := range b.values[0].All(p) {
		if value.State != dec.Known || holds != dec.True {
			r.unknown.add(b.slot)
			continue
		}
		r.values[b.slot] = r.get(b.slot) + value.Num
		r.known.add(b.slot)
	}
}

func (r *reading) listPieces(b *bound, p *dec.Packet, holds dec.Truth) {
	addresses, keys, lengths := b.values[0].All(p), b.values[1].All(p), b.values[2].All(p)
	whole := min(len(addresses), len(keys), len(lengths))
	if malformed(p.Shape) || holds != dec.True && whole > 0 {
		r.cut[b.buffer] = true
	}
	for i := 0; i < whole && holds == dec.True; i++ {
		va, key, length := &addresses[i], &keys[i], &lengths[i]
		if va.State != dec.Known || key.State != dec.Known || length.State != dec.Known {
			r.cut[b.buffer] = true
			return
		}
		if length.Num > 0 {
			r.offers = append(r.offers, offer{descriptor{va: va.Num, length: length.Num, key: uint32(key.Num)}, b.buffer})
		}
	}
}

func (r *reading) noteImmediate(b *bound, p *dec.Packet, holds dec.Truth) {
	var numbers [3]uint64
	cut := false
	for i := range b.values {
		value, state := b.number(i, p, holds)
		if state == dec.Absent {
			return
		}
		numbers[i], cut = value, cut || state != dec.Known
	}
	if cut {
		r.cut[b.buffer] = true
		return
	}
	r.immediates = append(r.immediates, immediate{b.buffer, numbers[0], numbers[1], numbers[2]})
}

// claimed returns how many bytes a response says were moved, of a buffer that has some length.
func (r *reading) claimed(id bufferID, length uint64, declares slotSet) (bytes uint64, known bool) {
	used, unused := usedOf+slot(id), unusedOf+slot(id)
	if r.unknown.has(used) || r.unknown.has(unused) {
		return length, false
	}
	if declares.has(used) {
		length = r.get(used)
	}
	return length - min(length, r.get(unused)), true
}

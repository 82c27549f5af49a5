package transport

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/nccl"
	"github.com/ibscript/ibscript/stdlib/internal/route"
)

// packetReader reads the transport headers of one shape.
type packetReader struct {
	path                                            route.Reader
	opcode, qp, psn, ackReq, pKey, ipID, port, icrc dec.Word
	va, rKey, size, syndrome, msn, result, extra    dec.Word
	crcOK                                           dec.Test
	payload                                         func(*dec.Packet) ([]byte, int, dec.State)
	payloadSlot                                     int // where the payload's length lies among the offsets, or -1
	padCount, beforeICRC                            dec.Word
	length                                          *dec.Reader
	body                                            *dec.Reader // nil unless a dump gives no ICRC that can be checked
	// These are nil where the shape decides that its packets are usable.
	standard, tooShort  *dec.Reader
	unusable, cut, rare bool
	// iface is the interface that a cooked capture names. With anyInterface it is of the older kind, which names none.
	iface        dec.Word
	anyInterface bool
	trimmed      bool // by a switch, so that its receiver drops it

	offers []offerReader
	grant  *nccl.Reader
}

func newPacketReader(b fields.Binding) *packetReader {
	r := &packetReader{path: route.NewReader(b), payloadSlot: -1, crcOK: dec.Fixed(dec.Unknown)}
	if payload := b.Reader("payload", "data"); payload != nil {
		r.payload = payload.Bytes
		if slot, ok := payload.CountSlot(); ok {
			r.payloadSlot = slot
		}
	}
	if ok := b.Reader("icrc", "ok"); ok != nil {
		r.crcOK = ok.Test()
	}
	r.trimmed = b.Present("trim") == dec.True
	r.opcode, r.qp, r.psn = b.Word("bth", "opcode", &r.unusable), b.Word("bth", "dest_qp", &r.unusable), b.Word("bth", "psn", &r.unusable)
	r.ackReq, r.pKey, r.ipID, r.icrc = b.Word("bth", "ack_req", nil), b.Word("bth", "p_key", nil), b.Word("ip", "id", nil), b.Word("icrc", "value", nil)
	r.padCount, r.beforeICRC = b.Word("bth", "pad_count", nil), r.icrc.Before()
	r.iface = b.Word("sll", "interface", nil)
	r.anyInterface = b.Shape != nil && b.Present("sll") == dec.True && r.iface == dec.Word{}
	r.length = b.Reader("transport", "length")
	if b.Shape != nil && (b.Shape.LacksICRC || r.path.Addressless) {
		r.body = b.Reader("transport", "body")
	}
	if r.path.Version == 2 {
		r.port = b.Word("udp", "src_port", nil)
	}
	for _, header := range []string{"reth", "atomic_eth"} {
		if b.Present(header) != dec.False {
			r.va, r.rKey = b.Word(header, "va", &r.cut), b.Word(header, "r_key", &r.cut)
		}
	}
	for header, name := range map[string]string{"immdt": "value", "ieth": "r_key"} {
		if b.Present(header) != dec.False {
			r.extra = b.Word(header, name, &r.cut)
		}
	}
	r.size, r.result = b.Word("reth", "dma_length", &r.cut), b.Word("atomic_ack_eth", "original", &r.cut)
	r.syndrome, r.msn = b.Word("aeth", "syndrome", &r.cut), b.Word("aeth", "msn", &r.cut)
	r.rare = r.extra != dec.Word{} || r.result != dec.Word{}
	r.standard, r.tooShort = b.Reader("bth", "standard"), b.Reader("transport", "too_short")
	// The decoder lays out the contents of standard opcodes only, and finds a problem where they do not fit.
	if b.Shape != nil && b.Present("contents") == dec.True && b.Shape.Problem.Header == nil {
		r.standard, r.tooShort = nil, nil
	}
	return r
}

// usable reports whether a packet has a whole BTH with a standard opcode, and room for the rest.
func (r *packetReader) usable(p *dec.Packet) bool {
	return !r.unusable && (r.standard == nil || fields.Number(r.standard, p) == 1 && fields.Number(r.tooShort, p) == 0)
}

// interfaceOf returns a number for the interface that a cooked capture names, apart from those of channels, or 0.
func (r *packetReader) interfaceOf(p *dec.Packet) int32 {
	return int32(r.iface.In(dec.WordsOf(p))) << 8
}

// reading is all that is read of an ordinary packet.
type reading struct {
	headers
	key  flowKey
	hash uint64
}

// readsEarly reports whether any goroutine may call read.
func (r *packetReader) readsEarly() bool {
	return !r.unusable && (r.payload == nil || r.payloadSlot >= 0)
}

// read also loads the fields that a shape lacks, as zeros, since a branch on the kind of packet costs more.
func (r *packetReader) read(from *dec.Packet, to *reading) {
	frame := dec.WordsOf(from)
	to.opcode, to.psn, to.pKey = uint8(r.opcode.In(frame)), uint32(r.psn.In(frame)), uint16(r.pKey.In(frame))
	to.ackReq, to.cut = r.ackReq.In(frame) == 1, r.cut
	to.ipID, to.port, to.icrc = uint16(r.ipID.In(frame)), uint16(r.port.In(frame)), uint32(r.icrc.In(frame))
	to.pad = uint32(r.beforeICRC.In(frame)) & (1<<(8*r.padCount.In(frame)&31) - 1)
	to.va, to.rKey, to.size = r.va.In(frame), uint32(r.rKey.In(frame)), uint32(r.size.In(frame))
	to.syndrome, to.msn = uint8(r.syndrome.In(frame)), uint32(r.msn.In(frame))
	to.key.qp = uint32(r.qp.In(frame))
	to.extra, to.result = 0, 0
	if r.rare {
		to.extra, to.result = uint32(r.extra.In(frame)), r.result.In(frame)
	}
	r.path.Read(from, &to.key.Path)
	to.hash = to.key.hash()
	if r.payloadSlot >= 0 {
		to.length = int(from.Pos[r.payloadSlot])
	} else {
		_, to.length = r.readPayload(from)
	}
}

// readPayload returns the captured bytes of the payload, and its length, which is -1 if the capture cannot tell.
func (r *packetReader) readPayload(from *dec.Packet) ([]byte, int) {
	if r.payload == nil {
		return nil, 0
	}
	data, length, state := r.payload(from)
	if state != dec.Known {
		return nil, -1
	}
	return data, length
}

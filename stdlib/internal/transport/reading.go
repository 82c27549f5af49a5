package transport

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
	"github.com/ibscript/ibscript/stdlib/internal/route"
)

// packetReader reads the transport headers of one shape.
type packetReader struct {
	path                                            route.Reader
	opcode, qp, psn, ackReq, pKey, ipID, port, icrc dec.Word
	va, rKey, size, syndrome, msn, result, extra    dec.Word
	crcOK                                           func(*dec.Packet) dec.Truth
	payload                                         func(*dec.Packet) ([]byte, int, dec.State)
	padCount, beforeICRC                            dec.Word
	length                                          *dec.Reader
	// These are nil where the shape decides that its packets are usable.
	standard, tooShort                          *dec.Reader
	unusable, cut, addressed, answers, trailing bool
}

func newPacketReader(b fields.Binding) *packetReader {
	r := &packetReader{path: route.NewReader(b)}
	if payload := b.Reader("payload", "data"); payload != nil {
		r.payload = payload.Bytes
	}
	if ok := b.Reader("icrc", "ok"); ok != nil {
		r.crcOK = ok.Test().Eval
	}
	r.opcode, r.qp, r.psn = b.Word("bth", "opcode", &r.unusable), b.Word("bth", "dest_qp", &r.unusable), b.Word("bth", "psn", &r.unusable)
	r.ackReq, r.pKey, r.ipID, r.icrc = b.Word("bth", "ack_req", nil), b.Word("bth", "p_key", nil), b.Word("ip", "id", nil), b.Word("icrc", "value", nil)
	r.padCount, r.beforeICRC = b.Word("bth", "pad_count", nil), r.icrc.Before()
	r.length = b.Reader("transport", "length")
	if r.path.Version == 2 {
		r.port = b.Word("udp", "src_port", nil)
	}
	for _, header := range []string{"reth", "atomic_eth"} {
		if b.Present(header) != dec.False {
			r.va, r.rKey, r.addressed = b.Word(header, "va", &r.cut), b.Word(header, "r_key", &r.cut), true
		}
	}
	for header, name := range map[string]string{"immdt": "value", "ieth": "r_key"} {
		if b.Present(header) != dec.False {
			r.extra, r.trailing = b.Word(header, name, &r.cut), true
		}
	}
	r.size, r.result = b.Word("reth", "dma_length", &r.cut), b.Word("atomic_ack_eth", "original", &r.cut)
	r.syndrome, r.msn, r.answers = b.Word("aeth", "syndrome", &r.cut), b.Word("aeth", "msn", &r.cut), b.Present("aeth") != dec.False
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

func (r *packetReader) read(from *dec.Packet, p *packet) {
	// All the loads come before the stores, which they would otherwise wait for.
	opcode, psn, pKey, ackReq := r.opcode.Load(from), r.psn.Load(from), r.pKey.Load(from), r.ackReq.Load(from)
	ipID, port, icrc, cut := r.ipID.Load(from), r.port.Load(from), r.icrc.Load(from), r.cut
	p.port, p.reader, p.event = uint16(port), r, from
	p.opcode, p.role, p.cut = uint8(opcode), roleOf(uint8(opcode)), cut
	p.psn, p.pKey, p.ackReq, p.ipID, p.icrc = uint32(psn), uint16(pKey), ackReq == 1, uint16(ipID), uint32(icrc)
	p.pad = uint32(r.beforeICRC.Load(from)) & (1<<(8*r.padCount.Load(from)&31) - 1)
	p.va, p.rKey, p.size = 0, 0, 0
	if r.addressed {
		p.va, p.rKey, p.size = r.va.Load(from), uint32(r.rKey.Load(from)), uint32(r.size.Load(from))
	}
	p.syndrome, p.msn, p.result = 0, 0, 0
	if r.answers {
		p.syndrome, p.msn, p.result = uint8(r.syndrome.Load(from)), uint32(r.msn.Load(from)), r.result.Load(from)
	}
	p.extra = 0
	if r.trailing {
		p.extra = uint32(r.extra.Load(from))
	}
	p.frame, p.raw, p.payload, p.length = &from.Frame, from.Data, nil, 0
	if r.payload != nil {
		var state dec.State
		p.payload, p.length, state = r.payload(from)
		if state != dec.Known {
			p.payload, p.length = nil, -1
		}
	}
}

package transport

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
)

func newFinder(program *dec.Program) *fields.Finder {
	return &fields.Finder{Program: program, For: "connections"}
}

// binding makes readers for one shape. With no shape, it only checks that the fields exist.
type binding struct {
	*fields.Finder
	shape *dec.Shape
}

func (b binding) present(header string) dec.Truth {
	if b.shape == nil {
		return dec.True
	}
	return dec.Find(b.shape, b.Program.Header(header), 0).Present()
}

// reader returns nil for a header that the shape lacks.
func (b binding) reader(header, name string) *dec.Reader {
	field := b.Field(header, name)
	if b.shape == nil || b.present(header) == dec.False {
		return nil
	}
	return dec.Find(b.shape, b.Program.Header(header), 0).Reader(field)
}

// number reads a field, of which an absent or unknown one is 0.
func number(r *dec.Reader, p *dec.Packet) uint64 {
	if r == nil {
		return 0
	}
	value, state := r.Num(p)
	if state != dec.Known {
		return 0
	}
	return value
}

// word binds a field that has one place in the shape. One that it lacks reads 0, and one that was cut off sets cut.
func (b binding) word(header, name string, cut *bool) (w dec.Word) {
	r := b.reader(header, name)
	if r == nil {
		return w
	}
	w, ok := dec.WordOf(r)
	if !ok && cut != nil && (!r.Fixed || r.State != dec.Absent) {
		*cut = true
	}
	return w
}

type hostReader struct{ high, low dec.Word }

func hostOf(r *dec.Reader) (h hostReader) {
	if r != nil {
		h.high, h.low = dec.AddressOf(r)
	}
	return h
}

func (h *hostReader) read(p *dec.Packet) host { return host{h.high.Load(p), h.low.Load(p)} }

// pathReader reads where a packet comes from and goes.
type pathReader struct {
	src, dst              hostReader
	slid, dlid, network   dec.Word
	native, virtual, ipv4 bool
	version               uint8 // of RoCE, or 0
}

func (b binding) path() pathReader {
	r := pathReader{
		src: hostOf(b.reader("ip", "src")), dst: hostOf(b.reader("ip", "dst")), network: b.word("vlan", "id", nil),
		slid: b.word("lrh", "slid", nil), dlid: b.word("lrh", "dlid", nil), native: b.present("lrh") == dec.True,
	}
	if sgid, dgid := b.reader("grh", "sgid"), b.reader("grh", "dgid"); sgid != nil || r.native {
		r.src, r.dst = hostOf(sgid), hostOf(dgid)
	}
	switch {
	case r.native:
	case b.present("grh") == dec.True:
		r.version = 1
	default:
		r.version = 2
	}
	r.ipv4 = r.src.high == dec.Word{} && r.src.low != dec.Word{}
	if r.virtual = b.present("vxlan") == dec.True; r.virtual {
		r.network = b.word("vxlan", "vni", nil)
	}
	return r
}

func (r *pathReader) read(p *dec.Packet, into *path) {
	// IPv4 is spelt as in a GID, since a connection may be RoCEv1 one way and RoCEv2 the other.
	if src, dst := r.src.low.Load(p), r.dst.low.Load(p); r.ipv4 {
		into.src, into.dst = host{0, 0xffff<<32 | src}, host{0, 0xffff<<32 | dst}
	} else {
		into.src, into.dst = host{r.src.high.Load(p), src}, host{r.dst.high.Load(p), dst}
	}
	if into.network = uint32(r.network.Load(p)); r.virtual {
		into.network |= 1 << 24
	}
	if r.native && !into.routed() {
		into.src, into.dst = lidHost(r.slid.Load(p)), lidHost(r.dlid.Load(p))
	}
}

// packetReader reads the transport headers of one shape.
type packetReader struct {
	path                                            pathReader
	opcode, qp, psn, ackReq, pKey, ipID, port, icrc dec.Word
	va, rKey, size, syndrome, msn, result, extra    dec.Word
	crcOK                                           func(*dec.Packet) dec.Truth
	payload                                         func(*dec.Packet) ([]byte, int, dec.State)
	length                                          *dec.Reader
	// These are nil where the shape decides that its packets are usable.
	standard, tooShort                          *dec.Reader
	unusable, cut, addressed, answers, trailing bool
}

func (b binding) packet() *packetReader {
	r := &packetReader{path: b.path()}
	if payload := b.reader("payload", "data"); payload != nil {
		r.payload = payload.Bytes
	}
	if ok := b.reader("icrc", "ok"); ok != nil {
		r.crcOK = ok.Test().Eval
	}
	r.opcode, r.qp, r.psn = b.word("bth", "opcode", &r.unusable), b.word("bth", "dest_qp", &r.unusable), b.word("bth", "psn", &r.unusable)
	r.ackReq, r.pKey, r.ipID, r.icrc = b.word("bth", "ack_req", nil), b.word("bth", "p_key", nil), b.word("ip", "id", nil), b.word("icrc", "value", nil)
	r.length = b.reader("transport", "length")
	if r.path.version == 2 {
		r.port = b.word("udp", "src_port", nil)
	}
	for _, header := range []string{"reth", "atomic_eth"} {
		if b.present(header) != dec.False {
			r.va, r.rKey, r.addressed = b.word(header, "va", &r.cut), b.word(header, "r_key", &r.cut), true
		}
	}
	for header, name := range map[string]string{"immdt": "value", "ieth": "r_key"} {
		if b.present(header) != dec.False {
			r.extra, r.trailing = b.word(header, name, &r.cut), true
		}
	}
	r.size, r.result = b.word("reth", "dma_length", &r.cut), b.word("atomic_ack_eth", "original", &r.cut)
	r.syndrome, r.msn, r.answers = b.word("aeth", "syndrome", &r.cut), b.word("aeth", "msn", &r.cut), b.present("aeth") != dec.False
	r.standard, r.tooShort = b.reader("bth", "standard"), b.reader("transport", "too_short")
	// The decoder lays out the contents of standard opcodes only, and finds a problem where they do not fit.
	if b.shape != nil && b.present("contents") == dec.True && b.shape.Problem.Header == nil {
		r.standard, r.tooShort = nil, nil
	}
	return r
}

// usable reports whether a packet has a whole BTH with a standard opcode, and room for the rest.
func (r *packetReader) usable(p *dec.Packet) bool {
	return !r.unusable && (r.standard == nil || number(r.standard, p) == 1 && number(r.tooShort, p) == 0)
}

func (r *packetReader) read(from *dec.Packet, p *packet) {
	// All the loads come before the stores, which they would otherwise wait for.
	opcode, psn, pKey, ackReq := r.opcode.Load(from), r.psn.Load(from), r.pKey.Load(from), r.ackReq.Load(from)
	ipID, port, icrc, cut := r.ipID.Load(from), r.port.Load(from), r.icrc.Load(from), r.cut
	p.port, p.reader, p.event = uint16(port), r, from
	p.opcode, p.role, p.cut = uint8(opcode), roleOf(uint8(opcode)), cut
	p.psn, p.pKey, p.ackReq, p.ipID, p.icrc = uint32(psn), uint16(pKey), ackReq == 1, uint16(ipID), uint32(icrc)
	if p.va, p.rKey, p.size = 0, 0, 0; r.addressed {
		p.va, p.rKey, p.size = r.va.Load(from), uint32(r.rKey.Load(from)), uint32(r.size.Load(from))
	}
	if p.syndrome, p.msn, p.result = 0, 0, 0; r.answers {
		p.syndrome, p.msn, p.result = uint8(r.syndrome.Load(from)), uint32(r.msn.Load(from)), r.result.Load(from)
	}
	if p.extra = 0; r.trailing {
		p.extra = uint32(r.extra.Load(from))
	}
	p.frame, p.raw, p.payload, p.length = &from.Frame, from.Data, nil, 0
	if r.payload != nil {
		var state dec.State
		if p.payload, p.length, state = r.payload(from); state != dec.Known {
			p.payload, p.length = nil, -1
		}
	}
}

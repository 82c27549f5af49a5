package transport

import (
	"encoding/binary"
	"fmt"

	"github.com/ibscript/ibscript/lang"
)

// finder looks up fields in headers that a user's decoder may have replaced.
type finder struct {
	program *lang.Program
	err     error
}

func (f *finder) field(header, name string) *lang.Field {
	field := f.program.Header(header).ByName[name]
	if field == nil && f.err == nil {
		f.err = fmt.Errorf("connections need the field %s.%s: keep it in the decoder that replaces %s", header, name, header)
	}
	return field
}

// binding makes readers for one shape. With no shape, it only checks that the fields exist.
type binding struct {
	*finder
	shape *lang.Shape
}

func (b binding) present(header string) lang.Truth {
	if b.shape == nil {
		return lang.True
	}
	return lang.Find(b.shape, b.program.Header(header), 0).Present()
}

// reader returns nil for a header that the shape lacks.
func (b binding) reader(header, name string) *lang.Reader {
	field := b.field(header, name)
	if b.shape == nil || b.present(header) == lang.False {
		return nil
	}
	return lang.Find(b.shape, b.program.Header(header), 0).Reader(field)
}

// number reads a field, of which an absent or unknown one is 0.
func number(r *lang.Reader, p *lang.Packet) uint64 {
	if r == nil {
		return 0
	}
	value, state := r.Num(p)
	if state != lang.Known {
		return 0
	}
	return value
}

// pathReader reads where a packet comes from and goes.
type pathReader struct{ src, dst, slid, dlid, vlan, vni *lang.Reader }

func (b binding) path() pathReader {
	r := pathReader{
		src: b.reader("ip", "src"), dst: b.reader("ip", "dst"), slid: b.reader("lrh", "slid"), dlid: b.reader("lrh", "dlid"),
		vlan: b.reader("vlan", "id"), vni: b.reader("vxlan", "vni"),
	}
	if sgid, dgid := b.reader("grh", "sgid"), b.reader("grh", "dgid"); sgid != nil || r.slid != nil {
		r.src, r.dst = sgid, dgid
	}
	return r
}

func (r *pathReader) read(p *lang.Packet, into *path) {
	*into = path{}
	if r.src != nil {
		into.src.read(r.src, p)
		into.dst.read(r.dst, p)
	}
	if r.slid != nil && !into.routed() {
		into.src, into.dst = lidHost(number(r.slid, p)), lidHost(number(r.dlid, p))
	}
	if r.vni != nil {
		into.network = 1<<24 | uint32(number(r.vni, p))
	} else if r.vlan != nil {
		into.network = uint32(number(r.vlan, p))
	}
}

// read spells IPv4 as a GID does, since a connection may be RoCEv1 one way and RoCEv2 the other.
func (h *host) read(r *lang.Reader, p *lang.Packet) {
	switch bytes, _, _ := r.Bytes(p); len(bytes) {
	case 4:
		*h = host{0, 0xffff<<32 | uint64(binary.BigEndian.Uint32(bytes))}
	case 16:
		*h = host{binary.BigEndian.Uint64(bytes), binary.BigEndian.Uint64(bytes[8:])}
	}
}

// packetReader reads the transport headers of one shape.
type packetReader struct {
	path                                             pathReader
	opcode, standard, tooShort, qp, psn, ackReq      *lang.Reader
	pKey, payload, va, rKey, size, syndrome, msn     *lang.Reader
	result, immediate, invalidate, ipID, icrc, crcOK *lang.Reader
}

func (b binding) packet() *packetReader {
	r := &packetReader{
		path: b.path(), opcode: b.reader("bth", "opcode"), standard: b.reader("bth", "standard"),
		tooShort: b.reader("transport", "too_short"), qp: b.reader("bth", "dest_qp"), psn: b.reader("bth", "psn"),
		ackReq: b.reader("bth", "ack_req"), pKey: b.reader("bth", "p_key"), payload: b.reader("payload", "data"),
		va: b.reader("reth", "va"), rKey: b.reader("reth", "r_key"), size: b.reader("reth", "dma_length"),
		syndrome: b.reader("aeth", "syndrome"), msn: b.reader("aeth", "msn"), result: b.reader("atomic_ack_eth", "original"),
		immediate: b.reader("immdt", "value"), invalidate: b.reader("ieth", "r_key"),
		ipID: b.reader("ip", "id"), icrc: b.reader("icrc", "value"), crcOK: b.reader("icrc", "ok"),
	}
	if va, rKey := b.reader("atomic_eth", "va"), b.reader("atomic_eth", "r_key"); r.va == nil {
		r.va, r.rKey = va, rKey
	}
	return r
}

// usable reports whether packets of this one's shape have a whole BTH with a standard opcode, and room for the rest.
func (r *packetReader) usable(p *lang.Packet) bool {
	_, state := r.psn.Num(p)
	return state == lang.Known && number(r.standard, p) == 1 && number(r.tooShort, p) == 0
}

func (r *packetReader) read(from *lang.Packet, p *packet) {
	opcode := uint8(number(r.opcode, from))
	*p = packet{}
	p.opcode, p.role, p.frame, p.raw = opcode, roleOf(opcode), &from.Frame, from.Data
	p.psn, p.pKey, p.ackReq = uint32(number(r.psn, from)), uint16(number(r.pKey, from)), number(r.ackReq, from) == 1
	p.ipID, p.icrc = uint16(number(r.ipID, from)), uint32(number(r.icrc, from))
	if r.va != nil {
		p.va, p.rKey, p.size = p.header(r.va, from), uint32(p.header(r.rKey, from)), uint32(p.header(r.size, from))
	}
	if r.syndrome != nil {
		p.syndrome, p.msn, p.result = uint8(p.header(r.syndrome, from)), uint32(p.header(r.msn, from)), p.header(r.result, from)
	}
	if r.immediate != nil || r.invalidate != nil {
		p.extra = uint32(p.header(r.immediate, from) | p.header(r.invalidate, from))
	}
	if r.payload != nil {
		var state lang.State
		if p.payload, p.length, state = r.payload.Bytes(from); state != lang.Known {
			p.payload, p.length = nil, -1
		}
	}
}

// header reads a field of an extension header, and notes if it was cut off.
func (p *packet) header(r *lang.Reader, from *lang.Packet) uint64 {
	if r == nil {
		return 0
	}
	value, state := r.Num(from)
	if state != lang.Known {
		p.cut = p.cut || state == lang.Unsure
		return 0
	}
	return value
}

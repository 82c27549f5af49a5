package taps

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"math"
	"math/bits"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/report/internal/netaddr"
)

// whole is more bytes than any packet has.
const whole = math.MaxInt32

// A sighting is one packet at one tap.
type sighting struct {
	time int64
	// name hashes what tells packets apart and stays the same on the way. Resends may share it.
	name        uint64
	frame, flow uint32
	psn         uint32
	// exchange hashes a MAD's TID, and step orders the MADs of one exchange.
	exchange, step uint32
	// head sums the bytes that every tap kept, and sum all that lie before the ICRC.
	head, sum, icrc uint32
	links
	length                 uint16 // of what lies between the BTH and the ICRC
	tap, opcode            uint8
	ttl, class, congestion uint8 // class is DSCP and ECN; congestion is FECN and BECN
	role                   role
	has                    parts
}

// parts says what is known of a packet.
type parts uint8

const (
	hasHead parts = 1 << iota
	hasSum
	hasICRC
	hasID    // an IPv4 identification, which a resend does not repeat
	hasClass // an IP header or a GRH
	hasGRH
)

// role is a packet's part in the exchanges that show whether packets arrived.
type role uint8

const (
	unanswered  role = iota // UC, UD, and opcodes of vendors
	notice                  // a CNP
	management              // a MAD
	request                 // on a reliable connection
	ack                     // an ACK, or a NAK that shows that its packet arrived
	sequenceNAK             // its packet did not arrive, and those before did
	result                  // a read response or an atomic's answer
)

// sameContent reports whether two sightings agree in all that both hold of what the ICRC covers.
func sameContent(a, b *sighting) bool {
	both := a.has & b.has
	return a.name == b.name && (both&hasHead == 0 || a.head == b.head && a.length == b.length) &&
		(both&hasSum == 0 || a.sum == b.sum) && (both&hasICRC == 0 || a.icrc == b.icrc)
}

type address = netaddr.Address

// A flowKey names packets that the fabric keeps in order. CNPs have a priority of their own.
type flowKey struct {
	src, dst address
	qp       uint32
	notices  bool
}

func mix(hash, value uint64) uint64 {
	high, low := bits.Mul64(hash^value^0x2d358dccaa6c78a5, 0x9e3779b97f4a7c15)
	return high ^ low
}

func (k *flowKey) hash() uint64 {
	rest := uint64(k.qp) | uint64(k.src.Kind)<<32
	if k.notices {
		rest |= 1 << 40
	}
	return mix(mix(mix(mix(mix(0, k.src.High), k.src.Low), k.dst.High), k.dst.Low), rest)
}

// The numbers that are read of a packet. Those from firstCovered on matter only as part of its content.
const (
	opcodeField = iota
	qpField
	psnField
	idField
	ttlField
	dscpField
	ecnField
	fecnField
	becnField
	icrcField
	roleField
	tidField
	stepField
	directedField
	grhField
	firstCovered
)

// fields are the expressions that a sighting is read by.
type fields struct {
	program        *dec.Program
	wanted         dec.HeaderSet
	numbers        []*dec.Expr
	src, dst       [3]*dec.Expr // the first that a packet has counts
	body, validCRC *dec.Expr
	checksums      *crc32.Table
	// withoutTID leaves a MAD's header out of its name, because some tap cut it off.
	withoutTID bool
}

func compileFields(program *dec.Program) (*fields, error) {
	var named dec.HeaderSet
	var failure error
	compile := func(text string) *dec.Expr {
		e, err := program.Expr(dec.Plain("taps", text))
		failure = cmp.Or(failure, err)
		if err == nil {
			named.AddAll(e.Headers)
		}
		return e
	}
	roles := fmt.Sprintf(`choose(cnp, %d, choose(!bth.standard, %d, choose(bth.service == UC || bth.service == UD, %[2]d, choose(!bth.response, %d,
		choose(bth.operation != ACKNOWLEDGE, %d, choose(known(aeth.syndrome) && aeth.syndrome == 0x60, %d, %d))))))`,
		notice, unanswered, request, result, sequenceNAK, ack)
	f := &fields{program: program, checksums: crc32.MakeTable(crc32.Castagnoli)}
	for _, text := range []string{
		opcodeField: "bth.opcode", qpField: "bth.dest_qp", psnField: "bth.psn", idField: "choose(roce.version == 2, ip.id)",
		ttlField:  "choose(grh, grh.hop_limit, choose(roce, ip.ttl))",
		dscpField: "choose(grh, grh.traffic_class >> 2, choose(roce, ip.dscp))", ecnField: "choose(grh, grh.traffic_class & 3, roce.ecn)",
		fecnField: "bth.fecn", becnField: "bth.becn", icrcField: "icrc.value", roleField: roles,
		grhField: "grh.hop_limit", tidField: "mad.tid", stepField: "mad.method << 16 | mad.attr_id",
		directedField: "choose(mad.mgmt_class == SUBN_DIRECTED_ROUTE, 1 + (mad.method >> 7))",
		firstCovered:  "bth.se", "bth.mig_req", "bth.pad_count", "bth.tver", "bth.p_key", "bth.ack_req",
	} {
		f.numbers = append(f.numbers, compile(text))
	}
	f.src = [3]*dec.Expr{compile("grh.sgid"), compile("lrh.slid"), compile("ip.src")}
	f.dst = [3]*dec.Expr{compile("grh.dgid"), compile("lrh.dlid"), compile("ip.dst")}
	f.body, f.validCRC = compile("transport.body"), compile("icrc.ok")
	f.wanted = program.Needs(program.Levels()[0], named)
	return f, failure
}

// number is a field bound to a shape. It reads 0 unless it is known.
type number struct {
	word   dec.Word
	reader *dec.Reader // nil if the word does
	known  bool
}

func (n *number) of(p *dec.Packet) uint64 {
	if n.reader == nil {
		return n.word.Load(p)
	}
	return n.compute(p)
}

func (n *number) compute(p *dec.Packet) uint64 {
	if value, state := n.reader.Num(p); state == dec.Known {
		return value
	}
	return 0
}

type addressReader struct {
	high, low dec.Word
	kind      netaddr.Kind
}

func bindAddress(from [3]*dec.Expr, s *dec.Shape) (r addressReader) {
	reader := from[0].Bind(s)
	if reader.Fixed && reader.State != dec.Known {
		if local, ok := dec.WordOf(from[1].Bind(s)); ok {
			return addressReader{low: local}
		}
		reader = from[2].Bind(s)
	}
	r.high, r.low = dec.AddressOf(reader)
	r.kind = netaddr.IPv6
	if r.high == (dec.Word{}) {
		r.kind = netaddr.IPv4
	}
	return r
}

func (r *addressReader) read(p *dec.Packet) address {
	return address{High: r.high.Load(p), Low: r.low.Load(p), Kind: r.kind}
}

// layout is where the packets of one shape have the fields.
type layout struct {
	*fields
	at       []number
	from, to addressReader
	content  *dec.Reader // nil for a packet that a switch has trimmed
	has      parts
}

func (f *fields) bind(s *dec.Shape) *layout {
	l := &layout{fields: f, from: bindAddress(f.src, s), to: bindAddress(f.dst, s)}
	for _, e := range f.numbers {
		reader := e.Bind(s)
		word, plain := dec.WordOf(reader)
		n := number{word: word, known: plain || !reader.Fixed || reader.State == dec.Known}
		if n.known && !plain {
			n.reader = reader
		}
		l.at = append(l.at, n)
	}
	if reader := f.body.Bind(s); !reader.Fixed || reader.State != dec.Absent {
		l.content = reader
	}
	for part, field := range map[parts]int{hasICRC: icrcField, hasID: idField, hasClass: dscpField, hasGRH: grhField} {
		if l.at[field].known {
			l.has |= part
		}
	}
	return l
}

func (l *layout) isPacket() bool { return l.at[psnField].known }

// lacksMADHeader reports whether the capture cut a management packet before it was named in full.
func (l *layout) lacksMADHeader(p *dec.Packet, key *flowKey) bool {
	return key.qp <= 1 && p.Shape.Truncated && !l.at[stepField].known
}

// identify overwrites s with what names a packet, and returns the hash of its flow.
func (l *layout) identify(p *dec.Packet, s *sighting, key *flowKey) uint64 {
	at := l.at[:firstCovered]
	*s = sighting{
		psn: uint32(at[psnField].of(p)), opcode: uint8(at[opcodeField].of(p)), role: role(at[roleField].of(p)),
		ttl: uint8(at[ttlField].of(p)), icrc: uint32(at[icrcField].of(p)), has: l.has,
	}
	key.src, key.dst, key.qp, key.notices = l.from.read(p), l.to.read(p), uint32(at[qpField].of(p)), s.role == notice
	if ends, ok := event.EndsOf(p); ok {
		key.src, key.dst = address{Low: uint64(ends[0]), Kind: netaddr.DumpEnd}, address{Low: uint64(ends[1]), Kind: netaddr.DumpEnd}
	}
	id := at[idField].of(p)
	if id == 0 {
		s.has &^= hasID
	}
	if at[stepField].known && !l.withoutTID {
		s.role, s.exchange, s.step = management, uint32(mix(0, at[tidField].of(p))), uint32(at[stepField].of(p))
		switch at[directedField].of(p) {
		case 1:
			key.src, key.dst = address{Kind: netaddr.Manager}, address{Kind: netaddr.Agent}
		case 2:
			key.src, key.dst = address{Kind: netaddr.Agent}, address{Kind: netaddr.Manager}
		}
	}
	flow := key.hash()
	s.name = mix(mix(flow, id<<32|uint64(s.psn)<<8|uint64(s.opcode)), uint64(s.exchange)<<32|uint64(s.step))
	return flow
}

// body returns what the capture has of the bytes between the BTH and the ICRC, and their number on the wire.
func (l *layout) body(p *dec.Packet) (kept []byte, length int) {
	if l.content == nil {
		return nil, 0
	}
	kept, length, _ = l.content.Bytes(p)
	return kept, length
}

// describe adds what may change on the way.
func (l *layout) describe(p *dec.Packet, s *sighting, key *flowKey, common int) {
	s.class = uint8(l.at[dscpField].of(p)<<2 | l.at[ecnField].of(p))
	s.congestion = uint8(l.at[fecnField].of(p)<<1 | l.at[becnField].of(p))
	if key.src.Kind >= netaddr.Manager { // each hop rewrites a directed-route SMP
		s.has &^= hasICRC
		return
	}
	var covered uint32
	for i := firstCovered; i < len(l.at); i++ {
		covered = covered*65599 + uint32(l.at[i].of(p))
	}
	kept, length := l.body(p)
	s.length = uint16(length)
	head := min(length, common)
	if len(kept) < head {
		return
	}
	s.head, s.has = crc32.Update(covered, l.checksums, kept[:head]), s.has|hasHead
	if len(kept) < length {
		return
	}
	s.sum, s.has = s.head, s.has|hasSum
	if head < length {
		s.sum = crc32.Update(s.head, l.checksums, kept[head:])
	}
}

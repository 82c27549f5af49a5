package hw

import (
	"encoding/binary"
	"net/netip"
)

var be = binary.BigEndian

// The numbers of sFlow version 5.
const (
	sflowPort           = 6343
	sflowVersion        = 5
	sflowFlowSample     = 1
	sflowExpandedSample = 3
	sflowHeaderRecord   = 1
)

// sflowLinks has the kinds of sampled header that may hold RoCE.
var sflowLinks = map[uint32]LinkType{1: LinkEthernet, 11: LinkRaw, 12: LinkRaw}

// flowSample is the start of one frame that a switch has sampled.
type flowSample struct {
	sampler
	data         []byte
	length, rate uint32
	link         LinkType
}

// sampler is a port of a switch.
type sampler struct {
	agent netip.Addr
	port  uint32
}

// xdr reads big-endian words. Past its end it gives zeros, and is short.
type xdr struct {
	rest  []byte
	short bool
}

func (x *xdr) bytes(n uint32) []byte {
	size := (uint64(n) + 3) &^ 3
	if size > uint64(len(x.rest)) {
		x.rest, x.short = nil, true
		return nil
	}
	taken := x.rest[:n]
	x.rest = x.rest[size:]
	return taken
}

func (x *xdr) word() uint32 {
	b := x.bytes(4)
	if b == nil {
		return 0
	}
	return be.Uint32(b)
}

func (x *xdr) skip(words uint32) { x.bytes(4 * words) }

// tagged reads a sample or a record: its format, its length, and that many bytes.
func (x *xdr) tagged() (uint32, xdr) {
	format := x.word()
	return format, xdr{rest: x.bytes(x.word())}
}

// parseSFlow appends the sampled frames of a UDP payload. It reports whether that was a whole sFlow datagram and no more.
func parseSFlow(samples []flowSample, datagram []byte) (_ []flowSample, exact bool) {
	x := xdr{rest: datagram}
	version, addressType := x.word(), x.word()
	if version != sflowVersion || addressType > 2 {
		return samples, false
	}
	agent, _ := netip.AddrFromSlice(x.bytes([...]uint32{0, 4, 16}[addressType])) // an agent may have none
	x.skip(3)                                                                    // sub-agent, sequence, uptime
	for count := x.word(); count > 0 && !x.short; count-- {
		format, body := x.tagged()
		if format != sflowFlowSample && format != sflowExpandedSample {
			continue
		}
		s, ok := parseFlowSample(body, format == sflowExpandedSample)
		if ok {
			s.agent = agent
			samples = append(samples, s)
		}
	}
	return samples, !x.short && len(x.rest) == 0
}

func parseFlowSample(x xdr, expanded bool) (s flowSample, ok bool) {
	x.skip(1) // sequence
	if expanded {
		x.skip(1) // the kind of source
		s.port, s.rate = x.word(), x.word()
		x.skip(6) // pool, drops, input and output
	} else {
		s.port, s.rate = x.word()&0xffffff, x.word()
		x.skip(4)
	}
	for count := x.word(); count > 0 && !x.short; count-- {
		format, record := x.tagged()
		if format != sflowHeaderRecord {
			continue
		}
		s.link, ok = sflowLinks[record.word()]
		// What was stripped, at least the FCS, is no part of a frame in a capture either.
		length, stripped := record.word(), record.word()
		s.length, s.data = length-min(length, stripped), record.bytes(record.word())
		return s, ok && len(s.data) > 0
	}
	return s, false
}

// carried is what a frame holds, as far as the search for sFlow needs to know.
type carried struct {
	rdma    bool
	port    uint16 // the UDP destination
	payload []byte
}

func carriedBy(f *Frame) carried {
	const ipv4, ipv6, vlan, serviceVLAN, roceV1, udp, rocePort = 0x0800, 0x86dd, 0x8100, 0x88a8, 0x8915, 17, 4791
	data, typeAt, start := f.Data, 0, 0
	switch f.LinkType {
	case LinkEthernet:
		typeAt, start = 12, 14
	case LinkLinuxSLL:
		typeAt, start = 14, 16
	case LinkLinuxSLL2:
		start = 20
	case LinkRaw:
	default:
		return carried{rdma: f.LinkType == LinkInfiniBand}
	}
	for start > 0 && len(data) >= start {
		etherType := be.Uint16(data[typeAt:])
		if etherType == ipv4 || etherType == ipv6 {
			break
		}
		if etherType != vlan && etherType != serviceVLAN {
			return carried{rdma: etherType == roceV1}
		}
		typeAt, start = start+2, start+4
	}
	ip := data[min(start, len(data)):]
	var datagram []byte
	switch {
	case len(ip) >= 20 && ip[0]>>4 == 4 && ip[9] == udp && be.Uint16(ip[6:])&0x1fff == 0:
		datagram = ip[min(4*int(ip[0]&0xf), len(ip)):]
	case len(ip) >= 40 && ip[0]>>4 == 6 && ip[6] == udp:
		datagram = ip[40:]
	}
	if len(datagram) < 8 {
		return carried{}
	}
	port, end := be.Uint16(datagram[2:]), min(max(8, int(be.Uint16(datagram[4:]))), len(datagram))
	return carried{rdma: port == rocePort, port: port, payload: datagram[8:end]}
}

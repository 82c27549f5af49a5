package tracegen

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
)

const (
	rocePort      = 4791
	protocolUDP   = 17
	trafficClass  = 26<<2 | 2 // DSCP 26, ECN-capable
	hopLimit      = 64
	firstQP       = 0x100
	managementQP  = 1
	managementKey = 0x8001_0000
	hostPairs     = 16
	udpLength     = 8
	icrcLength    = 4
)

var be = binary.BigEndian

// filler is the source of every payload.
var filler = func() (b [4096]byte) {
	for i := range b {
		b[i] = byte(0x41 + i*7)
	}
	return b
}()

// An encoder reuses its buffers from frame to frame.
type encoder struct {
	frame, transport, masked []byte
	ipID                     uint16
}

// encode returns p as an Ethernet frame, valid until the next call. One
// connection in eight uses IPv6, and one in seven a VLAN tag.
func (e *encoder) encode(p *packet) []byte {
	path := p.connection
	if p.firstPath {
		path = 0
	}
	ipv6, tagged := path%8 == 5, path%7 == 5
	src := byte(1 + 2*(path%hostPairs))
	dst := src + 1
	destQP := uint32(firstQP + 2*p.number())
	if isResponse(p.opcode) != p.reversed {
		src, dst = dst, src
		destQP++
	}
	if p.opcode == Datagram {
		destQP = managementQP
	}
	e.transport = appendTransport(e.transport[:0], p, destQP)
	datagram := uint16(udpLength + len(e.transport) + icrcLength)

	b := append(e.frame[:0], 2, 0, 0, 0, 0, dst, 2, 0, 0, 0, 0, src)
	if tagged {
		b = append(b, 0x81, 0x00, 3<<5, 100) // priority 3, VLAN 100
	}
	ip, class := len(b)+2, byte(trafficClass)
	if p.congested {
		class |= 3
	}
	if ipv6 {
		b = appendIPv6(append(b, 0x86, 0xdd), src, dst, class, datagram)
	} else {
		e.ipID++
		b = appendIPv4(append(b, 0x08, 0x00), src, dst, class, datagram, cmp.Or(p.ipID, e.ipID))
	}
	udp := len(b)
	b = be.AppendUint16(b, 0xc000|uint16(p.number()))
	b = be.AppendUint16(b, rocePort)
	b = be.AppendUint16(b, datagram)
	b = append(b, 0, 0) // RoCEv2 leaves the UDP checksum zero
	b = append(b, e.transport...)
	e.frame = binary.LittleEndian.AppendUint32(b, e.icrc(b[ip:], udp-ip, ipv6))
	return e.frame
}

func (p *packet) number() int { return p.connection + p.renumbered }

func appendIPv4(b []byte, src, dst, class byte, datagram, id uint16) []byte {
	start := len(b)
	b = append(b, 0x45, class)
	b = be.AppendUint16(b, 20+datagram)
	b = be.AppendUint16(b, id)
	b = append(b, 0x40, 0, hopLimit, protocolUDP, 0, 0, 10, 0, 0, src, 10, 0, 0, dst)
	var sum uint32
	for i := start; i < len(b); i += 2 {
		sum += uint32(be.Uint16(b[i:]))
	}
	for sum > 0xffff {
		sum = sum&0xffff + sum>>16
	}
	be.PutUint16(b[start+10:], ^uint16(sum))
	return b
}

func appendIPv6(b []byte, src, dst, class byte, datagram uint16) []byte {
	b = be.AppendUint32(b, 6<<28|uint32(class)<<20)
	b = be.AppendUint16(b, datagram)
	b = append(b, protocolUDP, hopLimit)
	for _, host := range []byte{src, dst} {
		b = be.AppendUint64(b, 0xfd00<<48)
		b = be.AppendUint64(b, uint64(host))
	}
	return b
}

// appendTransport appends everything from the BTH through the pad.
func appendTransport(b []byte, p *packet, destQP uint32) []byte {
	const migrated, ackWithoutCredits, sequenceError = 0x40, 0x1f, 0x60
	payload := p.data
	if payload == nil {
		payload = filler[:p.payload]
	}
	pad := -len(payload) & 3
	psn := p.psn
	if p.ackRequest {
		psn |= 1 << 31
	}
	flags := migrated | byte(pad)<<4
	if p.solicited {
		flags |= 0x80
	}
	b = append(b, p.opcode, flags, 0xff, 0xff)
	b = be.AppendUint32(b, destQP)
	b = be.AppendUint32(b, psn)
	if hasRETH(p.opcode) {
		b = be.AppendUint64(b, p.va)
		b = be.AppendUint32(b, cmp.Or(p.key, 0x10000+uint32(p.number())))
		b = be.AppendUint32(b, uint32(p.dmaLength))
	}
	if hasAETH(p.opcode) {
		syndrome := uint32(ackWithoutCredits)
		if p.nak {
			syndrome = sequenceError
		}
		b = be.AppendUint32(b, syndrome<<24|p.msn)
	}
	switch p.opcode {
	case SendOnlyInvalidate:
		b = be.AppendUint32(b, p.key)
	case Datagram:
		b = be.AppendUint32(be.AppendUint32(b, managementKey), managementQP)
	}
	b = append(b, payload...)
	return append(b, make([]byte, pad)...)
}

// icrc returns the invariant CRC of an IP packet: a CRC-32 over eight bytes of
// ones and the packet, with ones in every field that a router may change.
func (e *encoder) icrc(ipPacket []byte, udp int, ipv6 bool) uint32 {
	e.masked = append(be.AppendUint64(e.masked[:0], 1<<64-1), ipPacket...)
	ip := e.masked[8:]
	if ipv6 {
		ip[0] |= 0x0f
		ip[1], ip[2], ip[3], ip[7] = 0xff, 0xff, 0xff, 0xff
	} else {
		ip[1], ip[8], ip[10], ip[11] = 0xff, 0xff, 0xff, 0xff
	}
	ip[udp+6], ip[udp+7] = 0xff, 0xff
	ip[udp+udpLength+4] = 0xff
	return crc32.ChecksumIEEE(e.masked)
}

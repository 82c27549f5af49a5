package verdicts

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"time"

	"github.com/ibscript/ibscript/hw"
)

// framing is what comes before the BTH.
type framing int

const (
	foreign framing = iota // neither InfiniBand nor RoCEv2
	overIPv4
	overIPv6
	local  // an LRH
	global // an LRH and a GRH
)

// packet is a frame taken apart for editing. It shares no code with the decoders that it is to test.
type packet struct {
	data     []byte // without the CRCs
	framing  framing
	net, bth int // where the IP header or the GRH, and the BTH, start
	time     time.Duration
	channel  int

	forward bool // it is the first sender's request, or a response to one
	resent  bool // it is a request whose PSN was sent before

	icrc  func(*packet) []byte      // the ICRC's bytes, if the sender gets them wrong
	spoil func(frame []byte) []byte // what happens after the checksums are made
}

func parse(f hw.Frame) *packet {
	p := &packet{data: slices.Clone(f.Data), time: time.Duration(f.Time), channel: f.Channel}
	if f.LinkType == hw.LinkInfiniBand {
		p.framing, p.net, p.bth = local, 8, 8
		if p.get(linkNextHeader) == 3 {
			p.framing, p.bth = global, 48
		}
		p.data = p.data[:len(p.data)-6]
		return p
	}
	p.net = 14
	if p.get(etherType) == 0x8100 {
		p.net = 18
	}
	const udp = 17
	switch {
	case p.get(ipVersion) == 4 && p.get(ipProtocol) == udp:
		p.framing, p.bth = overIPv4, p.net+28
	case p.get(ipVersion) == 6 && p.get(nextHeader) == udp:
		p.framing, p.bth = overIPv6, p.net+48
	default:
		return p
	}
	p.data = p.data[:len(p.data)-4]
	return p
}

func (p *packet) native() bool { return p.framing == local || p.framing == global }

func (p *packet) clone() *packet {
	c := *p
	c.data = slices.Clone(p.data)
	return &c
}

// get reads a field, most significant bit first.
func (p *packet) get(f field) (value uint64) {
	start := 8*f.header(p) + f.bit
	for i := start; i < start+f.width; i++ {
		value = value<<1 | uint64(p.data[i/8]>>(7-i%8)&1)
	}
	return value
}

// set writes the low bits of a value, so that sums wrap as the field does.
func (p *packet) set(f field, value uint64) {
	start := 8*f.header(p) + f.bit
	for i := start + f.width - 1; i >= start; i-- {
		p.data[i/8] &^= 1 << (7 - i%8)
		p.data[i/8] |= byte(value&1) << (7 - i%8)
		value >>= 1
	}
}

func (p *packet) add(f field, n int) { p.set(f, p.get(f)+uint64(n)) }

// body is all that lies between the BTH and the ICRC.
func (p *packet) body() []byte { return p.data[p.bth+12:] }

// setBody replaces the body, and mends every length that counts it.
func (p *packet) setBody(body []byte) {
	p.data = slices.Concat(p.data[:p.bth+12], body)
	end := uint64(len(p.data) + 4)
	switch p.framing {
	case overIPv4:
		p.set(ipLength, end-uint64(p.net))
	case overIPv6, global:
		p.set(payloadLength, end-uint64(p.net)-40)
	}
	if p.native() {
		p.set(packetWords, end/4)
	} else {
		p.set(udpLength, end-uint64(p.bth)+8)
	}
}

// resize cuts the body, or fills it with zeros.
func (p *packet) resize(length int) {
	body := make([]byte, length)
	copy(body, p.body())
	p.setBody(body)
}

// covered returns the ICRC's input: the packet with ones for whatever a switch or a router may change.
func (p *packet) covered() []byte {
	masks := map[framing][]field{
		overIPv4: {typeOfService, timeToLive, ipChecksum, udpChecksum},
		overIPv6: {classAndFlow, hopLimit, udpChecksum},
		local:    {virtualLane},
		global:   {classAndFlow, hopLimit},
	}
	masked := p.clone()
	for _, f := range append(masks[p.framing], congestionByte) {
		masked.set(f, ^uint64(0))
	}
	if p.framing == local {
		return masked.data
	}
	return withOnesForLRH(masked.data[p.net:])
}

func withOnesForLRH(data []byte) []byte { return append(bytes.Repeat([]byte{0xff}, 8), data...) }

func lowByteFirst(crc uint32) []byte { return binary.LittleEndian.AppendUint32(nil, crc) }

func crcOf(data []byte) []byte { return lowByteFirst(crc32.ChecksumIEEE(data)) }

func vcrc(data []byte) uint16 {
	crc := uint16(0xffff)
	for _, b := range data {
		crc ^= uint16(b)
		for range 8 {
			crc = crc>>1 ^ crc&1*0xd008
		}
	}
	return ^crc
}

func internetChecksum(header []byte) uint64 {
	var sum uint64
	for pair := range slices.Chunk(header, 2) {
		sum += uint64(binary.BigEndian.Uint16(pair))
	}
	for sum > 0xffff {
		sum = sum>>16 + sum&0xffff
	}
	return ^sum
}

// frame puts the packet together again, with its checksum and its CRCs.
func (p *packet) frame() hw.Frame {
	p = p.clone()
	if p.framing == overIPv4 {
		p.set(ipChecksum, 0)
		p.set(ipChecksum, internetChecksum(p.data[p.net:p.bth-8]))
	}
	data, link := p.data, hw.LinkEthernet
	if p.icrc != nil {
		data = append(data, p.icrc(p)...)
	} else if p.framing != foreign {
		data = append(data, crcOf(p.covered())...)
	}
	if p.native() {
		data, link = binary.LittleEndian.AppendUint16(data, vcrc(data)), hw.LinkInfiniBand
	}
	if p.spoil != nil {
		data = p.spoil(data)
	}
	return hw.Frame{Data: data, Length: len(data), Time: int64(p.time), LinkType: link, Channel: p.channel}
}

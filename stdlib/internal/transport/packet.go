package transport

import (
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/stdlib/internal/fields"
)

// role is what an operation does in a message.
type role struct {
	op           Op
	starts, ends bool
	response     bool
	plainWrite   bool // it ends a write that consumes no receive
}

// roles is indexed by the low five bits of an opcode.
var roles = [32]role{
	0x00: {op: Send, starts: true},
	0x01: {op: Send},
	0x02: {op: Send, ends: true},
	0x03: {op: Send, ends: true},
	0x04: {op: Send, starts: true, ends: true},
	0x05: {op: Send, starts: true, ends: true},
	0x06: {op: Write, starts: true},
	0x07: {op: Write},
	0x08: {op: Write, ends: true, plainWrite: true},
	0x09: {op: Write, ends: true},
	0x0a: {op: Write, starts: true, ends: true, plainWrite: true},
	0x0b: {op: Write, starts: true, ends: true},
	0x0c: {op: Read, starts: true, ends: true},
	0x0d: {op: Read, response: true, starts: true},
	0x0e: {op: Read, response: true},
	0x0f: {op: Read, response: true, ends: true},
	0x10: {op: Read, response: true, starts: true, ends: true},
	0x11: {response: true, starts: true, ends: true},
	0x12: {op: CompareSwap, response: true, starts: true, ends: true},
	0x13: {op: CompareSwap, starts: true, ends: true},
	0x14: {op: FetchAdd, starts: true, ends: true},
	0x16: {op: Send, ends: true},
	0x17: {op: Send, starts: true, ends: true},
	0x1c: {op: Flush, starts: true, ends: true},
	0x1d: {op: AtomicWrite, starts: true, ends: true},
}

func roleOf(opcode uint8) *role { return &roles[opcode&0x1f] }

// fetches reports whether only a response of its own completes the operation.
func (op Op) fetches() bool { return op >= Read }

func (op Op) atomic() bool { return op == CompareSwap || op == FetchAdd }

// The kinds of AETH syndrome.
const (
	kindACK = 0
	kindRNR = 1
	kindNAK = 3
)

// headers is what the tracker reads in a frame's transport headers.
type headers struct {
	length   int // of the payload, or -1 if the capture cannot tell
	va       uint64
	result   uint64
	psn      uint32
	rKey     uint32
	size     uint32 // the DMA length
	msn      uint32
	icrc     uint32
	pad      uint32 // its bytes, as a big-endian number
	extra    uint32 // immediate data, or the key to invalidate
	ipID     uint16
	port     uint16 // the UDP source port
	pKey     uint16
	opcode   uint8
	syndrome uint8
	ackReq   bool
	cut      bool // the capture lacks one of its headers
}

// packet is a frame as the tracker sees it. Its pointers are borrowed, unless it comes from keep.
type packet struct {
	headers
	role   *role
	frame  *dec.Frame
	iface  int32 // what a cooked capture adds to the frame's channel
	intact bool  // its ICRC is right
	// These read more of the packet at hand.
	reader *packetReader
	event  *dec.Packet
	// A kept packet has these instead, if it has its bytes.
	keptRaw, keptPayload []byte
}

// keep returns a packet that owns its frame and, if asked, its bytes.
func (p *packet) keep(bytes bool) *packet {
	kept := &packet{headers: p.headers, role: p.role, frame: new(*p.frame), iface: p.iface, intact: p.intact}
	if bytes {
		kept.keptRaw, kept.keptPayload = slices.Clone(p.raw()), slices.Clone(p.payload())
	}
	return kept
}

// channel tells the interfaces apart on which packets were recorded.
func (p *packet) channel() int32 { return int32(p.frame.Channel) + p.iface }

// raw returns the whole frame.
func (p *packet) raw() []byte {
	if p.event == nil {
		return p.keptRaw
	}
	return p.event.KnownData()
}

// payload returns as much of it as the capture holds.
func (p *packet) payload() []byte {
	if p.event == nil {
		return p.keptPayload
	}
	data, _ := p.reader.readPayload(p.event)
	return data
}

// transportLength returns the bytes from the BTH through the ICRC.
func (p *packet) transportLength() int { return int(fields.Number(p.reader.length, p.event)) }

// hasAETH reports whether a response has an AETH that the capture holds.
func (p *packet) hasAETH() bool { return !p.cut && (p.role.starts || p.role.ends) }

func (p *packet) kind() uint8 { return p.syndrome >> 5 & 3 }

// refuses reports whether a response is a NAK or an RNR NAK. One inside a read response is a fault, not a NAK.
func (p *packet) refuses() bool {
	return p.role.op == NoMessage && (p.kind() == kindNAK || p.kind() == kindRNR)
}

// rnrWait returns the nanoseconds that a timer code stands for: 10 us, then 20 and 30 us doubling in turn, and 0 last.
func rnrWait(syndrome uint8) int64 {
	code := int(syndrome & 0x1f)
	switch code {
	case 0:
		code = 32
	case 1:
		return 10_000
	}
	return int64(2+code%2) * 10_000 << (code/2 - 1)
}

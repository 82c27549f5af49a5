package hw

import (
	"encoding/binary"
	"fmt"
	"math"
)

// The header of a record in Endace's Extensible Record Format:
//
//	 0  time, little-endian: 32 bits of binary fraction, then 32 of seconds
//	 8  type; the top bit announces an 8-byte extension header, as does each of those
//	 9  flags
//	10  rlen: the length of the record, with header and padding
//	12  loss counter
//	14  wlen: the length on the wire

// erfHeaderSize is the length of the header without extensions.
const erfHeaderSize = 16

const (
	erfTypeEthernet          = 2
	erfTypeColorPOS          = 10
	erfTypeColorEthernet     = 11
	erfTypeDSMColorPOS       = 15
	erfTypeDSMColorEthernet  = 16
	erfTypeColorMultiPOS     = 17
	erfTypeColorHashPOS      = 19
	erfTypeColorHashEthernet = 20
	erfTypeInfiniBand        = 21
	erfTypeIPv4              = 22
	erfTypeIPv6              = 23
	erfTypeFlowControl       = 25
	erfTypeProvenance        = 27
	erfTypePad               = 48 // also the highest type

	erfMoreHeaders   = 0x80
	erfExtensionSize = 8
	erfEthernetPad   = 2

	erfFlagInterface = 0x43 // the third bit lies apart from the first two
	erfFlagVarying   = 0x04
	erfFlagReceive   = 0x10
	erfFlagInternal  = 0x20
	erfFlagReserved  = 0x80

	nanosPerSecond = 1_000_000_000
)

// erfHeader is at least the first erfHeaderSize bytes of a record.
type erfHeader []byte

// Type is the record's type, without the extension bit.
func (h erfHeader) Type() byte { return h[8] &^ erfMoreHeaders }

// RecordLength is the distance to the next record of a raw file.
func (h erfHeader) RecordLength() int { return int(binary.BigEndian.Uint16(h[10:])) }

// IsPad reports whether the record is filler, which a raw file does not count as a frame.
func (h erfHeader) IsPad() bool { return h.Type() == erfTypePad }

// Valid reports whether the type and the record length are possible.
func (h erfHeader) Valid() bool {
	return h.Type() != 0 && h.Type() <= erfTypePad && h.RecordLength() >= erfHeaderSize
}

func (h erfHeader) wireLength() int { return int(binary.BigEndian.Uint16(h[14:])) }

func (h erfHeader) channel() int { return int(h[9]&0x03 | h[9]&0x40>>4) }

func erfChannelFlags(channel int) byte { return byte(channel&0x03 | channel&0x04<<4) }

// time rounds to the nearest nanosecond, as Wireshark does.
func (h erfHeader) time() int64 {
	stamp := binary.LittleEndian.Uint64(h)
	return int64(stamp>>32*nanosPerSecond + (stamp&math.MaxUint32*nanosPerSecond+1<<31)>>32)
}

// countsLoss is false for the types that keep a colour in the loss counter's place.
func (h erfHeader) countsLoss() bool {
	switch h.Type() {
	case erfTypeColorPOS, erfTypeColorEthernet, erfTypeDSMColorPOS, erfTypeDSMColorEthernet,
		erfTypeColorMultiPOS, erfTypeColorHashPOS, erfTypeColorHashEthernet:
		return false
	}
	return true
}

func (h erfHeader) linkType() LinkType {
	switch h.Type() {
	case erfTypeInfiniBand:
		return LinkInfiniBand
	case erfTypeFlowControl:
		return LinkFlowControl
	case erfTypeEthernet, erfTypeColorEthernet, erfTypeDSMColorEthernet, erfTypeColorHashEthernet:
		return LinkEthernet
	case erfTypeIPv4, erfTypeIPv6:
		return LinkRaw
	}
	return LinkERF
}

// envelopeSize is where the packet starts. It exceeds len(h) if h ends before that.
func (h erfHeader) envelopeSize() int {
	size := erfHeaderSize
	for more := h[8]; more&erfMoreHeaders != 0; size += erfExtensionSize {
		if size >= len(h) {
			return size + erfExtensionSize
		}
		more = h[size]
	}
	if h.linkType() == LinkEthernet {
		size += erfEthernetPad
	}
	return size
}

// unwrapERF turns a frame whose Data is an ERF record into the packet inside it.
// A record of another kind, or a broken one, stays whole.
func unwrapERF(f *Frame) {
	h := erfHeader(f.Data)
	if len(h) < erfHeaderSize {
		f.Malformed = "the ERF record is too short for its 16-byte header"
		return
	}
	flags := h[9]
	f.Time = h.time()
	f.Channel = h.channel()
	if flags&erfFlagReceive != 0 {
		f.Errors |= ErrorReceive
	}
	if flags&erfFlagInternal != 0 {
		f.Errors |= ErrorInternal
	}
	if lost := int(binary.BigEndian.Uint16(h[12:])); lost > f.Lost && h.countsLoss() {
		f.Lost = lost
	}
	start := h.envelopeSize()
	if start > len(h) {
		f.Malformed = "the ERF record ends inside its extension headers or pad"
		return
	}
	if link := h.linkType(); link != LinkERF {
		f.LinkType = link
		f.Length = h.wireLength()
		f.Envelope = h[:start:start]
		f.Data = h[start:min(len(h), start+f.Length)]
	}
}

// needsERF reports whether f is to be written inside an ERF record: because it came
// in one, or because Wireshark reads its link type no other way.
func needsERF(f *Frame) bool {
	return f.LinkType == LinkInfiniBand || f.LinkType == LinkFlowControl || hasERFEnvelope(f)
}

func hasERFEnvelope(f *Frame) bool {
	h := erfHeader(f.Envelope)
	return len(h) >= erfHeaderSize && f.LinkType != LinkERF &&
		h.linkType() == f.LinkType && h.envelopeSize() == len(h)
}

// appendERFEnvelope appends the header for a frame that needs one. It starts from the
// frame's own Envelope and changes only what no longer agrees with the frame.
func appendERFEnvelope(dst []byte, f *Frame) ([]byte, error) {
	start := len(dst)
	switch {
	case hasERFEnvelope(f):
		dst = append(dst, f.Envelope...)
	case f.LinkType == LinkFlowControl:
		dst = append(dst, []byte{8: erfTypeFlowControl, 9: erfFlagVarying, erfHeaderSize - 1: 0}...)
	default:
		dst = append(dst, []byte{8: erfTypeInfiniBand, 9: erfFlagVarying, erfHeaderSize - 1: 0}...)
	}
	h := erfHeader(dst[start:])
	stored, wire := len(h)+len(f.Data), max(f.Length, len(f.Data))
	if max(stored, wire) > math.MaxUint16 {
		return dst[:start], fmt.Errorf("its %d bytes do not fit an ERF record, which holds 65535 with its header", wire)
	}
	if h.time() != f.Time {
		// One step of the fraction is 0.23 ns, so the nearest one reads back exactly.
		fraction := (uint64(f.Time%nanosPerSecond)<<32 + nanosPerSecond/2) / nanosPerSecond
		binary.LittleEndian.PutUint64(h, uint64(f.Time/nanosPerSecond)<<32|fraction)
	}
	h[9] = h[9]&^(erfFlagInterface|erfFlagReceive|erfFlagInternal) | erfChannelFlags(f.Channel)
	if f.Errors&ErrorReceive != 0 {
		h[9] |= erfFlagReceive
	}
	if f.Errors&ErrorInternal != 0 {
		h[9] |= erfFlagInternal
	}
	binary.BigEndian.PutUint16(h[10:], uint16(stored))
	if h.countsLoss() {
		binary.BigEndian.PutUint16(h[12:], uint16(min(max(f.Lost, 0), math.MaxUint16)))
	}
	binary.BigEndian.PutUint16(h[14:], uint16(wire))
	return dst, nil
}

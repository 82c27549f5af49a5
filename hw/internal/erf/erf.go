// Package erf reads and makes the headers of Endace's Extensible Record Format.
//
//	 0  time, little-endian: 32 bits of binary fraction, then 32 of seconds
//	 8  type; the top bit announces an 8-byte extension header, as does each of those
//	 9  flags
//	10  rlen: the length of the record, with header and padding
//	12  loss counter
//	14  wlen: the length on the wire
package erf

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/ibscript/ibscript/hw/internal/frame"
)

// HeaderSize is the length of the header without extensions.
const HeaderSize = 16

const (
	typeEthernet          = 2
	typeColorPOS          = 10
	typeColorEthernet     = 11
	typeDSMColorPOS       = 15
	typeDSMColorEthernet  = 16
	typeColorMultiPOS     = 17
	typeColorHashPOS      = 19
	typeColorHashEthernet = 20
	typeInfiniBand        = 21
	typeIPv4              = 22
	typeIPv6              = 23
	typeFlowControl       = 25
	typeProvenance        = 27
	typePad               = 48 // also the highest type

	moreHeaders   = 0x80
	extensionSize = 8
	ethernetPad   = 2

	flagInterface = 0x43 // the third bit lies apart from the first two
	flagVarying   = 0x04
	flagReceive   = 0x10
	flagInternal  = 0x20
	flagReserved  = 0x80

	second = 1_000_000_000
)

// Header is at least the first HeaderSize bytes of a record.
type Header []byte

// Type is the record's type, without the extension bit.
func (h Header) Type() byte { return h[8] &^ moreHeaders }

// RecordLength is the distance to the next record of a raw file.
func (h Header) RecordLength() int { return int(binary.BigEndian.Uint16(h[10:])) }

// IsPad reports whether the record is filler, which a raw file does not count as a frame.
func (h Header) IsPad() bool { return h.Type() == typePad }

// Valid reports whether the type and the record length are possible.
func (h Header) Valid() bool {
	return h.Type() != 0 && h.Type() <= typePad && h.RecordLength() >= HeaderSize
}

func (h Header) wireLength() int { return int(binary.BigEndian.Uint16(h[14:])) }

func (h Header) channel() int { return int(h[9]&0x03 | h[9]&0x40>>4) }

func channelFlags(channel int) byte { return byte(channel&0x03 | channel&0x04<<4) }

// time rounds to the nearest nanosecond, as Wireshark does.
func (h Header) time() int64 {
	stamp := binary.LittleEndian.Uint64(h)
	return int64(stamp>>32*second + (stamp&math.MaxUint32*second+1<<31)>>32)
}

// countsLoss is false for the types that keep a colour in the loss counter's place.
func (h Header) countsLoss() bool {
	switch h.Type() {
	case typeColorPOS, typeColorEthernet, typeDSMColorPOS, typeDSMColorEthernet,
		typeColorMultiPOS, typeColorHashPOS, typeColorHashEthernet:
		return false
	}
	return true
}

func (h Header) linkType() frame.LinkType {
	switch h.Type() {
	case typeInfiniBand:
		return frame.LinkInfiniBand
	case typeFlowControl:
		return frame.LinkFlowControl
	case typeEthernet, typeColorEthernet, typeDSMColorEthernet, typeColorHashEthernet:
		return frame.LinkEthernet
	case typeIPv4, typeIPv6:
		return frame.LinkRaw
	}
	return frame.LinkERF
}

// envelopeSize is where the packet starts. It exceeds len(h) if h ends before that.
func (h Header) envelopeSize() int {
	size := HeaderSize
	for more := h[8]; more&moreHeaders != 0; size += extensionSize {
		if size >= len(h) {
			return size + extensionSize
		}
		more = h[size]
	}
	if h.linkType() == frame.LinkEthernet {
		size += ethernetPad
	}
	return size
}

// Unwrap turns a frame whose Data is an ERF record into the packet inside it.
// A record of another kind, or a broken one, stays whole.
func Unwrap(f *frame.Frame) {
	h := Header(f.Data)
	if len(h) < HeaderSize {
		f.Malformed = "the ERF record is too short for its 16-byte header"
		return
	}
	flags := h[9]
	f.Time = h.time()
	f.Channel = h.channel()
	if flags&flagReceive != 0 {
		f.Errors |= frame.ErrorReceive
	}
	if flags&flagInternal != 0 {
		f.Errors |= frame.ErrorInternal
	}
	if lost := int(binary.BigEndian.Uint16(h[12:])); lost > f.Lost && h.countsLoss() {
		f.Lost = lost
	}
	start := h.envelopeSize()
	if start > len(h) {
		f.Malformed = "the ERF record ends inside its extension headers or pad"
		return
	}
	if link := h.linkType(); link != frame.LinkERF {
		f.LinkType = link
		f.Length = h.wireLength()
		f.Envelope = h[:start:start]
		f.Data = h[start:min(len(h), start+f.Length)]
	}
}

// Wraps reports whether f is to be written inside an ERF record: because it came
// in one, or because Wireshark reads its link type no other way.
func Wraps(f *frame.Frame) bool {
	return f.LinkType == frame.LinkInfiniBand || f.LinkType == frame.LinkFlowControl || hasEnvelope(f)
}

func hasEnvelope(f *frame.Frame) bool {
	h := Header(f.Envelope)
	return len(h) >= HeaderSize && f.LinkType != frame.LinkERF &&
		h.linkType() == f.LinkType && h.envelopeSize() == len(h)
}

// AppendEnvelope appends the header for a frame that Wraps. It starts from the
// frame's own Envelope and changes only what no longer agrees with the frame.
func AppendEnvelope(dst []byte, f *frame.Frame) ([]byte, error) {
	start := len(dst)
	switch {
	case hasEnvelope(f):
		dst = append(dst, f.Envelope...)
	case f.LinkType == frame.LinkFlowControl:
		dst = append(dst, []byte{8: typeFlowControl, 9: flagVarying, HeaderSize - 1: 0}...)
	default:
		dst = append(dst, []byte{8: typeInfiniBand, 9: flagVarying, HeaderSize - 1: 0}...)
	}
	h := Header(dst[start:])
	stored, wire := len(h)+len(f.Data), max(f.Length, len(f.Data))
	if max(stored, wire) > math.MaxUint16 {
		return dst[:start], fmt.Errorf("its %d bytes do not fit an ERF record, which holds 65535 with its header", wire)
	}
	if h.time() != f.Time {
		// One step of the fraction is 0.23 ns, so the nearest one reads back exactly.
		fraction := (uint64(f.Time%second)<<32 + second/2) / second
		binary.LittleEndian.PutUint64(h, uint64(f.Time/second)<<32|fraction)
	}
	h[9] = h[9]&^(flagInterface|flagReceive|flagInternal) | channelFlags(f.Channel)
	if f.Errors&frame.ErrorReceive != 0 {
		h[9] |= flagReceive
	}
	if f.Errors&frame.ErrorInternal != 0 {
		h[9] |= flagInternal
	}
	binary.BigEndian.PutUint16(h[10:], uint16(stored))
	if h.countsLoss() {
		binary.BigEndian.PutUint16(h[12:], uint16(min(max(f.Lost, 0), math.MaxUint16)))
	}
	binary.BigEndian.PutUint16(h[14:], uint16(wire))
	return dst, nil
}

package hw

import (
	"encoding/binary"
	"math"
	"math/bits"
)

var le = binary.LittleEndian

// byteOrder does the work of binary.ByteOrder without a call through an interface.
type byteOrder struct{ big bool }

func (o byteOrder) u16(b []byte) uint16 {
	if o.big {
		return binary.BigEndian.Uint16(b)
	}
	return le.Uint16(b)
}

func (o byteOrder) u32(b []byte) uint32 {
	v := le.Uint32(b)
	if o.big {
		return bits.ReverseBytes32(v)
	}
	return v
}

func (o byteOrder) u64(b []byte) uint64 {
	if o.big {
		return binary.BigEndian.Uint64(b)
	}
	return le.Uint64(b)
}

// toInt caps a count from a file at what an int holds on this platform.
func toInt(v uint64) int { return int(min(v, math.MaxInt)) }

// setFrame starts f afresh.
func setFrame(f *Frame, data []byte, wireLength uint32, link LinkType) {
	*f = Frame{}
	f.Data, f.Length, f.LinkType = data, max(len(data), toInt(uint64(wireLength))), link
}

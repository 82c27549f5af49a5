// Package wire holds the arithmetic of InfiniBand packets: the two CRCs and the order of PSNs.
//
// CRCs are sent low byte first. They are returned here as their bytes read in wire order,
// which is how Wireshark prints them.
package wire

import (
	"hash/crc32"
	"math/bits"
)

const (
	lrhLength  = 8
	grhLength  = 40 // an IPv6 header has the same layout
	udpLength  = 8
	bthVariant = 4 // the BTH byte that holds FECN and BECN

	// A packet is copied whole up to this size, since crc32 is slow on short pieces.
	copyLimit = 512
	// headLength covers the longest run of headers with variant fields, rounded so that
	// the copy, with its stand-in LRH, is a multiple of crc32's 16-byte stride.
	headLength = 128 - lrhLength
)

// LocalICRC returns the ICRC of a packet with no GRH, given from the LRH through the pad.
func LocalICRC(packet []byte, scratch *[]byte) uint64 {
	buffer, tail := stage(packet, scratch)
	head := buffer[lrhLength:]
	head[0] |= 0xf0 // VL
	head[lrhLength+bthVariant] = 0xff
	return finish(head, packet, tail)
}

// GlobalICRC returns the ICRC of a global or RoCEv1 packet, given from the GRH through the pad.
func GlobalICRC(packet []byte, scratch *[]byte) uint64 {
	buffer, tail := stage(packet, scratch)
	head := buffer[lrhLength:]
	maskRouting(head)
	head[grhLength+bthVariant] = 0xff
	return finish(buffer, packet, tail)
}

// IPICRC returns the ICRC of a RoCEv2 packet, given from the IP header through the pad.
func IPICRC(packet []byte, scratch *[]byte) uint64 {
	buffer, tail := stage(packet, scratch)
	head, udp := buffer[lrhLength:], grhLength
	if head[0]>>4 == 6 {
		maskRouting(head)
	} else {
		udp = 4 * int(head[0]&0x0f)
		head[1], head[8], head[10], head[11] = 0xff, 0xff, 0xff, 0xff // TOS, TTL, checksum
	}
	head[udp+6], head[udp+7], head[udp+udpLength+bthVariant] = 0xff, 0xff, 0xff
	return finish(buffer, packet, tail)
}

// maskRouting sets the traffic class, flow label and hop limit to ones.
func maskRouting(grh []byte) {
	grh[0] |= 0x0f
	grh[1], grh[2], grh[3], grh[7] = 0xff, 0xff, 0xff, 0xff
}

// stage copies the start of a packet behind an LRH of ones, and returns the bytes that it left.
// The buffer has a fixed size, so masking is safe however short the packet is.
func stage(packet []byte, scratch *[]byte) (buffer, tail []byte) {
	const size = lrhLength + copyLimit
	if cap(*scratch) < size {
		*scratch = make([]byte, size)
	}
	if len(packet) > copyLimit {
		packet, tail = packet[:headLength], packet[headLength:]
	}
	buffer = (*scratch)[:size]
	copy(buffer, "\xff\xff\xff\xff\xff\xff\xff\xff")
	copy(buffer[lrhLength:], packet)
	return buffer, tail
}

// finish sums the staged bytes, from where the caller says, and then the tail.
func finish(staged, packet, tail []byte) uint64 {
	unused := copyLimit - (len(packet) - len(tail))
	crc := crc32.ChecksumIEEE(staged[:len(staged)-unused])
	if len(tail) > 0 {
		crc = crc32.Update(crc, crc32.IEEETable, tail)
	}
	return uint64(bits.ReverseBytes32(crc))
}

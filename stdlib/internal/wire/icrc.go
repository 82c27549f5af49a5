// Package wire holds the arithmetic of InfiniBand packets: the two CRCs and the order of PSNs.
//
// CRCs are sent low byte first. They are returned here as their bytes read in wire order,
// which is how Wireshark prints them.
package wire

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
)

const (
	lrhLength  = 8
	grhLength  = 40 // an IPv6 header has the same layout
	udpLength  = 8
	bthVariant = 4 // the BTH byte that holds FECN and BECN

	// Package crc32 is fast only on 64 bytes or more, in steps of 16.
	fastLength, fastStep = 64, 16
	// A packet is copied whole up to copyLimit. Of a longer one, the copy takes at
	// least headLength, which covers the longest run of headers with variant fields.
	copyLimit, headLength = 512, 80
	// The copy begins at this offset, leaving room for an LRH and for zeros before that.
	copyStart = fastLength + lrhLength
)

// LocalICRC returns the ICRC of a packet with no GRH, given from the LRH through the pad.
func LocalICRC(packet []byte, scratch *[]byte) uint64 {
	buffer, n := stage(packet, scratch)
	head := buffer[copyStart:]
	head[0] |= 0xf0 // VL
	head[lrhLength+bthVariant] = 0xff
	return finish(buffer, copyStart, copyStart+n, packet[n:])
}

// GlobalICRC returns the ICRC of a global or RoCEv1 packet, given from the GRH through the pad.
func GlobalICRC(packet []byte, scratch *[]byte) uint64 {
	buffer, n := stage(packet, scratch)
	head := buffer[copyStart:]
	maskRouting(head)
	head[grhLength+bthVariant] = 0xff
	return finish(buffer, copyStart-lrhLength, copyStart+n, packet[n:])
}

// IPICRC returns the ICRC of a RoCEv2 packet, given from the IP header through the pad.
func IPICRC(packet []byte, scratch *[]byte) uint64 {
	buffer, n := stage(packet, scratch)
	head, udp := buffer[copyStart:], grhLength
	if head[0]>>4 == 6 {
		maskRouting(head)
	} else {
		udp = 4 * int(head[0]&0x0f)
		head[1], head[8], head[10], head[11] = 0xff, 0xff, 0xff, 0xff // TOS, TTL, checksum
	}
	head[udp+6], head[udp+7], head[udp+udpLength+bthVariant] = 0xff, 0xff, 0xff
	return finish(buffer, copyStart-lrhLength, copyStart+n, packet[n:])
}

// maskRouting sets the traffic class, flow label and hop limit to ones.
func maskRouting(grh []byte) {
	grh[0] |= 0x0f
	grh[1], grh[2], grh[3], grh[7] = 0xff, 0xff, 0xff, 0xff
}

// staging has a fixed size, so masking is safe however short the packet is.
type staging [copyStart + copyLimit]byte

// stage copies the first n bytes of a packet behind an LRH of ones.
func stage(packet []byte, scratch *[]byte) (buffer *staging, n int) {
	if cap(*scratch) < len(buffer) {
		*scratch = make([]byte, len(buffer))
	}
	buffer = (*staging)((*scratch)[:len(buffer)])
	n = len(packet)
	if n > copyLimit {
		n = headLength + n%fastStep
	}
	binary.LittleEndian.PutUint64(buffer[copyStart-lrhLength:], ^uint64(0))
	copy(buffer[copyStart:], packet[:n])
	return buffer, n
}

// finish sums the staged bytes from start to end, and then the tail. The CRC's seed of ones is the
// same as inverting the first four bytes. With that done, zeros in front change nothing, and
// can bring the length to one that is fast.
func finish(buffer *staging, start, end int, tail []byte) uint64 {
	binary.LittleEndian.PutUint32(buffer[start:], ^binary.LittleEndian.Uint32(buffer[start:]))
	*(*[fastLength]byte)(buffer[start-fastLength:]) = [fastLength]byte{}
	length := max(fastLength, (end-start+fastStep-1)&^(fastStep-1))
	crc := crc32.Update(^uint32(0), crc32.IEEETable, buffer[end-length:end])
	if len(tail) > 0 {
		crc = crc32.Update(crc, crc32.IEEETable, tail)
	}
	return uint64(bits.ReverseBytes32(crc))
}

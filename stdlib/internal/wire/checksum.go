package wire

import (
	"encoding/binary"
	"math/bits"
)

const (
	ipv4Length     = 20
	ipChecksumAt   = 10
	udpChecksumAt  = 6
	protocolUDP    = 17
	ipv4AddressAt  = 12
	ipv6AddressAt  = 8
	ipv6NextHeader = 6
)

// IPChecksum returns the checksum of an IPv4 header, whatever its checksum field holds (RFC 791).
func IPChecksum(header []byte) uint16 {
	if len(header) < ipv4Length {
		return ^fold(sumWithout(header, ipChecksumAt))
	}
	// Every RoCEv2 packet comes here, so the fixed part is summed without a loop.
	be, fixed := binary.BigEndian, (*[ipv4Length]byte)(header)
	total := uint64(be.Uint32(fixed[0:])) + uint64(be.Uint32(fixed[4:])) + uint64(be.Uint16(fixed[8:])) +
		uint64(be.Uint32(fixed[12:])) + uint64(be.Uint32(fixed[16:]))
	return ^fold(total + sum(header[ipv4Length:]))
}

// UDPChecksum returns the checksum of the UDP datagram in an IP packet, whatever its checksum field holds (RFC 768).
func UDPChecksum(packet []byte) uint16 {
	start := ipHeaderLength(packet)
	if start < ipv4Length || len(packet) < start+udpLength {
		return 0
	}
	addresses, datagram := packet[ipv4AddressAt:ipv4Length], packet[start:]
	if packet[0]>>4 == 6 {
		addresses = packet[ipv6AddressAt:grhLength]
	}
	checksum := ^fold(sum(addresses) + protocolUDP + uint64(len(datagram)) + sumWithout(datagram, udpChecksumAt))
	if checksum == 0 {
		return 0xffff // zero would mean that there is none
	}
	return checksum
}

func ipHeaderLength(packet []byte) int {
	switch {
	case len(packet) == 0:
		return 0
	case packet[0]>>4 == 6:
		return grhLength
	}
	return 4 * int(packet[0]&0x0f)
}

// sumWithout leaves out the word at an offset.
func sumWithout(data []byte, at int) uint64 {
	return sum(data[:min(at, len(data))]) + sum(data[min(at+2, len(data)):])
}

func sum(data []byte) (total uint64) {
	for ; len(data) >= 2; data = data[2:] {
		total += uint64(binary.BigEndian.Uint16(data))
	}
	if len(data) == 1 {
		total += uint64(data[0]) << 8
	}
	return total
}

// fold adds the carries back in. A number plus itself with its halves swapped has their sum, carry included, in its upper half.
func fold(total uint64) uint16 {
	half := uint32((total + bits.RotateLeft64(total, 32)) >> 32)
	return uint16((half + bits.RotateLeft32(half, 16)) >> 16)
}

// Package wire holds the arithmetic of InfiniBand packets: the two CRCs and the order of PSNs.
//
// CRCs are sent low byte first. They are returned here as their bytes read in wire order,
// which is how Wireshark prints them.
package wire

import (
	"hash/crc32"
	"math/bits"

	"github.com/ibscript/ibscript/stdlib/internal/crc"
)

const (
	lrhLength  = 8
	grhLength  = 40 // an IPv6 header has the same layout
	udpLength  = 8
	bthVariant = 4 // the BTH byte that holds FECN and BECN
)

var (
	icrc = crc.New(crc32.IEEE)
	// afterLRH is the register after an LRH of ones, which stands in front of a GRH or an IP header.
	afterLRH = ^crc32.ChecksumIEEE([]byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff})

	// The fields that may change on the way count as ones: the VL; the traffic class, flow label and hop limit; the UDP checksum.
	localMask  = crc.Mask{0: 0xf0, lrhLength + bthVariant: 0xff}
	globalMask = crc.Mask{0x0f, 0xff, 0xff, 0xff, 7: 0xff, grhLength + bthVariant: 0xff}
	ipv6Mask   = withUDP(crc.Mask{0x0f, 0xff, 0xff, 0xff, 7: 0xff}, grhLength)
	// ipv4Masks has the TOS, TTL and checksum, for each length of the header.
	ipv4Masks = func() (masks [16]crc.Mask) {
		for words := range masks {
			masks[words] = withUDP(crc.Mask{1: 0xff, 8: 0xff, 10: 0xff, 11: 0xff}, 4*words)
		}
		return masks
	}()
)

func withUDP(mask crc.Mask, udp int) crc.Mask {
	mask[udp+udpChecksumAt], mask[udp+udpChecksumAt+1], mask[udp+udpLength+bthVariant] = 0xff, 0xff, 0xff
	return mask
}

// LocalICRC returns the ICRC of a packet with no GRH, given from the LRH through the pad.
func LocalICRC(packet []byte) uint64 { return finish(icrc.Update(^uint32(0), packet, &localMask)) }

// GlobalICRC returns the ICRC of a global or RoCEv1 packet, given from the GRH through the pad.
func GlobalICRC(packet []byte) uint64 { return finish(icrc.Update(afterLRH, packet, &globalMask)) }

// IPICRC returns the ICRC of a RoCEv2 packet, given from the IP header through the pad.
func IPICRC(packet []byte) uint64 {
	mask := &ipv6Mask
	if len(packet) > 0 && packet[0]>>4 != 6 {
		mask = &ipv4Masks[packet[0]&0x0f]
	}
	return finish(icrc.Update(afterLRH, packet, mask))
}

func finish(register uint32) uint64 { return uint64(bits.ReverseBytes32(^register)) }

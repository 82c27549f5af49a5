package wire

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
)

var zeros [4096]byte

// ICRCChange returns the bits of a stored ICRC that flip when these bits of the IPv4 identification and
// the UDP source port do, and perhaps AckReq. The length counts from the BTH through the ICRC.
func ICRCChange(ipID, port uint16, ackReq bool, length int) uint32 {
	if ipID == 0 && port == 0 && !ackReq {
		return 0
	}
	// The change runs from the identification, through the UDP header, to the end of the BTH.
	const portAt, bthAt, bthSize, icrcSize = 16, 24, 12, 4
	var change [bthAt + bthSize]byte
	binary.BigEndian.PutUint16(change[:], ipID)
	binary.BigEndian.PutUint16(change[portAt:], port)
	if ackReq {
		change[bthAt+8] = 0x80
	}
	// Update inverts at both ends, which a difference must not have.
	crc := crc32.Update(^uint32(0), crc32.IEEETable, change[:])
	for rest := length - bthSize - icrcSize; rest > 0; rest -= len(zeros) {
		crc = crc32.Update(crc, crc32.IEEETable, zeros[:min(rest, len(zeros))])
	}
	return bits.ReverseBytes32(^crc)
}

// PadChange returns the bits of a stored ICRC that are owed to the pad, which is given as a big-endian number.
func PadChange(pad uint32) uint32 {
	if pad == 0 {
		return 0
	}
	return padChange(pad)
}

func padChange(pad uint32) (change uint32) {
	for shift := 24; shift >= 0; shift -= 8 {
		change = change>>8 ^ crc32.IEEETable[byte(change)^byte(pad>>shift)]
	}
	return bits.ReverseBytes32(change)
}

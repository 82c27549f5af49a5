package wire

import (
	"math/bits"

	"github.com/ibscript/ibscript/stdlib/internal/crc"
)

// vcrcPolynomial is 0x100B with its bits reversed.
const vcrcPolynomial = 0xd008

var (
	vcrc   = crc.New(vcrcPolynomial)
	noMask crc.Mask
)

// VCRC returns the variant CRC of a packet, given from the LRH through the ICRC.
func VCRC(packet []byte) uint16 {
	return bits.ReverseBytes16(^uint16(vcrc.Update(0xffff, packet, &noMask)))
}

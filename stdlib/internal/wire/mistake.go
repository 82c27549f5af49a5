package wire

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"
)

// Mistakes is a set of things that a sender gets wrong in computing a CRC.
// Its bits are those of the flags crc_mistake in the decoders.
type Mistakes uint32

// The mistakes. A new one goes at the end, as scripts and results know them by their bits.
const (
	BytesSwapped Mistakes = 1 << iota
	BitsReversed
	NotInverted
	ZeroSeed
	HighBitFirst
	Castagnoli
	PadLeftOut
	PadAdded
	PadZeroed
	LRHLeftOut
	LRHZeroed
	LRHMasked
	LRHUnmasked
	StartsAtBTH
	IDMasked
	MasksZeroed
	NoMasks
	VLUnmasked
	ClassUnmasked
	FlowLabelUnmasked
	HopLimitUnmasked
	IPChecksumUnmasked
	UDPChecksumUnmasked
	BTHUnmasked
	HalvesSwapped
)

const (
	icrcLength, vcrcLength = 4, 2
	bthLength              = 12
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// simplest keeps the explanation with the fewest mistakes. None is kept if the CRC is right.
type simplest struct {
	found bool
	best  Mistakes
}

func (s *simplest) offer(m Mistakes) {
	if !s.found || bits.OnesCount32(uint32(m)) < bits.OnesCount32(uint32(s.best)) {
		s.found, s.best = true, m
	}
}

// compare tries each way of writing a finished CRC of some width. The stored one is read low byte first.
func (s *simplest) compare(crc, stored uint32, width int, m Mistakes) {
	unused := 32 - width
	for _, inversion := range []Mistakes{0, NotInverted} {
		switch stored {
		case crc:
			s.offer(m | inversion)
		case bits.ReverseBytes32(crc) >> unused:
			s.offer(m | inversion | BytesSwapped)
		case bits.ReverseBytes32(bits.Reverse32(crc)):
			s.offer(m | inversion | BitsReversed)
		case bits.Reverse32(crc) >> unused:
			s.offer(m | inversion | BitsReversed | BytesSwapped)
		case bits.RotateLeft32(crc, 16):
			s.offer(m | inversion | HalvesSwapped)
		case bits.RotateLeft32(bits.ReverseBytes32(crc), 16):
			s.offer(m | inversion | HalvesSwapped | BytesSwapped)
		}
		crc ^= ^uint32(0) >> unused
	}
}

// compareICRC tries each way of computing a CRC-32 over an input.
func (s *simplest) compareICRC(input []byte, stored uint32, m Mistakes) {
	reversed := reverseEach(input)
	// Package crc32 inverts the seed that it is given.
	for _, seed := range []struct {
		value   uint32
		mistake Mistakes
	}{{0, 0}, {^uint32(0), ZeroSeed}} {
		m := m | seed.mistake
		s.compare(crc32.Update(seed.value, crc32.IEEETable, input), stored, 32, m)
		s.compare(crc32.Update(seed.value, castagnoli, input), stored, 32, m|Castagnoli)
		s.compare(bits.Reverse32(crc32.Update(seed.value, crc32.IEEETable, reversed)), stored, 32, m|HighBitFirst)
	}
}

func reverseEach(data []byte) []byte {
	reversed := make([]byte, len(data))
	for i, b := range data {
		reversed[i] = bits.Reverse8(b)
	}
	return reversed
}

// VCRCMistakes explains the VCRC of a packet, given from the LRH through the VCRC.
// It returns none if the CRC is right or nothing fits. One wrong VCRC in 2,000 fits by chance.
func VCRCMistakes(packet []byte) Mistakes {
	end := len(packet) - vcrcLength
	if end < lrhLength {
		return 0
	}
	var s simplest
	input, stored := slices.Clone(packet[:end]), uint32(binary.LittleEndian.Uint16(packet[end:]))
	for _, seed := range []Mistakes{0, ZeroSeed} {
		s.compare(uint32(bits.ReverseBytes16(VCRC(input))), stored, 16, seed)
		s.compare(uint32(bits.Reverse16(bits.ReverseBytes16(VCRC(reverseEach(input))))), stored, 16, seed|HighBitFirst)
		// A seed of zero is the same as inverting the first bytes.
		input[0], input[1] = ^input[0], ^input[1]
	}
	return s.best
}

// NativeICRCMistakes explains the ICRC of a packet, given from the LRH through the ICRC.
// It returns none if the CRC is right or nothing fits.
func NativeICRCMistakes(packet []byte) Mistakes {
	const global = 3
	if len(packet) < lrhLength {
		return 0
	}
	l := layout{bth: lrhLength, masks: []mask{{VLUnmasked, 0, []byte{0xf0}}}}
	l.variants = []variant{{LRHMasked, fill(0, lrhLength, 0xff)}}
	if packet[1]&3 == global {
		l.bth, l.masks = lrhLength+grhLength, append(routingMasks(), mask{LRHUnmasked, 0, ones(lrhLength)})
		l.variants = []variant{{LRHUnmasked, func(input []byte) []byte {
			copy(input, packet[:lrhLength])
			input[0] |= 0xf0
			return input
		}}}
	}
	return l.explain(packet)
}

// RoCEICRCMistakes is NativeICRCMistakes for a packet given from the GRH or the IP header through the ICRC.
func RoCEICRCMistakes(packet []byte) Mistakes {
	if ipHeaderLength(packet) < ipv4Length || len(packet) < ipv4Length {
		return 0
	}
	const ip, idAt, idLength = lrhLength, 4, 2
	l := layout{bth: ip + ipHeaderLength(packet), masks: routingMasks()}
	if packet[0]>>4 != 6 {
		l.masks = []mask{
			{ClassUnmasked, ip + 1, ones(1)}, {HopLimitUnmasked, ip + 8, ones(1)}, {IPChecksumUnmasked, ip + ipChecksumAt, ones(2)},
		}
		l.variants = []variant{{IDMasked, fill(ip+idAt, idLength, 0xff)}, {IDMasked, fill(ip+idAt, idLength, 0)}}
	}
	if packet[0]>>4 != 6 || packet[ipv6NextHeader] == protocolUDP {
		l.masks = append(l.masks, mask{UDPChecksumUnmasked, l.bth + udpChecksumAt, ones(2)})
		l.bth += udpLength
	}
	return l.explain(append(ones(lrhLength), packet...))
}

// layout describes a packet that starts with an LRH, or with the ones that stand for it.
type layout struct {
	bth      int
	masks    []mask
	variants []variant
}

// mask is the bits of a variant field, and the mistake of leaving them as they are.
type mask struct {
	mistake Mistakes
	at      int
	bits    []byte
}

// variant is a mistake that changes the input of the CRC once it is masked.
type variant struct {
	mistake Mistakes
	change  func(input []byte) []byte
}

func ones(n int) []byte { return slices.Repeat([]byte{0xff}, n) }

func fill(at, length int, value byte) func([]byte) []byte {
	return func(input []byte) []byte {
		copy(input[at:], slices.Repeat([]byte{value}, length))
		return input
	}
}

func routingMasks() []mask {
	return []mask{
		{ClassUnmasked, lrhLength, []byte{0x0f, 0xf0}},
		{FlowLabelUnmasked, lrhLength + 1, []byte{0x0f, 0xff, 0xff}},
		{HopLimitUnmasked, lrhLength + 7, ones(1)},
	}
}

// explain tries each set of missing masks, and each variant with all masks and with none.
func (l layout) explain(packet []byte) Mistakes {
	end := len(packet) - icrcLength
	if end < l.bth+bthLength {
		return 0
	}
	packet, stored := packet[:end], binary.LittleEndian.Uint32(packet[end:])
	masks := append(l.masks, mask{BTHUnmasked, l.bth + bthVariant, ones(1)})
	variants := append(l.variants, l.commonVariants(packet, masks)...)
	var s simplest
	all := 1<<len(masks) - 1
	for missing := range all + 1 {
		input, m := masked(packet, masks, missing)
		if missing == all {
			m = NoMasks
		}
		s.compareICRC(input, stored, m)
		if missing == 0 || missing == all {
			for _, v := range variants {
				s.compareICRC(v.change(slices.Clone(input)), stored, m|v.mistake)
			}
		}
	}
	return s.best
}

// masked returns a copy of a packet under the masks, but for those whose bit is set in missing.
func masked(packet []byte, masks []mask, missing int) (input []byte, m Mistakes) {
	input = slices.Clone(packet)
	for i, field := range masks {
		if missing>>i&1 == 1 {
			m |= field.mistake
			continue
		}
		for j, b := range field.bits {
			input[field.at+j] |= b
		}
	}
	return input, m
}

func (l layout) commonVariants(packet []byte, masks []mask) []variant {
	pad := int(packet[l.bth+1] >> 4 & 3)
	return []variant{
		{PadLeftOut, func(input []byte) []byte { return input[:len(input)-pad] }},
		{PadAdded, func(input []byte) []byte { return append(input, make([]byte, -len(input)&3)...) }},
		{PadZeroed, fill(len(packet)-pad, pad, 0)},
		{LRHLeftOut, func(input []byte) []byte { return input[lrhLength:] }},
		{LRHZeroed, fill(0, lrhLength, 0)},
		{StartsAtBTH, func(input []byte) []byte { return input[l.bth:] }},
		{MasksZeroed, func(input []byte) []byte {
			for _, field := range masks {
				for j, b := range field.bits {
					input[field.at+j] &^= b
				}
			}
			return input
		}},
	}
}

package wire_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"math/bits"
	"slices"
	"testing"

	"github.com/ibscript/ibscript/stdlib/internal/wire"
)

// Headers through the BTH, whose pad count is 1. No variant field is all ones or all zeros.
var headers = map[string]string{
	"local":  "2002000400070001",
	"global": "6021234500141b40" + "fe800000000000000000000000000001fe800000000000000000000000000002",
	"IPv4":   "45c2003c718c4000401191610a0011010a001201" + "c00012b700281234",
	"IPv6":   "6021234500141140" + "fe800000000000000000000000000001fe800000000000000000000000000002" + "c00012b700281234",
}

const transport = "0410ffff4000011880000007" + "61626355"

// bitwiseCRC is a CRC-32 as hardware describes it, with no final inversion.
func bitwiseCRC(data []byte, crc uint32, highBitFirst bool) uint32 {
	for bit := range 8 * len(data) {
		shift := bit % 8
		if highBitFirst {
			shift = 7 - shift
		}
		crc = crc<<1 ^ (crc>>31^uint32(data[bit/8]>>shift&1))*0x04c11db7
	}
	return crc
}

func TestICRCMistakes(t *testing.T) {
	for _, kind := range kinds {
		if headers[kind.name] == "" {
			continue
		}
		packet, _ := hex.DecodeString(headers[kind.name] + transport)
		plain := append(bytes.Repeat([]byte{0xff}, kind.prefix), packet...)
		input := slices.Clone(plain)
		for at, mask := range kind.masks {
			input[kind.prefix+at] |= mask
		}
		bthUnmasked := slices.Clone(input)
		bthUnmasked[len(input)-12] = 0x40
		right := crc32.ChecksumIEEE(input)
		explain := wire.RoCEICRCMistakes
		if kind.prefix == 0 {
			explain = wire.NativeICRCMistakes
		}
		for stored, want := range map[uint32]wire.Mistakes{
			right:                      0,
			right ^ 0x100:              0,
			bits.ReverseBytes32(right): wire.BytesSwapped,
			bits.Reverse32(right):      wire.BytesSwapped | wire.BitsReversed,
			^right:                     wire.NotInverted,
			right<<16 | right>>16:      wire.HalvesSwapped,

			right&0x00ff00ff<<8 | right>>8&0x00ff00ff: wire.HalvesSwapped | wire.BytesSwapped,

			^bits.Reverse32(bitwiseCRC(input, 0, false)):             wire.ZeroSeed,
			^bitwiseCRC(input, 0xffffffff, true):                     wire.HighBitFirst,
			crc32.Checksum(input, crc32.MakeTable(crc32.Castagnoli)): wire.Castagnoli,
			crc32.ChecksumIEEE(plain):                                wire.NoMasks,
			^crc32.ChecksumIEEE(bthUnmasked):                         wire.BTHUnmasked | wire.NotInverted,
			crc32.ChecksumIEEE(input[:len(input)-1]):                 wire.PadLeftOut,
			crc32.ChecksumIEEE(input[8:]):                            wire.LRHLeftOut,
		} {
			got := explain(binary.LittleEndian.AppendUint32(slices.Clone(packet), stored))
			if got != want {
				t.Errorf("%s, ICRC %#x: got mistakes %#x, want %#x", kind.name, stored, got, want)
			}
		}
	}
}

func TestVCRCMistakes(t *testing.T) {
	packet, _ := hex.DecodeString("00020004000700011140ffff0087040800d40a551f000001a8035550")
	for stored, want := range map[uint16]wire.Mistakes{
		0x3081: 0, 0x3080: 0, 0x8130: wire.BytesSwapped, 0xcf7e: wire.NotInverted, 0x0c81: wire.BitsReversed,
	} {
		got := wire.VCRCMistakes(binary.BigEndian.AppendUint16(slices.Clone(packet), stored))
		if got != want {
			t.Errorf("VCRC %#x: got mistakes %#x, want %#x", stored, got, want)
		}
	}
}

func TestChecksums(t *testing.T) {
	// The header is an adapter's, and the datagram is scapy's.
	header, _ := hex.DecodeString("45c2003c718c4000401191610a0011010a001201")
	if got := wire.IPChecksum(header); got != 0x9161 {
		t.Errorf("IPv4 checksum %#x", got)
	}
	for _, text := range []string{
		"4500001f000100004011f6c9c0000201c0000202000112b7000ba4b9616263",
		"60000000000b114020010db800000000000000000000000120010db8000000000000000000000002000112b7000bcd48616263",
	} {
		packet, _ := hex.DecodeString(text)
		if got := wire.UDPChecksum(packet); got != binary.BigEndian.Uint16(packet[len(packet)-5:]) {
			t.Errorf("UDP checksum of %s is %#x", text, got)
		}
	}
}

func FuzzMistakes(f *testing.F) {
	for _, text := range headers {
		packet, _ := hex.DecodeString(text + transport + "00000000")
		for n := range len(packet) + 1 {
			f.Add(packet[:n])
		}
	}
	f.Add(append([]byte{0x40}, make([]byte, 40)...))
	f.Fuzz(func(t *testing.T, packet []byte) {
		before := slices.Clone(packet)
		wire.NativeICRCMistakes(packet)
		wire.RoCEICRCMistakes(packet)
		wire.VCRCMistakes(packet)
		wire.UDPChecksum(packet)
		if !bytes.Equal(packet, before) {
			t.Errorf("%x became %x", before, packet)
		}
	})
}

package wire_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ibscript/ibscript/stdlib/internal/wire"
)

// kinds lists, for each ICRC, the bits that the specification replaces by ones.
var kinds = []struct {
	name   string
	icrc   func([]byte) uint64
	first  byte
	prefix int
	masks  map[int]byte
}{
	{"local", wire.LocalICRC, 0x00, 0, map[int]byte{0: 0xf0, 12: 0xff}},
	{"global", wire.GlobalICRC, 0x60, 8, map[int]byte{0: 0x0f, 1: 0xff, 2: 0xff, 3: 0xff, 7: 0xff, 44: 0xff}},
	{"IPv4", wire.IPICRC, 0x45, 8, map[int]byte{1: 0xff, 8: 0xff, 10: 0xff, 11: 0xff, 26: 0xff, 27: 0xff, 32: 0xff}},
	{"IPv4 options", wire.IPICRC, 0x4f, 8, map[int]byte{1: 0xff, 8: 0xff, 10: 0xff, 11: 0xff, 66: 0xff, 67: 0xff, 72: 0xff}},
	{"IPv6", wire.IPICRC, 0x60, 8, map[int]byte{0: 0x0f, 1: 0xff, 2: 0xff, 3: 0xff, 7: 0xff, 46: 0xff, 47: 0xff, 52: 0xff}},
}

func randomBytes(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n), byte(n >> 8)}).Read(data)
	return data
}

func TestICRCAtEveryLength(t *testing.T) {
	for _, kind := range kinds {
		kind.icrc(nil)
		for n := 4; n < 700; n++ {
			packet := randomBytes(n)
			packet[0] = kind.first
			before, masked := slices.Clone(packet), slices.Clone(packet)
			for at, mask := range kind.masks {
				if at < n {
					masked[at] |= mask
				}
			}
			want := bits.ReverseBytes32(crc32.ChecksumIEEE(append(bytes.Repeat([]byte{0xff}, kind.prefix), masked...)))
			if got := kind.icrc(packet); got != uint64(want) || !bytes.Equal(packet, before) {
				t.Fatalf("%s, %d bytes: got %#x, want %#x and the packet unchanged", kind.name, n, got, want)
			}
		}
	}
}

// These packets came from adapters, and end in the CRCs that those gave them.
func TestHardwareVectors(t *testing.T) {
	decode := func(text string) []byte {
		data, err := hex.DecodeString(text)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	local := decode("00020004000700011140ffff0087040800d40a551f000001a80355503081")
	if got := wire.VCRC(local[:28]); got != binary.BigEndian.Uint16(local[28:]) {
		t.Errorf("VCRC %#x", got)
	}
	for _, c := range []struct {
		icrc   func([]byte) uint64
		packet []byte
	}{
		{wire.LocalICRC, local[:28]},
		{wire.GlobalICRC, decode("6020000000141b4000000000000000000000ffffc0a8f23900000000000000000000ffffc0a8f2381140ffff00001312007d4a1a1f000000460eb2dd")},
		{wire.IPICRC, decode("45c2003c718c4000401191610a0011010a001201000012b7002800008100ffff40000118000000000000000000000000000000000000000082fd002a")},
	} {
		end := len(c.packet) - 4
		if got := c.icrc(c.packet[:end]); got != uint64(binary.BigEndian.Uint32(c.packet[end:])) {
			t.Errorf("ICRC of %x is %#x", c.packet, got)
		}
	}
}

func TestVCRCAtEveryLength(t *testing.T) {
	if got := wire.VCRC([]byte("123456789")); got != 0x3d0a {
		t.Errorf("check value %#x, want 0x0a3d with its bytes swapped", got)
	}
	for n := range 100 {
		packet, crc := randomBytes(n), uint16(0xffff)
		for bit := range 8 * n {
			carry := (crc ^ uint16(packet[bit/8]>>(bit%8))) & 1
			crc = crc>>1 ^ carry*bits.Reverse16(0x100b)
		}
		if got, want := wire.VCRC(packet), bits.ReverseBytes16(^crc); got != want {
			t.Fatalf("%d bytes: got %#x, want %#x", n, got, want)
		}
	}
}

func TestPSNDiff(t *testing.T) {
	for _, c := range [][3]int64{{5, 5, 0}, {0, 0xffffff, 1}, {0xfffffe, 1, -3}, {0x7fffff, 0, 0x7fffff}, {0x800000, 0, -0x800000}} {
		if got := wire.PSNDiff(uint64(c[0]), uint64(c[1])); got != c[2] {
			t.Errorf("PSNDiff(%#x, %#x) = %d, want %d", c[0], c[1], got, c[2])
		}
	}
}

func BenchmarkCRC(b *testing.B) {
	for _, size := range []int{44, 296, 1064, 4136} {
		packet := append([]byte{0x45}, randomBytes(size-1)...)
		b.Run(fmt.Sprint("ICRC/", size), func(b *testing.B) {
			for b.Loop() {
				wire.IPICRC(packet)
			}
		})
		b.Run(fmt.Sprint("VCRC/", size), func(b *testing.B) {
			for b.Loop() {
				wire.VCRC(packet)
			}
		})
	}
}

package crc

import (
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"testing"
)

// bitByBit is the definition of a reflected CRC.
func bitByBit(generator, register uint32, data []byte) uint32 {
	for _, b := range data {
		register ^= uint32(b)
		for range 8 {
			register = register>>1 ^ generator*(register&1)
		}
	}
	return register
}

func TestEveryLengthAgreesWithTheDefinition(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for _, generator := range []uint32{crc32.IEEE, crc32.Castagnoli, 0xd008} {
		p := New(generator)
		for n := range 4 * longLength {
			data, mask, register := make([]byte, n), new(Mask), uint32(random.Uint64())
			_, _ = random.Read(data)
			_, _ = random.Read(mask[:MaskLength])
			masked := slices.Clone(data)
			for i := range min(n, MaskLength) {
				masked[i] |= mask[i]
			}
			want := bitByBit(generator, register, masked)
			fast, plain := p.Update(register, data, mask), p.byTable(register, data, mask)
			if multiplies && n >= block && fold(p, register, data, mask) != want {
				t.Fatalf("generator %#x, %d bytes: wrong without wide registers", generator, n)
			}
			if fast != want || plain != want {
				t.Fatalf("generator %#x, %d bytes: got %#x, and %#x by table; want %#x", generator, n, fast, plain, want)
			}
		}
	}
}

func TestTheCheckValueOfCRC32(t *testing.T) {
	data := []byte("The quick brown fox jumps over the lazy dog")
	if got := ^New(crc32.IEEE).Update(^uint32(0), data, new(Mask)); got != 0x414fa339 {
		t.Errorf("got %#x", got)
	}
}

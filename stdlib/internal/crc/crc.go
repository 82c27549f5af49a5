// Package crc computes the reflected CRCs of InfiniBand in place, with some bits of the headers taken as ones.
//
// It uses the processor's carry-less multiply. A message is a polynomial, of which only the remainder matters. So its first 16 bytes
// can be multiplied by x^128 modulo the generator, which leaves at most 16 bytes, and added to the next 16. That
// folds any length down to one block, and a Barrett reduction takes the remainder of that block.
// With AVX-512, twelve blocks move at once, and each eight bytes of the last twelve go straight to the end by a multiplier of their own.
// See Gopal and others, "Fast CRC Computation for Generic Polynomials Using PCLMULQDQ Instruction", 2009.
package crc

import "hash/crc32"

const (
	block = 16
	// MaskLength is how many leading bytes a [Mask] covers.
	MaskLength = 5 * block
	// Up to shortLength, wide registers hold all the data.
	shortLength = 3 * 64
	// From longLength on, they take shortLength bytes at a time, after a head that holds the mask.
	longLength = MaskLength + shortLength
)

// Mask has the bits that count as ones, whatever the data holds. Its bytes from MaskLength on must be zero.
type Mask [shortLength]byte

// Polynomial is a generator of up to 32 bits. The assembly knows this layout.
type Polynomial struct {
	by192, by64, by16 [2]uint64 // move a block that many bytes on: its first half, and its second
	reduce            [2]uint64 // shorten a block to 96 bits, and then to 64
	barrett           [2]uint64 // x^64 divided by the generator, and the generator
	// Windows of these shift a block by some bytes, and keep its last bytes.
	shifts [3 * block]byte
	keeps  [2 * block]byte
	// weights[n] moves eight bytes to the end from n bytes before it. Lanes has those for each eight of shortLength bytes.
	weights [shortLength + 1]uint64
	lanes   [shortLength / 8]uint64
	indexes [shortLength]byte

	table *crc32.Table
}

// New takes a generator with its bits reversed and its highest term left out, as [crc32.IEEE] is.
func New(generator uint32) *Polynomial {
	power := func(n int) uint64 {
		remainder, _ := divide(n, generator)
		return uint64(remainder) << 1
	}
	_, quotient := divide(64, generator)
	p := &Polynomial{
		by192: [2]uint64{power(8*shortLength + 32), power(8*shortLength - 32)},
		by64:  [2]uint64{power(512 + 32), power(512 - 32)}, by16: [2]uint64{power(128 + 32), power(128 - 32)},
		reduce: [2]uint64{power(96), power(64)}, barrett: [2]uint64{quotient, uint64(generator)<<1 | 1},
		table: crc32.MakeTable(generator),
	}
	const nothing = 0x80
	for i := range block {
		p.shifts[i], p.shifts[block+i], p.shifts[2*block+i] = nothing, byte(i), nothing
		p.keeps[block+i] = 0xff
	}
	for n, remainder := 4, uint32(1<<31); n <= shortLength; n++ {
		p.weights[n] = uint64(remainder) << 1
		remainder = remainder>>8 ^ p.table[byte(remainder)]
	}
	for i := range p.indexes {
		p.indexes[i], p.lanes[i/8] = byte(i), p.weights[shortLength-i&^7]
	}
	return p
}

// divide divides x^n by a generator. Both results have their bits reversed.
func divide(n int, generator uint32) (remainder uint32, quotient uint64) {
	remainder = 1 << 31
	for step := range n {
		carry := remainder & 1
		remainder = remainder>>1 ^ generator*carry
		if step >= 31 {
			quotient |= uint64(carry) << (step - 31)
		}
	}
	return remainder, quotient
}

// Update returns the CRC's register after some data. Nothing is inverted at either end.
func (p *Polynomial) Update(register uint32, data []byte, mask *Mask) uint32 {
	switch n := len(data); {
	case !multiplies || n < block:
		return p.byTable(register, data, mask)
	case hasWiderRegisters && n <= shortLength:
		return foldShort(p, register, data, mask)
	case hasWiderRegisters && n >= longLength:
		head := MaskLength + (n-MaskLength)%shortLength
		return foldLong(p, p.Update(register, data[:head], mask), data[head:])
	}
	return fold(p, register, data, mask)
}

func (p *Polynomial) byTable(register uint32, data []byte, mask *Mask) uint32 {
	head := min(len(data), MaskLength)
	for i, b := range data[:head] {
		register = register>>8 ^ p.table[byte(register)^(b|mask[i])]
	}
	return ^crc32.Update(^register, p.table, data[head:])
}

//go:build !amd64

package crc

const hasWiderRegisters = false

func foldShort(p *Polynomial, register uint32, data []byte, mask *Mask) uint32 {
	return fold(p, register, data, mask)
}

func foldLong(p *Polynomial, register uint32, data []byte) uint32 {
	return fold(p, register, data, new(Mask))
}

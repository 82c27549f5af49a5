//go:build !amd64 && !arm64

package crc

const multiplies = false

func fold(p *Polynomial, register uint32, data []byte, mask *Mask) uint32 {
	return p.byTable(register, data, mask)
}

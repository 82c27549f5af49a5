package crc

import "golang.org/x/sys/cpu"

var (
	multiplies        = cpu.X86.HasPCLMULQDQ && cpu.X86.HasSSE41
	hasWiderRegisters = cpu.X86.HasAVX512VPCLMULQDQ
)

// fold needs at least one block of data.
//
//go:noescape
func fold(p *Polynomial, register uint32, data []byte, mask *Mask) uint32

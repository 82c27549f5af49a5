package crc

import "golang.org/x/sys/cpu"

var (
	multiplies        = cpu.X86.HasPCLMULQDQ && cpu.X86.HasSSE41
	hasWiderRegisters = cpu.X86.HasAVX512VPCLMULQDQ && cpu.X86.HasAVX512BW
)

// fold needs at least one block of data.
//
//go:noescape
func fold(p *Polynomial, register uint32, data []byte, mask *Mask) uint32

// foldShort is fold for up to shortLength bytes. It has no branch, since the next packet's length cannot be predicted.
//
//go:noescape
func foldShort(p *Polynomial, register uint32, data []byte, mask *Mask) uint32

// foldLong needs a multiple of shortLength bytes, and has no mask.
//
//go:noescape
func foldLong(p *Polynomial, register uint32, data []byte) uint32

package crc

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

// Every Apple processor has PMULL, but the system does not let a program ask.
var multiplies = cpu.ARM64.HasPMULL || runtime.GOOS == "darwin"

// fold needs at least one block of data.
//
//go:noescape
func fold(p *Polynomial, register uint32, data []byte, mask *Mask) uint32

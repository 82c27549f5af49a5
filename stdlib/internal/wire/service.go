package wire

// The services, as the top three bits of an opcode.
const (
	ServiceRC  = 0
	ServiceUC  = 1
	ServiceUD  = 3
	ServiceXRC = 5
)

// The path MTUs are the powers of two between these.
const (
	MinMTU = 256
	MaxMTU = 4096
)

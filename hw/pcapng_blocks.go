package hw

// A pcapng block is its type, its length, a body and the length again.
const (
	blockSection    = 0x0a0d0d0a
	blockInterface  = 1
	blockObsolete   = 2
	blockSimple     = 3
	blockStatistics = 5
	blockEnhanced   = 6

	blockOverhead  = 12
	packetFields   = 20 // the body of an enhanced or obsolete packet block, up to the data
	byteOrderMagic = 0x1a2b3c4d
)

// Option codes mean different things in different blocks.
const (
	optionEnd     = 0
	optionComment = 1

	sectionApplication = 4

	interfaceName        = 2
	interfaceDescription = 3
	interfaceResolution  = 9
	interfaceFCSLength   = 13
	interfaceTimeOffset  = 14

	packetFlags     = 2
	packetDropCount = 4
	packetID        = 5

	statisticsInterfaceDrops = 5
	statisticsSystemDrops    = 7
)

const (
	// errorShift is where the link errors lie in a packet's flags.
	errorShift = 24
	// channelLabel, followed by a number, describes an interface whose frames
	// belong to that channel whatever the interface's own number is.
	channelLabel = "ibscript channel "
	// maxInterfaces is the most that one section may declare.
	maxInterfaces = 1 << 16
)

func padded(n int) int { return (n + 3) &^ 3 }

// eachOption visits a block's options, and reports whether they stay inside it.
func (o byteOrder) eachOption(options []byte, visit func(code uint16, value []byte)) bool {
	for len(options) >= 4 {
		code, size := o.u16(options), int(o.u16(options[2:]))
		if code == optionEnd {
			break
		}
		if 4+padded(size) > len(options) {
			return false
		}
		visit(code, options[4:4+size])
		options = options[4+padded(size):]
	}
	return true
}

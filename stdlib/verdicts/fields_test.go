package verdicts

import "slices"

// field is a run of bits in a header.
type field struct {
	header     header
	bit, width int
}

// header says where a header starts in a packet.
type header func(*packet) int

func (h header) bytes(offset, count int) field     { return field{h, 8 * offset, 8 * count} }
func (h header) bits(offset, bit, width int) field { return field{h, 8*offset + bit, width} }

func pastBTH(bytes int) header { return func(p *packet) int { return p.bth + bytes } }

var (
	link    header = func(*packet) int { return 0 }
	network header = func(p *packet) int { return p.net }
	udp            = pastBTH(-8)
	bth            = pastBTH(0)
	body           = pastBTH(12)
	mad            = pastBTH(20)
	cm             = pastBTH(44)
)

var (
	destinationMAC = link.bytes(0, 6)
	sourceMACGroup = link.bits(6, 7, 1)
	etherType      = link.bytes(12, 2)

	virtualLane    = link.bits(0, 0, 4)
	linkVersion    = link.bits(0, 4, 4)
	linkNextHeader = link.bits(1, 6, 2)
	dlid           = link.bytes(2, 2)
	packetWords    = link.bits(4, 5, 11)
	slid           = link.bytes(6, 2)

	ipVersion     = network.bits(0, 0, 4)
	ipHeaderWords = network.bits(0, 4, 4)
	typeOfService = network.bytes(1, 1)
	ipLength      = network.bytes(2, 2)
	ipID          = network.bytes(4, 2)
	dontFragment  = network.bits(6, 1, 1)
	moreFragments = network.bits(6, 2, 1)
	timeToLive    = network.bytes(8, 1)
	ipProtocol    = network.bytes(9, 1)
	ipChecksum    = network.bytes(10, 2)
	ipSource      = network.bytes(12, 4)

	// IPv6 and the GRH
	classAndFlow  = network.bits(0, 4, 28)
	payloadLength = network.bytes(4, 2)
	nextHeader    = network.bytes(6, 1)
	hopLimit      = network.bytes(7, 1)
	ipv6SourceEnd = network.bytes(16, 8)

	udpPort     = udp.bytes(2, 2)
	udpLength   = udp.bytes(4, 2)
	udpChecksum = udp.bytes(6, 2)

	opcode           = bth.bytes(0, 1)
	service          = bth.bits(0, 0, 3)
	solicited        = bth.bits(1, 0, 1)
	padCount         = bth.bits(1, 2, 2)
	transportVersion = bth.bits(1, 4, 4)
	pKey             = bth.bytes(2, 2)
	congestionByte   = bth.bytes(4, 1)
	destQP           = bth.bytes(5, 3)
	psn              = bth.bytes(9, 3)

	firstWord = body.bytes(0, 4)
	address   = body.bytes(0, 8)
	rKey      = body.bytes(8, 4)
	dmaLength = body.bytes(12, 4)
	syndrome  = body.bytes(0, 1)
	msn       = body.bytes(1, 3)
	original  = body.bytes(4, 8)
	qKey      = body.bytes(0, 4)
	dataWord  = body.bytes(16, 4) // past any header but an AtomicETH

	baseVersion  = mad.bytes(0, 1)
	class        = mad.bytes(1, 1)
	classVersion = mad.bytes(2, 1)
	method       = mad.bytes(3, 1)
	returning    = mad.bits(4, 0, 1)
	hopPointer   = mad.bytes(6, 1)
	hopCount     = mad.bytes(7, 1)
	tid          = mad.bytes(8, 8)
	attribute    = mad.bytes(16, 2)
	nodeGUID     = mad.bytes(76, 8)

	rmppVersion = mad.bytes(24, 1)
	rmppType    = mad.bytes(25, 1)
	rmppLast    = mad.bits(26, 5, 1)
	rmppFirst   = mad.bits(26, 6, 1)
	rmppStatus  = mad.bytes(27, 1)
	segment     = mad.bytes(28, 4)
	rmppLength  = mad.bytes(32, 4)
	windowLast  = mad.bytes(32, 4)
	smKey       = mad.bytes(36, 8)
	recordWords = mad.bytes(44, 2)

	localID      = cm.bytes(0, 4)
	remoteID     = cm.bytes(4, 4)
	reqResources = cm.bytes(35, 1)
	reqDepth     = cm.bytes(39, 1)
	reqTransport = cm.bits(43, 5, 2)
	reqMTU       = cm.bits(50, 0, 4)
	repQPN       = cm.bytes(12, 3)
	repStartPSN  = cm.bytes(20, 3)
	repResources = cm.bytes(24, 1)
	repDepth     = cm.bytes(25, 1)
	rejReason    = cm.bytes(10, 2)
	dreqQPN      = cm.bytes(8, 3)

	// SRP's login response is the REP's private data.
	loginCredit = cm.bytes(40, 4)
	loginTag    = cm.bytes(44, 8)
	loginMaxIU  = cm.bytes(52, 4)

	iuType       = body.bytes(0, 1)
	creditDelta  = body.bytes(4, 4)
	bufferFormat = body.bytes(5, 1)
	tag          = body.bytes(8, 8)
	senseValid   = body.bits(18, 6, 1)
	senseLength  = body.bytes(28, 4)
	scsiOpcode   = body.bytes(32, 1)
	bufferLength = body.bytes(60, 4)
)

// Opcodes. Those of UC are those of RC plus uc.
const (
	sendFirst      = 0x00
	sendMiddle     = 0x01
	sendLast       = 0x02
	sendOnly       = 0x04
	sendOnlyImm    = 0x05
	writeFirst     = 0x06
	writeMiddle    = 0x07
	writeLast      = 0x08
	writeOnly      = 0x0a
	writeOnlyImm   = 0x0b
	readRequest    = 0x0c
	responseFirst  = 0x0d
	responseMiddle = 0x0e
	responseLast   = 0x0f
	responseOnly   = 0x10
	ack            = 0x11
	atomicAck      = 0x12
	compareSwap    = 0x13
	fetchAdd       = 0x14
	uc             = 0x20
	udSend         = 0x64
	udSendImm      = 0x65
	cnp            = 0x81
)

// Attributes of the CM.
const (
	req     = 0x10
	rej     = 0x12
	rep     = 0x13
	rtu     = 0x14
	dreq    = 0x15
	drep    = 0x16
	sidrRep = 0x18
)

// test is a condition on a packet that has a BTH.
type test func(*packet) bool

func is(f field, values ...uint64) test {
	return func(p *packet) bool {
		if 8*f.header(p)+f.bit+f.width > 8*len(p.data) {
			return false
		}
		return slices.Contains(values, p.get(f))
	}
}

func op(opcodes ...uint64) test { return is(opcode, opcodes...) }

func not(t test) test { return func(p *packet) bool { return !t(p) } }

func all(tests ...test) test {
	return func(p *packet) bool {
		for _, t := range tests {
			if !t(p) {
				return false
			}
		}
		return true
	}
}

func cmMessage(id uint64) test { return all(isMAD, is(class, 7), is(attribute, id)) }

func forward(p *packet) bool { return p.forward }
func resent(p *packet) bool  { return p.resent }

var (
	reliable    = is(service, 0)
	response    = op(responseFirst, responseMiddle, responseLast, responseOnly, ack, atomicAck)
	request     = all(reliable, not(response))
	hasAETH     = all(response, not(op(responseMiddle)))
	padded      = not(is(padCount, 0))
	sequenceNAK = all(op(ack), is(syndrome, 0x60))
	datagram    = all(op(udSend, udSendImm), not(is(destQP, 0, 1)))

	isMAD     = all(op(udSend), is(destQP, 0, 1))
	get       = all(isMAD, is(method, 0x01))
	getResp   = all(isMAD, is(method, 0x81))
	directed  = all(isMAD, is(class, 0x81))
	tableData = all(isMAD, is(method, 0x92), is(rmppType, 1))
	tableAck  = all(isMAD, is(method, 0x12), is(rmppType, 2))
	longTable = all(tableData, is(rmppFirst, 1), is(rmppLast, 0))

	srpCommand  = all(op(sendOnly), is(iuType, 0x02))
	srpResponse = all(op(sendOnly), is(iuType, 0xc1))
)

package tracegen

import "math/rand/v2"

// The opcodes that traces hold.
const (
	SendFirst          = 0x00
	SendMiddle         = 0x01
	SendLast           = 0x02
	SendOnly           = 0x04
	WriteFirst         = 0x06
	WriteMiddle        = 0x07
	WriteLast          = 0x08
	WriteOnly          = 0x0a
	ReadRequest        = 0x0c
	ReadResponseFirst  = 0x0d
	ReadResponseMiddle = 0x0e
	ReadResponseLast   = 0x0f
	ReadResponseOnly   = 0x10
	Acknowledge        = 0x11
	SendOnlyInvalidate = 0x17
	Datagram           = 0x64 // to QP 1
)

const mask24 = 1<<24 - 1

// An operation is named by the opcodes of the packets that carry its data.
type operation struct{ first, middle, last, only uint8 }

var (
	send  = operation{SendFirst, SendMiddle, SendLast, SendOnly}
	write = operation{WriteFirst, WriteMiddle, WriteLast, WriteOnly}
	read  = operation{ReadResponseFirst, ReadResponseMiddle, ReadResponseLast, ReadResponseOnly}

	operationMix = []operation{write, write, send, send, read}
)

func (o operation) opcode(index, packets int) uint8 {
	switch {
	case packets == 1:
		return o.only
	case index == 0:
		return o.first
	case index == packets-1:
		return o.last
	}
	return o.middle
}

// A packet holds the values of one frame; its opcode decides which are encoded.
type packet struct {
	connection int
	reversed   bool // the requester is the connection's second host
	firstPath  bool // it has the hosts and the encapsulation of connection 0
	opcode     uint8
	ackRequest bool
	psn, msn   uint32
	va         uint64
	dmaLength  int
	payload    int  // bytes, without pad
	afterSkip  bool // the connection's previous request was left out
	nak        bool // the acknowledge is a NAK for a PSN sequence error

	lost       bool // only a tap beside the requester sees it
	congested  bool // it has an ECN mark
	solicited  bool
	ipID       uint16 // if it is not the encoder's next
	renumbered int    // is added to the connection's number in its QPs, key and UDP port

	data      []byte // the payload, if it is not filler
	key       uint32 // the R_Key, if it is not the connection's own
	completes bool   // it carries an NVMe completion
}

// A message is sent in steps: its data packets, after a request if it is a
// read, and before an ACK if it asks for one.
type message struct {
	operation   operation
	length      int
	packets     int
	va          uint64
	psn         uint32
	acked       bool
	step, steps int
}

// A connection has one requester and one message under way.
type connection struct {
	message  message
	nextPSN  uint32
	msn      uint32
	started  bool // a request is in the trace, so a later skip can be seen
	skipping bool // a request was left out, and none has followed yet
}

type traffic struct {
	spec        Spec
	random      *rand.Rand
	connections []connection

	rdmaMessages, smallSends int // those that could take an oddity
	turnSteps                int // frames so far of an idle trace

	bursts int      // begun so far in a lossy trace
	burst  []packet // what is left of the latest

	queues []*queue // of an NVMe trace, so far
}

func newTraffic(spec Spec, random *rand.Rand) *traffic {
	t := &traffic{spec: spec, random: random, connections: make([]connection, spec.Connections)}
	for i := range t.connections {
		t.connections[i].nextPSN = random.Uint32() & mask24
	}
	t.connections[0].nextPSN = mask24 - 20 // so that even a short trace has a PSN wrap
	return t
}

// TurnFrames is the length of a connection's turn in an [Idle] trace.
const TurnFrames = 4

// nextInTurn returns a send, its ACK, a send the other way, and its ACK, for one connection after another.
func (t *traffic) nextInTurn() packet {
	turn, step := t.turnSteps/TurnFrames, t.turnSteps%TurnFrames
	t.turnSteps++
	id, round := turn%len(t.connections), uint32(turn/len(t.connections))
	p := packet{connection: id, reversed: step >= 2, opcode: Acknowledge, psn: t.connections[id].nextPSN, msn: (round + 1) & mask24}
	if p.reversed {
		p.psn = ^p.psn
	}
	p.psn = (p.psn + round) & mask24
	if step%2 == 0 {
		p.opcode, p.ackRequest, p.payload = SendOnly, true, 32
	}
	return p
}

// next returns the next packet, which unless the trace is of a special kind is of a connection chosen at random.
func (t *traffic) next() packet {
	if t.spec.NVMe {
		return t.nextOfQueues()
	}
	if t.spec.Idle {
		return t.nextInTurn()
	}
	if t.spec.LoseEvery > 0 {
		return t.nextInBurst()
	}
	return t.nextOf(t.random.IntN(len(t.connections)))
}

func (t *traffic) nextOf(id int) packet {
	c := &t.connections[id]
	for c.message.step == c.message.steps {
		t.begin(c)
	}
	p := c.message.next(t.spec.MTU)
	p.connection, p.msn = id, c.msn
	if !isResponse(p.opcode) {
		p.afterSkip, c.skipping, c.started = c.skipping, false, true
	}
	return p
}

func (t *traffic) begin(c *connection) {
	m := message{
		operation: operationMix[t.random.IntN(len(operationMix))],
		length:    t.messageLength(),
		va:        0x7f3a_0000_0000 + 8*t.random.Uint64N(1<<24),
		psn:       c.nextPSN,
	}
	m.packets = (m.length + t.spec.MTU - 1) / t.spec.MTU
	// A message that asks for no ACK is covered by a later response.
	m.acked = m.operation != read && t.random.IntN(4) != 0
	m.steps = m.packets
	if m.acked || m.operation == read {
		m.steps++
	}
	switch {
	case m.operation != send:
		if t.oddityDue(&t.rdmaMessages) {
			m.va += 1 + t.random.Uint64N(7)
		}
	case m.packets == 1 && c.started && !c.skipping:
		if t.oddityDue(&t.smallSends) {
			m.step, c.skipping = 1, true
		}
	}
	c.message = m
	c.nextPSN = (c.nextPSN + uint32(m.packets)) & mask24
	c.msn = (c.msn + 1) & mask24
}

func (t *traffic) oddityDue(candidates *int) bool {
	*candidates++
	return t.spec.OddEvery > 0 && *candidates%t.spec.OddEvery == 0
}

func (t *traffic) messageLength() int {
	switch {
	case t.spec.MessageSize > 0:
		return t.spec.MessageSize
	case t.random.IntN(100) < 3:
		return t.spec.MTU + 1 + t.random.IntN(t.spec.MTU*5/2)
	}
	return 1 + t.random.IntN(64)
}

func (m *message) next(mtu int) packet {
	p := packet{va: m.va, dmaLength: m.length}
	index := m.step
	m.step++
	if m.operation == read {
		index--
	}
	switch index {
	case -1:
		p.opcode, p.ackRequest, index = ReadRequest, true, 0
	case m.packets:
		p.opcode, index = Acknowledge, m.packets-1
	default:
		p.opcode = m.operation.opcode(index, m.packets)
		p.payload = min(mtu, m.length-index*mtu)
		p.ackRequest = m.acked && index == m.packets-1
	}
	p.psn = (m.psn + uint32(index)) & mask24
	return p
}

func isResponse(opcode uint8) bool { return opcode >= ReadResponseFirst && opcode <= Acknowledge }

func hasRETH(opcode uint8) bool {
	return opcode == WriteFirst || opcode == WriteOnly || opcode == ReadRequest
}

func hasAETH(opcode uint8) bool { return isResponse(opcode) && opcode != ReadResponseMiddle }

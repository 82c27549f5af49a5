package tracegen

import (
	"encoding/binary"
	"slices"
)

// NVMe returns a trace of NVMe over Fabrics. A host connects an admin queue and eight I/O queues, and then reads and writes single
// blocks of 512 bytes. Half the commands are reads, a quarter write from the capsule, and a quarter write by an RDMA read.
func NVMe(frames int) Spec { return Spec{Frames: frames, Connections: 9, MTU: 4096, NVMe: true} }

const (
	nvmePort   = 4420
	queueSize  = 128
	deepest    = 16 // commands in a burst
	blockSize  = 512
	controller = 1

	nvmeWrite, nvmeRead, nvmeFabrics = 0x01, 0x02, 0x7f
)

var le = binary.LittleEndian

// A side is the host's or the target's end of a queue.
type side int

const (
	host side = iota
	target
)

// A queue is a connection, with the packets that it is about to send.
type queue struct {
	id       int
	psn, msn [2]uint32 // of each side's requests
	fetched  int       // commands so far
	script   []packet
}

// A command is what a queue must remember to complete one.
type command struct {
	id     uint16
	opcode uint8
	va     uint64
	key    uint32 // 0 if the data is in the capsule
	data   []byte
	result uint64
}

// nextOfQueues connects the queues one after another, and then interleaves their bursts at random.
func (t *traffic) nextOfQueues() packet {
	if n := len(t.queues); n < t.spec.Connections && (n == 0 || len(t.queues[n-1].script) == 0) {
		q := &queue{id: n, psn: [2]uint32{t.random.Uint32() & mask24, t.random.Uint32() & mask24}}
		q.connect()
		t.queues = append(t.queues, q)
	}
	q := t.queues[len(t.queues)-1]
	if len(t.queues) == t.spec.Connections {
		q = t.queues[1+t.random.IntN(len(t.queues)-1)]
	}
	if len(q.script) == 0 {
		t.burstOn(q)
	}
	p := q.script[0]
	q.script = q.script[1:]
	return p
}

// burstOn issues some commands at once, and completes them in another order.
func (t *traffic) burstOn(q *queue) {
	commands := make([]command, 1+t.random.IntN(deepest))
	for i := range commands {
		c := command{id: uint16(q.fetched%16<<12 | i), opcode: nvmeWrite, data: filler[:blockSize]}
		kind := t.random.IntN(4)
		if kind >= 2 {
			c.opcode = nvmeRead
		}
		if kind > 0 {
			c.va, c.key = 0x1_0000_0000+4096*t.random.Uint64N(1<<20), uint32((1+q.id*deepest+i)<<8|q.fetched&0xff)
		}
		capsule := c.capsule()
		le.PutUint32(capsule[4:], 1) // the namespace
		le.PutUint64(capsule[40:], t.random.Uint64N(1<<30))
		q.issue(capsule)
		commands[i] = c
	}
	t.random.Shuffle(len(commands), func(i, j int) { commands[i], commands[j] = commands[j], commands[i] })
	for _, c := range commands {
		q.complete(c)
	}
}

func (c command) capsule() []byte {
	const usesSGL, inCapsule, keyedToInvalidate = 0x40, 0x01, 0x4f
	b := make([]byte, 64)
	b[0], b[1] = c.opcode, usesSGL
	le.PutUint16(b[2:], c.id)
	le.PutUint64(b[24:], c.va)
	le.PutUint32(b[32:], uint32(len(c.data)))
	if c.key == 0 {
		b[39] = inCapsule
		return append(b, c.data...)
	}
	le.PutUint32(b[35:], c.key)
	b[39] = keyedToInvalidate
	return b
}

func (q *queue) issue(capsule []byte) {
	q.fetched++
	q.send(host, packet{opcode: SendOnly, data: capsule})
}

func (q *queue) complete(c command) {
	transfer := packet{va: c.va, key: c.key, dmaLength: len(c.data)}
	switch {
	case c.key == 0:
	case c.opcode == nvmeRead:
		transfer.opcode, transfer.data = WriteOnly, c.data
		q.request(target, transfer)
	default:
		transfer.opcode, transfer.ackRequest = ReadRequest, true
		q.request(target, transfer)
		q.respond(target, packet{opcode: ReadResponseOnly, data: c.data})
	}
	entry := le.AppendUint64(nil, c.result)
	for _, word := range []uint16{uint16(q.fetched % queueSize), uint16(q.id), c.id, 0} {
		entry = le.AppendUint16(entry, word)
	}
	completion := packet{opcode: SendOnly, data: entry, completes: true}
	if c.key != 0 {
		completion.opcode, completion.key = SendOnlyInvalidate, c.key
	}
	q.send(target, completion)
}

func (q *queue) send(from side, p packet) {
	p.ackRequest = true
	q.request(from, p)
	q.respond(from, packet{opcode: Acknowledge})
}

func (q *queue) request(from side, p packet) {
	p.psn = q.psn[from]
	q.psn[from], q.msn[from] = (q.psn[from]+1)&mask24, (q.msn[from]+1)&mask24
	q.add(from, p)
}

// respond answers a side's latest request.
func (q *queue) respond(to side, p packet) {
	p.psn, p.msn = (q.psn[to]-1)&mask24, q.msn[to]
	q.add(to, p)
}

func (q *queue) add(requester side, p packet) {
	p.connection, p.reversed, p.firstPath = q.id, requester == target, true
	q.script = append(q.script, p)
}

// connect is the CM's handshake and the Connect command, which asks for no keep-alives.
func (q *queue) connect() {
	request := le.AppendUint16([]byte{0, 0}, uint16(q.id))
	request = le.AppendUint16(le.AppendUint16(request, queueSize), queueSize-1)
	q.handshake(request, le.AppendUint16([]byte{0, 0}, queueSize))

	const connect, anyController = 1, 0xffff
	c := command{opcode: nvmeFabrics, data: make([]byte, 1024), result: controller}
	le.PutUint16(c.data[16:], controller)
	copy(c.data[256:], "nqn.2026-01.org.example:disk")
	copy(c.data[512:], "nqn.2026-01.org.example:host")
	if q.id == 0 {
		le.PutUint16(c.data[16:], anyController)
		c.va, c.key = 0x1_0000_0000, 0x100
	}
	capsule := c.capsule()
	capsule[4] = connect
	le.PutUint16(capsule[42:], uint16(q.id))
	le.PutUint16(capsule[44:], queueSize-1)
	q.issue(capsule)
	q.complete(c)
}

// handshake is the REQ, REP and RTU of RDMA-CM, with the application's private data.
func (q *queue) handshake(request, reply []byte) {
	const req, rep, rtu = 0x10, 0x13, 0x14
	const reads, cmTimeout, retries, mtu4096, ackTimeout, tcpPortSpace = 16, 20, 7, 5, 14, 0x0106_0000
	hostID, targetID := uint32(0x1000+q.id), uint32(0x2000+q.id)
	targetQP := uint32(firstQP + 2*q.id)
	hostIP, targetIP := []byte{10, 0, 0, 1}, []byte{10, 0, 0, 2}
	mapped := append(make([]byte, 10), 0xff, 0xff)
	words := func(values ...uint32) (b []byte) {
		for _, value := range values {
			b = be.AppendUint32(b, value)
		}
		return b
	}

	q.manage(host, req, slices.Concat(
		words(hostID, 0, 0, tcpPortSpace|nvmePort, 2<<24, 1, 0, 0),
		words((targetQP+1)<<8|reads, reads, cmTimeout<<3, q.psn[target]<<8|cmTimeout<<3|retries, 0xffff<<16|mtu4096<<12|retries<<8|15<<4),
		words(0xffff_ffff), mapped, hostIP, mapped, targetIP, words(0, trafficClass<<24|hopLimit<<16|ackTimeout<<3),
		make([]byte, 44), // no alternate path
		words(4<<20|uint32(50000+q.id)), make([]byte, 12), hostIP, make([]byte, 12), targetIP, request))
	q.manage(target, rep, append(words(targetID, hostID, 0, targetQP<<8, 0, q.psn[host]<<8, reads<<24|reads<<16|retries<<5, 2<<24, 2), reply...))
	q.manage(host, rtu, words(hostID, targetID))
}

func (q *queue) manage(from side, attribute uint16, data []byte) {
	const version, cmClass, classVersion, sendMethod = 1, 7, 2, 3
	mad := append(make([]byte, 0, 256), version, cmClass, classVersion, sendMethod)[:256]
	be.PutUint64(mad[8:], uint64(1+q.id))
	be.PutUint16(mad[16:], attribute)
	copy(mad[24:], data)
	q.add(from, packet{opcode: Datagram, data: mad})
}

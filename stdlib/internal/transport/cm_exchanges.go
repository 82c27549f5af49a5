package transport

import "time"

// The attribute IDs of the CM messages that make and end a connection.
const (
	attrREQ = 0x10 + iota
	attrMRA
	attrREJ
	attrREP
	attrRTU
	attrDREQ
	attrDREP
)

const (
	// rememberedEnds is the least number of connection ends whose CM messages are kept.
	rememberedEnds = 1 << 15
	// A mirror's copy of a message comes sooner than this, and has its PSN.
	cmCopyDelay = int64(10 * time.Millisecond)
)

// cmMessage is one CM message. A queue pair or a timeout of 0 is one that it does not give.
type cmMessage struct {
	moment
	path                 path
	tid                  uint64
	timeout, peerTimeout int64
	local, remote        uint32
	qp, startPSN, psn    uint32
	attribute            uint16
	sound                bool
}

// cmConnection is what the two ends share.
type cmConnection struct {
	firstFrame, liveFrame           int
	liveQP                          uint32
	live, closing, crossed, refused bool
}

// cmEnd is one side of a connection, with the latest REQ, REP or DREQ that it sent.
type cmEnd struct {
	*cmConnection
	peer                 *cmEnd
	sent                 moment
	path                 path
	tid                  uint64
	timeout, allowed     int64 // as declared, and as an MRA has left it
	peerTimeout          int64
	id, qp               uint32
	startPSN, psn        uint32
	attribute            uint16
	open, sound, delayed bool
}

type cmTransaction struct {
	path      path
	tid       uint64
	attribute uint16
}

// cmFacts is what earlier messages say of one.
type cmFacts struct {
	connection *cmConnection
	previous   *cmEnd // whose message it repeats or answers
	mirrors    *cmEnd // whose IDs it must mirror
	peerQP     uint32
	repeat     bool
}

// recent is a map that forgets its older half when the newer is full.
type recent[K comparable, V any] struct{ newer, older map[K]V }

func (r *recent[K, V]) get(key K) V {
	if value, ok := r.newer[key]; ok {
		return value
	}
	return r.older[key]
}

// put returns the entries that it forgot.
func (r *recent[K, V]) put(key K, value V) (forgotten map[K]V) {
	if r.newer == nil || len(r.newer) >= rememberedEnds {
		forgotten, r.older, r.newer = r.older, r.newer, map[K]V{}
	}
	r.newer[key] = value
	return forgotten
}

// exchanges sets CM messages beside the earlier ones of their connection.
type exchanges struct {
	ends     recent[commKey, *cmEnd]
	waiting  recent[cmTransaction, *cmEnd]
	early    recent[commKey, moment] // answers to nothing so far, by the end that they name
	qps      recent[flowKey, *cmConnection]
	requests recent[path, *cmEnd] // the latest
	// abandoned holds the ends that were forgotten or replaced while they waited.
	abandoned []*cmEnd
	skew      int64
	twoWay    bool
}

// take returns no connection for a mirror's copy of a REQ, REP or DREQ.
func (x *exchanges) take(m *cmMessage) cmFacts {
	own, other := x.ends.get(commKey{m.path, m.local}), x.ends.get(commKey{m.path.reversed(), m.remote})
	if own.repeatedBy(m) {
		if m.psn == own.psn && m.time-own.sent.time < cmCopyDelay {
			return cmFacts{}
		}
		return cmFacts{connection: own.cmConnection, previous: own, repeat: true}
	}
	switch m.attribute {
	case attrREQ:
		return x.request(m, own)
	case attrMRA:
		if other == nil {
			return cmFacts{}
		}
		other.delayed, other.allowed = true, 0
		if m.timeout != 0 {
			other.allowed = m.time - other.sent.time + m.timeout
		}
		return cmFacts{connection: other.cmConnection}
	case attrREJ:
		return x.reject(m, own, other)
	case attrREP:
		return x.reply(m, own, other)
	case attrRTU:
		x.settle(own)
		return x.answer(m, other, attrREP)
	case attrDREQ:
		return x.disconnect(m, own, other)
	}
	facts := x.answer(m, other, attrDREQ)
	if own != nil {
		// If two DREQs crossed, this side need not wait for the answer to its own.
		x.settle(own)
		own.live, own.closing = false, true
	}
	facts.connection.closing = true
	return facts
}

func (e *cmEnd) repeatedBy(m *cmMessage) bool {
	if e == nil || e.attribute != m.attribute || e.tid != m.tid {
		return false
	}
	return m.attribute == attrDREQ || !e.closing && e.startPSN == m.startPSN && (m.attribute == attrREQ || e.peer.id == m.remote)
}

// settle ends a wait, for an answer that the capture need not show.
func (x *exchanges) settle(e *cmEnd) {
	if e == nil || !e.open {
		return
	}
	e.open = false
	if key := (cmTransaction{e.path, e.tid, e.attribute}); x.waiting.newer[key] == e {
		delete(x.waiting.newer, key)
	}
}

func (x *exchanges) abandon(e *cmEnd) {
	if e != nil && e.open {
		x.settle(e)
		x.abandoned = append(x.abandoned, e)
	}
}

func (x *exchanges) add(c *cmConnection, along path, id uint32) *cmEnd {
	e := &cmEnd{cmConnection: c, path: along, id: id}
	for _, forgotten := range x.ends.put(commKey{along, id}, e) {
		x.abandon(forgotten)
	}
	return e
}

func (x *exchanges) send(e *cmEnd, m *cmMessage) {
	e.sent, e.attribute, e.tid, e.psn, e.sound = m.moment, m.attribute, m.tid, m.psn, m.sound
	answered := x.early.get(commKey{m.path, e.id})
	e.allowed, e.delayed, e.open = e.timeout, false, answered.frame == 0 || m.time-answered.time > x.skew
	if e.open {
		x.waiting.put(cmTransaction{m.path, m.tid, m.attribute}, e)
	}
}

// offer records the queue pair of a REQ or a REP, and returns the connection that had it before.
func (x *exchanges) offer(e *cmEnd, m *cmMessage) (before *cmConnection) {
	if e.qp, e.startPSN = m.qp, m.startPSN; e.qp != 0 {
		key := flowKey{path{src: m.path.src, network: m.path.network}, e.qp}
		before = x.qps.get(key)
		x.qps.put(key, e.cmConnection)
	}
	x.send(e, m)
	return before
}

func (x *exchanges) request(m *cmMessage, replaced *cmEnd) cmFacts {
	x.abandon(replaced)
	e := x.add(&cmConnection{firstFrame: m.frame}, m.path, m.local)
	e.timeout, e.peerTimeout = m.timeout, m.peerTimeout
	if before := x.offer(e, m); before != nil && before.live {
		e.liveQP, e.liveFrame = e.qp, before.firstFrame
	}
	if opposite := x.requests.get(m.path.reversed()); opposite != nil && opposite.open && opposite.attribute == attrREQ && m.path.src != m.path.dst {
		e.crossed, opposite.crossed = true, true
	}
	x.requests.put(m.path, e)
	return cmFacts{connection: e.cmConnection}
}

func (x *exchanges) reply(m *cmMessage, replaced, named *cmEnd) cmFacts {
	x.settle(replaced)
	facts := x.answer(m, named, attrREQ)
	active := facts.previous
	if active == nil {
		active = &cmEnd{cmConnection: facts.connection, id: m.remote}
	}
	e := x.add(facts.connection, m.path, m.local)
	e.peer, active.peer, e.timeout, e.live = active, e, active.peerTimeout, true
	x.offer(e, m)
	return facts
}

// answer finds the end whose message is answered: by the ID that the answer names, or else by the TID.
func (x *exchanges) answer(m *cmMessage, named *cmEnd, to uint16) cmFacts {
	e := named
	if e == nil || e.attribute != to || e.tid != m.tid {
		if waiting := x.waiting.get(cmTransaction{m.path.reversed(), m.tid, to}); waiting != nil && waiting.open && waiting.attribute == to {
			e = waiting
		}
	}
	if e == nil || e.attribute != to {
		x.early.put(commKey{m.path.reversed(), m.remote}, m.moment)
		return cmFacts{connection: &cmConnection{firstFrame: m.frame}}
	}
	facts := cmFacts{connection: e.cmConnection}
	if e.open {
		if facts.previous, x.twoWay = e, true; e.tid == m.tid && e.sound && m.sound {
			facts.mirrors = e
		}
	}
	x.settle(e)
	return facts
}

func (x *exchanges) reject(m *cmMessage, own, other *cmEnd) (facts cmFacts) {
	x.settle(own)
	switch {
	case other != nil:
		if facts.connection = other.cmConnection; other.open {
			facts.previous, x.twoWay = other, true
		}
		x.settle(other)
	case own != nil:
		facts.connection = own.cmConnection
	default:
		x.early.put(commKey{m.path.reversed(), m.remote}, m.moment)
		facts.connection = x.add(&cmConnection{firstFrame: m.frame}, m.path.reversed(), m.remote).cmConnection
	}
	c := facts.connection
	facts.repeat, c.refused, c.live = c.refused, true, false
	return facts
}

func (x *exchanges) disconnect(m *cmMessage, e, other *cmEnd) (facts cmFacts) {
	x.settle(e)
	if other != nil && other.attribute != attrDREQ {
		x.settle(other)
	}
	c := &cmConnection{firstFrame: m.frame}
	if other != nil && other.peer != nil && other.peer.id == m.local {
		if c = other.cmConnection; m.sound {
			facts.peerQP = other.qp
		}
	}
	if e == nil {
		e = x.add(c, m.path, m.local)
	}
	if e.peer == nil || e.peer.id != m.remote {
		e.peer = &cmEnd{cmConnection: e.cmConnection, id: m.remote}
	}
	c.live, e.live, e.closing = false, false, true
	x.send(e, m)
	facts.connection = e.cmConnection
	return facts
}

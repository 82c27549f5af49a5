package transport

import (
	"cmp"
	"slices"
	"time"
)

// The attribute IDs of the CM messages that make and end a connection, or find a datagram service.
const (
	attrREQ = 0x10 + iota
	attrMRA
	attrREJ
	attrREP
	attrRTU
	attrDREQ
	attrDREP
	attrSIDRREQ
	attrSIDRREP
)

const (
	// rememberedEnds is the least number of connection ends whose CM messages are kept.
	rememberedEnds = 1 << 15
	// A mirror's copy of a message comes sooner than this, and has its PSN.
	cmCopyDelay = int64(10 * time.Millisecond)
)

// cmTerms is what a REQ or a SIDR_REQ says of its whole connection.
type cmTerms struct {
	service   uint64
	maxTries  int // 0 if it gives none
	resources int // reads that the client can serve at once
	xrc       bool
	// These say what the capture holds of it.
	hasService, hasResources bool
}

// cmMessage is one CM message. A timeout of 0 is one that it does not give.
type cmMessage struct {
	moment
	terms                cmTerms
	path                 path
	tid                  uint64
	timeout, peerTimeout int64
	local, remote        uint32
	qp, eecn             uint32 // that it offers or, in a DREQ, names
	startPSN, psn        uint32
	attribute            uint16
	reason               uint16 // of a REJ, or the status of a SIDR_REP
	refusal              *Frame // the frame of one that refuses
	sound, hasQP         bool
	refusesRequest       bool // it is a REJ of a REQ, or a SIDR_REP without success
}

// cmConnection is what the two ends share.
type cmConnection struct {
	cmTerms
	route                  path // from the client; zero until a message shows which end that is
	crossing               *cmCrossing
	firstFrame, liveFrame  int
	liveQP                 uint32
	live, closing, refused bool
	established            bool // an RTU, data or a DREQ has shown that
	echo                   bool // its REQ is that of a connection which has closed
	requestTID             uint64
}

// cmCrossing is shared by connections whose REQs were open at once, in opposite directions.
type cmCrossing struct{ requests int } // that are not refused

// cmEnd is one side of a connection, with the latest REQ, SIDR_REQ, REP or DREQ that it sent.
type cmEnd struct {
	*cmConnection
	peer                 *cmEnd
	sent, latest         moment // the first try and the last
	path                 path
	tid                  uint64
	timeout, allowed     int64 // as declared, and as an MRA has left it
	peerTimeout          int64
	tries                int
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

// cmIDs are the communication IDs of a message.
type cmIDs struct{ local, remote uint32 }

// cmFacts is what earlier messages say of one.
type cmFacts struct {
	connection *cmConnection
	previous   *cmEnd // whose message it repeats or answers
	prolongs   *cmEnd // whose wait this MRA prolongs
	givesUp    *cmEnd // whose wait this REJ of its own ends
	reusedID   *cmConnection
	due        *cmIDs
	qp, peerQP uint32
	repeat     bool
	offersQP   bool
	skipsREP   bool // it is an RTU or a DREQ of a connection whose REQ has no answer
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
	qps      recent[flowKey, *cmEnd]
	requests recent[path, *cmEnd] // the latest
	outcomes
	// abandoned holds the ends that were forgotten or replaced while they waited.
	abandoned               []*cmEnd
	skew                    int64
	twoWay, lossless, exact bool
}

// take returns no connection for a mirror's copy of a message that waits for an answer.
func (x *exchanges) take(m *cmMessage) cmFacts {
	own, other := x.ends.get(commKey{m.path, m.local}), x.ends.get(commKey{m.path.reversed(), m.remote})
	if own.repeatedBy(m) {
		return x.repeat(m, own)
	}
	switch m.attribute {
	case attrREQ, attrSIDRREQ:
		return x.request(m, own)
	case attrMRA:
		return x.prolong(m, other)
	case attrREJ:
		return x.reject(m, own, other)
	case attrREP:
		return x.reply(m, own, other)
	case attrRTU:
		return x.ready(m, own, other)
	case attrDREQ:
		return x.disconnect(m, own, other)
	case attrDREP:
		return x.disconnected(m, own, other)
	}
	return x.resolved(m, other)
}

func (e *cmEnd) repeatedBy(m *cmMessage) bool {
	if e == nil || e.attribute != m.attribute || e.tid != m.tid {
		return false
	}
	return m.attribute == attrDREQ || !e.closing && e.startPSN == m.startPSN && (m.attribute != attrREP || e.peer.id == m.remote)
}

// overdue returns how long before a time the sender's last wait ran out.
func (e *cmEnd) overdue(now int64) int64 {
	return now - max(e.sent.time+e.allowed, e.latest.time+e.timeout)
}

func (e *cmEnd) awaitsREP() bool { return e != nil && e.open && e.attribute == attrREQ }

func (e *cmEnd) usedUp() bool { return e.maxTries != 0 && e.tries >= e.maxTries }

func (x *exchanges) repeat(m *cmMessage, e *cmEnd) cmFacts {
	soon := cmCopyDelay
	if e.timeout != 0 {
		soon = min(soon, max(e.timeout/2, x.skew))
	}
	if !x.exact && m.psn == e.psn && m.time-e.latest.time < soon {
		return cmFacts{}
	}
	e.latest, e.psn = m.moment, m.psn
	e.tries++
	return cmFacts{connection: e.cmConnection, previous: e, repeat: true}
}

// settle ends a wait, for an answer that the capture need not show.
func (x *exchanges) settle(e *cmEnd) {
	if e == nil || !e.open {
		return
	}
	e.open = false
	key := cmTransaction{e.path, e.tid, e.attribute}
	if x.waiting.newer[key] == e {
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
	e.latest, e.tries = m.moment, 1
	answered := x.early.get(commKey{m.path, e.id})
	e.allowed, e.delayed, e.open = e.timeout, false, answered.frame == 0 || m.time-answered.time > x.skew
	if e.open {
		x.waiting.put(cmTransaction{m.path, m.tid, m.attribute}, e)
	}
}

// establish notes a sign that the handshake of an end is complete, whatever the capture lacks of it.
func (x *exchanges) establish(e *cmEnd) {
	if e == nil {
		return
	}
	if e.awaitsREP() {
		x.accept(e.cmConnection)
	}
	e.established = e.established || !e.refused
	if e.attribute != attrDREQ {
		x.settle(e)
	}
}

// qpAt is the key of a queue pair at the host that sends along a path.
func qpAt(along path, qp uint32) flowKey {
	along.dst = host{}
	return flowKey{along, qp}
}

// offer records a REQ or a REP, and any connection that still has its queue pair or its ID.
func (x *exchanges) offer(e, replaced *cmEnd, m *cmMessage, facts *cmFacts) {
	switch {
	case !m.hasQP:
	case m.eecn == 0:
		facts.qp, facts.offersQP = m.qp, true
	// An XRC target offers its queue pair as an end-to-end context. Without the REQ, the empty field shows that.
	case m.attribute == attrREP && (e.xrc || e.maxTries == 0 && m.qp == 0):
		facts.qp, facts.offersQP = m.eecn, true
	}
	e.qp, e.startPSN = facts.qp, m.startPSN
	if e.qp != 0 {
		before := x.qps.get(qpAt(m.path, e.qp))
		if before.outlives(e) {
			e.liveQP, e.liveFrame = e.qp, before.firstFrame
		}
		x.qps.put(qpAt(m.path, e.qp), e)
	}
	if m.sound && replaced.outlives(e) {
		facts.reusedID = replaced.cmConnection
	}
	x.send(e, m)
}

// outlives reports whether an end belongs to an earlier connection than another does, and was not seen to close.
func (e *cmEnd) outlives(later *cmEnd) bool {
	return e != nil && e.live && e.cmConnection != later.cmConnection
}

func (x *exchanges) request(m *cmMessage, replaced *cmEnd) cmFacts {
	x.abandon(replaced)
	e := x.add(&cmConnection{cmTerms: m.terms, route: m.path, firstFrame: m.frame, requestTID: m.tid}, m.path, m.local)
	e.timeout, e.peerTimeout = m.timeout, m.peerTimeout
	e.echo = replaced != nil && replaced.closing && replaced.requestTID == m.tid && replaced.startPSN == m.startPSN
	facts := cmFacts{connection: e.cmConnection}
	if m.attribute == attrSIDRREQ {
		x.send(e, m)
		return facts
	}
	x.offer(e, replaced, m, &facts)
	opposite := x.requests.get(m.path.reversed())
	if opposite.awaitsREP() && m.path.src != m.path.dst {
		e.crossing = cmp.Or(opposite.crossing, &cmCrossing{})
		e.crossing.requests++
		if opposite.crossing == nil {
			opposite.crossing = e.crossing
			e.crossing.requests++
		}
	}
	x.requests.put(m.path, e)
	return facts
}

// addressed returns the end whose wait a message concerns: the one that it names, or else the one with its TID.
func (x *exchanges) addressed(m *cmMessage, named *cmEnd, to ...uint16) *cmEnd {
	if named != nil && named.tid == m.tid && slices.Contains(to, named.attribute) {
		return named
	}
	for _, attribute := range to {
		waiting := x.waiting.get(cmTransaction{m.path.reversed(), m.tid, attribute})
		if waiting != nil && waiting.open && waiting.attribute == attribute {
			return waiting
		}
	}
	return named
}

// dueTo returns the IDs of an answer to an end, or nil unless the message is surely one.
func dueTo(e *cmEnd, m *cmMessage) *cmIDs {
	switch {
	case e.tid != m.tid || !e.sound || !m.sound:
		return nil
	case e.attribute == attrREQ || e.attribute == attrSIDRREQ:
		return &cmIDs{m.local, e.id}
	}
	return &cmIDs{e.peer.id, e.id}
}

// answer ends the wait for a message.
func (x *exchanges) answer(m *cmMessage, named *cmEnd, to uint16) cmFacts {
	e := x.addressed(m, named, to)
	if e == nil || e.attribute != to {
		x.early.put(commKey{m.path.reversed(), m.remote}, m.moment)
		return cmFacts{connection: &cmConnection{firstFrame: m.frame}}
	}
	facts := cmFacts{connection: e.cmConnection}
	if e.open {
		facts.previous, facts.due, x.twoWay = e, dueTo(e, m), true
	}
	x.settle(e)
	return facts
}

func (x *exchanges) reply(m *cmMessage, replaced, named *cmEnd) cmFacts {
	x.settle(replaced)
	facts := x.answer(m, named, attrREQ)
	active := facts.previous
	if active == nil {
		active = &cmEnd{cmConnection: facts.connection, id: m.remote}
	}
	e := x.add(facts.connection, m.path, m.local)
	e.peer, active.peer, e.timeout = active, e, active.peerTimeout
	e.route, e.live, e.refused = m.path.reversed(), true, false
	x.offer(e, replaced, m, &facts)
	x.accept(e.cmConnection)
	return facts
}

func (x *exchanges) ready(m *cmMessage, own, other *cmEnd) cmFacts {
	unanswered := own.awaitsREP()
	x.establish(own)
	facts := x.answer(m, other, attrREP)
	if unanswered && facts.previous == nil {
		facts.connection, facts.skipsREP = own.cmConnection, true
	}
	facts.connection.established = !facts.connection.refused
	return facts
}

func (x *exchanges) resolved(m *cmMessage, named *cmEnd) cmFacts {
	facts := x.answer(m, named, attrSIDRREQ)
	c := facts.connection
	c.route = m.path.reversed()
	if m.refusesRequest {
		facts.repeat, c.refused = c.refused, true
	}
	switch {
	case facts.repeat:
	case m.refusesRequest:
		x.refuse(c, m, 0)
	default:
		x.accept(c)
	}
	return facts
}

func (x *exchanges) prolong(m *cmMessage, named *cmEnd) cmFacts {
	e := x.addressed(m, named, attrREQ, attrREP)
	if e == nil {
		return cmFacts{}
	}
	e.delayed, e.allowed = true, 0
	if m.timeout != 0 {
		e.allowed = m.time - e.sent.time + m.timeout
	}
	facts := cmFacts{connection: e.cmConnection}
	if e.open {
		facts.prolongs, facts.due = e, dueTo(e, m)
	}
	return facts
}

func (x *exchanges) reject(m *cmMessage, own, other *cmEnd) (facts cmFacts) {
	tries := 0
	if own != nil && own.open {
		facts.givesUp, tries = own, own.tries
	}
	x.settle(own)
	if own == nil && other == nil {
		other = x.addressed(m, nil, attrREQ, attrREP)
	}
	switch {
	case other != nil:
		facts.connection = other.cmConnection
		if other.open {
			facts.previous, facts.due, x.twoWay = other, dueTo(other, m), true
		}
		x.settle(other)
	case own != nil:
		facts.connection = own.cmConnection
	default:
		x.early.put(commKey{m.path.reversed(), m.remote}, m.moment)
		facts.connection = x.add(&cmConnection{firstFrame: m.frame, route: m.path}, m.path.reversed(), m.remote).cmConnection
		if m.refusesRequest {
			facts.connection.route = m.path.reversed()
		}
	}
	c := facts.connection
	if c.crossing != nil && !c.refused {
		c.crossing.requests--
	}
	facts.repeat, c.refused, c.live = c.refused, true, false
	// Linux calls a REQ stale that comes once more after its connection has closed.
	echoed := c.echo && m.reason == reasonStale
	if !facts.repeat && !c.established && !c.closing && !echoed {
		x.refuse(c, m, tries)
	}
	return facts
}

// disconnectsWith returns the live end that a DREQ is meant for, going by its queue pair, though its IDs are not that connection's.
func (x *exchanges) disconnectsWith(m *cmMessage, own *cmEnd) *cmEnd {
	e := x.qps.get(qpAt(m.path.reversed(), m.qp))
	if !m.sound || e == nil || !e.live || e.peer == nil || e.path != m.path.reversed() || !e.sound || !e.peer.sound {
		return nil
	}
	// A DREQ that is right for an older connection of the queue pair is only late.
	if own != nil && own.cmConnection != e.cmConnection && (own.peer == nil || own.peer.id == m.remote) {
		return nil
	}
	// With no ID in common, the capture may lack a later handshake.
	if x.lossless || e.id == m.remote || e.peer.id == m.local || e.id == m.local && e.peer.id == m.remote {
		return e
	}
	return nil
}

func (x *exchanges) disconnect(m *cmMessage, e, other *cmEnd) (facts cmFacts) {
	facts.skipsREP = e.awaitsREP() || other.awaitsREP()
	x.establish(e)
	x.establish(other)
	x.settle(e)
	c := &cmConnection{firstFrame: m.frame}
	switch meant := x.disconnectsWith(m, e); {
	case other != nil && other.peer != nil && other.peer.id == m.local:
		c = other.cmConnection
		if m.sound {
			facts.peerQP = other.qp
		}
	case meant != nil:
		c, facts.due = meant.cmConnection, &cmIDs{meant.peer.id, meant.id}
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

func (x *exchanges) disconnected(m *cmMessage, own, other *cmEnd) cmFacts {
	facts := x.answer(m, other, attrDREQ)
	if own != nil {
		// If two DREQs crossed, this side need not wait for the answer to its own.
		x.settle(own)
		own.live, own.closing = false, true
	}
	facts.connection.closing = true
	return facts
}

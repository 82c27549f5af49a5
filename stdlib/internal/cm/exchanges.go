package cm

import (
	"cmp"
	"slices"

	"github.com/ibscript/ibscript/stdlib/internal/handshake"
	"github.com/ibscript/ibscript/stdlib/internal/route"
	"github.com/ibscript/ibscript/stdlib/internal/table"
)

// exchanges sets CM messages beside the earlier ones of their connection.
type exchanges struct {
	ends     table.Recent[handshake.Key, *end]
	waiting  table.Open[transaction, *end]       // emits those that are forgotten or replaced while they wait
	early    table.Open[handshake.Key, struct{}] // answers to nothing so far, by the end that they name
	qps      table.Recent[queuePair, *end]
	requests table.Recent[route.Path, *end] // the latest
	outcomes
	skew                    int64
	twoWay, lossless, exact bool
}

// start readies the tables. Unanswered is called with each end whose wait the trace does not see out.
func (x *exchanges) start(host table.Host, unanswered func(*end)) {
	// Each end has at most one wait, so the bound on ends holds for them too.
	x.waiting.Host = host
	x.waiting.Ended = func(w *wait) { w.Value.wait = nil }
	x.waiting.Emit = func(w *wait) {
		unanswered(w.Value)
		x.recycle(w)
	}
	x.early = table.Open[handshake.Key, struct{}]{Host: host, Skew: x.skew, Limits: table.Limits{Total: table.DefaultSize, PerKey: 1}}
	x.early.Ended = x.early.Recycle
}

func (x *exchanges) recycle(w *wait) {
	w.Value = nil
	x.waiting.Recycle(w)
}

// holdEarly remembers an answer to nothing, for as long as its request may still be recorded.
func (x *exchanges) holdEarly(m *message) {
	x.early.WaitOutSkew(x.early.Begin(handshake.Key{Path: m.path.Reversed(), ID: m.remote}, nil))
}

// take returns no connection for a mirror's copy of a message that waits for an answer.
func (x *exchanges) take(m *message) context {
	own, other := x.ends.Get(handshake.Key{Path: m.path, ID: m.local}), x.ends.Get(handshake.Key{Path: m.path.Reversed(), ID: m.remote})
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

func (e *end) repeatedBy(m *message) bool {
	if e == nil || e.attribute != m.attribute || e.tid != m.tid {
		return false
	}
	return m.attribute == attrDREQ || !e.closing && e.startPSN == m.startPSN && (m.attribute != attrREP || e.peer.id == m.remote)
}

// overdue returns how long before a time the sender's last wait ran out.
func (e *end) overdue(now int64) int64 {
	return now - max(e.sent.time+e.allowed, e.latest.time+e.timeout)
}

func (e *end) awaitsREP() bool { return e != nil && e.open() && e.attribute == attrREQ }

func (e *end) usedUp() bool { return e.maxTries != 0 && e.tries >= e.maxTries }

func (x *exchanges) repeat(m *message, e *end) context {
	soon := copyDelay
	if e.timeout != 0 {
		soon = min(soon, max(e.timeout/2, x.skew))
	}
	if !x.exact && m.psn == e.psn && m.time-e.latest.time < soon {
		return context{}
	}
	e.latest, e.psn = m.moment, m.psn
	e.tries++
	return context{connection: e.connection, previous: e, repeat: true}
}

// settle ends a wait, for an answer that the capture need not show.
func (x *exchanges) settle(e *end) {
	if e == nil || !e.open() {
		return
	}
	x.waiting.Drop(e.wait)
	x.recycle(e.wait)
	e.wait = nil
}

func (x *exchanges) abandon(e *end) {
	if e != nil && e.open() {
		x.waiting.End(e.wait)
	}
}

func (x *exchanges) add(c *connection, along route.Path, id uint32) *end {
	e := &end{connection: c, path: along, id: id}
	forgotten := x.ends.Put(handshake.Key{Path: along, ID: id}, e)
	x.abandon(forgotten)
	return e
}

func (x *exchanges) send(e *end, m *message) {
	e.sent, e.attribute, e.tid, e.psn, e.sound = m.moment, m.attribute, m.tid, m.psn, m.sound
	e.latest, e.tries = m.moment, 1
	e.allowed, e.delayed, e.shadowed = e.timeout, false, false
	if x.early.Last(handshake.Key{Path: m.path, ID: e.id}) != nil {
		return
	}
	e.wait = x.waiting.Begin(transaction{m.path, m.tid, m.attribute}, nil)
	e.wait.Value = e
	if older := e.wait.OlderSibling(); older != nil {
		older.Value.shadowed = true
	}
}

// establish notes a sign that the handshake of an end is complete, whatever the capture lacks of it.
func (x *exchanges) establish(e *end) {
	if e == nil {
		return
	}
	if e.awaitsREP() {
		x.accept(e.connection)
	}
	e.established = e.established || !e.refused
	if e.attribute != attrDREQ {
		x.settle(e)
	}
}

// qpAt is the key of a queue pair at the host that sends along a path.
func qpAt(along route.Path, qp uint32) queuePair {
	along.Dst = route.Host{}
	return queuePair{along, qp}
}

// offer records a REQ or a REP, and any connection that still has its queue pair or its ID.
func (x *exchanges) offer(e, replaced *end, m *message, facts *context) {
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
		before := x.qps.Get(qpAt(m.path, e.qp))
		if before.outlives(e) {
			e.liveQP, e.liveFrame = e.qp, before.firstFrame
		}
		x.qps.Put(qpAt(m.path, e.qp), e)
	}
	if m.sound && replaced.outlives(e) {
		facts.reusedID = replaced.connection
	}
	x.send(e, m)
}

// outlives reports whether an end belongs to an earlier connection than another does, and was not seen to close.
func (e *end) outlives(later *end) bool {
	return e != nil && e.live && e.connection != later.connection
}

func (x *exchanges) request(m *message, replaced *end) context {
	x.abandon(replaced)
	e := x.add(&connection{terms: m.terms, toServer: m.path, firstFrame: m.frame, requestTID: m.tid}, m.path, m.local)
	e.timeout, e.peerTimeout = m.timeout, m.peerTimeout
	e.echo = replaced != nil && replaced.closing && replaced.requestTID == m.tid && replaced.startPSN == m.startPSN
	facts := context{connection: e.connection}
	if m.attribute == attrSIDRREQ {
		x.send(e, m)
		return facts
	}
	x.offer(e, replaced, m, &facts)
	opposite := x.requests.Get(m.path.Reversed())
	if opposite.awaitsREP() && m.path.Src != m.path.Dst {
		e.crossing = cmp.Or(opposite.crossing, &crossing{})
		e.crossing.requests++
		if opposite.crossing == nil {
			opposite.crossing = e.crossing
			e.crossing.requests++
		}
	}
	x.requests.Put(m.path, e)
	return facts
}

// addressed returns the end whose wait a message concerns: the one that it names, or else the one with its TID.
func (x *exchanges) addressed(m *message, named *end, to ...uint16) *end {
	if named != nil && named.tid == m.tid && slices.Contains(to, named.attribute) {
		return named
	}
	for _, attribute := range to {
		waiting := x.waiting.Last(transaction{m.path.Reversed(), m.tid, attribute})
		if waiting != nil && !waiting.Value.shadowed {
			return waiting.Value
		}
	}
	return named
}

// dueTo returns the IDs of an answer to an end, or nil unless the message is surely one.
func dueTo(e *end, m *message) *commIDs {
	switch {
	case e.tid != m.tid || !e.sound || !m.sound:
		return nil
	case e.attribute == attrREQ || e.attribute == attrSIDRREQ:
		return &commIDs{m.local, e.id}
	}
	return &commIDs{e.peer.id, e.id}
}

// answer ends the wait for a message.
func (x *exchanges) answer(m *message, named *end, to uint16) context {
	e := x.addressed(m, named, to)
	if e == nil || e.attribute != to {
		x.holdEarly(m)
		return context{connection: &connection{firstFrame: m.frame}}
	}
	facts := context{connection: e.connection}
	if e.open() {
		facts.previous, facts.due, x.twoWay = e, dueTo(e, m), true
	}
	x.settle(e)
	return facts
}

func (x *exchanges) reply(m *message, replaced, named *end) context {
	x.settle(replaced)
	facts := x.answer(m, named, attrREQ)
	active := facts.previous
	if active == nil {
		active = &end{connection: facts.connection, id: m.remote}
	}
	e := x.add(facts.connection, m.path, m.local)
	e.peer, active.peer, e.timeout = active, e, active.peerTimeout
	e.toServer, e.live, e.refused = m.path.Reversed(), true, false
	x.offer(e, replaced, m, &facts)
	x.accept(e.connection)
	return facts
}

func (x *exchanges) ready(m *message, own, other *end) context {
	unanswered := own.awaitsREP()
	x.establish(own)
	facts := x.answer(m, other, attrREP)
	if unanswered && facts.previous == nil {
		facts.connection, facts.skipsREP = own.connection, true
	}
	facts.connection.established = !facts.connection.refused
	return facts
}

func (x *exchanges) resolved(m *message, named *end) context {
	facts := x.answer(m, named, attrSIDRREQ)
	c := facts.connection
	c.toServer = m.path.Reversed()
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

func (x *exchanges) prolong(m *message, named *end) context {
	e := x.addressed(m, named, attrREQ, attrREP)
	if e == nil {
		return context{}
	}
	e.delayed, e.allowed = true, 0
	if m.timeout != 0 {
		e.allowed = m.time - e.sent.time + m.timeout
	}
	facts := context{connection: e.connection}
	if e.open() {
		facts.prolongs, facts.due = e, dueTo(e, m)
	}
	return facts
}

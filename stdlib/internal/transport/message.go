package transport

import (
	"cmp"
	"math"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
)

// status is a value of the enum message_status. The fatal NAKs have their codes.
type status uint8

const (
	statusOK status = iota
	_
	_
	_
	statusOtherNAK
	statusFlushed
	statusUnanswered
	statusIncomplete
)

// Limits on the messages of one direction.
const (
	maxData          = 16 << 20 // of one message
	maxPendingBytes  = 32 << 20
	maxPending       = 4096 // messages that wait for an answer
	maxWaiting       = 4096 // packets behind a gap
	maxMessageFrames = 1 << 16
	keptRoom         = 128 // for the pending messages of a direction that has none
)

// progress is how far a message has got.
type progress struct {
	flow                 *flow
	psn, end             int64
	lead                 int64 // nanoseconds by which a sprayed packet of it overtook its first
	packets, retransmits int
	charged              int // its part of assembly.bytes
	cost                 int // its part of assembly.cost
	status               status
	answered             bool
	untimed              bool // the capture may lack the ACK that really ended it
	result               uint64
	extra                uint32
	turn                 turn
	onlyProbed           bool // it is put together only to see whether it starts a trial
	extraCut             bool
	resultCut            bool
	lastOpcode           uint8
	dataCut              bool  // Data lacks a byte, so that no more can be added
	outlined             bool  // it keeps no bytes, and of its frames only the number and time of the first and the last
	otherUses            uint8 // its uses less one; the tracker is one, and so is each notice to the observer
}

// assembly puts the requests of a flow together, in the order of their PSNs.
type assembly struct {
	next     int64 // PSNs below it have been taken or given up
	begun    bool  // the PSN before next was taken
	forTrial bool  // it was made for a trial, and may not be needed after that
	waiting  waitingRoom
	open     *Message
	pending  []*Message // sent whole, in order
	room     []*Message // the array of pending, from its start
	fetches  []*Message // reads and atomics that were passed by a later answer
	bytes    int        // of the data in pending
	cost     int        // the memory of all these, by an estimate
}

func (t *tracking) assembling(c *Conn) bool {
	if c.protocol == 0 {
		return t.assembles.unassigned || c.trial != nil
	}
	return t.assembles.assigned || t.follows(c.protocol)
}

// assemble takes a request that is seen for the first time.
func (t *tracking) assemble(f *flow, p *packet, at int64) {
	if t.offering {
		t.followGrants(f, p, at)
	}
	if f.probes < maxProbes && p.role.op == Send && p.role.starts {
		t.probe(f)
	}
	if f.assembly == nil {
		if !t.assembling(f.conn) {
			return
		}
		f.assembly = &assembly{next: at, forTrial: f.conn.trial != nil && !t.SentOrder}
	}
	a := f.assembly
	if a.forTrial && !t.assembling(f.conn) {
		t.charge(a, -a.cost)
		f.assembly = nil
		return
	}
	switch {
	case at < a.next:
	case a.waiting.len() == 0 && at < f.firstHole():
		t.add(f, p, at)
	default:
		whole := !t.outlinesNew(f.conn) || a.open != nil && !a.open.outlined
		w := &waiter{at: at, packet: p.keep(whole)}
		a.waiting.add(w)
		t.charge(a, w.cost())
		t.drain(f)
	}
}

// allows returns a limit on what a flow holds, which is higher if it has gaps by the thousand.
func (s *sender) allows(usual int) int {
	if s.defers && (s.sprayed && s.sawResponse || s.disorder.judged < s.next) {
		return maxDeepRecords
	}
	return usual
}

// firstHole returns the lowest missing PSN that may still arrive.
func (s *sender) firstHole() int64 {
	first := int64(math.MaxInt64)
	if s.defers {
		d := s.disorder
		d.awaited = s.nextDeferred(max(d.awaited, s.acked))
		if d.awaited < s.next {
			first = d.awaited
		}
	}
	for _, e := range s.episodes {
		if !e.isGap() || e.filled >= e.count {
			continue
		}
		from := max(e.psn, s.acked)
		for i := s.indexOf(from); i < len(s.records) && s.records[i].psn < e.psn+e.count && from < e.psn+e.count; i++ {
			if s.records[i].missing() {
				first = min(first, max(from, s.records[i].psn))
				break
			}
		}
	}
	return first
}

// drain takes the packets that no gap holds back any more.
func (t *tracking) drain(f *flow) {
	a := f.assembly
	if a.waiting.len() == 0 {
		return
	}
	for limit := f.firstHole(); a.waiting.len() > 0 && (a.waiting.first().at < limit || a.waiting.len() > f.allows(maxWaiting)); {
		t.addWaiter(f)
	}
}

// addWaiter takes the first packet that waits.
func (t *tracking) addWaiter(f *flow) {
	a := f.assembly
	w := a.waiting.takeFirst()
	t.charge(a, -w.cost())
	m := t.add(f, w.packet, w.at)
	if f.sprayed {
		m.lead = max(m.lead, m.First.Time-w.packet.frame.Time)
	}
	m.retransmits, m.Frames = m.retransmits+len(w.resent), append(m.Frames, w.resent...)
}

// add puts the next request packet into its message, which it returns.
func (t *tracking) add(f *flow, p *packet, at int64) *Message {
	a := f.assembly
	if at != a.next || !a.begun {
		if r := f.find(at - 1); r != nil && r.missing() {
			f.conn.gaps++
		}
	}
	if m := a.open; m != nil && (p.role.starts || p.role.op != m.Op || at != m.end && !m.mayReach(at, t.pathMTU(f))) {
		m.lose()
		t.sent(f)
	}
	if a.open == nil {
		a.open = t.newMessage(p, f.conn)
		a.open.flow, a.open.psn, a.open.end = f, at, at
	}
	m := a.open
	if at != m.end {
		m.lose()
	}
	m.end, a.next, a.begun = at+1, at+1, true
	m.take(p)
	t.recharge(m)
	if p.role.ends {
		t.sent(f)
	}
	return m
}

// outlinesNew reports whether a message that began now would need no bytes. A datagram has no connection.
func (t *tracking) outlinesNew(c *Conn) bool {
	// An assignment may give the connection a protocol halfway through the message.
	return !t.wholeUnassigned && (c == nil || c.protocol == 0 && c.trial == nil) && t.matchers == nil
}

func (t *tracking) newMessage(p *packet, c *Conn) (m *Message) {
	outlined := t.outlinesNew(c)
	if outlined {
		m = t.spares.outline()
		m.First.Number, m.First.Time = p.frame.Number, p.frame.Time
	} else {
		m = t.spares.startingWith(p.raw())
		m.First.Frame = *p.frame
	}
	m.Op, m.HasStart, m.Complete, m.LengthKnown = p.role.op, p.role.starts, true, true
	m.outlined, m.dataCut = outlined, outlined
	m.onlyProbed = c != nil && c.trial != nil && len(c.trial.requests) == 0 && t.outlinesNew(nil)
	m.VA, m.RKey, m.Length = p.va, p.rKey, int(p.size)
	if m.Op.atomic() {
		m.Length = 8
	}
	if !p.role.starts {
		m.lose()
	}
	if p.cut && m.Op != Send {
		m.HasStart, m.LengthKnown = false, false
	}
	return m
}

// mayReach reports whether a packet after a gap belongs to the message. Only a write's length can prove it, so a send is given the benefit of a gap of one.
func (m *Message) mayReach(at int64, mtu int) bool {
	if m.Op == Write && m.HasStart && mtu != 0 {
		return at < m.psn+int64(spanOf(uint32(m.Length), mtu))
	}
	return at == m.end+1
}

// lose notes that a packet is missing.
func (m *Message) lose() {
	m.Complete, m.dataCut = false, true
	m.LengthKnown = m.LengthKnown && m.HasStart && m.Op != Send
}

// take adds a packet that carries the message.
func (m *Message) take(p *packet) {
	m.addFrame(p.frame)
	m.packets++
	if !p.role.response {
		m.extra, m.extraCut, m.lastOpcode = p.extra, p.cut, p.opcode
	}
	if !m.outlined {
		m.noteTime(p)
	}
	if m.Op == Send {
		m.Length, m.LengthKnown = m.Length+max(0, p.length), m.LengthKnown && p.length >= 0
	}
	if !m.dataCut {
		payload := p.payload()
		m.reserve(len(payload))
		m.Data = append(m.Data, payload[:min(len(payload), maxData-len(m.Data))]...)
		m.dataCut = len(payload) != p.length && (m.Op != Read || p.role.response) || len(m.Data) == maxData ||
			m.onlyProbed && len(m.Data) > maxProbedData
	}
}

// reserve makes room for more of a protocol's transfer. It goes towards the stated length faster than append would.
func (m *Message) reserve(more int) {
	const growth, most = 8, 1 << 20
	needed := len(m.Data) + more
	if needed > cap(m.Data) && needed < min(m.Length, most) && m.flow != nil && m.flow.conn.protocol != 0 {
		m.Data = slices.Grow(m.Data, min(m.Length, growth*needed, most)-len(m.Data))
	}
}

func (m *Message) noteTime(p *packet) {
	if !p.role.response {
		m.SentAt = p.frame.Time
	} else if m.AnsweredAt == 0 {
		m.AnsweredAt = p.frame.Time
	}
}

func (m *Message) addFrame(frame *dec.Frame) {
	if !m.outlined && len(m.Frames) < maxMessageFrames {
		m.Frames = append(m.Frames, frame.Number)
	}
	switch {
	case frame.Number <= m.Last.Number:
	case m.outlined:
		m.Last.Number, m.Last.Time = frame.Number, frame.Time
	default:
		m.Last = *frame
	}
}

// sent takes the open message as having all the request packets that it will get.
func (t *tracking) sent(f *flow) {
	a := f.assembly
	m := a.open
	a.open, m.Conn, m.Direction = nil, f.conn, int(f.direction)
	if f.conn.protocol != 0 || f.conn.trial != nil {
		t.show(m, sent)
	}
	t.takeTurn(m)
	if f.unreliable {
		if !m.Complete {
			m.status = statusIncomplete
		}
		t.ended(m)
		return
	}
	a.push(m)
	for len(a.pending) > maxPending && len(a.pending) > f.allows(maxPending) || a.bytes > maxPendingBytes {
		t.giveUp(a.pop(), statusUnanswered)
	}
}

func (a *assembly) push(m *Message) {
	if n := len(a.pending); n == cap(a.pending) {
		if n >= len(a.room)/2 {
			a.room = make([]*Message, 2*n+2)
		}
		copy(a.room, a.pending)
		clear(a.pending)
		a.pending = a.room[:n]
	}
	m.charged = len(m.Data)
	a.pending, a.bytes = append(a.pending, m), a.bytes+m.charged
}

func (a *assembly) pop() *Message {
	m := a.pending[0]
	a.pending[0], a.pending = nil, a.pending[1:]
	if len(a.pending) == 0 {
		if len(a.room) > keptRoom {
			a.room = nil
		}
		a.pending = a.room[:0]
	}
	a.discharge(m)
	return m
}

// oldest returns the first of the messages that await an answer.
func (a *assembly) oldest() *Message {
	if len(a.fetches) > 0 {
		return a.fetches[0]
	}
	return a.pending[0]
}

func (a *assembly) discharge(m *Message) { a.bytes, m.charged = a.bytes-m.charged, 0 }

// holding returns the unanswered message that has a PSN, or nil.
func (a *assembly) holding(at int64) *Message {
	if a.open != nil && at >= a.open.psn && at < a.open.end {
		return a.open
	}
	for _, list := range [...][]*Message{a.pending, a.fetches} {
		i, exact := slices.BinarySearchFunc(list, at, func(m *Message, at int64) int { return cmp.Compare(m.psn, at) })
		if exact {
			return list[i]
		}
		if i > 0 && at < list[i-1].reach() {
			return list[i-1]
		}
	}
	return nil
}

// reach is one past the message's PSNs.
func (m *Message) reach() int64 {
	if m.Op != Read {
		return m.end
	}
	if r := m.flow.find(m.psn); r != nil {
		return r.end()
	}
	return m.end
}

// resent counts a request that is sent again.
func (a *assembly) resent(at int64, p *packet) {
	if a == nil {
		return
	}
	if w := a.waiting.byPSN[at]; w != nil {
		if len(w.resent) < maxWaiting {
			w.resent = append(w.resent, p.frame.Number)
		}
	} else if m := a.holding(at); m != nil {
		m.retransmits++
		m.addFrame(p.frame)
	}
}

func (t *tracking) datagram(p *packet) {
	m := t.newMessage(p, nil)
	m.take(p)
	t.takeTurn(m)
	t.ended(m)
}

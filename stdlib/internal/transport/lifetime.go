package transport

import "slices"

// What tells a new use of a queue pair from a disturbance, when no handshake does.
const (
	// farPSNs is more than a loss or a resend moves the PSN.
	farPSNs = 1 << 16
	// longQuiet is a pause, in nanoseconds, after which a different request at an old PSN is a new start.
	longQuiet = 1_000_000_000
)

// renew returns the flow of a packet, which is a new one if the packet shows that its queue pair has a new connection.
func (t *tracking) renew(f *flow, p *packet) *flow {
	switch {
	case !p.role.response && t.requestsAfresh(f, p), p.role.response && t.answersAfresh(f, p):
		return t.restart(f, p)
	case p.role.response && t.answersNewcomer(f, p):
		t.forget(f.conn)
		return t.flowOf(&f.key)
	}
	return f
}

// requestsAfresh reports whether a request belongs to a new connection between the queue pairs of an old one.
func (t *tracking) requestsAfresh(f *flow, p *packet) bool {
	at := f.extend(p.psn)
	switch {
	case at == f.next || !f.started:
		return false
	case f.seeded:
		// After a pause, the capture may have missed a whole teardown and handshake.
		return f.far(at) && (f.conn.closing || !t.lossless() && p.frame.Time-f.conn.handshake.Time >= longQuiet)
	case f.far(at):
		return true
	case at > f.next || f.conn.live() || !p.role.starts || f.sawResponse && f.acked < f.next:
		return false
	}
	// All was acknowledged, or no ACK is in sight. A resend is still likelier, unless it is another request.
	const severalMessages = 4
	quiet := p.frame.Time-f.latest.time >= longQuiet
	r := f.find(at)
	if r == nil {
		return at == f.first && quiet
	}
	return r.differs(at, p) && (quiet || f.sawResponse && at == f.first && f.next-f.first >= severalMessages)
}

// live reports whether a handshake opened the connection and nothing has closed it.
func (c *Conn) live() bool { return c.handshake != nil && !c.closing }

func (s *sender) far(at int64) bool {
	oldest := s.next
	if s.sawResponse {
		oldest = s.acked
	}
	return max(at-s.reach(), oldest-at) >= farPSNs+s.horizon
}

// answersAfresh reports whether a response comes from a responder that has been reset, so that what looked
// like a resend from the first PSN was a new start. One that only answers a duplicate gives its current MSN.
func (t *tracking) answersAfresh(f *flow, p *packet) bool {
	requester := f.peer
	if requester == nil || requester.round == nil || f.conn.live() {
		return false
	}
	if !requester.wentBackToStart() || p.role.op != NoMessage || p.cut || !requester.msnKnown || distance(p.msn, requester.msn) >= 0 {
		return false
	}
	t.cancel(requester.round)
	return true
}

// wentBackToStart reports whether the requester, unprompted, is repeating all that had been acknowledged.
func (s *sender) wentBackToStart() bool {
	e := s.round
	return e != nil && e.kind == timeout && e.ackedBefore && e.resendPSN == s.first
}

// answersNewcomer reports whether a requester has kept its queue pair, and is now connected to another.
// Its requests then make a new flow, while the responses still come along the old one.
func (t *tracking) answersNewcomer(f *flow, p *packet) bool {
	old := f.peer
	if old == nil || !old.started {
		return false
	}
	at := old.extend(p.psn)
	if at >= old.acked && at < old.reach() || f.conn.resolved == resolvedTold || f.conn.live() && t.lossless() {
		return false
	}
	reset := p.hasAETH() && old.sawResponse && distance(p.msn, old.latestMSN) < 0
	paused := at < old.acked && p.frame.Time-old.latest.time >= longQuiet
	if !reset && !paused && !old.far(at) {
		return false
	}
	found, _ := t.search(f, p)
	if len(found) == 0 && reset && (paused || at < old.first || at >= old.reach()) {
		// The ends may disagree on the new PSN by any amount.
		newcomer := t.soleUnpaired(f)
		return newcomer != nil && newcomer.born > old.latest.frame
	}
	return slices.ContainsFunc(found, func(c candidate) bool {
		return c.flow.peer == nil && c.flow.born > old.latest.frame && (c.covers || reset)
	})
}

// soleUnpaired returns the only requester with no peer that a flow's responses could answer, or nil.
// It looks at every flow, so only while there are few.
func (t *tracking) soleUnpaired(f *flow) (requester *flow) {
	if len(t.all) > manyFlows {
		return nil
	}
	back := f.key.Reversed()
	for _, other := range t.all {
		if other == f || other.key.Path != back || other.peer != nil || len(other.records) == 0 || other.unreliable || t.apart(f, other) {
			continue
		}
		if requester != nil {
			return nil
		}
		requester = other
	}
	return requester
}

// requesterOf returns the one paired flow whose request a response answers, though the response goes to another queue pair
// than its sender's. It looks at every flow, so it is asked once for a flow, and only while there are few.
func (t *tracking) requesterOf(f *flow, p *packet) (requester *flow) {
	if len(t.all) > manyFlows {
		return nil
	}
	back := f.key.Reversed()
	for _, other := range t.all {
		if other.key.Path != back || other.peer == nil || other.conn.closing || !other.awaits(p) {
			continue
		}
		if requester != nil {
			return nil
		}
		requester = other
	}
	return requester
}

// awaits reports whether a response would answer a request that has had no answer since it was last sent.
func (s *sender) awaits(p *packet) bool {
	at := s.extend(p.psn)
	r := s.find(at)
	return r != nil && !r.missing() && (at >= s.acked || s.wentBackToStart())
}

// reconnected ends a requester's connection if a response to another queue pair shows that the responder
// has kept its own, and has been reset.
func (t *tracking) reconnected(requester *flow, p *packet) bool {
	c := requester.conn
	if !requester.sawResponse || !p.hasAETH() || distance(p.msn, requester.latestMSN) > 0 || c.live() && t.lossless() {
		return false
	}
	if requester.wentBackToStart() {
		t.cancel(requester.round)
	}
	requester.acked = requester.next // what is open belongs to the new connection
	t.forget(c)
	return true
}

// restart begins a new connection at a packet. Its episode waits for the first ACK, whose MSN shows whether the responder began afresh too.
func (t *tracking) restart(f *flow, p *packet) *flow {
	old := f.conn
	if f.undecided != nil && f.undecided.kind == notCaptured && f.undecided.count == 0 {
		t.cancel(f.undecided) // the response was recorded early, or its request was missed
	}
	if old.closing {
		t.forget(old)
		return t.flowOf(&f.key)
	}
	e := t.newEpisode(f, restart, int64(p.psn), p)
	if p.role.response {
		e.flow = f.peer // an episode belongs to its requester
	}
	e.unsent, e.waited, e.nextPSN = old.live(), max(0, p.frame.Time-f.latest.time), e.flow.next
	e.brokeOff = !p.role.response && (!p.role.starts || f.midMessage())
	e.awaiting = f.sawResponse && f.acked < f.next || !f.sawResponse && f.restarted && e.waited < longQuiet
	if n := len(f.records); n > 0 && !p.role.response {
		e.request = f.records[n-1]
	}
	t.forget(old)
	fresh := t.flowOf(&f.key)
	fresh.restarted = true
	if p.role.response || !f.msnKnown || f.acked < f.next {
		t.close(e)
		return fresh
	}
	e.successor, fresh.undecided = fresh, e
	return fresh
}

// midMessage reports whether the latest request leaves a message open.
func (s *sender) midMessage() bool {
	n := len(s.records)
	return n > 0 && !s.records[n-1].missing() && !s.records[n-1].role().ends
}

// settleRestart takes the first ACK after a restart. If the MSN counts on, the connection is the old one, and its PSNs have jumped.
func (t *tracking) settleRestart(f *flow, p *packet) {
	e := f.undecided
	old := e.flow
	e.continued = old.msn > 1 && distance(p.msn, old.msn) == int64(old.finished+f.finished)
	t.close(e)
}

// damaged notes a packet with a bad ICRC, which its receiver drops.
func (t *tracking) damaged(f *flow, p *packet) {
	if f != nil && p.role.response {
		f = f.peer
	}
	if f != nil {
		f.damagedFrame, f.damagedPSN = p.frame.Number, f.extend(p.psn)
		if f.defers && !p.role.response {
			f.disorder.noteDamaged(f.damagedPSN, f.damagedFrame)
		}
		for _, e := range f.episodes {
			e.noteDamage()
		}
	}
}

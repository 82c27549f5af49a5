package transport

// What tells a new use of a queue pair from a disturbance, when no handshake does.
const (
	// farPSNs is more than a loss or a resend moves the PSN.
	farPSNs = 1 << 16
	// longQuiet is a pause, in nanoseconds, after which a different request at an old PSN is a new start.
	longQuiet = 1_000_000_000
	// copyWindow is how soon, in nanoseconds, an identical frame is a copy if its IP ID proves nothing.
	copyWindow = 1_000_000
)

// restarts reports whether a packet belongs to a new connection between the queue pairs of an old one.
func (t *tracking) restarts(f *flow, p *packet) bool {
	if p.role.response {
		return f.peer != nil && f.peer.started && t.answersAfresh(f.peer, p)
	}
	at := f.extend(p.psn)
	switch {
	case at == f.next || !f.started:
		return false
	case f.seeded:
		// After a pause, the capture may have missed a whole teardown and handshake.
		return f.far(at) && (f.conn.closing || !t.lossless() && p.frame.Time-f.conn.handshake.time >= longQuiet)
	case f.far(at):
		return true
	case at > f.next || f.conn.live() || !p.role.starts || f.heard && f.acked < f.next:
		return false
	}
	// All was acknowledged, or no ACK is in sight. A resend is still likelier, unless it is another request.
	const severalMessages = 4
	quiet := p.frame.Time-f.latest.time >= longQuiet
	r := f.find(at)
	if r == nil {
		return at == f.first && quiet
	}
	return r.differs(at, p) && (quiet || f.heard && at == f.first && f.next-f.first >= severalMessages)
}

// live reports whether a handshake opened the connection and nothing has closed it.
func (c *Conn) live() bool { return c.handshake != nil && !c.closing }

func (s *sender) far(at int64) bool {
	oldest := s.next
	if s.heard {
		oldest = s.acked
	}
	return at-s.reach() >= farPSNs || oldest-at >= farPSNs
}

// answersAfresh reports whether a response comes from a responder that has been reset. One that
// only answers a duplicate gives its current MSN.
func (t *tracking) answersAfresh(requester *flow, p *packet) bool {
	at := requester.extend(p.psn)
	if requester.conn.live() || requester.conn.resolved == resolvedTold && !requester.heard {
		return false
	}
	e := requester.round
	if e != nil && e.kind == timeout && e.ackedBefore && e.resendPSN == requester.first &&
		p.role.op == NoMessage && !p.cut && requester.msnKnown && distance(p.msn, requester.msn) < 0 {
		t.cancel(e)
		return true
	}
	return requester.far(at)
}

func (t *tracking) restart(f *flow, p *packet) *flow {
	if !f.conn.closing {
		e := t.open(f, restart, int64(p.psn), p)
		e.unsent = f.conn.live()
		t.close(e)
	}
	t.forget(f.conn)
	return t.flowOf(&f.key)
}

// fingerprint is enough of a packet to know a copy of it.
type fingerprint struct {
	moment
	psn, icrc        uint32
	ipID             uint16
	opcode, syndrome uint8
}

// copied reports whether a packet is one that was seen already, copied by the fabric or recorded on a second channel.
func (t *tracking) copied(f *flow, p *packet) bool {
	last := &f.latest
	if last.psn == p.psn && last.icrc == p.icrc && last.ipID == p.ipID && last.opcode == p.opcode &&
		last.syndrome == p.syndrome && last.frame != 0 && (f.idVaries || p.frame.Time-last.time < copyWindow && !f.prompted(p)) {
		t.facts.copyOf(last.frame)
		return true
	}
	if s := &f.sender; !p.role.response && s.started && !s.seeded && s.channel != int32(p.frame.Channel) && s.extend(p.psn) < s.next {
		if r := s.find(s.extend(p.psn)); r == nil || !r.missing() {
			t.facts.copyOf(0)
			return true
		}
	}
	if s := f.peer; p.role.response && s != nil && s.heard && s.ackChannel != int32(p.frame.Channel) && s.extend(p.psn) < s.acked {
		t.facts.copyOf(0)
		return true
	}
	f.idVaries = f.idVaries || last.frame != 0 && last.ipID != p.ipID
	*last, f.pKey = fingerprint{p.moment(), p.psn, p.icrc, p.ipID, p.opcode, p.syndrome}, p.pKey
	f.learnMTU(p)
	return false
}

// prompted reports whether the other side may have called for the same packet again: with a NAK, or by repeating a request.
func (f *flow) prompted(p *packet) bool {
	if p.role.response {
		return f.peer == nil || p.refuses() || f.peer.repeated > 0
	}
	return f.awaitingResend() != nil
}

// damaged notes a packet with a bad ICRC, which its receiver drops.
func (t *tracking) damaged(p *packet) {
	f := t.flows.get(&t.key)
	if f != nil && p.role.response {
		f = f.peer
	}
	if f != nil {
		f.damagedFrame, f.damagedPSN = p.frame.Number, f.extend(p.psn)
		for _, e := range f.episodes {
			e.noteDamage()
		}
	}
}

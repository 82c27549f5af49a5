package transport

import "github.com/ibscript/ibscript/stdlib/internal/wire"

// maxSpan bounds a read's PSNs: half of their range.
const maxSpan = 1 << 23

func (t *tracking) request(f *flow, p *packet) {
	if !f.started {
		f.begin(p.psn)
	}
	at := f.extend(p.psn)
	if f.slack > 0 {
		t.settleSpan(f, at)
	}
	t.facts.request(f.next, f.seeded)
	if f.seeded && (at < f.next || f.far(at)) {
		f.begin(p.psn)
		at = f.next
	}
	if f.began.frame == 0 {
		f.began = p.moment()
		t.samples.seen--
	}
	f.seeded, f.unreliable = false, f.connectedAs() == wire.ServiceUC
	if !f.unreliable && (f.peer == nil || f.conn.provisional) {
		t.addToIndex(f, p.psn)
	}
	switch {
	case at >= f.next:
		t.advance(f, p, at)
	case p.frame.Sampling > 0: // samples are reported late, and in no order
	case f.sprayed:
		t.sprayedBack(f, p, at)
	default:
		t.goBack(f, p, at)
	}
	if t.offering && !f.unreliable && !f.firm() {
		t.weighOffers(f, p)
	}
	t.retryHeld(f)
}

// spans returns the fewest and the most PSNs that a request may take.
func (t *tracking) spans(f *flow, p *packet) (least, most int32) {
	if p.role.op != Read {
		return 1, 1
	}
	if p.cut {
		return 1, farPSNs
	}
	if mtu := t.pathMTU(f); mtu != 0 {
		span := min(spanOf(p.size, mtu), maxSpan)
		return span, span
	}
	mtu := wire.MinMTU
	for mtu < int(f.largest) {
		mtu *= 2
	}
	return spanOf(p.size, wire.MaxMTU), min(spanOf(p.size, mtu), maxSpan)
}

// settleSpan decides how long the latest read is: by the MTU if that is known by now, and else by the next request's PSN.
func (t *tracking) settleSpan(f *flow, following int64) {
	r := &f.records[len(f.records)-1]
	room := following - r.psn
	switch mtu := t.pathMTU(f); {
	case mtu != 0 && r.flags&cutShort == 0:
		r.span = min(spanOf(r.size, mtu), maxSpan)
		r.flags &^= guessed
	case following < f.next:
		return
	case r.flags&cutShort != 0:
		r.span = int32(min(room, farPSNs))
	default:
		for mtu = wire.MaxMTU; mtu >= wire.MinMTU && int64(spanOf(r.size, mtu)) <= min(room, f.reach()-r.psn); mtu /= 2 {
			r.span = spanOf(r.size, mtu)
		}
	}
	f.endRead(r)
}

// endRead takes the span of the latest request as final.
func (s *sender) endRead(r *record) {
	if s.cursor == s.next {
		s.cursor = r.end()
	}
	s.next, s.slack = r.end(), 0
}

// advance takes a request at or beyond next.
func (t *tracking) advance(f *flow, p *packet, at int64) {
	if f.episodes != nil {
		t.sendsNew(f)
	}
	if f.undecided != nil && f.undecided.kind == notCaptured {
		t.settleAhead(f, at, p)
	}
	if at > f.next {
		t.addHoles(f, at, p)
	}
	least, most := t.spans(f, p)
	r := t.newRecord(f)
	r.psn, r.span = at, least
	t.samples.seen += int64(least)
	r.take(p)
	if most > least {
		r.flags |= guessed
	}
	if p.role.op.fetches() {
		r.value = uint64(f.acked)
	}
	f.next, f.cursor, f.slack, f.channel = r.end(), r.end(), most-least, p.channel()
	t.follow(f, len(f.records)-1, p)
	t.assemble(f, p, at)
}

func (r *record) take(p *packet) {
	r.time, r.frame, r.opcode, r.length = p.frame.Time, p.frame.Number, p.opcode, int32(p.length)
	r.va, r.rKey, r.size = p.va, p.rKey, p.size
	if p.cut || p.length < 0 {
		r.flags |= cutShort
	}
	if p.ackReq {
		r.flags |= wantsACK
	}
	if digest, ok := p.digest(); ok {
		r.digest, r.flags = digest, r.flags|digested
	}
}

// follow places the request at index i in the message of the PSN before it.
func (t *tracking) follow(f *flow, i int, p *packet) {
	r := &f.records[i]
	var before *record
	switch {
	case i > 0 && !f.records[i-1].missing():
		before = &f.records[i-1]
		if before.flags&guessed == 0 && before.frame < r.frame && i == len(f.records)-1 {
			r.flags |= inTurn
		}
		open := NoMessage
		if role := before.role(); !role.ends {
			open = role.op
		}
		t.facts.set(rcPreviousFrame, uint64(before.frame))
		// A read that is only guessed to reach this far may be followed by requests that the capture missed.
		stretched := before.flags&guessed != 0 && !before.within(r.psn-1)
		t.facts.setIf(!stretched || t.lossless(), rcOpenOp, uint64(open))
	case r.psn == f.first && f.conn.handshake != nil && f.conn.handshake.Sides[1-f.direction].StartPSN == p.psn:
		r.flags |= inTurn
		t.facts.set(rcOpenOp, uint64(NoMessage))
	default:
		t.facts.unknown(rcOpenOp)
	}
	if p.role.op != Write {
		return
	}
	switch {
	case r.flags&cutShort != 0:
	case p.role.starts:
		f.writeStart = r.frame
		r.value, r.flags = uint64(p.length), r.flags|counted
	case before != nil && before.flags&counted != 0 && !before.role().ends:
		r.value, r.size, r.flags = before.value+uint64(p.length), before.size, r.flags|counted
	}
	if p.role.ends {
		t.facts.setIf(r.flags&counted != 0, rcWritten, r.value)
		t.facts.setIf(r.flags&counted != 0, rcWriteLength, uint64(r.size))
		if i == len(f.records)-1 && r.flags&counted != 0 {
			t.facts.set(rcStartFrame, uint64(f.writeStart))
		}
	}
}

// goBack takes a request below next: a resend, a late arrival, or one from before the capture.
func (t *tracking) goBack(f *flow, p *packet, at int64) {
	if f.fatal != nil && at <= f.fatal.psn && f.conn.handshake == nil {
		f.fatal = nil // the queue pairs may have been reset
	}
	if f.defers {
		t.claimAt(f, at)
	}
	if at < f.cursor && !f.unreliable {
		t.adopt(f, at, p)
	}
	t.reserveForFill(f)
	span, _ := t.spans(f, p)
	switch r := f.find(at); {
	case r != nil && r.missing():
		skippedBy := r.moment()
		t.filled(f, at, t.fillHole(f, p, at), skippedBy, p)
		t.follow(f, f.indexOf(at), p)
		t.assemble(f, p, at)
	case f.unreliable:
		t.facts.set(rcRetransmit, 1)
		return
	case r == nil && at < f.first && f.awaitingResend() == nil && f.round == nil:
		t.precede(f, at, p)
	case r == nil:
		t.facts.set(rcRetransmit, 1)
		t.repeat(f, at, p)
	default:
		span = t.sentAgain(f, p, at)
	}
	if span > 0 {
		f.cursor = at + int64(span)
	}
	if f.sprayed {
		f.cursor = f.next
	}
	f.repeated++
}

// fillHole puts a request that was missing into the history, and returns its span.
func (t *tracking) fillHole(f *flow, p *packet, at int64) int64 {
	least, most := t.spans(f, p)
	i := f.indexOf(at)
	f.joinHoles(i, at+int64(least))
	r := f.fill(i, at, least)
	r.take(p)
	if most > least {
		r.flags |= guessed
	}
	t.facts.set(rcLate, 1)
	t.samples.fill(int64(r.span))
	return int64(r.span)
}

// sentAgain takes a request whose PSN the history holds. It returns how many PSNs that repeats, which is 0 for another request outside a round of resends.
func (t *tracking) sentAgain(f *flow, p *packet, at int64) (span int32) {
	r := f.find(at)
	t.facts.set(rcRetransmit, 1)
	t.facts.origin(r, at)
	if r.differs(at, p) && (r.role().op != Read || p.role.op != Read) {
		f.msnKnown = false
		if f.round == nil && f.awaitingResend() == nil {
			return 0
		}
		// It comes in the place of a resend, however wrong it is.
		t.repeat(f, at, p)
		return 1
	}
	if r.role().op != Read {
		t.compareContents(r, p)
	}
	t.repeat(f, at, p)
	span, _ = t.spans(f, p)
	if r.role().op == Read {
		r.got, span = max(r.got, int32(at-r.psn)), int32(r.end()-at)
	} else if r.role().op == Write && r.flags&counted == 0 {
		t.follow(f, f.indexOf(at), p)
	}
	r.time, r.flags = p.frame.Time, r.flags&^leftOut|resent
	f.assembly.resent(at, p)
	return span
}

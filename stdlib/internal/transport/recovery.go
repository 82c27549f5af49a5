package transport

// Recovery.
//
// RC recovers by go-back-N: after a NAK or a timeout, the requester sends everything again from the
// first PSN that is missing. One loss thus shows as many odd packets. An episode gathers them, so that it
// is reported once. It belongs to the requester's flow, and each time that goes back is a round of it.
//
//	a gap, a NAK, or
//	a PSN that comes again
//	      │
//	      ▼          NAK                 the requester goes back
//	    OPEN ───────────────▶ AWAITING ──────────────────────────▶ RESENDING ◀─┐
//	      │ │                     ▲                                │ ▲  │ │    │ it goes back
//	      │ │                     └────────── another NAK ─────────┘ │  │ └────┘ again
//	      │ └───────────── it goes back with no NAK ─────────────────┘  │
//	      │                                                             │
//	      └──────────▶ RECOVERED ◀──── all up to upto is acknowledged ──┘
//	 the same, with        │
//	 no resend             ▼ after the skew; or, if nothing new was sent, after 10 s
//	                    CLOSED    (from any state: after 30 s of nothing, or with the connection)
//
// AWAITING is episode.awaiting, RESENDING is sender.round, and RECOVERED is episode.recovered. A recovered
// episode takes a further round, because the ACK that the tap saw may have been lost beyond it.
//
// What happened is decided last, in close, since only what follows shows who lost a packet:
//
//	a gap, then a NAK or a resend         lostBefore    the fabric, before the tap
//	a NAK of a PSN that was captured      lostAfter     the fabric, after the tap
//	a gap that fills by itself            reordered     nobody
//	a gap that is acknowledged unfilled   notCaptured   the capture
//	a resend with no gap and no NAK       timeout       the request or its ACK

// awaitingResend returns the episode whose NAK the requester has yet to act on, or nil.
func (s *sender) awaitingResend() *episode {
	for _, e := range s.episodes {
		if e.awaiting {
			return e
		}
	}
	return nil
}

// refused takes a NAK or an RNR NAK.
func (t *tracking) refused(f *flow, at int64, p *packet) {
	f.progress(at, p)
	if p.fatal() {
		t.failed(f, at, p)
		return
	}
	if p.kind() == kindNAK {
		t.facts.setIf(f.repeated == 0 || at >= f.highestACK, rcRegress, uint64(max(0, f.highestACK-max(at, f.first))))
	} else {
		t.facts.set(rcRNRWait, uint64(rnrWait(p.syndrome)))
	}
	t.acknowledge(f, at, p)
	if f.defers && p.kind() == kindNAK {
		t.claimAt(f, at)
	}
	e := t.explaining(f, at, p)
	if e == nil {
		e = t.open(f, notReady, at, p)
		if p.kind() == kindNAK {
			e.kind, e.ackedBefore = f.lossAt(at), at >= f.first && at < f.highestACK
		}
		if earlier := f.peer.strayEpisode; earlier != nil && earlier.kind == notReady && earlier.nakPSN == p.psn {
			e.kind, e.first = notReady, earlier.first
			t.absorb(e, earlier)
		}
		e.noteDamage()
	}
	// A NAK may be recorded just after the resend that it prompted.
	overtaken := e.naks+e.rnrNAKs == 0 && e.rounds > 0 && t.withinSkew(p.frame.Time-e.resend.time)
	if overtaken && e.kind == timeout {
		e.kind, e.waited = lostAfter, 0
		if p.kind() == kindRNR {
			e.kind = notReady
		}
	}
	e.countNAK(p)
	e.awaiting, e.recovered = e.awaiting || !overtaken && f.cursor > at, moment{}
	if p.kind() == kindRNR {
		e.answered = moment{}
	}
	t.addFrame(e, p)
}

// lossAt tells on which side of the tap a request was lost that a sequence NAK names, and that is in no open gap.
func (s *sender) lossAt(at int64) episodeKind {
	r := s.find(at)
	if r == nil || r.missing() {
		return strayNAK
	}
	if r.flags&leftOut != 0 {
		return lostBefore
	}
	return lostAfter
}

// skip notes that a round of resends goes from the cursor straight to a later PSN.
func (s *sender) skip(e *episode, to int64) {
	from := max(s.cursor, s.acked)
	if from >= to {
		return
	}
	e.skipped += to - from
	if r := s.find(from); r != nil {
		r.flags |= leftOut
	}
}

// fatal reports whether a refusal ends the connection.
func (p *packet) fatal() bool { return p.kind() == kindNAK && p.syndrome&0x1f != 0 }

func (e *episode) countNAK(p *packet) {
	if e.nak.frame == 0 {
		e.nak, e.nakPSN, e.syndrome = p.moment(), p.psn, p.syndrome
	}
	if p.kind() == kindRNR {
		e.rnrNAKs++
		e.lastRNR, e.rnrSyndrome = p.moment(), p.syndrome
	} else {
		e.naks++
		e.lastRNR = moment{} // the requester may now resend at once
	}
}

// explaining returns the open episode that a sequence or RNR NAK belongs to, or nil.
func (t *tracking) explaining(f *flow, at int64, p *packet) (found *episode) {
	for _, e := range f.episodes {
		switch {
		case e.kind == notReady && e.psn == at:
			return e
		case e.kind == timeout && e.psn == at && (p.kind() == kindNAK || t.withinSkew(p.frame.Time-e.resend.time)):
			found = e
		case p.kind() == kindRNR || e.kind == readGap:
		case e.holds(at):
			found = e
		case found == nil && e.naks+e.rnrNAKs > 0 && at < f.next && !f.selective &&
			(e.awaiting || e == f.round && at >= f.cursor || e.late.frame != 0 && at < e.upto):
			// Packets that were in flight draw further NAKs.
			found = e
		}
	}
	return found
}

func (t *tracking) failed(f *flow, at int64, p *packet) {
	f.matchedFrom = max(f.matchedFrom, at) // the reads before it may never be answered now
	t.acknowledge(f, at, p)
	if f.fatal != nil && f.fatal.psn == at {
		return
	}
	f.fatal = &refusal{p.frame.Number, at}
	e := t.open(f, fatalNAK, at, p)
	if e.request.frame != 0 {
		e.requests = f.openFetches(&e.request)
	}
	for i := f.indexOf(at); i > 0 && i < len(f.records) && !f.records[i].role().starts && !f.records[i-1].missing(); i-- {
		start := &f.records[i-1]
		e.request.va, e.request.rKey, e.request.size = start.va, start.rKey, start.size
	}
	e.countNAK(p)
	t.close(e)
	t.failMessages(f, at, p)
}

// filled takes a request that was missing: sent again, or just late.
func (t *tracking) filled(f *flow, at, span int64, skippedBy moment, p *packet) {
	own := f.gapAt(at)
	if own == nil {
		return
	}
	own.filled += span
	switch asked := f.awaitingResend(); {
	case own.naks > 0 && own.rounds == 0 && f.selective:
		t.beginRound(f, own, at, p.moment())
	case at < f.cursor && asked != nil:
		t.beginRound(f, asked, at, p.moment())
	case at < f.cursor || f.round == nil:
		f.round = nil
		if own.late.frame == 0 {
			own.late = p.moment()
		}
		if p.frame.Time-own.first.time >= longestDelay && !f.unreliable {
			t.countResends(own, 1)
		}
		t.addFrame(own, p)
		if own.naks+own.rounds+own.resent+own.damagedFrame == 0 {
			t.overtaken(f, at, f.next-1-at, skippedBy, p)
			if own.late.frame == p.frame.Number || at != f.cursor {
				t.filledByItself(f)
			}
		}
		return
	}
	if own.rounds == 0 && own.naks == 0 && own.upto <= f.acked {
		// The responder had it already, so the capture missed it, and it comes again for another reason.
		own.kind = notCaptured
		t.countResends(f.round, 1)
		t.addFrame(f.round, p)
		return
	}
	if own.rounds == 0 {
		own.rounds, own.resend, own.resendPSN = 1, p.moment(), at
	}
	t.countResends(own, 1)
	t.addFrame(own, p)
}

// longestDelay is more than a fabric holds a packet, in nanoseconds, and less than the usual ACK timeout.
// A missing request that comes later than this was sent again, even if no NAK is in sight.
const longestDelay = 50_000_000

// countResends is the only place that counts resends, so that the packets add up to the episodes.
func (t *tracking) countResends(e *episode, n int) {
	e.resent += n
	t.facts.set(rcResends, uint64(n))
}

// repeat takes a request that was seen before.
func (t *tracking) repeat(f *flow, at int64, p *packet) {
	if f.sprayed {
		t.sprayedRepeat(f, at, p)
		return
	}
	f.doubtSpraying()
	resends := 1
	switch e := f.round; {
	case e != nil && at >= f.cursor:
		f.skip(e, at)
	case at == f.cursor && f.lateGapBefore(at) != nil:
		// What looked like a late arrival was the start of a resend.
		e = f.lateGapBefore(at)
		t.beginRound(f, e, e.psn, e.late)
		e.late = moment{}
		resends += max(0, int(e.filled)-e.resent)
	default:
		t.beginRound(f, t.causeOf(f, at, p), at, p.moment())
	}
	e := f.round
	t.countResends(e, resends)
	if at == e.psn && e.lastRNR.frame != 0 {
		// Unless each earlier try has drawn its NAK, this one may have been under way before it.
		t.facts.set(rcRNRWait, uint64(rnrWait(e.rnrSyndrome)))
		t.facts.setIf(e.rounds == e.rnrNAKs, rcAfterRNR, uint64(max(0, p.frame.Time-e.lastRNR.time)))
		t.facts.set(rcPreviousFrame, uint64(e.lastRNR.frame))
		e.lastRNR = moment{}
	}
	t.addFrame(e, p)
}

func (s *sender) lateGapBefore(at int64) *episode {
	for _, e := range s.episodes {
		if e.kind == gap && e.late.frame != 0 && e.rounds == 0 && e.psn+e.count == at {
			return e
		}
	}
	return nil
}

// causeOf returns the episode that explains going back to a PSN.
func (t *tracking) causeOf(f *flow, at int64, p *packet) *episode {
	if e := f.awaitingResend(); e != nil {
		return e
	}
	for _, e := range f.episodes {
		again := e.rounds > 0 && (at == e.resendPSN || e.ackedBefore && !e.continued && at < e.upto)
		if again || e.recovered.frame == 0 && at < e.upto && !e.passedBy(at) && (e.rounds == 0 || !e.continued || f.sawResponse) {
			return e
		}
	}
	return t.openTimeout(f, at, p)
}

func (t *tracking) openTimeout(f *flow, at int64, p *packet) *episode {
	e := t.open(f, timeout, at, p)
	e.upto, e.nextPSN = f.next, f.next
	if len(f.records) > 0 {
		// A requester that pauses in mid-message by choice asks for an ACK.
		last := &f.records[len(f.records)-1]
		e.brokeOff = !f.sprayed && !last.missing() && !last.role().ends && last.flags&wantsACK == 0 && f.acked < f.next
	}
	e.noteDamage()
	return e
}

// passedBy reports whether going back to a PSN does not ask for a read's missing responses, so that the requester has them.
func (e *episode) passedBy(at int64) bool {
	return e.kind == readGap && e.rounds == 0 && at >= e.psn+e.count
}

func (t *tracking) beginRound(f *flow, e *episode, at int64, when moment) {
	if at > e.triedPSN {
		e.tries = 0
	}
	e.rounds++
	e.tries++
	e.triedPSN, e.answered = at, moment{}
	if e.rounds == 1 {
		e.resend, e.resendPSN, e.ackedBefore = when, at, at < f.acked && f.sawResponse
		if e.ackedBefore {
			e.ackedIn = f.ackedIn
		}
		// The tap may have seen responses that the requester never got.
		from := f.find(at)
		e.readsOpen = from == nil || from.role().op.fetches()
		for i := f.indexOf(at); i < len(f.records) && f.records[i].psn < e.psn; i++ {
			e.readsOpen = e.readsOpen || f.records[i].unfinished() || f.records[i].missing()
		}
		since := e.first.time
		if e.nak.frame != 0 {
			since = e.nak.time
		} else if from != nil && !from.missing() && from.frame != when.frame {
			since = from.time
		}
		e.waited = max(0, when.time-since)
	} else {
		e.longestWait = max(e.longestWait, when.time-e.lastRound)
	}
	e.lastRound, e.upto, e.recovered, e.continued = when.time, max(e.upto, f.next), moment{}, false
	for _, open := range f.episodes {
		open.awaiting = false
		if at < open.upto {
			open.skipped = 0 // what the last round lacked may have been lost, and comes now
		}
		// One retry fetches all the reads after it again.
		if open.kind == readGap && open.rounds == 0 && open.upto > at && !open.passedBy(at) {
			open.rounds, open.resend, open.resendPSN = 1, when, at
		}
	}
	f.round = e
}

// sendsNew notes that a requester with open episodes sends something new.
func (t *tracking) sendsNew(f *flow) {
	if e := f.round; e != nil {
		f.skip(e, f.next)
		f.round = nil
	}
	for _, e := range f.episodes {
		if !e.continued && (e.rounds > 0 || e.filled > 0 || e.kind == readGap) {
			e.continued = true
			t.setTimeout(e)
		}
	}
}

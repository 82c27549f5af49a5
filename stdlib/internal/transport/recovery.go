package transport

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
	e := t.explaining(f, at, p)
	if e == nil {
		e = t.open(f, notReady, at, p)
		if p.kind() == kindNAK {
			if e.kind, e.ackedBefore = lostAfter, at >= f.first && at < f.highestACK; e.request.frame == 0 {
				e.kind = strayNAK
			}
		}
		e.noteDamage()
	}
	// A NAK may be recorded just after the resend that it prompted.
	overtaken := e.naks+e.rnrNAKs == 0 && e.rounds > 0 && p.frame.Time-e.resend.time <= t.Skew
	if overtaken && e.kind == timeout {
		if e.kind, e.waited = lostAfter, 0; p.kind() == kindRNR {
			e.kind = notReady
		}
	}
	e.countNAK(p)
	e.awaiting, e.recovered = e.awaiting || !overtaken && f.cursor > at, moment{}
	t.touch(e, p)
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
		case e.kind == timeout && e.psn == at && (p.kind() == kindNAK || p.frame.Time-e.resend.time <= t.Skew):
			found = e
		case p.kind() == kindRNR || e.kind == readGap:
		case e.holds(at):
			found = e
		case found == nil && e.naks+e.rnrNAKs > 0 && at < f.next &&
			(e.awaiting || e == f.round && at >= f.cursor || e.late.frame != 0 && at < e.upto):
			// Packets that were in flight draw further NAKs.
			found = e
		}
	}
	return found
}

func (t *tracking) failed(f *flow, at int64, p *packet) {
	t.acknowledge(f, at, p)
	if f.fatal != nil && f.fatal.psn == at {
		return
	}
	f.fatal = &refusal{p.frame.Number, at}
	e := t.open(f, fatalNAK, at, p)
	for i := f.indexOf(at); i > 0 && i < len(f.records) && !f.records[i].role().starts && !f.records[i-1].missing(); i-- {
		start := &f.records[i-1]
		e.request.va, e.request.rKey, e.request.size = start.va, start.rKey, start.size
	}
	e.countNAK(p)
	t.close(e)
	t.failMessages(f, at, p)
}

// stray takes a response that no requester can be given, and keeps the story that its NAKs tell.
func (t *tracking) stray(f *flow, p *packet) {
	f.strayed = true
	e := f.strayEpisode
	if e != nil && (p.cut || !p.refuses()) {
		if !p.cut && distance(p.psn, uint32(e.psn)) >= 0 {
			e.recovered = p.moment()
			t.touch(e, p)
			t.close(e)
		}
		return
	}
	if p.cut || !p.refuses() {
		return
	}
	if e != nil && (e.psn != int64(p.psn) || p.fatal() != (e.kind == fatalNAK)) {
		t.close(e)
		e = nil
	}
	if e == nil {
		e = t.newEpisode(f, strayNAK, int64(p.psn), p)
		if p.fatal() {
			e.kind = fatalNAK
		} else if p.kind() == kindRNR {
			e.kind = notReady
		}
		e.stray, f.strayEpisode = true, e
	}
	e.countNAK(p)
	t.touch(e, p)
}

// filled takes a request that was missing: sent again, or just late.
func (t *tracking) filled(f *flow, at, span int64, p *packet) {
	var own *episode
	for _, e := range f.episodes {
		if e.isGap() && e.holds(at) {
			own = e
		}
	}
	if own == nil {
		return
	}
	own.filled += span
	switch asked := f.awaitingResend(); {
	case at < f.cursor && asked != nil:
		t.beginRound(f, asked, at, p.moment())
	case at < f.cursor || f.round == nil:
		if f.round = nil; own.late.frame == 0 {
			own.late = p.moment()
		}
		t.touch(own, p)
		return
	}
	if own.rounds == 0 {
		own.rounds, own.resend, own.resendPSN = 1, p.moment(), at
	}
	own.resent++
	t.touch(own, p)
}

// repeat takes a request that was seen before.
func (t *tracking) repeat(f *flow, at int64, p *packet) {
	switch e := f.round; {
	case e != nil && at >= f.cursor:
		e.skipped += max(0, at-max(f.cursor, f.acked))
	case at == f.cursor && f.lateGapBefore(at) != nil:
		// What looked like a late arrival was the start of a resend.
		e = f.lateGapBefore(at)
		t.beginRound(f, e, e.psn, e.late)
		e.late, e.resent = moment{}, e.resent+int(e.filled)
	default:
		t.beginRound(f, t.causeOf(f, at, p), at, p.moment())
	}
	e := f.round
	if e.resent++; at == e.psn && e.lastRNR.frame != 0 {
		// Unless each earlier try has drawn its NAK, this one may have been under way before it.
		t.facts.set(rcRNRWait, uint64(rnrWait(e.rnrSyndrome)))
		t.facts.setIf(e.rounds == e.rnrNAKs, rcAfterRNR, uint64(max(0, p.frame.Time-e.lastRNR.time)))
		t.facts.set(rcPreviousFrame, uint64(e.lastRNR.frame))
		e.lastRNR = moment{}
	}
	t.touch(e, p)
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
		if e.rounds > 0 && at == e.resendPSN || e.recovered.frame == 0 && at < e.upto && (e.rounds == 0 || !e.continued || f.heard) {
			return e
		}
	}
	e := t.open(f, timeout, at, p)
	e.upto = f.next
	e.noteDamage()
	return e
}

func (t *tracking) beginRound(f *flow, e *episode, at int64, when moment) {
	if e.rounds++; e.rounds == 1 {
		e.resend, e.resendPSN, e.ackedBefore = when, at, at < f.acked && f.heard
		e.readsOpen = at < f.first
		for i := f.indexOf(at); i < len(f.records) && f.records[i].psn < e.psn; i++ {
			e.readsOpen = e.readsOpen || f.records[i].unfinished() || f.records[i].missing()
		}
		since := e.first.time
		if r := f.find(at); e.nak.frame != 0 {
			since = e.nak.time
		} else if r != nil && !r.missing() && r.frame != when.frame {
			since = r.time
		}
		e.waited = max(0, when.time-since)
	} else {
		e.longestWait = max(e.longestWait, when.time-e.lastRound)
	}
	e.lastRound, e.upto, e.recovered, e.continued = when.time, max(e.upto, f.next), moment{}, false
	for _, open := range f.episodes {
		open.awaiting = false
		// One retry fetches all the reads after it again.
		if open.kind == readGap && open.rounds == 0 && open.upto > at {
			open.rounds, open.resend, open.resendPSN = 1, when, at
		}
	}
	f.round = e
}

// carryOn notes that a requester with open episodes sends something new.
func (t *tracking) carryOn(f *flow) {
	if e := f.round; e != nil {
		e.skipped += max(0, f.next-max(f.cursor, f.acked))
		f.round = nil
	}
	for _, e := range f.episodes {
		if !e.continued && (e.rounds > 0 || e.filled > 0 || e.kind == readGap) {
			e.continued = true
			t.arm(e)
		}
	}
}

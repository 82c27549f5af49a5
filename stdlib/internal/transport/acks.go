package transport

import "github.com/ibscript/ibscript/stdlib/internal/fields"

// answer applies a response to the requests of f.
func (t *tracking) answer(f *flow, at int64, p *packet) {
	t.facts.set(rcExpectedPSN, uint64(f.acked&psnMask))
	if p.cut && p.role.op == NoMessage {
		t.facts.unmatched()
		return
	}
	if !f.sawResponse {
		f.sawResponse = true
		t.answeredVersions |= 1 << f.version
	}
	if p.hasAETH() {
		f.latestMSN = p.msn
	}
	if at >= f.acked {
		f.ackChannel = p.channel()
	}
	if p.role.op == Read {
		t.correctSpan(f, at, p)
	}
	r := f.find(at)
	if r != nil && r.missing() {
		r = nil
	}
	t.facts.acknowledged(r, p)
	if r != nil && at >= f.acked {
		f.slowest = max(f.slowest, p.frame.Time-r.time)
	}
	if p.refuses() {
		t.refused(f, at, p)
		return
	}
	if f.fatal != nil && at >= f.fatal.psn {
		t.facts.set(rcFatalFrame, uint64(f.fatal.frame))
		f.fatal = nil
	}
	if p.role.op != NoMessage && r != nil {
		t.facts.origin(r, at)
		t.acknowledge(f, r.psn, p)
		t.fetched(f, at, p)
	}
	t.acknowledge(f, at+1, p)
	f.answered, f.answeredAt = at+1, p.frame.Time
	if p.role.op == NoMessage {
		t.countMessages(f, at, p)
	}
	if f.episodes != nil {
		t.recover(f, at+1, p)
	}
}

// countMessages sets an ACK beside the one before it.
func (t *tracking) countMessages(f *flow, at int64, p *packet) {
	// A responder may announce its credits with the PSN before the first.
	if at < f.first && f.highestACK == f.first && (!f.conn.live() || at == f.first-1) {
		return // it answers a request from before the capture
	}
	if f.undecided != nil && f.undecided.kind == restart {
		t.settleRestart(f, p)
	}
	if at+1 < f.highestACK {
		t.facts.setIf(f.repeated == 0, rcRegress, uint64(f.highestACK-at-1))
		return
	}
	t.facts.set(rcRegress, 0)
	if at+1 == f.highestACK {
		return
	}
	if f.msnKnown {
		sure := !f.msnUnsure && at+1 == f.acked
		t.facts.set(rcMSNStep, uint64(distance(p.msn, f.msn)))
		t.facts.setIf(sure, rcFinished, uint64(f.finished))
		t.facts.setIf(sure, rcFinishedWrites, uint64(f.finishedWrites))
		t.facts.set(rcPreviousFrame, uint64(f.msnFrame))
		t.facts.set(rcCountsWrites, fields.Bit(f.countsWrites))
		if sure && f.finishedWrites > 0 && distance(p.msn, f.msn) == int64(f.finished) {
			f.countsWrites = true
		}
	}
	f.highestACK = at + 1
	if f.episodes == nil {
		f.repeated = 0
	}
	f.msnFrame = p.frame.Number
	f.msn, f.msnKnown, f.msnUnsure, f.finished, f.finishedWrites = p.msn, true, at+1 != f.acked, 0, 0
}

// acknowledge takes all PSNs below end as received.
func (t *tracking) acknowledge(f *flow, end int64, p *packet) {
	if end <= f.acked {
		return
	}
	i := f.indexOf(f.acked)
	if i == len(f.records) || f.records[i].psn > f.acked {
		f.msnUnsure = true
	}
	for ; i < len(f.records) && f.records[i].psn < end; i++ {
		r := &f.records[i]
		f.largestAcked = max(f.largestAcked, r.length)
		// A read whose span is a guess may cover a request that was missed.
		if r.flags&guessed != 0 && AdmitsLoss(t.feed) {
			f.msnUnsure = true
		}
		switch role := r.role(); {
		case r.missing():
			f.msnUnsure = true
			t.passHole(int64(r.span), p)
		case r.end() > end:
		case role.ends:
			f.finished++
			if role.plainWrite {
				f.finishedWrites++
			}
			if r.unfinished() && r.psn >= f.matchedFrom {
				t.readGap(f, r, r.end(), p)
			}
		}
	}
	f.acked, f.ackedIn = end, p.frame.Number
	if f.nccl != nil {
		t.acknowledgeGrants(f, end, p)
	}
	if f.assembly != nil {
		t.drain(f)
		t.completeMessages(f, p)
	}
}

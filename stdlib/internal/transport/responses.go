package transport

import (
	"slices"

	"github.com/ibscript/ibscript/runtime"
)

type alarm = runtime.Alarm

// Limits on responses that wait for their requests.
const (
	maxHeld = 256 // of one flow
	// maxWoken is how many of the latest holders a request with no peer is offered to.
	maxWoken = 16
)

// holder says when a flow began to hold a response.
type holder struct {
	flow  *flow
	since int64
}

func (t *tracking) response(f *flow, p *packet) {
	if len(f.held) == maxHeld {
		t.release(f, f.held[0].frame.Time+t.Skew+1)
	}
	if len(f.held) == 0 && t.deliver(f, p) {
		return
	}
	t.facts.unmatched()
	if t.Skew == 0 {
		t.orphan(f, p)
		return
	}
	f.held = append(f.held, p.keep(t.assembling(f.conn) && p.role.op == Read))
	if t.holding = append(t.holding, holder{f, t.feed.Now()}); len(t.holding) == 1 {
		t.feed.Set(&t.expiry, t.feed.After(t.Skew+1))
	}
	// A trace whose clock stands still must not hold for ever.
	if len(t.holding) > maxHandshakes {
		t.release(t.holding[0].flow, t.feed.After(t.Skew+1))
		t.holding = t.holding[1:]
	}
}

// deliver hands a response to the flow that it answers, and reports false if that may not have been seen yet.
func (t *tracking) deliver(f *flow, p *packet) bool {
	if f.conn.provisional {
		t.confirm(f, p)
	}
	if f.peer == nil && !t.infer(f, p) {
		return false
	}
	requester := f.peer
	if requester == nil {
		t.facts.unmatched()
		t.stray(f, p)
		return true
	}
	at := requester.extend(p.psn)
	if requester.slack > 0 && p.role.op == Read && at >= requester.records[len(requester.records)-1].psn && at < requester.reach() {
		t.spanFromResponse(requester, at, p)
	}
	if !requester.started || at >= requester.next {
		return false
	}
	t.answer(requester, at, p)
	return true
}

// wake retries the responses that a new request may have drawn.
func (t *tracking) wake(f *flow) {
	if len(t.holding) == 0 {
		return
	}
	if f.peer != nil {
		if len(f.peer.held) > 0 {
			t.release(f.peer, 0)
		}
		return
	}
	for _, h := range t.holding[max(0, len(t.holding)-maxWoken):] {
		if h.flow.peer == nil && h.flow.key.path == f.key.reversed() {
			t.release(h.flow, 0)
		}
	}
}

// release delivers a flow's held responses in order, giving up on those that are more than the skew older than now.
func (t *tracking) release(f *flow, now int64) {
	current := t.facts.sheet
	t.facts.sheet = t.facts.scrap
	for len(f.held) > 0 {
		p := f.held[0]
		if !t.deliver(f, p) {
			if now-p.frame.Time <= t.Skew {
				break
			}
			t.orphan(f, p)
		}
		f.held[0] = nil
		f.held = f.held[1:]
	}
	if t.facts.sheet = current; len(f.held) == 0 {
		f.held = nil
	}
}

func (t *tracking) expireHeld() {
	for len(t.holding) > 0 && t.feed.Now()-t.holding[0].since > t.Skew {
		t.release(t.holding[0].flow, t.feed.Now())
		t.holding[0] = holder{}
		t.holding = t.holding[1:]
	}
	if len(t.holding) > 0 {
		t.feed.Set(&t.expiry, t.feed.After(t.holding[0].since-t.feed.Now()+t.Skew+1))
	}
	t.emitEnded()
}

// orphan takes a response whose request did not turn up.
func (t *tracking) orphan(f *flow, p *packet) {
	requester := f.peer
	if requester == nil {
		t.contest(f, p)
	}
	if requester == nil || !requester.started || p.refuses() || f.conn.provisional {
		t.stray(f, p)
		return
	}
	at := requester.extend(p.psn)
	if requester.beyond <= requester.next {
		e := t.open(requester, notCaptured, requester.next, p)
		e.count, e.unsent = at+1-requester.next, true
		t.close(e)
	}
	if !requester.far(at) {
		requester.beyond, requester.msnKnown = max(requester.beyond, at+1), false
		t.acknowledge(requester, requester.next, p)
		t.recover(requester, at+1, p)
	}
}

// answer applies a response to the requests of f.
func (t *tracking) answer(f *flow, at int64, p *packet) {
	t.facts.set(rcExpectedPSN, uint64(f.acked&psnMask))
	if p.cut && p.role.op == NoMessage {
		t.facts.unmatched()
		return
	}
	if f.heard = true; at >= f.acked {
		f.ackChannel = int32(p.frame.Channel)
	}
	if p.role.op == Read {
		t.correctSpan(f, at, p)
	}
	r := f.find(at)
	if r != nil && r.missing() {
		r = nil
	}
	t.facts.acknowledged(r, p)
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
	if f.answered, f.answeredAt = at+1, p.frame.Time; p.role.op == NoMessage {
		t.countMessages(f, at, p)
	}
	if f.episodes != nil {
		t.recover(f, at+1, p)
	}
}

// countMessages sets an ACK beside the one before it.
func (t *tracking) countMessages(f *flow, at int64, p *packet) {
	if at < f.first && f.highestACK == f.first {
		return // it answers a request from before the capture
	}
	if at+1 < f.highestACK {
		t.facts.setIf(f.repeated == 0, rcRegress, uint64(f.highestACK-at-1))
		return
	}
	if t.facts.set(rcRegress, 0); at+1 == f.highestACK {
		return
	}
	if f.msnKnown {
		sure := !f.msnUnsure && at+1 == f.acked
		t.facts.set(rcMSNStep, uint64(distance(p.msn, f.msn)))
		t.facts.setIf(sure, rcFinished, uint64(f.finished))
		t.facts.setIf(sure, rcFinishedWrites, uint64(f.finishedWrites))
	}
	if f.highestACK = at + 1; f.episodes == nil {
		f.repeated = 0
	}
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
		switch role := r.role(); {
		case r.missing():
			f.msnUnsure = true
		case r.end() > end:
		case role.ends:
			if f.finished++; role.plainWrite {
				f.finishedWrites++
			}
			if r.unfinished() && r.psn >= f.blindUntil {
				t.readGap(f, r, r.end(), p)
			}
		}
	}
	if f.acked = end; f.assembly != nil {
		t.drain(f)
		t.completeMessages(f, p)
	}
}

// spanFromResponse settles the span of the latest read, if a response to it shows that.
func (t *tracking) spanFromResponse(f *flow, at int64, p *packet) {
	r := &f.records[len(f.records)-1]
	switch {
	case t.pathMTU(f) != 0 && r.flags&cutShort == 0:
		t.settleSpan(f, at)
	case p.role.ends:
		r.span = int32(at + 1 - r.psn)
		f.endRead(r)
	case at+1 >= f.next:
		slack := f.reach() - at - 2
		r.span = int32(at + 2 - r.psn)
		f.endRead(r)
		f.slack = int32(max(0, slack))
	}
}

// correctSpan shortens a read that was taken to reach the next request, when a request between them was not captured.
func (t *tracking) correctSpan(f *flow, at int64, p *packet) {
	r := f.find(at)
	if r == nil || r.flags&(guessed|cutShort) != guessed {
		return
	}
	span := int32(1)
	if mtu := t.pathMTU(f); mtu != 0 {
		span = spanOf(r.size, mtu)
	} else if !p.role.starts || !p.role.ends || at != r.psn || p.length != int(r.size) {
		return
	}
	if span <= r.span {
		r.flags &^= guessed
	}
	if span < r.span {
		from, end := r.psn+int64(span), r.end()
		r.span = span
		f.records = slices.Insert(f.records, f.indexOf(r.psn)+1, record{psn: from, span: int32(end - from), flags: hole})
		t.openGap(f, from, end, p)
	}
}

// fetched takes a read or atomic response to a request that was seen.
func (t *tracking) fetched(f *flow, at int64, p *packet) {
	r := f.find(at)
	if !r.role().op.fetches() {
		return
	}
	index := int32(at - r.psn)
	if r.role().op.atomic() && r.flags&hasResult == 0 && !p.cut {
		r.value, r.flags = p.result, r.flags|hasResult
	}
	if r.psn < f.blindUntil && index > r.got && r.flags&resent == 0 {
		r.got = index
	}
	if r.role().op == Read {
		mtu := t.pathMTU(f.peer)
		// A read that the capture shows for the first time, or a response after a pause, may belong to a retry.
		evident := r.flags&inTurn != 0
		if index > 0 {
			evident = f.answered == at && p.frame.Time-f.answeredAt < copyWindow
		}
		t.facts.set(rcReadIndex, uint64(index))
		t.facts.setIf(evident && r.flags&resent == 0, rcReadOpens, bit(index == 0))
		sure := index == r.got && r.flags&(resent|guessed|cutShort) == 0 && (index == 0 || mtu != 0) && int64(index)*int64(mtu) <= int64(r.size)
		t.facts.setIf(sure, rcReadRest, uint64(int64(r.size)-int64(index)*int64(mtu)))
	}
	switch {
	case index < r.got:
		return
	case index > r.got:
		t.readGap(f, r, at, p).high = at + 1
		return
	}
	if r.got++; p.role.ends && r.flags&resent == 0 {
		r.got = r.span
	}
	if f.episodes != nil {
		t.responseFilled(f, r, p)
	}
	if t.readData(f, r, at, p); r.got == r.span {
		t.countReads(f, r, p)
	}
}

// countReads states how many reads and atomics were surely open beside one that ends, if that is above the limit.
func (t *tracking) countReads(f *flow, r *record, p *packet) {
	const maxLookAhead = 1024
	cm := f.conn.handshake
	if cm == nil || r.flags&resent != 0 {
		return
	}
	limit, later := int(cm.sides[1-f.direction].readLimit), f.records[f.indexOf(r.psn)+1:]
	if len(later) < limit {
		return
	}
	open := 1
	for i := range later[:min(len(later), maxLookAhead)] {
		if next := &later[i]; next.unfinished() && p.frame.Time-next.time >= t.Skew && next.frame < p.frame.Number {
			open++
		}
	}
	if open > limit {
		t.facts.set(rcOpenReads, uint64(open))
	}
}

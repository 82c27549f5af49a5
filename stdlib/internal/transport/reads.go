package transport

import (
	"slices"
	"sort"

	"github.com/ibscript/ibscript/stdlib/internal/fields"
)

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
	if r.psn < f.matchedFrom && index > r.got && r.flags&resent == 0 {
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
		t.facts.setIf(evident && r.flags&resent == 0, rcReadOpens, fields.Bit(index == 0))
		sure := index == r.got && r.flags&(resent|guessed|cutShort) == 0 && (index == 0 || mtu != 0) && int64(index)*int64(mtu) <= int64(r.size)
		t.facts.setIf(sure, rcReadRest, uint64(int64(r.size)-int64(index)*int64(mtu)))
	}
	switch {
	case index < r.got:
		return
	case index > r.got:
		if !t.responseFilled(f, r, at, p) {
			t.readGap(f, r, at, p).high = at + 1
		}
		t.strayData(f, r, p)
		return
	}
	r.got++
	if p.role.ends && r.flags&resent == 0 {
		r.got = r.span
	}
	if f.episodes != nil && t.responseFilled(f, r, at, p) && r.got > index+1 {
		t.strayData(f, r, p)
		return
	}
	t.readData(f, r, at, p)
	if r.got == r.span {
		t.countReads(f, r, p)
	}
}

// overtake is a response that skipped those below a PSN.
type overtake struct {
	end int64
	moment
}

// noteOvertake remembers when responses were skipped, to tell how late they come.
func (f *flow) noteOvertake(end int64, p *packet) {
	const most = 4096
	d := f.disordered()
	if len(d.overtakes) == most || len(f.episodes) == 1 && f.episodes[0].first.frame == p.frame.Number {
		d.overtakes = slices.Delete(d.overtakes, 0, (len(d.overtakes)+1)/2)
	}
	if n := len(d.overtakes); n == 0 || d.overtakes[n-1].end < end {
		d.overtakes = append(d.overtakes, overtake{end, p.moment()})
	}
}

// responseFilled takes a missing response that arrives without being asked for again, and reports whether this is one.
func (t *tracking) responseFilled(f *flow, r *record, at int64, p *packet) bool {
	e := f.gapInRead(r)
	if e == nil || e.rounds > 0 || e.filled >= e.count || r.flags&resent != 0 || at >= e.high {
		return false
	}
	e.filled++
	if e.filled == e.count {
		r.got, e.late = max(r.got, int32(e.high-r.psn)), p.moment()
	}
	t.addFrame(e, p)
	by, overtakes := e.first, f.disorder.overtakes
	if i := sort.Search(len(overtakes), func(i int) bool { return overtakes[i].end > at }); i < len(overtakes) {
		by = overtakes[i].moment
	}
	t.overtaken(f, at, max(f.acked, e.high)-1-at, by, p)
	t.filledByItself(f)
	return true
}

// openFetches counts the reads and atomics that were open once a request had been sent, or returns 0 if it cannot.
func (s *sender) openFetches(r *record) (open int) {
	acked := int64(r.value)
	if !r.role().op.fetches() || r.flags&hasResult != 0 || acked < s.records[0].psn {
		return 0
	}
	for _, earlier := range s.records[s.indexOf(acked):] {
		if earlier.psn <= r.psn && !earlier.missing() && earlier.role().op.fetches() {
			open++
		}
	}
	return open
}

// countReads states how many reads and atomics were surely open beside one that ends, if that is above the limit.
func (t *tracking) countReads(f *flow, r *record, p *packet) {
	const maxLookAhead = 1024
	cm := f.conn.handshake
	if cm == nil || r.flags&resent != 0 {
		return
	}
	limit, later := int(cm.ReadLimits[f.direction]), f.records[f.indexOf(r.psn)+1:]
	if len(later) < limit {
		return
	}
	open, excess := 1, r.frame
	for i := range later[:min(len(later), maxLookAhead)] {
		next := &later[i]
		if !next.unfinished() || p.frame.Time-next.time < t.Skew || next.frame >= p.frame.Number {
			continue
		}
		if open == limit {
			excess = next.frame
		}
		open++
	}
	if open > limit {
		t.facts.set(rcOpenReads, uint64(open))
		t.facts.set(rcExcessFrame, uint64(excess))
	}
}

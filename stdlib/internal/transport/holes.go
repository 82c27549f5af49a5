package transport

import (
	"math"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
)

// A flow can have only a few episodes open, but a sprayed one has thousands of gaps. So has one whose slow path has yet
// to deliver its first packet, and that cannot be told from a poor capture. Such a flow defers its gaps: each stays a
// hole in the history, until something happens to it or it is given up. Only then does it get an episode.
//
// A sprayed flow has a hole for each missing PSN, so that a late packet finds its place in one step and moves nothing.

const (
	// maxDeepRecords is how many requests a flow remembers while it defers its gaps.
	maxDeepRecords = 1 << 18
	// maxDamaged is how many damaged packets such a flow remembers.
	maxDamaged = 4096
	// leastPatience is the shortest time between two looks at the holes, in nanoseconds.
	leastPatience = 100_000
)

// holes is the state of a flow that defers its gaps.
type holes struct {
	// No deferred hole lies below judged, and none from the acknowledged PSNs up to awaited.
	judged, awaited int64
	// ackedThen is what had been acknowledged when the alarm was set, for patience nanoseconds.
	ackedThen, patience int64
	alarm               alarm
	watching            bool
	// singles counts the holes of one PSN that were made, and spreadAt is the depth at which all were last split.
	singles, spreadAt int64
	damaged           map[int64]int // frames, by PSN
}

func (r *record) moment() moment { return moment{r.frame, r.time} }

// quiet reports whether an episode is a gap that nobody has acted on.
func (e *episode) quiet() bool { return e.kind == gap && e.naks+e.rounds+e.resent+e.damagedFrame == 0 }

// gapAt returns the open episode of a missing PSN, or nil.
func (s *sender) gapAt(at int64) (found *episode) {
	for _, e := range s.episodes {
		if e.isGap() && e.holds(at) {
			found = e
		}
	}
	return found
}

// addHoles notes the PSNs that a request skips.
func (t *tracking) addHoles(f *flow, at int64, p *packet) {
	t.expectAnyShape(p)
	from := f.next
	t.facts.set(rcGap, uint64(at-from))
	t.samples.skip(at - from)
	t.samples.widen(f)
	if len(f.episodes) == maxEpisodes && f.episodes[0].quiet() && f.episodes[0].recovered.frame == 0 {
		t.deferGaps(f)
	}
	// The episode of a response that named some of these PSNs has reported them.
	unreported := min(max(from, f.beyond), at)
	missing := record{psn: from, span: int32(at - from), flags: hole, frame: p.frame.Number, time: p.frame.Time}
	if f.defers {
		t.addDeferred(f, missing, unreported)
	} else {
		*t.newRecord(f) = missing
	}
	f.next = at
	if from < unreported {
		t.acknowledge(f, unreported, p)
	}
	if !f.defers && unreported < at {
		t.openGap(f, unreported, at, p)
	}
}

// addDeferred adds a hole to the history, and defers its part from a PSN on.
func (t *tracking) addDeferred(f *flow, missing record, from int64) {
	d, end := f.disorder, missing.end()
	if oldest := len(f.records) - maxDeepRecords/2; oldest > 0 {
		t.giveUpHoles(f, f.records[oldest].psn, math.MinInt64)
	}
	add := func(psn, span int64) {
		missing.psn, missing.span = psn, int32(span)
		*t.newRecord(f) = missing
		f.next = psn + span
	}
	if missing.psn < from {
		add(missing.psn, from-missing.psn)
	}
	missing.flags |= deferred
	switch {
	case from == end:
	case f.sprayed && d.affords(end-from):
		d.singles += end - from
		for psn := from; psn < end; psn++ {
			add(psn, 1)
		}
	default:
		add(from, end-from)
	}
	t.watchHoles(f)
}

// affords reports whether so many more holes of one PSN are likely to be filled. In a sampled trace few are.
func (d *disorder) affords(singles int64) bool {
	return d.singles+singles <= 4*(int64(d.late)+d.depth)
}

// spread splits the holes of a sprayed flow into single PSNs, whenever its depth has doubled.
func (t *tracking) spread(f *flow) {
	d := f.disorder
	if d.depth <= 2*d.spreadAt {
		return
	}
	d.spreadAt = d.depth
	f.horizon = max(f.horizon, min(2*d.depth, maxDeepRecords))
	records := make([]record, 0, cap(f.records))
	for _, r := range f.records {
		span := int64(r.span)
		if r.flags&deferred == 0 || span == 1 || !d.affords(span) {
			records = append(records, r)
			continue
		}
		d.singles, r.span = d.singles+span, 1
		for range span {
			records = append(records, r)
			r.psn++
		}
	}
	f.records = records
	t.countRecords(f)
}

// deferGaps takes back the episodes of a flow's quiet gaps, and has it open no more.
func (t *tracking) deferGaps(f *flow) {
	d := f.disordered()
	if !f.defers {
		f.defers, d.judged, d.awaited = true, f.next, f.next
		d.alarm.Ring = func() { t.reviewHoles(f) }
	}
	for _, e := range slices.Clone(f.episodes) {
		if !e.quiet() || e.filled < e.count && e.psn < f.records[0].psn || e.filled > 0 && !f.sprayed {
			continue
		}
		t.cancel(e)
		d.judged, d.awaited = min(d.judged, e.psn), min(d.awaited, e.psn)
		f.markHoles(e.psn, e.psn+e.count, true)
		if len(d.frames) < maxTallyFrames {
			d.frames = append(d.frames, e.first.frame)
		}
	}
	t.watchHoles(f)
}

func (s *sender) markHoles(from, end int64, defers bool) {
	for i := s.indexOf(from); i < len(s.records) && s.records[i].psn < end; i++ {
		r := &s.records[i]
		r.flags &^= deferred
		if defers && r.missing() {
			r.flags |= deferred
		}
	}
}

// runAt returns the PSNs of the deferred holes that lie next to one another around a PSN.
func (s *sender) runAt(at int64) (from, end int64) {
	low := s.indexOf(at)
	high := low
	for low > 0 && s.records[low-1].flags&deferred != 0 {
		low--
	}
	for high+1 < len(s.records) && s.records[high+1].flags&deferred != 0 {
		high++
	}
	return s.records[low].psn, s.records[high].end()
}

// claimAt gives the deferred hole at a PSN, if there is one, the episode that it would have had.
func (t *tracking) claimAt(f *flow, at int64) {
	r := f.find(at)
	if r == nil || r.flags&deferred == 0 {
		return
	}
	if f.sprayed { // its neighbours may be on their way
		t.claim(f, at, at+1)
		return
	}
	from, end := f.runAt(at)
	t.claim(f, from, end)
}

// claim opens the episode of some missing PSNs.
func (t *tracking) claim(f *flow, from, end int64) *episode {
	i := f.indexOf(from)
	missing := f.records[i]
	if missing.psn < from || missing.end() > end {
		r := f.fill(i, from, int32(end-from))
		r.flags, r.frame, r.time = missing.flags, missing.frame, missing.time
	}
	f.markHoles(from, end, false)
	e := t.open(f, gap, from, &packet{frame: &dec.Frame{Number: missing.frame, Time: missing.time}})
	e.count, e.upto = end-from, end
	for at := from; at < end && e.damagedFrame == 0 && len(f.disorder.damaged) > 0; at++ {
		e.damagedFrame = f.disorder.damaged[at]
	}
	if end <= f.acked {
		e.recovered = moment{f.ackedIn, f.answeredAt}
	}
	return e
}

// noteDamaged remembers a packet that its receiver dropped, since the episode of its gap is opened later.
func (h *holes) noteDamaged(at int64, frame int) {
	if h.damaged == nil || len(h.damaged) == maxDamaged {
		h.damaged = map[int64]int{}
	}
	h.damaged[at] = frame
}

// nextDeferred returns the lowest deferred PSN from one on, or else next.
func (s *sender) nextDeferred(from int64) int64 {
	for i := s.indexOf(from); i < len(s.records); i++ {
		if r := &s.records[i]; r.flags&deferred != 0 {
			return max(from, r.psn)
		}
	}
	return s.next
}

// watchHoles sets the alarm that gives holes up.
func (t *tracking) watchHoles(f *flow) {
	if d := f.disorder; !d.watching {
		d.watching, d.ackedThen = true, f.acked
		d.patience = max(d.patience, t.Skew+1, leastPatience)
		t.feed.Set(&d.alarm, t.feed.After(d.patience))
	}
}

// reviewHoles gives up the holes that were acknowledged at least the skew ago, and those that are too old to be filled.
func (t *tracking) reviewHoles(f *flow) {
	d, before := f.disorder, f.disorder.judged
	t.giveUpHoles(f, d.ackedThen, t.feed.Now()-episodeTimeout)
	d.watching, d.patience = false, 2*d.patience
	if d.judged > before {
		d.patience = 0
	}
	if d.judged < f.next {
		t.watchHoles(f)
	}
	t.emitEnded()
}

// giveUpHoles closes an episode for each run of holes that lies below a PSN, or is from before a time.
func (t *tracking) giveUpHoles(f *flow, below, before int64) {
	d := f.disorder
	for {
		d.judged = f.nextDeferred(d.judged)
		r := f.find(d.judged)
		if r == nil || r.psn >= below && r.time >= before {
			return
		}
		from, end := f.runAt(d.judged)
		if from < f.acked && f.find(f.acked) != nil {
			end = min(end, f.acked)
		}
		if f.precedesCapture(end) {
			f.markHoles(from, end, false)
		} else {
			t.close(t.claim(f, from, end))
		}
		d.judged = end
	}
}

// precedesCapture reports whether the requests below a PSN may have passed before the capture began, on faster paths than its first.
func (f *flow) precedesCapture(end int64) bool {
	depth := f.disorder.depth
	return f.sprayed && f.conn.handshake == nil && end <= f.first+depth+depth/4 && (end <= f.acked || !f.sawResponse)
}

// endHoles gives up the holes of a connection that ends, but for those whose packets may be on their way.
func (t *tracking) endHoles(f *flow) {
	d, before := f.disorder, int64(math.MaxInt64)
	if f.sprayed {
		before = t.feed.Now() - 2*d.longest
	}
	t.giveUpHoles(f, f.acked, before)
	f.markHoles(d.judged, f.next, false)
	t.feed.Cancel(&d.alarm)
	d.watching = false
}

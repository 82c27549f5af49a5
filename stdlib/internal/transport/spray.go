package transport

import "github.com/ibscript/ibscript/internal/dec"

// Spraying.
//
// A fabric that spreads a connection over many paths delivers most packets late, and loses none. A few gaps that
// fill by themselves, with no resend among them, show that. From then on a gap is no episode. It is only a hole in the
// history (holes.go), and what fills it adds to one tally, which becomes one episode when the connection ends.
//
// A hole still becomes an episode of its own if it is a loss:
//
//	a NAK names it, or its packet came damaged     it was asked for
//	it fills far later than any other has          a timer sent it again
//	it never fills                                 the fabric or the capture lost it
//
// Resends are sprayed too, so their order says nothing of rounds. A new round begins only when a PSN comes yet again.

const (
	// sprayedAfter is how many gaps must fill by themselves.
	sprayedAfter = 4
	// settledAfter is how many late packets show how late one can be.
	settledAfter = 32
	// A packet is overdue when it takes overdueFactor times as long as any before it, and overdueMargin nanoseconds more.
	overdueFactor, overdueMargin = 8, 100_000
	// So many overdue packets among slowPathPSNs are no losses: they took a slower path.
	slowPathPackets, slowPathPSNs = 8, 512
	// maxTallyFrames is how many frames the tally names.
	maxTallyFrames = 2 * maxEpisodes
)

// disorder is what a flow has shown of packets that are out of order. Few flows have one.
type disorder struct {
	tally
	holes
	// overtakes are the latest read responses that skipped others.
	overtakes []overtake
}

// tally sums up the packets that came late.
type tally struct {
	first          moment
	firstPSN       int64
	last           dec.Frame
	frames         []int
	gaps, late     int
	selective      int // losses that were mended by sending only what was missing
	depth          int64
	longest, total int64 // delay
}

func (f *flow) disordered() *disorder {
	if f.disorder == nil {
		f.disorder = &disorder{}
	}
	return f.disorder
}

// add counts a packet that came so many PSNs and nanoseconds behind another.
func (y *tally) add(at, behind, delay int64, overtaken moment, p *dec.Frame) {
	if y.first.frame == 0 {
		y.first, y.firstPSN = overtaken, at
	}
	y.late++
	y.depth, y.longest, y.total, y.last = max(y.depth, behind), max(y.longest, delay), y.total+delay, *p
}

// overdue reports whether a delay is too long for any path that has been seen.
func (y *tally) overdue(delay int64) bool {
	return delay >= longestDelay || y.late >= settledAfter && delay > overdueFactor*y.longest+overdueMargin
}

// overtaken counts a packet that came after later ones, and that nobody had asked for.
func (t *tracking) overtaken(f *flow, at, behind int64, by moment, p *packet) {
	delay := max(0, p.frame.Time-by.time)
	t.facts.set(rcBehind, uint64(behind))
	t.facts.set(rcDelay, uint64(delay))
	f.disordered().add(at, behind, delay, by, p.frame)
}

// filledByItself counts a gap as a sign of spraying.
func (t *tracking) filledByItself(f *flow) {
	d := f.disordered()
	d.gaps++
	if d.gaps >= sprayedAfter && !f.sprayed && !f.unreliable {
		f.sprayed, t.reorders = true, true
		t.deferGaps(f)
	}
}

// doubtSpraying forgets the signs so far, since a requester that goes back begins by filling a gap too.
func (f *flow) doubtSpraying() {
	if d := f.disorder; d != nil && !f.selective {
		d.tally = tally{}
	}
}

// precede takes a request from before the first that the capture showed. It may have been overtaken, or be a resend.
func (t *tracking) precede(f *flow, at int64, p *packet) {
	t.facts.unknown(rcRetransmit)
	t.facts.set(rcBeforeFirst, uint64(f.first-at))
	if f.conn.handshake != nil || f.acked > f.first && !f.sprayed || p.frame.Time-f.began.time >= longestDelay {
		return
	}
	t.samples.fill(1)
	t.overtaken(f, at, f.next-1-at, f.began, p)
	if at != f.cursor {
		t.filledByItself(f)
	}
}

// sprayedBack is goBack for a sprayed flow.
func (t *tracking) sprayedBack(f *flow, p *packet, at int64) {
	if r := f.find(at); f.peer == nil && (r == nil || !r.missing() || p.frame.Time-r.time > f.disorder.longest) {
		t.adopt(f, at, p)
	}
	t.reserveForFill(f)
	switch r := f.find(at); {
	case r != nil && r.missing():
		t.arrive(f, p, at)
	case r != nil:
		t.sentAgain(f, p, at)
	case at < f.first && f.incidentOf(at, p) == nil:
		t.precede(f, at, p)
	case at >= f.acked && f.sawResponse && f.incidentOf(at, p) == nil:
		t.facts.unknown(rcRetransmit) // the history has had to forget it
	default:
		t.facts.set(rcRetransmit, 1)
		t.repeat(f, at, p)
	}
}

// arrive takes a request of a sprayed flow that was missing.
func (t *tracking) arrive(f *flow, p *packet, at int64) {
	d, missed := f.disorder, *f.find(at)
	delay := p.frame.Time - missed.time
	e, mending := f.gapAt(at), f.incidentOf(at, p)
	switch {
	case e != nil && e.quiet() && !d.overdue(delay):
		e.filled++
		t.overtaken(f, at, f.next-1-at, missed.moment(), p)
	case e != nil && e.quiet():
		t.arriveOverdue(e, at, delay, p)
	case e != nil:
		e.filled++
		t.resendIn(e, at, p)
	case d.damaged[at] != 0:
		e = t.claim(f, at, at+1)
		e.filled++
		t.resendIn(e, at, p)
	case mending != nil && delay > 2*d.longest:
		t.resendIn(mending, at, p)
	case d.overdue(delay) && missed.flags&deferred != 0:
		from, end := f.runAt(at)
		t.arriveOverdue(t.claim(f, from, end), at, delay, p)
	case d.overdue(delay): // it had been given up
		t.sprayedRepeat(f, at, p)
	default:
		t.overtaken(f, at, f.next-1-at, missed.moment(), p)
	}
	t.spread(f)
	t.fillHole(f, p, at)
	t.follow(f, f.indexOf(at), p)
	t.assemble(f, p, at)
	if e != nil && e.filled >= e.count && e.quiet() && !e.overdue {
		t.cancel(e)
	}
}

// arriveOverdue takes a missing request that came far later than the others do, with no NAK.
func (t *tracking) arriveOverdue(e *episode, at, delay int64, p *packet) {
	f := e.flow
	e.filled++
	if delay >= longestDelay {
		t.resendIn(e, at, p)
		return
	}
	if !e.overdue {
		e.overdue, e.late, e.waited = true, p.moment(), delay
	}
	t.addFrame(e, p)
	var alike []*episode
	for _, other := range f.episodes {
		if other.overdue && other.quiet() && max(other.psn-at, at-other.psn) < slowPathPSNs {
			alike = append(alike, other)
		}
	}
	if len(alike) < slowPathPackets {
		return
	}
	for _, other := range alike {
		for range other.filled {
			f.disorder.add(other.psn, f.next-1-at, other.waited, other.first, p.frame)
		}
		other.overdue = false
		if other.filled >= other.count {
			t.cancel(other)
		}
	}
}

// sprayedRepeat is repeat for a sprayed flow.
func (t *tracking) sprayedRepeat(f *flow, at int64, p *packet) {
	e := f.incidentOf(at, p)
	if e == nil {
		e = t.openTimeout(f, at, p)
	}
	t.resendIn(e, at, p)
}

// incidentOf returns the episode that explains a resend on a sprayed flow, or nil.
func (s *sender) incidentOf(at int64, p *packet) (found *episode) {
	for _, e := range s.episodes {
		switch {
		case e.quiet() || e.kind == readGap:
		case e.holds(at), e.rounds > 0 && at == e.triedPSN:
			return e
		case e.awaiting && at >= e.psn, e.rounds > 0 && at < e.upto && (e.recovered.frame == 0 || !s.disorder.overdue(p.frame.Time-e.last.Time)):
			found = e
		}
	}
	return found
}

// resendIn counts a resend on a sprayed flow.
func (t *tracking) resendIn(e *episode, at int64, p *packet) {
	f := e.flow
	if e.rounds == 0 || at == e.triedPSN {
		t.beginRound(f, e, at, p.moment())
		f.round = nil
	}
	f.repeated++
	t.countResends(e, 1)
	t.addFrame(e, p)
}

// noteSelective takes a loss that has healed. If the responder did without a resend of what followed it, both ends repeat selectively.
func (t *tracking) noteSelective(e *episode) {
	f, spared := e.flow, e.upto-e.psn-e.count
	mended := e.naks > 0 && e.rounds > 0 && e.recovered.frame != 0 && e.resendPSN == e.psn && e.resent <= int(e.count)*e.rounds
	if !mended || e.kind != lostBefore && e.kind != lostAfter || spared < 1 || !t.lossless() && (spared == 1 || t.lossy) {
		return
	}
	d := f.disordered()
	d.selective++
	f.selective, t.reorders = true, true
	if !f.sprayed {
		d.add(e.psn, spared+e.count-1, max(0, e.resend.time-e.first.time), e.first, &e.last)
	}
}

// sumUp emits the tally of a flow whose connection ends.
func (t *tracking) sumUp(f *flow) {
	if !f.sprayed && !f.selective || f.conn.ended {
		return
	}
	y := f.disorder.tally
	t.report(&episode{
		flow: f, kind: sprayed, psn: y.firstPSN, count: int64(y.late), first: y.first, last: y.last, twoWay: f.sawResponse,
		frames: append(y.frames, y.first.frame, y.last.Number), tally: &y,
	})
}

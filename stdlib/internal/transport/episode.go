package transport

import (
	"cmp"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
)

// episodeKind is a value of the enum episode_kind.
type episodeKind uint8

const (
	gap episodeKind = iota
	lostBefore
	lostAfter
	timeout
	reordered
	notCaptured
	notReady
	readGap
	fatalNAK
	unanswered
	ucGap
	restart
	strayNAK
	strayResponse
	sprayed
)

// Limits on open episodes. Times are in nanoseconds.
const (
	maxEpisodes = 64 // of one flow
	// episodeTimeout is how long one stays open with nothing happening: more than four of the longest ACK timeout in use.
	episodeTimeout = 30_000_000_000
	// afterResend is how long a recovered one waits for a further round, since the ACK may be lost beyond the tap.
	afterResend = 10_000_000_000
)

// usualFrames is room for a loss, its NAK and a window of resends.
const usualFrames = 16

// episode is one disturbance of a flow's requests.
type episode struct {
	flow  *flow
	kind  episodeKind
	first moment
	last  dec.Frame
	// frames are the first of those that belong to it.
	frames  []int
	request record // the one at psn, or the zero value
	// suspect describes the connection that a stray response seems meant for.
	suspect   string
	successor *flow  // of a restart, which decides it
	tally     *tally // of a sprayed flow

	psn, count int64
	filled     int64 // how many of the missing PSNs have arrived
	high       int64 // one past the highest response seen, in a read gap
	// upto is one past the PSNs that must be acknowledged for the recovery.
	upto int64

	late, nak, resend, recovered moment
	lastRNR                      moment
	// answered is the first response that took the PSN of the latest try, since that try.
	answered moment
	// tries counts the latest rounds that all began at triedPSN.
	tries    int
	triedPSN int64
	// ackedIn is a frame by which the tap had seen the first resent PSN acknowledged.
	ackedIn                      int
	requests                     int // that are unanswered, or were open with the refused one
	lastRound                    int64
	resendPSN, skipped, nextPSN  int64
	waited, longestWait, silence int64
	damagedFrame                 int
	naks, rnrNAKs                int
	rounds, resent               int
	nakPSN                       uint32
	syndrome, rnrSyndrome        uint8

	// awaiting says that a NAK has not been followed by a resend yet.
	awaiting                                  bool
	unsent, readsOpen, ackedBefore, continued bool
	twoWay, stray, brokeOff, overdue          bool
	alarm                                     alarm
}

// open begins an episode at a packet.
func (t *tracking) open(f *flow, kind episodeKind, psn int64, p *packet) *episode {
	t.limitEpisodes(f)
	e := t.newEpisode(f, kind, psn, p)
	if r := f.find(psn); r != nil && !r.missing() {
		e.request = *r
	}
	f.episodes = append(f.episodes, e)
	t.allEpisodes++
	return e
}

func (t *tracking) newEpisode(f *flow, kind episodeKind, psn int64, p *packet) *episode {
	e := &episode{flow: f, kind: kind, psn: psn, count: 1, upto: psn + 1, triedPSN: psn, first: p.moment()}
	e.frames = make([]int, 0, usualFrames)
	e.alarm.Ring = func() {
		t.close(e)
		t.emitEnded()
	}
	t.addFrame(e, p)
	return e
}

// addFrame adds a frame to an episode, and sets when it will close if nothing more happens.
func (t *tracking) addFrame(e *episode, p *packet) {
	const maxFrames = 4096
	if len(e.frames) < maxFrames {
		e.frames = append(e.frames, p.frame.Number)
	}
	if p.frame.Number > e.last.Number {
		e.last = *p.frame
	}
	t.setTimeout(e)
}

func (t *tracking) setTimeout(e *episode) {
	wait := int64(episodeTimeout)
	switch over := e.recovered.frame != 0 || !e.flow.sawResponse && e.continued && (e.rounds > 0 || e.filled == e.count); {
	case e.flow.unreliable, over && (e.rounds == 0 || e.continued):
		wait = t.Skew + 1
	case over:
		wait = afterResend
	}
	t.feed.Set(&e.alarm, t.feed.After(wait))
}

// cancel drops an episode that turns out to be none.
func (t *tracking) cancel(e *episode) {
	f := e.flow
	t.feed.Cancel(&e.alarm)
	if i := slices.Index(f.episodes, e); i >= 0 {
		f.episodes = slices.Delete(f.episodes, i, i+1)
		t.allEpisodes--
	}
	if len(f.episodes) == 0 {
		f.episodes = nil
	}
	if f.round == e {
		f.round = nil
	}
	if f.strayEpisode == e {
		t.withdraw(e)
	}
	if f.misdirected == e {
		f.misdirected = nil
	}
	if holder := cmp.Or(e.successor, f); holder.undecided == e {
		holder.undecided = nil
	}
}

// close decides what an episode was, and has it emitted.
func (t *tracking) close(e *episode) {
	f := e.flow
	t.cancel(e)
	e.noteDamage()
	e.twoWay, e.silence = f.sawResponse, max(0, t.feed.Now()-e.last.Time)
	lost := e.kind == notCaptured && !e.unsent || e.kind == readGap && e.rounds == 0 || e.isGap() && e.filled < e.count
	switch {
	case e.kind == gap && (e.naks+e.rounds > 0 || e.overdue):
		e.kind = lostBefore
	case e.isGap() && e.filled >= e.count, e.kind == readGap && e.rounds == 0 && e.filled >= e.count:
		e.kind, lost = reordered, false
	case e.kind == gap && e.recovered.frame != 0:
		e.kind = notCaptured
	}
	t.noteSelective(e)
	if lost && !f.sawResponse {
		t.samples.lacked++
	}
	if lost {
		f.conn.gaps++
	}
	t.lossy = t.lossy || e.kind == notCaptured && !e.unsent
	if f.assembly != nil && !e.stray && e.successor == nil {
		t.drain(f)
		t.abandonRead(f, e)
	}
	// The tally of a sprayed flow has counted what came late.
	if e.kind != reordered || !f.sprayed {
		t.report(e)
	}
}

// report has an episode emitted.
func (t *tracking) report(e *episode) {
	if t.feed.Wants(t.emitter.episode.Header) {
		t.episodes = append(t.episodes, e)
		t.schedule()
	}
}

func (e *episode) isGap() bool { return e.kind == gap || e.kind == ucGap }

func (e *episode) holds(at int64) bool { return at >= e.psn && at < e.psn+e.count }

func (e *episode) noteDamage() {
	if f := e.flow; e.damagedFrame == 0 && f.damagedFrame != 0 && !e.stray &&
		(e.holds(f.damagedPSN) || e.kind == timeout && f.damagedPSN >= e.psn && f.damagedPSN < e.upto) {
		e.damagedFrame = f.damagedFrame
	}
}

func (t *tracking) openGap(f *flow, from, end int64, p *packet) {
	kind := gap
	if f.unreliable {
		kind = ucGap
	}
	e := t.open(f, kind, from, p)
	e.count, e.upto = end-from, end
	e.noteDamage()
}

// readGap notes that responses to a request are missing below end.
func (t *tracking) readGap(f *flow, r *record, end int64, p *packet) *episode {
	from := r.psn + int64(r.got)
	e := f.gapInRead(r)
	if e == nil {
		e = t.open(f, readGap, from, p)
		e.count, e.upto, e.high = 0, r.end(), from
	}
	if skipped := end - e.high; skipped > 0 && e.rounds == 0 {
		e.count, e.high = e.count+skipped, end
		t.facts.set(rcGap, uint64(skipped))
		f.noteOvertake(end, p)
		e.noteDamage()
	}
	return e
}

func (s *sender) gapInRead(r *record) *episode {
	for _, e := range s.episodes {
		if e.kind == readGap && e.request.psn == r.psn {
			return e
		}
	}
	return nil
}

// progress marks the episodes whose latest try a response has taken, as it takes all below end.
func (s *sender) progress(end int64, p *packet) {
	for _, e := range s.episodes {
		tried := max(e.psn, e.triedPSN)
		if e.answered.frame == 0 && end > tried && !s.onlyAcknowledges(tried, end, p) {
			e.answered = p.moment()
		}
	}
}

// onlyAcknowledges reports whether a packet is a bare ACK of a read or an atomic, which still lacks its response.
func (s *sender) onlyAcknowledges(at, end int64, p *packet) bool {
	if p.role.op != NoMessage || p.refuses() {
		return false
	}
	r := s.find(at)
	return r != nil && r.unfinished() && end <= r.end()
}

// recover marks the episodes that a positive response ends. Its PSN is one below end.
func (t *tracking) recover(f *flow, end int64, p *packet) {
	f.progress(end, p)
	for _, e := range f.episodes {
		// What the tap saw acknowledged before the resend is not recovered until it is answered again.
		if e.recovered.frame != 0 || f.acked < e.upto || e.rounds > 0 && end < min(e.upto, f.cursor) {
			continue
		}
		if r := f.find(e.psn); r != nil && r.unfinished() && e.kind == readGap {
			continue
		}
		e.recovered, e.awaiting = p.moment(), false
		t.addFrame(e, p)
	}
}

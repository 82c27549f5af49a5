package stats

import "slices"

// A PSN plot cannot keep every packet, and only the end of the trace shows which connections deserve one.
// So the requests of each side, and its responses, are thinned as they pass. A track keeps packets at an even
// step, which doubles whenever there are too many, and the marks (resends, gaps and NAKs) with their neighbours.
// All tracks share one allowance: the more there are, the less each keeps.

const (
	psnBits = 24
	// surroundings is how many packets are kept on each side of a mark.
	surroundings = 6
	// What one track keeps at most: packets at even steps, marks with their surroundings, and further marks alone.
	evenSamples, markSamples, loneMarks = 512, 768, 256
	// What all tracks keep together, of even steps and of marks.
	allEvenSamples, allMarkSamples = 1 << 17, 1 << 17
	// The first tracks begin at their first packet. Later ones wait for a mark, or until they are busy.
	eagerTracks, maxTracks, busyPackets = 1 << 12, 1 << 14, 64
)

type sample struct {
	time, psn int64
	frame     int
	kind      PointKind
	response  bool
}

func (s sample) isMark() bool { return s.kind >= Resend && s.kind <= Late }

func (r *reading) sample() sample {
	s, t := sample{time: r.time, psn: int64(r.psn), frame: r.frame, response: r.marks&isResponse != 0}, r.trouble()
	switch {
	case t.naks > 0:
		s.kind = NAK
	case t.rnrNAKs > 0:
		s.kind = RNRNAK
	case t.resends > 0:
		s.kind = Resend
	case t.gaps > 0:
		s.kind = Gap
	case s.response:
		s.kind = Response
	case r.marks&isLate != 0:
		s.kind = Late
	}
	return s
}

// sidePSNs is what a side keeps for its plot.
type sidePSNs struct{ requests, responses stream }

// stream counts the requests, or the responses, of one side.
type stream struct {
	packets, marks int
	track          *track // nil if no packet is kept
}

// track holds the packets that are kept of a stream.
type track struct {
	seen         int
	psn          int64                // of the latest
	step         int                  // a power of two
	following    int                  // packets still to keep after a mark
	recent       [surroundings]sample // goes round
	even, marked []sample
}

// sampler shares memory among the tracks.
type sampler struct {
	tracks       []*track
	evenLimit    int
	even, marked int
}

func newSampler() *sampler { return &sampler{evenLimit: evenSamples} }

// add takes a packet, with the number of resends that it shows.
func (sm *sampler) add(psns *sidePSNs, now sample, resends int) {
	s := &psns.requests
	if now.response {
		s = &psns.responses
	}
	s.packets++
	if now.isMark() {
		s.marks++
	}
	if s.track == nil {
		deserved := now.isMark() || s.packets >= busyPackets
		if len(sm.tracks) >= maxTracks || len(sm.tracks) >= eagerTracks && !deserved {
			return
		}
		s.track = &track{step: 1}
		sm.tracks = append(sm.tracks, s.track)
	}
	t := s.track
	if t.seen > 0 {
		now.psn = nearest(now.psn, t.psn)
	}
	if resends > 1 {
		t.remarkLate(resends - 1)
	}
	if now.isMark() || t.following > 0 {
		sm.keepMarked(t, now)
	}
	if t.seen&(t.step-1) == 0 {
		sm.keepEven(t, now)
	}
	t.recent[t.seen%surroundings], t.psn = now, now.psn
	t.seen++
}

// nearest returns the number with a PSN's low bits that lies nearest to another.
func nearest(psn, to int64) int64 { return to + (psn-to)<<(64-psnBits)>>(64-psnBits) }

// remarkLate takes the news that those of the last n packets that seemed late were resends.
func (t *track) remarkLate(n int) {
	for i := max(0, len(t.marked)-n); i < len(t.marked); i++ {
		if t.marked[i].kind == Late {
			t.marked[i].kind = Resend
		}
	}
}

func (sm *sampler) keepMarked(t *track, now sample) {
	before := len(t.marked)
	wanted := now.isMark() && sm.marked < allMarkSamples
	switch {
	case wanted && before < markSamples:
		kept := 0
		if before > 0 {
			kept = t.marked[before-1].frame
		}
		for i := range surroundings {
			if earlier := t.recent[(t.seen+i)%surroundings]; earlier.frame > kept {
				t.marked = append(t.marked, earlier)
			}
		}
		t.marked, t.following = append(t.marked, now), surroundings
	case t.following > 0:
		t.marked = append(t.marked, now)
		t.following--
	case wanted && before < markSamples+loneMarks:
		t.marked = append(t.marked, now)
	}
	sm.marked += len(t.marked) - before
}

func (sm *sampler) keepEven(t *track, now sample) {
	t.even = append(t.even, now)
	sm.even++
	sm.thin(t)
	if sm.even > allEvenSamples && sm.evenLimit > 1 {
		sm.evenLimit /= 2
		for _, other := range sm.tracks {
			sm.thin(other)
			other.even = slices.Clone(other.even)
		}
	}
}

// thin doubles a track's step until it is within the limit.
func (sm *sampler) thin(t *track) {
	for len(t.even) > sm.evenLimit {
		half := (len(t.even) + 1) / 2
		for i := range half {
			t.even[i] = t.even[2*i]
		}
		sm.even -= len(t.even) - half
		t.even, t.step = t.even[:half], 2*t.step
	}
}

// samples returns what was kept and some further packets of the stream, in the order of the frames.
func (s *stream) samples(further []sample) []sample {
	var kept []sample
	if t := s.track; t != nil {
		kept = inFrameOrder(slices.Concat(t.marked, t.even, t.recent[:min(t.seen, surroundings)]))
	}
	further = inFrameOrder(slices.Clone(further))
	for i := range further {
		switch {
		case len(kept) > 0:
			further[i].psn = unwrapBeside(kept, further[i])
		case i > 0:
			further[i].psn = nearest(further[i].psn, further[i-1].psn)
		}
	}
	return inFrameOrder(append(kept, further...))
}

// inFrameOrder sorts samples, and keeps the first of each frame.
func inFrameOrder(samples []sample) []sample {
	slices.SortStableFunc(samples, func(a, b sample) int { return a.frame - b.frame })
	return slices.CompactFunc(samples, func(a, b sample) bool { return a.frame == b.frame })
}

// unwrapBeside returns a sample's PSN with as many wraps as the last of some others before it.
func unwrapBeside(others []sample, s sample) int64 {
	at, _ := slices.BinarySearchFunc(others, s.frame, func(other sample, frame int) int { return other.frame - frame })
	return nearest(s.psn, others[max(0, at-1)].psn)
}
